"""Content hashes, and result files that are whole or absent."""

import hashlib
import io
import json
import os
import re
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from .errors import InputError
from .migrations import FORMAT_VERSION, never_had_a_checksum, upgraded_record

GZIP = {"compression": 1, "shuffle": True}  # by bytes of one rank, of which the first are alike
ROWS_A_CHUNK = 64


def digest(content: Any) -> str:
    """Sixteen hex digits that identify bytes, or anything JSON can hold in any key order."""
    if not isinstance(content, bytes):
        content = json.dumps(content, sort_keys=True).encode()
    return hashlib.sha256(content).hexdigest()[:16]


def file_digest(path: Path) -> str:
    """Identifies a file by what it holds."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def slug(name: str) -> str:
    """A file name for a model. Only a plain lower-case name is its own, so no two collide."""
    if re.fullmatch(r"[a-z0-9][a-z0-9_-]*", name):
        return name
    return f"{re.sub(r'[^A-Za-z0-9]+', '_', name).strip('_')[:40] or 'model'}-{digest(name)[:6]}"


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a temporary path that takes the place of `path` once it is safely on disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        yield temporary
        with temporary.open("rb") as file:
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 text atomically."""
    with atomic(path) as temporary:
        temporary.write_text(text, encoding="utf-8")


def link(source: Path, target: Path) -> None:
    """Give a file a second name, so that it takes its space once."""
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        target.hardlink_to(source)
    except OSError:  # some file systems have no hard links, or none between folders
        shutil.copyfile(source, target)


def remembered(path: Path | None, make: Callable[[], bytes]) -> bytes:
    """What `make` gives, kept in a file whose name must identify it.

    The file is a digest and then the content, so a damaged one is made again. Where nothing can be
    written, only time is lost.
    """
    if path is None:
        return make()
    with suppress(OSError):
        stored = path.read_bytes()
        checksum_size = len(digest(b""))
        content = stored[checksum_size:]
        if stored[:checksum_size] == digest(content).encode():
            return content
    content = make()
    with suppress(OSError), atomic(path) as temporary:
        temporary.write_bytes(digest(content).encode() + content)
    return content


def _check_version(path: Path, version: Any) -> None:
    if version not in range(1, FORMAT_VERSION + 1):
        raise InputError(
            f"{path} has format version {version}; this release reads up to {FORMAT_VERSION}"
        )


class DamagedError(OSError):
    """A stored result cannot be read."""


def _damaged(path: Path, error: Exception) -> DamagedError:
    return DamagedError(f"{path} is damaged ({error})")


class NotComputed(Exception):
    """A placeholder was read. `crash` is empty if an earlier verdict spared the model this step."""

    def __init__(self, crash: str = "") -> None:
        super().__init__(crash)
        self.crash = crash


def write_placeholder(path: Path, crash: str = "") -> None:
    """Stand in for a result that was not computed, since a job must write all its outputs."""
    write = write_arrays if path.suffix == ".h5" else write_json
    write(path, {"not_computed": True, "crash": crash})


def _unless_placeholder(record: dict[str, Any]) -> dict[str, Any]:
    if record.get("not_computed"):
        raise NotComputed(record["crash"])
    return record


def write_json(path: Path, record: dict[str, Any]) -> None:
    """Write a record with its format version and a checksum."""
    stamped = {"format_version": FORMAT_VERSION, "checksum": digest(record), **record}
    write_text(path, json.dumps(stamped, indent=1, ensure_ascii=False) + "\n")


def read_json(path: Path) -> dict[str, Any]:
    """Read what `write_json` wrote."""
    try:
        record: dict[str, Any] = json.loads(path.read_bytes())
    except ValueError as error:
        raise _damaged(path, error) from error
    if not isinstance(record, dict):
        raise _damaged(path, ValueError("it is not a JSON object"))
    version = record.pop("format_version", None)
    _check_version(path, version)
    if record.pop("checksum", None) != digest(record):
        raise _damaged(path, ValueError("its checksum is wrong"))
    return upgraded_record(_unless_placeholder(record), version)


def _sha256(arrays: dict[str, np.ndarray]) -> str:
    """HDF5 checksums its own metadata well, but its Fletcher-32 accepts a chunk of zeros."""
    total = hashlib.sha256()
    for name in sorted(arrays):
        total.update(np.ascontiguousarray(arrays[name]).data)
    return total.hexdigest()


def write_arrays(path: Path, record: dict[str, Any], compressed: bool = False) -> None:
    """Write HDF5: arrays with their hash, and the rest as attributes (dicts and lists as JSON).

    Compression pays for draws of x·f, in which flavours repeat or vanish.
    """
    arrays = {key: value for key, value in record.items() if isinstance(value, np.ndarray)}
    attributes = {key: value for key, value in record.items() if key not in arrays}
    nested = [key for key, value in attributes.items() if isinstance(value, dict | list)]
    # On a full disk the HDF5 library can lose a write unseen. Python's own writes cannot.
    image = io.BytesIO()
    with h5py.File(image, "w", libver="v110") as file:
        for key, value in attributes.items():
            file.attrs[key] = json.dumps(value) if key in nested else value
        for key, array in arrays.items():
            # Whole rows go together, so that gzip sees the repeats.
            rows = (min(len(array), ROWS_A_CHUNK), *array.shape[1:]) if compressed else ()
            filters = {"chunks": rows, **GZIP} if compressed and array.size else {}
            file.create_dataset(key, data=array, **filters)
        file.attrs["format_version"] = FORMAT_VERSION
        file.attrs["json_attributes"] = json.dumps(nested)
        file.attrs["sha256"] = _sha256(arrays)
        file.attrs["checksum"] = digest(_attributes(file))
    with atomic(path) as temporary:
        temporary.write_bytes(image.getbuffer())


def _attributes(file: h5py.File) -> dict[str, Any]:
    return {k: v.item() if hasattr(v, "item") else v for k, v in file.attrs.items()}


def read_arrays(path: Path) -> dict[str, Any]:
    """The arrays and attributes that `write_arrays` wrote, by name."""
    path.stat()  # so that a missing file is not called damaged
    try:
        with h5py.File(path, locking=False) as file:
            record = _attributes(file)
            arrays = {key: file[key][()] for key in file}
            unchecked = never_had_a_checksum(record["format_version"], file)
        if not unchecked and (
            record.pop("checksum", None) != digest(record)
            or record.pop("sha256") != _sha256(arrays)
        ):
            raise OSError("its checksum is missing or wrong")
        version = record.pop("format_version")
        for key in json.loads(record.pop("json_attributes", "[]")):
            record[key] = json.loads(record[key])
    except (OSError, KeyError, RuntimeError, TypeError, ValueError) as error:
        raise _damaged(path, error) from error
    _check_version(path, version)
    return upgraded_record(_unless_placeholder(record | arrays), version)
