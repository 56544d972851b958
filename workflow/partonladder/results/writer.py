"""Turn a ladder and its posteriors into the tables and messages of a results folder."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from ..config import Config
from ..files import write_text
from ..likelihood.problem import Problem
from ..likelihood.tolerance import Tolerance
from ..posterior.fitted import FittedData
from ..posterior.record import Posterior
from ..ranking.explanation import Explanation
from ..ranking.ladder import Ladder
from .formats import as_csv
from .messages.citations import citations
from .messages.fitted import what_was_fitted
from .messages.message import MESSAGES, write_messages
from .messages.reservations import reservations
from .messages.summary import summary
from .messages.theory import on_the_theory
from .messages.verdict import failures, verdict
from .reader import FITTED_DATA
from .tables.audit import audit_tables
from .tables.bands import band_tables
from .tables.held_out import held_out_tables, tolerance_table
from .tables.ladder import ladder_tables
from .tables.points import with_origins
from .tables.pulls import pull_tables
from .tables.theories import theory_tables


def write_results(
    folder: Path,
    config: Config,
    problem: Problem,
    tolerance: Tolerance,
    ladder: Ladder,
    posteriors: Mapping[str, Posterior],
    explained: Mapping[str, Explanation],
    coverage: Mapping[str, pd.DataFrame],
) -> None:
    """`posteriors` and `explained` hold the ranked models, best first.

    `coverage` holds the tables of the foreign truths, if any were planted.
    """
    tables = {
        **ladder_tables(ladder, tolerance),
        "tolerance": tolerance_table(tolerance, config.theory.tolerance),
        **held_out_tables(config, ladder, explained),
        **band_tables(ladder, posteriors, problem.stated, config.bands.compare),
        **theory_tables(ladder, posteriors, config),
        **audit_tables(ladder, explained, posteriors),
        **coverage,
    }
    if "datasets" in tables:
        tables["datasets"] = with_origins(tables["datasets"], config, ladder.weights)
        tables |= pull_tables(ladder, posteriors, problem, tables["predictions"])
        FittedData.of(problem).write(folder / FITTED_DATA)
    for name, table in tables.items():
        write_text(folder / f"{name}.csv", as_csv(table))
    messages = [
        *summary(ladder, tables),
        *what_was_fitted(config, problem.datasets, tolerance),
        *verdict(ladder, explained, tables, reservations(ladder, config, problem, posteriors)),
        *on_the_theory(tables),
        *failures(ladder),
        *citations(config, tables),
    ]
    write_messages(folder / MESSAGES, messages)
