"""What the Snakefile and its jobs call."""

import logging
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

import yaml

from ..config import Config, parse_config
from ..data.table import load_table
from ..errors import InputError
from ..files import digest
from ..forms.catalogue import FORMS
from ..forms.check import check_form
from .jobs import Jobs
from .layout import MANIFEST, bundle
from .plan import Plan
from .status import peek, reasons

# The stages after each model's analysis, and the modules that hold them. These are imported only
# when needed, since every job pays for its imports.
LATER_STAGES = {"summary": "summary"} | dict.fromkeys(("report", "publish", "archive"), "publish")
LATER_STAGES |= dict.fromkeys(
    ("foreign", "out_of_family", "promote", "refit", "leave_out", "tension"), "studies"
)
FIXED_NAMES = ("out_of_family", "refit", "tension")

log = logging.getLogger("partonladder")


@contextmanager
def _without_traceback() -> Iterator[None]:
    try:
        yield
    except (InputError, OSError) as error:
        log.error("Error: %s", error)
        sys.exit(1)


def _check_files(plan: Plan) -> None:
    """The checks that are quick enough to make before any job starts."""
    for spec in plan.config.datasets:
        if spec.table:
            covariance = Path(spec.covariance) if spec.covariance else None
            dataset = load_table(
                spec.label,
                Path(spec.table),
                covariance,
                spec.observable or "",
                spec.ignore,
                spec.shared,
            )
            dataset.cut(**plan.config.cuts.model_dump())
    own = (model for model in plan.models if model.config.form not in FORMS or model.form.files)
    for model in {digest(model.recipe["form"]): model for model in own}.values():
        check_form(model.config.form, model.form, model.prior)


def plan_jobs(config: Mapping[str, Any], check: bool) -> Jobs:
    """The jobs of a config, or a short message and the end of the process."""
    with _without_traceback():
        jobs = Jobs(Plan(parse_config(config)))
        if check and not jobs.publish.output.exists():
            _check_files(jobs.plan)
    return jobs


def _merged(base: Any, update: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(update, dict)):
        return update
    return base | {key: _merged(base.get(key), value) for key, value in update.items()}


def read_config(files: Sequence[Path] = ()) -> Config:
    """The config as Snakemake builds it: config/config.yaml, updated by each file in turn."""
    default = Path("config/config.yaml")
    merged: Any = {}
    for path in (default if default.exists() else bundle() / default, *files):
        try:
            merged = _merged(merged, yaml.safe_load(path.read_bytes()) or {})
        except yaml.YAMLError as error:
            raise InputError(f"{path} is not valid YAML: {error}") from error
    return parse_config(merged)


def read_jobs(files: Sequence[Path] = ()) -> Jobs:
    """The jobs of these config files."""
    return Jobs(Plan(read_config(files)))


def closing_words(jobs: Jobs) -> str:
    """The ladder, if the tables are this config's."""
    if published := peek(jobs.publish.output):
        return str(published["closing"])
    return "The tables in results/ are from an earlier config." if MANIFEST.exists() else ""


def run_job(config: Mapping[str, Any], stage: str, key: str, log_file: str) -> None:
    """Do one job. Keys are found afresh, so a changed input is never filed under an old one."""
    from .workbench import Workbench

    handlers: list[logging.Handler] = [
        logging.StreamHandler(),
        logging.FileHandler(log_file, encoding="utf-8"),
    ]
    logging.basicConfig(handlers=handlers, format="%(message)s")
    log.setLevel(logging.INFO)
    with _without_traceback():
        bench = Workbench(Plan(parse_config(config)))
        job = bench.jobs.find(stage, key)
        for handler in handlers:
            label = bench.jobs.describe(stage, key).replace("%", "%%")
            handler.setFormatter(logging.Formatter(f"[{label}] %(message)s"))
        if stage == "verdict":
            if not peek(bench.jobs.publish.output).get("complete"):
                raise InputError("a model is not ranked; the other results are written")
            bench.record(job, lambda *_: {})
            return
        if stage == "tune" and job.model:
            log.info("certifying, because %s", reasons(bench.jobs, job.model))
        if stage in FIXED_NAMES:
            import_module(".publish", __package__).withdraw(stage)
        module = stage in LATER_STAGES and import_module(f".{LATER_STAGES[stage]}", __package__)
        record = bench.record(job, getattr(module, stage) if module else None, started=0.0)
        fresh = stage == "certify" or (stage == "health" and record["status"] == "unhealthy")
        for complaint in record["complaints"] if fresh else ():
            log.warning("FAILED: %s", complaint)
