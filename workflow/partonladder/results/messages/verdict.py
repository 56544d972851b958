"""The questions at the top of the page, each answered in plain words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from ...ranking.average import AVERAGE
from ...report import terms
from ...report.contents import Contents
from ...report.terms import Term
from .fitted import listed

MOST_NAMED = 7  # in one sentence; the ladder has the rest
MOST_SENTENCES = 3  # of one kind, each on one model


@dataclass(frozen=True)
class Answer:
    """The page marks one for which not all is well."""

    question: str
    sentences: list[str]
    all_is_well: bool
    terms: Sequence[Term] = ()

    @property
    def terms_used(self) -> list[Term]:
        """Those whose last word is in the question or the answer."""
        text = " ".join([self.question, *self.sentences])
        used = {word.removesuffix("s") for word in re.findall(r"[\w/]+", text)}
        return [term for term in self.terms if term.words.split()[-1] in used]


def answers(contents: Contents) -> list[Answer]:
    """Covering, certified, adequate and preferred are separate: none of them implies another."""
    return [
        *([_band(contents)] if contents.has_average else []),
        _certified(contents.ladder, contents.complaints),
        _adequate(contents.ranked),
        _preferred(contents),
    ]


def _band(contents: Contents) -> Answer:
    measured = contents.rows("foreign_truths", model=AVERAGE, flavour="all")
    holds = not measured.empty and not measured.too_narrow.any()
    question = "Would the band hold the real proton?"
    return Answer(question, list(contents.on_the_band), holds, terms.ON_THE_BAND)


def _certified(ladder: pd.DataFrame, complaints: dict[str, list[str]]) -> Answer:
    passed = int(ladder.certified.sum())
    if not complaints:
        opening = "Yes."
    elif passed:
        opening = "Not for every model."
    else:
        opening = "No."
    sentences = [f"{opening} Models that passed every closure gate: {passed} of {len(ladder)}."]
    for row in ladder[ladder.status != "ranked"].itertuples():
        reasons = " ".join(complaints[row.model])
        sentences.append(f"{row.model} is {row.status}, and has no weight: {reasons}")
    return Answer("Is the machinery certified?", sentences, not complaints, terms.ON_CERTIFICATES)


def _adequate(ranked: pd.DataFrame) -> Answer:
    question = "Is each model adequate?"
    if ranked.empty:
        return Answer(question, ["No model has a fit that can be judged."], all_is_well=False)
    adequate = ranked.adequate.astype(bool)
    if adequate.any():
        names = listed(list(ranked.model[adequate]), MOST_NAMED)
        sentences = [f"These describe the data, with χ² within 3σ of its expectation: {names}."]
    else:
        sentences = ["No model describes the data."]
    inadequate = ranked[~adequate].sort_values("adequacy_pull")
    for row in inadequate[:MOST_SENTENCES].itertuples():
        sentences.append(
            f"{row.model} is inadequate: χ²/N = {row.chi2_min / row.n_data:.2f}, which is"
            f" {row.adequacy_pull:+.1f}σ away."
        )
    if others := list(inadequate.model[MOST_SENTENCES:]):
        sentences.append(f"Also inadequate: {listed(others, MOST_NAMED)}.")
    return Answer(question, sentences, bool(adequate.any()), terms.ON_ADEQUACY)


def _preferred(contents: Contents) -> Answer:
    question = "Which do the data prefer?"
    ranked = contents.ranked
    notes = contents.notes
    if ranked.empty:
        return Answer(question, ["No model is ranked.", *notes], all_is_well=False)
    best = ranked.iloc[0]
    rivals = ranked.iloc[1:]
    sentences = list(contents.on_the_winner)
    for strength, rows in rivals.groupby("jeffreys", sort=False):
        each = [f"{row.model} ({row.delta_log_z:.1f})" for row in rows.itertuples()]
        gaps = listed(each, MOST_NAMED)
        if strength == "unresolved":
            sentences.append(
                f"These gaps in ln Z are smaller than a bias that the checks could miss: {gaps}."
            )
        else:
            sentences.append(f"The evidence is {strength} against {gaps}.")
    # The evidence only ranks, so a model that cannot describe the data may still win.
    return Answer(question, sentences + notes, bool(best.adequate), terms.ON_PREFERENCE)
