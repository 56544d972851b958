"""One model's posterior as numbers. Reading them runs no form, and so no code of the user's."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields, replace
from pathlib import Path
from statistics import median
from typing import Any, Self

import numpy as np

from ..config import TheoryConfig
from ..files import read_arrays, write_arrays
from ..theory.coupling import ALPHA_S
from ..theory.ensemble import at_own_couplings, coupling_shares
from ..theory.partons import FLAVOURS
from ..theory.spline import Spline, spline_through

# From x·f [draw, flavour, node] at q0 to values [draw, point].
Function = Callable[[np.ndarray], np.ndarray]
# Anything that can be computed from the PDFs, once the theory is known.
Quantity = Callable[[TheoryConfig], Function]

IN_SEVEN_DIGITS = ("predictions", "band_xf")
QUARKS = [FLAVOURS.index(quark) for quark in "dusc"]
ANTIQUARKS = [FLAVOURS.index(f"{quark}bar") for quark in "dusc"]


@dataclass(frozen=True)
class Posterior:
    """Equally weighted draws of one ranked model. Its name and weight are the ladder's to give."""

    x: np.ndarray  # [node]
    xf: np.ndarray  # [draw, flavour, node] at q0, from which any other quantity follows
    spline_error: float  # of x·f between the nodes, in σ
    predictions: np.ndarray  # [draw, point] for the fitted data, with any corrections
    theory_parameters: list[str]
    theory_values: np.ndarray  # [draw, parameter], free or fixed

    # What it was fitted with.
    theory: dict[str, Any]  # as in the config
    cuts: dict[str, float]
    dataset_sizes: list[int]
    x_range: list[float]  # the reach of the data

    # For the tables, from the form itself and so without the spline's error.
    band_x: np.ndarray
    band_q: np.ndarray  # q0 first
    band_xf: np.ndarray  # [draw, Q, flavour, x]
    prior_xf: np.ndarray  # [draw, flavour, x] at q0, before the data
    momentum: np.ndarray  # [draw, flavour] at q0
    parameters: list[str]
    quantiles: np.ndarray  # [level, parameter]
    histograms: np.ndarray  # [parameter, bin of the prior's quantiles]
    interpolation_error: float  # of a sampled αs, or else zero

    def write(self, path: Path) -> None:
        """Draws are stored to seven digits, far below their sampling error.

        At small x a valence quark is less than that of its sea, so each quark is stored as its
        difference from its antiquark. Those that a form sets equal then stay equal, too.
        """
        record = {field.name: getattr(self, field.name) for field in fields(self)}
        xf = record.pop("xf").copy()
        xf[:, QUARKS] -= xf[:, ANTIQUARKS]
        record["sea_and_valence"] = xf.astype(np.float32)
        record |= {name: record[name].astype(np.float32) for name in IN_SEVEN_DIGITS}
        write_arrays(path, record, compressed=True)

    @classmethod
    def read(cls, path: Path) -> Self:
        """Refuses a damaged file."""
        record = read_arrays(path)
        xf = record.pop("sea_and_valence").astype(float)
        xf[:, QUARKS] += xf[:, ANTIQUARKS]
        record |= {name: record[name].astype(float) for name in IN_SEVEN_DIGITS}
        return cls(**record, xf=xf)

    def has_charm(self, scale: int) -> bool:
        """At the scale band_q[scale]."""
        return bool(self.band_xf[:, scale, -1].any())

    @property
    def theory_config(self) -> TheoryConfig:
        """Checked, and with its defaults."""
        return TheoryConfig.model_validate(self.theory)

    @property
    def spline(self) -> Spline:
        """x·f at q0 between the nodes."""
        return spline_through(tuple(self.x))

    def first(self, count: int) -> Self:
        """With at most so many draws, as far as `Pdf` reads them."""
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

    def fitted(self, dataset: int) -> np.ndarray:
        """[draw, point] for one of the fitted datasets, by its place in the config."""
        return np.split(self.predictions, np.cumsum(self.dataset_sizes), axis=1)[dataset]
