"""A clean folder with a published run's config and inputs, laid out as they were."""

import os
import shutil
import tarfile
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from ..errors import InputError
from ..files import file_digest, read_json, write_text
from ..provenance.layout import ARCHIVE

ROOT = ".root"  # in the working directory, it stands for / in the inputs' absolute paths


def read_manifest(path: Path) -> dict[str, Any]:
    """Refuses any other file."""
    wrong = InputError(f"{path} is not a manifest, such as results/manifest.json")
    if not path.read_bytes().lstrip().startswith(b"{"):
        raise wrong
    manifest = read_json(path)
    if not {"config", "inputs", "versions", "tables"} <= set(manifest):
        raise wrong
    return manifest


def _holds(path: Path, digest: str) -> bool:
    return path.is_file() and file_digest(path) == digest


def _copy_input(name: str, digest: str, results: Path, copy: Path) -> None:
    """From its own place, or from the archive, which has it under its digest."""
    for origin in (results.parent, results.resolve().parent, Path()):
        for place in (origin / name, origin / "inputs" / digest):
            if _holds(place, digest):
                shutil.copyfile(place, copy)
                return
    with (
        suppress(FileNotFoundError, EOFError, tarfile.TarError),
        tarfile.open(results / ARCHIVE.name) as archive,
    ):
        members = (member for member in archive if member.name == f"archive/inputs/{digest}")
        if packed := next(map(archive.extractfile, members), None):
            copy.write_bytes(packed.read())
    if not _holds(copy, digest):
        raise InputError(
            f"the input {results.parent / name} is missing, or has changed since the run"
        )


def _redirected(setting: Any, places: Collection[Path]) -> Any:
    """The config, with each path that names one of these files or folders pointing under ROOT."""
    if isinstance(setting, dict):
        return {k: v if k == "name" else _redirected(v, places) for k, v in setting.items()}
    if isinstance(setting, list):
        return [_redirected(item, places) for item in setting]
    if not isinstance(setting, str):
        return setting
    path = setting.rpartition(":")[0] if ".py:" in setting else setting
    if path.startswith("~/"):  # under the home of whoever made the run
        found = (f"{ROOT}{place}" for place in places if str(place).endswith(str(Path(path[1:]))))
        return next(found, setting)
    return ROOT + setting if Path(path) in places else setting


def prepare(manifest_path: Path, folder: Path) -> Path:
    """Fill an empty folder. Returns the working directory."""
    manifest = read_manifest(manifest_path)
    inputs: dict[str, str] = manifest["inputs"]
    results = Path(os.path.abspath(manifest_path)).parent
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty")
    depth = max((Path(name).parts.count("..") for name in inputs), default=0)
    work = folder.joinpath(*["run"] * depth)  # so that ../ stays inside the folder

    def place(name: str) -> Path:
        """Its folder is made, and so is each on the way there, since a path may have a/../b."""
        path = work / (ROOT + name if Path(name).is_absolute() else name)
        if not path.resolve().is_relative_to(folder.resolve()):
            raise InputError(f"{manifest_path}: the input {name} would lie outside {folder}")
        for parent in reversed(path.parents):
            if parent.resolve().is_relative_to(folder.resolve()):
                parent.resolve().mkdir(parents=True, exist_ok=True)
        return path

    # A form finds its helpers, and a set its name, by where a link leads.
    for name, target in manifest.get("links", {}).items():
        if not (link := place(name)).is_symlink():
            link.symlink_to(os.path.relpath(place(target).resolve(), link.parent.resolve()))
    for name, digest in inputs.items():
        _copy_input(name, digest, results, place(name))
    # An absolute path that is still good stays: among a form's options, its spelling may count.
    absolute = {Path(name): digest for name, digest in inputs.items() if Path(name).is_absolute()}
    moved = [path for path, digest in absolute.items() if not _holds(path, digest)]
    places = [path for file in moved for path in (file, *file.parents[:-1])]
    config = _redirected(manifest["config"], dict.fromkeys(places))
    write_text(work / "config" / "config.yaml", yaml.safe_dump(config, sort_keys=False))
    return work
