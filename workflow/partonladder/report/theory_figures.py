"""Figures of the evidence for each theory, and of the theory's sampled parameters."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..config.theory import ALL
from ..errors import InputError, unknown
from ..ranking.average import AVERAGE
from ..results.messages.theory import QUESTIONS, quoted, rows_on, source_of
from ..results.reader import Results
from ..results.tables.theories import DEUTERON_RATIO, ERROR_SCALE
from ..theory.coupling import ALPHA_S
from .gaps import gap_axis
from .style import COLUMN, PALETTE, colour_of, legend, panels, short, styled


@styled
def theories(results: Results) -> Axes:
    """Each theory's evidence against the first: summed over the forms, and for each form."""
    table = results.rows("theories")
    if table.empty:
        raise InputError("the ranked models have one theory: list others under `theories`")
    names = list(table.theory.unique())
    _, (ax,) = panels(1, 1, height=0.3 + 0.3 * len(names), width=COLUMN)
    for row in table.dropna(subset="delta_log_z").itertuples():
        y = -names.index(row.theory)
        if row.model == AVERAGE:
            ax.errorbar(row.delta_log_z, y, xerr=row.delta_log_z_err, fmt="o", color="black")
        else:
            ax.plot(row.delta_log_z, y - 0.25, "|", color=PALETTE[0], ms=7, mew=1.5)
    ax.axvspan(-1, 1, color="0.92", lw=0)
    ax.axvline(0, color="0.6", lw=0.6)
    gap_axis(ax, "x", table.delta_log_z.fillna(0).to_numpy(float))
    ax.set_yticks([-i for i in range(len(names))], list(map(short, names)))
    ax.set(xlabel=f"Δln Z against {short(table.against.iloc[0])}", ylim=(0.3 - len(names), 0.6))
    return ax


def _intervals(results: Results, rows: pd.DataFrame, labels: Sequence[str], name: str) -> Figure:
    figure, (ax,) = panels(1, 1, height=0.3 + 0.2 * len(rows), width=COLUMN)
    for i, row in enumerate(rows.itertuples()):
        colour = colour_of(results, row.model)
        ax.plot([row.lo95, row.hi95], [-i, -i], color=colour, lw=0.8)
        ax.plot([row.lo68, row.hi68], [-i, -i], color=colour, lw=2.5)
        ax.plot(row.median, -i, "o", color=colour, ms=5)
    ax.set_yticks([-i for i in range(len(rows))], [short(label, 30) for label in labels])
    ax.locator_params(axis="x", nbins=4)
    ax.set(xlabel=name, ylim=(0.3 - len(rows), 0.7))
    return figure


def _alpha_s(results: Results, rows: pd.DataFrame) -> Figure:
    """Each theory's models, and then their average."""
    if rows.theory.nunique() < 3:  # the average over one theory is there already
        rows = rows[rows.theory != ALL]
    rows = pd.concat([own for _, own in rows.groupby("theory", sort=False)])
    labels = [f"average, {r.theory}" if r.model == AVERAGE else r.model for r in rows.itertuples()]
    return _intervals(results, rows, labels, "αs")


def _error_scales(results: Results, rows: pd.DataFrame) -> Figure:
    rows = quoted(rows)
    labels = [source_of(r) + r.quantity.removeprefix(ERROR_SCALE) for _, r in rows.iterrows()]
    figure = _intervals(results, rows, labels, "factor on the uncertainties")
    figure.axes[0].axvline(1, color="0.6", lw=0.6)
    return figure


def _curves(results: Results, rows: pd.DataFrame) -> Figure:
    """A panel for each quantity, within the reach of the data."""
    low, high = results.x_range
    rows = quoted(rows)
    sources = rows.apply(source_of, axis=1)
    figure, axes = panels(rows.quantity.nunique(), 1, height=1.6, width=COLUMN)
    drawn = {}
    for ax, (quantity, own) in zip(axes, rows.groupby("quantity", sort=False), strict=True):
        for i, source in enumerate(sources.unique()):
            curve = own[sources[own.index] == source]
            curve = curve[curve.x.between(low - 0.025, high + 0.025)]
            colour = PALETTE[i % len(PALETTE)]
            ax.fill_between(curve.x, curve.lo68, curve.hi68, color=colour, alpha=0.25, lw=0)
            (drawn[source],) = ax.plot(curve.x, curve["median"], color=colour)
        is_ratio = quantity == DEUTERON_RATIO
        ax.axhline(float(is_ratio), color="0.6", lw=0.6)
        ax.set(title=quantity, xlabel="x", ylabel="1 + D(x)" if is_ratio else "H(x) in GeV²")
    legend(figure, [(line, source) for source, line in drawn.items()])
    return figure


AS_INTERVALS = {ALPHA_S: _alpha_s, ERROR_SCALE: _error_scales}  # the others are curves in x


@styled
def theory_parameter(results: Results, name: str) -> list[Axes]:
    """Of "alpha_s", "error scale", "deuteron ratio", or "higher twist", which has two panels."""
    if name not in QUESTIONS:
        raise unknown("parameter of the theory", name, QUESTIONS)
    table = results.rows("theory_parameters")
    if table.empty or (rows := rows_on(table, name)).empty:
        raise InputError(f"no ranked model samples {name}")
    return AS_INTERVALS.get(name, _curves)(results, rows).axes
