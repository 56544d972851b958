"""Pseudo-experiments: draw a truth, make data from it, fit them, and score the fit."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ..files import digest
from ..inference.fit import Fit
from ..inference.fitter import Fitter
from .pseudo_data import make_pseudo_data
from .recheck import summarise
from .score import score
from .two_stage import FIRST, staged

Truth = Mapping[str, float]  # chosen values of some parameters; if empty, all are drawn


def l1_name(index: int, planted: Truth) -> str:
    """The name of an L1 fit, which also fixes its random numbers."""
    return f"planted-{digest(planted)}-{index}" if planted else f"l1-{index}"


@dataclass(frozen=True)
class Experiments:
    """One model's closure fits, with the kernel's work that its tuning chose."""

    fitter: Fitter
    steps: int
    absurd: float | None

    def l0(self, stage: int = FIRST) -> Fit:
        """Level 0: the truth's own predictions, with no noise."""
        return self.fit(staged("l0", stage), noise=0.0)

    def l1(self, index: int, planted: Truth, stage: int = FIRST) -> Fit:
        """Level 1: noise is drawn from the data's covariance."""
        return self.fit(staged(l1_name(index, planted), stage), 1.0, planted)

    def fit(self, name: str, noise: float, planted: Truth | None = None) -> Fit:
        """The pseudo-experiment of this name."""
        return self.fitter.once(name, lambda: self._make(name, noise, planted or None))

    def _make(self, name: str, noise: float, planted: Truth | None) -> Fit:
        fitter = self.fitter
        rng = fitter.rng("pseudo-data", name)
        pseudo = make_pseudo_data(
            fitter.compiled, rng, noise=noise, absurd=self.absurd, planted=planted
        )
        likelihood = fitter.likelihood(pseudo.data)
        run = fitter.sample(name, likelihood, self.steps)
        fit = fitter.describe(run, summarise(likelihood, run, is_l1=noise > 0), self.steps)
        fit = fit.with_samples(fitter.model.prior)
        return replace(
            fit,
            samples=fit.samples.astype(np.float32),  # there are many closure fits
            truth=pseudo.theta,
            data=pseudo.data,
            pool=score(likelihood, pseudo, run, fitter.rng("score", name)),
        )
