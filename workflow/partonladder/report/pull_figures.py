"""Figures of what pulls what."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from ..errors import InputError
from ..names import choose
from ..results.reader import Results
from . import style
from .selection import known_model
from .style import FLAVOUR_LABELS, PALETTE, styled

FLAVOURS = ("g", "uv", "dv", "ubar", "dbar", "s")
MOST_NAMED = 8  # datasets
FARTHEST = 5.0  # σ: the last bins hold all that lie beyond


def _draw_sensitivities(ax: Axes, rows: pd.DataFrame, colours: dict[str, str]) -> None:
    curves = {name: own[["x", "sensitivity"]].to_numpy() for name, own in rows.groupby("dataset")}
    others = [curve for name, curve in curves.items() if name not in colours]
    ax.add_collection(LineCollection(others, color="0.8", lw=0.5))
    ax.axhline(0, color="0.5", lw=0.5)
    for name, colour in colours.items():
        ax.plot(*curves[name].T, color=colour, label=name)
    style.log_x(ax, rows.x.min() * 0.99, rows.x.max() * 1.01, most=4)
    ax.locator_params(axis="y", nbins=5)
    ax.set_xlabel("x")


@styled
def sensitivities(
    results: Results, flavours: Sequence[str] | str = FLAVOURS, q: float | None = None
) -> list[Axes]:
    """The change in each dataset's χ² when a PDF rises by 1σ, at q0 or at one of `bands.q`."""
    if not results.has("sensitivities"):
        raise InputError("these results hold no sensitivities")
    table = results.table("sensitivities")
    rows = table[np.isclose(table.q, q or table.q.min())]
    if rows.empty:
        raise InputError(f"q must be one of {', '.join(f'{each:g}' for each in table.q.unique())}")
    asked = [flavours] if isinstance(flavours, str) else flavours
    shown = [choose("flavour", name, rows.flavour.unique()) for name in asked]
    rows = rows[rows.flavour.isin(shown)]
    strongest = rows.sensitivity.abs().groupby(rows.dataset).max().nlargest(MOST_NAMED).index
    colours = dict(zip(strongest, PALETTE, strict=False))
    figure, axes = style.panels(len(shown), 2, 1.4 if shown[1:] else 2.6, style.COLUMN)
    for place, (ax, flavour) in enumerate(zip(axes, shown, strict=True)):
        _draw_sensitivities(ax, rows[rows.flavour == flavour], colours)
        ax.set_title(f"{FLAVOUR_LABELS.get(flavour, flavour)} at {rows.q.iloc[0]:g} GeV")
        ax.set_ylabel("Δχ²" if place % 2 == 0 else "")
    style.legend(figure, [(Line2D([], [], color=c), results.titles[n]) for n, c in colours.items()])
    return axes


@styled
def pulls(results: Results) -> list[Axes]:
    """Histograms of the points' pulls and of the systematics', each with the unit Gaussian."""
    found = {"points": results.rows("predictions", model=known_model(results, None)).pull}
    if results.has("nuisances"):
        found["systematics"] = results.table("nuisances").pull
    _, axes = style.panels(len(found), 2, height=1.4, width=style.COLUMN)
    edges = np.linspace(-FARTHEST, FARTHEST, 26)
    smooth = np.linspace(-FARTHEST, FARTHEST, 401)
    floor = 0.5  # below a count of one
    for ax, (name, values) in zip(axes, found.items(), strict=True):
        counts, _ = np.histogram(values.clip(-FARTHEST, FARTHEST), edges)
        height = len(values) * np.diff(edges)[0] / np.sqrt(2 * np.pi)
        ax.set_yscale("log")
        ax.stairs(counts, edges, baseline=floor, fill=True, color=PALETTE[0], alpha=0.5)
        expected = height * np.exp(-(smooth**2) / 2)
        ax.plot(smooth, np.where(expected > floor, expected, np.nan), color="black", lw=0.7)
        top = 2 * max(counts.max(), height)
        ax.set(xlabel="pull", title=name, ylim=(floor, top), xticks=[-3, 0, 3])
        style.log_ticks(ax.yaxis, 1, top, most=4)
    axes[0].set_ylabel("count")
    return axes
