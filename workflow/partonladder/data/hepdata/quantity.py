"""What both of HEPData's formats hold: quantities, each with its qualifiers and its rows.

Everything stays text here, since only the config says which columns are needed as numbers.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple


@dataclass(frozen=True)
class Coordinate:
    """An independent variable in one row: a value, a bin, or both."""

    value: str = ""
    low: str = ""
    high: str = ""


class Error(NamedTuple):
    """What the upward and the downward variation of a source do to the value, with their signs."""

    plus: str
    minus: str


@dataclass(frozen=True)
class Row:
    """Names carry any unit in square brackets, as in the CSV format."""

    where: str  # for messages
    coordinates: dict[str, Coordinate]
    value: str
    errors: dict[str, Error]  # by label


@dataclass(frozen=True)
class Quantity:
    """A dependent variable. Its qualifiers hold for all its rows."""

    path: Path
    name: str
    qualifiers: dict[str, list[str]]  # a name may come twice, as RE does
    rows: list[Row]
    keyword_reactions: Sequence[str] = ()  # those of its whole table, which only CSV files list

    @property
    def columns(self) -> list[str]:
        """The names of the independent variables."""
        return list(self.rows[0].coordinates)


def by_name(qualifiers: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    """Each name's different values."""
    grouped: dict[str, list[str]] = {}
    for name, value in dict.fromkeys(qualifiers):
        grouped.setdefault(name, []).append(value)
    return grouped


def numbered(labels: Sequence[str]) -> list[str]:
    """Errors that share a label become sys_1, sys_2 and so on, as in HEPData's own CSV files."""
    if len(set(labels)) == len(labels):
        return list(labels)
    counts = Counter(labels)
    seen: Counter[str] = Counter()
    unique = []
    for label in labels:
        seen[label] += 1
        unique.append(f"{label}_{seen[label]}" if counts[label] > 1 else label)
    return unique
