"""Figures of the PDFs and of the data."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ..evidence.average import AVERAGE
from .style import FLAVOUR_LABELS, Results, legend, log_x, panels, short

MOST_DATASETS = 24


def _flavour_panels(results: Results, q: float, label: str) -> tuple[Figure, list[tuple[str, Any]]]:
    bands = results.rows("bands", q=q)
    flavours = list(dict.fromkeys(bands.flavour))
    figure, axes = panels(len(flavours), 3)
    for flavour, ax in zip(flavours, axes, strict=True):
        log_x(ax, bands.x.min(), bands.x.max())
        ax.set(title=FLAVOUR_LABELS.get(flavour, flavour), xlabel="x", ylabel=label)
        for span in ((bands.x.min(), results.x_range[0]), (results.x_range[1], 1)):
            ax.axvspan(*span, color="#F6F0DC", zorder=0, linewidth=0)
    return figure, list(zip(flavours, axes, strict=True))


def bands(results: Results, q: float, ratio: bool) -> Figure:
    """Medians and 68% bands, or their ratio to the average's median."""
    figure, axes = _flavour_panels(
        results, q, "ratio to the average" if ratio else f"x f(x) at {q:g} GeV"
    )
    handles = {}
    for flavour, ax in axes:
        average = results.rows("bands", q=q, flavour=flavour, model=AVERAGE)
        scale = average["median"].to_numpy() if ratio else np.ones(len(average))
        scale = np.where(scale == 0, np.nan, scale)
        for model in (AVERAGE, *results.surviving):
            rows, colour = (
                results.rows("bands", q=q, flavour=flavour, model=model),
                results.colour(model),
            )
            low, high = rows.lo68 / scale, rows.hi68 / scale
            handles[model] = ax.plot(rows.x, rows["median"] / scale, color=colour, lw=1.2)[0]
            if model == AVERAGE:
                ax.fill_between(rows.x, low, high, color=colour, alpha=0.22, linewidth=0)
            else:
                ax.plot(rows.x, np.column_stack([low, high]), color=colour, lw=0.7, ls=":")
        for name, rows in (
            results.rows("comparison", q=q, flavour=flavour).groupby("set")
            if "comparison" in results.tables
            else ()
        ):
            handles[str(name)] = ax.plot(rows.x, rows.value / scale, color="0.35", ls="--")[0]
        if ratio:
            widths = ((average.hi68 - average.lo68) / np.abs(scale))[average.in_data_range]
            reach = float(np.clip(np.nan_to_num(2 * widths.median(), nan=1), 0.05, 1.5))
            ax.set_ylim(1 - reach, 1 + reach)
    legend(figure, ((handle, name) for name, handle in handles.items()))
    return figure


def between_share(results: Results, q: float) -> Figure:
    """How much of the average's variance comes from the choice of model."""
    figure, axes = _flavour_panels(results, q, "between-model share")
    for flavour, ax in axes:
        rows = results.rows("bands", q=q, flavour=flavour, model=AVERAGE)
        ax.plot(rows.x, rows.var_between / (rows.var_between + rows.var_within), color="black")
        ax.set_ylim(-0.02, 1)
    return figure


def prior_predictive(results: Results, model: str, q: float) -> Figure:
    """One model's bands before and after the data."""
    figure, axes = _flavour_panels(results, q, f"x f(x) at {q:g} GeV")
    for flavour, ax in axes:
        before, after = (
            results.rows("prior_bands", flavour=flavour, model=model),
            results.rows("bands", q=q, flavour=flavour, model=model),
        )
        prior = ax.fill_between(before.x, before.lo68, before.hi68, color="0.55", alpha=0.5, lw=0)
        posterior = ax.fill_between(
            after.x, after.lo68, after.hi68, color=results.colour(model), alpha=0.8
        )
    legend(figure, [(prior, "prior, 68%"), (posterior, "posterior, 68%")])
    return figure


def data_figures(results: Results) -> Iterator[tuple[str, Figure]]:
    """For each dataset, the measurements with the average's prediction, and the pulls."""
    groups = list(results.rows("predictions", model=AVERAGE).groupby("dataset", sort=False))
    for name, rows in groups[:MOST_DATASETS]:
        rows = rows.sort_values(["x", "q2"])
        figure, (values, pulls) = panels(2, 1, height=1.7)
        at = np.arange(1, len(rows) + 1)
        data = values.errorbar(at, rows.value, rows.sigma, fmt="o", ms=2, lw=0.5, color="0.45")
        theory = values.plot(at, rows.theory + rows["shift"], "_", color="#D55E00", ms=4, zorder=3)[
            0
        ]
        values.set(
            title=short(str(name), 80), ylabel="value", xlabel="point, in order of x and then Q²"
        )
        pulls.axhspan(-1, 1, color="0.92", lw=0)
        pulls.plot(at, rows.pull, "o", ms=2, color="black")
        pulls.set(xlabel="point, in order of x and then Q²", ylabel="pull", xlim=values.get_xlim())
        legend(figure, [(data, "data, total uncertainty"), (theory, "average, shifted")])
        yield str(name), figure
