"""One model and its sampler. Closure and real data go through the same call, `Fitter.sample`."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ..config import SamplerConfig
from ..files import DamagedError, digest
from ..likelihood.error_scale import likelihood_of
from ..likelihood.fast import CompiledModel, CompressedLikelihood
from ..likelihood.model import Model
from ..likelihood.target import Compiler, LeastSquares, Target
from .fit import NEGLIGIBLE_WEIGHT, Diagnostics, Fit, Summary
from .mapped.proposal import Proposal
from .modes import Modes
from .nested.checkpoint import Checkpoint
from .nested.sampling import Settings, generator, sample
from .run import Run
from .search import find_modes

AUTO = "auto"  # in the config. The pilot then chooses one of the next two
MAP = "map"
REFLECTIVE = "reflective"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Fitter:
    """Every fit has a name. It is a pure function of that name, the recipe and the seed."""

    model: Model
    sampler: SamplerConfig
    seed: str
    recipe: dict[str, Any]  # written into each fit, with the versions
    versions: dict[str, str]
    folder: Path  # where this job's fits and checkpoints go
    compiled_code: Path | None = None  # a cache, which the model's jobs share

    def compiler(self, name: str) -> Compiler:
        """For the model's likelihood, or its twin's."""
        cache = self.compiled_code / name if self.compiled_code else None
        return Compiler(cache, xla=self.sampler.compiler == "xla")

    @cached_property
    def compiled(self) -> CompiledModel:
        """The part of the fast likelihood that serves any data."""
        return CompiledModel(self.model, self.compiler("model"))

    def likelihood(self, data: np.ndarray | None = None) -> CompressedLikelihood:
        """For these data, or else the real ones."""
        if data is None:
            data = self.model.problem.data
        return likelihood_of(self.compiled, data)

    def rng(self, *purpose: Any) -> np.random.Generator:
        """A random stream of this model's own."""
        return generator(self.seed, *purpose)

    def with_kernel(self, kernel: str) -> "Fitter":
        """With the one that the model's tuning chose. Nothing is compiled again."""
        other = replace(self, sampler=self.sampler.model_copy(update={"kernel": kernel}))
        vars(other)["compiled"] = self.compiled
        return other

    @property
    def tries_the_map(self) -> bool:
        """Before any chains?"""
        return self.sampler.kernel in (AUTO, MAP)

    def proposal(self, target: LeastSquares, modes: Modes) -> Proposal | None:
        """The map, if it suits. It is the same for every run on these data, so they can merge."""
        return Proposal.tried(target, modes, self.rng("map"))

    def sample(self, name: str, target: Target, steps: int, modes: Modes | None = None) -> Run:
        """Run the sampler. Data whose modes are not known get the quick search first.

        Where the map does not suit these data, the reflective kernel takes over.
        """
        log.info("sampling %s", name)
        if modes is None and isinstance(target, CompressedLikelihood):
            modes = find_modes(target, self.rng("search", name))
        sampler = self.sampler
        if self.tries_the_map and modes and isinstance(target, LeastSquares):
            from .mapped import sampling as mapped  # most jobs need not import dynesty

            if proposal := self.proposal(target, modes):
                return mapped.sample(proposal, sampler.live_points, steps, self.rng("map", name))
            log.info("the map does not suit %s, so the reflective kernel takes over", name)
        kernel = REFLECTIVE if self.tries_the_map else sampler.kernel
        settings = Settings(kernel, sampler.live_points, steps, sampler.dlogz)
        checkpoint = Checkpoint(
            self.folder / f"{name}.checkpoint",
            digest([self.recipe, name, steps]),
            sampler.checkpoint_seconds,
        )
        return sample(target, settings, self.rng("sampler", name), checkpoint, modes)

    def describe(self, run: Run, summary: Summary, steps: int) -> Fit:
        """A run as a fit, with everything needed to read it years later.

        It holds z, and no samples yet: `Fit.with_samples` gives those.
        """
        first = int(np.argmax(run.weights > NEGLIGIBLE_WEIGHT))
        return Fit(
            parameters=list(self.model.prior.free),
            samples=np.zeros((0, self.model.dimension)),
            first_sample=first,
            weights=run.weights,
            log_l=run.log_l,
            log_l_birth=run.log_l_birth,
            log_g=self.model.problem.log_g,
            summary=summary,
            diagnostics=Diagnostics(**run.diagnostics),
            steps=steps,
            settings=self.recipe,
            versions=self.versions,
            z=run.z[first:],
            chi2=run.mapped_chi2,
        )

    def once(self, name: str, make: Callable[[], Fit]) -> Fit:
        """Make a fit and put it in the folder, unless this job has done so already.

        A job that was killed finds its folder as it left it, and so loses no finished fit.
        """
        path = self.folder / f"{name}.h5"
        try:
            return Fit.read(path)
        except FileNotFoundError:
            pass
        except DamagedError as error:
            log.warning("Warning: %s; making it again", error)
        make().write(path)
        path.with_suffix(".checkpoint").unlink(missing_ok=True)
        return Fit.read(path)  # so that a first attempt sees exactly what a second would

    def fit(
        self, name: str, steps: int, data: np.ndarray | None = None, modes: Modes | None = None
    ) -> Fit:
        """A fit to these data, or else the real ones. It is kept as a run, to be merged."""

        def make() -> Fit:
            run = self.sample(name, self.likelihood(data), steps, modes)
            return self.describe(run, summary_of(run), steps)

        return self.once(name, make)


def summary_of(run: Run) -> Summary:
    """What follows from the run alone."""
    figures: dict[str, Any] = run.summary()
    return Summary(**figures)
