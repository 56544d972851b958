"""Figures of one model's parameters."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ..errors import InputError
from ..forms.priors import Bounded, parse
from ..inference.quantiles import LEVELS
from ..names import choose
from ..results.reader import Results
from . import style
from .selection import known_model
from .style import SMALL_TYPE, colour_of, short, styled

ROW_HEIGHT = 0.125  # inches
NORMAL_REACH = 3.0  # standard deviations, for which a normal prior is drawn
DECIDED = 0.5  # the data decide a parameter if they halve its prior's 68% range
MOST_IN_A_CORNER = 4


def _columns(rows: pd.DataFrame, label: str, most: int) -> Iterator[tuple[Axes, pd.DataFrame]]:
    """Axes with a line for each parameter, from 0 downwards, and the rows that each is to show."""
    columns = min(1 if len(rows) <= 16 else 2, most)
    lines = math.ceil(len(rows) / columns)
    figure, axes = style.panels(columns, columns, ROW_HEIGHT * lines + 0.1, style.COLUMN)
    figure.supxlabel(label)
    for column, ax in enumerate(axes):
        own = rows[column * lines : (column + 1) * lines]
        ax.set_yticks(-np.arange(len(own)), [short(str(name), 16) for name in own.parameter])
        ax.tick_params(axis="y", length=0)
        ax.set_ylim(0.3 - lines, 0.7)
        yield ax, own


def _with_priors(results: Results, model: str) -> pd.DataFrame:
    """A row for each parameter, with its prior's range and the share of it that the data leave."""
    rows = results.rows("parameters", model=known_model(results, model))
    if rows.empty:
        raise InputError("only a model has parameters, and not the average")
    stated = results.manifest["models"][model]["recipe"]["prior"]
    figures = []
    for name in rows.parameter:
        marginal = parse(name, stated[name])
        assert not isinstance(marginal, float)
        reach = 8.0 if isinstance(marginal, Bounded) else NORMAL_REACH
        figures.append(marginal.at(np.array([-reach, -1, 1, reach])))
    low, lo68, hi68, high = np.transpose(figures)
    return rows.assign(
        low=np.minimum(low, rows.lo95),
        high=np.maximum(high, rows.hi95),
        left=(rows.hi68 - rows.lo68) / (hi68 - lo68),
    )


def _with_error(value: float, error: float) -> str:
    """To the error's first two digits."""
    decimals = int(np.clip(1 - np.floor(np.log10(max(error, 1e-300))), 0, 5))
    return f"{value:z.{decimals}f} ± {error:.{decimals}f}"


@styled
def parameters(results: Results, model: str) -> list[Axes]:
    """Each parameter's median and its 68% and 95% ranges, on a line that spans its prior."""
    rows = _with_priors(results, model)
    colour = colour_of(results, model)
    for ax, own in _columns(rows, "each between the two values at its ends", most=1):
        lines = -np.arange(len(own))
        at = {key: (own[key] - own.low) / (own.high - own.low) for key in LEVELS}
        ax.hlines(lines, 0, 1, color="0.85", lw=5)
        ax.hlines(lines, at["lo95"], at["hi95"], color=colour, lw=1.2)
        ax.hlines(lines, at["lo68"], at["hi68"], color=colour, lw=5)
        ax.plot(at["median"], lines, "|", color="black", ms=5, mew=0.7)
        for wall, place, marker in (("low", 0, ">"), ("high", 1, "<")):
            pressed = -np.flatnonzero(own.wall == wall)
            ax.plot(np.full(len(pressed), place), pressed, marker, color="black", ms=3)
        for line, row in zip(lines.tolist(), own.itertuples(), strict=True):
            ends = round(row.low, 10) + 0.0, round(row.high, 10) + 0.0
            ax.text(
                -0.04, line, f"{ends[0]:.3g}", ha="right", va="center", size=SMALL_TYPE, color="0.4"
            )
            ax.text(1.04, line, f"{ends[1]:.3g}", va="center", size=SMALL_TYPE, color="0.4")
            value = _with_error(row.median, (row.hi68 - row.lo68) / 2)
            ax.text(2.8, line, value, ha="right", va="center", size=SMALL_TYPE)
        ax.set(xlim=(-0.45, 2.84), xticks=[])
    return ax.figure.axes


@styled
def corner(results: Results, model: str, names: list[str] | None = None) -> list[Axes]:
    """The joint posterior of these parameters, or else of the few that the data decide best."""
    rows = _with_priors(results, model).set_index("parameter")
    if names is None:
        names = list(rows[rows.left < DECIDED].left.nsmallest(MOST_IN_A_CORNER).index)
    names = [choose("parameter", name, rows.index) for name in names]
    if not names:
        raise InputError(f"the data halve the prior's range of no parameter of {model}")
    draws = results.fit(model).draws()[names]
    limits = draws.quantile([0.002, 0.998])  # a few far draws would leave the panels empty
    draws = draws.where(draws.ge(limits.iloc[0]) & draws.le(limits.iloc[1]))
    colour = colour_of(results, model)
    size = style.COLUMN * max(len(names) / MOST_IN_A_CORNER, 1)
    figure = style.column_figure(size, size)
    grid = figure.add_gridspec(len(names), len(names))
    for row, column in np.transpose(np.tril_indices(len(names))).tolist():
        ax = style.add_axes(figure, grid[row, column])
        along, up = names[column], names[row]
        if row == column:
            counts, edges = np.histogram(draws[along].dropna(), 20, tuple(limits[along]))
            ax.stairs(counts, edges, fill=True, color=colour, alpha=0.6)
            ax.set_yticks([])
        else:
            ax.plot(draws[along], draws[up], ".", color=colour, ms=1.5, mew=0, rasterized=True)
            ax.set(ylim=limits[up], ylabel="" if column else short(up, 12))
            ax.yaxis.set_major_locator(MaxNLocator(3, prune="both"))
        is_last = row == len(names) - 1
        ax.set(xlim=limits[along], xlabel=short(along, 12) if is_last else "")
        ax.xaxis.set_major_locator(MaxNLocator(3, prune="both"))
        ax.tick_params(labelbottom=is_last, labelleft=not column)
        ax.tick_params(axis="x", labelrotation=90)
    return figure.axes


@styled
def inclusion(results: Results, model: str) -> list[Axes]:
    """The probability that the data need each candidate of the model reduction."""
    rows = results.rows("inclusion", model=known_model(results, model))
    if rows.empty:
        raise InputError(f"{model} has no parameters that model reduction could switch off")
    colour = colour_of(results, model)
    for ax, own in _columns(rows, "probability that the data need it", most=2):
        ax.hlines(-np.arange(len(own)), 0, own.inclusion, color=colour, lw=5)
        ax.axvline(0.5, color="0.4", lw=0.6)  # the probability before the data
        ax.set_xticks([0, 0.5, 1], ["0", "0.5", "1"])
        ax.set_xlim(0, 1)
    return ax.figure.axes
