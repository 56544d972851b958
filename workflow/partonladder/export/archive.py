"""The published results, the input files and the workflow's source, in one file."""

import tarfile
from collections.abc import Mapping
from pathlib import Path

WORKFLOW = ["Snakefile", "profiles", "envs", "config"]
WORKFLOW += ["workflow/rules", "workflow/scripts", "workflow/report"]
PLUGIN = "snakemake_logger_plugin_partonladder"
PACKAGE = Path(__file__).parent.parent


def _anonymous(info: tarfile.TarInfo) -> tarfile.TarInfo | None:
    if "__pycache__" in info.name:
        return None
    info.uid = info.gid = 0
    info.uname = info.gname = ""
    return info


def write_archive(
    path: Path, published: Mapping[str, Path], inputs: Mapping[str, str], workflow: Path
) -> None:
    """`inputs` maps each input file to its digest, under which `verify` looks for it."""
    members = [(file, f"results/{name}") for name, file in published.items()]
    members += [(Path(name), f"inputs/{content}") for name, content in inputs.items()]
    members += [(workflow / name, f"source/{name}") for name in WORKFLOW]
    # From a wheel, the package holds the workflow too, which is packed already.
    members += [
        (part, f"source/workflow/partonladder/{part.name}")
        for part in sorted(PACKAGE.iterdir())
        if part != workflow
    ]
    members.append((PACKAGE.with_name(PLUGIN), f"source/workflow/{PLUGIN}"))
    with tarfile.open(path, "w:gz", compresslevel=1, dereference=True) as archive:
        for source, name in members:
            archive.add(source, f"archive/{name}", filter=_anonymous)
