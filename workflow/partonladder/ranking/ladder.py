"""Rank the models by evidence, weigh them, and judge each one's adequacy separately."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtrc

from ..closure.ensemble import l1_pull
from ..config import ModelConfig
from ..errors import InputError
from ..records import JsonRecord
from .average import model_weights, with_log_g
from .entry import Entry

JEFFREYS = ((1.0, "inconclusive"), (2.5, "weak"), (5.0, "moderate"), (np.inf, "strong"))
ADEQUATE_PULL = 3.0


@dataclass(frozen=True, kw_only=True)
class Row:
    """One line of ladder.csv, which docs/outputs.md explains. Only a ranked model has figures."""

    model: str
    n_params: int
    n_data: int
    certified: bool
    status: str
    log_z: float | None = None
    log_z_err: float | None = None
    delta_log_z: float | None = None
    delta_log_z_err: float | None = None
    jeffreys: str | None = None
    resolved: bool | None = None
    weight: float = 0.0
    weight_err: float | None = None
    chi2_min: float | None = None
    chi2_best_sample: float | None = None
    chi2_mean: float | None = None
    complexity: float | None = None
    d_eff: float | None = None
    dimensionality: float | None = None
    adequacy_pull: float | None = None
    adequacy_p: float | None = None
    adequate: bool | None = None
    prior_weight: float
    searched: float
    prior_fraction: float | None = None
    non_finite: int | None = None
    ess: float | None = None
    live_points: int | None = None
    steps: int | None = None
    detectable_bias: float | None = None
    log_g: float | None = None
    complete: bool
    modes: int | None = None
    smallest_mode_volume: float | None = None
    second_opinion: str | None = None
    log_z_second_opinion: float | None = None
    log_z_second_opinion_err: float | None = None
    log_l_max: float | None = None
    chi2_scaled: float | None = None
    kernel: str | None = None
    chi2_judged: float | None = None
    tolerance: float | None = None


@dataclass(frozen=True)
class Ladder(JsonRecord):
    """`rows` and `entries` go together: the ranked models best first, and then the others."""

    rows: list[Row]
    entries: list[Entry]

    @property
    def ranked(self) -> list[Entry]:
        """Best first."""
        return [entry for entry in self.entries if entry.status == "ranked"]

    @property
    def missing(self) -> list[str]:
        """The models that should be in the average, but are not ranked."""
        return [e.model for e in self.entries if e.prior_weight and e.status != "ranked"]

    @property
    def weights(self) -> dict[str, float]:
        """Each ranked model's share of the average."""
        return {row.model: row.weight for row in self.rows if row.status == "ranked"}


def jeffreys(gap: float) -> str:
    """How strongly a gap in ln Z counts against the loser (Trotta, arXiv:0803.4089)."""
    return next(label for edge, label in JEFFREYS if abs(gap) < edge)


def model_priors(models: Sequence[ModelConfig], families: Mapping[str, float]) -> list[float]:
    """A family's members share one weight. A model found by search pays for the space searched."""
    totals: dict[str, float] = {}
    for model in models:
        totals[model.family] = totals.get(model.family, 0) + model.weight
    priors = []
    for model in models:
        shared = model.family and model.weight
        share = families.get(model.family, 1) / totals[model.family] if shared else 1
        priors.append(model.weight * share / model.searched)
    total = sum(sorted(priors))  # sorted, so that the config's order changes no bit
    return [prior / total for prior in priors]


def comparable_log_z(ranked: Sequence[Entry]) -> np.ndarray:
    """ln Z + ln G, less the largest ln G. Under one covariance, that is ln Z."""
    log_z = np.array([entry.fit.summary.log_z for entry in ranked])
    return with_log_g(log_z, np.array([entry.fit.log_g for entry in ranked]))


def log_bayes_factor(entry: Entry, other: Entry) -> float:
    """The gap in ln Z + ln G."""
    ours, theirs = comparable_log_z([entry, other])
    return float(ours - theirs)


def _weights(ranked: Sequence[Entry]) -> tuple[np.ndarray, np.ndarray]:
    """Each model's posterior probability, and its error from those of the evidences."""
    log_z = comparable_log_z(ranked)
    errors = np.array([entry.fit.summary.log_z_err for entry in ranked])
    priors = [entry.prior_weight for entry in ranked]
    scattered = log_z + errors * np.random.default_rng(0).standard_normal((20_000, len(ranked)))
    return model_weights(log_z, priors), model_weights(scattered, priors).std(axis=0)


def _with_fit(row: Row, entry: Entry) -> Row:
    """The model's own figures. It is adequate if χ²_min agrees with N - d_eff.

    That test takes any tolerance or error scale into account. The usual χ² columns do not.
    """
    fit = entry.fit
    summary = fit.summary
    d_eff = summary.d_eff
    pull = l1_pull(summary.tested_min, entry.n_data, d_eff)
    is_scaled = summary.stated_min is not None
    return replace(
        row,
        log_z=summary.log_z,
        log_z_err=summary.log_z_err,
        log_l_max=-summary.chi2_min / 2,
        chi2_min=summary.stated_min if is_scaled else summary.chi2_min,
        chi2_best_sample=summary.stated_best_sample if is_scaled else summary.chi2_best_sample,
        chi2_mean=summary.stated_mean if is_scaled else summary.chi2_mean,
        chi2_scaled=summary.scaled_mean,
        complexity=summary.complexity,
        d_eff=d_eff,
        dimensionality=summary.dimensionality,
        adequacy_pull=pull,
        adequacy_p=float(chdtrc(max(entry.n_data - d_eff, 1), max(summary.tested_min, 0))),
        adequate=abs(pull) <= ADEQUATE_PULL,
        prior_fraction=fit.diagnostics.prior_fraction,
        non_finite=fit.diagnostics.non_finite,
        ess=summary.ess,
        live_points=fit.diagnostics.live_points,
        kernel=fit.kernel,
        chi2_judged=summary.tested_min,
        tolerance=fit.tolerance,
        steps=fit.steps,
        detectable_bias=fit.detectable_bias,
        log_g=fit.log_g,
        modes=fit.modes,
        smallest_mode_volume=fit.smallest_mode_volume,
        second_opinion=fit.second_opinion,
        log_z_second_opinion=fit.log_z_second_opinion,
        log_z_second_opinion_err=fit.log_z_second_opinion_err,
    )


def _against_best(row: Row, entry: Entry, best: Entry) -> Row:
    """A gap that an undetected bias could explain gets no verdict."""
    if entry is best:
        return replace(row, delta_log_z=0.0, delta_log_z_err=0.0, jeffreys="best")
    gap = log_bayes_factor(entry, best)
    resolved = -gap > max(entry.fit.detectable_bias, best.fit.detectable_bias)
    return replace(
        row,
        delta_log_z=gap,
        delta_log_z_err=float(np.hypot(entry.fit.summary.log_z_err, best.fit.summary.log_z_err)),
        jeffreys=jeffreys(gap) if resolved else "unresolved",
        resolved=resolved,
    )


def build_ladder(entries: Sequence[Entry]) -> Ladder:
    """The order of the entries does not matter."""
    if len({entry.problem for entry in entries}) > 1:
        raise InputError(
            "these fits differ in their data or covariance, so their ln Z cannot be compared"
        )
    by_name = sorted(entries, key=lambda entry: entry.model)
    ranked = [entry for entry in by_name if entry.status == "ranked"]
    ranked = [ranked[i] for i in np.argsort(-comparable_log_z(ranked), kind="stable")]
    others = [entry for entry in by_name if entry.status != "ranked"]
    rows = [
        Row(
            model=entry.model,
            n_params=entry.n_params,
            n_data=entry.n_data,
            certified=entry.certified,
            status=entry.status,
            prior_weight=entry.prior_weight,
            searched=entry.searched,
            complete=not others,
        )
        for entry in ranked + others
    ]
    if ranked:
        weights, errors = _weights(ranked)
    for i, entry in enumerate(ranked):
        row = _against_best(_with_fit(rows[i], entry), entry, best=ranked[0])
        rows[i] = replace(row, weight=float(weights[i]), weight_err=float(errors[i]))
    return Ladder(rows, ranked + others)


def effective_models(weights: np.ndarray) -> float:
    """The exponential of the weights' entropy."""
    kept = weights[weights > 0]
    return float(np.exp(-(kept * np.log(kept)).sum()))
