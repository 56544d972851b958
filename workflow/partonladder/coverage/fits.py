"""Fit one model to every planted pseudo-experiment."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..files import DamagedError
from ..inference.fitter import Fitter
from ..records import ArrayRecord
from .truths import Truths, probe_x

DRAWS = 512
# These give the draws, and ln Z to about 0.3, which is ample for the average's weights.
LIVE_POINTS = 200
LIVE_POINTS_PER_PARAMETER = 2.5


@dataclass(frozen=True)
class ForeignFit(ArrayRecord):
    """What the average needs of one model's fit to one pseudo-experiment."""

    compressed = True

    log_z: float
    xf: np.ndarray  # [draw, flavour, probe x]
    log_g: float = 0.0


def _with_fewer_live_points(fitter: Fitter) -> Fitter:
    enough = max(LIVE_POINTS, int(LIVE_POINTS_PER_PARAMETER * fitter.model.dimension))
    live_points = min(fitter.sampler.live_points, enough)
    return replace(fitter, sampler=fitter.sampler.model_copy(update={"live_points": live_points}))


def _fit(fitter: Fitter, steps: int, data: np.ndarray, name: str) -> ForeignFit:
    model = fitter.model
    run = fitter.sample(name, fitter.likelihood(data), steps)
    theta = model.prior.theta(run.z[run.draws(DRAWS, fitter.rng("draws", name))])
    xf = model.curves(probe_x(model.problem), theta).astype(np.float32)
    return ForeignFit(run.log_z, xf, model.problem.log_g)


def fit_truths(fitter: Fitter, steps: int, truths: Truths, folder: Path) -> None:
    """With the kernel's work that the model was certified for. A fit that is there is kept."""
    fitter = _with_fewer_live_points(fitter)
    for index, data in enumerate(truths.data):
        path = folder / f"{index}.h5"
        try:
            ForeignFit.read(path)
        except (FileNotFoundError, DamagedError):
            _fit(fitter, steps, data, f"foreign-{index}").write(path)


def read_fits(folder: Path, truths: Truths) -> Iterator[ForeignFit]:
    """One at a time, in the order of the realisations."""
    return (ForeignFit.read(folder / f"{index}.h5") for index in range(len(truths.names)))
