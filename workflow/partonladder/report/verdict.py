"""The three questions, each answered in plain words."""

import pandas as pd

Answer = tuple[str, list[str], bool]  # the question, its sentences, and whether all is well


def _names(rows: pd.DataFrame) -> str:
    return ", ".join(rows.model)


def _certified(ladder: pd.DataFrame, complaints: dict[str, list[str]]) -> Answer:
    passed = int(ladder.certified.sum())
    opening = "Yes." if not complaints else "Not for every model." if passed else "No."
    lines = [f"{opening} Models that passed every closure gate: {passed} of {len(ladder)}."]
    for row in ladder[ladder.status != "ranked"].itertuples():
        lines.append(
            f"{row.model} is {row.status}, and has no weight: {' '.join(complaints[row.model])}"
        )
    return "Is the machinery certified?", lines, not complaints


def _adequate(ranked: pd.DataFrame) -> Answer:
    question, fine = "Is each model adequate?", ranked.adequate.astype(bool)
    if not len(ranked):
        return question, ["No model has a fit that can be judged."], False
    lines = ["No model describes the data."]
    if fine.any():
        lines = [
            "These describe the data, with χ² within 3σ of its expectation:"
            f" {_names(ranked[fine])}."
        ]
    for row in ranked[~fine].itertuples():
        lines.append(
            f"{row.model} is inadequate: χ²/N = {row.chi2_min / row.n_data:.2f}, which is"
            f" {row.adequacy_pull:+.1f}σ away."
        )
    return question, lines, bool(fine.any())


def _preferred(ranked: pd.DataFrame, notes: list[str]) -> Answer:
    lines = ["No model is ranked."]
    if len(ranked) == 1:
        lines = [f"Only {_names(ranked)} is ranked, so there is nothing to compare it with."]
    elif len(ranked):
        best, rest = ranked.iloc[0], ranked[1:]
        lines = [f"{best.model} has the highest evidence, and {best.weight:.0%} of the weight."]
        for label, rows in rest.groupby("jeffreys", sort=False):
            gaps = ", ".join(f"{r.model} ({r.delta_log_z:.1f})" for r in rows.itertuples())
            if label == "unresolved":
                lines.append(
                    "These gaps in ln Z are smaller than a bias that the checks could"
                    f" miss: {gaps}."
                )
            else:
                lines.append(f"The evidence is {label} against {gaps}.")
    return "Which do the data prefer?", lines + notes, bool(len(ranked) and ranked.adequate.iloc[0])


def answers(
    ladder: pd.DataFrame, complaints: dict[str, list[str]], notes: list[str]
) -> list[Answer]:
    """Certified, adequate and preferred are separate: none of them implies another."""
    ranked = ladder[ladder.status == "ranked"]
    return [_certified(ladder, complaints), _adequate(ranked), _preferred(ranked, notes)]
