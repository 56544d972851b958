"""How the averaged models' PDFs follow αs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from ..records import ArrayRecord

if TYPE_CHECKING:  # reading results needs no sampler
    from ..fit.other_alpha_s import RefitMeans


@dataclass(frozen=True)
class AlphaSVariations(ArrayRecord):
    """The means of refits at a lower and a higher αs than the fit's own."""

    models: list[str]
    alpha_s: list[float]  # at theory.alpha_s_scale
    xf: np.ndarray  # [model, αs, flavour, node] at q0

    @classmethod
    def of(cls, means: Mapping[str, "RefitMeans"]) -> Self:
        """From each model's, by its name."""
        return cls(list(means), means[min(means)].alpha_s, np.array([m.xf for m in means.values()]))
