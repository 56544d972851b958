"""What was fitted, for the top of the page: the points, and the theory that met them."""

from collections.abc import Callable, Sequence

import numpy as np

from ...config import Config, DatasetConfig, TheoryConfig
from ...data.dataset import Dataset
from ...data.experiments import experiments
from ...likelihood.tolerance import Tolerance
from ...theory.layout import NNLO_FACTOR
from ...theory.origin import origin_of
from ...theory.providers import choice
from .message import FITTED, Message, counted, listed

SCHEMES = {
    "massless": "Massless: charm and bottom count as light quarks above their thresholds",
    "fonll": "FONLL: the masses of charm and bottom are kept in deep-inelastic scattering",
}
ERROR_SCALES = {
    "none": "",
    "overall": ", times a fitted factor",
    "by_dataset": ", times a fitted factor for each dataset",
}


def _data(config: Config, datasets: Sequence[Dataset]) -> str:
    points = sum(map(len, datasets))
    words = f"{counted(points, 'point')} in {counted(len(datasets), 'dataset')}"
    words += f" ({listed(list(experiments(config.datasets)), 15)})"
    hadronic = sum(len(dataset) for dataset in datasets if dataset.is_hadronic)
    if 0 < hadronic < points:
        words += f": {points - hadronic:,} from deep-inelastic scattering, and {hadronic:,}"
    else:
        words += ", all"
    return f"{words} from {'hadron collisions' if hadronic else 'deep-inelastic scattering'}."


def _reach(config: Config, datasets: Sequence[Dataset]) -> str:
    q = np.sqrt(np.concatenate([dataset.q2 for dataset in datasets]))
    words = f"Q runs from {q.min():.3g} to {q.max():.0f} GeV."
    pairs = zip(config.datasets, datasets, strict=True)
    deep_inelastic = [entry for entry, dataset in pairs if not dataset.is_hadronic]
    if deep_inelastic:
        words += f" Deep-inelastic points have {config.cuts}."
    own = [entry.label for entry in deep_inelastic if config.cuts.of(entry) != config.cuts]
    if own:
        words += f" Cuts of their own, given under Provenance, apply to {listed(own)}."
    if len(deep_inelastic) < len(datasets):
        words += " Hadronic points have NNPDF's cuts."
    return words


def _source(entry: DatasetConfig, theory: TheoryConfig) -> str:
    """Where a dataset's prediction comes from, and so its order."""
    provider = choice.provider_for(entry, theory.folder)
    origin = origin_of(entry, theory)
    factors = " with NNLO C-factors" if NNLO_FACTOR in origin.factors.split() else ""
    if provider is choice.BUILT_IN_DIS:
        return f"{theory.order.upper()} structure functions"
    if provider is choice.BUILT_IN_DRELL_YAN:
        return "NLO Drell-Yan" + (factors or ", with an uncertainty for the missing NNLO")
    if "FK tables" in origin.theory:
        own = "order, αs, heavy quarks and target mass"
        return f"FK tables{factors}, whose own {own} replace those stated here"
    return origin.theory + factors


def _order(config: Config, datasets: Sequence[Dataset], theory: TheoryConfig) -> str:
    points: dict[str, int] = {}
    for entry, dataset in zip(config.datasets, datasets, strict=True):
        source = _source(entry, theory)
        points[source] = points.get(source, 0) + len(dataset)
    parts = [f"{counted(number, 'point')} from {source}" for source, number in points.items()]
    return f"{theory.order.upper()} evolution from Q = {theory.q0:g} GeV; {'; '.join(parts)}"


def _coupling(theory: TheoryConfig) -> str:
    if bounds := theory.alpha_s_range:
        return f"Fitted between {bounds[0]:g} and {bounds[1]:g}, at {theory.alpha_s_scale:g} GeV"
    return f"{theory.central_alpha_s:g} at {theory.alpha_s_scale:g} GeV"


def _heavy_quarks(theory: TheoryConfig) -> str:
    charm, bottom, _ = theory.masses
    return f"{SCHEMES[theory.heavy_quarks]}, with pole masses of {charm:g} and {bottom:g} GeV"


def _target_mass(theory: TheoryConfig) -> str:
    return f"Corrected for, with {theory.target_mass:g} GeV" if theory.target_mass else "Neglected"


def _corrections(theory: TheoryConfig) -> str:
    fitted = ["higher twists"] if theory.higher_twist.nodes else []
    fitted += ["a ratio of the deuteron to free nucleons"] if theory.deuteron.nodes else []
    return " and ".join(fitted).capitalize() or "None: neither higher twists nor a deuteron ratio"


def _uncertainties(theory: TheoryConfig, tolerance: Tolerance) -> str:
    words = "The datasets' own, with their correlations"
    if theory.scale_variations:
        words += ", plus missing higher orders from scale variations"
    if theory.covariance:
        words += ", plus a theory covariance from a file"
    if (factor := tolerance.chosen(theory.tolerance)) > 1:
        words += f", widened by a tolerance of {factor:g}"
    return words + ERROR_SCALES[theory.error_scale]


def _by_model(config: Config, words: Callable[[TheoryConfig], str]) -> str:
    """What most models have, and then the exceptions."""
    models: dict[str, list[str]] = {}
    for model in config.models:
        models.setdefault(words(config.under(model.theory).theory), []).append(model.name)
    usual, *exceptions = sorted(models, key=lambda statement: -len(models[statement]))
    lines = [f"But for {listed(models[statement])}: {statement}." for statement in exceptions]
    return "\n".join([f"{usual}.", *lines])


def _models(config: Config) -> str:
    averaged = sum(bool(model.weight) for model in config.models)
    words = f"{counted(len(config.models), 'model')}, each a form for the PDFs with a prior."
    own = (config.under(model.theory).theory for model in config.models)
    theories = {theory.model_dump_json(exclude={"tolerance"}) for theory in own}
    if len(theories) > 1:
        words += f" They differ in their theory too, of which there are {len(theories)} variants."
    if averaged < len(config.models):
        words += f" They are ranked by their evidence, but only {averaged} may enter the average."
    return words


def what_was_fitted(
    config: Config, datasets: Sequence[Dataset], tolerance: Tolerance
) -> list[Message]:
    """`datasets` are after cuts."""
    facts = {
        "Data": _data(config, datasets),
        "Kinematics": _reach(config, datasets),
        "Order in QCD": _by_model(config, lambda theory: _order(config, datasets, theory)),
        "αs": _by_model(config, _coupling),
        "Heavy quarks": _by_model(config, _heavy_quarks),
        "Target mass": _by_model(config, _target_mass),
        "Fitted corrections": _by_model(config, _corrections),
        "Uncertainties": _by_model(config, lambda theory: _uncertainties(theory, tolerance)),
        "Models": _models(config),
    }
    return [Message(FITTED, topic, text) for topic, text in facts.items()]
