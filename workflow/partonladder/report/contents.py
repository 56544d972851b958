"""Everything that the report shows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from ..closure.calibration import Calibration
from ..posterior.pdf import Pdf
from ..posterior.record import Posterior
from ..ranking.average import AVERAGE
from .finished import rows_of, x_range


@dataclass(frozen=True)
class Contents:
    """A run's summary, which the figures read as they would read a results folder."""

    tables: dict[str, pd.DataFrame]
    """The published tables, each under the stem of its CSV file."""

    notes: list[str]
    """Caveats to the ranking."""

    complaints: dict[str, list[str]]
    """Why a model has no weight. A ranked model has no entry."""

    calibration: dict[str, Calibration]
    """Each model's closure test."""

    on_the_winner: Sequence[str] = ()
    """Who has the highest evidence, and what that rests on."""

    on_the_band: Sequence[str] = ()
    """How far the average's band can be believed."""

    posteriors: Mapping[str, Posterior] = field(default_factory=dict)
    """The draws of the models that have weight, best first."""

    @property
    def x_range(self) -> tuple[float, float]:
        """The reach of the data."""
        return x_range(self)

    @property
    def has_average(self) -> bool:
        """Is a model with weight ranked?"""
        return not self.rows("bands", model=AVERAGE).empty

    @property
    def ladder(self) -> pd.DataFrame:
        """One row per configured model."""
        return self.tables["ladder"]

    @property
    def ranked(self) -> pd.DataFrame:
        """The ladder's rows that have an evidence, best first."""
        return self.rows("ladder", status="ranked")

    def table(self, name: str) -> pd.DataFrame:
        """As `Results.table`, so that the same functions draw for the page and in a notebook."""
        if name not in self.tables:
            raise FileNotFoundError(f"{name}.csv")
        return self.tables[name]

    def pdf(self, model: str) -> Pdf:
        """As `Results.pdf`."""
        if model == AVERAGE:
            return Pdf.average(list(self.posteriors.values()))
        return Pdf.of(self.posteriors[model])

    def rows(self, table: str, **equal: Any) -> pd.DataFrame:
        """The rows of a table whose columns have these values. A missing table has none."""
        return rows_of(self, table, **equal)
