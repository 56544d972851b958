"""A certified model's mean PDFs under a slightly different theory, such as another αs."""

import logging
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..closure.evidence_gates import mixing_gates
from ..closure.recheck import recheck_gate, summarise
from ..files import NotComputed
from ..inference.fit import Diagnostics
from ..inference.fitter import Fitter
from ..records import ArrayRecord
from ..theory.spline import stored_x

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RefitMean(ArrayRecord):
    """From one run, which must pass the gates that need no second one."""

    xf: np.ndarray  # [flavour, node] at q0

    @classmethod
    def of(cls, fitter: Fitter, steps: int, seed: int) -> Self:
        """Refits with one `seed` share their random numbers, so their difference is less noisy."""
        fitter = replace(fitter, seed=str(seed), compiled_code=None)  # no later job would use it
        likelihood = fitter.likelihood()
        run = fitter.sample("refit", likelihood, 2 * steps)
        gates = mixing_gates("refit", [Diagnostics(**run.diagnostics)])
        gates.append(recheck_gate([summarise(likelihood, run)]))
        if failed := [gate.gate for gate in gates if not gate.passed]:
            log.warning("Warning: its refit failed the gate %s", failed[0])
            raise NotComputed
        weighty = run.weights > 0
        xf = fitter.model.curves(stored_x(), fitter.model.prior.theta(run.z[weighty]))
        return cls(np.tensordot(run.weights[weighty], xf, 1))
