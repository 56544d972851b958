"""Everything that one fit can say about its own evidence, without sampling again."""

from collections.abc import Mapping

import numpy as np

from ..forms.priors import Normal, Prior
from ..inference.fit import Fit
from ..inference.run import Run
from ..likelihood.fast import CompressedLikelihood
from ..likelihood.optimise import minimise
from .audit import shrinkage_curve, wall_gain
from .explanation import Direction, Explanation, Inclusion, Reduction
from .held_out import held_out
from .laplace import laplace_at
from .reduction import Gaussian, flags

LAPLACE_TOLERANCE = 1.0  # nats
BEST_KEPT = 10
MOST_EXHAUSTIVE = 20  # parameters: 2^20 reduced models are scored in well under a second


def _independent(prior: Prior) -> list[str]:
    correlation = np.abs(prior.mixing @ prior.mixing.T).sum(axis=1)
    return [name for name, total in zip(prior.free, correlation, strict=True) if total < 1 + 1e-9]


def _scores(gaussian: Gaussian, count: int) -> dict[tuple[bool, ...], float]:
    """The predicted Δln Z of the best reduced models, by which parameters each one keeps."""
    if count > MOST_EXHAUSTIVE:
        return gaussian.greedy()
    scores = gaussian.exhaustive()
    best = np.argsort(-scores)[: BEST_KEPT + 2]  # the full and the empty model may be among them
    return dict(zip(map(tuple, flags(best, count).tolist()), scores[best].tolist(), strict=True))


def reduce_fit(
    prior: Prior, samples: Mapping[str, np.ndarray], weights: np.ndarray, rng: np.random.Generator
) -> tuple[list[Inclusion], list[Reduction]]:
    """Which parameters with independent normal priors do the data need?"""
    normal = {n: p for n in _independent(prior) if isinstance(p := prior.free[n], Normal)}
    ess = 1 / (weights @ weights)
    if not normal or ess < 10 * len(normal):
        return [], []
    centre, variance = np.array([(p.mean, p.sd**2) for p in normal.values()]).T
    columns = np.column_stack([samples[name] for name in normal])
    gaussian = Gaussian.of_samples(columns, weights, centre, variance)
    scores = _scores(gaussian, len(normal))
    fittable = (kept for kept in scores if 0 < kept.count(False) < len(prior.free))
    reductions = []
    for kept in sorted(fittable, key=lambda kept: -scores[kept])[:BEST_KEPT]:
        fixed = {n: p.mean for (n, p), on in zip(normal.items(), kept, strict=True) if not on}
        reductions.append(Reduction(scores[kept], fixed, searched=2.0 ** len(normal)))
    figures = (*gaussian.average(gaussian.sample_models(rng)), np.sqrt(gaussian.relevance()))
    inclusion = [
        Inclusion(name, *map(float, values)) for name, *values in zip(normal, *figures, strict=True)
    ]
    return inclusion, reductions


def mode_of(likelihood: CompressedLikelihood, run: Run) -> np.ndarray:
    """z where the posterior's density is highest."""
    log_posterior = np.where(run.weights > 0, -(run.chi2 + (run.z**2).sum(axis=1)) / 2, -np.inf)
    return minimise(likelihood, run.z[np.argmax(log_posterior)], prior_weight=1.0)


def explain(likelihood: CompressedLikelihood, fit: Fit, rng: np.random.Generator) -> Explanation:
    """For a ranked model's merged fit."""
    model = likelihood.compiled.model
    prior = model.prior
    run = fit.run
    summary = fit.summary
    mode = mode_of(likelihood, run)
    laplace = laplace_at(likelihood, mode)
    # A cut changes a narrowed prior's normalisation too, which the samples cannot tell.
    cut = fit.diagnostics.prior_fraction < 0.99
    flag = ""
    if cut:
        flag = "the prior is cut"
    elif not abs(laplace.log_z - summary.log_z) < LAPLACE_TOLERANCE + 3 * summary.log_z_err:
        flag = "ln L is not quadratic across the posterior"
    kept = run.weights > 1e-12
    weights = run.weights[kept]
    names = list(prior.free)
    samples = dict(zip(names, prior.theta(run.z[kept]).T, strict=True))
    leaders = np.abs(laplace.directions).argmax(axis=0)
    narrowed = {name: prior.free[name] for name in _independent(prior)}
    inclusion, reductions = ([], []) if cut else reduce_fit(prior, samples, weights, rng)
    return Explanation(
        log_z_laplace=laplace.log_z,
        laplace_flag=flag,
        occam=summary.log_z + summary.chi2_min / 2,
        constrained_directions=laplace.constrained,
        wall_gain=wall_gain(likelihood, summary.walls, run.best),
        directions=[
            Direction(i + 1, float(laplace.information[i]), float(laplace.costs[i]), names[leader])
            for i, leader in enumerate(leaders)
        ],
        shrinkage=[] if cut else shrinkage_curve(samples, weights, narrowed),
        inclusion=inclusion,
        reductions=reductions,
        held_out=list(held_out(model, mode, model.problem.experiment_groups)),
    )
