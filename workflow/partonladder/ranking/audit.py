"""Would another prior change which model the evidence prefers?

A prior acts on ln Z in two ways. Through its volume: a flat prior that is f times wider costs ln f,
if the data constrain that parameter. And through its bounds: one that the posterior presses on
holds the best fit back.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..forms.priors import (
    Bounded,
    LogNormal,
    LogUniform,
    Marginal,
    Normal,
    TruncatedNormal,
    Uniform,
)
from ..likelihood.error_scale import likelihood_of
from ..likelihood.fast import CompiledModel, CompressedLikelihood
from ..likelihood.optimise import FARTHEST, polish
from .reweight import ReductionError, reweight

SHRINKAGES = (0.95, 0.9, 0.8, 0.7, 0.5)
# One decade in every width is a generous doubt about a prior; three are beyond any.
AUDIT_WORTHY = 10.0
PRIOR_PROOF = 1000.0


def flip_factor(delta_log_z: float, n_params: int) -> float:
    """The factor on each of n_params prior widths whose volume alone would close the gap."""
    log_factor = abs(delta_log_z) / n_params  # from n ln f = |Δln Z|
    return math.exp(min(log_factor, 700))  # beyond, it would overflow


def widened(marginal: Marginal, side: str) -> Marginal:
    """With one bound moved out by the prior's width."""
    assert isinstance(marginal, Bounded)
    bound = marginal.low if side == "low" else marginal.high
    opposite = marginal.high if side == "low" else marginal.low
    # The opposite bound is mirrored in this one: in the logarithm, if the prior is flat there.
    moved = bound**2 / opposite if isinstance(marginal, LogUniform) else 2 * bound - opposite
    return replace(marginal, low=moved) if side == "low" else replace(marginal, high=moved)


def wall_gain(likelihood: CompressedLikelihood, bounds: Mapping[str, str], z: np.ndarray) -> float:
    """How far the best χ² near z falls when the pressed bounds move out."""
    if not bounds:
        return 0.0
    model = likelihood.compiled.model
    best = polish(likelihood, z)

    moved = {name: widened(model.prior.free[name], side) for name, side in bounds.items()}
    wider_prior = replace(model.prior, free=model.prior.free | moved)
    wider_model = replace(model, prior=wider_prior)
    compiled = CompiledModel(wider_model, likelihood.compiler.for_brief_use())
    wider_likelihood = likelihood_of(compiled, model.problem.data)

    # The same parameters have another z under the wider prior, and on a bound an infinite one.
    theta = model.prior.theta(np.array([z, best]))
    starts = wider_prior.z(theta).clip(-FARTHEST, FARTHEST)
    ends = np.array([polish(wider_likelihood, start) for start in starts])
    gain_in_log_l = np.nanmax(wider_likelihood.log_l(ends)) - likelihood.log_l(best[None])[0]
    return max(0.0, 2 * float(gain_in_log_l))  # χ² = -2 ln L


def shrunk(marginal: Marginal, factor: float) -> Marginal:
    """Narrowed about its centre."""
    if isinstance(marginal, Normal | LogNormal | TruncatedNormal):
        return replace(marginal, sd=marginal.sd * factor)
    trimmed = (1 - factor) / 2  # the share of the width that goes at each bound
    if isinstance(marginal, Uniform):
        step = trimmed * (marginal.high - marginal.low)
        return Uniform(marginal.low + step, marginal.high - step)
    ratio = (marginal.high / marginal.low) ** trimmed
    return LogUniform(marginal.low * ratio, marginal.high / ratio)


def shrinkage_curve(
    samples: Mapping[str, np.ndarray], weights: np.ndarray, prior: Mapping[str, Marginal]
) -> list[dict[str, Any]]:
    """Δln Z when every one of these priors is narrowed, as far as the samples can tell."""
    rows: list[dict[str, Any]] = []
    for factor in SHRINKAGES:
        narrow = {name: shrunk(marginal, factor) for name, marginal in prior.items()}
        try:
            rows.append({"factor": factor, **vars(reweight(samples, weights, prior, narrow))})
        except ReductionError as error:
            rows.append({"factor": factor, "refused": str(error)})
    return rows
