"""Truths and the pseudo-data made from them, by the plain prior and the uncompressed theory."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from ..likelihood.fast import CompiledModel, CompressedLikelihood
from ..likelihood.surrogate import cheapest

MOST_ATTEMPTS = 2000


@dataclass(frozen=True)
class PseudoData:
    """A truth, as z and as free parameters, with its data."""

    z: np.ndarray
    theta: np.ndarray
    data: np.ndarray


def make_pseudo_data(
    compiled: CompiledModel,
    rng: np.random.Generator,
    *,
    noise: float = 1.0,
    absurd: float | None = None,
    planted: Mapping[str, float] | None = None,
) -> PseudoData:
    """Draw a truth from the prior, or plant one, and add noise.

    Pseudo-data that differ from the measurements by more than `absurd` times their size (root mean
    square) are redrawn. That cut does not see the truth, so the posterior stays calibrated.
    """
    model = compiled.model
    problem = model.problem
    for _ in range(MOST_ATTEMPTS):
        if planted is None:
            z = cheapest(CompressedLikelihood(compiled, problem.data)).draw(1, rng)[0][0]
        else:
            medians = model.prior.theta(np.zeros(model.dimension))
            named = dict(zip(model.prior.free, medians, strict=True)) | dict(planted)
            z = model.prior.z(np.array(list(named.values())))
            if not np.isfinite(compiled.predict(z[None])).all():
                raise InputError("the planted truth is not finite, or breaks positivity")
        theta = model.prior.theta(z)
        data = model.evaluate(theta[None])[1][0] + noise * model.noise(theta, rng)
        distance = np.linalg.norm(data - problem.data) / np.linalg.norm(problem.data)
        is_plausible = absurd is None or distance <= absurd
        # The surrogate, which chose the truth, does not see every node.
        if planted is not None or (is_plausible and np.isfinite(data).all()):
            return PseudoData(z, theta, data)
    raise InputError(
        f"closure.absurd = {absurd} rejected {MOST_ATTEMPTS} truths in a row: raise it"
    )
