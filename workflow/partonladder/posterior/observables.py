"""The theory of something that was not fitted: new points, another dataset, or a PineAPPL file."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..config import Config, TheoryConfig, parse_config
from ..data.dataset import MOST_POINTS, Dataset
from ..errors import InputError
from ..theory.fk import Theory
from ..theory.providers.dis.checks import check_input_scale
from ..theory.providers.dis.provider import Points, compute_observables
from ..theory.providers.tables.assembly import SAME_SCALE, Header
from ..theory.providers.tables.blocks import Blocks
from ..theory.providers.tables.cards import check_card
from ..theory.reactions import Reaction
from ..theory.settings import Settings
from ..theory.spline import FIRST_NODE, Spline
from .evolved import Q_MAX, check_x
from .record import Function


def on_nodes(theory: Theory, spline: Spline) -> Function:
    """A theory's predictions, from the stored x·f."""
    if theory.x.min() < FIRST_NODE:
        raise InputError(f"this needs the PDFs at x = {theory.x.min():g}, below {FIRST_NODE:g}")
    weights = spline.weights(theory.x).T
    return lambda xf: theory.predict(xf @ weights)


def new_points(reaction: Reaction, x: np.ndarray, q2: np.ndarray, y: np.ndarray) -> Dataset:
    """Kinematics as a dataset with nothing measured."""
    check_x(x)
    if (x == 1).any():
        raise InputError("x must be below 1")
    if not ((q2 > 0) & (q2 <= Q_MAX**2)).all():
        raise InputError(f"q2 must be positive, and at most {Q_MAX**2:g} GeV²")
    if reaction.needs_y and not ((y > 0) & (y <= 1)).all():
        raise InputError(f"{reaction.name} needs the inelasticity y, between 0 and 1")
    if len(x) > MOST_POINTS:
        raise InputError(f"{len(x)} points are over the limit of {MOST_POINTS}")
    return Dataset(
        name=reaction.name,
        observable=reaction.name,
        x=x,
        q2=q2,
        y=y,
        value=np.zeros(len(x)),
        independent=np.zeros((len(x), 2)),
        sources=[],
        multiplicative=np.zeros(0, bool),
        shifts=np.zeros((len(x), 0)),
        covariance=np.zeros((0, 0)),
        kept=np.ones(len(x), bool),
    )


def theory_at(reaction: Reaction, points: Dataset, settings: Settings) -> Theory:
    """The built-in theory of deep-inelastic scattering."""
    check_input_scale(settings)
    if points.q2.min() < settings.q0**2:
        raise InputError(f"q2 = {points.q2.min():g} is below q0² = {settings.q0**2:g} GeV²")
    where = Points(reaction.name, reaction, points.x, points.q2, points.y)
    (observable,) = compute_observables([where], settings)
    return Theory.join([observable.as_fraction()])


def config_for(
    entries: Sequence[Mapping[str, Any]],
    theory: TheoryConfig,
    cuts: Mapping[str, float],
    tables: str | Path | None = None,
) -> Config:
    """Other datasets, under a fit's theory and cuts, and with its folder of tables or this one."""
    # A config must have a model, but nothing that makes predictions reads it.
    config = parse_config({"datasets": entries, "cuts": cuts, "models": [{"form": "herapdf"}]})
    # Nor does it read the fit's own covariances.
    changes = {
        "tables": str(tables or "") or theory.tables,
        "covariance": None,
        "scale_variations": False,
    }
    return config.model_copy(update={"theory": theory.model_copy(update=changes)})


def theory_in(path: Path, settings: Settings) -> Theory:
    """Every bin of a PineAPPL grid or FK table, as it is: no C-factor, and in its own units."""
    file = Header.read(path)
    if file.is_pineappl and file.q0 and file.q0 > settings.q0 * (1 + SAME_SCALE):
        file = replace(file, q0=None)  # a grid that has one scale, and no power of αs
    check_card(file, settings)
    bins = list(range(file.bins))
    return Theory.join([(Blocks([(file, bins)], settings).of(file, bins), None)])
