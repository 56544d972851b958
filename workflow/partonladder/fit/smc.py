"""Tempered sequential Monte Carlo: a reference evidence that owes nothing to nested sampling.

Particles pass from the prior to the posterior through the densities prior × L^β, as β rises from
0 to 1. Each stage reweights, resamples and moves them, and Z is the product of the stages' mean
weights (Del Moral, Doucet and Jasra, arXiv:cond-mat/0212648).

They move by Hamiltonian Monte Carlo (Neal, arXiv:1206.1901), steered by the target's surrogate and
accepted on its cheapest likelihood. The temperatures and the metric come from a pilot run: the
estimate of Z is unbiased only if its own particles did not choose them.
"""

from dataclasses import dataclass
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from scipy.optimize import brentq
from scipy.special import logsumexp, softmax

from ..inference.modes import LOG_ZERO
from ..inference.weights import effective_sample_size, systematic_resample
from ..likelihood.simd import Shared, compile_rows
from ..likelihood.surrogate import cheapest
from ..likelihood.target import Target
from .opinion import Opinion

KEPT = 0.9  # the effective share of the particles after each change of temperature
STEPS = (8, 32)  # the range of a trajectory's leapfrog steps
FIRST_STEP_SIZE = 0.3
ACCEPTANCE = 0.7  # the pilot run tunes the step size to this
MOST_PILOT_PARTICLES = 1000


@dataclass
class Stage:
    """One inverse temperature, with the axes and the step size of its moves."""

    beta: float
    axes: np.ndarray  # [d, axis]: the velocity in z is axes·p, for a standard normal momentum p
    step_size: float


def _leapfrog_step(target: Target, shared: Shared, row: jax.Array) -> jax.Array:
    """Half a drift, a kick and half a drift, in the potential |z|²/2 - β ln L.

    A row is: steps left, step size, z, momentum, gradient of ln L.
    """
    head = row[:2]
    z, p, _ = jnp.split(row[2:], 3)
    steps_left, step_size = head
    z = z + 0.5 * step_size * (shared["axes"] @ p)
    gradient = jax.grad(lambda at: target.surrogate(shared, at)[0])(z)
    force = shared["beta"] * gradient - z
    p = p + step_size * (force @ shared["axes"])
    z = z + 0.5 * step_size * (shared["axes"] @ p)
    return jnp.concatenate([jnp.stack([steps_left - 1, step_size]), z, p, gradient])


def _trajectories(
    target: Target,
    stage: Stage,
    z: np.ndarray,
    p: np.ndarray,
    steps: np.ndarray,
    step_size: np.ndarray,
) -> list[np.ndarray]:
    """Each particle's z, momentum and last gradient of ln L, after its own number of steps."""
    shared = target.shared | {"axes": stage.axes, "beta": stage.beta}
    rows = np.column_stack([steps, step_size, z, p, z])  # the last columns are only written to
    step = partial(_leapfrog_step, target)
    build = partial(compile_rows, step, shared, rows.shape[1], double=False)
    ends = target.compiler.program("smc", build)(shared, rows)
    return np.split(ends[:, 2:].astype(float), 3, axis=1)


def _next_stage(target: Target, z: np.ndarray, log_l: np.ndarray, last: Stage) -> Stage:
    """The highest β whose weights keep enough of the particles, with a metric to suit it."""

    def weights_at(beta: float) -> np.ndarray:
        return softmax((beta - last.beta) * log_l)

    def surplus(beta: float) -> float:
        return effective_sample_size(weights_at(beta)) / len(z) - KEPT

    beta = 1.0 if surplus(1.0) > 0 else brentq(surplus, last.beta, 1.0, xtol=1e-300, rtol=1e-4)
    # A step of size zero gives the gradients.
    zero = np.zeros(len(z))
    _, _, gradients = _trajectories(target, last, z, 0 * z, steps=zero, step_size=zero)
    # The Fisher information of L^β, plus the prior's 1, estimates the inverse covariance.
    scores = beta * np.nan_to_num(gradients, posinf=0, neginf=0)
    fisher = (scores.T * weights_at(beta)) @ scores
    information, rotation = np.linalg.eigh(fisher)
    return Stage(beta, rotation / np.sqrt(1 + np.abs(information)), last.step_size)


def _move(
    target: Target, stage: Stage, z: np.ndarray, log_l: np.ndarray, rng: np.random.Generator
) -> float:
    """Move the particles in place, by one trajectory each. Returns the share accepted."""
    particles = len(z)
    p = rng.standard_normal(z.shape)
    # Random step sizes and lengths keep a particle from falling into a periodic orbit.
    step_size = stage.step_size * rng.uniform(0.3, 1.3, particles)
    steps = rng.integers(*STEPS, particles)
    new_z, new_p, _ = _trajectories(target, stage, z, p, steps, step_size)
    with np.errstate(all="ignore"):
        new_log_l = target.log_l(new_z)
        # Metropolis, for the energy H = -β ln L + |z|²/2 + |p|²/2. A NaN is refused.
        from_likelihood = stage.beta * (new_log_l - log_l)
        from_gaussians = (z**2 + p**2 - new_z**2 - new_p**2).sum(axis=1) / 2
        energy_lost = from_likelihood + from_gaussians
    log_uniform = -rng.standard_exponential(particles)
    accept = (energy_lost > log_uniform) & (new_log_l < np.inf)
    z[accept] = new_z[accept]
    log_l[accept] = new_log_l[accept]
    return accept.mean()


def _anneal(
    target: Target, stages: list[Stage], particles: int, moves: int, rng: np.random.Generator
) -> tuple[float, np.ndarray]:
    """ln Z and the last particles. Follows the stages, or appends them if given only the first."""
    is_pilot = len(stages) == 1
    z, log_l, _ = target.draw(particles, rng)
    log_z = 0.0
    reached = 0
    while stages[reached].beta < 1:
        last = stages[reached]
        if is_pilot:
            stages.append(_next_stage(target, z, log_l, last))
        reached += 1
        stage = stages[reached]
        log_weights = (stage.beta - last.beta) * log_l
        log_z += logsumexp(log_weights) - np.log(particles)
        survivors = systematic_resample(softmax(log_weights), particles, rng)
        z = z[survivors]
        log_l = log_l[survivors]
        for _ in range(moves):
            acceptance = _move(target, stage, z, log_l, rng)
            if is_pilot:
                stage.step_size *= np.exp(acceptance - ACCEPTANCE)
    return float(log_z), z


def tempered_evidence(
    target: Target,
    rng: np.random.Generator,
    particles: int = 4000,
    moves: int = 6,
    repeats: int = 8,
) -> Opinion:
    """The posterior and ln Z, from independent repeats of this many particles each."""
    stages = [Stage(0.0, np.eye(target.dimension), FIRST_STEP_SIZE)]
    cheap = cheapest(target)
    _anneal(cheap, stages, min(2 * particles, MOST_PILOT_PARTICLES), moves, rng)
    runs = [_anneal(cheap, stages, particles, moves, rng) for _ in range(repeats)]
    log_z, z = zip(*runs, strict=True)
    # A last stage leads from there to the exact likelihood. A repeat's mean weight is then its Z.
    last = np.array([target.log_l(ends) - cheap.log_l(ends) for ends in z])
    log_weights = np.array(log_z)[:, None] + np.where(np.isfinite(last), last, LOG_ZERO)
    return Opinion("tempered SMC", np.array(z), log_weights)
