"""Which files make up a dataset's prediction, and how they combine.

The config's `fk` or `grid` says that, or else nnpdf-data's metadata. What follows treats all alike.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import h5py

from ....config import DatasetConfig
from ...layout import Recipe, table_file
from ...observables import Operation
from .description import ORDERS, Description
from .hdf5_file import Hdf5File
from .pineappl_file import PineapplFile

SAME_SCALE = 1e-4  # relative
# From this theory on, NNPDF's hadronic NNLO tables hold the NNLO factors (its pull request 1810).
FIRST_THEORY_WITH_FACTORS = 700


def open_table(path: Path) -> Hdf5File | PineapplFile:
    """What a file is follows from its content, whatever its name or folder."""
    return Hdf5File.read(path) if h5py.is_hdf5(path) else PineapplFile(path)


def _order(file: Hdf5File | PineapplFile, description: Description) -> str | None:
    """That of the cross section, which may be lower than the evolution's."""
    card = description.card
    if isinstance(file, PineapplFile) and not file.is_fk_table:
        # In DIS the powers of αs do not tell: FONLL at NLO may have αs², and FL starts at αs.
        return card.order if card.order and file.hadrons == 1 else file.filled_order
    is_early = card.theory_id is not None and card.theory_id < FIRST_THEORY_WITH_FACTORS
    if is_early and file.hadrons == 2:
        return None
    return min(filter(None, (card.order, card.grid_order)), key=ORDERS.index, default=None)


@dataclass(frozen=True)
class Header:
    """All about a file but its weights, which may be large."""

    path: Path
    is_pineappl: bool
    bins: int
    hadrons: int
    q0: float | None  # in GeV, if it is an FK table
    order: str | None  # of its cross section; None if that cannot be told
    description: Description
    sizes: tuple[float, ...] = ()  # of a PineAPPL file's bins, by which their values are divided

    @classmethod
    def read(cls, path: Path) -> Self:
        """Refuses a file that is no grid and no FK table."""
        file = open_table(path)
        description = file.description
        is_pineappl = isinstance(file, PineapplFile)
        order = _order(file, description)
        sizes = file.sizes if isinstance(file, PineapplFile) else ()
        return cls(path, is_pineappl, file.bins, file.hadrons, file.q0, order, description, sizes)

    @property
    def is_fk_table(self) -> bool:
        """Whether it comes evolved. Otherwise it is a grid."""
        return self.q0 is not None


def listed(files: Sequence[Header]) -> str:
    """Their paths, for a message."""
    return ", ".join(str(file.path) for file in files)


@dataclass(frozen=True)
class Part:
    """One file of an operand."""

    file: Header
    name: str = ""  # nnpdf-data's for the table, after which its C-factors are named
    scale: float = 1.0  # what takes it to the units of the data
    shift: int = 0  # how many points before it have no bin
    factors: tuple[Path, ...] = ()  # the user's own, with one for each bin
    checked: bool = False  # are a hadronic table's bins held against the points?


@dataclass(frozen=True)
class Operand:
    """Its parts' bins come one after another, unless the parts are `added`."""

    parts: Sequence[Part]
    added: bool = False
    integrated: bool = False  # over all the bins, to one number


@dataclass(frozen=True)
class Assembly:
    """A dataset's prediction is the operation on its operands."""

    operation: Operation
    operands: Sequence[Operand]

    @classmethod
    def of(cls, entry: DatasetConfig, folder: Path | None) -> Self:
        """`folder` is theory.tables."""
        if entry.fk:
            sides = filter(None, (entry.fk, entry.fk_denominator))
            parts = [[Part(Header.read(Path(name))) for name in names] for names in sides]
            operation = Operation.RATIO if entry.fk_denominator else Operation.NONE
            return cls(operation, [Operand(each, entry.fk_combine == "add") for each in parts])
        if entry.grid:
            return cls._of_grids(entry)
        recipe = Recipe.of(str(entry.nnpdf), entry.variant)

        def part(table: str) -> Part:
            file = Header.read(table_file(folder, table, entry.label))
            return Part(file, table, recipe.scale(table), recipe.shifts.get(table, 0))

        return cls(recipe.operation, [Operand([*map(part, each)]) for each in recipe.operands])

    @classmethod
    def _of_grids(cls, entry: DatasetConfig) -> Self:
        parts = [
            Part(
                Header.read(Path(grid.file)),
                scale=grid.scale,
                factors=tuple(map(Path, grid.cfac)),
                checked=grid.check_bins,
            )
            for grid in entry.grid
        ]
        half = len(parts) // 2
        match entry.operation:
            case "ratio":
                return cls(
                    Operation.RATIO, [Operand(parts[:half], True), Operand(parts[half:], True)]
                )
            case "asymmetry":
                return cls(Operation.ASY, [Operand(parts[:half]), Operand(parts[half:])])
            case "normalised":
                return cls(Operation.RATIO, [Operand(parts), Operand(parts, integrated=True)])
        return cls(Operation.NONE, [Operand(parts, added=entry.operation == "add")])

    @property
    def parts(self) -> list[Part]:
        """Those of every operand."""
        return [part for operand in self.operands for part in operand.parts]

    @property
    def files(self) -> list[Header]:
        """Those of every part."""
        return [part.file for part in self.parts]
