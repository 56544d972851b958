"""What nnpdf-data says that a dataset's prediction is made of, and where those files lie.

A folder in NNPDF's layout holds PineAPPL grids in grids/, FK tables in fastkernel/, and C-factors
in cfactor/. Each file is named after the table that the metadata lists.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from ..config import DatasetConfig
from ..data.nnpdf import package_folder, theory_metadata
from ..errors import InputError
from .observables import Operation

GRIDS = "grids"
FK_TABLES = "fastkernel"
C_FACTORS = "cfactor"
EXTENSION = ".pineappl.lz4"
NNLO_FACTOR = "QCD"  # the kind of C-factor that takes NLO to NNLO
# The kinds without which a table is not what was measured: a detector's acceptance, the charm mass
# in NuTeV's dimuons, and a normalisation.
MEASUREMENT_FACTORS = ("ACC", "MAS", "NRM")
# nnpdf-data ships MAS and NRM. NNPDF4.0's other factors come with the tables, so their absence
# from a folder does not mean that there are none.
FACTORS_WITH_THE_TABLES = {"DYE906_Z0_120GEV_DW_PDXSECRATIO": "ACC", "ATLAS_PH_13TEV_XSEC": "EWK"}
HOW_TO_GET = (
    "`partonladder fetch THEORY_ID` downloads one of NNPDF's theories; name its folder as"
    " theory.tables"
)


@dataclass(frozen=True)
class Recipe:
    """Each operand is a block, made of its tables' bins one after another."""

    operation: Operation
    operands: Sequence[Sequence[str]]  # the tables' names
    conversion_factor: float  # multiplies every table
    normalisations: Mapping[str, float]  # multiply some of the tables
    shifts: Mapping[str, int]  # how many points before some of the tables have no bin

    @classmethod
    def of(cls, name: str, variant: str | None) -> Self:
        """That of a dataset of nnpdf-data."""
        stated = theory_metadata(name, variant)
        if not stated.get("FK_tables"):
            raise InputError(f"nnpdf-data names no tables for dataset {name}")
        word = str(stated.get("operation")).lower().replace("null", "none")
        if word not in {operation.value for operation in Operation}:
            raise InputError(f"dataset {name} needs the operation {word.upper()}, which we lack")
        return cls(
            operation=Operation(word),
            operands=stated["FK_tables"],
            conversion_factor=float(stated.get("conversion_factor", 1)),
            normalisations=stated.get("normalization") or {},
            shifts=stated.get("shifts") or {},
        )

    @property
    def tables(self) -> list[str]:
        """Every table's name, once."""
        return list(dict.fromkeys(table for operand in self.operands for table in operand))

    def scale(self, table: str) -> float:
        """What takes this table to the units of the data."""
        return self.conversion_factor * float(self.normalisations.get(table, 1))


def find_table(folder: Path | None, table: str) -> Path | None:
    """That in grids/ comes first, since a grid is evolved with the config's own settings."""
    places = [folder / kind / f"{table}{EXTENSION}" for kind in (GRIDS, FK_TABLES) if folder]
    return next((path for path in places if path.is_file()), None)


def table_file(folder: Path | None, table: str, label: str) -> Path:
    """Refuses a missing one, which the dataset with this label needs."""
    if path := find_table(folder, table):
        return path
    name = f"{table}{EXTENSION}"
    where = "theory.tables is not set"
    if folder:
        where = f"it is in neither {folder / GRIDS} nor {folder / FK_TABLES}"
    raise InputError(f"dataset {label} needs the table {name}, but {where}. {HOW_TO_GET}")


def table_names(entry: DatasetConfig) -> list[str]:
    """Those that nnpdf-data gives a dataset. The user's own data have none."""
    stated = theory_metadata(entry.nnpdf, entry.variant) if entry.nnpdf else {}
    return list(dict.fromkeys(name for names in stated.get("FK_tables") or [] for name in names))


def has_tables(entry: DatasetConfig, folder: Path | None) -> bool:
    """Whether the folder holds any of the tables of a dataset of nnpdf-data."""
    return not entry.fk and any(find_table(folder, table) for table in table_names(entry))


def find_c_factor(folder: Path | None, kind: str, table: str) -> Path | None:
    """With the tables, or else in nnpdf-data."""
    places = [folder / C_FACTORS] if folder else []
    paths = [place / f"CF_{kind}_{table}.dat" for place in (*places, package_folder() / "cfactors")]
    return next((path for path in paths if path.is_file()), None)


def c_factor_file(folder: Path | None, kind: str, table: str) -> Path:
    """Refuses a missing one."""
    if path := find_c_factor(folder, kind, table):
        return path
    name = f"CF_{kind}_{table}.dat"
    where = f"{name} is not in nnpdf-data"
    if folder:
        where = f"{folder / C_FACTORS / name} does not exist"
    raise InputError(f"the C-factor {where}. {HOW_TO_GET}")


def _has_factor(entry: DatasetConfig, folder: Path | None, kind: str) -> bool:
    return any(find_c_factor(folder, kind, table) for table in table_names(entry))


def measurement_factors(entry: DatasetConfig, folder: Path | None) -> list[str]:
    """The kinds that belong to a dataset at any order."""
    kinds = {kind for kind in MEASUREMENT_FACTORS if _has_factor(entry, folder, kind)}
    if entry.nnpdf in FACTORS_WITH_THE_TABLES:
        kinds.add(FACTORS_WITH_THE_TABLES[entry.nnpdf])
    return sorted(kinds)


def chosen_factors(entry: DatasetConfig, folder: Path | None) -> list[str]:
    """The kinds in its `cfac`, or without that key those of its measurement."""
    return measurement_factors(entry, folder) if entry.cfac is None else entry.factor_kinds


def factors_on_nlo(entry: DatasetConfig, folder: Path | None, order: str) -> list[str]:
    """The kinds for a cross section at NLO, which goes to the fit's order if the folder lets it."""
    found = entry.cfac is None and order == "nnlo" and _has_factor(entry, folder, NNLO_FACTOR)
    return chosen_factors(entry, folder) + ([NNLO_FACTOR] if found else [])


def named_files(entry: DatasetConfig, folder: Path | None) -> list[Path]:
    """Every file in the folder that a dataset's prediction may depend on."""
    tables = table_names(entry)
    files = [find_table(folder, table) for table in tables if not entry.fk]
    kinds = factors_on_nlo(entry, folder, "nnlo")
    files += [find_c_factor(folder, kind, table) for kind in kinds for table in tables]
    return [path for path in files if path and path.parent.parent == folder]
