"""The keys of `datasets` and `cuts`."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from . import values
from .section import Section
from .values import AnyCase, Name, Positive, Real, Texts, Tidy

# In GeV². Below it, FONLL lacks mass corrections that matter once charm is fitted, so NNPDF cuts
# these datasets there (arXiv:2109.02653).
HIGHER_Q2_MIN = {"HERA_NC_318GEV_EAVG_CHARM-SIGMARED": 8.0}


def _is_kind(factor: str) -> bool:
    """In `cfac`, a word such as QCD is a kind of NNPDF's C-factors. Anything else is a file."""
    return bool(re.fullmatch(r"\s*\w{1,20}\s*", factor, re.ASCII))


def _c_factors(factors: list[str]) -> list[str]:
    kinds = sorted(factor.strip().upper() for factor in factors if _is_kind(factor))
    if twice := [kind for kind in kinds if kinds.count(kind) > 1]:
        raise ValueError(f"{twice[0]} is given twice")
    return kinds + [factor for factor in factors if not _is_kind(factor)]


class DatasetCuts(Section):
    """One dataset's own cuts. Each that is given replaces the config's."""

    q2_min: Annotated[Real, Field(ge=0)] | None = None
    w2_min: Annotated[Real, Field(ge=0)] | None = None


class HepdataColumns(Section):
    """The names of a HEPData table's variables or qualifiers, where they are not the usual ones."""

    value: Tidy | None = None
    x: Tidy | None = None
    q2: Tidy | None = None
    y: Tidy | None = None
    sqrt_s: Tidy | None = None
    mass: Tidy | None = None
    pt: Tidy | None = None


class GridConfig(Section):
    """One PineAPPL file of a hadronic measurement. A path alone will do."""

    file: str
    cfac: Texts = []  # files with a factor for each of its bins
    scale: Positive = 1.0  # what takes it to the units of the data
    check_bins: bool = True

    @model_validator(mode="before")
    @classmethod
    def _from_a_path(cls, given: Any) -> Any:
        return {"file": given} if isinstance(given, str) else given


class DatasetConfig(Section):
    """One dataset, from nnpdf-data, from HEPData or from the user's table."""

    name: Name | None = None
    experiment: Name | None = None
    nnpdf: Annotated[Tidy, AfterValidator(str.upper)] | None = None
    variant: str | None = None
    table: str | None = None
    hepdata: Annotated[Texts, Field(max_length=1000)] = []
    errors: dict[str, Annotated[Literal["uncorr", "add", "mult", "ignore"], AnyCase]] = {}
    columns: HepdataColumns = HepdataColumns()
    qualifiers: dict[str, str] = {}
    covariance: str | None = None
    observable: Annotated[str, AnyCase] | None = None
    ignore: Texts = []
    shared: Texts = []
    cuts: DatasetCuts = DatasetCuts()
    fk: Texts = []
    fk_denominator: Texts = []
    fk_combine: Annotated[Literal["concatenate", "add"], AnyCase] = "concatenate"
    grid: Annotated[list[GridConfig], BeforeValidator(values.listed), Field(max_length=100)] = []
    operation: Annotated[Literal["none", "add", "ratio", "asymmetry", "normalised"], AnyCase] = (
        "none"
    )
    sqrt_s: Positive | None = None  # GeV. These two stand for columns that the data lack
    mass: Positive | None = None
    cfac: Annotated[Texts, AfterValidator(_c_factors)] | None = None  # None: those that it needs

    @model_validator(mode="before")
    @classmethod
    def _files_as_cfac(cls, given: Any) -> Any:
        """`c_factors` is read as files in `cfac`. Older runs' manifests have both keys."""
        if not (isinstance(given, Mapping) and "c_factors" in given):
            return given
        rest = dict(given)
        names = [str(name) for name in values.listed(rest.pop("c_factors") or [])]
        files = [f"./{name}" if _is_kind(name) else name for name in names]
        return rest | {"cfac": [*values.listed(rest.get("cfac") or []), *files]} if files else rest

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if sum(map(bool, (self.nnpdf, self.table, self.hepdata))) != 1:
            raise ValueError("give either `nnpdf` or `table`, or else `hepdata`")
        if self.data_files and not (self.fk or self.grid or self.observable):
            raise ValueError("a table needs `fk`, `grid`, or an `observable` such as f2_proton")
        needs = dict.fromkeys(("covariance", "ignore"), "table")
        needs |= dict.fromkeys(("observable", "shared"), "hepdata" if self.hepdata else "table")
        needs |= dict.fromkeys(("errors", "columns", "qualifiers"), "hepdata")
        needs |= {"variant": "nnpdf", "fk_denominator": "fk"}
        needs |= dict.fromkeys(("operation", "sqrt_s", "mass"), "grid")
        if self.factor_kinds and not self.nnpdf:
            kind = self.factor_kinds[0]
            raise ValueError(f"`cfac`: the kind {kind} only goes with `nnpdf`. Give a file's path")
        if self.cfac and not (self.nnpdf or self.own_tables):
            raise ValueError("`cfac` only goes with `nnpdf`, `fk` or `grid`")
        given = self.model_dump(exclude_defaults=True)
        for key, needed in needs.items():
            if given.get(key) and not getattr(self, needed):
                raise ValueError(f"`{key}` only goes with `{needed}`")
        return self

    @model_validator(mode="after")
    def _grids_suit(self) -> Self:
        given = self.model_dump(exclude_defaults=True)
        for key in ("nnpdf", "fk", "observable", "cuts"):
            if self.grid and key in given:
                raise ValueError(f"`grid` is for your own hadronic data, which take no `{key}`")
        if self.operation == "asymmetry" and len(self.grid) != 2:
            raise ValueError("an asymmetry (a - b) / (a + b) needs two files in `grid`")
        if self.operation == "ratio" and len(self.grid) % 2:
            raise ValueError("a ratio needs as many files in `grid` below the line as above it")
        return self

    @property
    def own_tables(self) -> list[str]:
        """The user's FK tables or grids that predict it."""
        return [*self.fk, *self.fk_denominator, *(grid.file for grid in self.grid)]

    @property
    def grid_factor_files(self) -> list[str]:
        """The C-factors of all its grids."""
        return [name for grid in self.grid for name in grid.cfac]

    @property
    def data_files(self) -> list[str]:
        """The user's files that hold its points."""
        return [self.table] if self.table else self.hepdata

    @property
    def factor_kinds(self) -> list[str]:
        """Those in `cfac`, whose files are found by name."""
        return [factor for factor in self.cfac or [] if _is_kind(factor)]

    @property
    def factor_files(self) -> list[str]:
        """The user's own files in `cfac`."""
        return [factor for factor in self.cfac or [] if not _is_kind(factor)]

    @property
    def label(self) -> str:
        """What tables and plots call it."""
        return str(self.name or self.nnpdf or self.data_files[0])


class Cuts(Section):
    """In GeV². W² is taken as Q²(1 - x)/x."""

    q2_min: Annotated[Real, Field(ge=0)] = 3.49
    w2_min: Annotated[Real, Field(ge=0)] = 12.5

    def of(self, dataset: DatasetConfig) -> Self:
        """These cuts, but for those that the dataset has of its own."""
        usual = {"q2_min": max(self.q2_min, HIGHER_Q2_MIN.get(dataset.nnpdf or "", 0.0))}
        return self.model_copy(update=usual | dataset.cuts.model_dump(exclude_none=True))

    def __str__(self) -> str:
        return f"Q² > {self.q2_min:g} GeV², Q²(1-x)/x > {self.w2_min:g} GeV²"
