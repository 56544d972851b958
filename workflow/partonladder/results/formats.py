"""Tables as CSV, LaTeX and plain text. Users' names stay text in each."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import pandas as pd

LATEX = {c: "\\" + c for c in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "±": r"$\pm$",
    "Δ": r"$\Delta$",
    "χ": r"$\chi$",
    "²": r"$^2$",
    "σ": r"$\sigma$",
}


# Whatever users can name. pandas would read the name 0.110 as a number, and None as missing.
NAME_COLUMNS = ["model", "winner", "loser", "truth", "worst_truth", "other", "set", "dataset"]
NAME_COLUMNS += ["theory", "against", "parameter", "led_by", "fixed", "walls", "factors"]
NAME_COLUMNS += ["experiment", "part", "source", "datasets"]


def _is_formula(text: str) -> bool:
    return text.lstrip().startswith(tuple("=+-@"))


def as_csv(table: pd.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def inert(value: Any) -> Any:
        return "'" + value if isinstance(value, str) and _is_formula(value) else value

    safe = table.apply(lambda column: column if column.dtype.kind in "fib" else column.map(inert))
    return str(safe.to_csv(index=False, float_format="%.10g", lineterminator="\n"))


def read_csv(path: Path, names: Collection[str] = ()) -> pd.DataFrame:
    """What `as_csv` wrote. One of the `names` keeps an apostrophe that is its own."""

    def restored(text: str) -> str:
        is_guarded = text.startswith("'") and _is_formula(text[1:]) and text not in names
        return text[1:] if is_guarded else text

    converters = dict.fromkeys(NAME_COLUMNS, restored)
    if path.stem == "predictions":  # its `theory` is the prediction, and no name
        del converters["theory"]
    return pd.read_csv(path, converters=converters)


def as_latex(table: pd.DataFrame) -> str:
    """A tabular environment that needs no package."""
    rows = [
        " & ".join(str(cell).translate(str.maketrans(LATEX)) for cell in row) + r" \\"
        for row in (table.columns, *table.to_numpy())
    ]
    columns = "l" + "r" * (table.shape[1] - 1)
    return "\n".join(
        [
            rf"\begin{{tabular}}{{{columns}}}",
            r"\hline",
            rows[0],
            r"\hline",
            *rows[1:],
            r"\hline",
            "\\end{tabular}\n",
        ]
    )


def short_ladder(ladder: pd.DataFrame) -> pd.DataFrame:
    """The ladder for people to read."""
    rows = []
    for row in ladder.itertuples():
        cells = [row.status, *[""] * 7]
        if row.status == "ranked":
            cells = [
                f"{row.log_z:.2f} ± {row.log_z_err:.2f}",
                f"{row.delta_log_z:.2f}",
                row.jeffreys + (" (found by search)" if row.searched > 1 else ""),
                f"{row.weight:.3f}",
                f"{row.chi2_min / row.n_data:.3f}",
                f"{row.tolerance:g}",
                f"{row.chi2_judged / row.n_data:.3f}",
                "yes" if row.adequate else "no",
            ]
        rows.append([row.model, row.n_params, *cells])
    columns = [
        "model",
        "parameters",
        "ln Z",
        "Δln Z",
        "evidence against",
        "weight",
        "χ²/N",
        "T",
        "χ²/N with T",
        "adequate",
    ]
    table = pd.DataFrame(rows, columns=columns)
    return table if (ladder.tolerance > 1).any() else table.drop(columns=["T", "χ²/N with T"])
