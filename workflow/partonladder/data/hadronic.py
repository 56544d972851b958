"""The kinematics of nnpdf-data's measurements in hadron collisions, and NNPDF's cuts on them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

# nnpdf-data's names for each variable. The first that a dataset has is taken.
RAPIDITIES = ("y", "abs_y", "eta", "abs_eta", "y_ttBar", "y_t", "yb", "ystar", "ymax")
MASSES = ("m_ttBar", "m_jj", "m_ll")
SQUARED_MASSES = ("M2", "m_ll2", "m_Z2", "m_W2", "m_V2", "m_t2")
TRANSVERSE_MOMENTA = ("pT", "pT_t", "pTavg", "ET")
FIXED_TARGET = "DYE"  # how the names of Fermilab's Drell-Yan experiments start
EXPERIMENTS = ("ATLAS_", "CMS_", "LHCB_", "CDF_", "D0_", FIXED_TARGET)


def _first(variables: Mapping[str, np.ndarray], names: tuple[str, ...]) -> np.ndarray:
    """Zero if the dataset has none of them."""
    found = [variables[name] for name in names if name in variables]
    return found[0] if found else np.zeros_like(next(iter(variables.values())))


def _collider_energy(name: str) -> float:
    """From a name such as D0_Z0_1P96TEV_ZRAP. Some files lack √s, and some give it in TeV."""
    return 1000 * float(name.split("_")[2].removesuffix("TEV").replace("P", "."))


@dataclass(frozen=True)
class Kinematics:
    """The middle of each bin, in GeV. A variable that was integrated over is zero."""

    rapidity: np.ndarray
    mass: np.ndarray
    p_t: np.ndarray
    sqrt_s: np.ndarray

    @classmethod
    def of(cls, name: str, variables: Mapping[str, np.ndarray]) -> Self:
        """From the variables of a dataset, by nnpdf-data's names for them."""
        mass = _first(variables, MASSES)
        if not mass.any():
            mass = np.sqrt(_first(variables, SQUARED_MASSES))
        if name.startswith(FIXED_TARGET):
            sqrt_s = variables["sqrts"]
        else:
            sqrt_s = np.full(len(mass), _collider_energy(name))
        p_t = _first(variables, TRANSVERSE_MOMENTA)
        return cls(_first(variables, RAPIDITIES), mass, p_t, sqrt_s)

    @property
    def q2(self) -> np.ndarray:
        """The squared transverse mass, which is the hard scale."""
        return np.asarray(self.mass**2 + self.p_t**2)

    @property
    def x(self) -> np.ndarray:
        """The smaller of the two momentum fractions (Q/√s) e^(±y) that make such a final state."""
        return np.asarray(np.sqrt(self.q2) / self.sqrt_s * np.exp(-np.abs(self.rapidity)))


# Which points pass, from their kinematics and their measured values.
Cut = Callable[[Kinematics, np.ndarray], np.ndarray]


def _away_from_threshold(points: Kinematics, _: np.ndarray) -> np.ndarray:
    """Near the kinematic limit, soft gluons would need resumming (arXiv:1507.01006)."""
    tau = (points.mass / points.sqrt_s) ** 2
    largest_rapidity = -np.log(tau) / 2
    return np.asarray((tau <= 0.08) & (np.abs(points.rapidity) <= 0.663 * largest_rapidity))


def _within(**ranges: tuple[float, float]) -> Cut:
    """Each named variable must lie in its range, ends included."""

    def passes(points: Kinematics, _: np.ndarray) -> np.ndarray:
        inside = [
            (low <= getattr(points, variable)) & (getattr(points, variable) <= high)
            for variable, (low, high) in ranges.items()
        ]
        return np.asarray(np.all(inside, axis=0))

    return passes


def _except(**ranges: tuple[float, float]) -> Cut:
    """The points where every named variable lies in its range are cut."""
    inside = _within(**ranges)
    return lambda points, value: ~inside(points, value)


# Those that NNPDF's code applies at NNLO (validphys/cuts/filters.yaml). For the datasets of
# NNPDF4.0, arXiv:2109.02653 explains them.
CUTS: dict[str, Cut] = {
    "DYE605_Z0_38P8GEV_DW_PXSEC": _away_from_threshold,
    "DYE866_Z0_800GEV_PXSEC": _away_from_threshold,
    # The NNLO correction to an asymmetry near zero is not known well enough.
    "D0_WPWM_1P96TEV_ASY": lambda _, value: np.abs(value) >= 0.03,
    # Nor is it at the edge of LHCb's acceptance.
    **{
        f"LHCB_{boson}_{energy}TEV_MUON_Y": _within(rapidity=(2.25, np.inf))
        for boson in ("DY", "WPWM", "Z0")
        for energy in (7, 8)
    },
    "LHCB_Z0_13TEV_DIMUON-Y": _within(rapidity=(2.2, np.inf)),
    "LHCB_Z0_13TEV_DIELECTRON-Y": _within(rapidity=(2.2, np.inf)),
    # Electroweak corrections grow with the mass and with pT, and a small pT needs resumming.
    "ATLAS_Z0_7TEV_49FB_HIMASS": _within(mass=(0, 200)),
    "CMS_Z0_7TEV_DIMUON_2D": _within(mass=(0, 200), rapidity=(0, 2.2)),
    "ATLAS_WJ_8TEV_WP-PT": _within(p_t=(30, np.inf)),
    "ATLAS_WJ_8TEV_WM-PT": _within(p_t=(30, np.inf)),
    "ATLAS_Z0J_8TEV_PT-M": _within(p_t=(30, np.inf)),
    "ATLAS_Z0J_8TEV_PT-Y": _within(p_t=(30, 150)),
    "ATLAS_Z0J_13TEV_PT_LL": _within(p_t=(30, 150)),
    "CMS_1JET_8TEV_PTY": _within(p_t=(74, np.inf)),
    # In these two, NNPDF also leaves out a bin of rapidity or mass that theory does not describe.
    "CMS_Z0J_8TEV_PT-Y": _within(p_t=(30, 170), rapidity=(0, 1.6)),
    "CMS_Z0J_13TEV_PT-M": _within(p_t=(30, 170), mass=(76, np.inf)),
    # At the Z's peak, the asymmetry has large electroweak corrections.
    "CMS_Z0_13TEV_AFB": _except(mass=(86, 96)),
    # ATLAS's measurement at high mass has the same events above this.
    "ATLAS_Z0_8TEV_LOWMASS_M-Y": _within(mass=(0, 116)),
    # The bins of a normalised distribution add up to one, so one of them says nothing new. Of top
    # pairs it is the last that goes, but for these.
    "ATLAS_TTBAR_8TEV_LJ_DIF_MTTBAR-NORM": _except(mass=(800, 1100)),
    "CMS_TTBAR_8TEV_LJ_DIF_MTTBAR-NORM": _except(mass=(800, 1100)),
    "CMS_TTBAR_8TEV_LJ_DIF_PTT-NORM": _except(p_t=(200, 260)),
    "CMS_TTBAR_8TEV_LJ_DIF_YT-NORM": _except(rapidity=(1.2, 1.6)),
    "CMS_TTBAR_8TEV_LJ_DIF_YTTBAR-NORM": _except(rapidity=(0.9, 1.3)),
    "CMS_TTBAR_8TEV_2L_DIF_PTT-YT-NORM": _except(p_t=(0, 80), rapidity=(0.85, 1.45)),
    "CMS_TTBAR_8TEV_2L_DIF_MTTBAR-YT-NORM": _except(mass=(500, 650), rapidity=(0, 0.35)),
    "CMS_TTBAR_8TEV_2L_DIF_MTTBAR-YTTBAR-NORM": _except(mass=(500, 650), rapidity=(0, 0.35)),
}


def passes_cuts(name: str, points: Kinematics, value: np.ndarray) -> np.ndarray:
    """A mask on the points of a dataset of nnpdf-data."""
    if name in CUTS:
        return CUTS[name](points, value)
    passes = np.ones(len(value), bool)
    if "_TTBAR_" in name and name.endswith("-NORM"):
        passes[-1] = False
    return passes
