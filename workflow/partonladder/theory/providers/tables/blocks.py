"""Turn the bins of grids and FK tables into blocks that act on x·f at q0."""

from collections.abc import Iterable, Sequence
from typing import Protocol

import numpy as np

from ....errors import InputError
from ...bilinear import BilinearTable
from ...fk import FLAVOURS, Block, Table
from ...interpolation import Interpolation
from ...operator import HARD_PARTONS, X_MARGIN, operators
from ...settings import Settings
from ..dis.checks import check_input_scale
from .assembly import SAME_SCALE, Header, open_table
from .pineappl_file import PineapplFile, Term


class Inputs(Protocol):
    """How the PDFs that a file asks for follow from those at q0."""

    nodes: np.ndarray

    def alpha_s(self, q: float) -> float:
        """The coupling."""

    def matrix(self, q: float, x: np.ndarray) -> np.ndarray:
        """[hard parton, x, flavour, node]."""


def _needed_x(
    bins: Iterable[tuple[Header, Sequence[int]]], settings: Settings
) -> dict[float, np.ndarray]:
    """For each scale, the sorted x at which these bins of these files ask for the PDFs."""
    found: dict[float, set[float]] = {}
    for header, indices in bins:
        file = PineapplFile(header.path)
        for index in indices:
            for term in file.terms(index):
                _check_scale(file, index, term.q, settings)
                found.setdefault(term.q, set()).update(np.concatenate(term.x).tolist())
        if not found:
            raise InputError(f"{file.path} is empty in every bin that is needed")
    return {q: np.array(sorted(x)) for q, x in found.items()}


def _check_scale(file: PineapplFile, index: int, q: float, settings: Settings) -> None:
    if q < settings.q0 * (1 - SAME_SCALE):
        raise InputError(
            f"{file.path}: bin {index + 1} needs the PDFs at Q = {q:g} GeV, below theory.q0 ="
            f" {settings.q0:g}. PDFs are evolved only upwards"
        )
    if q > settings.thresholds[-1] and file.has_top:
        raise InputError(
            f"{file.path} has channels that start from a top quark, and those are never computed."
            " Leave theory.max_flavours at 5, where they vanish"
        )


class Evolved:
    """The inputs of grids, by our own evolution."""

    def __init__(self, needed: dict[float, np.ndarray], settings: Settings) -> None:
        check_input_scale(settings)
        self._x = needed
        self._operators = dict(zip(needed, operators(settings, list(needed.items())), strict=True))
        self.nodes = next(iter(self._operators.values())).nodes

    def alpha_s(self, q: float) -> float:
        """As the evolution has it."""
        return self._operators[q].alpha_s

    def matrix(self, q: float, x: np.ndarray) -> np.ndarray:
        """The evolution operator."""
        return self._operators[q].matrix(np.searchsorted(self._x[q], x))


class Interpolated:
    """The inputs of hadronic FK tables. On our nodes one is half the size that it is on 50."""

    def __init__(self, needed: dict[float, np.ndarray]) -> None:
        self._interpolation = Interpolation(X_MARGIN * min(x[0] for x in needed.values()))
        self.nodes = self._interpolation.x

    def alpha_s(self, q: float) -> float:
        """It is already in the weights."""
        return 1.0

    def matrix(self, q: float, x: np.ndarray) -> np.ndarray:
        """There is no bottom at q0."""
        same_parton = np.equal.outer(HARD_PARTONS, FLAVOURS)
        return np.einsum("af,nx->axfn", same_parton, self._interpolation(x))


def _at_q0(term: Term, inputs: Inputs) -> np.ndarray:
    """A term's weights on x·f at q0, with one axis [flavour × node] for each hadron."""
    weights = term.weights(inputs.alpha_s(term.q))
    for x in term.x:
        # Each product uses up the two leading axes, and puts a new one last.
        matrix = inputs.matrix(term.q, x).reshape(len(HARD_PARTONS), len(x), -1)
        weights = np.tensordot(weights, matrix, ([0, 1], [0, 1]))
    return weights


def _on_our_nodes(grid: PineapplFile, indices: Sequence[int], inputs: Inputs) -> Block:
    x = inputs.nodes
    count = len(FLAVOURS) * len(x)
    size = count if grid.hadrons == 1 else count * (count + 1) // 2
    rows = np.empty((len(indices), size))
    for row, index in zip(rows, indices, strict=True):
        total = np.zeros((count,) * grid.hadrons)
        for term in grid.terms(index):
            total += _at_q0(term, inputs)
        row[:] = total if grid.hadrons == 1 else BilinearTable.of(x, total[None]).weights[0]
    if grid.hadrons == 1:
        return Table(x, rows.reshape(len(rows), len(FLAVOURS), len(x)))
    return BilinearTable(x, rows)


class Blocks:
    """Of the bins of many files, which share one evolution and so one set of x nodes.

    The files are opened one at a time, to save memory.
    """

    def __init__(self, bins: Sequence[tuple[Header, Sequence[int]]], settings: Settings) -> None:
        of_grids = [each for each in bins if not each[0].is_fk_table]
        of_tables = [each for each in bins if each[0].is_fk_table and each[0].hadrons == 2]
        if of_tables:
            self._interpolated = Interpolated(_needed_x(of_tables, settings))
        if of_grids:
            self._evolved = Evolved(_needed_x(of_grids, settings), settings)

    def of(self, header: Header, indices: Sequence[int]) -> Block:
        """These bins of one of the files. A deep-inelastic FK table keeps its own nodes."""
        if header.is_fk_table and header.hadrons == 1:
            table = open_table(header.path).table
            inside = table.x < 1  # every PDF vanishes at x = 1
            return Table(table.x[inside], table.weights[indices][:, :, inside])
        inputs = self._interpolated if header.is_fk_table else self._evolved
        return _on_our_nodes(PineapplFile(header.path), indices, inputs)
