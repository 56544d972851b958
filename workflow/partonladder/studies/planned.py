"""A measurement that is only planned: kinematics and uncertainties, with no values yet."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from ..config import Config, Cuts, DatasetConfig
from ..data.cells import column_name
from ..data.covariance import Covariance
from ..data.dataset import OWN, Dataset
from ..data.sharing import refuse_unshared
from ..data.table import load_table
from ..data.uncertainties import without_unit
from ..errors import InputError
from ..theory.build import check_providers
from ..theory.providers.dis.checks import check_scales
from ..theory.settings import Settings

FOLDER = "forecast_data"


@dataclass(frozen=True)
class Planned:
    """An uncertainty in per cent is one of the expected value. A column of values is ignored."""

    entry: DatasetConfig
    cuts: Cuts
    uncut: Dataset

    @classmethod
    def read(cls, entry: DatasetConfig, cuts: Cuts, expected: np.ndarray | float = 1.0) -> Self:
        """`expected` holds a value for every row."""
        uncut = load_table(
            name=entry.label,
            table=Path(str(entry.table)),
            covariance=Path(entry.covariance) if entry.covariance else None,
            observable=entry.observable or "",
            ignore=entry.ignore,
            shared=entry.shared,
            expected=expected,
        )
        return cls(entry, cuts, uncut)

    @property
    def dataset(self) -> Dataset:
        """After cuts, as a fit would meet it."""
        return self.uncut.cut(self.cuts.q2_min, self.cuts.w2_min)

    def _in_every_row(self, values: np.ndarray) -> np.ndarray:
        filled = np.ones(len(self.uncut))
        filled[self.dataset.kept] = values
        return filled

    def expecting(self, values: np.ndarray) -> Self:
        """With these values at the points that pass the cuts."""
        return self.read(self.entry, self.cuts, self._in_every_row(values))

    def _column(self, source: str) -> str:
        """Additive, so that a fit has the covariance that the forecast had."""
        return "add_" + source.removeprefix(OWN)

    def as_table(self, values: np.ndarray) -> pd.DataFrame:
        """As if these had been measured. Rows that are cut stay, since FK tables count them."""
        uncut = self.uncut
        columns = {"x": uncut.x, "q2": uncut.q2, "y": uncut.y, "value": self._in_every_row(values)}
        if not self.entry.covariance:
            columns["stat"] = uncut.independent[:, 0]
        columns |= dict(zip(map(self._column, uncut.sources), uncut.shifts.T, strict=True))
        table = pd.DataFrame(columns).dropna(axis="columns")
        return table.assign(comment=np.where(self.dataset.kept, "simulated", "cut"))

    def as_entry(self, table: str) -> dict[str, Any]:
        """The entry of `datasets` that fits such a table."""
        shared = [self._column(name) for name in self.uncut.shared_sources]
        changes = {"name": self.entry.label, "table": table, "cuts": self.cuts.model_dump()}
        entry = self.entry.model_dump(exclude_defaults=True, exclude={"ignore", "shared"})
        return entry | changes | ({"shared": shared} if shared else {})


def _shared(entries: Sequence[DatasetConfig]) -> set[str]:
    return {without_unit(column_name(name)) for entry in entries for name in entry.shared}


def read_planned(config: Config) -> list[Planned]:
    """Those of `studies.forecast`, with 1 for every value. Refuses what a fit would refuse."""
    entries = config.studies.forecast
    if both := _shared(entries) & _shared(config.datasets):
        raise InputError(
            f"studies.forecast: the source {min(both)} is shared with fitted data, but a forecast"
            " needs a measurement that is independent of them"
        )
    planned = [Planned.read(entry, config.cuts.of(entry)) for entry in entries]
    refuse_unshared(entries, [each.uncut for each in planned])
    without_missing_orders = config.under({"scale_variations": False})  # as planned points are
    check_providers(without_missing_orders.model_copy(update={"datasets": entries}))
    for each in planned:
        Covariance([each.dataset])  # refuses a singular one
        if not each.entry.fk:
            check_scales(each.entry.label, each.dataset.q2, Settings.of(config.theory))
    return planned
