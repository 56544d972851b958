"""Figures of what follows from the PDFs, draw by draw. Each band is the central 68%."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ..errors import InputError
from ..inference.quantiles import bands
from ..names import choose
from ..posterior.evolved import Q_MAX
from ..posterior.pdf import LHC, Pdf
from ..posterior.pdf_warnings import PdfWarning
from ..results.reader import Results
from . import curves, style
from .curves import LINES, Curves
from .pdf_figures import at_scale, other_sets
from .selection import models_drawn
from .style import Scale, short, styled


@dataclass(frozen=True)
class Ratio:
    """Of two sums of flavours."""

    label: str
    above: tuple[str, ...]
    below: tuple[str, ...]


RATIOS = {
    "d/u": Ratio("d / u", ("d",), ("u",)),
    "dbar/ubar": Ratio("d̄ / ū", ("dbar",), ("ubar",)),
    "strangeness": Ratio("(s + s̄) / (ū + d̄)", ("s", "sbar"), ("ubar", "dbar")),
}
WIDEST_RATIO = 3  # times its typical value, or its least width: more would flatten the rest
CARRIERS = {"g": "g", "u+": "u + ū", "d+": "d + d̄", "s+": "s + s̄", "c+": "c + c̄", "b+": "b + b̄"}
CHANNELS = {"gg": "gg", "qg": "qg", "qqbar": "qq̄", "qq": "qq"}
LOWEST_MASS = 10.0  # GeV
HIGHEST_MASS_SHARE = 0.4  # of √s
MASSES = 15


def _bands(
    results: Results, models: Sequence[str], x: np.ndarray, quantity: Callable[[Pdf], np.ndarray]
) -> dict[str, pd.DataFrame]:
    """Of a quantity [draw, x], for each model."""
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        # The figures shade what this warning would say.
        warnings.filterwarnings("ignore", ".* outside the data's reach", PdfWarning)
        draws = {model: quantity(results.pdf(model)) for model in models}
    return {model: pd.DataFrame({"x": x, **bands(values)}) for model, values in draws.items()}


def _ratio_of_sets(results: Results, ratio: Ratio, q: float) -> dict[str, pd.DataFrame]:
    """Their centres alone, since the table does not say how two flavours are correlated."""
    found = {}
    for name, rows in other_sets(results, q).groupby("set"):
        xf = rows.pivot(index="x", columns="flavour", values="median")
        centre = xf[list(ratio.above)].sum(axis=1) / xf[list(ratio.below)].sum(axis=1)
        found[str(name)] = centre.reset_index(name="median").reindex(columns=["x", *LINES])
    return found


def _before_it_diverges(found: Curves, measured: tuple[float, float]) -> Curves:
    """Where both flavours vanish their ratio is free. Some of the data's range always stays."""
    widths = [band.hi68 - band.lo68 for band in found.models.values()]
    widest = pd.concat(widths, axis=1).max(axis=1)
    inside = found.first.x.between(*measured)
    typical = found.first["median"][inside].abs().median()
    limit = WIDEST_RATIO * max(typical, widest[inside].min())
    return found.longest_stretch(widest <= limit)


@styled
def flavour_ratio(
    results: Results,
    name: str,
    q: float | None = None,
    xscale: Scale = "log",
    models: Sequence[str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """One of "d/u", "dbar/ubar" and "strangeness". It ends where its band begins to diverge."""
    ratio = RATIOS[choose("ratio", name, RATIOS)]
    models = models_drawn(results, models)
    at_q0 = at_scale(results, None)
    q = at_q0.q.iloc[0] if q is None else q
    x = np.unique(at_q0.x)

    def quantity(pdf: Pdf) -> np.ndarray:
        return pdf.xf(" + ".join(ratio.above), x, q) / pdf.xf(" + ".join(ratio.below), x, q)

    found = Curves(_bands(results, models, x, quantity), _ratio_of_sets(results, ratio, q))
    found = _before_it_diverges(found, results.x_range)
    if len(found.first) < 2:
        raise InputError(f"{models[0]} has no finite {name} where there are data")
    ax = style.own_or_new(ax)
    lowest = found.first.x.min() if xscale == "log" else 0
    style.x_axis(ax, lowest, xscale, results.x_range, most=7)
    if (last := found.first.x.max()) < x[-1]:
        ax.set_xlim(right=last)
        if xscale == "linear":
            ax.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5]))
            ax.xaxis.set_major_formatter("{x:g}")
    entries = curves.draw(ax, found, curves.colours(results, found))
    ax.set(xlabel="x", ylabel=f"{ratio.label} at Q = {q:g} GeV")
    style.legend_above(ax, entries)
    return ax


@styled
def momentum(
    results: Results,
    q: float | None = None,
    models: Sequence[str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The share of the proton's momentum that each flavour carries, with the first model's in %."""
    models = models_drawn(results, models)
    q = at_scale(results, None).q.iloc[0] if q is None else q

    def quantity(pdf: Pdf) -> np.ndarray:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".* fixed by construction", PdfWarning)  # as no b is
            return 100 * np.hstack([pdf.moment(flavour, 2, q) for flavour in CARRIERS])

    found = _bands(results, models, np.array(list(CARRIERS.values())), quantity)
    present = np.any([(band[LINES] != 0).any(axis=1) for band in found.values()], axis=0)
    rows = -np.arange(present.sum())
    ax = style.own_or_new(ax, height=0.8 + len(rows) * (0.25 + 0.04 * len(models)))
    offsets = np.linspace(0.5, -0.5, len(models) + 2)[1:-1]
    entries = []
    for (model, band), offset in zip(found.items(), offsets, strict=True):
        colour = style.colour_of(results, model)
        band = band[present]
        ax.hlines(rows + offset, band.lo68, band.hi68, color=colour, lw=1)
        (dots,) = ax.plot(band["median"], rows + offset, "o", color=colour, ms=2.5, label=model)
        entries.append((dots, model))
    first = found[models[0]][present]
    for row, band in zip(rows, first.itertuples(), strict=True):
        words = f"{band.median:.1f} +{band.hi68 - band.median:.1f} −{band.median - band.lo68:.1f}"
        beside = ax.get_yaxis_transform()
        ax.text(1.02, row, words, transform=beside, va="center", size=style.SMALL_TYPE)
    ax.axvline(0, color="0.6", lw=0.5, zorder=0)
    ax.set_yticks(rows, first.x)
    ax.set(xlabel=f"share of the momentum at Q = {q:g} GeV (%)", ylim=(0.5 - len(rows), 0.5))
    style.legend_above(ax, entries)
    return ax


@styled
def luminosities(
    results: Results,
    sqrt_s: float = LHC,
    ratio: bool = True,
    models: Sequence[str] | None = None,
    channels: Sequence[str] = tuple(CHANNELS),
) -> dict[str, Axes]:
    """Parton luminosities of two protons against the mass, or their ratio to the first model's.

    A mass is shaded if no data reach its x at central rapidity, which is mass / √s.
    """
    models = models_drawn(results, models)
    channels = [choose("channel", channel, CHANNELS) for channel in channels]
    lowest = max(LOWEST_MASS, at_scale(results, None).q.iloc[0])
    if not HIGHEST_MASS_SHARE * sqrt_s > lowest:
        raise InputError(f"sqrt_s is in GeV, and must be above {lowest / HIGHEST_MASS_SHARE:g}")
    masses = np.geomspace(lowest, min(HIGHEST_MASS_SHARE * sqrt_s, Q_MAX), MASSES)
    low, high = results.x_range
    figure, axes = style.panels(len(channels), 2, height=1.4, width=style.COLUMN)
    for channel, ax in zip(channels, axes, strict=True):

        def quantity(pdf: Pdf, channel: str = channel) -> np.ndarray:
            return pdf.luminosity(channel, masses, sqrt_s)

        found = Curves(_bands(results, models, masses, quantity), {})
        found = found.where_measured().relative() if ratio else found
        entries = curves.draw(ax, found, curves.colours(results, found))
        style.log_x(ax, masses[0], masses[-1], most=4)
        style.shade_outside(ax, (low * sqrt_s, high * sqrt_s))
        ax.set_title(CHANNELS[channel])
        if ratio:
            ax.locator_params(axis="y", nbins=5)
        else:
            ax.set_yscale("log")
            style.log_ticks(ax.yaxis, *ax.get_ylim(), most=5)
    figure.supxlabel(f"mass = Q (GeV), at √s = {sqrt_s / 1000:g} TeV")
    unit = f"/ {short(models[0], 20)}" if ratio else "(GeV⁻²)"
    figure.supylabel(f"luminosity {unit}")
    style.legend(figure, entries)
    return dict(zip(channels, axes, strict=True))
