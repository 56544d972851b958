"""dynesty's sampler, taking its new points from our kernel or from one of its own."""

import math
from typing import Any

import dynesty
import numpy as np
from dynesty.sampler import Sampler
from scipy.special import ndtr, ndtri

from ..likelihood.target import Target
from .memory import Memory
from .reflective import Reflective

TIE_BREAK = 1e-11


class OnePoint:
    """The likelihood as dynesty's own kernels call it."""

    def __init__(self, target: Target) -> None:
        self.target, self.calls, self.non_finite = target, 0, 0

    def __call__(self, z: np.ndarray) -> float:
        """ln L, or -inf outside the prior."""
        log_l = float(self.target.log_l(z[None])[0])
        self.calls += 1
        self.non_finite += not math.isfinite(log_l)
        return log_l if math.isfinite(log_l) else -math.inf


class BatchSampler(Sampler):  # type: ignore[misc]
    """Fills the queue in one go. dynesty's hook for kernels costs more per point than ours does."""

    def prepare(self, target: Target, steps: int) -> None:
        """Take the place of a constructor."""
        self.kernel, self.memory = Reflective(target, steps, self.nlive), Memory()
        self.reported = 0

    def _new_point(self, loglstar: float) -> tuple[Any, ...]:
        while True:
            if not self.queue:
                self._fill_queue(loglstar)
            z, log_l = self.queue.pop()
            if log_l > loglstar:
                return z, z, log_l, 1, None

    def _fill_queue(self, loglstar: float) -> None:
        worst, above = self.live_logl.argmin(), np.flatnonzero(self.live_logl > loglstar)
        # A tenth of a batch this size is overtaken by the threshold while it waits.
        chosen = self.rstate.choice(above, min(max(self.nlive // 80, 1) * 16, len(above)), False)
        starts = self.live_v[chosen], self.live_logl[chosen]
        dead = (
            np.array([*self.saved_run["v"][self.reported :], self.live_v[worst]]),
            np.array([*self.saved_run["logl"][self.reported :], loglstar]),
        )
        self.reported = len(self.saved_run["v"]) + 1
        spread = float(self.live_logl[above].mean() - loglstar)
        z, log_l = self.kernel.move(starts, dead, spread, self.rstate)
        self.memory.add((self.live_v, self.live_logl), starts, (z, log_l))
        # A chain that never moved is a valid draw, but dynesty would take the tie for a plateau.
        log_l += TIE_BREAK * (1 + np.abs(log_l)) * self.rstate.standard_normal(len(log_l))
        self.queue = list(zip(z, log_l.tolist(), strict=True))


class StockSampler(Sampler):  # type: ignore[misc]
    """dynesty as it comes, watched for memory."""

    def prepare(self, likelihood: OnePoint) -> None:
        """Take the place of a constructor."""
        self.kernel, self.memory = likelihood, Memory()

    def propose_live(self, *args: Any) -> tuple[np.ndarray, np.ndarray]:
        """Note where the chain starts."""
        u, axes = super().propose_live(*args)
        self.start = [(self.live_u == u).all(axis=1).argmax()]
        return u, axes

    def _new_point(self, loglstar: float) -> tuple[Any, ...]:
        point: tuple[Any, ...] = super()._new_point(loglstar)
        starts = self.live_v[self.start], self.live_logl[self.start]
        ends = point[1][None], np.array([float(point[2])])
        self.memory.add((self.live_v, self.live_logl), starts, ends)
        return point


def default_steps(kernel: str, dimension: int) -> int:
    """dynesty's own default for one of its kernels."""
    return {"rslice": dimension + 3, "slice": 3, "rwalk": dimension + 20}[kernel]


def start_sampler(
    target: Target, kernel: str, live_points: int, steps: int, rng: np.random.Generator
) -> Any:
    """A sampler whose live points are draws from the prior."""
    z, log_l, fraction = target.draw(live_points, rng)
    likelihood, ours = OnePoint(target), kernel == "reflective"
    work = {} if ours else {"walks" if kernel == "rwalk" else "slices": steps}
    sampler = dynesty.NestedSampler(
        likelihood,
        ndtri,
        target.dimension,
        nlive=live_points,
        bound="single",
        sample="rwalk" if ours else kernel,
        live_points=[ndtr(z), z.copy(), log_l.copy()],
        rstate=rng,
        **work,
    )
    # dynesty's constructor always returns its own class.
    sampler.__class__ = BatchSampler if ours else StockSampler
    sampler.prepare(*((target, steps) if ours else (likelihood,)))
    sampler.prior_fraction, sampler.insertions = fraction, []
    return sampler
