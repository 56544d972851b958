"""A data table in HEPData's YAML format (hepdata-submission.readthedocs.io, "Data Files")."""

from pathlib import Path

import yaml
from pydantic import BaseModel, ValidationError

from ...config.text import check_yaml
from ...errors import InputError
from ...names import tidy
from ..cells import check_size
from .quantity import Coordinate, Error, Quantity, Row, by_name, numbered

LARGEST_FILE_MB = 20
MOST_VALUES = 2_000_000  # HERA's largest table, of 485 rows and 170 errors, needs 400,000


class _Header(BaseModel):
    name: str
    units: str = ""

    def __str__(self) -> str:
        return tidy(f"{self.name} [{self.units}]" if self.units else self.name)


class _Qualifier(_Header):
    value: str


class _Sides(BaseModel):
    plus: str
    minus: str


class _Error(BaseModel):
    label: str = "error"  # what HEPData calls one without a label
    symerror: str | None = None
    asymerror: _Sides | None = None

    def sides(self, where: str) -> Error:
        if self.asymerror and self.symerror is None:
            return Error(tidy(self.asymerror.plus), tidy(self.asymerror.minus))
        if self.asymerror or self.symerror is None:
            raise InputError(f"{where}: the error {self.label} needs either symerror or asymerror")
        size = tidy(self.symerror).replace("\N{MINUS SIGN}", "-").removeprefix("+")
        return Error(size, size[1:] if size.startswith("-") else size and f"-{size}")


class _Entry(BaseModel):
    value: str
    errors: list[_Error] = []


class _Dependent(BaseModel):
    header: _Header
    qualifiers: list[_Qualifier] = []
    values: list[_Entry]


class _Independent(BaseModel):
    header: _Header
    values: list[Coordinate]


class _Table(BaseModel):
    independent_variables: list[_Independent]
    dependent_variables: list[_Dependent]


def _parsed(path: Path, text: str) -> _Table:
    check_yaml(path, text, MOST_VALUES, LARGEST_FILE_MB)
    try:
        # This loader leaves every value as text, so that numbers are read alike from both formats.
        return _Table.model_validate(yaml.load(text, yaml.CBaseLoader))
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not one of HEPData's tables in YAML: {error}") from error
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(str(part) for part in first["loc"]) or "its top level"
        fault = first["msg"].partition(" or instance of")[0]
        raise InputError(f"{path} is not a data table of HEPData: at {where}: {fault}") from None


def _quantity(path: Path, table: _Table, variable: _Dependent) -> Quantity:
    name = str(variable.header)
    for column in table.independent_variables:
        if len(column.values) != len(variable.values):
            raise InputError(
                f"{path}: {name} has {len(variable.values)} values, but {column.header} has"
                f" {len(column.values)}"
            )
    check_size(path, len(variable.values), len(table.independent_variables))
    rows = []
    for index, entry in enumerate(variable.values):
        where = f"{path}, row {index + 1} of {name}"
        coordinates = {str(each.header): each.values[index] for each in table.independent_variables}
        labels = numbered([tidy(error.label) for error in entry.errors])
        sides = [error.sides(where) for error in entry.errors]
        errors = dict(zip(labels, sides, strict=True))
        rows.append(Row(where, coordinates, tidy(entry.value), errors))
    qualifiers = by_name((str(each), tidy(each.value)) for each in variable.qualifiers)
    return Quantity(path, name, qualifiers, rows)


def read_yaml(path: Path, text: str) -> list[Quantity]:
    """Its dependent variables."""
    table = _parsed(path, text)
    names = [str(column.header) for column in table.independent_variables]
    if len(set(names)) < len(names):
        raise InputError(f"{path} has an independent variable twice, as a correlation matrix does")
    return [_quantity(path, table, variable) for variable in table.dependent_variables]
