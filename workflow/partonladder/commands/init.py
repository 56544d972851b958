"""Write a commented config into a folder."""

import shutil
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..errors import InputError
from ..provenance.layout import bundle

HELP = "write a commented config into a folder"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("directory", type=Path)


def execute(args: Namespace) -> int:
    folder = args.directory
    configs = sorted((bundle() / "config").iterdir())
    slurm_profile = Path("profiles/slurm/config.yaml")
    sources = {folder / "config" / path.name: path for path in configs}
    sources[folder / slurm_profile] = bundle() / "workflow" / slurm_profile
    for copy in sources:
        if copy.exists() or copy.is_symlink():
            raise InputError(f"{copy} exists already; nothing was written")
    for copy, source in sources.items():
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, copy)
    print(f"Edit {folder / 'config/config.yaml'}, then run `partonladder run` in {folder}.")
    return 0
