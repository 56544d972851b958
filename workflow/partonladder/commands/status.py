"""Show each model's state."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

HELP = "show each model's certificate and fit, and why any is stale"


def add_arguments(parser: ArgumentParser) -> None:
    as_run = "as given to the run"
    parser.add_argument("--configfile", type=Path, nargs="+", default=[], help=as_run)
    parser.add_argument("--sdm", choices=["conda"], help=as_run)


def execute(args: Namespace) -> int:
    from ..provenance.layout import PUBLISHED
    from ..provenance.progress import Progress
    from .startup import plan_store, read_config

    store = plan_store(read_config(args.configfile), conda=bool(args.sdm))
    progress = Progress(store)
    for model in store.plan.models:
        print(f"{model.name}: {progress.of(model)}")
    for damage in progress.damage:
        print(f"{damage}.")
    if progress.has(PUBLISHED, rule="publish"):
        print("The tables in results/ are from this config.")
    elif store.file(PUBLISHED, rule="publish").exists():
        print("The tables in results/ will be made again.")
    else:
        print("The tables in results/ are not from this config.")
    return 0
