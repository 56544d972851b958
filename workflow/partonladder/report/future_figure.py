"""The figure of the future tests."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from .style import PALETTE, WIDTH, add_axes, column_figure, legend, log_x, short

# Each kind of errors, with its words, its colour and its place within a row.
ERRORS = {
    "stated": ("errors as stated", PALETTE[1], 0.12),
    "tolerance": ("with the earlier data's tolerance", PALETTE[0], -0.12),
}
ROW = 0.17  # inches


def _draw_chi2(ax: Axes, rows: pd.DataFrame) -> None:
    names = list(rows.experiment.unique())
    chi2 = rows.chi2_per_point_with_pdf.clip(lower=0.01)
    for errors, (_, colour, offset) in ERRORS.items():
        own = rows.errors == errors
        places = rows.experiment[own].map(names.index) + offset
        ax.plot(chi2[own], places, "o", ms=3.5, color=colour)
    ax.axvline(1, color="0.6", lw=0.8)
    log_x(ax, np.nanmin([0.5, chi2.min()]) / 1.2, np.nanmax([2, chi2.max()]) * 1.2, most=7)
    ax.set_yticks(range(len(names)), [short(name) for name in names])
    ax.set(ylim=(len(names) - 0.4, -0.6), xlabel="χ²/N of the later data, with the band's errors")


def _draw_coverage(ax: Axes, rows: pd.DataFrame) -> None:
    for place, level in enumerate((68, 95)):
        ax.hlines(level / 100, place - 0.35, place + 0.35, color="0.6", lw=0.8)
        for errors, (_, colour, offset) in ERRORS.items():
            held = rows[f"coverage{level}"][rows.errors == errors].max()  # one row has it
            ax.plot(place - offset, held, "o", ms=4, color=colour)
    ax.set_xticks([0, 1], ["68% band", "95% band"])
    ax.set(ylim=(-0.03, 1.03), ylabel="holds the final median")


def future_figure(table: pd.DataFrame) -> Figure:
    """From future.csv, with a row of panels for each earlier part."""
    parts = list(table.groupby("part", sort=False))
    heights = [max(0.6 + ROW * rows.experiment.nunique(), 1.7) for _, rows in parts]
    figure = column_figure(sum(heights) + 0.3, WIDTH)
    grid = figure.add_gridspec(len(parts), 2, height_ratios=heights, width_ratios=[2, 1])
    for place, (part, rows) in enumerate(parts):
        ax = add_axes(figure, grid[place, 0])
        _draw_chi2(ax, rows)
        ax.set_title(f"fitted: {short(str(part), 50)} (T = {rows.tolerance.max():g})")
        _draw_coverage(add_axes(figure, grid[place, 1]), rows)
    marks = [
        (Line2D([], [], marker="o", ms=4, lw=0, color=c), words) for words, c, _ in ERRORS.values()
    ]
    legend(figure, marks)
    return figure
