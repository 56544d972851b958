"""The adapter to dynesty (Speagle, arXiv:1904.02180): subclasses of its static sampler.

They depart from dynesty in two places, both for speed.

- `iterate` takes the place of dynesty's `sample`. That calls scipy's `logsumexp` once for each
  dead point, which costs more than all the rest of a small fit, and has no hook to avoid it.
- `BatchSampler` overrides `_new_point`. dynesty's hook for kernels hands out one point at a time,
  at a higher cost per point than our kernel's.

dynesty's own `run_nested` still works on both subclasses. The tests require the same points and
the same evidence from it as from `iterate`.
"""

import logging
import math
from bisect import bisect
from collections.abc import Iterator
from typing import Any

import numpy as np
from dynesty import NestedSampler
from dynesty.sampler import Sampler
from scipy.special import ndtr, ndtri

from ...likelihood.target import LeastSquares, Target
from ..modes import Modes
from ..run import Run, insertion_p_value
from .autocorrelation import Autocorrelation
from .curved import Remedies
from .evidence import RunningEvidence
from .jumps import jump, with_live_points
from .points import Points
from .reflective import Reflective
from .ties import break_ties

DRAWS_PER_TRAJECTORY = 8  # candidates for a chain's jump: more steps buy more of these too
CARRIED_COPIES = 2
# The surrogate cannot steer on a plateau or at a summit, where a tenth of the live points are this
# close to the threshold, nor through a feature that it lacks, where most trajectories are refused.
LEVEL_GROUND = 1e-3
STUCK = 0.5
# No Gaussian fits a curved valley. Once jumps there have failed, only one batch in so many tries.
JUMP_PAUSE = 4

log = logging.getLogger(__name__)


class OnePoint:
    """The likelihood as dynesty's own kernels call it, with a count of their calls."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self.calls = 0
        self.non_finite = 0

    def __call__(self, z: np.ndarray) -> float:
        """ln L, or -inf outside the prior."""
        log_l = float(self.target.log_l(z[None])[0])
        self.calls += 1
        if not math.isfinite(log_l):
            self.non_finite += 1
            return -math.inf
        return log_l


class StaticSampler(Sampler):  # type: ignore[misc]
    """dynesty's sampler with a fixed number of live points, and the diagnostics that we gate on.

    dynesty calls a point `u` in the unit cube, and `v` in the likelihood's coordinates, our z.
    """

    kernel: OnePoint | Reflective

    def __init__(
        self,
        likelihood: OnePoint,
        live: Points,
        prior_fraction: float,
        rng: np.random.Generator,
        **kernel_options: Any,
    ) -> None:
        count, dimension = live.z.shape
        first_points = [ndtr(live.z), live.z.copy(), live.log_l.copy()]
        # NestedSampler is a factory that always returns a plain Sampler, so it cannot be
        # subclassed. It checks the options and fills in dynesty's defaults, which we take over.
        plain = NestedSampler(
            likelihood,
            ndtri,
            dimension,
            nlive=count,
            bound="single",
            live_points=first_points,
            rstate=rng,
            **kernel_options,
        )
        super().__init__(
            plain.loglikelihood,
            plain.prior_transform,
            dimension,
            first_points,
            plain.sampling,
            plain.bounding,
            rstate=rng,
            use_pool=plain.use_pool,
            queue_size=plain.queue_size,
            bound_update_interval=plain.bound_update_interval,
            first_bound_update=plain.first_bound_update,
            bound_bootstrap=plain.bound_bootstrap,
            bound_enlarge=plain.bound_enlarge,
        )
        self.ncall = plain.ncall
        self.save_bounds = False
        self.prior_fraction = prior_fraction
        self.evidence = RunningEvidence(count)
        self.highest = float(live.log_l.max())  # ln L of the best live point
        self.autocorrelation = Autocorrelation()
        self.insertion_ranks: list[int] = []

    @property
    def live(self) -> Points:
        """The live points, which change in place as the run goes on."""
        return Points(self.live_v, self.live_logl)

    def iterate(self) -> Iterator[RunningEvidence]:
        """Replace the lowest live point, again and again. Any pause is fit for a checkpoint."""
        # In order of ln L, and among equals in the order in which dynesty takes them.
        ranked = sorted(zip(self.live_logl.tolist(), range(self.nlive), strict=True))
        while True:
            threshold, worst = ranked[0]
            ties = 1 if ranked[1][0] > threshold else bisect(ranked, (threshold, self.nlive))
            if ties == self.nlive:
                log.warning("stopping, since every live point has the same likelihood")
                return
            del ranked[0]
            newcomer = self._replace(worst, threshold), worst
            rank = bisect(ranked, newcomer)
            ranked.insert(rank, newcomer)
            self.highest = ranked[-1][0]
            self.evidence.add(threshold, ties)
            # On a plateau a new point outranks all that are tied, so its rank is not uniform.
            if ties == 1:
                self.insertion_ranks.append(rank)
            yield self.evidence

    def _replace(self, worst: int, threshold: float) -> float:
        """Record this live point as dead. Returns the ln L of the one that takes its place."""
        u, z, log_l, calls, _ = self._new_point(threshold)
        dead = self.saved_run.D
        dead["v"].append(self.live_v[worst].copy())
        dead["logl"].append(threshold)
        dead["it"].append(self.live_it[worst])
        self.live_u[worst] = u
        self.live_v[worst] = z
        self.live_logl[worst] = log_l
        self.live_it[worst] = self.it
        # From these counts dynesty decides when to leave the unit cube and to refit its ellipsoid.
        self.ncall += calls
        self.eff = 100.0 * self.it / self.ncall
        self.it += 1
        return float(log_l)

    def finish(self) -> Run:
        """The dead points, and then the live ones as if they died without being replaced."""
        if not self.insertion_ranks:
            raise RuntimeError(
                "every live point has the same likelihood: use the reflective kernel"
            )
        dead = self.saved_run
        order = np.argsort(self.live_logl)
        z = np.vstack([np.array(dead["v"]), self.live_v[order]])
        log_l = np.r_[dead["logl"], self.live_logl[order]]
        # A point of iteration i was born above the i-th dead point. Those of 0 are the prior's.
        birth_iterations = np.r_[dead["it"], self.live_it[order]]
        log_l_birth = np.r_[-np.inf, log_l][birth_iterations]
        diagnostics = {
            "live_points": self.nlive,
            "calls": self.kernel.calls,
            "non_finite": self.kernel.non_finite,
            "prior_fraction": self.prior_fraction,
            "insertion_p": insertion_p_value(np.array(self.insertion_ranks), self.nlive),
            **self.autocorrelation.summary(),
        }
        return Run(z, log_l, log_l_birth, diagnostics)


class StockSampler(StaticSampler):
    """Takes its new points from one of dynesty's own kernels, and watches how far they move."""

    def __init__(
        self, target: Target, kernel: str, live_points: int, steps: int, rng: np.random.Generator
    ) -> None:
        z, log_l, prior_fraction = target.draw(live_points, rng)
        self.kernel = OnePoint(target)
        work = {"walks" if kernel == "rwalk" else "slices": steps}
        super().__init__(self.kernel, Points(z, log_l), prior_fraction, rng, sample=kernel, **work)

    def propose_live(self, *args: Any) -> tuple[np.ndarray, np.ndarray]:
        """dynesty's choice of a chain's start, of which we keep the index."""
        u, axes = super().propose_live(*args)
        self.start = (self.live_u == u).all(axis=1).argmax(keepdims=True)
        return u, axes

    def _new_point(self, loglstar: float) -> tuple[Any, ...]:
        u, z, log_l, calls, statistics = super()._new_point(loglstar)
        end = Points(z[None], np.array([float(log_l)]))
        self.autocorrelation.add(self.live, self.live.only(self.start), end)
        return u, z, log_l, calls, statistics


class BatchSampler(StaticSampler):
    """Takes its new points from a queue, which a batch of reflective chains fills in one go."""

    kernel: Reflective

    def __init__(
        self,
        target: Target,
        live_points: int,
        trajectories: int,
        rng: np.random.Generator,
        modes: Modes | None,
    ) -> None:
        z, log_l, prior_fraction = target.draw(live_points, rng)
        live = Points(z, break_ties(log_l, -np.inf, rng))
        # dynesty wants a likelihood and a kernel of its own, but will never call them.
        super().__init__(OnePoint(target), live, prior_fraction, rng, sample="rwalk")
        self.kernel = Reflective(target, trajectories, window=live_points)
        self.remedies = Remedies(target.dimension, trajectories, target.is_expensive)
        self.modes = modes
        self.batches_since_jump = 0
        self.dead_shown = 0  # how many dead points the kernel has learnt from
        self.queue: list[tuple[np.ndarray, float]] = []

    def _new_point(self, loglstar: float) -> tuple[Any, ...]:
        # A draw from above an earlier threshold is also one from above this, if it lies there.
        while True:
            if not self.queue:
                self._fill_queue(loglstar)
            z, log_l = self.queue.pop()
            if log_l > loglstar:
                # Only dynesty's kernels read u and the count of calls, so those are placeholders.
                return z, z, log_l, 1, None

    def _fill_queue(self, loglstar: float) -> None:
        threshold = loglstar
        above = np.flatnonzero(self.live_logl > threshold)
        # A fifth of the live points, in whole vectors of 16 lanes. A tenth of such a batch is
        # overtaken by the threshold while it waits.
        batch_size = max((self.nlive + 40) // 80, 1) * 16
        chosen = self.rstate.choice(above, min(batch_size, len(above)), replace=False)
        starts = self.live.only(chosen)

        heights = np.sort(self.live_logl[above] - threshold)
        # A few points on a spike must not set the scale of ln L for all the others.
        log_l_scale = float(min(heights.mean(), 3 * heights[len(heights) // 2]))
        on_level_ground = heights[len(heights) // 10] < LEVEL_GROUND
        surrogate_is_blind = on_level_ground or self.kernel.acceptance < STUCK

        chains = Points(starts.z.copy(), self.kernel.target.log_l(starts.z))  # with their ties
        is_paused = self.remedies.contours and self.batches_since_jump % JUMP_PAUSE > 0
        self.batches_since_jump += 1
        if self.modes is not None and (len(self.modes) > 1 or surrogate_is_blind) and not is_paused:
            others = self.live_v[np.setdiff1d(above, chosen, assume_unique=True)]
            chains = self._jump(self.modes, chains, others, threshold)
            if (chains.z != starts.z).any():
                self.batches_since_jump = 0
        dead = self._newly_dead()
        target = self.kernel.target
        remedies = self.remedies
        if remedies.contours and isinstance(target, LeastSquares) and not on_level_ground:
            remedies.follow_contours(target, chains, dead, log_l_scale, self.rstate)
        chains = self.kernel.move(
            chains, dead, log_l_scale, self.rstate, remedies.long_trajectories
        )
        ends = Points(chains.z, break_ties(chains.log_l, threshold, self.rstate))
        self.autocorrelation.add(self.live, starts, ends)
        if not on_level_ground:
            remedies.watch(self.live, starts, ends, log_l_scale)
        self.queue = list(zip(ends.z, ends.log_l.tolist(), strict=True))

    def _newly_dead(self) -> Points:
        """The points that have died since the last batch, ending with the one that dies now."""
        worst = self.live_logl.argmin()
        z = [*self.saved_run["v"][self.dead_shown :], self.live_v[worst]]
        log_l = [*self.saved_run["logl"][self.dead_shown :], self.live_logl[worst]]
        self.dead_shown += len(z)
        return Points(np.array(z), np.array(log_l))

    def _jump(self, modes: Modes, chains: Points, others: np.ndarray, threshold: float) -> Points:
        """Fresh draws suit any shape in few dimensions. Carrying suits like modes in many."""
        target = self.kernel.target
        rng = self.rstate
        proposal = with_live_points(modes.above(threshold), others)
        per_chain = DRAWS_PER_TRAJECTORY * self.kernel.trajectories
        drawn = proposal.draw(per_chain * len(chains.z), rng)
        chains = jump(target, proposal, chains, drawn, threshold, rng)
        self.kernel.calls += len(drawn)
        if len(modes) > 1:
            shapes = modes.parabolic(threshold)
            carried = shapes.carry(chains.z, CARRIED_COPIES, rng)
            chains = jump(target, shapes, chains, carried, threshold, rng)
            self.kernel.calls += len(carried)
        return chains


def default_steps(kernel: str, dimension: int) -> int:
    """dynesty's own default for one of its kernels."""
    return {"rslice": dimension + 3, "slice": 3, "rwalk": dimension + 20}[kernel]
