"""Download one of NNPDF's theories into a cache.

A server lists its archives under "files" in theorydata.json, and each archive holds one folder.
That layout and the addresses are those of validphys's nnprofile_default.yaml and loader.py.
"""

import json
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from ..errors import InputError, unknown

HELP = "download one of NNPDF's theories, for theory.tables"

# In the order in which they are asked. Of those that list a theory, validphys takes this first too.
NNPDF_SERVERS = (
    "https://nnpdf.web.cern.ch/nnpdf/tables_box/",
    "https://nnpdf.web.cern.ch/nnpdf/tables/",
    "https://nnpdf.nikhef.nl/nnpdf/theories/",
)
INDEX = "theorydata.json"
MOST_INDEX_BYTES = 10**7
SUFFIXES = (".tgz", ".tar.gz")
TABLE_FOLDERS = ("fastkernel", "grids")


def _theory_id(text: str) -> int:
    """NNPDF's cards write it as 40_000_000."""
    digits = text.strip().replace("_", "")
    if not (digits.isascii() and digits.isdecimal() and len(digits) <= 12):
        raise ArgumentTypeError("give a whole number, such as 40000000")
    return int(digits)


def _server(text: str) -> str:
    if not text.lower().startswith(("http://", "https://")):
        raise ArgumentTypeError("give an address that starts with https:// or http://")
    return text.rstrip("/") + "/"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("theory", metavar="THEORY_ID", type=_theory_id, help="such as 40000000")
    parser.add_argument("--cache", type=Path, help="the folder for theories; yours by default")
    parser.add_argument(
        "--server",
        type=_server,
        action="append",
        help=f"an address that holds {INDEX}, in place of NNPDF's; may be repeated",
    )


def _listed_archives(server: str, scratch: Path) -> dict[str, str]:
    """The address of each theory's archive, by its ID."""
    from .download import download

    download(server + INDEX, scratch / INDEX, MOST_INDEX_BYTES)
    try:
        index = json.loads((scratch / INDEX).read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{server}{INDEX} is not JSON: {error}") from error
    files = index.get("files") if isinstance(index, dict) else None
    if not isinstance(files, list):
        raise InputError(f"{server}{INDEX} has no list of `files`")
    archives = {}
    for name in map(str, files):
        number = name.removeprefix("theory_").partition(".")[0]
        if number.isdecimal() and name in [f"theory_{number}{suffix}" for suffix in SUFFIXES]:
            archives[number] = server + name
    return archives


def _has_tables(folder: Path) -> bool:
    return any(any(folder.glob(f"{name}/*.pineappl*")) for name in TABLE_FOLDERS)


def _unpacked_theory(url: str, scratch: Path) -> Path:
    """The one folder in this archive that holds tables."""
    from .download import MOST_BYTES, download, unpack

    print(f"Downloading {url}", file=sys.stderr)
    archive = scratch / url.rpartition("/")[2]
    download(url, archive, MOST_BYTES, show=True)
    try:
        unpack(archive, scratch / "unpacked")
    except InputError as error:
        raise InputError(f"{url} {error}") from error
    found = [folder for folder in scratch.glob("unpacked/*/") if _has_tables(folder)]
    if len(found) != 1:
        raise InputError(
            f"{url} does not hold one folder with PineAPPL tables in fastkernel/ or grids/. Older"
            " theories have none: choose one such as 40000000"
        )
    return found[0]


def _fetch(theory: int, servers: Sequence[str], folder: Path) -> None:
    """From the first server that delivers it. The folder appears whole, or not at all."""
    others: set[str] = set()
    failures = []
    for server in servers:
        with TemporaryDirectory(prefix=f".{folder.name}.", dir=folder.parent) as scratch:
            try:
                archives = _listed_archives(server, Path(scratch))
                if str(theory) in archives:
                    unpacked = _unpacked_theory(archives[str(theory)], Path(scratch))
                    if not folder.exists():  # another command may have fetched it meanwhile
                        unpacked.rename(folder)
                    return
                others |= set(archives)
            except InputError as error:
                failures.append(str(error))
    if not failures:
        raise unknown("theory", str(theory), sorted(others, key=int))
    if others:
        failures.append(f"the other servers have {len(others)} theories, but not this one")
    raise InputError("\n  ".join([f"theory {theory} could not be fetched:", *failures]))


def execute(args: Namespace) -> int:
    from platformdirs import user_cache_path

    cache = (args.cache or user_cache_path("partonladder") / "theories").resolve()
    folder = cache / f"theory_{args.theory}"
    if not (folder.exists() or folder.is_symlink()):
        cache.mkdir(parents=True, exist_ok=True)
        _fetch(args.theory, args.server or NNPDF_SERVERS, folder)
    if not _has_tables(folder):
        raise InputError(f"{folder} exists, but holds no tables. Move it, or give another --cache")
    # All of the standard output is YAML.
    print(f"# Theory {args.theory} is in the cache. Put this in your config:")
    lines = {"theory": {"tables": str(folder)}}
    print(yaml.safe_dump(lines, allow_unicode=True, width=float("inf")), end="")
    return 0
