"""The verdict in a few lines. verdict.py has the answers behind them."""

from collections.abc import Iterator, Mapping

import pandas as pd

from ...coverage.scores import ALL, LEAST_COVERAGE
from ...ranking.average import AVERAGE
from ...ranking.ladder import Ladder
from ..observables import title
from ..tables.held_out import significance
from ..tables.pulls import OUTLYING
from .held_out import NOTABLE_PULL, on_the_tolerance, wanted_tolerance
from .message import SUMMARY, Message, counted, listed

QUOTABLE = "Can the band be quoted?"
PREFERENCE = "What do the data prefer?"
DISAGREEMENT = "What disagrees?"
NOTABLE_WEIGHT = 0.05

Tables = Mapping[str, pd.DataFrame]


def _coverage(tables: Tables) -> pd.DataFrame:
    """The average's, by flavour."""
    table = tables.get("foreign_truths", pd.DataFrame(columns=["model", "flavour", "too_narrow"]))
    return table[table.model == AVERAGE].set_index("flavour")


def _objections(ladder: Ladder, tables: Tables) -> Iterator[str]:
    ranked = tables["ladder"].query("status == 'ranked'")
    if ladder.missing:
        yield f"the average lacks {listed(ladder.missing)}"
    if poor := list(ranked.model[(ranked.weight >= NOTABLE_WEIGHT) & ranked.adequate.eq(False)]):
        yield f"{listed(poor)} cannot describe the data"
    if _coverage(tables).too_narrow.get(ALL):
        yield "it is too narrow to hold planted protons"
    used = ranked.tolerance[ranked.weight.idxmax()]
    if "held_out" in tables and (wanted := wanted_tolerance(tables["tolerance"], used)):
        yield f"the experiments disagree, and want a tolerance of {wanted:g} where it has {used:g}"


def _doubts(tables: Tables) -> Iterator[str]:
    if "held_out" not in tables:
        yield "a single experiment cannot test it on real data"
    elif (pulls := tables["held_out"].set_index("experiment").pull).max() > NOTABLE_PULL:
        yield f"{pulls.idxmax()} alone moves it by {pulls.max():.1f}σ"
    coverage = _coverage(tables)
    if coverage.empty:
        yield "no protons were planted to test it"
    elif narrow := list(coverage.index[coverage.too_narrow]):
        yield f"it is too narrow for {', '.join(narrow)}"
    elif any(coverage[f"coverage{level}"][ALL] < least for level, least in LEAST_COVERAGE.items()):
        yield "it may be too narrow, which more planted protons would show"


def _quotable(ladder: Ladder, tables: Tables) -> Message:
    if not any(ladder.weights.values()):
        return Message(SUMMARY, QUOTABLE, "No: no model with weight is ranked.", alarm=True)
    objections = "; ".join(_objections(ladder, tables))
    doubts = "; ".join(_doubts(tables))
    sentences = [
        f"No: {objections}." if objections else f"With care: {doubts}." if doubts else "Yes."
    ]
    if (held_out := tables.get("held_out")) is not None:
        overall = held_out.chi2_per_point_with_pdf @ held_out.n_data / held_out.n_data.sum()
        sentences.append(f"Experiments that are held out are predicted with χ²/N = {overall:.2f}.")
    if not (coverage := _coverage(tables)).empty:
        sentences.append(
            f"The 68% and 95% bands hold planted protons {coverage.coverage68[ALL]:.0%}"
            f" and {coverage.coverage95[ALL]:.0%} of the time."
        )
    return Message(SUMMARY, QUOTABLE, " ".join(sentences), alarm=bool(objections))


def _preference(ladder: Ladder, tables: Tables) -> Message:
    words = f"{ladder.ranked[0].model} has the highest evidence."
    shares = [f"{name} ({w:.0%})" for name, w in ladder.weights.items() if w >= 0.005]
    if shares:
        words += f" The average is of {listed(shares)}."
    if "held_out" in tables:
        words += " " + on_the_tolerance(tables["tolerance"])
    return Message(SUMMARY, PREFERENCE, words)


def _disagreements(tables: Tables) -> Iterator[str]:
    if (held_out := tables.get("held_out")) is not None:
        worst = held_out.loc[held_out.significance.idxmax()]
        sigmas = f"{worst.significance:+.1f}σ"
        yield f"Of the experiments, {worst.experiment} is predicted worst ({sigmas})."
    datasets = tables["datasets"]
    model = AVERAGE if AVERAGE in set(datasets.model) else datasets.model.iloc[0]
    own = datasets[datasets.model == model]
    worst = max(own.itertuples(), key=lambda row: significance(row.chi2, row.n_data))
    name = title(worst.dataset) if worst.dataset == worst.observable.upper() else worst.dataset
    yield (
        f"Of the datasets, {name} is fitted worst (χ²/N = {worst.chi2 / worst.n_data:.2f},"
        f" {significance(worst.chi2, worst.n_data):+.1f}σ)."
    )
    sources = (tables["nuisances"].pull.abs() > OUTLYING).sum() if "nuisances" in tables else 0
    points = len(tables.get("outliers", ()))
    yield (
        f"Beyond {OUTLYING:g}σ lie {counted(sources, 'systematic')} and {counted(points, 'point')},"
        f" where chance gives {own.n_data.sum() / 370:.1f} points."
    )


def summary(ladder: Ladder, tables: Tables) -> list[Message]:
    """One message for each question that can be answered."""
    if not ladder.ranked:
        return [_quotable(ladder, tables)]
    disagreement = Message(SUMMARY, DISAGREEMENT, " ".join(_disagreements(tables)))
    return [_quotable(ladder, tables), _preference(ladder, tables), disagreement]
