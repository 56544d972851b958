"""Frozen dataclasses that read and write themselves."""

from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import ClassVar, Self

from pydantic import TypeAdapter

from .files import read_arrays, read_json, write_arrays, write_json


@dataclass(frozen=True)
class JsonRecord:
    """Its fields are numbers, text, and lists, dicts and dataclasses of them."""

    def write(self, path: Path) -> None:
        """As JSON, atomically."""
        write_json(path, asdict(self))

    @classmethod
    def read(cls, path: Path) -> Self:
        """Refuses a damaged file."""
        return TypeAdapter(cls).validate_python(read_json(path))


@dataclass(frozen=True)
class ArrayRecord:
    """Its fields are arrays, numbers, and lists and dicts of plain values."""

    compressed: ClassVar[bool] = False

    def write(self, path: Path) -> None:
        """As HDF5, atomically."""
        record = {field.name: getattr(self, field.name) for field in fields(self)}
        write_arrays(path, record, self.compressed)

    @classmethod
    def read(cls, path: Path) -> Self:
        """Refuses a damaged file."""
        return cls(**read_arrays(path))
