"""Which bins of which files give a dataset's points, and with what factors."""

from dataclasses import dataclass

import numpy as np

from ....data.dataset import Dataset
from ....errors import InputError
from ...c_factors import product_of
from ...observables import Operation
from .assembly import Assembly, Header, Operand, listed
from .factors import Factors
from .pineappl_file import PineapplFile


@dataclass(frozen=True)
class Piece:
    """The bins of one file that pass the cuts."""

    file: Header
    first_point: int  # that of the file's first bin, before cuts
    bins: list[int]
    factors: np.ndarray  # [kept bin]: units, normalisation and C-factors
    checked: bool = False  # must a hadronic table's bins be those of the points?


def _is_a_total(operand: Operand) -> bool:
    """One bin that normalises every point. Older files follow it with empty bins."""
    first, *others = (part.file for part in operand.parts)
    if others or first.hadrons == 1:
        return False
    file = PineapplFile(first.path)
    return not any(file.terms(index) for index in range(1, file.bins))


def _pieces(dataset: Dataset, operand: Operand, factors: Factors, divides: bool) -> list[Piece]:
    files = [part.file for part in operand.parts]
    kept = dataset.kept
    is_total = operand.integrated or (divides and _is_a_total(operand))
    if operand.integrated:
        kept = np.ones(len(kept), bool)
    elif is_total:
        kept = np.arange(files[0].bins) == 0
    spans = np.array([part.shift + part.file.bins for part in operand.parts])
    ends = spans if operand.added else np.cumsum(spans)
    if set(ends if operand.added else ends[-1:]) != {len(kept)}:
        raise InputError(
            f"{listed(files)}: {' + '.join(str(file.bins) for file in files)} bins, but dataset"
            f" {dataset.name} has {len(kept)} points before cuts"
        )

    pieces = []
    without_a_bin = kept.copy()
    for part, end in zip(operand.parts, ends.tolist(), strict=True):
        first = end - part.file.bins
        needed = kept[first:end]
        without_a_bin[first:end] = False
        scales = part.scale * product_of(factors.of_part(part), needed)
        if operand.integrated:
            scales *= part.file.sizes
        bins = np.flatnonzero(needed).tolist()
        pieces.append(Piece(part.file, first, bins, scales, part.checked and not is_total))
    if without_a_bin.any():
        raise InputError(
            f"{listed(files)}: there is no bin for point {without_a_bin.argmax() + 1} of dataset"
            f" {dataset.name}, which the cuts keep"
        )
    return [piece for piece in pieces if piece.bins]


def pieces_of(dataset: Dataset, assembly: Assembly, factors: Factors) -> list[list[Piece]]:
    """Those of each operand, in the order of the points."""
    is_ratio = assembly.operation is Operation.RATIO
    return [
        _pieces(dataset, operand, factors, divides=is_ratio and place == 1)
        for place, operand in enumerate(assembly.operands)
    ]
