"""Figures of the ladder, and of each model's certificate."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from ..errors import InputError
from ..results.reader import Results
from . import style
from .gaps import gap_axis
from .selection import ranked_models
from .style import FLAVOUR_LABELS, add_axes, colour_of, legend, shade_one_sigma, styled


@styled
def ladder(results: Results) -> tuple[Axes, Axes]:
    """Each gap in ln Z with its split into fit and Occam terms, and against parameter count."""
    ranked = ranked_models(results)
    gap = ranked.delta_log_z.to_numpy(float)
    error = ranked.log_z_err.to_numpy(float)
    # ln G counts where covariances differ.
    peaks = (ranked.log_l_max + ranked.log_g).to_numpy(float)
    fit = peaks - peaks[0]
    occam = gap - fit

    labels, row_height = style.row_labels(ranked.model)
    heights = [0.3 + row_height * len(ranked), 1.2]
    figure = style.column_figure(sum(heights) + 0.9)
    grid = figure.add_gridspec(2, 1, height_ratios=heights)
    by_model = add_axes(figure, grid[0])
    by_size = add_axes(figure, grid[1])
    rungs = -np.arange(len(ranked))  # the best on top
    colours = [colour_of(results, model) for model in ranked.model]
    fit_bars = by_model.barh(rungs + 0.19, fit, 0.38, color="0.55")
    occam_bars = by_model.barh(rungs - 0.19, occam, 0.38, color="0.83")
    by_model.axvline(0, color="0.4", lw=0.5, zorder=1)
    by_model.hlines(rungs, gap - error, gap + error, color=colours, lw=0.8)
    by_size.vlines(ranked.n_params, gap - error, gap + error, color=colours, lw=0.8)
    for ax, x, y in ((by_model, gap, rungs), (by_size, ranked.n_params, gap)):
        ax.scatter(x, y, s=18, c=colours, edgecolors="black", linewidths=0.3, zorder=3)

    by_model.set_yticks(rungs, labels)
    by_model.set(xlabel="Δln Z", ylim=(0.4 - len(ranked), 0.6))
    by_size.set(xlabel="free parameters", ylabel="Δln Z")
    by_size.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
    gap_axis(by_model, "x", np.r_[fit, occam, gap])
    gap_axis(by_size, "y", gap)
    total = Line2D([], [], ls="", marker="o", ms=4, color="black")
    legend(figure, [(total, "total"), (fit_bars, "best fit"), (occam_bars, "Occam term")])
    return by_model, by_size


def _draw_pulls(ax: Axes, pulls: list[float], colour: str) -> None:
    shade_one_sigma(ax)
    ax.plot(np.arange(1, len(pulls) + 1), pulls, "o", color=colour, ms=2.5)
    ax.set(xlabel="pseudo-experiment", ylabel="pull of the best χ²")
    ax.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    ax.locator_params(axis="y", nbins=4)


def _draw_coverage(ax: Axes, gates: pd.DataFrame, colour: str) -> None:
    for level, marker, offset in ((68, "o", -0.1), (95, "s", 0.1)):
        # The gate coverage68_g is the gluon's, and coverage68 is over all flavours.
        rows = gates[gates.gate.str.startswith(f"coverage{level}")]
        places = np.arange(len(rows)) + offset
        errors = rows.error.astype(float).fillna(0)
        ax.axhline(level / 100, color="0.6", lw=0.6)
        ax.errorbar(places, rows.value, errors, fmt=marker, color=colour, ms=2.5, lw=0.7)
    flavours = [gate.partition("_")[2] or "all" for gate in rows.gate]
    labels = [FLAVOUR_LABELS.get(name, name) for name in flavours]
    ax.set_xticks(range(len(rows)), labels, va="baseline")
    ax.tick_params(axis="x", pad=9)
    ax.set(ylabel="coverage", ylim=(0, 1.1), yticks=[0, 0.68, 0.95])


def _draw_ranks(ax: Axes, ranks: list[float], colour: str, dashes: str) -> Line2D:
    """Their cumulative distribution. Calibrated ranks are uniform, and follow the diagonal."""
    shares = np.arange(len(ranks) + 1) / len(ranks)
    (line,) = ax.step([0, *sorted(ranks), 1], [*shares, 1], where="post", color=colour, ls=dashes)
    return line


@styled
def certificate(results: Results, model: str) -> list[Axes]:
    """L1 pulls, the calibration curves and coverage by flavour."""
    calibration = results.rows("calibration", model=model)
    if calibration.empty:
        raise InputError(f"these results hold no closure fits of {model}")
    colour = colour_of(results, model)
    figure = style.column_figure(2.7)
    grid = figure.add_gridspec(2, 2, height_ratios=[4, 3])
    pulls, ranks, coverage = (add_axes(figure, cell) for cell in (grid[0], grid[1], grid[1, :]))
    _draw_pulls(pulls, list(calibration.pull), colour)
    _draw_coverage(coverage, results.rows("certificates", model=model), colour)
    ranks.plot([0, 1], [0, 1], color="0.6", lw=0.6)
    tarp_line = _draw_ranks(ranks, list(calibration.tarp), colour, "-")
    log_l_line = _draw_ranks(ranks, list(calibration["rank"]), colour, ":")
    ranks.set(xlabel="credibility", ylabel="truths within it", xticks=[0, 0.5, 1])
    ranks.set_yticks([0, 0.5, 1])
    legend(figure, [(tarp_line, "in the parameters"), (log_l_line, "in the likelihood")])
    return figure.axes
