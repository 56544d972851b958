"""A certified model's mean PDFs at a slightly different αs.

The other αs moves the predictions by under 1%, and by nearly the same for every PDF that the data
allow. Moving the data the other way therefore gives the same posterior. So the model is refitted
with the likelihood that was certified, and no tables are compressed or compiled again.
"""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..closure.evidence_gates import mixing_gates
from ..files import NotComputed
from ..inference.fit import Diagnostics
from ..inference.fitter import Fitter
from ..inference.modes import Modes
from ..inference.search import extend
from ..likelihood.model import Model
from ..records import ArrayRecord
from ..theory.fk import Theory
from ..theory.spline import stored_x

log = logging.getLogger(__name__)


def shifted_data(model: Model, z: np.ndarray, other: Theory) -> np.ndarray:
    """Less what the other tables add to the predictions at z."""
    theta = model.prior.theta(z[None])
    own = model.problem.theory
    before, after = (each.predict(model.curves(each.x, theta))[0] for each in (own, other))
    return np.asarray(model.problem.data - (after - before))


def _mean(fitter: Fitter, steps: int, modes: Modes, other: Theory) -> np.ndarray:
    model = fitter.model
    likelihood = fitter.likelihood(shifted_data(model, modes.centres[0], other))
    # Refits of one name share their random numbers, so their difference is less noisy.
    run = fitter.sample("refit", likelihood, 2 * steps, extend(likelihood, None, modes.centres))
    for gate in mixing_gates("refit", [Diagnostics(**run.diagnostics)]):
        if not gate.passed:
            log.warning("Warning: its refit at another αs failed the gate %s", gate.gate)
            raise NotComputed
    weighty = run.weights > 0
    xf = model.curves(stored_x(), model.prior.theta(run.z[weighty]))
    return np.tensordot(run.weights[weighty], xf, 1)


@dataclass(frozen=True)
class RefitMeans(ArrayRecord):
    """Each is from one run, which must pass the gates that need no second one."""

    alpha_s: list[float]
    xf: np.ndarray  # [αs, flavour, node] at q0

    @classmethod
    def of(cls, fitter: Fitter, steps: int, modes: Modes, tables: Mapping[float, Theory]) -> Self:
        """`modes` are the real fit's, and `tables` are by their αs."""
        means = [_mean(fitter, steps, modes, other) for other in tables.values()]
        return cls(list(tables), np.array(means))
