"""The posterior's known modes: where each lies, its shape at any level of ln L, and its mass.

A shape comes from scans of ln L along the mode's principal axes, not from its curvature. So it
also suits a well with a flat bottom, a spike on a hill, a plateau or a bound. They only serve
as proposals, and no result rests on their being right.
"""

from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np
from scipy.special import gammaln, softmax

from .mixture import Mixture

DISTANCES = np.r_[0, np.geomspace(1e-8, 14, 48)]  # of the scans from a mode's centre, in z
FARTHEST = 8.0  # the prior has no mass beyond this z
CELLS = (np.arange(16) + 0.5) / 16  # the midpoint rule on [0, 1]
# Levels below a peak, in ln L, at which its mass is summed. A hill that is more than 64 below a
# spike matters only if it has e^64 times the spike's volume.
DROPS = np.r_[0.25, 0.75, np.arange(1.5, 64, 1.5), np.geomspace(64, 512, 24)]
COVER = (0.03, 0.35, 0.8, 0.98, 0.9995)  # quantiles of a mode's mass, from its summit down
VALLEY = 0.5  # the least depth, in ln L, of a valley between modes
LOG_ZERO = -1e300  # finite, so that differences of it are not NaN


@dataclass(frozen=True)
class Modes:
    """Local maxima of the posterior's density in z."""

    centres: np.ndarray  # [mode, d]
    axes: np.ndarray  # [mode, d, axis]
    curvatures: np.ndarray  # [mode, axis]: of -ln L at the centre, by Gauss-Newton
    scans: np.ndarray  # [mode, axis, side, distance]: the lowest ln L met so far on the way out
    log_layers: np.ndarray  # [mode, drop]: its ln Z as a stack of layers, each prior mass times ΔL

    @classmethod
    def scanned(
        cls, centre: np.ndarray, axes: np.ndarray, curvatures: np.ndarray, log_l: np.ndarray
    ) -> "Modes":
        """One mode, from ln L [axis, side, distance] at DISTANCES from its centre."""
        log_l = np.where(np.isfinite(log_l), log_l, LOG_ZERO)
        scans = np.minimum.accumulate(log_l, axis=2)
        # A mode ends in the first valley: where ln L climbs again, the ground is another mode's.
        has_fallen = scans < scans[..., :1] - VALLEY
        climbs_again = has_fallen & (log_l > scans + VALLEY)
        scans[np.logical_or.accumulate(climbs_again, axis=2)] = LOG_ZERO
        no_layers = np.zeros((1, len(DROPS)))
        mode = cls(centre[None], axes[None], curvatures[None], scans[None], no_layers)

        # Z = ∫ X dL, where X is the prior mass above L. Each drop stands for the layer of L that
        # reaches half-way to its neighbours.
        one_per_drop = mode.only(np.zeros(len(DROPS), int))
        log_volumes = one_per_drop.regions(mode.peak_log_l - DROPS).log_weights
        edges = np.r_[0, (DROPS[1:] + DROPS[:-1]) / 2, np.inf]
        log_tops = mode.peak_log_l - edges[:-1]
        log_thickness = log_tops + np.log(-np.expm1(-np.diff(edges)))
        return replace(mode, log_layers=(log_volumes + log_thickness)[None])

    def __len__(self) -> int:
        return len(self.centres)

    def only(self, chosen: np.ndarray) -> "Modes":
        """Some of the modes."""
        return Modes(*(getattr(self, field.name)[chosen] for field in fields(self)))

    @classmethod
    def join(cls, parts: list["Modes"]) -> "Modes":
        """All their modes."""
        arrays = ([getattr(part, field.name) for part in parts] for field in fields(cls))
        return cls(*map(np.concatenate, arrays))

    @property
    def peak_log_l(self) -> np.ndarray:
        """ln L at each centre."""
        return self.scans[:, 0, 0, 0]

    @cached_property
    def highest_log_l(self) -> float:
        """Of any centre."""
        return float(self.peak_log_l.max())

    def reach(self, levels: np.ndarray) -> np.ndarray:
        """How far [mode, axis, side] ln L stays above a level below each mode's peak."""
        levels = levels[:, None, None, None]
        points_above = (self.scans > levels).sum(axis=3, keepdims=True)
        last = (points_above - 1).clip(0, len(DISTANCES) - 2)
        inner = np.take_along_axis(self.scans, last, axis=3)
        outer = np.take_along_axis(self.scans, last + 1, axis=3)
        # Between the two, ln L is taken as linear in the squared distance: exact for a Gaussian.
        fall = (inner - outer).clip(1e-300)
        share = (inner - levels).clip(0, fall) / fall
        squared = DISTANCES[last] ** 2 * (1 - share) + DISTANCES[last + 1] ** 2 * share
        return np.asarray(np.sqrt(squared[..., 0]).clip(DISTANCES[1]))

    def regions(self, levels: np.ndarray) -> Mixture:
        """For each mode, a Gaussian like the prior above its level, weighted by that prior mass."""
        # First a box along the mode's axes, which ends where ln L or the prior does.
        reach = self.reach(levels)
        middle = np.einsum("ki,kij->kj", self.centres, self.axes)
        low = np.maximum(middle - reach[..., 0], np.minimum(middle, -FARTHEST))
        high = np.minimum(middle + reach[..., 1], np.maximum(middle, FARTHEST))

        # Along each axis the prior is a standard normal, cut to the box: its mass and moments.
        y = low[..., None] + (high - low)[..., None] * CELLS
        log_normal = -(y**2) / 2
        log_cell = np.log((high - low) / len(CELLS) / np.sqrt(2 * np.pi))
        log_box = (np.logaddexp.reduce(log_normal, axis=2) + log_cell).sum(axis=1)
        density = softmax(log_normal, axis=2)
        mean = (density * y).sum(axis=2)
        variance = (density * (y - mean[..., None]) ** 2).sum(axis=2).clip(1e-30, 1)

        # Across the n axes that the data constrain, the region is a ball and not a box: it has
        # π^(n/2) / (2^n Γ(n/2 + 1)) of the box's volume, and 3 / (n + 2) of its variance.
        constrained = 1 - variance
        n = constrained.sum(axis=1).clip(1)
        log_ball = n / 2 * np.log(np.pi / 4) - gammaln(n / 2 + 1)
        ball_variance = 3 / (n + 2)
        variance *= 1 - constrained + constrained * ball_variance[:, None]
        means = np.einsum("kij,kj->ki", self.axes, mean)
        return Mixture(log_box + log_ball, means, self.axes, np.sqrt(variance))

    @property
    def log_masses(self) -> np.ndarray:
        """A rough ln Z of each mode alone."""
        return np.asarray(np.logaddexp.reduce(self.log_layers, axis=1))

    def weigh(self, z: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Each mode's weight in a sample, in which a point counts for its likeliest mode."""
        kept = weights > 1e-9 * weights.max()
        return np.bincount(self.bulk.likeliest(z[kept]), weights[kept], len(self))

    def share_weight(self, z: np.ndarray, weights: np.ndarray) -> bool:
        """Do the modes beside the heaviest hold enough for their weights to matter?

        The scans can underrate a curved mode, so a sample of the posterior has a say too.
        """
        return bool(min(softmax(self.log_masses).max(), self.weigh(z, weights).max()) < 0.99)

    @cached_property
    def deepest_log_volume(self) -> float:
        """A run that has shrunk to this prior volume is far past every mode's summit."""
        summits = self.regions(self.peak_log_l - DROPS[0])
        return float(summits.log_weights.min() - 10)

    def _layer(self, quantile: float) -> Mixture:
        """Each mode's region at the level that this share of its mass lies above."""
        mass_above = np.cumsum(softmax(self.log_layers, axis=1), axis=1)
        drops = DROPS[(mass_above < quantile).sum(axis=1)]
        return self.regions(self.peak_log_l - drops)

    @cached_property
    def bulk(self) -> Mixture:
        """One Gaussian for each mode's posterior, weighted by its mass."""
        return replace(self._layer(0.7), log_weights=self.log_masses)

    @property
    def laplace(self) -> Mixture:
        """Each mode's posterior if ln L were quadratic, with the weights of `cover`."""
        widths = 1 / np.sqrt(1 + self.curvatures)  # the prior's curvature is 1
        return Mixture(self.log_masses / 2, self.centres, self.axes, widths)

    @cached_property
    def cover(self) -> Mixture:
        """A stand-in for the posterior with long tails.

        Modes are weighted by the square roots of their masses, so that light ones get extra draws.
        """
        layers = (replace(self._layer(q), log_weights=self.log_masses / 2) for q in COVER)
        return Mixture.join([(1.0, layer) for layer in layers])

    def above(self, threshold: float) -> Mixture:
        """A stand-in for the prior above the threshold, with one Gaussian for each mode."""
        regions = self.regions(np.minimum(threshold, self.peak_log_l - DROPS[0]))
        weights = softmax(np.where(self.peak_log_l > threshold, regions.log_weights, LOG_ZERO))
        # An equal share for each mode keeps a way open into one that is still tiny.
        return replace(regions, log_weights=np.log(weights + 0.5 / len(self)))

    def parabolic(self, threshold: float) -> Mixture:
        """The same from the curvatures alone, so that modes of like shape get like Gaussians.

        A threshold ΔL below a peak with n constrained directions acts much as L^β does, for
        β = n / 2ΔL.
        """
        drops = (self.peak_log_l - threshold).clip(DROPS[0])
        constrained = (self.curvatures / (1 + self.curvatures)).sum(axis=1)
        beta = constrained / (2 * drops)
        widths = 1 / np.sqrt(1 + beta[:, None] * self.curvatures)
        return Mixture(np.zeros(len(self)), self.centres, self.axes, widths)
