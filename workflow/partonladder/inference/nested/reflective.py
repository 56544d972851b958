"""Reflective Hamiltonian Monte Carlo under a likelihood threshold, for a batch of chains at once.

A chain takes leapfrog steps in the prior's potential |z|²/2 (Neal, arXiv:1206.1901). Where a step
ends below the threshold, the momentum reflects in the likelihood's gradient (Betancourt,
arXiv:1005.0157). The trajectory stops at its k-th point above the threshold, for a random k.

That map is reversible and keeps volume whatever the gradient's accuracy, so the target's surrogate,
a cheap approximation of ln L, steers it. Metropolis then accepts the end, if its exact ln L is
above the threshold.
"""

import math
from dataclasses import dataclass
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np

from ...likelihood.simd import Shared, compile_rows
from ...likelihood.target import Target
from .points import Points
from .ties import log_chance_above

POINTS_INSIDE = (6, 18)  # the range of k
MOST_STEPS = 64  # a trajectory that has not reached its k-th point by then is refused
# In a curved valley a trajectory covers little of the way. Short ones then add up as a random walk
# does, so half of them make way for half as many that are this many times as long.
STRETCH = 8
FIRST_STEP_SIZE = 0.3
SMALLEST_STEP_SIZE = (
    1e-4  # so that a stretch where the surrogate is blind does not freeze later chains
)
SHARE_INSIDE = 0.55  # the share of steps that end above the threshold is tuned to this
LEAST_ACCEPTANCE = 0.75
STIFFNESS = 0.3  # the gradients' weight in the metric; 0.3 to 3 mix about equally well
RENEWAL = 0.45  # the share of new gradients at which the metric is worked out again
ROUGH_SURROGATE = 0.05  # a scatter about the exact ln L, in units of the live points' spread
SURROGATE_ROUNDING = 3e-7  # of single precision; on a plateau it would decide who is inside

# A chain is one row of numbers to the compiled step: these four, then y, p and the gradient.
POINTS_LEFT = 0  # of the k. The row is stepped while this is positive; negative means refused
STEPS_LEFT = 1
STEP_SIZE = 2
SURROGATE_LOG_L = 3
HEAD = 4


@dataclass(frozen=True)
class Frame:
    """A batch's coordinates y, with z = centre + axes·y, in which the chains have unit mass."""

    centre: np.ndarray
    axes: np.ndarray  # [d, axis]: orthogonal columns
    variances: np.ndarray  # [axis]: their squared lengths
    pull: np.ndarray  # [axis]: centre·axes
    threshold: float  # of the surrogate

    @classmethod
    def at_rest(cls, dimension: int) -> "Frame":
        """y = z, with no force."""
        zero = np.zeros(dimension)
        return cls(centre=zero, axes=np.eye(dimension), variances=zero, pull=zero, threshold=0)


@dataclass
class Tally:
    """What a batch's trajectories did, to tune the next batch."""

    trajectories: int = 0
    steps: int = 0
    steps_inside: int = 0
    conserving: int = 0  # trajectories that ended, and would pass Metropolis on energy alone
    accepted: int = 0


def _leapfrog_step(target: Target, shared: Shared, row: jax.Array) -> jax.Array:
    """One step of one chain: half a kick, a drift, half a kick, and a reflection if outside.

    `shared` holds the target's arrays and the `Frame`.
    """
    y, p, _ = jnp.split(row[HEAD:], 3)

    def half_kick(at: jax.Array) -> jax.Array:
        """From the force -∂(|z|²/2)/∂y."""
        return -0.5 * row[STEP_SIZE] * (shared["variances"] * at + shared["pull"])

    p = p + half_kick(y)
    y = y + row[STEP_SIZE] * p

    def height_at(z: jax.Array) -> tuple[jax.Array, jax.Array]:
        """Positive inside. Outside, its gradient is normal to the boundary that was crossed."""
        log_l, constraints = target.surrogate(shared, z)
        height = log_l - shared["threshold"]
        if constraints.size:
            height = jnp.where(constraints.min() < 0, constraints.min(), height)
        return height, log_l

    z = shared["centre"] + shared["axes"] @ y
    (height, log_l), gradient = jax.value_and_grad(height_at, has_aux=True)(z)
    normal = gradient @ shared["axes"]
    p = p + half_kick(y)

    # A mirror reflection, p - 2n(p·n)/(n·n), keeps the kinetic energy.
    bounce = 2 * (p @ normal) / (normal @ normal)
    # With no usable gradient, turning back is the reflection that is always valid.
    reflected = jnp.where(jnp.isfinite(bounce), p - bounce * normal, -p)
    p = jnp.where(height > 0, p, reflected)

    points_left = row[POINTS_LEFT] - jnp.where(height > 0, 1.0, 0.0)
    out_of_steps = (row[STEPS_LEFT] <= 1) & (points_left > 0)
    points_left = jnp.where(out_of_steps, -points_left, points_left)
    head = jnp.stack([points_left, row[STEPS_LEFT] - 1, row[STEP_SIZE], log_l])
    return jnp.concatenate([head, y, p, gradient])


def _median(values: np.ndarray) -> float:
    """NumPy's spends most of its time on options, for arrays this short."""
    ordered = np.sort(values)
    return float(ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2


def _squares(rows: np.ndarray) -> np.ndarray:
    return np.asarray(np.vecdot(rows, rows))


def _surrogate_threshold(dead: Points, surrogate_log_l: np.ndarray) -> tuple[float, float]:
    """The last dead point's ln L on the surrogate's scale, and its scatter at the dead points.

    It is lowered by that scatter. The surrogate's boundary then lies a little outside the exact
    one, so that no chain starts beyond it.
    """
    errors = dead.log_l - surrogate_log_l
    errors[~np.isfinite(errors)] = 0
    offset = _median(errors)
    scatter = _median(np.abs(errors - offset))
    lowered = dead.log_l[-1] - offset - 4 * scatter
    return lowered - SURROGATE_ROUNDING * (1 + abs(lowered)), scatter


class Reflective:
    """The kernel, and what it learns during one run.

    Its metric comes from the gradients at the last `window` dead points. Unlike the live points'
    covariance, they see how thin a curved valley is, and do not depend on where a chain starts.
    """

    def __init__(self, target: Target, trajectories: int, window: int) -> None:
        self.target = target
        self.trajectories = trajectories
        self.window = window
        self.step_size = FIRST_STEP_SIZE
        self.acceptance = 1.0  # of the last batch's trajectories
        self.scores = np.zeros((0, target.dimension))
        self.unused_scores = 0  # those that are newer than the metric
        self.metric = np.ones(target.dimension), np.eye(target.dimension)
        self.double = False  # whether the surrogate runs in double precision
        self.calls = 0
        self.non_finite = 0

    def move(
        self,
        starts: Points,
        dead: Points,
        log_l_scale: float,
        rng: np.random.Generator,
        is_curved: bool = False,
    ) -> Points:
        """Move the chains above the last of the newly `dead`.

        The live points' ln L exceed that threshold by about `log_l_scale`. The starts' ln L, and
        those returned, are exact: their ties are not yet broken.
        """
        chains = Points(starts.z.copy(), starts.log_l.copy())
        count = len(chains.z)
        surrogate_log_l, gradients = self._probe(np.vstack([chains.z, dead.z]))
        # The constrained prior is much like the prior times L^β, for β = 1 / log_l_scale.
        self._learn(gradients[count:] / log_l_scale)
        variances, axes = self.metric
        centre = chains.z.mean(axis=0)
        surrogate_threshold, scatter = _surrogate_threshold(dead, surrogate_log_l[count:])
        frame = Frame(centre, axes, variances, centre @ axes, surrogate_threshold)
        # No trajectory ends outside the surrogate's boundary, so one from there has no reverse.
        movable = surrogate_log_l[:count] > surrogate_threshold
        stretches = [1] * self.trajectories
        # Where rounding matters, the valley is too thin for even a long trajectory to get far.
        if is_curved and not self.double:
            long = math.ceil(self.trajectories / 4)
            stretches[: 2 * long] = [STRETCH] * long
        tally = self._follow_trajectories(chains, movable, frame, dead.log_l[-1], stretches, rng)
        self._tune(tally, variances)
        # Beside a pole, such as that of a sum rule's norm, single precision blurs the boundary.
        # An expensive target's surrogate is rough for its truncation, not for its precision.
        is_rough = scatter > ROUGH_SURROGATE * log_l_scale and not self.target.is_expensive
        self.double |= bool(is_curved and is_rough)
        return chains

    def _follow_trajectories(
        self,
        chains: Points,
        movable: np.ndarray,
        frame: Frame,
        threshold: float,
        stretches: list[int],
        rng: np.random.Generator,
    ) -> Tally:
        """Move the chains in place, by one trajectory after another."""
        z, log_l = chains
        count, d = z.shape
        y = (z - frame.centre) @ frame.axes / frame.variances
        rows = np.zeros((count, HEAD + 3 * d), float if self.double else np.float32)
        position = slice(HEAD, HEAD + d)
        momentum = slice(HEAD + d, HEAD + 2 * d)
        log_chance = log_chance_above(log_l, threshold)
        tally = Tally()
        for stretch in stretches:
            # Random step sizes and lengths keep a chain from falling into a periodic orbit. The
            # longest trajectories start first, so that all lanes end at about the same time.
            lengths = stretch * np.asarray(rng.integers(*POINTS_INSIDE, count, endpoint=True))
            order = np.argsort(-lengths, kind="stable")
            most_steps = stretch * MOST_STEPS
            rows[:, POINTS_LEFT] = lengths[order]
            rows[:, STEPS_LEFT] = most_steps
            rows[:, STEP_SIZE] = self.step_size * rng.uniform(0.6, 1.4, count)
            rows[:, position] = y[order]
            rows[:, momentum] = rng.standard_normal((count, d), np.float32)
            ends = self._integrate(frame, rows)
            with np.errstate(all="ignore"):
                new_y = ends[:, position].astype(float)
                new_z = new_y @ frame.axes.T + frame.centre
                potential_lost = _squares(z)[order] - _squares(new_z)
                kinetic_lost = _squares(rows[:, momentum]) - _squares(ends[:, momentum])
                energy_lost = 0.5 * (potential_lost + kinetic_lost)
            new_log_l = self.target.log_l(new_z)

            # Metropolis. The threshold adds nothing above it and forbids all below it, except on
            # a plateau.
            log_uniform = -rng.standard_exponential(count)
            new_log_chance = log_chance_above(new_log_l, threshold)
            log_odds = new_log_chance - log_chance[order]
            ended = ends[:, POINTS_LEFT] == 0
            accepted = np.flatnonzero(
                ended & (energy_lost + log_odds > log_uniform) & movable[order]
            )
            moved = order[accepted]
            z[moved] = new_z[accepted]
            y[moved] = new_y[accepted]
            log_l[moved] = new_log_l[accepted]
            log_chance[moved] = new_log_chance[accepted]

            points_left, steps_left = ends[:, : STEPS_LEFT + 1].sum(axis=0, dtype=float)
            tally.trajectories += count
            tally.steps += count * most_steps - int(steps_left)
            # What is left of k is 0, or has had its sign turned.
            tally.steps_inside += int(lengths.sum() + points_left)
            tally.conserving += int(np.count_nonzero(ended & (energy_lost > log_uniform)))
            tally.accepted += len(accepted)
            self.non_finite += count - int(np.count_nonzero(np.isfinite(new_log_l)))
        self.calls += tally.steps + tally.trajectories
        return tally

    def _tune(self, tally: Tally, variances: np.ndarray) -> None:
        """Lengthen the step until too many steps end outside, or energy errors refuse too many."""
        self.acceptance = tally.accepted / tally.trajectories
        # Along a single stiff direction, a long step bounces straight back to where it was.
        stiff_directions = (1 - variances).sum()
        wanted_inside = max(SHARE_INSIDE, 0.85 - 0.1 * stiff_directions)
        spare_inside = tally.steps_inside / tally.steps - wanted_inside
        # Refusals by the exact ln L are left out, since no shorter step cures the surrogate.
        spare_acceptance = tally.conserving / tally.trajectories - LEAST_ACCEPTANCE
        self.step_size *= np.exp(min(spare_inside, spare_acceptance))
        self.step_size = max(self.step_size, SMALLEST_STEP_SIZE)

    def _learn(self, new_scores: np.ndarray) -> None:
        """Take in the scores β∇ln L at the boundary, and renew the metric if enough are new."""
        new_scores = new_scores[np.isfinite(new_scores).all(axis=1)]
        self.scores = np.vstack([self.scores, new_scores])[-self.window :]
        self.unused_scores += len(new_scores)
        if self.unused_scores >= RENEWAL * len(self.scores):
            self.metric = self._metric()
            self.unused_scores = 0

    def _metric(self) -> tuple[np.ndarray, np.ndarray]:
        """The variances and axes of a `Frame`.

        The scores' mean outer product is the Fisher information. With the prior's 1 added, its
        inverse estimates the covariance of the constrained prior.
        """
        scores = self.scores
        if len(scores):
            # Capped at twice the median, so that one steep place cannot set the metric.
            norms = np.linalg.norm(scores, axis=1, keepdims=True).clip(1e-30)
            scores = scores * np.minimum(1, 2 * np.median(norms) / norms)
        fisher = scores.T @ scores / max(len(scores), 1)
        information, rotation = np.linalg.eigh(fisher)
        variances = 1 / (1 + STIFFNESS * np.abs(information))
        return variances, rotation * np.sqrt(variances)

    def _probe(self, z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The surrogate's value and gradient: a step of size zero, so one program serves both."""
        d = self.target.dimension
        rows = np.zeros((len(z), HEAD + 3 * d))
        rows[:, HEAD : HEAD + d] = z
        ends = self._integrate(Frame.at_rest(d), rows).astype(float)
        self.calls += len(z)
        return ends[:, SURROGATE_LOG_L], ends[:, -d:]

    def _integrate(self, frame: Frame, rows: np.ndarray) -> np.ndarray:
        """Step each row to the end of its trajectory."""
        shared = self.target.shared | vars(frame)
        step = partial(_leapfrog_step, self.target)
        build = partial(compile_rows, step, shared, rows.shape[1], double=self.double)
        program = self.target.compiler.program(
            "reflective-double" if self.double else "reflective", build
        )
        return program(shared, rows)
