"""One model's posterior as numbers. Reading them runs no form, and so no code of the user's."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from statistics import median
from typing import Any, Self

import numpy as np

from ..config import Config, TheoryConfig
from ..ranking.ladder import Ladder
from ..records import ArrayRecord
from ..theory.coupling import ALPHA_S
from ..theory.ensemble import at_own_couplings, coupling_shares
from ..theory.spline import Spline, spline_through
from .draws import Draws

# From x·f [draw, flavour, node] at q0 to values [draw, point].
Function = Callable[[np.ndarray], np.ndarray]
# Anything that can be computed from the PDFs, once the theory is known.
Quantity = Callable[[TheoryConfig], Function]

NARROWEST_BAND = 1e-3  # of the largest flavour: a narrower one need not be resolved


def _spline_error(draws: Draws) -> float:
    """The spline's largest error at the bands' x, where the form itself is known, in σ."""
    exact = draws.curves[:, 0]
    splined = draws.at_nodes @ spline_through(tuple(draws.nodes)).weights(draws.x).T
    error = np.sqrt(np.mean((splined - exact) ** 2, axis=0))
    largest = np.abs(exact.mean(axis=0)).max(axis=0)
    sigma = np.maximum(exact.std(axis=0), NARROWEST_BAND * largest)
    return float((error / sigma.clip(1e-300)).max())


@dataclass(frozen=True)
class Posterior(ArrayRecord):
    """The draws are those behind the model's rows of bands.csv."""

    model: str
    weight: float  # its share of the average
    missing: list[str]  # the models that the average lacks
    x: np.ndarray  # [node]
    xf: np.ndarray  # [draw, flavour, node] at q0
    spline_error: float
    theory_parameters: list[str]
    theory_values: np.ndarray  # [draw, parameter]
    predictions: np.ndarray  # [draw, point] for the fitted data, with any corrections
    datasets: dict[str, int]  # how many of those points each dataset has
    x_range: list[float]  # the reach of the data
    theory: dict[str, Any]  # as in the config
    cuts: dict[str, float]

    @classmethod
    def of(cls, model: str, draws: Draws, ladder: Ladder, config: Config) -> Self:
        """This alone decides which theory a model's draws are evolved with."""
        labels = [dataset.label for dataset in config.datasets]
        (own,) = (each.theory for each in config.models if each.name == model)
        return cls(
            model=model,
            weight=ladder.weights[model],
            missing=ladder.missing,
            x=draws.nodes,
            xf=draws.at_nodes,
            spline_error=_spline_error(draws),
            theory_parameters=draws.theory_parameters,
            theory_values=draws.theory_values,
            predictions=draws.predictions,
            datasets=dict(zip(labels, draws.dataset_sizes, strict=True)),
            x_range=draws.x_range,
            theory=config.under(own).theory.model_dump(mode="json"),
            cuts=config.cuts.model_dump(),
        )

    @property
    def theory_config(self) -> TheoryConfig:
        """Checked, and with its defaults."""
        return TheoryConfig.model_validate(self.theory)

    @property
    def spline(self) -> Spline:
        """x·f at q0 between the nodes."""
        return spline_through(tuple(self.x))

    def first(self, count: int) -> Self:
        """With at most so many draws."""
        return replace(
            self,
            xf=self.xf[:count],
            theory_values=self.theory_values[:count],
            predictions=self.predictions[:count],
        )

    def of_theory(self, names: Iterable[str]) -> np.ndarray:
        """[draw, name] for some of the theory's parameters."""
        return self.theory_values[:, [self.theory_parameters.index(name) for name in names]]

    @property
    def alpha_s(self) -> np.ndarray:
        """[draw], at theory.alpha_s_scale."""
        if ALPHA_S in self.theory_parameters:
            return self.of_theory([ALPHA_S])[:, 0]
        return np.full(len(self.xf), self.theory_config.central_alpha_s)

    @property
    def _shares(self) -> dict[float, np.ndarray]:
        """Over the prior's whole range, so that models with one prior share their evolutions."""
        theory = self.theory_config
        fixed = (theory.central_alpha_s, theory.central_alpha_s)
        return coupling_shares(self.alpha_s, theory.alpha_s_range or fixed)

    def _theory_at(self, alpha_s: float) -> TheoryConfig:
        return self.theory_config.model_copy(update={"alpha_s": alpha_s})

    def evaluate(self, quantity: Quantity) -> np.ndarray:
        """[draw, point], each draw with its theory."""
        return at_own_couplings(self._shares, lambda a: quantity(self._theory_at(a))(self.xf))

    def sums_by_theory(self, weights: np.ndarray) -> list[tuple[TheoryConfig, np.ndarray]]:
        """weights [sum, draw] times the first draws, as parts at q0 that each evolve in one way."""
        count = weights.shape[1]
        return [
            (self._theory_at(alpha_s), np.tensordot(weights * share[:count], self.xf[:count], 1))
            for alpha_s, share in self._shares.items()
        ]

    def of_mean(self, quantity: Quantity, at: np.ndarray) -> np.ndarray:
        """[point] for the mean PDF, set to zero at the nodes that the mask leaves out."""
        # It only serves a warning, so it takes an αs that `evaluate` has tables for.
        function = quantity(self._theory_at(median(self._shares)))
        return np.asarray(function(self.xf.mean(axis=0)[None] * at)[0])

    def fitted(self, dataset: str) -> np.ndarray:
        """[draw, point] for one of the fitted datasets."""
        owners = np.repeat(list(self.datasets), list(self.datasets.values()))
        return self.predictions[:, owners == dataset]
