"""Future tests: how did a fit to earlier data predict the later ones? (arXiv:2103.08606)"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..coverage.truths import probe_x
from ..inference.quantiles import bands
from ..inference.run import Run
from ..inference.weights import apportion
from ..likelihood.model import Model
from ..likelihood.problem import Problem
from ..posterior.pdf import Pdf
from ..posterior.unseen import given_the_rest
from ..records import ArrayRecord
from ..theory.fk import named_curves

DRAWS = 1024
ALL = "all"  # the later experiments together


@dataclass(frozen=True)
class Foreseen(ArrayRecord):
    """Equally weighted draws of a fit to an earlier part of the data, in random order."""

    x: np.ndarray  # within the reach of that part
    xf: np.ndarray  # [draw, flavour, x] at q0
    predictions: np.ndarray  # [draw, point] for all the data

    @classmethod
    def of(cls, model: Model, subset: Sequence[int], run: Run, rng: np.random.Generator) -> Self:
        """The model has all the data, and the run fitted the subset."""
        theta = model.prior.theta(run.z[run.draws(DRAWS, rng)])
        x = probe_x(model.problem.only(subset))
        return cls(x, model.curves(x, theta), model.evaluate(theta)[1].astype(np.float32))

    @classmethod
    def average(cls, fits: Sequence[Self], weights: Sequence[float]) -> Self:
        """Each model gives draws in proportion to its weight."""
        shares = list(zip(fits, apportion(np.array(weights), DRAWS), strict=True))
        xf = np.concatenate([fit.xf[:count] for fit, count in shares])
        return cls(fits[0].x, xf, np.concatenate([fit.predictions[:n] for fit, n in shares]))

    def holds(self, final: Pdf) -> dict[str, float]:
        """The share of flavours and x at which its bands hold the final fit's median."""
        to_x = final.posteriors[0].spline.weights(self.x).T
        later = named_curves(final.values(lambda _: lambda xf: xf @ to_x))
        medians = np.median(list(later.values()), axis=1)
        band = bands(np.stack(list(named_curves(self.xf).values()), axis=1))
        return {
            f"coverage{n}": float(
                ((band[f"lo{n}"] <= medians) & (medians <= band[f"hi{n}"])).mean()
            )
            for n in (68, 95)
        }


def future_rows(
    foreseen: Foreseen,
    problem: Problem,
    subset: Sequence[int],
    experiments: Mapping[str, Sequence[int]],
    final: Pdf,
) -> Iterator[dict[str, object]]:
    """All the later data, and then each experiment's. Only the subset has a tolerance."""
    residuals = foreseen.predictions - problem.data

    def against(later: Sequence[int]) -> dict[str, object]:
        both = sorted([*subset, *later])
        rows = problem.rows_of(both)
        is_new = problem.rows_of(later)[rows]
        return given_the_rest(problem.covariance_of(both), is_new, residuals[:, rows])._asdict()

    unseen = {name: [i for i in its if i not in subset] for name, its in experiments.items()}
    everything = [i for its in unseen.values() for i in its]
    yield {"experiment": ALL} | against(everything) | foreseen.holds(final)
    yield from ({"experiment": name} | against(its) for name, its in unseen.items() if its)
