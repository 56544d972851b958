"""Each row's x, Q² and y, wherever its table keeps them: in a column, a bin or a qualifier."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass

from ...config import HepdataColumns
from ...errors import InputError
from ...names import folded, match, tidy
from ..cells import NUMBER, read_number
from .notation import has_a_factor, letters_and_digits, split_unit
from .quantity import Coordinate, Quantity, Row

PROTON_MASS = 0.938  # GeV
# Without any unit, LaTeX or punctuation.
SPELLINGS = {
    "x": ("x", "xb", "xbj", "xbjorken", "bjorkenx"),
    "q2": ("q2",),
    "y": ("y",),
    "sqrt_s": (),  # only if the config names it, since tables that merge energies still state one
}
UNITS = {"x": (), "q2": ("gev2", "gevc2", "gev2c2"), "y": (), "sqrt_s": ("gev",)}
MEAN = re.compile(r"mean(name)?|langle|rangle")
# The ways in which a qualifier gives a bin, and a value with its bin.
RANGE = re.compile(rf"(?P<low>{NUMBER.pattern}) *(to|-|\N{{EN DASH}}) *(?P<high>{NUMBER.pattern})")
WITH_BIN = re.compile(r"(.*?) *\(bin=(.*)\)")


def role_of(name: str, columns: HepdataColumns) -> str | None:
    """Which of the keys of SPELLINGS a column or a qualifier is, if any."""
    bare, _ = split_unit(name)
    letters = MEAN.sub("", letters_and_digits(bare))
    for role, spellings in SPELLINGS.items():
        given = getattr(columns, role)
        if match(given, [name, bare]) if given else letters in spellings:
            return role
    return None


def _coordinate(text: str) -> Coordinate:
    """From one piece of text, such as 0.05, 0.1-0.2, 0.1 TO 0.2 or 0.15 (BIN=0.1 TO 0.2)."""
    text = folded(text)
    if found := WITH_BIN.fullmatch(text):
        return Coordinate(found[1])
    if not NUMBER.fullmatch(text) and (found := RANGE.fullmatch(text)):
        return Coordinate(low=found["low"], high=found["high"])
    return Coordinate(text)


@dataclass(frozen=True)
class Position:
    """One variable of one point."""

    value: float
    is_middle: bool  # of a bin, which may not be where the point was measured
    edges: tuple[float, float]  # both are the value if it has no bin


def _position(name: str, coordinate: Coordinate, where: str) -> Position:
    if not (coordinate.low or coordinate.high):
        coordinate = _coordinate(coordinate.value)
    if not (coordinate.low or coordinate.high):
        value = read_number(coordinate.value, name, where)
        return Position(value, False, (value, value))
    edges = (coordinate.low, coordinate.high)
    low, high = (read_number(tidy(edge), f"an edge of {name}", where) for edge in edges)
    # HEPData leaves the value out if it is the middle, and its CSV files fill that in.
    middle = (low + high) / 2
    value = read_number(tidy(coordinate.value), name, where) if coordinate.value else middle
    if not min(low, high) <= value <= max(low, high):
        raise InputError(f"{where}: {name} = {value:g} is outside its bin, {low:g} to {high:g}")
    return Position(value, low != high and math.isclose(value, middle), (low, high))


def _variables(quantity: Quantity) -> list[str]:
    return list(dict.fromkeys([*quantity.columns, *quantity.qualifiers]))


def _name_of(role: str, quantity: Quantity, columns: HepdataColumns) -> str | None:
    """A mean comes before a bin's label, and then a column before a qualifier."""
    names = [name for name in _variables(quantity) if role_of(name, columns) == role]

    def rank(name: str) -> tuple[bool, bool]:
        return "<" in name or bool(MEAN.search(letters_and_digits(name))), name in quantity.columns

    best = [name for name in names if rank(name) == max(map(rank, names))]
    if len(best) > 1:
        raise InputError(
            f"{quantity.path}: {role} could be {best[0]!r} or {best[1]!r}. Name it in `columns`"
        )
    if not best:
        return None
    bare, unit = split_unit(best[0])
    if has_a_factor(bare) or (unit.strip("-1 ") and letters_and_digits(unit) not in UNITS[role]):
        raise InputError(f"{quantity.path}: {best[0]} has a unit that {role} cannot be read in")
    return best[0]


def _names(quantity: Quantity, columns: HepdataColumns) -> dict[str, str]:
    """The column or the qualifier of each role that it has."""
    names = {role: name for role in SPELLINGS if (name := _name_of(role, quantity, columns))}
    # With the energy, two of x, Q² and y give the third.
    is_enough = "sqrt_s" in names and len(names) > 2
    for role in SPELLINGS:
        if role not in names and (
            getattr(columns, role) or (role in ("x", "q2") and not is_enough)
        ):
            raise InputError(
                f"{quantity.path}: no column or qualifier of {quantity.name} is {role}. Name one of"
                f" these as `columns: {{{role}: NAME}}`: {', '.join(_variables(quantity))}"
                + ". Or name the `sqrt_s` that gives it from y"
                * ("y" in names)
            )
    y = names.get("y")
    if {"x", "q2"} <= set(names) and y and y not in quantity.columns and not columns.y:
        # A qualifier such as `0.01 TO 0.9` or `< 0.95` is a cut, and not where the points are.
        stated = quantity.qualifiers[y]
        if len(stated) > 1 or not NUMBER.fullmatch(_coordinate(stated[0]).value):
            del names["y"]
    return names


@dataclass(frozen=True)
class Kinematics:
    """Where one point is."""

    x: float
    q2: float
    y: float  # NaN if it is not given
    in_a_middle: bool

    @classmethod
    def of(cls, positions: Mapping[str, Position], where: str) -> "Kinematics":
        """From the roles that its table has."""
        x, q2, y = (positions[r].value if r in positions else math.nan for r in ("x", "q2", "y"))
        derived = min({"x", "q2"} - set(positions), default="y")
        if derived != "y" and not 0 < y <= 1:
            raise InputError(f"{where}: y = {y:g} is outside (0, 1]")
        if "sqrt_s" in positions:
            sqrt_s = positions["sqrt_s"].value
            if positions["sqrt_s"].is_middle or sqrt_s <= PROTON_MASS:
                raise InputError(f"{where}: {derived} needs one value of √s, in GeV")
            s = sqrt_s**2 - PROTON_MASS**2  # Q² = x y (s - M²)
            if derived == "q2":
                q2 = x * y * s
            elif derived == "x":
                x = q2 / (y * s)
            elif x > 0:
                y = q2 / (x * s)
        if not 0 < x < 1:
            raise InputError(f"{where}: x = {x:g} is outside (0, 1)")
        if q2 <= 0:
            raise InputError(f"{where}: q2 = {q2:g} is not positive")
        given = {"x", "q2", "y"} - {derived}
        return cls(x, q2, y, any(positions[role].is_middle for role in given))


def position_of(quantity: Quantity, name: str, row: Row) -> Position:
    """From the column of this name, or else the qualifier."""
    if name in row.coordinates:
        return _position(name, row.coordinates[name], row.where)
    where = f"{quantity.path}, the qualifiers of {quantity.name}"
    stated, *others = quantity.qualifiers[name]
    if others:
        raise InputError(f"{where}: {name} is both {stated} and {others[0]}")
    return _position(name, Coordinate(stated), where)


def kinematics_of(quantity: Quantity, columns: HepdataColumns) -> list[Kinematics]:
    """One for each row."""
    names = _names(quantity, columns).items()
    return [
        Kinematics.of({role: position_of(quantity, name, row) for role, name in names}, row.where)
        for row in quantity.rows
    ]
