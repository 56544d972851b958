"""What a form's prior allows, and how closely the form can follow protons that others published."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..coverage.truths import PROBES, Proton, probe_x
from ..data.dataset import Dataset
from ..likelihood.fast import CompiledModel, CompressedLikelihood
from ..likelihood.model import Model
from ..likelihood.optimise import minimise
from ..likelihood.problem import Problem
from ..theory.fk import FLAVOURS, Theory, named_curves

DRAWS = 1024
STARTS = 4  # the best draws, from which each fit descends
QUANTILES = (0.025, 0.16, 0.5, 0.84, 0.975)
CURVES = ("g", "uv", "dv", "ubar", "dbar", "s")
# A curve's deviation is relative to its size, with this share of its peak in quadrature. The
# published protons differ by orders of magnitude where they are negligible.
FLOOR = 0.05
PRECISION = 0.01  # of the imagined measurement of every curve, in units of that size
EDGE = 2.5  # in z: beyond it lies 0.6% of a parameter's prior


def shown_curves(xf: np.ndarray) -> np.ndarray:
    """[..., curve, x] from x·f [..., flavour, x]."""
    curves = named_curves(xf)
    return np.stack([curves[name] for name in CURVES], axis=-2)


@dataclass(frozen=True)
class Following:
    """The form's two fits to one proton. Each is the posterior's mode, so the prior counts."""

    proton: Proton
    chi2: float  # to its predictions for the data's points, without noise
    at_edges: list[str]  # the parameters that this fit pushes to an end of their prior
    deviation: np.ndarray  # [curve, x]: the fit to its PDFs themselves less them, over their size


@dataclass(frozen=True)
class Trial:
    """Bands are [quantile, ...]. `model` has the covariance that the published protons give."""

    model: Model
    allowed: float  # the share of the prior that is finite and obeys positivity
    x: np.ndarray
    bands: np.ndarray  # [quantile, curve, x]
    predictions: np.ndarray  # [quantile, point]
    followed: list[Following]


def _modes(compiled: CompiledModel, draws: np.ndarray, data: np.ndarray) -> list[np.ndarray]:
    """The posterior's mode in z, for each row of data."""
    modes = []
    for row in data:
        likelihood = CompressedLikelihood(compiled, row)
        starts = draws[np.argsort(-likelihood.log_l(draws))[:STARTS]]
        ends = minimise(likelihood, starts, prior_weight=1.0, tolerance=1e-2)
        log_density = likelihood.log_l(ends) - (ends**2).sum(axis=1) / 2
        modes.append(ends[np.nanargmax(log_density)])
    return modes


def _measuring_curves(x: np.ndarray, size: np.ndarray) -> Problem:
    """An experiment that measures each of the curves at each x, where they have this size."""
    of_flavours = shown_curves(np.eye(len(FLAVOURS)))  # [curve, flavour]
    weights = np.einsum("cf,pn->cpfn", of_flavours, np.eye(len(x))).reshape(size.size, -1, len(x))
    unknown = np.full(size.size, np.nan)
    points = Dataset(
        name="the PDFs",
        observable="",
        x=np.tile(x, len(CURVES)),
        q2=unknown,
        y=unknown,
        value=size.ravel(),
        independent=np.outer(size, [PRECISION, 0]),
        sources=[],
        multiplicative=np.zeros(0, bool),
        shifts=np.zeros((size.size, 0)),
        covariance=np.empty((0, 0)),
        kept=np.ones(size.size, bool),
    )
    return Problem([points], Theory(x, weights, np.zeros(0, int), weights[:0]))


def try_form(model: Model, protons: Sequence[Proton], seed: int) -> Trial:
    """Of the data it uses only the kinematics and the uncertainties."""
    pseudo_data = np.array([proton.prediction for proton in protons])
    problem = replace(model.problem, t0=pseudo_data.mean(axis=0))
    model = replace(model, problem=problem)
    compiled = CompiledModel(model)
    rng = np.random.default_rng(seed)
    draws, _, allowed = CompressedLikelihood(compiled, pseudo_data[0]).draw(DRAWS, rng)
    to_data = _modes(compiled, draws, pseudo_data)

    x = probe_x(problem)
    truths = shown_curves(np.array([proton.xf for proton in protons]))
    typical = np.abs(truths).mean(axis=0)
    size = np.hypot(typical, FLOOR * typical.max(axis=1, keepdims=True))
    direct = CompiledModel(replace(model, problem=_measuring_curves(x, size)))
    to_curves = _modes(direct, draws, truths.reshape(len(protons), -1))

    # All at once, and without compression, so that the plain model is compiled only once.
    theta = model.prior.theta(np.vstack([to_data, to_curves, draws]))
    at_probes, at_nodes = np.split(model.curves(np.r_[x, problem.theory.x], theta), [PROBES], 2)
    curves = shown_curves(at_probes)
    predictions = problem.theory.predict(at_nodes)
    count = len(protons)
    followed = []
    for i, proton in enumerate(protons):
        z = model.prior.mixing @ to_data[i]
        at_edges = [
            name for name, each in zip(model.prior.free, z, strict=True) if abs(each) > EDGE
        ]
        chi2 = float(problem.chi2(predictions[i], proton.prediction))
        followed.append(Following(proton, chi2, at_edges, (curves[count + i] - truths[i]) / size))
    return Trial(
        model=model,
        allowed=allowed,
        x=x,
        bands=np.nanquantile(curves[2 * count :], QUANTILES, axis=0),
        predictions=np.nanquantile(predictions[2 * count :], QUANTILES, axis=0),
        followed=followed,
    )
