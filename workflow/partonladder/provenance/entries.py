"""Gather models' verdicts from their files, where a job that did not run left a placeholder."""

from collections.abc import Sequence
from pathlib import Path

from ..closure.certificate import Certificate
from ..data.dataset import Dataset
from ..errors import InputError
from ..files import NotComputed, digest
from ..fit.health import Health
from ..ranking.entry import Entry
from ..ranking.explanation import Explanation
from ..ranking.ladder import model_priors
from .plan import ModelPlan, Plan


def _read_entry(
    model: ModelPlan, datasets: Sequence[Dataset], prior: float, files: Sequence[Path]
) -> Entry:
    certificate = None
    health = None
    crash = ""
    try:
        certificate = Certificate.read(files[0])
        if certificate.passed:
            health = Health.read(files[1])
            if health.ranked_fit and files[2:]:
                Explanation.read(files[2])
    except NotComputed as absent:
        if not absent.crash:
            raise InputError(f"{model.name} is certified, but not fitted. Run again") from None
        crash = absent.crash
    used = model.subset or range(len(datasets))
    return Entry(
        model=model.name,
        n_params=len(model.prior.free),
        n_data=sum(len(datasets[i]) for i in used),
        problem=digest([model.recipe["problem"], model.subset]),
        prior_weight=prior,
        searched=model.config.searched,
        certificate=certificate,
        health=health,
        crash=crash,
        form=model.form_key,
    )


def read_entries(
    plan: Plan, models: Sequence[ModelPlan], datasets: Sequence[Dataset], *files: Sequence[Path]
) -> list[Entry]:
    """`files` lists the models' certificates, their healths and perhaps their explanations."""
    priors = model_priors([model.config for model in models], plan.config.families)
    return [
        _read_entry(model, datasets, prior, own)
        for model, prior, *own in zip(models, priors, *files, strict=True)
    ]


def studied_entry(plan: Plan, entries: Sequence[Entry]) -> Entry:
    """That of the model that the studies start from, which must be ranked."""
    (entry,) = (entry for entry in entries if entry.model == plan.studied.name)
    if entry.status != "ranked":
        raise InputError(
            f"this study starts from {entry.model}, which is {entry.status}: set studies.model"
        )
    return entry
