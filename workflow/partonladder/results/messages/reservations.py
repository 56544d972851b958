"""What a reader must know before quoting a ladder or its average."""

from collections.abc import Mapping

import numpy as np

from ...config import Config
from ...likelihood.problem import Problem
from ...posterior.record import Posterior
from ...ranking.ladder import Ladder, effective_models
from ...theory.providers.choice import has_fk_tables
from ...theory.review import review
from ..tables.comparison import without_bands

SELECTION = 1.1  # fewer effective models than this is selection, not averaging
SAME_LOG_G = 1e-6
NOTABLE_WEIGHT = 0.01


def _on_the_average(ladder: Ladder) -> list[str]:
    sentences = []
    averaged = [row for row in ladder.rows if row.status == "ranked" and row.prior_weight]
    if ladder.missing:
        opening = "The average is incomplete" if averaged else "There is no average"
        sentences.append(f"{opening}: it lacks {', '.join(ladder.missing)}.")
    if not averaged:
        return sentences
    count = effective_models(np.array([row.weight for row in averaged]))
    sentences.append(f"The effective number of models is {count:.2f}.")
    if count < SELECTION < len(averaged):
        sentences[-1] += " Averaging has become selection."
    if not any(row.adequate for row in averaged):
        which = "averaged model" if any(row.adequate for row in ladder.rows) else "model"
        sentences.append(
            f"No {which} is adequate: the bands come from models that do not describe the data."
        )
    return sentences


def _on_mixed_orders(ladder: Ladder, config: Config) -> list[str]:
    weights = dict.fromkeys(("nlo", "nnlo"), 0.0)
    for model in config.models:
        weights[config.under(model.theory).theory.order] += ladder.weights.get(model.name, 0)
    if min(weights.values()) < NOTABLE_WEIGHT:
        return []
    return [
        f"Caution: {weights['nlo']:.0%} of the average is NLO and the rest NNLO, so it suits a"
        " cross section of neither order. Give one order's models `weight: 0`."
    ]


def _on_the_covariances(ladder: Ladder) -> list[str]:
    sentences = []
    log_g = [entry.fit.log_g for entry in ladder.ranked]
    if log_g and np.ptp(log_g) > SAME_LOG_G:
        sentences.append(
            "The covariances differ, so Δln Z and the weights are those of ln Z + ln G."
        )
    if scaled := [row.model for row in ladder.rows if row.chi2_scaled is not None]:
        sentences.append(
            f"An error scale makes {', '.join(scaled)} adequate unless it meets a bound of its"
            " prior, so look at its size. Their χ²/N is with the stated uncertainties."
        )
    return sentences


def _on_cut_priors(ladder: Ladder) -> list[str]:
    sentences = []
    for entry in ladder.ranked:
        found = entry.fit.diagnostics
        if found.prior_fraction < 1 or found.non_finite:
            sentences.append(
                f"{entry.model} is finite and allowed in {found.prior_fraction:.1%} of its prior"
                f" (the sampler met {found.non_finite} points outside); its ln Z is for that part,"
                " renormalised."
            )
    return sentences


def _on_charm(config: Config, problem: Problem, posteriors: Mapping[str, Posterior]) -> list[str]:
    folder = config.theory.folder
    from_files = np.repeat(
        [has_fk_tables(entry, folder) for entry in config.datasets],
        list(map(len, problem.datasets)),
    )
    # Every hadronic cross section feels charm.
    tables_take_charm = from_files[problem.theory.hadronic_points].any()
    tables_take_charm |= problem.theory.weights[from_files][:, [0, -1]].any()
    without = [model for model, posterior in posteriors.items() if not posterior.has_charm(0)]
    if not (without and tables_take_charm):
        return []
    return [
        "The FK tables take charm at Q0 as an input, but there is no charm in"
        f" {', '.join(without)}: it is set to zero."
    ]


def _on_the_checks(ladder: Ladder) -> list[str]:
    sentences = []
    for entry in ladder.ranked:
        failed = [gate.gate for test in entry.tests for gate in test.first if not gate.passed]
        if failed:
            gates = ", ".join(failed)
            sentences.append(f"{entry.model} failed {gates} once, and passed the confirmation.")
    return sentences


def reservations(
    ladder: Ladder, config: Config, problem: Problem, posteriors: Mapping[str, Posterior]
) -> list[str]:
    """One sentence or two each."""
    return [
        *_on_the_average(ladder),
        *_on_mixed_orders(ladder, config),
        *_on_the_covariances(ladder),
        *_on_cut_priors(ladder),
        *_on_charm(config, problem, posteriors),
        *review(config, problem.datasets),
        *_on_the_checks(ladder),
        *without_bands(config.bands.compare),
    ]
