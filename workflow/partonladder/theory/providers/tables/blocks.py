"""Turn the bins of PineAPPL files into blocks that act on x·f at q0, on our own x nodes."""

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
from .grid import Grid, Term

SAME_SCALE = 1e-4  # relative


class Inputs(Protocol):
    """How the PDFs that a file asks for follow from those at q0."""

    nodes: np.ndarray

    def alpha_s(self, q: float) -> float:
        """The coupling."""

    def matrix(self, q: float, x: np.ndarray) -> np.ndarray:
        """[hard parton, x, flavour, node]."""


def needed_x(
    bins: Iterable[tuple[Grid, Sequence[int]]], settings: Settings
) -> dict[float, np.ndarray]:
    """For each scale, the sorted x at which these bins of these files ask for the PDFs."""
    found: dict[float, set[float]] = {}
    for grid, indices in bins:
        for index in indices:
            for term in grid.terms(index):
                _check_scale(grid, index, term.q, settings)
                found.setdefault(term.q, set()).update(np.concatenate(term.x).tolist())
    return {q: np.array(sorted(x)) for q, x in found.items()}


def _check_scale(grid: Grid, index: int, q: float, settings: Settings) -> None:
    q0 = settings.q0
    if grid.is_fk_table and not np.isclose(q, q0, rtol=SAME_SCALE):
        raise InputError(
            f"{grid.path} starts from Q0 = {q:g} GeV, but theory.q0 is {q0:g}. If it is a grid"
            " and not an FK table, it belongs in grids/"
        )
    if q < q0 * (1 - SAME_SCALE):
        raise InputError(
            f"{grid.path}: bin {index + 1} needs the PDFs at Q = {q:g} GeV, below theory.q0 ="
            f" {q0:g}. PDFs are evolved only upwards"
        )
    if q > settings.thresholds[-1] and grid.has_top:
        raise InputError(
            f"{grid.path} has channels that start from a top quark, and those are never computed."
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
    """The inputs of FK tables. On our nodes a hadronic table is half the size that it is on 50."""

    def __init__(self, needed: dict[float, np.ndarray], _: Settings) -> None:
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


def block_of(grid: Grid, indices: Sequence[int], inputs: Inputs) -> Block:
    """These bins of a file."""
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
