"""What a job asks of a cluster. The estimates are generous, and double on each retry."""

import math

from .plan import ModelPlan, Plan


def _stored_points(plan: Plan, model: ModelPlan) -> int:
    """Of one run: the live points, times the e-folds from the prior to the posterior."""
    return plan.config.sampler.live_points * (30 + len(model.prior.free))


def megabytes(plan: Plan, model: ModelPlan, attempt: int) -> int:
    """One gigabyte for the libraries, and eight bytes for each number."""
    config = plan.config
    points = plan.inputs.most_points
    numbers = 8000 * points  # the theory's tables
    # The bilinear tables, and their copies while they are compressed.
    numbers += 300_000 * plan.inputs.hadronic_points
    theories = [config.theory, *(each.theory.config.theory for each in plan.models)]
    if any(each.covariance for each in theories) or any(d.covariance for d in config.datasets):
        numbers += 3 * points**2
    numbers += 12 * _stored_points(plan, model) * (len(model.prior.free) + 10) * config.health.runs
    numbers += (2500 + 2 * points) * config.bands.draws * len(plan.models)
    return int((1000 + 8e-6 * numbers) * 2 ** (attempt - 1))


def minutes(plan: Plan, model: ModelPlan, fits: int, attempt: int) -> int:
    """For a job that may sample as much as this many fits do."""
    sampler = plan.config.sampler
    points = plan.inputs.most_points
    steps = 12 if sampler.steps == "auto" else sampler.steps
    step_seconds = 2e-5 * (1 + (len(model.prior.free) / 50) ** 2) * (1 + points / 3000)
    if sampler.kernel in ("rslice", "slice", "rwalk") or sampler.compiler == "xla":
        step_seconds *= 30
    fit_seconds = _stored_points(plan, model) * steps * step_seconds
    return math.ceil((5 + points / 300 + fits * fit_seconds / 60) * 2 ** (attempt - 1))
