"""Figures of how far the average's band can be believed."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import BoundaryNorm

from ..errors import InputError
from ..ranking.average import AVERAGE
from ..results.reader import Results
from . import style
from .pdf_figures import IN_PAIRS, at_scale
from .selection import known_model
from .style import FLAVOUR_LABELS, colour_of, short, styled

ROW_HEIGHT = 0.14  # inches
SHARES = (0, 0.02, 0.05, 0.1, 0.25, 0.5, 0.75, 1)


def _draw_coverage(ax: Axes, rows: pd.DataFrame, level: int, colours: list[str]) -> None:
    places = -np.arange(len(rows))
    coverage = rows[f"coverage{level}"]
    error = rows[f"coverage{level}_err"].fillna(0)
    faces = np.where(rows.weight > 0, colours, "white")
    ax.axvline(level / 100, color="0.6", lw=0.8, zorder=0)
    ax.hlines(places, coverage - error, coverage + error, color=colours, lw=0.7, zorder=1)
    ax.scatter(coverage, places, 12, faces, edgecolors=colours, linewidths=0.7, zorder=2)
    ax.set_xticks([0, 0.5, 1], ["0", "0.5", "1"])
    ax.set(xlim=(-0.06, 1.08), ylim=(0.4 - len(rows), 0.6), yticks=[])


@styled
def foreign_coverage(results: Results) -> list[Axes]:
    """How often the 68% and 95% bands held a foreign truth: by model, and by flavour."""
    overall = results.rows("foreign_truths", flavour="all")
    if overall.empty:
        raise InputError("this run planted no foreign truths")
    overall = overall.iloc[np.argsort(overall.model != AVERAGE, kind="stable")]
    first = overall.model.iloc[0]
    flavours = results.rows("foreign_truths", model=first).query("flavour != 'all'")
    names, row_height = style.row_labels(overall.model)
    parts = [
        (overall, names),
        (flavours, [f"{short(first, 18)}, {FLAVOUR_LABELS.get(f, f)}" for f in flavours.flavour]),
    ]
    heights = [row_height * len(overall), ROW_HEIGHT * len(flavours)]
    figure = style.column_figure(0.65 + sum(heights))
    grid = figure.add_gridspec(2, 2, height_ratios=heights)
    for row, (rows, labels) in enumerate(parts):
        colours = [colour_of(results, model) for model in rows.model]
        for column, level in enumerate((68, 95)):
            ax = style.add_axes(figure, grid[row, column])
            _draw_coverage(ax, rows, level, colours)
            if not column:
                ax.set_yticks(-np.arange(len(rows)), labels)
            if not row:
                ax.set_title(f"{level}% band")
                ax.tick_params(labelbottom=False)
    label = f"share of x with the truth inside, at Q = {at_scale(results, None).q.iloc[0]:g} GeV"
    figure.supxlabel(label)
    return figure.axes


def _share_map(results: Results, average: pd.DataFrame, label: str, ax: Axes | None) -> Axes:
    """The column `share`, by flavour and x."""
    shares = average.pivot(index="flavour", columns="x", values="share")
    shares = shares.loc[[name for name in reversed(IN_PAIRS) if name in shares.index]]
    x = shares.columns.to_numpy(float)
    edges = np.r_[x[0], np.sqrt(x[1:] * x[:-1]), x[-1]]
    ax = style.own_or_new(ax, height=0.95 + ROW_HEIGHT * len(shares))
    rows = np.arange(len(shares) + 1) - 0.5
    norm = BoundaryNorm(SHARES, 200, clip=True)  # the darkest colours would hide the lines
    mesh = ax.pcolormesh(edges, rows, shares.to_numpy(), cmap="YlOrRd", norm=norm)
    mesh.set_edgecolor("face")  # or PDF viewers show seams
    mesh.set_linewidth(0.2)
    style.log_x(ax, x[0], 1, most=7)
    for end in results.x_range:
        ax.axvline(end, color="black", lw=0.7, ls="--")
    ax.set_yticks(range(len(shares)), [FLAVOUR_LABELS.get(name, name) for name in shares.index])
    ax.set_xlabel("x")
    bar = ax.figure.colorbar(mesh, ax=ax, location="top", aspect=35, pad=0.02)
    top = "≥1" if (shares > 1).any(axis=None) else "1"
    bar.set_ticks(SHARES, labels=[*(f"{share:g}" for share in SHARES[:-1]), top])
    bar.set_label(f"{label} at Q = {average.q.iloc[0]:g} GeV")
    bar.ax.tick_params(labelsize=style.SMALL_TYPE, length=2, pad=1)
    return ax


def _average(results: Results, q: float | None) -> pd.DataFrame:
    bands = at_scale(results, q)
    return bands[bands.model == known_model(results, AVERAGE)]


@styled
def prior_share(results: Results, ax: Axes | None = None) -> Axes:
    """The width of the average's band over the width that its priors give alone."""
    average = _average(results, None)
    if average.prior_share.isna().all():
        raise InputError("these results do not hold the prior's share")
    return _share_map(results, average.assign(share=average.prior_share), "band / prior's band", ax)


@styled
def between_share(results: Results, q: float | None = None, ax: Axes | None = None) -> Axes:
    """How much of the average's variance comes from the choice of model."""
    average = _average(results, q)
    share = average.var_between / (average.var_between + average.var_within)
    return _share_map(results, average.assign(share=share), "share between models", ax)


@styled
def tolerance(results: Results, ax: Axes | None = None) -> Axes:
    """The evidence for each tolerance T, against the errors as stated."""
    scan = results.table("tolerance")
    chosen = scan[scan.chosen]
    ax = style.own_or_new(ax, height=1.9)
    ax.axhline(0, color="0.6", lw=0.6)
    ax.plot(scan.tolerance, scan.delta_log_z, color="black")
    ax.plot(chosen.tolerance, chosen.delta_log_z, "o", color=style.PALETTE[1], ms=4, clip_on=False)
    style.log_x(ax, 1, scan.tolerance.max(), most=7)
    ax.set(xlabel="tolerance T", ylabel="Δln Z")
    return ax
