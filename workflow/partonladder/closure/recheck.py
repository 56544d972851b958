"""The fast likelihood is held against the plain one: on the prior, and on every posterior."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..inference.fit import Summary
from ..inference.fitter import summary_of
from ..inference.run import Run
from ..likelihood.agreement import Disagreement
from ..likelihood.error_scale import ScaledLikelihood
from ..likelihood.fast import CompressedLikelihood
from ..likelihood.optimise import polish
from .gate import Gate

LARGEST_RECHECK = 0.01  # in χ²
RECHECKED_DRAWS = 64
STATED_DRAWS = 1022  # with the two best points, four batches. The mean is then good to about 1


def _with_error_scale(
    summary: Summary, likelihood: ScaledLikelihood, run: Run, best: np.ndarray
) -> Summary:
    """χ² itself, which ln L does not tell here."""
    kept = run.weights > 1e-12
    stated = likelihood.stated_chi2(run.z[kept])
    scaled = stated / likelihood.scales(run.z[kept]) ** 2
    at_best, at_best_sample = likelihood.stated_chi2(np.array([best, run.best])).sum(axis=1)
    return replace(
        summary,
        scaled_mean=float(run.weights[kept] @ scaled.sum(axis=1)),
        stated_min=float(at_best),
        stated_best_sample=float(at_best_sample),
        stated_mean=float(run.weights[kept] @ stated.sum(axis=1)),
        perfect=likelihood.perfect,
    )


def _at_stated_errors(
    summary: Summary, likelihood: CompressedLikelihood, run: Run, best: np.ndarray
) -> Summary:
    """χ² of the same points without the tolerance."""
    model = likelihood.compiled.model
    drawn = run.z[run.draws(STATED_DRAWS, np.random.default_rng(0))]
    _, predictions = model.evaluate(model.prior.theta(np.vstack([best, run.best, drawn])))
    at_best, at_best_sample, *at_draws = model.problem.stated.chi2(predictions, likelihood.measured)
    return replace(
        summary,
        stated_min=float(at_best),
        stated_best_sample=float(at_best_sample),
        stated_mean=float(np.mean(at_draws)),
    )


def summarise(likelihood: CompressedLikelihood, run: Run, is_l1: bool = False) -> Summary:
    """A run's summary, with its polished minimum and a recheck of χ² by the plain path.

    The minimum cancels in every gate on an L1 fit, so a rough one will do there.
    """
    model = likelihood.compiled.model
    best = polish(likelihood, run.best, rough=is_l1)
    at = run.draws(RECHECKED_DRAWS, np.random.default_rng(0))
    theta = model.prior.theta(run.z[at])
    plain_chi2 = model.deviance(theta, model.evaluate(theta)[1], likelihood.measured)
    fast_chi2 = run.chi2[at]
    # Rounding grows with χ², so above a million the difference counts relative to it.
    differences = np.abs(plain_chi2 - fast_chi2) / (1 + 1e-6 * plain_chi2)
    summary = replace(
        summary_of(run),
        n_data=len(likelihood.measured),
        chi2_min=float(-2 * likelihood.log_l(best[None])[0]),
        recheck=float(differences.max()),
    )
    if isinstance(likelihood, ScaledLikelihood):
        summary = _with_error_scale(summary, likelihood, run, best)
    if model.problem.tolerance > 1 and not is_l1:
        summary = _at_stated_errors(summary, likelihood, run, best)
    return summary


def recheck_gate(fits: Sequence[Summary], name: str = "recheck") -> Gate:
    """On the posteriors of these fits."""
    meaning = "largest difference in posterior χ² between the compiled and the plain likelihood"
    advice = "make sure that the form's value at one x does not depend on the other x"
    worst = float(np.max([fit.recheck for fit in fits]))
    return Gate(name, worst, 0, None, LARGEST_RECHECK, meaning, advice, final=True)


def prior_recheck_gates(found: Disagreement) -> list[Gate]:
    """On draws from the prior, where a wrong NaN would cut the prior unseen."""
    place = ", ".join(f"{name} = {value:.4g}" for name, value in found.worst.items())
    advice = (
        f"look at {place}; make sure that the form's value at one x does not depend on the other"
        " x, or set sampler.compiler: xla"
    )
    chi2 = "largest difference in prior χ² between the compiled and the plain likelihood"
    share = "share of the prior that only one of the compiled and the plain likelihood allows"
    return [
        Gate("recheck_prior", found.chi2, 0, None, LARGEST_RECHECK, chi2, advice, final=True),
        Gate("recheck_allowed", found.share, 0, None, 0, share, advice, final=True),
    ]
