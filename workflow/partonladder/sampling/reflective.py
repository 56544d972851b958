"""Reflective Hamiltonian moves under a likelihood threshold, for a batch of chains at once.

A chain leapfrogs in the prior's potential |z|²/2. Where a step ends below the threshold, the
momentum reflects in the likelihood's gradient. That map is reversible and keeps volume whatever
the gradient's accuracy, so a single-precision guide steers it. Each trajectory is then accepted
by Metropolis, and only if the exact ln L at its end is above the threshold.
"""

from dataclasses import dataclass
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np

from ..likelihood.target import Target
from ..simd.program import Shared, compile_rows

LEAPS = 12
ACCEPTANCE = 0.55
MODE = 0.0
INSIDE = 0.6


def _leap(target: Target, shared: Shared, row: jax.Array) -> jax.Array:
    """One step of one chain. A row is: steps left, step size, ln L, position, momentum."""
    left, budget, size = row[:3]
    y, p = jnp.split(row[4:], 2)
    y = y + size * p

    def height(z: jax.Array) -> tuple[jax.Array, jax.Array]:
        log_l, constraints = target.guide(shared, z)
        above = log_l - shared["threshold"]
        if constraints.size:
            lowest = constraints.min()
            above = jnp.where(lowest < 0, lowest, above)
        return above, log_l

    axes = shared["axes"]
    (above, log_l), gradient = jax.value_and_grad(height, has_aux=True)(shared["centre"] + axes @ y)
    normal = gradient @ axes
    kick = -0.5 * size * (shared["variances"] * y + shared["pull"])
    p = p + kick
    bounce = 2 * (p @ normal) / (normal @ normal)
    # With no usable gradient, turning back is the reflection that is always valid.
    reflected = jnp.where(jnp.isfinite(bounce), p - bounce * normal, -p)
    p = jnp.where(above > 0, p, reflected) + kick
    left = left - jnp.where(above > 0, 1.0, 1 - shared["mode"])
    left = jnp.where((budget <= 1) & (left > 0), -1.0, left)
    return jnp.concatenate([jnp.stack([left, budget - 1, size, log_l]), y, p])


@dataclass
class Tuning:
    """What the kernel learns as it goes."""

    size: float = 0.3
    guide_offset: float = 0.0
    margin: float = 0.0
    calls: int = 0
    non_finite: int = 0
    accept: float = 0.0


def move(target, tuning, z, log_l, threshold, others, trajectories, rng):
    count, d = z.shape
    centre = others.mean(axis=0)
    spread = others - centre
    variances, rotation = np.linalg.eigh(spread.T @ spread / len(others))
    variances = variances.clip(1e-14 * variances[-1] + 1e-300)
    axes = rotation * np.sqrt(variances)
    pull = centre @ axes
    shared = target.shared | {"axes": axes, "centre": centre, "variances": variances, "pull": pull, "mode": MODE}
    shared["threshold"] = threshold - tuning.guide_offset - tuning.margin
    program = target.compiler.program("leap", partial(compile_rows, partial(_leap, target), shared, 4 + 2 * d, double=False))
    y = (z - centre) @ rotation / np.sqrt(variances)
    z, log_l, y0 = z.copy(), log_l.copy(), y.copy()
    rows = np.empty((count, 4 + 2 * d))
    accepted, inside, errors, total = 0, 0, [], 0
    for _ in range(trajectories):
        size = tuning.size * rng.uniform(0.6, 1.4, (count, 1))
        p = rng.standard_normal((count, d))
        rows[:, 0] = rng.integers(LEAPS // 2, LEAPS * 3 // 2 + 1, count)
        rows[:, 1] = 4 * LEAPS
        rows[:, 2:3] = size
        rows[:, 4 : 4 + d] = y
        rows[:, 4 + d :] = p - 0.5 * size * (variances * y + pull)
        out = program(shared, rows).astype(float)
        y1 = out[:, 4 : 4 + d]
        p1 = out[:, 4 + d :] + 0.5 * size * (variances * y1 + pull)
        z1 = centre + y1 @ axes.T
        l1 = target.log_l(z1)
        gain = 0.5 * ((z * z - z1 * z1).sum(1) + (p * p - p1 * p1).sum(1))
        ok = (l1 > threshold) & (gain > -rng.standard_exponential(count)) & (out[:, 0] == 0)
        z[ok], y[ok], log_l[ok] = z1[ok], y1[ok], l1[ok]
        accepted += ok.sum()
        inside += rows[:, 0].sum()
        total += (4 * LEAPS - out[:, 1]).sum()
        errors.append((l1 - out[:, 3])[ok])
    errors = np.concatenate(errors)
    tuning.calls += total
    rate = accepted / count / trajectories
    tuning.accept = rate
    if len(errors) > 5:
        tuning.guide_offset = np.median(errors)
        tuning.margin = MODE * 3 * errors.std()
    tuning.size *= np.exp(min(inside / total - INSIDE, rate - 0.65) if MODE else rate - ACCEPTANCE)
    return z, log_l, (y * y0).sum(0), (y0 * y0).sum(0), errors.std()
