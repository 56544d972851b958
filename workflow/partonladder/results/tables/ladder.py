"""The ladder and the certificates as tables."""

from dataclasses import asdict, fields

import pandas as pd

from ...ranking.ladder import Ladder, Row

GATE_COLUMNS = ["model", "gate", "value", "passed", "expected", "low", "high", "false_alarm"]
GATE_COLUMNS += ["label", "error", "n_eff", "meaning", "stage"]
GATE_COLUMNS += ["first_value", "first_low", "first_high", "first_passed"]


def ladder_table(ladder: Ladder) -> pd.DataFrame:
    """One row per model. What it lacks is NaN."""
    rows = [{k: v for k, v in asdict(row).items() if v is not None} for row in ladder.rows]
    return pd.DataFrame(rows, columns=[column.name for column in fields(Row)])


def certificates_table(ladder: Ladder) -> pd.DataFrame:
    """One row per model and gate."""
    rows = [
        {"model": entry.model, **row}
        for entry in ladder.entries
        for test in entry.tests
        for row in test.rows()
    ]
    return pd.DataFrame(rows, columns=GATE_COLUMNS)
