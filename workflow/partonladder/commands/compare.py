"""Put two finished runs side by side."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from tempfile import TemporaryDirectory

from ..errors import InputError

HELP = "put two finished runs side by side, on one page"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "a", metavar="A", type=Path, help="a results folder, or an unpacked archive"
    )
    parser.add_argument("b", metavar="B", type=Path, help="another, which is shown against A")
    parser.add_argument("--names", nargs=2, metavar="NAME", help="in place of the folders' names")
    parser.add_argument("--into", type=Path, default=Path("comparison"), help="the page's folder")


def execute(args: Namespace) -> int:
    # Here, since they would slow the start of every command.
    from ..provenance.owned import OwnedFiles
    from ..report.compare_page import PAGE, write_comparison
    from ..results.comparison import Comparison
    from ..results.reader import MANIFEST, Results

    names = args.names or [str(args.a), str(args.b)]
    if names[0] == names[1]:
        raise InputError(f"both runs are called {names[0]}: give two folders, or other --names")
    if (args.into / MANIFEST).exists():
        raise InputError(f"--into {args.into} holds a run's results. Give another folder")
    comparison = Comparison(Results(args.a), Results(args.b))
    with TemporaryDirectory() as finished:
        write_comparison(Path(finished), comparison, names)
        OwnedFiles(args.into).replace("compare", Path(finished))
    if reason := comparison.why_incomparable():
        print(f"Their evidences cannot be compared, since {reason}.")
    print(f"The page is {args.into / PAGE}.")
    return 0
