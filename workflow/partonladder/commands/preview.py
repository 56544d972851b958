"""Look at a form in seconds, without fitting any real data."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from tempfile import TemporaryDirectory

HELP = "check and draw a form in seconds, without fitting real data"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "form", metavar="FORM", help="a model of the config, a shipped form, or file.py:Name"
    )
    parser.add_argument("--configfile", type=Path, nargs="+", default=[], help="as given to a run")
    parser.add_argument("--freedom", type=float, help="in place of the model's own")
    parser.add_argument("--into", type=Path, default=Path("preview"), help="the page's folder")


def execute(args: Namespace) -> int:
    # Here, since they would slow the start of every command.
    from ..config.files import read_files
    from ..preview import tables
    from ..preview.page import PAGE, write_preview
    from ..provenance.layout import base_config
    from ..provenance.owned import OwnedFiles
    from .previewing import one_model_config, trial_of

    config = one_model_config(
        read_files([base_config(), *args.configfile]), args.form, args.freedom
    )
    trial = trial_of(config, args.into)
    (model,) = config.models
    name = model.name + (f", with freedom {model.freedom:g}" if model.freedom else "")
    with TemporaryDirectory() as finished:
        write_preview(Path(finished), name, trial, config)
        OwnedFiles(args.into).replace("preview", Path(finished))

    headings = {column: term.words for column, term in tables.FOLLOWING.items()}
    print(f"{name} passes its checks. This is how closely it follows published protons:")
    print(tables.following(trial).rename(columns=headings).to_string(index=False))
    print(f"It is not certified, and has met no real data. The page is {args.into / PAGE}.")
    return 0
