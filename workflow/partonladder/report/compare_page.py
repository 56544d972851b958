"""The page of `partonladder compare`."""

from collections.abc import Sequence
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from ..files import write_text
from ..results.comparison import Comparison
from ..results.formats import as_csv
from . import style
from .exhibits import Exhibits
from .page import TEMPLATES
from .style import FLAVOUR_LABELS, PALETTE, RC
from .terms import Columns, Term

PAGE = "compare.html"
FLAVOURS = ("g", "uv", "dv", "ubar", "dbar", "s")
RATIO_LIMITS = (0.3, 1.7)  # beyond, a band that nears zero would hide all the rest


def _panels(bands: pd.DataFrame, height: float) -> list[tuple[Axes, pd.DataFrame]]:
    """One for each flavour, within the reach of either run's data."""
    bands = bands[bands.a_in_data_range | bands.b_in_data_range]
    _, axes = style.panels(len(FLAVOURS), 3, height)
    for ax, flavour in zip(axes, FLAVOURS, strict=True):
        style.log_x(ax, bands.x.min() * 0.99, bands.x.max() * 1.01)
        ax.set(
            title=f"{FLAVOUR_LABELS.get(flavour, flavour)} at {bands.q.iloc[0]:g} GeV", xlabel="x"
        )
    return [(ax, bands[bands.flavour == name]) for ax, name in zip(axes, FLAVOURS, strict=True)]


def ratios(bands: pd.DataFrame, names: Sequence[str]) -> list[Axes]:
    """Both 68% bands over the first run's median."""
    panels = _panels(bands, 1.7)
    for ax, rows in panels:
        unit = rows.a_median.where(rows.a_median > 0)
        for run, colour in zip("ab", PALETTE, strict=False):
            edges = rows[f"{run}_lo68"] / unit, rows[f"{run}_hi68"] / unit
            ax.fill_between(rows.x, *edges, color=colour, alpha=0.3, lw=0)
            ax.plot(rows.x, rows[f"{run}_median"] / unit, color=colour)
        ax.set_ylim(np.clip(ax.get_ylim(), *RATIO_LIMITS) + [-1e-3, 1e-3])
    axes = [ax for ax, _ in panels]
    for ax in axes[::3]:
        ax.set_ylabel(f"over {style.short(names[0], 18)}")
    marks = [Patch(color=colour, alpha=0.5, lw=0) for colour in PALETTE[:2]]
    style.legend(axes[0].get_figure(root=True), zip(marks, names, strict=True))  # type: ignore[arg-type]
    return axes


def distances(bands: pd.DataFrame) -> list[Axes]:
    """The second run's median less the first's, in their combined errors."""
    panels = _panels(bands, 1.2)
    reach = 1.1 * np.nanmax([1.5, *(rows.distance.abs().max() for _, rows in panels)])
    for place, (ax, rows) in enumerate(panels):
        style.shade_one_sigma(ax)
        ax.plot(rows.x, rows.distance, color="black")
        ax.set(ylim=(-reach, reach), ylabel="distance, in σ" if place % 3 == 0 else "")
    return [ax for ax, _ in panels]


def _headings(first: Columns, each: dict[str, str], names: Sequence[str]) -> Columns:
    """`each` has the words for the columns that both runs have."""
    runs = list(zip("ab", names, strict=True))
    return first | {
        f"{run}_{key}": Term(f"{words}, {name}")
        for key, words in each.items()
        for run, name in runs
    }


def write_comparison(folder: Path, comparison: Comparison, names: Sequence[str]) -> None:
    """The page, its figures as PDF and PNG, and the bands behind them."""
    exhibits = Exhibits(folder, model_names=set())
    bands = comparison.bands()
    write_text(folder / "distances.csv", as_csv(bands))
    scales = []
    with matplotlib.rc_context(RC):
        for q, rows in bands[bands.a_in_data_range | bands.b_in_data_range].groupby("q"):
            ratio = exhibits.figure(f"compare_ratios_q{q:g}", ratios(rows, names))
            scales.append((ratio, exhibits.figure(f"compare_distances_q{q:g}", distances(rows))))
    measured = bands[bands.a_in_data_range & bands.b_in_data_range].dropna(subset="distance")
    incomparable = comparison.why_incomparable()
    of_models = {"log_z": "ln Z", "weight": "weight", "chi2_per_point": "χ²/N", "tolerance": "T"}
    ladder = _headings({"model": Term("model")}, of_models, names)
    if not incomparable:
        ladder["delta_log_z"] = Term(
            "Δln Z", f"{names[1]} less {names[0]}, with each likelihood's normalisation."
        )
    ladders = comparison.ladders().round(3)
    datasets = comparison.datasets().round(2)
    datasets["dataset"] = datasets.dataset.map(comparison.a.titles | comparison.b.titles)
    of_datasets = {"n_data": "points", "chi2_per_point": "χ²/N"}
    settings = {"setting": Term("setting"), "a": Term(names[0]), "b": Term(names[1])}
    page = TEMPLATES.get_template("compare.html").render(
        names=names,
        settings=exhibits.table(comparison.settings(), columns=settings),
        incomparable=incomparable,
        ladders=exhibits.table(ladders, columns=ladder),
        datasets=exhibits.table(
            datasets, columns=_headings({"dataset": Term("dataset")}, of_datasets, names)
        ),
        scales=scales,
        farthest=measured.loc[measured.distance.abs().idxmax()] if len(measured) else None,
    )
    write_text(folder / PAGE, page)
