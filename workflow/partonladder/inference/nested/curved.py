"""Notice when the reflective kernel stops crossing a curved valley, and give it help.

There are two remedies, and a run keeps each once it has needed it. Longer trajectories are cheap
and come first. If a parameter is still held fast, chains follow the contours as well.
"""

import math

import numpy as np

from ...likelihood.target import LeastSquares
from ..contours import FIRST_STEP_SIZE, ContourMove
from ..surface import Surface
from .points import Points
from .ties import log_chance_above

HORIZON = 400  # chains, over which each parameter's autocorrelation is averaged
LEAST_STEPS = 4  # with fewer, chains are slow in a straight valley too
HELD_FAST = 0.9  # one parameter's autocorrelation
# Levels of the parameters' mean autocorrelation.
SLOW = 0.25
STILL_SLOW = 0.45  # in spite of both remedies, so that the contours get twice the work
VERY_SLOW = 0.55
# Slow chains do little harm near the end of a run, where the live points already have the
# posterior's shape. They do while ln L is still spread this many times wider than there.
FAR_FROM_POSTERIOR = 5.0
# A trajectory along a contour costs as much as thirty reflective ones, so a chain gets one for
# every so many `steps`. The slow directions need not forget at once: it is enough that they do so
# within a few e-folds of the prior volume, over which their distribution hardly changes.
STEPS_PER_CONTOUR = 8


class Remedies:
    """What one run has learnt about its valley's bend."""

    def __init__(self, dimension: int, steps: int, is_expensive: bool = False) -> None:
        self.steps = steps
        self.is_expensive = is_expensive
        self.autocorrelations = np.zeros(dimension)  # of each parameter, over the latest chains
        self.long_trajectories = False
        self.contours = False
        self.step_size = FIRST_STEP_SIZE

    def watch(self, live: Points, starts: Points, ends: Points, log_l_scale: float) -> None:
        """Count in a batch of chains."""
        if self.steps < LEAST_STEPS:
            return
        # Independent points lie twice the variance apart, in the mean square.
        distances = ((ends.z - starts.z) ** 2).mean(axis=0)
        autocorrelations = 1 - distances / (2 * live.z.var(axis=0)).clip(1e-300)
        self.autocorrelations += min(len(starts.z) / HORIZON, 1) * (
            autocorrelations.clip(-1) - self.autocorrelations
        )

        mean = self.autocorrelations.mean()
        one_is_held = self.autocorrelations.max() > HELD_FAST
        is_early = log_l_scale > FAR_FROM_POSTERIOR
        # Global data hold a small-x power fast, against the freedom that can stand in for it. The
        # remedies would make such a fit cost several times more, so they wait for more slow ones.
        if self.is_expensive and mean <= (SLOW if is_early else VERY_SLOW):
            one_is_held = False
        if self.long_trajectories:
            self.contours |= bool(one_is_held)
        elif mean > VERY_SLOW or (is_early and (one_is_held or mean > SLOW)):
            self.long_trajectories = True
            self.autocorrelations[:] = 0  # the first remedy gets a trial of its own

    def follow_contours(
        self,
        target: LeastSquares,
        chains: Points,
        dead: Points,
        log_l_scale: float,
        rng: np.random.Generator,
    ) -> None:
        """Move some of the chains in place, above the last of the newly `dead`."""
        count = len(chains.z)
        move = ContourMove(Surface.near(target, dead.z, 1 / log_l_scale), self.step_size)
        work = 2 * self.steps if self.autocorrelations.mean() > STILL_SLOW else self.steps
        trajectories = math.ceil(count * work / STEPS_PER_CONTOUR)
        moved = []
        for done in range(0, trajectories, count):
            chosen = rng.permutation(count)[: trajectories - done]
            some = chains.only(chosen)
            moved.append(to_new_heights(move, some, dead.log_l[-1], rng))
            chains.z[chosen] = some.z
            chains.log_l[chosen] = some.log_l
        self.step_size = move.tuned_step_size(float(np.concatenate(moved).mean()))


def to_new_heights(
    move: ContourMove, chains: Points, threshold: float, rng: np.random.Generator
) -> np.ndarray:
    """Move the chains in place, each to a fresh height above the threshold. Returns which moved.

    Under the constrained prior those heights are about exponential, with the mean 1/β.
    """
    beta = move.surface.beta
    heights = chains.log_l - threshold
    aims = rng.standard_exponential(len(heights)) / beta
    rises = aims - heights
    log_chance_before = log_chance_above(chains.log_l, threshold)

    def log_odds(new_log_l: np.ndarray) -> np.ndarray:
        # The way back would have had to aim at the height from which it falls by as much.
        aims_back = new_log_l - threshold - rises
        hastings = np.where(aims_back > 0, beta * (aims - aims_back), -np.inf)
        return np.asarray(hastings + log_chance_above(new_log_l, threshold) - log_chance_before)

    return move(chains.z, chains.log_l, rises, log_odds, rng)
