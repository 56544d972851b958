"""Tables between two jobs, at full precision."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from ..files import read_json, write_json


@dataclass(frozen=True)
class TableSet:
    """Each table goes under the stem of its CSV file."""

    tables: dict[str, pd.DataFrame]
    notes: list[str] = field(default_factory=list)

    def write(self, path: Path) -> None:
        """As JSON, atomically."""
        columns = {name: table.to_dict("list") for name, table in self.tables.items()}
        write_json(path, {"tables": columns, "notes": self.notes})

    @classmethod
    def read(cls, path: Path) -> "TableSet":
        """Refuses a damaged file."""
        record = read_json(path)
        tables = {name: pd.DataFrame(columns) for name, columns in record["tables"].items()}
        return cls(tables, record["notes"])
