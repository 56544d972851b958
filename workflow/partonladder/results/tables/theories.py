"""What the data say about the theory, with the choice of form summed over."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from ...config import Config, ModelConfig, TheoryConfig
from ...config.theory import ALL
from ...likelihood.parameters import deuteron_prior, error_scale_names, higher_twist_prior
from ...posterior.record import Posterior
from ...ranking.average import AVERAGE, mixture, model_weights
from ...ranking.entry import Entry
from ...ranking.ladder import Ladder, comparable_log_z, jeffreys
from ...theory.coupling import ALPHA_S
from ...theory.deuteron import deuteron_shapes
from ...theory.higher_twist import hat_functions

CURVE_X = np.arange(1, 37) / 40  # where the corrections are tabulated, besides their nodes
HIGHER_TWIST = {"p": "higher twist, proton", "d": "higher twist, deuteron"}
DEUTERON_RATIO = "deuteron ratio"
ERROR_SCALE = "error scale"


@dataclass(frozen=True)
class Rung:
    """A ranked model, as a form under a theory."""

    config: ModelConfig
    entry: Entry
    log_z: float  # with ln G, where that differs

    @property
    def theory(self) -> str:
        """Its label."""
        return self.config.theory_label

    @property
    def form(self) -> str:
        """The same for two rungs that differ only in their theory."""
        return self.entry.form


def _rungs(ladder: Ladder, config: Config) -> list[Rung]:
    """In the config's order."""
    found = zip(ladder.ranked, comparable_log_z(ladder.ranked).tolist(), strict=True)
    ranked = {entry.model: (entry, log_z) for entry, log_z in found}
    return [Rung(model, *ranked[model.name]) for model in config.models if model.name in ranked]


def _summed(rungs: Sequence[Rung]) -> tuple[float, float]:
    """ln Σ p(form) Z(form), and its error. Forms count alike if none of them has weight."""
    priors = np.array([rung.entry.prior_weight for rung in rungs])
    priors = priors if priors.any() else np.ones(len(rungs))
    log_z = np.array([rung.log_z for rung in rungs])
    errors = np.array([rung.entry.fit.summary.log_z_err for rung in rungs])
    shares = model_weights(log_z, priors.tolist())
    return float(logsumexp(log_z, b=priors / priors.sum())), float(np.linalg.norm(shares * errors))


def _gap(ours: Sequence[Rung], theirs: Sequence[Rung]) -> dict[str, object]:
    """The Bayes factor of one theory over another, on the same forms."""
    (log_z, error), (other, other_error) = _summed(ours), _summed(theirs)
    gap = log_z - other
    resolved = abs(gap) > max(rung.entry.fit.detectable_bias for rung in (*ours, *theirs))
    return {
        "delta_log_z": gap,
        "delta_log_z_err": float(np.hypot(error, other_error)),
        "jeffreys": jeffreys(gap) if resolved else "unresolved",
    }


def _evidence_rows(
    rungs: Sequence[Rung], weights: Mapping[str, float]
) -> Iterator[dict[str, object]]:
    """Each theory against the first: over the forms that are ranked under both, and for each."""
    first, *others = dict.fromkeys(rung.theory for rung in rungs)
    for theory in others:
        own = [rung for rung in rungs if rung.theory == theory]
        forms = {rung.form for rung in own}
        theirs = [rung for rung in rungs if rung.theory == first and rung.form in forms]
        ours = [rung for rung in own if rung.form in {each.form for each in theirs}]
        pair = {"theory": theory, "against": first}
        weight = sum(weights[rung.entry.model] for rung in own)
        overall = {"model": AVERAGE, "forms": len({rung.form for rung in ours}), "weight": weight}
        yield pair | overall | (_gap(ours, theirs) if ours else {})
        for rung in ours:
            alike = [each for each in theirs if each.form == rung.form]
            alone = {"model": rung.entry.model, "forms": 1, "weight": weights[rung.entry.model]}
            yield pair | alone | _gap([rung], alike)


def _quantities(
    posterior: Posterior, theory: TheoryConfig, labels: Sequence[str], x: np.ndarray
) -> dict[str, np.ndarray]:
    """By name, the draws [draw, x] of each curve, and [draw, 1] of each number."""
    found = {}
    if theory.alpha_s_range:
        found[ALPHA_S] = posterior.of_theory([ALPHA_S])
    if nodes := theory.higher_twist.nodes:
        by_target = np.hsplit(posterior.of_theory(higher_twist_prior(len(nodes), 1.0)), 2)
        for quantity, values in zip(HIGHER_TWIST.values(), by_target, strict=True):
            found[quantity] = values @ hat_functions(nodes, x)
    if nodes := theory.deuteron.nodes:
        values = posterior.of_theory(deuteron_prior(len(nodes), 1.0))
        found[DEUTERON_RATIO] = 1 + values @ deuteron_shapes(nodes, x).T
    for label, name in zip(labels, error_scale_names(theory, len(labels)), strict=False):
        quantity = ERROR_SCALE if theory.error_scale == "overall" else f"{ERROR_SCALE}, {label}"
        found[quantity] = posterior.of_theory([name])
    return found


def _band(values: Mapping[str, np.ndarray], rungs: Sequence[Rung]) -> dict[str, np.ndarray]:
    """Over these rungs, weighed among themselves. `form_share` is that of the variance."""
    log_z = np.array([rung.log_z for rung in rungs])
    shares = model_weights(log_z, [rung.entry.prior_weight for rung in rungs])
    weights = {rung.entry.model: share for rung, share in zip(rungs, shares, strict=True)}
    band = mixture({name: values[name] for name in weights}, weights)
    variance = band.pop("var_within") + band.pop("var_between")
    # Under one theory only the forms differ. The rest of what lies between rungs is the theory's.
    between_forms = np.zeros_like(variance)
    for theory in dict.fromkeys(rung.theory for rung in rungs):
        own = {r.entry.model: weights[r.entry.model] for r in rungs if r.theory == theory}
        if total := sum(own.values()):
            between_forms += total * mixture({n: values[n] for n in own}, own)["var_between"]
    return band | {"sd": np.sqrt(variance), "form_share": between_forms / variance.clip(1e-300)}


def _parameter_rows(
    rungs: Sequence[Rung], posteriors: Mapping[str, Posterior], config: Config
) -> Iterator[pd.DataFrame]:
    """For each rung, for each theory's average, and for that of all rungs that sample it."""
    theories = {rung.entry.model: config.under(rung.config.theory).theory for rung in rungs}
    nodes = [t.higher_twist.nodes + t.deuteron.nodes for t in theories.values()]
    x = np.unique(np.concatenate([CURVE_X, *nodes]))
    labels = [dataset.label for dataset in config.datasets]
    by_model = {name: _quantities(posteriors[name], t, labels, x) for name, t in theories.items()}
    for quantity in dict.fromkeys(name for found in by_model.values() for name in found):
        values = {name: found[quantity] for name, found in by_model.items() if quantity in found}
        sampling = [rung for rung in rungs if rung.entry.model in values]
        is_curve = quantity in (DEUTERON_RATIO, *HIGHER_TWIST.values())
        place = {"quantity": quantity, "x": x if is_curve else np.nan}
        for rung in sampling:
            name = rung.entry.model
            band = mixture({name: values[name]}, {name: 1.0})
            band["sd"] = np.sqrt(band.pop("var_within") + band.pop("var_between"))
            error = posteriors[name].interpolation_error if quantity == ALPHA_S else np.nan
            row = {"model": name, "theory": rung.theory, **place, **band, "form_share": np.nan}
            yield pd.DataFrame(row | {"interpolation_error": error})
        averaged = [rung for rung in sampling if rung.entry.prior_weight]
        groups = {
            r.theory: [each for each in averaged if each.theory == r.theory] for r in averaged
        }
        for theory, members in (groups | {ALL: averaged} if averaged else {}).items():
            band = _band(values, members)
            yield pd.DataFrame({"model": AVERAGE, "theory": theory, **place, **band})


def theory_tables(
    ladder: Ladder, posteriors: Mapping[str, Posterior], config: Config
) -> dict[str, pd.DataFrame]:
    """`posteriors` holds the ranked models. A table with no rows is left out."""
    if not ladder.ranked:
        return {}
    rungs = _rungs(ladder, config)
    tables = {}
    if evidence := list(_evidence_rows(rungs, ladder.weights)):
        columns = ["theory", "against", "model", "forms", "delta_log_z", "delta_log_z_err"]
        tables["theories"] = pd.DataFrame(evidence, columns=[*columns, "jeffreys", "weight"])
    if parameters := list(_parameter_rows(rungs, posteriors, config)):
        tables["theory_parameters"] = pd.concat(parameters, ignore_index=True)
    return tables
