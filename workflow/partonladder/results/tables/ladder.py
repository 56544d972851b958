"""The ladder, the certificates and the closure fits behind them as tables."""

from dataclasses import asdict, fields

import pandas as pd

from ...likelihood.tolerance import Tolerance
from ...ranking.ladder import Ladder, Row

GATE_COLUMNS = ["model", "gate", "value", "passed", "expected", "low", "high", "false_alarm"]
GATE_COLUMNS += ["label", "error", "n_eff", "meaning", "stage"]
GATE_COLUMNS += ["first_value", "first_low", "first_high", "first_passed"]


def ladder_table(ladder: Ladder) -> pd.DataFrame:
    """One row per model. What it lacks is NaN."""
    rows = [{k: v for k, v in asdict(row).items() if v is not None} for row in ladder.rows]
    return pd.DataFrame(rows, columns=[column.name for column in fields(Row)])


def _certificates(ladder: Ladder) -> pd.DataFrame:
    """One row per model and gate."""
    rows = [
        {"model": entry.model, **row}
        for entry in ladder.entries
        for test in entry.tests
        for row in test.rows()
    ]
    return pd.DataFrame(rows, columns=GATE_COLUMNS)


def ladder_tables(ladder: Ladder, tolerance: Tolerance) -> dict[str, pd.DataFrame]:
    """`calibration` has a row for each L1 fit, and is left out if no model had any."""
    table = ladder_table(ladder)
    table["tolerance_delta_log_z"] = table.tolerance.map(tolerance.delta_log_z, na_action="ignore")
    tables = {"ladder": table, "certificates": _certificates(ladder)}
    rows = [
        {"model": entry.model, "realisation": index, **asdict(fit)}
        for entry in ladder.entries
        if entry.certificate
        for index, fit in enumerate(entry.certificate.calibration)
    ]
    return tables | ({"calibration": pd.DataFrame(rows)} if rows else {})
