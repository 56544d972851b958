"""Figures of the PDFs. Each band is the central 68%."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..errors import InputError, unknown
from ..results.reader import Results
from . import curves, style
from .curves import LINES, Curves
from .selection import known_model, models_drawn
from .style import FLAVOUR_LABELS, PALETTE, Scale, short, styled

LARGE_X = 0.1  # a linear axis starts here, or the rise at small x would flatten the rest
IN_PAIRS = ("g", "uv", "dv", "u", "d", "ubar", "dbar", "s", "sbar", "c", "cbar")
IN_THE_PROTON = ("g", "uv", "dv", "ubar", "dbar", "s", "c")
GLUON_SCALE = 10
PANEL_HEIGHT = 1.05  # inches


def at_scale(results: Results, q: float | None) -> pd.DataFrame:
    """The rows of bands.csv at Q in GeV. None means the input scale."""
    known_model(results, None)
    bands = results.table("bands")
    rows = bands[np.isclose(bands.q, bands.q.min() if q is None else q)]
    if rows.empty:
        scales = ", ".join(f"{scale:g}" for scale in bands.q.unique())
        raise InputError(f"there are bands only at Q = {scales} GeV: add {q:g} to bands.q")
    return rows


def other_sets(results: Results, q: float) -> pd.DataFrame:
    """With the columns of a band, which are empty for a set without uncertainties."""
    sets = results.rows("comparison").rename(columns={"value": "median"})
    sets = sets.reindex(columns=["set", "flavour", "x", "q", *LINES])
    return sets[np.isclose(sets.q, q)]


def _flavour_curves(
    results: Results, bands: pd.DataFrame, models: Sequence[str], xscale: Scale, ratio: bool
) -> dict[str, Curves]:
    """For each flavour that has something to show."""
    sets = other_sets(results, bands.q.iloc[0])
    low, high = results.x_range if ratio else (0.0, 1.0)
    low = max(low, LARGE_X) if xscale == "linear" else low
    found = {}
    for flavour, rows in bands[bands.model.isin(models)].groupby("flavour"):
        own = Curves(
            {model: rows[rows.model == model] for model in models},
            {str(name): band for name, band in sets[sets.flavour == flavour].groupby("set")},
        ).between(low, high)
        own = own.where_measured().relative() if ratio else own
        if len(own.first) > 1:
            found[str(flavour)] = own
    return found


def _chosen(flavours: Sequence[str], bands: pd.DataFrame, found: dict[str, Curves]) -> list[str]:
    for flavour in flavours:
        if flavour not in set(bands.flavour):
            raise unknown("flavour", flavour, list(bands.flavour.unique()))
        if flavour not in found:
            raise InputError(f"the band of {flavour} includes zero, so it has no ratio to draw")
    return list(flavours)


def _lowest_x(results: Results, bands: pd.DataFrame, xscale: Scale, ratio: bool) -> float:
    if xscale == "linear":
        return LARGE_X
    return results.x_range[0] if ratio else float(bands.x.min())


def _label(name: str, bands: pd.DataFrame, unit: str | None = None) -> str:
    quantity = f"{name} / {short(unit, 16)}" if unit else f"x {name}(x)"
    return f"{quantity} at Q = {bands.q.iloc[0]:g} GeV"


def flavour_panels(
    flavours: Sequence[str], low: float, xscale: Scale, measured: tuple[float, float], label: str
) -> tuple[Figure, dict[str, Axes]]:
    """A panel for each, in two columns, from x = `low`. `measured` is the data's range."""
    rows, odd = divmod(len(flavours), 2)
    figure = style.column_figure(PANEL_HEIGHT * (rows + odd) + 0.6)
    grid = figure.add_gridspec(rows + odd, 2)
    # Of an odd number, the first takes a whole row.
    cells = [grid[0, :]] * odd + [grid[cell + 2 * odd] for cell in range(2 * rows)]
    axes = [style.add_axes(figure, cell) for cell in cells]
    for place, (flavour, ax) in enumerate(zip(flavours, axes, strict=True)):
        style.x_axis(ax, low, xscale, measured, most=7 if place < odd else 4)
        ax.locator_params(axis="y", nbins=4)
        ax.set_title(FLAVOUR_LABELS.get(flavour, flavour))
        if odd <= place < len(axes) - 2:
            ax.tick_params(labelbottom=False)
    figure.supxlabel("x", x=0.57)
    figure.supylabel(label)
    return figure, dict(zip(flavours, axes, strict=True))


@styled
def pdf(
    results: Results,
    flavour: str,
    q: float | None = None,
    xscale: Scale = "log",
    ratio: bool = False,
    models: Sequence[str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """x·f of one flavour, or its ratio to the first model's median where there are data."""
    bands = at_scale(results, q)
    models = models_drawn(results, models)
    found = _flavour_curves(results, bands, models, xscale, ratio)
    _chosen([flavour], bands, found)
    ax = style.own_or_new(ax)
    style.x_axis(ax, _lowest_x(results, bands, xscale, ratio), xscale, results.x_range, most=7)
    entries = curves.draw(ax, found[flavour], curves.colours(results, found[flavour]))
    name = FLAVOUR_LABELS.get(flavour, flavour)
    ax.set(xlabel="x", ylabel=_label(name, bands, models[0] if ratio else None))
    style.legend_above(ax, entries)
    return ax


@styled
def pdfs(
    results: Results,
    q: float | None = None,
    xscale: Scale = "log",
    ratio: bool = False,
    models: Sequence[str] | None = None,
    flavours: Sequence[str] | None = None,
) -> dict[str, Axes]:
    """The same with a panel for each flavour. One whose band includes zero has no ratio."""
    bands = at_scale(results, q)
    models = models_drawn(results, models)
    found = _flavour_curves(results, bands, models, xscale, ratio)
    flavours = _chosen(flavours or [name for name in IN_PAIRS if name in found], bands, found)
    if not flavours:
        raise InputError("every band includes zero where there are data, so none has a ratio")
    label = _label("f", bands, models[0] if ratio else None)
    low = _lowest_x(results, bands, xscale, ratio)
    figure, axes = flavour_panels(flavours, low, xscale, results.x_range, label)
    colours = curves.colours(results, found[flavours[0]])
    for flavour, ax in axes.items():
        entries = curves.draw(ax, found[flavour], colours)
    style.legend(figure, entries)
    return axes


@styled
def proton(
    results: Results,
    q: float | None = None,
    xscale: Scale = "log",
    model: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The valence quarks, the sea and a tenth of the gluon in one panel."""
    bands = at_scale(results, q)
    bands = bands[bands.model == known_model(results, model)]
    if xscale == "linear":
        bands = bands[bands.x >= 0.01]
    ax = style.own_or_new(ax)
    style.x_axis(ax, bands.x.min(), xscale, results.x_range, most=7)
    entries = []
    for flavour, colour in zip(IN_THE_PROTON, PALETTE, strict=False):
        band = bands[bands.flavour == flavour]
        name = FLAVOUR_LABELS.get(flavour, flavour)
        if flavour == "g":
            band = band.assign(**(band[LINES] / GLUON_SCALE))
            name = f"g/{GLUON_SCALE}"
        if not band.empty:
            entries += curves.draw(ax, Curves({name: band}, {}), {name: colour})
    ax.set(xlabel="x", ylabel=_label("f", bands))
    style.legend_above(ax, entries)
    return ax


@styled
def prior_and_posterior(results: Results, model: str) -> dict[str, Axes]:
    """One model's bands at the input scale, before and after the data."""
    bands = at_scale(results, None)
    after = bands[bands.model == known_model(results, model)]
    before = results.rows("prior_bands", model=model)
    if before.empty:
        raise InputError("only a model has prior bands, and not the average")
    flavours = ["uv", "dv", "ubar", "dbar", "s", "g"]
    label = _label("f", bands)
    figure, axes = flavour_panels(flavours, bands.x.min(), "log", results.x_range, label)
    colour = style.colour_of(results, model)
    for flavour, ax in axes.items():
        wide = before[before.flavour == flavour]
        narrow = after[after.flavour == flavour]
        prior = ax.fill_between(wide.x, wide.lo68, wide.hi68, color="0.55", alpha=0.5, lw=0)
        ax.plot(wide.x, wide[["lo68", "hi68"]], color="0.45", lw=0.5, zorder=3)  # it may be hidden
        posterior = ax.fill_between(narrow.x, narrow.lo68, narrow.hi68, color=colour, alpha=0.8)
    style.legend(figure, [(prior, "prior"), (posterior, model)])
    return axes
