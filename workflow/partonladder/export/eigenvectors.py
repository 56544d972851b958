"""The average as symmetric Hessian eigenvectors: the principal components of its draws.

The method is in the appendix of Carrazza et al., arXiv:1505.06736. Let X [draw, probe] hold the
draws' departures from their mean, over √(N - 1), so that XᵀX is the covariance. With orthonormal
columns U, the members UᵀX have the covariance XᵀUUᵀX, which is all of it if U spans X. Each
member is a sum of draws, so it obeys the sum rules and the evolution as they do.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from scipy.linalg import eigh

from ..config import TheoryConfig
from ..inference.quantiles import bands
from ..posterior.evolved import Q_MAX, X_MIN
from ..posterior.pdf import Pdf
from ..posterior.pdf_warnings import silenced
from ..posterior.record import Function
from ..theory import evolution
from ..theory.ensemble import evolve_each
from ..theory.settings import Settings
from . import lhapdf

PROBED = ["g", "u", "ubar", "d", "dbar", "s", "sbar", "c", "cbar", "uv", "dv"]
# Sums that the data fix far better than their terms, and that a set must not blur.
PROBED += ["4 u+ + d+ + s+ + 4 c+", "u+ + 4 d+ + s+ + 4 c+", "singlet", "dbar - ubar"]
SCALES = (10.0, 100.0)  # GeV, besides q0
PROBES_INSIDE = 16
PROBES_OUTSIDE = np.array([1e-5, 1e-4, 1e-3, 0.003, 0.01, 0.03, 0.8, 0.85, 0.9])
WEIGHT_OUTSIDE = 0.3
LARGEST_LOSS = 0.02  # of any standard deviation within the data's reach
ROUNDING = 1e-10  # of the largest component's variance
NEGLIGIBLE = 1e-7  # of the largest x·f at that x and Q: the files' digits cannot hold less


@dataclass(frozen=True)
class Eigenvectors:
    """Each member as a sum of the draws, and what they lose."""

    weights: np.ndarray  # [member, draw]; member 0 is the mean
    loss: pd.DataFrame

    @property
    def worst_loss(self) -> float:
        """The largest share of a standard deviation that is missing, within the data's reach."""
        return float(self.loss.loss[self.loss.in_data_range].max())


def _probed(pdf: Pdf) -> tuple[pd.DataFrame, np.ndarray]:
    """Where the draws are compared, and their x·f [draw, probe]."""
    low, high = np.clip(pdf.x_range, X_MIN, 1)
    scales = [pdf.q0, *(scale for scale in SCALES if scale > pdf.q0)]
    outside = PROBES_OUTSIDE[(low > PROBES_OUTSIDE) | (high < PROBES_OUTSIDE)]
    # Even in ln x, and even in x, since each of those is sparse where the other is dense.
    inside = np.r_[np.geomspace(low, high, PROBES_INSIDE), np.linspace(low, high, PROBES_INSIDE)]
    fractions = np.unique(np.r_[inside, outside])
    q, x = (grid.ravel() for grid in np.meshgrid(scales, fractions, indexing="ij"))
    with silenced():
        values = np.stack([pdf.xf(flavour, x, q) for flavour in PROBED], axis=1)
    varies = values.std(axis=0) > NEGLIGIBLE * np.abs(values.mean(axis=0)).max(axis=0)
    flavour, point = np.nonzero(varies)
    places = pd.DataFrame({"flavour": np.array(PROBED)[flavour], "x": x[point], "q": q[point]})
    return places.assign(in_data_range=places.x.between(low, high)), values[:, varies]


def principal_components(values: np.ndarray, inside: np.ndarray, most: int) -> np.ndarray:
    """U [draw, component], with as few as lose little of any probe that is `inside`."""
    departures = values - values.mean(axis=0)
    # Each probe counts in units of its own spread, or small x would take every component.
    scaled = departures / np.linalg.norm(departures, axis=0)
    weighted = scaled * np.where(inside, 1, WEIGHT_OUTSIDE)
    # Only the leading ones, which is several times quicker than a whole SVD.
    probes = values.shape[1]
    leading = (max(probes - most, 0), probes - 1)
    variances, axes = eigh(weighted.T @ weighted, subset_by_index=leading)
    real = np.flatnonzero(variances > ROUNDING * variances[-1])[::-1]
    components = weighted @ axes[:, real] / np.sqrt(variances[real])
    kept_variance = np.cumsum((components.T @ scaled[:, inside]) ** 2, axis=0)
    enough = np.sqrt(kept_variance.min(axis=1)) > 1 - LARGEST_LOSS
    return np.asarray(components[:, : enough.argmax() + 1] if enough.any() else components)


def eigenvectors(pdf: Pdf, most: int) -> Eigenvectors:
    """At most this many."""
    places, values = _probed(pdf)
    if not places.in_data_range.any():
        raise lhapdf.NoSet("the draws do not differ within the data's reach")
    count = len(values)
    components = principal_components(values, places.in_data_range.to_numpy(), most)
    # Each column sums to zero, since the departures do. So it needs no mean taken off.
    shifts = components.T / np.sqrt(count - 1)
    band = bands(values)
    loss = places.assign(
        sd_draws=values.std(axis=0, ddof=1),
        sd_hessian=np.linalg.norm(shifts @ values, axis=0),
        half_width68=(band["hi68"] - band["lo68"]) / 2,
    )
    loss["loss"] = 1 - loss.sd_hessian / loss.sd_draws
    return Eigenvectors(np.vstack([np.zeros(count), shifts]) + 1 / count, loss)


def hessian_members(pdf: Pdf, found: Eigenvectors) -> list[lhapdf.Member]:
    """They state the order and the masses of the model with the most weight."""
    theories = lhapdf.theories_of(pdf)
    leading = theories[int(np.argmax(pdf.counts))]
    scales = lhapdf.inner_scales(*theories)
    spline = pdf.posteriors[0].spline

    def on_the_grid(theory: TheoryConfig) -> Function:
        def function(xf: np.ndarray) -> np.ndarray:
            # As `Pdf.xf` evolves, so that the set holds the very draws that it was made from.
            evolution.start(Settings.of(theory), X_MIN, Q_MAX, exact=False)
            x = evolution.input_x()
            return evolve_each(x, xf @ spline.weights(x).T, lhapdf.X, scales)

        return function

    @cache
    def coupling_of(own: Settings) -> np.ndarray:
        evolution.start(own, X_MIN, Q_MAX, exact=False)
        return lhapdf.couplings(*theories)

    def running(theory: TheoryConfig) -> Function:
        return lambda xf: np.tile(coupling_of(Settings.of(theory)), (len(xf), 1))

    members = pdf.sums_of_draws(found.weights, on_the_grid)
    # A member's αs is the same sum of the draws' αs, which keeps its correlation with the PDFs.
    of_draws = pdf.values(running)
    couplings = of_draws[0] + found.weights @ (of_draws - of_draws[0])
    return [lhapdf.Member(xf, own, leading) for xf, own in zip(members, couplings, strict=True)]
