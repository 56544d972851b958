"""The page's section on the data."""

import math
from dataclasses import dataclass

import pandas as pd

from ..files import slug
from ..results.reader import Results
from . import data_figures
from .exhibits import Exhibits, Png
from .selection import known_model, models_drawn
from .terms import Term

MOST_BINS = 17  # in one figure, which then fills a journal's page
FEWEST_POINTS = 4  # for a figure of a dataset's own
MOST_TOTALS = 10  # datasets in one figure


@dataclass(frozen=True)
class Data:
    """How well each dataset is described."""

    model: str  # whose prediction the figures show
    has_hadronic: bool
    kinematics: Png
    chi2: pd.DataFrame  # χ²/N, with a row per dataset and a column for each leading model
    all_chi2: pd.DataFrame | None  # the same for every model, if there are more
    figures: list[tuple[str, list[Png]]]  # under each dataset's title
    totals: list[Png]  # of the datasets that are too small for a figure each


def _chi2_table(
    results: Results, exhibits: Exhibits, models: list[str], latex: str | None
) -> pd.DataFrame:
    rows = results.table("datasets")
    rows = rows.assign(chi2_per_point=(rows.chi2 / rows.n_data).map("{:.2f}".format))
    sizes = rows.drop_duplicates("dataset").set_index("dataset").n_data
    chi2 = rows.pivot(index="dataset", columns="model", values="chi2_per_point")
    # The columns go by number, since a model may be called "points".
    table = pd.concat([sizes, chi2[models]], axis=1).rename(results.titles).reset_index()
    headings = {str(i): Term(words) for i, words in enumerate(["dataset", "points", *models])}
    return exhibits.table(table.set_axis(list(headings), axis=1), latex, headings)


def _figures(results: Results, exhibits: Exhibits, dataset: str, bins: int) -> list[Png]:
    """As few as will hold its bins."""
    size = math.ceil(bins / math.ceil(bins / MOST_BINS))
    pngs = []
    for part, first in enumerate(range(0, bins, size), start=1):
        # A slug has no dot, so this is no other dataset's name.
        name = f"data_{slug(dataset)}" + (f".{part}" if part > 1 else "")
        drawn = data_figures.data(results, dataset, bins=slice(first, first + size))
        pngs.append(exhibits.figure(name, drawn))
    return pngs


def data_section(results: Results, exhibits: Exhibits) -> Data:
    """At least one model must be ranked."""
    model = known_model(results, None)
    leading = list(dict.fromkeys([*models_drawn(results, None), results.ranked.model.iloc[0]]))
    everything = list(dict.fromkeys([model, *results.ranked.model]))
    all_chi2 = _chi2_table(results, exhibits, everything, latex="datasets")
    small = list(results.rows("datasets", model=model).query("n_data < @FEWEST_POINTS").dataset)
    batches = [small[first : first + MOST_TOTALS] for first in range(0, len(small), MOST_TOTALS)]
    return Data(
        model=model,
        has_hadronic=bool(results.table("predictions").rapidity.notna().any()),
        kinematics=exhibits.figure("kinematics", data_figures.kinematics(results)),
        chi2=_chi2_table(results, exhibits, leading, latex=None),
        all_chi2=all_chi2 if len(everything) > len(leading) else None,
        figures=[
            (results.titles[dataset], _figures(results, exhibits, dataset, bins))
            for dataset, bins in data_figures.count_bins(results).items()
            if dataset not in small
        ],
        totals=[
            exhibits.figure(f"totals_{number}", data_figures.totals(results, batch))
            for number, batch in enumerate(batches, start=1)
        ],
    )
