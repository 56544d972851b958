"""Put a problem together from the config, the data and the theory."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np

from ..config import Config
from ..data.covariance import Covariance
from ..data.dataset import Dataset
from ..data.experiments import experiment_numbers
from ..data.matrix import read_covariance
from ..errors import InputError
from ..forms.form import Form
from ..forms.priors import Prior
from ..records import ArrayRecord
from ..theory.build import build_theory
from ..theory.coupling import Coupling, interpolate
from ..theory.deuteron import without_deuteron_sources
from ..theory.fk import Theory
from ..theory.lhapdf_set import LhapdfSet
from ..theory.scale_covariance import scale_sources, with_scale_sources
from ..theory.scales import Pdf
from ..theory.settings import Settings
from ..theory.uncertainty import with_theory_uncertainties
from .model import Model, Positivity
from .parameters import error_scale_names
from .problem import Problem
from .t0 import iterate_t0
from .tolerance import Tolerance, flexible_fit


@dataclass(frozen=True)
class T0(ArrayRecord):
    """The prediction that multiplicative uncertainties scale with, the same for every model."""

    prediction: np.ndarray
    # With theory.scale_variations: the sources' names, and their shifts [source, point].
    scale_sources: list[str] = field(default_factory=list)
    scale_shifts: np.ndarray = field(default_factory=lambda: np.empty((0, 0)))
    theta: np.ndarray = field(default_factory=lambda: np.empty(0))  # of the form, if it was fitted


def _theory_covariance(config: Config, datasets: Sequence[Dataset]) -> np.ndarray | None:
    if not config.theory.covariance:
        return None
    return read_covariance(Path(config.theory.covariance), sum(map(len, datasets)))


def with_scale_variations(config: Config, datasets: Sequence[Dataset], t0: T0, pdf: Pdf) -> T0:
    """With those of this config's theory, if it asks for them."""
    if not config.theory.scale_variations:
        return t0
    sources = scale_sources(config, datasets, pdf)
    return replace(t0, scale_sources=list(sources), scale_shifts=np.array(list(sources.values())))


def _t0_problem(config: Config, datasets: Sequence[Dataset], theory: Theory) -> Problem:
    """With none of the theory's parameters."""
    datasets = with_theory_uncertainties(config, datasets)
    return Problem(datasets, theory, None, _theory_covariance(config, datasets))


def t0_pdf(
    config: Config,
    datasets: Sequence[Dataset],
    theory: Theory,
    reference: tuple[Form, Prior] | None,
    theta: np.ndarray,
) -> Pdf:
    """The PDFs behind t0. If t0 did not need the form's parameters, they are fitted now."""
    if config.t0.lhapdf:
        return partial(LhapdfSet.open(config.t0.lhapdf).at_q0, settings=Settings.of(config.theory))
    assert reference
    model = Model(*reference, _t0_problem(config, datasets, theory))
    if not theta.size:
        theta = iterate_t0(model, xla=config.sampler.compiler == "xla")
    return lambda x: model.curves(x, theta)[0]


def interpolate_alpha_s(
    config: Config, datasets: Sequence[Dataset], central: Theory, pdf: Pdf
) -> tuple[Coupling, Theory]:
    """For a theory with a sampled αs: the correction, and the tables that check it."""
    assert config.theory.alpha_s_range

    def tables_at(alpha_s: float) -> Theory:
        # Scales are varied only at the central αs, so their lowest need not suit this one.
        return build_theory(config.under({"alpha_s": alpha_s, "scale_variations": False}), datasets)

    sigma = np.sqrt(Covariance(datasets).independent)
    return interpolate(tables_at, central, config.theory.alpha_s_range, pdf(central.x), sigma)


def find_t0(
    config: Config,
    datasets: Sequence[Dataset],
    theory: Theory,
    reference: tuple[Form, Prior] | None,
) -> T0:
    """From an LHAPDF set, or from the reference form's best fit, or else the data themselves."""
    problem = _t0_problem(config, datasets, theory)
    datasets = problem.datasets
    if problem.theory_covariance is not None:
        try:
            Covariance(datasets, extra=problem.theory_covariance)
        except InputError as error:
            raise InputError(f"{config.theory.covariance}: {error}") from error
    if config.t0.lhapdf:
        pdf = partial(LhapdfSet.open(config.t0.lhapdf).at_q0, settings=Settings.of(config.theory))
        return with_scale_variations(config, datasets, T0(theory.predict(pdf(theory.x))), pdf)
    multiplicative = any(d.multiplicative.any() or d.independent[:, 1].any() for d in datasets)
    if reference is None or not (multiplicative or config.theory.scale_variations):
        return T0(problem.data)
    model = Model(*reference, problem)
    theta = iterate_t0(model, xla=config.sampler.compiler == "xla")
    _, (prediction,) = model.evaluate(theta)
    t0 = T0(prediction, theta=theta)
    return with_scale_variations(config, datasets, t0, lambda x: model.curves(x, theta)[0])


def build_problem(
    config: Config,
    datasets: Sequence[Dataset],
    theory: Theory,
    t0: T0,
    tolerance: Tolerance | None = None,
) -> Problem:
    """The config's own, which planted truths refer to. Without a tolerance, it is as stated."""
    datasets = with_theory_uncertainties(config, datasets)
    if config.theory.scale_variations:
        sources = dict(zip(t0.scale_sources, t0.scale_shifts, strict=True))
        datasets = with_scale_sources(datasets, sources)
    problem = Problem(
        datasets,
        theory,
        t0.prediction,
        _theory_covariance(config, datasets),
        config.theory.higher_twist.nodes,
        experiments=experiment_numbers(config.datasets),
    )
    if tolerance is None:
        return problem
    factor = tolerance.chosen(config.theory.tolerance)
    return replace(problem, tolerance=factor, tolerance_sources=tolerance.sources)


def find_tolerance(
    config: Config,
    datasets: Sequence[Dataset],
    theory: Theory,
    t0: T0,
    subset: Sequence[int] | None = None,
) -> Tolerance:
    """From some of the datasets, or else all. The config's own corrections may explain a part."""
    whole = model_problem(config, datasets, theory, t0, None)
    problem = whole.only(subset) if subset else whole
    twist, deuteron = config.theory.higher_twist, config.theory.deuteron
    widths = np.repeat([twist.sd, deuteron.sd], [2 * len(twist.nodes), len(deuteron.nodes)])
    found = Tolerance.of(problem, flexible_fit(problem), problem.corrections * widths)
    sources = np.zeros((len(whole.data), found.sources.shape[1]))
    sources[whole.rows_of(subset or range(len(datasets)))] = found.sources
    return replace(found, sources=sources)


def model_problem(
    config: Config,
    datasets: Sequence[Dataset],
    theory: Theory,
    t0: T0,
    coupling: Coupling | None,
    tolerance: Tolerance | None = None,
) -> Problem:
    """What a model meets, given the config under its own theory."""
    wanted = config.theory
    if wanted.deuteron.nodes:
        datasets = list(map(without_deuteron_sources, datasets))
    return replace(
        build_problem(config, datasets, theory, t0, tolerance),
        deuteron_nodes=wanted.deuteron.nodes,
        coupling=coupling,
        error_scales=error_scale_names(wanted, len(datasets)),
    )


def positivity_constraints(config: Config, structure_functions: Theory | None) -> list[Positivity]:
    """What every model's prior keeps positive."""
    constraints = []
    if config.positivity.flavours:
        constraints.append(Positivity.of_flavours(config.positivity.flavours, config.positivity.x))
    if structure_functions is not None:
        constraints.append(Positivity(structure_functions.x, structure_functions.weights))
    return constraints
