"""What is in the store for a plan, why anything is stale, and what is no longer needed."""

from pathlib import Path

from ..files import read_json
from .identity import differences
from .jobs import Jobs
from .layout import MANIFEST, STORE
from .plan import ModelPlan
from .store import Record

MOST_REASONS = 6


def peek(path: Path) -> Record:
    """A stored record, or nothing if it is missing or damaged. Nothing is computed."""
    try:
        return read_json(path)
    except OSError:
        return {}


def reasons(jobs: Jobs, model: ModelPlan) -> str:
    """Why the last published certificate does not cover this model."""
    manifest = peek(MANIFEST)
    if not (old := manifest.get("models", {}).get(model.name)):
        return "it is new"
    found = differences(old["recipe"], model.recipe)
    found = [reason for reason in found if "parameter order" not in reason] or found
    now = peek(jobs.find("data", jobs.plan.data_key).output).get("n_data")
    before = manifest["n_data"], len(old["recipe"]["parameter order"])
    if now and before != (now, len(model.prior.free)):
        found.insert(0, f"N/d {before[0] / before[1]:.1f} → {now / len(model.prior.free):.1f}")
    if not found and old["certificate"] != model.certificate:
        found = ["closure.realisations or the planted truth changed"]
    more = f"; and {len(found) - MOST_REASONS} more" if len(found) > MOST_REASONS else ""
    return ("; ".join(found[:MOST_REASONS]) or "its stored results are missing") + more


def status(jobs: Jobs) -> str:
    """One line for each model, and one for the tables."""
    lines = []
    for model in jobs.plan.models:
        certificate = peek(jobs.find("certify", model.certificate).output)
        health = peek(jobs.find("health", model.health).output)
        if not certificate:
            state = f"needs a certificate: {reasons(jobs, model)}"
        elif not certificate["passed"]:
            state = "certificate FAILED: " + " ".join(certificate["complaints"])
        elif not health:
            state = "certified; not yet fitted"
        elif health["status"] != "ranked":
            state = f"certified; fit {health['status']}: " + " ".join(health["complaints"])
        else:
            state = "certified; fitted, ln Z = {log_z:.2f} ± {log_z_err:.2f}".format(
                **health["fit"]
            )
        lines.append(f"{model.name}: {state}")
    current = jobs.publish.output.exists()
    return "\n".join(
        [*lines, f"The tables in results/ {'are' if current else 'are not'} from this config."]
    )


def superseded(jobs: Jobs) -> list[Path]:
    """What neither this config nor the published tables need."""
    needed = {key for _, key in jobs.all} | {
        jobs.plan.positivity_key,
        *peek(MANIFEST).get("keys", []),
    }
    for stage in ("promote", "leave_out"):
        for path in (STORE / stage).glob("*.json"):
            needed |= set(peek(path).get("uses", [])) if path.stem in needed else set()
    return [path for path in sorted(STORE.glob("*/*")) if path.name[:16] not in needed]
