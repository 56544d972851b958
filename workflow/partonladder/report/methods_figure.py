"""The figure of the methods study: each method's band, and how often it holds the truth."""

from collections.abc import Mapping
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ..ranking.average import AVERAGE
from .style import FLAVOUR_LABELS, PALETTE, WIDTH, add_axes, column_figure, legend, log_x

FLAVOURS = ("g", "uv", "dv", "ubar", "dbar", "s")
ENSEMBLES = {"closure": "truths from the prior", "foreign": "foreign truths"}


def _draw_bands(ax: Axes, rows: pd.DataFrame, colours: Mapping[str, str]) -> None:
    """68% bands about the first method's median, in units of its half-width."""
    first = rows[rows.method == next(iter(colours))]
    unit = ((first.hi68 - first.lo68) / 2).replace(0, np.nan).to_numpy()
    for place, (method, colour) in enumerate(colours.items()):
        band = rows[rows.method == method]
        edges = (band[["lo68", "hi68"]].to_numpy().T - first["median"].to_numpy()) / unit
        if place:
            ax.plot(band.x, edges.T, color=colour, lw=0.9)
        else:
            ax.fill_between(band.x, *edges, color=colour, alpha=0.25, linewidth=0)
    log_x(ax, rows.x.min() * 0.99, rows.x.max() * 1.01)
    ax.set_xlabel("x")


def _draw_coverage(ax: Axes, rows: pd.DataFrame, colours: Mapping[str, str]) -> None:
    """The 68% bands' on the left and the 95% bands' on the right, each with its aim."""
    offsets = dict(zip(colours, np.linspace(-0.3, 0.3, len(colours)), strict=True))
    for place, level in enumerate((68, 95)):
        ax.hlines(level / 100, place - 0.42, place + 0.42, color="0.6", lw=0.8)
        for _, row in rows.iterrows():
            ax.errorbar(
                place + offsets[row.method],
                row[f"coverage{level}"],
                row[f"coverage{level}_err"],
                fmt="o",
                ms=4,
                lw=0.8,
                color=colours[row.method],
            )
    ax.set_xticks([0, 1], ["68% band", "95% band"])
    ax.set(ylim=(-0.03, 1.03), ylabel="holds the truth")


def methods_figure(coverage: pd.DataFrame, bands: pd.DataFrame) -> Figure:
    """From methods.csv and methods_bands.csv."""
    colours = dict(zip(bands.method.unique(), cycle(PALETTE)))
    if AVERAGE in colours:
        colours[AVERAGE] = "black"
    figure = column_figure(5.4, WIDTH)
    grid = figure.add_gridspec(3, 6)
    for place, flavour in enumerate(FLAVOURS):
        row, column = divmod(place, 3)
        ax = add_axes(figure, grid[row, 2 * column : 2 * column + 2])
        _draw_bands(ax, bands[bands.in_data_range & (bands.flavour == flavour)], colours)
        ax.set_title(FLAVOUR_LABELS.get(flavour, flavour))
        if not column:
            ax.set_ylabel("68% band, in Bayesian σ")
    overall = coverage[coverage.flavour == "all"]
    for place, (ensemble, rows) in enumerate(overall.groupby("truths")):
        ax = add_axes(figure, grid[2, 3 * place : 3 * place + 3])
        _draw_coverage(ax, rows, colours)
        ax.set_title(ENSEMBLES[str(ensemble)])
    legend(figure, [(Line2D([], [], color=colour), method) for method, colour in colours.items()])
    return figure
