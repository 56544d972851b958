"""The t0 prediction, iterated to a fixed point with one reference form and then frozen."""

from dataclasses import replace

import numpy as np

from ..errors import InputError
from .fast import CompiledModel, CompressedLikelihood
from .model import Model
from .optimise import minimise
from .target import Compiler

STARTS = 8
ROUNDS = 30


def iterate_t0(model: Model, xla: bool = False) -> np.ndarray:
    """The posterior mode's prediction, under the covariance that this same prediction gives."""
    problem, compiler = model.problem, Compiler(xla=xla)
    t0, starts = problem.data, None
    for _ in range(ROUNDS):
        current = replace(model, problem=replace(problem, t0=t0))
        # The flavour combinations, and so the compiled program, do not depend on t0.
        likelihood = CompressedLikelihood(CompiledModel(current, compiler), problem.data)
        if starts is None:
            z, log_l, _ = likelihood.draw(2000, np.random.default_rng(0))
            starts = z[np.argsort(-log_l)[:STARTS]]
        modes = np.array([minimise(likelihood, start, 1.0, tolerance=1e-7) for start in starts])
        starts = modes[[np.argmax(likelihood.log_l(modes) - (modes**2).sum(axis=1) / 2)]]
        previous, t0 = t0, model.evaluate(model.prior.theta(starts))[1][0]
        if np.abs(t0 - previous).max() < 1e-4 * np.abs(t0).max():
            return np.asarray(t0)
    raise InputError(f"t0 did not settle in {ROUNDS} rounds: choose another form under `t0`")
