"""Tables for Drell-Yan rapidity distributions: NLO, with NNLO evolution and any C-factors."""

from collections.abc import Sequence

import numpy as np

from ....config import DatasetConfig
from ....errors import InputError
from ...bilinear import BilinearTable
from ...c_factors import product_of
from ...layout import Recipe, c_factor_file, factors_on_nlo
from ...observables import Observable
from ...settings import Settings
from ..dis.checks import check_input_scale
from ..interface import Request
from .bins import Bin
from .measurements import MEASUREMENTS
from .tables import compute_tables


def recipe_of(request: Request) -> Recipe:
    return Recipe.of(request.dataset.observable, request.entry.variant)


def c_factors(
    request: Request, kinds: Sequence[str], table: str, block: Sequence[Bin]
) -> np.ndarray:
    """One for each bin of the block that takes the place of this table of NNPDF's."""
    dataset = request.dataset
    is_a_total = len(block) < len(dataset)
    needed = np.ones(1, bool) if is_a_total else dataset.kept
    factors = product_of([c_factor_file(request.tables, kind, table) for kind in kinds], needed)
    if (factors <= 0).any():
        row = np.flatnonzero(needed)[np.argmax(factors <= 0)]
        raise InputError(
            f"the C-factor of {table} is not positive in row {row + 1}, which dataset"
            f" {dataset.name} needs"
        )
    return factors


def _check_masses(request: Request, block: Sequence[Bin], settings: Settings) -> None:
    lowest = min(point.scale for point in block)
    if lowest < settings.q0:
        raise InputError(
            f"dataset {request.dataset.name} has M = {lowest:g} GeV, below theory.q0, and PDFs are"
            " evolved only upwards"
        )


class BuiltInDrellYan:
    """The provider of the datasets in `measurements.MEASUREMENTS`."""

    def covers(self, entry: DatasetConfig) -> bool:
        """Whether it is one of them."""
        return entry.nnpdf in MEASUREMENTS

    def check(self, entry: DatasetConfig) -> None:
        """It is chosen only for what it covers."""

    def review(self, requests: Sequence[Request], settings: Settings) -> list[str]:
        """Nothing can disagree, since the tables are made from these data and settings."""
        return []

    def observables(self, requests: Sequence[Request], settings: Settings) -> list[Observable]:
        """Computed with hoppet, after the files have been read."""
        check_input_scale(settings)
        blocks = []
        factors = []
        for request in requests:
            its_blocks = MEASUREMENTS[request.dataset.observable].blocks(request.dataset)
            kinds = factors_on_nlo(request.entry, request.tables, settings.order)
            for table, block in zip(recipe_of(request).tables, its_blocks, strict=True):
                _check_masses(request, block, settings)
                blocks.append(block)
                factors.append(c_factors(request, kinds, table, block))
        corrected = (
            BilinearTable(table.x, table.weights * factor[:, None])
            for table, factor in zip(compute_tables(blocks, settings), factors, strict=True)
        )
        return [
            Observable(recipe.operation, [next(corrected) for _ in recipe.tables])
            for recipe in map(recipe_of, requests)
        ]
