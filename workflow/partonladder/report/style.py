"""One colour-blind-safe style for a journal's column, in which a model keeps its colour."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, TypeVar

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from ..errors import unknown
from ..ranking.average import AVERAGE
from ..results.reader import Results

# Okabe and Ito's palette, then colours from Tol's.
PALETTE = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"),
    *("#332288", "#882255", "#999933", "#44AA99", "#AA4499", "#117733"),
    *("#CC6677", "#6699CC", "#997700", "#EE3377", "#225555", "#663333", "#777777", "#CC3311"),
)
SMALL_TYPE = 7  # points; nothing is smaller
STYLE: dict[Any, Any] = {
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.labelsize": 8,
    "figure.labelsize": 8,
    "axes.labelpad": 2,
    "axes.linewidth": 0.6,
    "axes.titley": 1.0,  # to place a title by itself, matplotlib would measure every tick
    "axes.titlepad": 3,
    "axes.formatter.useoffset": False,
    "lines.linewidth": 1.0,
    "legend.fontsize": SMALL_TYPE,
    "legend.frameon": False,
    "legend.handlelength": 1.6,
    "legend.handletextpad": 0.2,
    "legend.columnspacing": 1.0,
    "legend.labelspacing": 0.25,
    "legend.borderaxespad": 0.1,
    "figure.constrained_layout.h_pad": 0.025,
    "figure.constrained_layout.w_pad": 0.035,
    "pdf.fonttype": 42,  # TrueType, since journals often refuse the default Type 3
}
# For whole pages.
RC: dict[Any, Any] = STYLE | {
    # A user's matplotlibrc must not bring a layout engine back once a figure is laid out.
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "text.parse_math": False,  # users' names stay text
}
# In inches: one column of a journal, and both.
COLUMN = 8.6 / 2.54
WIDTH = 17.8 / 2.54
CHARACTER = 0.062  # the width of one in small type, on the generous side
FLAVOUR_LABELS = {"ubar": "ū", "dbar": "d̄", "sbar": "s̄", "cbar": "c̄", "uv": "uᵥ", "dv": "dᵥ"}
NO_DATA_COLOUR = "#F6F0DC"
SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")

Scale = Literal["log", "linear"]
Drawing = TypeVar("Drawing", bound=Callable[..., Any])


def styled(function: Drawing) -> Drawing:
    """It draws in our style, and leaves matplotlib's settings as they were."""
    return matplotlib.rc_context(STYLE)(function)


def colour_of(results: Results, model: str) -> str:
    """By name, those that may be averaged first, so that a change of rank changes no colour."""
    if model == AVERAGE:
        return "black"
    ladder = results.table("ladder")
    in_order = sorted(zip(ladder.prior_weight == 0, ladder.model, strict=True))
    place = [name for _, name in in_order].index(model)
    return PALETTE[place % len(PALETTE)]


def column_figure(height: float, width: float = COLUMN) -> Figure:
    """An empty one. Sizes are in inches."""
    return Figure(figsize=(width, height), layout="constrained")


def add_axes(figure: Figure, *place: Any, **options: Any) -> Axes:
    """As `Figure.add_subplot`. Ticks are made late, so their style must be set on the axes."""
    ax = figure.add_subplot(*place, **options)
    ax.tick_params(labelsize=SMALL_TYPE, length=2.5, width=0.6, pad=2)
    ax.tick_params(which="minor", length=1.4, width=0.4)
    return ax


def own_or_new(ax: Axes | None, height: float = 2.6) -> Axes:
    """The caller's axes, or the only ones of a new figure."""
    return ax or add_axes(column_figure(height))


def panels(
    count: int, columns: int, height: float = 1.8, width: float = WIDTH
) -> tuple[Figure, list[Axes]]:
    """A figure with this many axes. `height` is one row's, in inches."""
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    figure = column_figure(height * rows + 0.4, width)
    grid = figure.add_gridspec(rows, columns)
    return figure, [add_axes(figure, grid[i]) for i in range(count)]


def short(name: str, length: int = 28) -> str:
    """A user's name that fits beside an axis, and is not taken for a formula."""
    if len(name) > length:  # names of one family often differ only in their ends
        name = name[: length // 2] + "…" + name[-((length - 1) // 2) :]
    return name.replace("$", r"\$") if matplotlib.rcParams["text.parse_math"] else name


def row_labels(names: Iterable[str], length: int = 20) -> tuple[list[str], float]:
    """Names for the rows of a figure, in two lines if need be, and a row's height in inches."""
    labels = []
    for name in names:
        breaks = [i + 1 for i, letter in enumerate(name[:length]) if letter in "_ -"]
        even = min(breaks, key=lambda end: abs(2 * end - len(name)), default=length)
        end = even if len(name) > length else length
        labels.append(f"{short(name[:end], length)}\n{short(name[end:], length)}".strip())
    return labels, 0.27 if any("\n" in label for label in labels) else 0.16


def _legend_arguments(entries: Iterable[tuple[Any, str]], width: float) -> dict[str, Any]:
    """With as many columns as fit in this width."""
    handles, names = zip(*entries, strict=True)
    # matplotlib takes a label that starts with an underscore to be hidden.
    labels = [" " + short(name, 40) for name in names]

    def needed(columns: int) -> float:
        lengths = np.array_split([len(label) for label in labels], columns)
        return float(sum(0.27 + CHARACTER * column.max() for column in lengths))

    fitting = [columns for columns in range(1, len(labels) + 1) if needed(columns) <= width]
    rows = math.ceil(len(labels) / max(fitting, default=1))
    return {"handles": handles, "labels": labels, "ncols": math.ceil(len(labels) / rows)}


def legend(figure: Figure, entries: Iterable[tuple[Any, str]]) -> None:
    """One legend above all panels, from pairs of a drawn thing and its label."""
    figure.legend(loc="outside upper center", **_legend_arguments(entries, figure.get_figwidth()))


def legend_above(ax: Axes, entries: Iterable[tuple[Any, str]]) -> None:
    """The same above one panel, where it hides no curve."""
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), **_legend_arguments(entries, COLUMN - 0.55))


def shade_one_sigma(ax: Axes) -> None:
    """The band in which 68% of pulls should lie."""
    ax.axhspan(-1, 1, color="0.92", lw=0)


def power(base: int, exponent: int) -> str:
    """In plain text, since matplotlib's formulas are slow and bring more fonts."""
    return f"{base}{str(exponent).translate(SUPERSCRIPTS)}"


def log_ticks(axis: Axis, low: float, high: float, most: int = 7) -> None:
    """At most this many labelled ticks on a logarithmic axis."""
    exponents = np.arange(math.floor(np.log10(low)), math.ceil(np.log10(high)) + 1)

    def within(steps: Sequence[float], stride: int = 1) -> np.ndarray:
        ticks = np.outer(10.0 ** exponents[exponents % stride == 0], steps).ravel()
        return np.asarray(ticks[(low * 0.999 <= ticks) & (ticks <= high * 1.001)])

    as_powers = low < 0.0005 or high > 10_000
    choices = [within([1], stride) for stride in range(1, len(exponents) + 1)]
    if not as_powers or len(within([1])) < 2:
        choices[:0] = map(within, ((1, 1.5, 2, 3, 4, 6, 8), (1, 2, 5), (1, 3)))
    ticks = next(ticks for ticks in choices if len(ticks) <= most)
    if len(ticks) < 2:
        ticks = np.array([float(f"{end:.3g}") for end in np.geomspace(low, high, 5)[[1, 3]]])
    axis.set_ticks(ticks, [_scientific(tick) if as_powers else f"{tick:g}" for tick in ticks])
    axis.set_minor_locator(NullLocator())


def _scientific(number: float) -> str:
    mantissa, exponent = map(float, f"{number:.2e}".split("e"))
    if exponent in (0, 1):
        return f"{number:g}"
    return ("" if mantissa == 1 else f"{mantissa:g}×") + power(10, int(exponent))


def log_x(ax: Axes, low: float, high: float, most: int = 5) -> None:
    """A logarithmic x axis."""
    ax.set(xscale="log", xlim=(low, high))
    log_ticks(ax.xaxis, low, high, most)


def x_axis(ax: Axes, low: float, scale: Scale, measured: tuple[float, float], most: int) -> None:
    """Bjorken's x up to 1, with at most so many ticks, and shaded where there are no data."""
    if scale == "log":
        log_x(ax, low, 1, most)
    elif scale == "linear":
        low = round(low, 1)
        ticks = np.linspace(0, 1, 6) if most > 5 else np.array([0.1, 0.4, 0.7, 1])
        ax.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
        ax.set_xlim(low, 1)
    else:
        raise unknown("xscale", scale, ["log", "linear"])
    shade_outside(ax, measured)


def shade_outside(ax: Axes, measured: tuple[float, float]) -> None:
    """The parts of the horizontal axis that no data reach."""
    low, high = ax.get_xlim()
    for start, end in ((low, measured[0]), (measured[1], high)):
        if start < end:
            ax.axvspan(start, end, color=NO_DATA_COLOUR, zorder=0, linewidth=0)
