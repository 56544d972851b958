"""The measurements: where they lie, and how the fit describes them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from ..data.experiments import experiments
from ..errors import InputError, unknown
from ..results.observables import depends_on_beam, quantity
from ..results.reader import Results
from . import style
from .bins import HEADINGS, Bin, Heights, binned
from .selection import known_model
from .stacking import round_up, spread, stacked
from .style import PALETTE, SMALL_TYPE, short, styled

THEORY_COLOUR = PALETTE[0]
SHIFTED_COLOUR = PALETTE[1]
# In inches, for each bin.
CURVE_HEIGHT = 0.15
STRIP_HEIGHTS = (0.27, 0.45)  # the least, and the most
FEW_BINS = 5
MARKERS = "osD^v<>PX"
MOST_NAMED = 8  # with more datasets, the kinematic plane names their experiments
MOST_IN_LEGEND = 18


def _points(results: Results, model: str | None) -> pd.DataFrame:
    """Every point, with that model's prediction."""
    return results.rows("predictions", model=known_model(results, model))


def _observables(results: Results) -> dict[str, str]:
    """By dataset, in the config's order."""
    datasets = results.table("datasets")
    return dict(zip(datasets.dataset, datasets.observable.fillna(""), strict=True))


def _draw_line(ax: Axes, bins: Sequence[Bin], name: str, colour: str, by_beam: bool) -> None:
    """One artist for all the bins, which is quick, and easy to restyle."""
    paths = [
        np.column_stack([own.places, getattr(own.heights, name)])[curve]
        for own in bins
        for curve in own.curves(by_beam)
    ]
    ax.add_collection(LineCollection(paths, color=colour, lw=0.7, label=name))
    lone = np.reshape([path for path in paths if len(path) == 1], (-1, 2))  # it would not show
    ax.plot(*lone.T, "_", color=colour, ms=5, mew=0.7)


def _draw_bins(ax: Axes, bins: Sequence[Bin], by_beam: bool) -> None:
    """The theory with its band, and the data."""
    outlines = []
    for own in bins:
        for curve in own.curves(by_beam):
            bottom = np.column_stack([own.places, own.heights.lo68])[curve]
            top = np.column_stack([own.places, own.heights.hi68])[curve]
            outlines.append(np.r_[bottom, top[::-1]])
    band: dict[str, Any] = {"color": THEORY_COLOUR, "alpha": 0.3}
    ax.add_collection(PolyCollection(outlines, lw=0, **band))
    ax.add_collection(LineCollection([each for each in outlines if len(each) == 2], lw=5, **band))
    _draw_line(ax, bins, "theory", THEORY_COLOUR, by_beam)
    places = np.concatenate([own.places for own in bins])
    every = Heights(*np.hstack([own.heights for own in bins]))
    ax.vlines(places, every.low, every.high, color="0.3", lw=0.4, zorder=3)
    size = 2.6 if len(places) < 60 else 1.7
    ax.plot(places, every.value, "o", color="black", ms=size, mew=0, zorder=3, label="data")


def _write_beside(ax: Axes, height: float, words: str) -> None:
    ax.text(1.015, height, words, transform=ax.transAxes, va="center", size=SMALL_TYPE)


def _draw_values(ax: Axes, bins: Sequence[Bin], by_beam: bool, inches: float) -> None:
    stack = stacked(bins)
    moved = [own.at(stack.moved(place, own.heights)) for place, own in enumerate(bins)]
    if stack.logarithmic:
        ax.set_yscale("log")
    _draw_bins(ax, moved, by_beam)
    ax.set_ylim(ax.get_ylim())  # for good, since the labels are placed by it
    if stack.logarithmic:
        style.log_ticks(ax.yaxis, *ax.get_ylim())
    if len(bins) == 1:
        return
    ends = [(own.places[-1], own.heights.theory[-1]) for own in moved]
    ends_in_panel = (ax.transScale + ax.transLimits).transform(ends)
    heights = spread(ends_in_panel[:, 1], least=1.2 * SMALL_TYPE / 72 / inches)
    leaders = [(end, (1, height)) for end, height in zip(ends_in_panel, heights, strict=True)]
    dotted = LineCollection(leaders, color="0.6", lw=0.4, ls=":", transform=ax.transAxes)
    ax.add_collection(dotted, autolim=False)
    for place, (own, height) in enumerate(zip(bins, heights, strict=True)):
        _write_beside(ax, height, f"{own.label} {stack.words(place)}".strip())


def _as_strips(ax: Axes, ratios: Sequence[Bin]) -> list[Bin]:
    """Each bin gets a strip of unit height, with a scale of its own."""
    strips = []
    labels = []
    for place, own in enumerate(ratios):
        departures = np.array(own.heights) - 1
        reach = round_up(np.nanmax(np.abs(departures), initial=1e-3))
        strips.append(own.at(place + departures / (2 * reach)))
        labels.append(f"±{100 * reach:g}%")
        _write_beside(ax, (place + 0.5) / len(ratios), own.label)
    places = np.arange(len(ratios))
    ax.hlines(places[1:] - 0.5, 0, 1, transform=ax.get_yaxis_transform(), color="0.6", lw=0.4)
    ax.set_yticks(places, labels)
    ax.set(ylim=(-0.5, len(ratios) - 0.5), ylabel="data / theory − 1")
    return strips


def _draw_ratios(ax: Axes, bins: Sequence[Bin], by_beam: bool) -> None:
    ratios = [own.at(own.heights.over_theory()) for own in bins]
    ax.set_ylabel("data / theory")
    if len(ratios) > 1:
        ratios = _as_strips(ax, ratios)
    _draw_bins(ax, ratios, by_beam)
    _draw_line(ax, ratios, "shifted", SHIFTED_COLOUR, by_beam=True)


def _horizontal_axis(ax: Axes, along: str, bins: Sequence[Bin]) -> None:
    low = min(own.places[0] for own in bins)
    high = max(own.places[-1] for own in bins)
    if along != "rapidity" and high > 4 * low:
        margin = (high / low) ** 0.04
        style.log_x(ax, low / margin, high * margin, most=6)
    else:
        margin = 0.05 * ((high - low) or abs(low) or 1)
        ax.set_xlim(low - margin, high + margin)
        ax.locator_params(axis="x", nbins=6)
    ax.set_xlabel(HEADINGS[along])


def _legend_entries(model: str) -> list[tuple[object, str]]:
    theory = (Patch(color=THEORY_COLOUR, alpha=0.3, lw=0), Line2D([], [], color=THEORY_COLOUR))
    return [
        (Line2D([], [], ls="", marker="o", ms=2.6, color="black"), "data"),
        (theory, short(model, 20)),
        (Line2D([], [], color=SHIFTED_COLOUR), "with shifts"),
    ]


def _from_the_bottom(bins: list[Bin], is_hadronic: bool) -> list[Bin]:
    """In the order that needs the least moving apart."""

    def size(own: Bin) -> float:
        return float(np.median(own.heights.theory))

    if is_hadronic and len(bins) <= FEW_BINS:  # such as W and Z, or masses around the Z's
        return sorted(bins, key=size)
    return bins if size(bins[0]) <= size(bins[-1]) else bins[::-1]


def count_bins(results: Results) -> dict[str, int]:
    """How many bins `data` finds in each dataset."""
    datasets = _points(results, None).groupby("dataset", sort=False)
    return {str(name): len(binned(points).bins) for name, points in datasets}


@styled
def data(
    results: Results, dataset: str, model: str | None = None, bins: slice = slice(None)
) -> tuple[Axes, Axes]:
    """A dataset with its prediction, and beneath that the data over the theory.

    Deep-inelastic data are drawn against Q² in bins of x, or against x if they were taken at fixed
    Q². Hadronic data are drawn against rapidity in bins of the mass. `bins` picks some of those.
    """
    observables = _observables(results)
    if dataset not in observables:
        raise unknown("dataset", dataset, observables)
    points = _points(results, model)
    found = binned(points[points.dataset == dataset])
    shown = found.bins[bins]
    if not shown:
        raise InputError(f"`bins` picks none of the {len(found.bins)} bins of {dataset}")
    shown = _from_the_bottom(shown, is_hadronic="rapidity" in (found.along, found.across))

    strip = np.clip(3.3 / len(shown), *STRIP_HEIGHTS)
    heights = [1.4 + CURVE_HEIGHT * len(shown), max(0.85, strip * len(shown))]
    figure = style.column_figure(sum(heights) + 0.75)
    grid = figure.add_gridspec(2, 1, height_ratios=heights)
    values = style.add_axes(figure, grid[0])
    ratios = style.add_axes(figure, grid[1], sharex=values)
    _horizontal_axis(ratios, found.along, shown)
    by_beam = depends_on_beam(observables[dataset])
    _draw_values(values, shown, by_beam, heights[0])
    _draw_ratios(ratios, shown, by_beam)

    title = short(results.titles[dataset], 34)
    variable, _, unit = HEADINGS[found.across].replace(")", "").partition(" (")
    if len(shown) > 1:
        heading = HEADINGS[found.across]
        values.text(1.015, 1.01, heading, transform=values.transAxes, size=SMALL_TYPE)
    elif shown[0].label != "0":  # a variable that was integrated over is stored as zero
        title += f"\n{variable} = {shown[0].label} {unit}"
    values.set(title=title, ylabel=quantity(observables[dataset]))
    values.tick_params(labelbottom=False)
    style.legend(figure, _legend_entries(points.model.iloc[0]))
    return values, ratios


@styled
def totals(
    results: Results, datasets: Sequence[str], model: str | None = None, ax: Axes | None = None
) -> Axes:
    """Data over theory with a row for each point, for datasets such as total cross sections."""
    known = _observables(results)
    if missing := [name for name in datasets if name not in known]:
        raise unknown("dataset", missing[0], known)
    points = _points(results, model)
    points = points[points.dataset.isin(datasets)]
    ratio = Heights(*Heights.of(points).over_theory())
    rows = -np.arange(len(points))
    ax = style.own_or_new(ax, height=0.75 + 0.27 * len(points))
    ax.barh(rows, ratio.hi68 - ratio.lo68, 0.8, ratio.lo68, color=THEORY_COLOUR, alpha=0.3, lw=0)
    ax.use_sticky_edges = False
    ax.axvline(1, color=THEORY_COLOUR, lw=0.7)
    ax.vlines(ratio.shifted, rows - 0.4, rows + 0.4, color=SHIFTED_COLOUR)
    ax.hlines(rows, ratio.low, ratio.high, color="0.3", lw=0.6)
    ax.plot(ratio.value, rows, "o", color="black", ms=2.6, label="data")
    by_dataset = points.groupby("dataset")
    numbers = (by_dataset.cumcount() + 1).map("point {}, ".format)
    numbers = numbers.where(by_dataset.x.transform("size") > 1, "")
    labels = [
        f"{short(results.titles[point.dataset], 30)}\n{number}Q = {np.sqrt(point.q2):.4g} GeV"
        for point, number in zip(points.itertuples(), numbers, strict=True)
    ]
    ax.set_yticks(rows, labels)
    ax.set(xlabel="data / theory", ylim=(0.5 - len(points), 0.5))
    ax.locator_params(axis="x", nbins=4)
    ax.legend(
        *zip(*_legend_entries(points.model.iloc[0]), strict=True),
        loc="lower right",
        bbox_to_anchor=(1, 1),
        ncols=3,
    )
    return ax


def _groups(results: Results) -> dict[str, str]:
    """The name in the legend for each dataset."""
    entries = results.config.datasets
    groups = results.titles
    if len(groups) > MOST_NAMED:
        groups = {entries[i].label: name for name, its in experiments(entries).items() for i in its}
    named = list(dict.fromkeys(groups.values()))
    if len(named) > MOST_IN_LEGEND:
        named = named[: MOST_IN_LEGEND - 1]
    return {name: group if group in named else "others" for name, group in groups.items()}


@styled
def kinematics(results: Results, ax: Axes | None = None) -> Axes:
    """Every fitted point in the plane of x and Q². One of a hadron collision has two x."""
    points = _points(results, None)
    larger = points.assign(x=points.x * np.exp(2 * points.rapidity.abs()))
    # A lepton's or a jet's rapidity overstates that of the whole final state, and may give x > 1.
    points = pd.concat([points, larger[larger.x < 1]])
    groups = points.groupby(points.dataset.map(_groups(results)), sort=False)
    ax = style.own_or_new(ax, height=3.5)
    entries = []
    for place, (name, own) in enumerate(groups):
        marker = MARKERS[place % len(MARKERS)]
        colour = PALETTE[place]
        # A shape that comes round again is filled, since its colour may be close to the first's.
        fill = colour if place >= len(MARKERS) else "none"
        (marks,) = ax.plot(own.x, own.q2, marker, color=colour, ms=2.6, mfc=fill, mew=0.5)
        entries.append((marks, str(name)))
    style.log_x(ax, points.x.min() / 1.3, 1, most=7)
    q2_range = (points.q2.min() / 1.4, points.q2.max() * 1.4)
    ax.set(yscale="log", ylim=q2_range, xlabel="x", ylabel=HEADINGS["q2"])
    style.log_ticks(ax.yaxis, *q2_range)
    style.legend_above(ax, entries)
    return ax
