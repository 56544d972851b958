"""What the Snakefile does before any job starts. A mistake ends it with a short message."""

import logging
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..config import Config, parse_config
from ..config.files import read_files
from ..errors import InputError
from ..provenance.code import conda_versions
from ..provenance.inspection import inspect
from ..provenance.layout import RESULTS, base_config
from ..provenance.plan import Plan
from ..provenance.preflight import check_files
from ..provenance.published import is_published, refuse_losses
from ..provenance.store import Store
from ..theory.origin import in_words, origins

SNAKEMAKES_RATE = {"max_jobs": 100, "timespan": 1}

log = logging.getLogger("partonladder")


@contextmanager
def without_traceback() -> Iterator[None]:
    """For bad input, and for a file that cannot be read."""
    try:
        yield
    except (InputError, OSError) as error:
        log.error("Error: %s", error)
        sys.exit(1)


def checked_config_file(others: Sequence[str | Path]) -> Path:
    """The base config's path. Snakemake would name neither the file nor the line of a mistake."""
    with without_traceback():
        read_files([base_config(), *map(Path, others)])
    return base_config()


def reread_config(workflow: Any) -> None:
    """Replace Snakemake's reading, whose merge would keep a base's t0 set beside a new t0 form."""
    if workflow.modifier.skip_configfile:  # as a module, we are handed a config
        return
    given = workflow.config_settings
    base = [] if given.replace_workflow_config and given.overwrite_config else [base_config()]
    with without_traceback():
        settings = read_files([*base, *given.configfiles], given.config_args)
    workflow.config.clear()
    workflow.config.update(settings)


def lift_default_rate_limit(workflow: Any) -> None:
    """No job needs one, but Snakemake has no flag for none. A limit of the user's own is kept.

    Under a limit, each finished job leaves a timer that wakes the scheduler every second. A
    hundred take a fifth of a core (version 9.27).
    """
    limit = workflow.scheduling_settings.max_jobs_per_timespan
    if limit and vars(limit) == SNAKEMAKES_RATE:
        workflow.scheduler.job_rate_limiter = None


def read_config(files: Sequence[Path] = ()) -> Config:
    """The config as a run meets it."""
    return parse_config(read_files([base_config(), *files]))


def plan_store(config: Config, conda: bool = False, results: Path = RESULTS) -> Store:
    """With `conda`, the keys hold the versions that the jobs' environment has."""
    return Store(Plan(config, conda_versions() if conda else None), results)


def start(
    config: Mapping[str, Any], config_files: Sequence[str], main: bool, conda: bool, results: Path
) -> Store:
    """Changes no file. Each job on a cluster reads the Snakefile again, and is not `main`."""
    with without_traceback():
        store = plan_store(parse_config(config), conda, results)
        if main:
            refuse_losses(store, config_files)
            # While another run is at work, its files and their receipts need not agree.
            if not any(Path(".snakemake/locks").glob("*")):
                for damage in inspect(store):
                    log.warning("%s; it is made again when it is needed", damage)
            if not is_published(store):
                check_files(store.plan)
                for line in in_words(origins(store.plan.config)):
                    log.info("%s", line)
            store.plan.inputs.check_nothing_else_counts()  # or what is published may be stale
            names = store.plan.names
            log.info("%d models", len(names), extra={"models": names})
    return store
