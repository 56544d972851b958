"""The protons that are planted, and the pseudo-data that are made from them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..config import Config
from ..inference.nested.sampling import Settings, generator, sample
from ..inference.run import Run
from ..likelihood.fast import CompiledModel, CompressedLikelihood
from ..likelihood.model import Model
from ..likelihood.problem import Problem
from ..likelihood.target import Compiler
from ..records import ArrayRecord
from ..theory import settings
from ..theory.lhapdf_set import LhapdfSet, labelled
from .published import PUBLISHED

PROBES = 40
# Shipped forms that can follow the data. Those that no averaged model has give truths.
FAMILIES = ("neural", "bernstein", "msht20")
FAMILY_TRUTHS = 2
# Any proton will do as a truth, so the fit that finds one need not be exact, or certified.
ROUGH_FIT = Settings(live_points=120, steps=4, dlogz=0.5)


def probe_x(problem: Problem) -> np.ndarray:
    """Where a band is asked to hold the truth: evenly in ln x, within the reach of the data."""
    return np.geomspace(*problem.x_range, PROBES)


@dataclass(frozen=True)
class Proton:
    """One truth."""

    name: str
    xf: np.ndarray  # [flavour, probe x] at q0
    prediction: np.ndarray  # [point]


def _probes_and_nodes(problem: Problem) -> np.ndarray:
    return np.r_[probe_x(problem), problem.theory.x]


def _proton(name: str, xf: np.ndarray, problem: Problem) -> Proton:
    return Proton(name, xf[:, :PROBES], problem.theory.predict(xf[:, PROBES:]))


def from_sets(folders: Sequence[str], problem: Problem, config: Config) -> list[Proton]:
    """The centre of each LHAPDF set."""
    x = _probes_and_nodes(problem)
    theory = settings.Settings.of(config.theory)
    return [
        _proton(label, LhapdfSet.open(folder).at_q0(x, theory), problem)
        for label, folder in labelled(folders, taken=PUBLISHED).items()
    ]


def from_tables(problem: Problem, q0: float) -> list[Proton]:
    """The published protons that start at or below q0, since evolving downwards is unstable."""
    x = _probes_and_nodes(problem)
    return [
        _proton(name, published.at(x, q0), problem)
        for name, published in PUBLISHED.items()
        if published.settings.q0 <= q0
    ]


def from_parameters(name: str, model: Model, theta: np.ndarray) -> list[Proton]:
    """One for each row of free parameters."""
    curves = model.curves(probe_x(model.problem), theta)
    _, predictions = model.evaluate(theta)
    return [Proton(f"{name} {i + 1}", curves[i], predictions[i]) for i in range(len(theta))]


def from_posterior(name: str, model: Model, run: Run, count: int, seed: int) -> list[Proton]:
    """A posterior draw is a proton that the real data allow."""
    z = run.z[run.draws(count, generator(seed, "truths", name))]
    return from_parameters(f"{name} draw", model, model.prior.theta(z))


def outside_families(config: Config) -> list[str]:
    """The forms that give truths."""
    averaged = {model.form for model in config.models if model.weight}
    return [name for name in FAMILIES if name not in averaged][:FAMILY_TRUTHS]


def from_families(models: Mapping[str, Model], config: Config) -> list[Proton]:
    """Draws from a rough fit of each to the real data."""
    protons = []
    for name, model in models.items():
        compiled = CompiledModel(model, Compiler(xla=config.sampler.compiler == "xla"))
        likelihood = CompressedLikelihood(compiled, model.problem.data)
        run = sample(likelihood, ROUGH_FIT, generator(config.seed, "family", name))
        protons += from_posterior(name, model, run, FAMILY_TRUTHS // len(models), config.seed)
    return protons


@dataclass(frozen=True)
class Truths(ArrayRecord):
    """Pseudo-experiments that are the same for every model."""

    names: list[str]  # [realisation]: its proton's
    xf: np.ndarray  # [realisation, flavour, probe x]
    data: np.ndarray  # [realisation, point]

    @classmethod
    def plant(cls, protons: Sequence[Proton], count: int, problem: Problem, seed: int) -> "Truths":
        """The protons take turns, with new noise each time. Each gets at least one turn."""
        planted = []
        data = []
        for index in range(max(count, len(protons))):
            turn, place = divmod(index, len(protons))
            proton = protons[place]
            planted.append(proton)
            noise = problem.covariance.noise(generator(seed, "foreign noise", place, turn))
            data.append(proton.prediction + noise)
        return cls([p.name for p in planted], np.array([p.xf for p in planted]), np.array(data))


def foreign_truths(config: Config, problem: Problem, families: Mapping[str, Model]) -> Truths:
    """Those of every run: the built-in protons, and the user's sets."""
    wanted = config.foreign_truths
    q0 = config.theory.q0
    protons = from_tables(problem, q0) + from_families(families, config) if wanted.built_in else []
    protons += from_sets(wanted.lhapdf, problem, config)
    return Truths.plant(protons, wanted.realisations, problem, config.seed)
