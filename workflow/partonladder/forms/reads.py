"""The files, helper modules and libraries that a user's form depends on, declared or not."""

import ast
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files import file_digest
from .helpers import Helpers
from .watch import is_input, watch

# Every file that these open is seen, and their versions are in the keys or change no number.
KNOWN_LIBRARIES = {"partonladder", "jax", "jaxlib", "numpy", "scipy", "h5py"}

_distributions = cache(metadata.packages_distributions)


def _texts(value: Any) -> Iterator[str]:
    """Every string in a form's options."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _texts(item)


def _imported(nodes: list[ast.AST]) -> set[str]:
    """The top-level packages that import statements name."""
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [str(n.module) for n in nodes if isinstance(n, ast.ImportFrom) and not n.level]
    return {name.partition(".")[0] for name in names}


class Reads:
    """Collects what a form reads until `settle`, and from then on refuses anything else."""

    def __init__(self, source: Path, options: Mapping[str, Any]) -> None:
        self.source = source
        self.options = deepcopy(options)  # the form may change those that it is given
        self.declared: tuple[Path, ...] = ()
        self.libraries: dict[str, str] = {}  # their versions
        self._helpers = Helpers(source)
        self._read: set[Path] = set()
        self._written: set[Path] = set()
        self._started_program = False
        self._settled: dict[Path, str] | None = None
        self._running = False
        # Where a path is looked for, and how that place is spelt in the manifest.
        above = Path(*[".."] * source.parts.count(".."))
        self._roots = [(Path.cwd(), Path())]
        if not source.is_absolute():
            self._roots += [(source.parent.resolve(), source.parent), (above.resolve(), above)]

    def _name(self, path: Path) -> Path:
        """Relative where it can be, so that a rerun from the manifest finds its own copy."""
        for root, spelling in self._roots:
            if path.is_relative_to(root):
                return spelling / path.relative_to(root)
        return path

    @property
    def modules(self) -> list[Path]:
        """The source files of its helpers."""
        return sorted(self._name(path) for path in self._helpers.files if path.suffix == ".py")

    @property
    def undeclared(self) -> list[Path]:
        """The other files that it reads and does not list."""
        listed = {path.resolve() for path in (self.source, *self.declared, *self.modules)}
        return sorted(self._name(path) for path in self._read if path.resolve() not in listed)

    @contextmanager
    def running(self) -> Iterator[None]:
        """Around any of the form's code."""
        if self._running:  # its xf calls itself
            yield
            return
        self._running = True
        imported_before = set(self._helpers.files)
        try:
            with self._helpers.importable(), watch() as seen:
                yield
        finally:
            self._running = False
        imported = self._helpers.files - imported_before
        # A file that the form wrote itself is no input.
        opened = (seen.read - self._written) | imported
        read = set(filter(is_input, opened))
        self._written |= seen.written
        self._started_program |= seen.started_program
        if self._settled is None:
            self._read |= read
        else:
            self._refuse_unknown(read, self._settled)

    def _refuse_unknown(self, read: set[Path], settled: dict[Path, str]) -> None:
        if self._started_program and not self.declared:
            raise InputError(
                f"{self.source} starts another program, whose reading cannot be followed: list the"
                " program and the files that it reads in the form's `files`"
            )
        for path in sorted(read):
            if path.resolve() not in settled:
                raise InputError(
                    f"{self.source} reads {self._name(path)} only at some x, so a change to that"
                    " file would go unnoticed: list it in the form's `files`"
                )
            if file_digest(path) != settled[path.resolve()]:
                raise InputError(f"{self._name(path)} changed after the run started. Run again")

    def _count_libraries(self) -> None:
        """Other libraries may open files unseen, in compiled code, so any named file counts."""
        sources = [self.source, *self.modules]
        nodes = [node for path in sources for node in ast.walk(ast.parse(path.read_bytes()))]
        others = _imported(nodes) - sys.stdlib_module_names - KNOWN_LIBRARIES - self._helpers.names
        if not others:
            return
        installed = {name for package in others for name in _distributions().get(package, ())}
        self.libraries = {name: metadata.version(name) for name in installed}
        constants = [node.value for node in nodes if isinstance(node, ast.Constant)]
        folders = {Path.cwd(), *(path.absolute().parent for path in sources)}
        named = {folder / text for text in _texts([self.options, constants]) for folder in folders}
        self._read |= set(filter(is_input, named - self._written))

    def settle(self) -> None:
        """Call it when the form has been imported, constructed and traced once."""
        self._count_libraries()
        counted = (self.source, *self.declared, *self._read)
        self._settled = {path.resolve(): file_digest(path) for path in counted}
        self._refuse_unknown(set(), self._settled)
