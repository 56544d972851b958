"""The reflective kernel for an expensive likelihood, whose value costs a whole trajectory.

It saves exact values in two ways. Neither changes the density that a move keeps.

- Several trajectories in a row keep the prior inside the surrogate's boundary, and are reversible
  together. So the exact ln L need only judge the last end, as in delayed acceptance.
- The surrogate is fitted to the whole prior. Among the live points its error is nearly linear in
  its own residuals, so a shift of its data takes most of it away, and fewer ends are refused.
"""

import math
from dataclasses import astuple
from itertools import groupby

import numpy as np

from ...likelihood.fast import CompressedLikelihood
from ...likelihood.simd import Shared
from ...likelihood.surrogate import Surrogate
from ...likelihood.target import Target
from .points import Points
from .reflective import Frame, Reflective, Tally
from .ties import log_chance_above

MOST_STAYING = 0.003  # the share of chains whose every end the exact ln L may refuse
FORGETTING = 0.2  # each batch's part in the running share of refusals
POINTS_PER_RESIDUAL = 3  # the latest dead points, to which the shift is fitted
RIDGE = 1e-4  # of a typical residual's variance
OUTLIER = 4.0  # median deviations, beyond which a point's weight in that fit falls


def _scatter(errors: np.ndarray) -> float:
    """The median deviation, since errors beside a pole are huge."""
    return float(np.median(np.abs(errors - np.median(errors))))


def fitted_shift(residuals: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """The b for which errors ≈ residuals·b + constant, by reweighted least squares.

    -|r - b|²/2 is -|r|²/2 + r·b and a constant, so b is what the data must move by.
    """
    residuals = residuals - residuals.mean(axis=0)
    errors = errors - np.median(errors)
    shift = np.zeros(residuals.shape[1])
    for _ in range(2):
        left = errors - residuals @ shift
        weighted = residuals.T / (1 + (left / (OUTLIER * _scatter(left) + 1e-100)) ** 2)
        normal = weighted @ residuals
        ridge = RIDGE * np.median(normal.diagonal()) + 1e-100
        shift = np.linalg.solve(normal + ridge * np.eye(len(normal)), weighted @ errors)
    return shift


class DelayedAcceptance(Reflective):
    """Like the metric, all that it learns comes from dead points and earlier batches."""

    target: CompressedLikelihood

    def __init__(self, target: CompressedLikelihood, trajectories: int, window: int) -> None:
        super().__init__(target, trajectories, window)
        self.shift = np.zeros(len(target.shared["data"]))
        self.residuals = np.zeros(
            (0, len(self.shift))
        )  # the surrogate's, at the latest dead points
        self.errors = np.zeros(0)  # the exact ln L minus the surrogate's, at the same
        self.refused = 0.5  # the share of ends that the exact ln L refuses
        self.known: dict[bytes, float] = {}  # the exact ln L of earlier ends, until they die

    @property
    def shared(self) -> Shared:
        """The surrogate's arrays, with its data shifted."""
        return self.target.shared | {"data": self.target.shared["data"] + self.shift}

    def exact_log_l(self, z: np.ndarray) -> np.ndarray:
        """Of live points, nearly all of which are earlier ends."""
        log_l = np.array([self.known.get(point.tobytes(), np.nan) for point in z])
        if (unknown := np.isnan(log_l)).any():
            log_l[unknown] = self.target.log_l(z[unknown])
        return log_l

    def move(
        self,
        starts: Points,
        dead: Points,
        log_l_scale: float,
        rng: np.random.Generator,
        is_curved: bool = False,
    ) -> Points:
        """As the plain kernel's."""
        self._correct_surrogate(dead)
        ends = super().move(starts, dead, log_l_scale, rng, is_curved)
        for point in dead.z:
            self.known.pop(point.tobytes(), None)
        self.known |= {z.tobytes(): log_l for z, log_l in zip(*ends, strict=True)}
        return ends

    def _correct_surrogate(self, dead: Points) -> None:
        """Fit the shift to the earlier dead points, and keep it if it serves the new ones."""
        residuals = Surrogate(self.target).residuals(dead.z)
        with np.errstate(all="ignore"):
            errors = dead.log_l + (residuals**2).sum(axis=1) / 2
        usable = np.abs(errors) < 1e50
        # Any further residuals are those of an error scale, which have no data.
        residuals = residuals[usable, : len(self.shift)]
        errors = errors[usable]

        window = POINTS_PER_RESIDUAL * len(self.shift)
        self.shift = np.zeros_like(self.shift)
        if len(self.errors) == window and len(errors):
            shift = fitted_shift(self.residuals, self.errors)
            if _scatter(errors - residuals @ shift) < _scatter(errors):
                self.shift = shift
        self.residuals = np.vstack([self.residuals, residuals])[-window:]
        self.errors = np.r_[self.errors, errors][-window:]

    def _judged_log_l(self, z: np.ndarray, threshold: float) -> np.ndarray:
        """Within a row of trajectories, every end counts as above the threshold."""
        return np.full(len(z), threshold + 1)

    def _rows(self, stretches: list[int]) -> list[list[int]]:
        """As few as leave hardly any chain unmoved. Only like trajectories reverse together."""
        verdicts = math.ceil(math.log(MOST_STAYING) / math.log(np.clip(self.refused, 1e-9, 0.99)))
        longest = max(len(stretches) // verdicts, 1)
        runs = [list(alike) for _, alike in groupby(stretches)]
        return [run[i : i + longest] for run in runs for i in range(0, len(run), longest)]

    def _follow_trajectories(
        self,
        chains: Points,
        movable: np.ndarray,
        frame: Frame,
        threshold: float,
        stretches: list[int],
        rng: np.random.Generator,
    ) -> Tally:
        """Move the chains in place, by one row of trajectories after another."""
        tallies = []
        offered = 0
        refused = 0
        for row in self._rows(stretches):
            trial = Points(chains.z.copy(), self._judged_log_l(chains.z, threshold))
            tallies.append(super()._follow_trajectories(trial, movable, frame, threshold, row, rng))
            moved = np.flatnonzero((trial.z != chains.z).any(axis=1))
            if not len(moved):
                continue
            log_l = self.target.log_l(trial.z[moved])
            log_odds = log_chance_above(log_l, threshold)
            log_odds -= log_chance_above(chains.log_l[moved], threshold)
            accept = log_odds > -rng.standard_exponential(len(moved))
            chains.z[moved[accept]] = trial.z[moved[accept]]
            chains.log_l[moved[accept]] = log_l[accept]
            self.non_finite += int(np.count_nonzero(~np.isfinite(log_l)))
            offered += len(moved)
            refused += int(np.count_nonzero(~accept))

        share = refused / max(offered, 1)
        self.refused += FORGETTING * (share - self.refused)
        tally = Tally(*np.sum([astuple(each) for each in tallies], axis=0).tolist())
        tally.accepted = round(tally.accepted * (1 - share))
        return tally


def kernel_for(target: Target, trajectories: int, window: int) -> Reflective:
    """The kind that suits the cost of its exact ln L."""
    if isinstance(target, CompressedLikelihood) and target.is_expensive:
        return DelayedAcceptance(target, trajectories, window)
    return Reflective(target, trajectories, window)
