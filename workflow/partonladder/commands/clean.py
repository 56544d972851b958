"""List or remove superseded results."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from . import status
from .lock import sole_use_of

HELP = "list superseded results"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--yes", action="store_true", help="remove them")
    status.add_arguments(parser)


def execute(args: Namespace) -> int:
    from ..provenance.layout import base_config
    from ..provenance.owned import OwnedFiles, remove_empty_folders
    from ..provenance.superseded import superseded
    from .startup import plan_store, read_config

    with sole_use_of(Path()):
        store = plan_store(read_config(args.configfile), conda=bool(args.sdm))
        inputs: list[str | Path] = [*store.plan.inputs.files, base_config(), *args.configfile]
        OwnedFiles(store.results).refuse_as_inputs(inputs)
        found = superseded(store)
        files = [file for inside in found.values() for file in inside]
        megabytes = sum(file.lstat().st_size for file in files) / 1e6
        print(*found, f"{len(found)} superseded, {megabytes:.0f} MB.", sep="\n")
        if args.yes:
            for file in files:
                file.unlink()
                remove_empty_folders(store.results, file.relative_to(store.results))
        elif found:
            print("Nothing was removed. Add --yes to remove them.")
    return 0
