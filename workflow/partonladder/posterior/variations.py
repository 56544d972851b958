"""How the averaged models' PDFs follow αs."""

from dataclasses import dataclass

import numpy as np

from ..records import ArrayRecord


@dataclass(frozen=True)
class AlphaSVariations(ArrayRecord):
    """The means of refits at a lower and a higher αs than the fit's own."""

    models: list[str]
    alpha_s: list[float]  # at theory.alpha_s_scale
    xf: np.ndarray  # [model, αs, flavour, node] at q0
