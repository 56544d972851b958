"""Medians and 68% bands of any quantity, for several models and other sets together."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ..ranking.average import AVERAGE
from ..results.reader import Results
from .style import colour_of

LINES = ["median", "lo68", "hi68"]
OTHER_SETS = ("#555555", "#AA4499", "#997700", "#225555")
LINE_OF_SETS = (0, (4, 1.5))
FARTHEST_RATIO = 4.0  # from 1


@dataclass(frozen=True)
class Curves:
    """Each table has the columns x and `LINES`, at the same x. The first model's band is filled."""

    models: Mapping[str, pd.DataFrame]
    sets: Mapping[str, pd.DataFrame]  # those of `bands.compare`

    @property
    def first(self) -> pd.DataFrame:
        """The filled band."""
        return next(iter(self.models.values()))

    def _each(self, change: Callable[[pd.DataFrame], pd.DataFrame]) -> Self:
        return type(self)(
            {name: change(band) for name, band in self.models.items()},
            {name: change(band) for name, band in self.sets.items()},
        )

    def between(self, low: float, high: float) -> Self:
        """Only this range of x."""
        return self._each(lambda band: band[band.x.between(low, high)])

    def longest_stretch(self, wanted: pd.Series) -> Self:
        """Of the filled band's rows for which this is true."""
        stretches = (~wanted).cumsum()[wanted]
        x = self.first.x[wanted][stretches == stretches.mode().min()]
        return self.between(x.min(), x.max())

    def where_measured(self) -> Self:
        """Where the filled band is above zero, and narrower than ±100%.

        Elsewhere a ratio to it diverges, and would have to be cut off.
        """
        band = self.first
        return self.longest_stretch((band.hi68 - band.lo68 < 2 * band["median"]) & (band.lo68 > 0))

    def relative(self) -> Self:
        """Over the filled band's median. Another band ends where it would flatten the rest."""
        unit = self.first["median"].to_numpy()

        def ratio(band: pd.DataFrame) -> pd.DataFrame:
            lines = band[LINES].div(unit, axis=0)
            lines[((lines - 1).abs() > FARTHEST_RATIO).any(axis=1)] = np.nan
            return band.assign(**lines)

        return self._each(ratio)


def colours(results: Results, curves: Curves) -> dict[str, str]:
    """Of its models."""
    return {model: colour_of(results, model) for model in curves.models}


def draw(ax: Axes, curves: Curves, colour: Mapping[str, str]) -> list[tuple[Any, str]]:
    """Returns the legend's entries."""
    entries: list[tuple[Any, str]] = []
    for model, band in curves.models.items():
        on_top = 3 if model == AVERAGE else 2
        (line,) = ax.plot(band.x, band["median"], color=colour[model], lw=0.9, zorder=on_top)
        line.set_label(model)
        if entries:
            _draw_edges(ax, band, colour[model])
            entries.append((line, model))
        else:
            fill = ax.fill_between(band.x, band.lo68, band.hi68, color=colour[model], alpha=0.2)
            fill.set_linewidth(0)
            entries.append(((fill, line), model))
    for place, (name, band) in enumerate(curves.sets.items()):
        shade = OTHER_SETS[place % len(OTHER_SETS)]
        (line,) = ax.plot(band.x, band["median"], color=shade, lw=0.9, ls=LINE_OF_SETS, label=name)
        _draw_edges(ax, band, shade)
        entries.append((line, name))
    return entries


def _draw_edges(ax: Axes, band: pd.DataFrame, colour: str) -> None:
    """As one line with a break."""
    x = np.r_[band.x, np.nan, band.x]
    ax.plot(x, np.r_[band.lo68, np.nan, band.hi68], color=colour, lw=0.6, ls=":")
