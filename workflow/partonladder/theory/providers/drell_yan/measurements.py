"""What each Drell-Yan dataset of nnpdf-data measures, in the units of its values."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

import numpy as np

from ....data.dataset import Dataset
from ....data.nnpdf import e866_rapidity, hadronic_kinematics
from ...settings import Z_MASS
from .bins import Bin, Pair, Target, z_integral
from .electroweak import ALPHA_G_MU

NANOBARNS = 1e-3  # in one picobarn
# This keeps the normalisation of NNPDF's tables, so that both sources predict the same. Those
# tables have α = 1/132.1, but are converted to nb GeV² with √2 √s in place of s^(3/2)/1000.
# At √s = 38.8 GeV that is 6.1% less, which amounts to this coupling.
ALPHA_FIXED_TARGET = 1 / 136.3
CDF_MASSES = (66.0, 116.0)  # GeV; arXiv:0908.3914
D0_MASSES = (71.0, 111.0)  # hep-ex/0702025


def _fixed_target(dataset: Dataset, target: Target, factors: np.ndarray) -> list[Bin]:
    """factor · d²σ/dM dY in nb/GeV, at each point's own mass and rapidity."""
    points = zip(dataset.sqrt_s, np.sqrt(dataset.q2), dataset.rapidity, factors, strict=True)
    return [
        Bin(target, sqrt_s, mass, ALPHA_FIXED_TARGET, [Pair(mass, rapidity, NANOBARNS * factor)])
        for sqrt_s, mass, rapidity, factor in points
    ]


def _e605(dataset: Dataset) -> list[list[Bin]]:
    """s d²σ/d√τ dY on copper, with τ = M²/s."""
    return [_fixed_target(dataset, Target.ISOSCALAR, dataset.sqrt_s**3)]


def _e866(dataset: Dataset) -> list[list[Bin]]:
    """M³ d²σ/dM dY on hydrogen."""
    points = replace(dataset, rapidity=e866_rapidity(dataset))
    return [_fixed_target(points, Target.PROTON, points.q2**1.5)]


def _e866_ratio(dataset: Dataset) -> list[list[Bin]]:
    """Deuterium over hydrogen, per nucleon."""
    targets = (Target.ISOSCALAR, Target.PROTON)
    return [_fixed_target(dataset, target, dataset.q2**1.5) for target in targets]


def _at_the_tevatron(
    dataset: Dataset, masses: tuple[float, float], rapidities: tuple[float, float], factor: float
) -> Bin:
    sqrt_s = float(dataset.sqrt_s[0])
    pairs = z_integral(sqrt_s, masses, rapidities, factor)
    return Bin(Target.ANTIPROTON, sqrt_s, Z_MASS, ALPHA_G_MU, pairs)


def _z_rapidity(dataset: Dataset, masses: tuple[float, float]) -> list[Bin]:
    """dσ/dY in pb, averaged over each bin. The bins start at zero and touch."""
    middles = hadronic_kinematics(dataset.observable).rapidity
    edges = accumulate(middles, lambda low, middle: 2 * middle - low, initial=0.0)
    return [
        _at_the_tevatron(dataset, masses, (low, high), 1 / (high - low))
        for (low, high), kept in zip(pairwise(edges), dataset.kept, strict=True)
        if kept
    ]


def _cdf(dataset: Dataset) -> list[list[Bin]]:
    return [_z_rapidity(dataset, CDF_MASSES)]


def _d0(dataset: Dataset) -> list[list[Bin]]:
    """Over the total cross section, which has both signs of the rapidity."""
    total = _at_the_tevatron(dataset, D0_MASSES, (0, np.inf), 2)
    return [_z_rapidity(dataset, D0_MASSES), [total]]


@dataclass(frozen=True)
class Measurement:
    """`missing_order` names the sources of `missing_order.SOURCES` that act on it."""

    blocks: Callable[[Dataset], list[list[Bin]]]  # one for each of nnpdf-data's tables, in order
    missing_order: tuple[str, ...]


FIXED_TARGET_SOURCES = ("fixed-target size", "fixed-target slope")
MEASUREMENTS = {
    "DYE605_Z0_38P8GEV_DW_PXSEC": Measurement(_e605, FIXED_TARGET_SOURCES),
    "DYE866_Z0_800GEV_PXSEC": Measurement(_e866, FIXED_TARGET_SOURCES),
    "DYE866_Z0_800GEV_DW_RATIO_PDXSECRATIO": Measurement(_e866_ratio, ("ratio",)),
    "CDF_Z0_1P96TEV_ZRAP": Measurement(_cdf, ("Z size", "Z edge")),
    "D0_Z0_1P96TEV_ZRAP": Measurement(_d0, ("Z edge",)),
}
