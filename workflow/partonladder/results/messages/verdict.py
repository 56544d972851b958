"""The checks behind the verdict: five questions, each answered in plain words.

Predictive, covering, certified, adequate and preferred are separate: none of them implies another.
"""

from collections.abc import Mapping, Sequence

import pandas as pd

from ...coverage.scores import ALL
from ...ranking.average import AVERAGE
from ...ranking.explanation import Explanation
from ...ranking.ladder import Ladder
from .coverage import on_the_coverage
from .held_out import on_unseen_data
from .message import FAILURES, VERDICT, Message, listed
from .preference import preference

UNSEEN = "Does the band predict real data that it has not seen?"
BAND = "Does the band hold planted protons?"
CERTIFIED = "Is the machinery certified?"
ADEQUATE = "Is each model adequate?"
PREFERRED = "Which model do the data prefer?"

MOST_NAMED = 7  # in one sentence; the ladder has the rest
MOST_SENTENCES = 3  # of one kind, each on one model
MOSTLY_PRIOR = 0.5  # of the prior's band


def _answer(question: str, sentences: Sequence[str], alarm: bool) -> list[Message]:
    return [Message(VERDICT, question, sentence, alarm) for sentence in sentences]


def _band(tables: Mapping[str, pd.DataFrame]) -> list[Message]:
    """Its measured coverage, and where it is still the prior's."""
    bands = tables["bands"]
    average = bands[bands.model == AVERAGE]
    if average.empty:
        return []
    sentences = ["The band's coverage was not measured: `foreign_truths` is switched off."]
    holds = False
    if "foreign_truths" in tables:
        sentences = on_the_coverage(tables)
        measured = tables["foreign_truths"].set_index(["model", "flavour"])
        holds = not measured.too_narrow[AVERAGE, ALL]
    shares = average[average.in_data_range].groupby("flavour", sort=False).prior_share.median()
    if unmeasured := ", ".join(shares.index[shares > MOSTLY_PRIOR]):
        sentences.append(
            f"In their own x range, the data do not halve the prior's band of {unmeasured}."
        )
    return _answer(BAND, sentences, alarm=not holds)


def _certified(ladder: Ladder) -> list[Message]:
    passed = sum(entry.certified for entry in ladder.entries)
    refused = [entry for entry in ladder.entries if entry.status != "ranked"]
    if not refused:
        opening = "Yes."
    elif passed:
        opening = "Not for every model."
    else:
        opening = "No."
    total = len(ladder.entries)
    sentences = [f"{opening} Models that passed every closure gate: {passed} of {total}."]
    for entry in refused:
        reasons = " ".join(entry.failures)
        sentences.append(f"{entry.model} is {entry.status}, and has no weight: {reasons}")
    if ladder.ranked:
        volume = max(entry.fit.smallest_mode_volume for entry in ladder.ranked)
        sentences.append(
            f"The search would have found any mode that fills {volume:.1g} of a model's prior."
        )
    return _answer(CERTIFIED, sentences, alarm=bool(refused))


def _adequate(ranked: pd.DataFrame) -> list[Message]:
    if ranked.empty:
        return _answer(ADEQUATE, ["No model has a fit that can be judged."], alarm=True)
    adequate = ranked.adequate.astype(bool)
    if adequate.any():
        names = listed(list(ranked.model[adequate]), MOST_NAMED)
        sentences = [f"These describe the data, with χ² within 3σ of its expectation: {names}."]
    else:
        sentences = ["No model describes the data."]
    inadequate = ranked[~adequate].sort_values("adequacy_pull")
    for row in inadequate[:MOST_SENTENCES].itertuples():
        sentences.append(
            f"{row.model} is inadequate: χ²/N = {row.chi2_judged / row.n_data:.2f}, which is"
            f" {row.adequacy_pull:+.1f}σ away."
        )
    if others := list(inadequate.model[MOST_SENTENCES:]):
        sentences.append(f"Also inadequate: {listed(others, MOST_NAMED)}.")
    return _answer(ADEQUATE, sentences, alarm=not adequate.any())


def _gaps(rivals: pd.DataFrame) -> list[str]:
    sentences = []
    for strength, rows in rivals.groupby("jeffreys", sort=False):
        each = [f"{row.model} ({row.delta_log_z:.1f})" for row in rows.itertuples()]
        gaps = listed(each, MOST_NAMED)
        if strength == "unresolved":
            sentences.append(
                f"These gaps in ln Z are smaller than a bias that the checks could miss: {gaps}."
            )
        else:
            sentences.append(f"The evidence is {strength} against {gaps}.")
    return sentences


def verdict(
    ladder: Ladder,
    explained: Mapping[str, Explanation],
    tables: Mapping[str, pd.DataFrame],
    reservations: Sequence[str],
) -> list[Message]:
    """The `reservations` end the answer on what the data prefer."""
    ranked = tables["ladder"].query("status == 'ranked'")
    preferred = ["No model is ranked."]
    if not ranked.empty:
        preferred = preference(ladder, explained) + _gaps(ranked[1:])
    # The evidence only ranks, so a model that cannot describe the data may still win.
    winner_is_inadequate = ranked.empty or not ranked.adequate.iloc[0]
    return [
        *(_answer(UNSEEN, *on_unseen_data(tables)) if ladder.ranked else []),
        *_band(tables),
        *_certified(ladder),
        *_adequate(ranked),
        *_answer(PREFERRED, [*preferred, *reservations], alarm=winner_is_inadequate),
    ]


def failures(ladder: Ladder) -> list[Message]:
    """Under each model's name: the gates that it failed, and what to try."""
    return [
        Message(FAILURES, entry.model, failure, alarm=True)
        for entry in ladder.entries
        for failure in entry.failures
    ]
