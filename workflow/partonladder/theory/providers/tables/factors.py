"""Which C-factors a dataset's tables take: those of its measurement, and NNLO exactly once."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from ....config import DatasetConfig
from ....errors import InputError
from ....files import file_digest
from ...layout import (
    C_FACTORS,
    NNLO_FACTOR,
    c_factor_file,
    chosen_factors,
    find_c_factor,
    measurement_factors,
    table_names,
)
from ...settings import Settings
from .assembly import Assembly, Part


def _to_accept(entry: DatasetConfig, folder: Path | None, *more: str) -> str:
    kinds = [*measurement_factors(entry, folder), *more]
    return f"`cfac: [{', '.join(kinds)}]`"


def _takes_nnlo(entry: DatasetConfig, folder: Path | None, part: Part, order: str) -> bool:
    """Whether the factor that takes NLO to NNLO multiplies this table, in a fit of this order."""
    file = part.file
    if file.order == order or part.factors:
        return False
    if entry.cfac is not None:
        return NNLO_FACTOR in entry.cfac
    has_factor = bool(part.name and find_c_factor(folder, NNLO_FACTOR, part.name))
    if file.order == "NLO" and has_factor:
        return True
    if file.order is None and file.hadrons == 1 and not has_factor:
        return False  # deep-inelastic tables are computed at the full order
    where = f"dataset {entry.label}: {file.path}"
    if entry.grid:
        found = f"stops at {file.order}" if file.order else "does not say its order"
        raise InputError(
            f"{where} {found} in a fit at {order}. Give it its C-factors, as `grid: {{file: ...,"
            " cfac: FILE}`, or give the dataset `cfac: []` to use it as it is"
        )
    if file.order is None:
        raise InputError(
            f"{where} does not say whether its cross section is at NNLO. Give the dataset"
            f" {_to_accept(entry, folder)} if it is, or {_to_accept(entry, folder, NNLO_FACTOR)} if"
            " it needs the NNLO factor"
        )
    missing = ""
    if file.order == "NLO" and folder and part.name:
        missing = f", and {folder / C_FACTORS}/CF_{NNLO_FACTOR}_{part.name}.dat does not exist"
    raise InputError(
        f"{where} stops at {file.order} in a fit at {order}{missing}. To use it as it is, give the"
        f" dataset {_to_accept(entry, folder)}"
    )


def _of_own_tables(entry: DatasetConfig, folder: Path | None, kinds: list[str]) -> list[Path]:
    """Beside `fk`, those that are named after the table that it stands in for."""
    tables = table_names(entry)
    if kinds and len(tables) != 1:
        raise InputError(
            f"dataset {entry.label}: its {kinds[0]} factors belong to {len(tables)} tables of"
            " NNPDF's, which `fk` replaces. Give `cfac` a file with a factor for each point"
        )
    return [c_factor_file(folder, kind, tables[0]) for kind in kinds]


@dataclass(frozen=True)
class Factors:
    """The C-factors of one dataset."""

    kinds: list[str]  # such as NRM and QCD, if any table takes them
    of_tables: dict[str, list[Path]]  # by the table's name: one row for each of its bins
    of_points: list[Path]  # on the whole prediction: one row for each point before cuts

    @classmethod
    def of(
        cls, entry: DatasetConfig, folder: Path | None, assembly: Assembly, settings: Settings
    ) -> Self:
        """Refuses a dataset whose factors are missing, or cannot be told."""
        others = [kind for kind in chosen_factors(entry, folder) if kind != NNLO_FACTOR]
        order = settings.order.upper()
        by_table = {
            part.name: [*others, NNLO_FACTOR] if _takes_nnlo(entry, folder, part, order) else others
            for part in assembly.parts
        }
        kinds = max(by_table.values(), key=len)
        own = [Path(name) for name in entry.factor_files]
        if entry.fk:
            factors = cls(kinds, {}, _of_own_tables(entry, folder, kinds) + own)
        else:
            of_tables = {
                table: [c_factor_file(folder, kind, table) for kind in its]
                for table, its in by_table.items()
            }
            factors = cls(kinds, of_tables, own)
        factors._refuse_copies(entry, own)
        return factors

    def of_part(self, part: Part) -> list[Path]:
        """The files with a row for each of its bins."""
        return [*self.of_tables.get(part.name, []), *part.factors]

    def _refuse_copies(self, entry: DatasetConfig, own: list[Path]) -> None:
        """The user's file may be one that is also found by its kind."""
        found = [path for paths in (*self.of_tables.values(), self.of_points) for path in paths]
        found += map(Path, entry.grid_factor_files)
        for path in own:
            same = [other for other in found if file_digest(other) == file_digest(path)]
            if same[1:]:
                raise InputError(
                    f"dataset {entry.label}, `cfac`: one file is given twice, as {same[0]} and as"
                    f" {same[1]}"
                )

    def warnings(
        self, entry: DatasetConfig, folder: Path | None, assembly: Assembly, settings: Settings
    ) -> list[str]:
        """Where the dataset's `cfac` is not what its tables need."""
        order = settings.order.upper()
        orders = {part.file.order for part in assembly.parts if not part.factors}
        asked = entry.factor_kinds
        words = []
        if NNLO_FACTOR in asked and order in orders:
            words.append(f"its tables hold NNLO already, and do not take the {NNLO_FACTOR} factor")
        if not entry.factor_files:  # those may stand for any kind
            if left_out := sorted(set(measurement_factors(entry, folder)) - set(self.kinds)):
                words.append(f"`cfac` leaves out {', '.join(left_out)}, which the data need")
            reached = {order, None, "NLO" if NNLO_FACTOR in self.kinds else order}
            if orders - reached:
                words.append(f"the tables stop short of {order}, the order of the PDFs")
        return [f"In dataset {entry.label}, {each}." for each in words]
