"""The partonladder command."""

import argparse
import sys
from collections.abc import Sequence

from . import __version__
from .commands import clean, compare, fetch, init, predict, preview, run, status, verify
from .errors import InputError

COMMANDS = {
    "init": init,
    "status": status,
    "clean": clean,
    "verify": verify,
    "compare": compare,
    "predict": predict,
    "preview": preview,
    "fetch": fetch,
}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "partonladder", description="Certified Bayesian fits of the proton's PDFs."
    )
    parser.add_argument("--version", action="version", version=__version__)
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    subparsers.add_parser("run", help=run.HELP)
    for name, command in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=command.HELP)
        command.add_arguments(subparser)
        subparser.set_defaults(execute=command.execute)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Returns the exit status."""
    argv = list(sys.argv[1:] if argv is None else argv)
    try:
        if argv[:1] == ["run"]:  # its flags are Snakemake's, so Snakemake's parser reads them
            return run.execute(argv[1:])
        args = _parser().parse_args(argv)
        return int(args.execute(args))
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
