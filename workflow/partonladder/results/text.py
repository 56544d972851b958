"""Tables as CSV, LaTeX and plain text. Users' names stay text in each."""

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


def as_csv(table: pd.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def inert(value: Any) -> Any:
        return (
            "'" + value
            if isinstance(value, str) and value.lstrip().startswith(tuple("=+-@"))
            else value
        )

    safe = table.apply(lambda column: column if column.dtype.kind in "fib" else column.map(inert))
    return str(safe.to_csv(index=False, float_format="%.10g", lineterminator="\n"))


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
        cells = [row.status, "", "", "", "", ""]
        if row.status == "ranked":
            cells = [
                f"{row.log_z:.2f} ± {row.log_z_err:.2f}",
                f"{row.delta_log_z:.2f}",
                row.jeffreys + (" (found by search)" if row.searched > 1 else ""),
                f"{row.weight:.3f}",
                f"{row.chi2_min / row.n_data:.3f}",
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
        "adequate",
    ]
    return pd.DataFrame(rows, columns=columns)
