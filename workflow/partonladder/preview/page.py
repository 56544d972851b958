"""The preview's one self-contained page."""

from pathlib import Path

import matplotlib
import numpy as np

from ..config import Config
from ..files import write_text
from ..report.exhibits import Exhibits
from ..report.page import TEMPLATES
from ..report.style import RC
from . import figures, tables
from .trial import DRAWS, FLOOR, PRECISION, Trial

PAGE = "preview.html"


def write_preview(folder: Path, name: str, trial: Trial, config: Config) -> None:
    """Write the page, and its figures as PDF and PNG, into the folder."""
    exhibits = Exhibits(folder, model_names=set())
    q0 = config.theory.q0
    with matplotlib.rc_context(RC):
        drawn = {
            "bands": figures.prior_bands(trial, q0),
            "predictions": figures.prior_predictions(trial),
            "deviations": figures.deviations(trial, q0),
        }
        saved = {key: exhibits.figure(f"preview_{key}", each) for key, each in drawn.items()}
    points = trial.predictions.shape[1]
    page = TEMPLATES.get_template("preview.html").render(
        name=name,
        trial=trial,
        figures=saved,
        draws=DRAWS,
        floor=FLOOR,
        precision=PRECISION,
        points=points,
        chance=np.sqrt(2 * points),  # the standard deviation of χ²
        most_datasets=figures.MOST_DATASETS,
        parameters=exhibits.table(tables.parameters(trial), columns=tables.PARAMETERS),
        predictions=exhibits.table(tables.predictions(trial), columns=tables.PREDICTIONS),
        following=exhibits.table(tables.following(trial), columns=tables.FOLLOWING),
    )
    write_text(folder / PAGE, page)
