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
from ..provenance.published import is_published
from ..provenance.receipt import remove
from ..provenance.store import Store

SNAKEMAKES_RATE = (100, 1)  # jobs, and seconds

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


def read_config(files: Sequence[Path] = ()) -> Config:
    """The config as a run meets it."""
    return parse_config(read_files([base_config(), *files]))


def plan_store(config: Config, conda: bool = False, results: Path = RESULTS) -> Store:
    """With `conda`, the keys hold the versions that the jobs' environment has."""
    return Store(Plan(config, conda_versions() if conda else None), results)


def _remove_untrusted(store: Store) -> None:
    for finding in inspect(store):
        if finding.message:
            log.warning("%s; making it again when it is needed", finding.message)
        remove(finding.path)


def start(
    config: Mapping[str, Any], main: bool = True, conda: bool = False, results: Path = RESULTS
) -> Store:
    """The Snakefile is read again for each job on a cluster, which is not the `main` process."""
    with without_traceback():
        store = plan_store(parse_config(config), conda, results)
        if main:
            # A dry run beside a real one must not touch the store.
            if not any(Path(".snakemake/locks").glob("*")):
                _remove_untrusted(store)
            if not is_published(store):
                check_files(store.plan)
            names = store.plan.names
            log.info("%d models", len(names), extra={"models": names})
    return store


def lift_default_rate_limit(workflow: Any) -> None:
    """On this machine no job needs one, and it has no switch.

    Under a limit, each finished job leaves Snakemake 9.27 one more timer that wakes its scheduler
    every second. After a hundred jobs those take a fifth of a core.
    """
    limiter = workflow.scheduler.job_rate_limiter
    if workflow.local_exec and limiter and (limiter.max_jobs, limiter.timespan) == SNAKEMAKES_RATE:
        workflow.scheduler.job_rate_limiter = None
