"""One colour-blind-safe style, in which a model keeps its colour."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ..evidence.average import AVERAGE

# Okabe and Ito's palette, then Tol's muted one.
PALETTE = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#CC79A7",
    "#E69F00",
    "#56B4E9",
    "#332288",
    "#882255",
    "#999933",
    "#44AA99",
    "#AA4499",
    "#117733",
)
RC: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 9,
    "legend.frameon": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "text.parse_math": False,  # users' names stay text
    "axes.formatter.useoffset": False,
    "pdf.fonttype": 42,
}
WIDTH = 9.0
SURVIVING_WEIGHT = 0.01
FLAVOUR_LABELS = {
    "ubar": "ū",
    "dbar": "d̄",
    "sbar": "s̄",
    "cbar": "c̄",
    "uv": "u valence",
    "dv": "d valence",
}


@dataclass(frozen=True)
class Results:
    """The summary's tables, and who is who."""

    tables: dict[str, pd.DataFrame]
    x_range: tuple[float, float]

    @cached_property
    def ranked(self) -> pd.DataFrame:
        """The ladder's rows that have a weight, best first."""
        ladder = self.tables["ladder"]
        return ladder[ladder.status == "ranked"]

    @property
    def surviving(self) -> list[str]:
        """The models that matter to the average."""
        weights = self.ranked.set_index("model").weight
        return list(
            weights[weights >= min(SURVIVING_WEIGHT, weights.max())].nlargest(len(PALETTE)).index
        )

    def colour(self, model: str) -> str:
        """By alphabetical order, so that a change of rank changes no colour."""
        names = sorted(self.tables["ladder"].model)
        return "black" if model == AVERAGE else PALETTE[names.index(model) % len(PALETTE)]

    def rows(self, table: str, **equal: Any) -> pd.DataFrame:
        """The rows of a table whose columns have these values."""
        found = self.tables.get(table, pd.DataFrame(columns=list(equal)))
        for column, value in equal.items():
            found = found[found[column] == value]
        return found


def panels(count: int, columns: int, height: float = 2.2) -> tuple[Figure, list[Any]]:
    """A figure with this many axes."""
    columns = min(columns, count)
    rows = -(-count // columns)
    figure = Figure(figsize=(WIDTH, height * rows + 0.4), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, i + 1) for i in range(count)]


def short(name: str, length: int = 28) -> str:
    """A name that fits beside an axis."""
    return name if len(name) <= length else name[: length - 1] + "…"


def legend(figure: Figure, entries: Iterable[tuple[Any, str]]) -> None:
    """One legend above all panels."""
    handles, labels = zip(*entries, strict=True)
    figure.legend(
        handles,
        [" " + short(label) for label in labels],
        loc="outside upper center",
        ncols=min(len(labels), 5),
    )


def log_x(axes: Any, low: float, high: float) -> None:
    """A logarithmic x axis with plain labels."""
    axes.set(xscale="log", xlim=(low, high))
    decades = np.arange(np.ceil(np.log10(low) - 1e-9), np.log10(high) + 1e-9)
    ticks = (
        np.outer(10.0**decades, [1, 3]).ravel()
        if len(decades) < 3
        else 10.0 ** decades[:: 1 + len(decades) // 5]
    )
    ticks = ticks[(low * 0.999 <= ticks) & (ticks <= high)]
    axes.set_xticks(ticks, [f"{tick:.3g}" for tick in ticks])
    axes.set_xticks([], minor=True)
