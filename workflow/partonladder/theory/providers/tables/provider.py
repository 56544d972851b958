"""A dataset's observable from grids or FK tables, and their C-factors."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from ....config import DatasetConfig
from ....data.dataset import Dataset
from ...c_factors import kept_factors, read_c_factor
from ...fk import Block, Table
from ...layout import Recipe, table_file
from ...observables import Observable, Operation
from ...settings import Settings
from ..interface import Request
from .assembly import Assembly, Operand
from .bins import check_hadronic_bins
from .blocks import Blocks
from .cards import Caution, check_card, warnings_of
from .checks import check_bins, check_filled, check_measurement
from .factors import Factors
from .pieces import Piece, pieces_of


@dataclass(frozen=True)
class Checked:
    """A dataset's files, after every check that needs none of its points."""

    assembly: Assembly
    factors: Factors
    cautions: list[Caution]

    @classmethod
    def of(cls, entry: DatasetConfig, folder: Path | None, settings: Settings) -> Self:
        """`folder` is theory.tables."""
        assembly = Assembly.of(entry, folder)
        cautions = check_measurement(entry, assembly)
        cautions += [each for file in assembly.files for each in check_card(file, settings)]
        factors = Factors.of(entry, folder, assembly, settings)
        for part in assembly.parts:
            for path in factors.of_part(part):
                read_c_factor(path, part.file.bins)
        return cls(assembly, factors, cautions)

    def pieces(self, dataset: Dataset) -> list[list[Piece]]:
        """Those of each operand. Refuses bins that are not the dataset's points."""
        operands = pieces_of(dataset, self.assembly, self.factors)
        for piece in (piece for pieces in operands for piece in pieces):
            file = piece.file
            if not dataset.is_hadronic:
                check_bins(file.path, file.description.bins, dataset, piece.first_point)
            elif piece.checked:
                check_hadronic_bins(file, dataset, piece.first_point)
        return operands

    def on_points(self, dataset: Dataset) -> np.ndarray:
        """The product of the factors on the whole prediction."""
        rows = [kept_factors(path, dataset) for path in self.factors.of_points]
        return np.asarray(np.prod([np.ones(len(dataset)), *rows], axis=0))


def _times(block: Block, factors: np.ndarray) -> Block:
    """With a factor for each bin."""
    return type(block)(block.x, (block.weights.T * factors).T)


def _operand(pieces: Sequence[Piece], blocks: Blocks, operand: Operand) -> Block:
    """The pieces' bins one after another, or their sum, or that of all their bins."""
    parts = [_times(blocks.of(piece.file, piece.bins), piece.factors) for piece in pieces]
    x = np.unique(np.concatenate([part.x for part in parts]))
    weights = [part.on(x) for part in parts]
    rows = np.sum(weights, axis=0) if operand.added else np.concatenate(weights)
    return type(parts[0])(x, rows.sum(axis=0, keepdims=True) if operand.integrated else rows)


def _without_idle_nodes(block: Block) -> Block:
    """Every node costs an evaluation of the PDFs, and those below the data's x have no weight."""
    if not isinstance(block, Table):
        return block
    used = block.weights.any(axis=(0, 1))
    return Table(block.x[used], block.weights[:, :, used])


def _observable(
    dataset: Dataset, checked: Checked, pieces: Sequence[Sequence[Piece]], blocks: Blocks
) -> Observable:
    assembly = checked.assembly
    pairs = zip(pieces, assembly.operands, strict=True)
    operands = [_operand(its, blocks, operand) for its, operand in pairs]
    # Summed at once, since a dataset may have twenty operands.
    numerator, denominator = Observable(assembly.operation, operands).as_fraction()
    fraction = [_times(numerator, checked.on_points(dataset)), *filter(None, [denominator])]
    check_filled(dataset, assembly.files, fraction)
    operation = Operation.RATIO if denominator else Operation.NONE
    return Observable(operation, [_without_idle_nodes(block) for block in fraction])


@dataclass(frozen=True)
class Tables:
    """The provider of datasets with their own tables, or whose tables lie in `theory.tables`."""

    folder: Path | None

    def check(self, entry: DatasetConfig) -> None:
        """Refuse a dataset of nnpdf-data that lacks a table. No file is opened."""
        if not entry.own_tables:
            for table in Recipe.of(str(entry.nnpdf), entry.variant).tables:
                table_file(self.folder, table, entry.label)

    def review(self, requests: Sequence[Request], settings: Settings) -> list[str]:
        """Compare what each file says about itself with its dataset and the settings."""
        cautions = []
        warnings = []
        for request in requests:
            checked = Checked.of(request.entry, self.folder, settings)
            checked.pieces(request.dataset)
            checked.on_points(request.dataset)
            cautions += checked.cautions
            warnings += checked.factors.warnings(
                request.entry, self.folder, checked.assembly, settings
            )
        return warnings_of(cautions) + warnings

    def observables(self, requests: Sequence[Request], settings: Settings) -> list[Observable]:
        """Read from the files, and evolved if they are grids."""
        datasets = [request.dataset for request in requests]
        checked = [Checked.of(request.entry, self.folder, settings) for request in requests]
        pieces = list(map(Checked.pieces, checked, datasets))
        bins = [(piece.file, piece.bins) for its in pieces for each in its for piece in each]
        blocks = Blocks(bins, settings)
        return [_observable(*each, blocks) for each in zip(datasets, checked, pieces, strict=True)]
