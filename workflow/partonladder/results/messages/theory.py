"""What the tables `theories` and `theory_parameters` say, in a sentence for each question."""

from collections.abc import Iterator, Mapping

import pandas as pd

from ...config.theory import ALL
from ...ranking.average import AVERAGE
from ...theory.coupling import ALPHA_S
from ..tables.theories import DEUTERON_RATIO, ERROR_SCALE, HIGHER_TWIST
from .message import THEORY, Message

WHICH_THEORY = "Which theory do the data want?"
# By the start of the names of the quantities that answer each.
QUESTIONS = {
    ALPHA_S: "What is αs?",
    HIGHER_TWIST["p"].partition(",")[0]: "How large are the higher twists?",
    DEUTERON_RATIO: "Is the deuteron a free proton and neutron?",
    ERROR_SCALE: "Are the uncertainties of the right size?",
}
NOTABLE_ERROR = 0.3  # of the interpolation in αs, in σ: χ² may then be off by 0.6


def _on_a_theory(row: pd.Series) -> str:
    if not row.forms:
        return f"{row.theory} and {row.against} have no ranked form in common."
    forms = "one form" if row.forms == 1 else f"{row.forms} forms"
    gap = f"Δln Z = {row.delta_log_z:+.1f} ± {row.delta_log_z_err:.1f}, over {forms}"
    if row.jeffreys in ("unresolved", "inconclusive"):
        return f"The data do not choose between {row.theory} and {row.against} ({gap})."
    winner, loser = (row.theory, row.against)[:: 1 if row.delta_log_z > 0 else -1]
    return f"The evidence for {winner} over {loser} is {row.jeffreys} ({gap})."


def quoted(rows: pd.DataFrame) -> pd.DataFrame:
    """Of some rows of `theory_parameters`: each theory's average, or its models if it has none."""
    rows = rows[rows.theory != ALL]
    averaged = rows.theory.isin(rows.theory[rows.model == AVERAGE])
    return rows[(rows.model == AVERAGE) | ~averaged]


def source_of(row: pd.Series) -> str:
    """The theory of an average, or else the model."""
    return str(row.theory if row.model == AVERAGE else row.model)


def _on_alpha_s(rows: pd.DataFrame) -> Iterator[str]:
    shown = quoted(rows)
    if (shown.model == AVERAGE).sum() > 1:
        shown = pd.concat([shown, rows[rows.theory == ALL].assign(theory="all of these together")])
    for _, row in shown.iterrows():
        # One form alone says nothing about the choice of form.
        share = f", of whose variance {row.form_share:.0%} is the choice of form"
        yield (
            f"With {source_of(row)}, αs = {row['mean']:.4f} ± {row.sd:.4f}"
            f"{share if row.form_share > 0 else ''}."
        )
    for _, row in rows[rows.interpolation_error > NOTABLE_ERROR].iterrows():
        yield (
            f"Caution: for {row.model}, the interpolation in αs may be off by"
            f" {row.interpolation_error:.1f}σ in all. Narrow the prior, or use a better t0."
        )


def _on_curves(rows: pd.DataFrame) -> Iterator[str]:
    """Where each curve is most standard deviations from no correction."""
    for _, curve in quoted(rows).groupby(["theory", "model", "quantity"], sort=False):
        is_ratio = curve.quantity.iloc[0] == DEUTERON_RATIO
        pulls = (curve["mean"] - is_ratio).abs() / curve.sd.clip(1e-300)
        row = curve.loc[pulls.round(6).idxmax()]
        size = f"{row['mean']:.3f} ± {row.sd:.3f}{'' if is_ratio else ' GeV²'}"
        name = "the ratio" if is_ratio else f"the{row.quantity.partition(',')[2]}'s H"
        yield (
            f"With {source_of(row)}, {name} differs most significantly from {int(is_ratio)}"
            f" at x = {row.x:g}, where it is {size}."
        )


def _on_error_scales(rows: pd.DataFrame) -> Iterator[str]:
    for _, scales in quoted(rows).groupby(["theory", "model"], sort=False):
        sizes = [
            f"{row['mean']:.2f} ± {row.sd:.2f}{row.quantity.replace(f'{ERROR_SCALE},', ' for', 1)}"
            for _, row in scales.iterrows()
        ]
        listed = ", ".join(size.removesuffix(ERROR_SCALE) for size in sizes)
        yield f"With {source_of(scales.iloc[0])}, the data want them multiplied by {listed}."


def rows_on(parameters: pd.DataFrame, subject: str) -> pd.DataFrame:
    """The rows of `theory_parameters` for one key of QUESTIONS."""
    return parameters[parameters.quantity.str.startswith(subject)]


def on_the_theory(tables: Mapping[str, pd.DataFrame]) -> list[Message]:
    """For the questions that this ladder asks."""
    answers = {}
    if (theories := tables.get("theories")) is not None:
        summed = theories[theories.model == AVERAGE]
        answers[WHICH_THEORY] = [_on_a_theory(row) for _, row in summed.iterrows()]
    if (parameters := tables.get("theory_parameters")) is not None:
        speakers = (_on_alpha_s, _on_curves, _on_curves, _on_error_scales)
        for (subject, question), speak in zip(QUESTIONS.items(), speakers, strict=True):
            if not (rows := rows_on(parameters, subject)).empty:
                answers[question] = list(speak(rows))
    return [Message(THEORY, topic, text) for topic, texts in answers.items() for text in texts]
