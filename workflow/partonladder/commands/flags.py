"""The flags of `partonladder run`, read by Snakemake's own parser so that profiles count too."""

import io
import re
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from contextlib import redirect_stderr
from dataclasses import dataclass

from snakemake.cli import parse_args, parse_cores

from ..errors import InputError
from ..provenance.layout import bundle

# These run no job, so they may be used beside a run. The names are those of the parser's results.
QUESTIONS = (
    *("dryrun", "dag", "rulegraph", "filegraph", "d3dag", "summary", "detailed_summary"),
    *("list_rules", "list_target_rules", "list_untracked", "list_conda_envs", "list_changes"),
    *("list_input_changes", "list_params_changes", "lint", "print_compilation", "containerize"),
    "unlock",
)
# These do some other work than running the jobs.
CHORES = (
    *("report", "reporter", "archive", "generate_unit_tests", "touch", "immediate_submit"),
    *("delete_all_output", "delete_temp_output", "cleanup_metadata", "cleanup_shadow"),
    *("conda_create_envs_only", "conda_cleanup_envs", "container_cleanup_images"),
    *("edit_notebook", "draft_notebook", "deploy_sources"),
)
# These run the jobs, but ask for Snakemake's own account of them.
OUTPUT_CHOICES = (
    *("logger", "verbose", "quiet", "debug", "debug_dag"),
    *("printshellcmds", "show_failed_logs"),
)


@dataclass(frozen=True)
class Flags:
    parser: ArgumentParser
    values: Namespace
    remarks: str  # what the parser printed: the profiles in use

    @property
    def only_ask(self) -> bool:
        return self._any_of(QUESTIONS)

    @property
    def want_snakemakes_output(self) -> bool:
        return self._any_of(QUESTIONS + CHORES + OUTPUT_CHOICES)

    def _any_of(self, names: Sequence[str]) -> bool:
        return any(getattr(self.values, name, None) for name in names)


def read_flags(words: Sequence[str]) -> Flags:
    """For our Snakefile, and with all cores unless the flags or a profile say otherwise."""
    printed = io.StringIO()
    try:
        with redirect_stderr(printed):
            parser, values = parse_args(["--snakefile", str(bundle() / "Snakefile"), *words])
    except SystemExit as ending:
        if not ending.code:  # --version and --help
            raise
        # The failure comes after a hundred lines of usage.
        failure = re.split(r": error: |\nError: ", printed.getvalue(), maxsplit=1)[-1]
        failure = failure.strip().removesuffix(".")
        raise InputError(f"{failure}. See `partonladder run --help`") from None
    if values.cores is None and values.jobs is None:
        values.cores = parse_cores("all")
    return Flags(parser, values, printed.getvalue())
