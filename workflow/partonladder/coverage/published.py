"""Protons from published parameters, each at its own starting scale.

They are only ever truths. No prior is centred on them, since they were fitted to the same data.
Where a table gives the normalisations they are used as printed, so that the sum rules, which
tests/unit/coverage/test_truths.py checks, test the numbers here.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.polynomial.chebyshev import chebval
from scipy.special import comb

from ..forms.check import quadrature
from ..forms.form import Flavours, quarks, stacked
from ..theory import evolution
from ..theory.settings import Settings


def _power_law(x: np.ndarray, norm: float, delta: float, eta: float) -> np.ndarray:
    return np.asarray(norm * x**delta * (1 - x) ** eta)


def _herapdf20(x: np.ndarray) -> Flavours:
    """NNLO (H1 and ZEUS, arXiv:1506.06042). Strangeness is 40% of the down-type sea."""
    down_type_sea = _power_law(x, 0.269, -0.127, 9.58)
    return quarks(
        g=_power_law(x, 2.27, -0.062, 5.56) - _power_law(x, 0.167, -0.383, 25),
        uv=_power_law(x, 5.55, 0.811, 4.82) * (1 + 9.92 * x**2),
        dv=_power_law(x, 6.29, 1.03, 4.85),
        ubar=_power_law(x, 0.161, -0.127, 7.09) * (1 + 1.58 * x),
        dbar=0.6 * down_type_sea,
        s=0.4 * down_type_sea,
    )


def _mstw2008(x: np.ndarray) -> Flavours:
    """NNLO (Martin, Stirling, Thorne and Watt, arXiv:0901.0002)."""

    def polynomial(epsilon: float, gamma: float) -> np.ndarray:
        return np.asarray(1 + epsilon * np.sqrt(x) + gamma * x)

    sea = _power_law(x, 0.64942, -0.11912, 9.4189) * polynomial(-2.6287, 18.065)
    splus = _power_law(x, 0.10455, -0.11912, 9.8689) * polynomial(-2.6287, 18.065)
    sminus = _power_law(x, -0.0093692, 0.2, 9.5783) * (1 - x / 0.018556)
    dbar_minus_ubar = _power_law(x, 16.244, 2.0741, 9.4189 + 2) * (1 + 6.7640 * x - 36.090 * x**2)
    dbar_plus_ubar = (sea - splus) / 2
    gluon = _power_law(x, 3.4055, -0.12178, 2.9278) * polynomial(-2.3210, 1.9233)
    return quarks(
        g=gluon + _power_law(x, -1.6189, -0.23999, 24.792),
        uv=_power_law(x, 0.22250, 0.27871, 3.3627) * polynomial(4.4343, 38.599),
        dv=_power_law(x, 17.938, 1.0839, 3.3627 + 2.7865) * polynomial(-3.6387, 5.2577),
        ubar=(dbar_plus_ubar - dbar_minus_ubar) / 2,
        dbar=(dbar_plus_ubar + dbar_minus_ubar) / 2,
        s=(splus + sminus) / 2,
        sbar=(splus - sminus) / 2,
    )


def _ct18(x: np.ndarray) -> Flavours:
    """NNLO (Hou et al., arXiv:1912.10053)."""

    def bernstein(y: np.ndarray, *coefficients: float) -> np.ndarray:
        n = len(coefficients) - 1
        terms = [c * comb(n, i) * y**i * (1 - y) ** (n - i) for i, c in enumerate(coefficients)]
        return np.asarray(np.sum(terms, axis=0))

    def valence(norm: float, *a: float) -> np.ndarray:
        polynomial = bernstein(np.sqrt(x), *np.sinh(a), 1 + 0.763 / 2, 1)
        return np.asarray(_power_law(x, norm, 0.763, 3.036) * polynomial)

    def sea(norm: float, eta: float, *a: float) -> np.ndarray:
        polynomial = bernstein(1 - (1 - np.sqrt(x)) ** 4, 1, *a)
        return np.asarray(_power_law(x, norm, -0.022, eta) * polynomial)

    gluon = bernstein(np.sqrt(x), np.sinh(3.032), np.sinh(-1.705), 1 + 2 * 0.531 / 3, 1)
    return quarks(
        g=_power_law(x, 2.690, 0.531, 3.148) * gluon,
        uv=valence(3.385, 1.502, -0.147, 1.671),
        dv=valence(0.490, 2.615, 1.828, 2.721),
        ubar=sea(0.414, 7.737, 0.618, 0.195, 0.871, 0.267, 0.733),
        dbar=sea(0.414, 7.737, 0.292, 0.647, 0.474, 0.741, 1),
        s=sea(0.288, 10.31, 0.466, 0.466, 0.225, 0.225, 1),
    )


def _msht(x: np.ndarray) -> Flavours:
    """MSHT20's parametrization, in the NNLO global fit that is published with FPPDF.

    The parameters are from github.com/FPPDF/fppdf, mshtfit_publication_longmin_out.dat, which
    leaves the normalisations of the valence quarks and the gluon to the sum rules. Its s - s̄ is
    negligible where there are data, and is left out.
    """
    nodes, dx = quadrature()
    everywhere = np.r_[nodes, x]

    def shape(norm: float, delta: float, eta: float, *a: float) -> np.ndarray:
        polynomial = chebval(1 - 2 * np.sqrt(everywhere), [1, *a])
        return np.asarray(_power_law(everywhere, norm, delta, eta) * polynomial)

    def momentum(xf: np.ndarray) -> float:
        return float(xf[: len(nodes)] @ dx)

    uv = shape(1, 0.32318, 3.81934, -1.479055, 0.766003, -0.350749, 0.217606, -0.091249, 0.050829)
    dv = shape(1, 0.12663, 3.98233, -0.658521, -0.996319, 0.921334, -0.066410, -0.119395, 0.173542)
    sea = shape(44.548, 0, 7.2345, -1.775925, 1.375735, -0.884040, 0.460140, -0.170142, 0.038653)
    splus = shape(0.084322, 0, 2.63405, 5.66456, -1.49915, 3.04207, -1.64126, 1.35423, -0.59336)
    gluon = shape(1, 0.63284, 5.08258, -0.725617, 1.005814, -0.265079, 0.171036)
    negative_gluon = shape(-0.894994, -0.162795, 1.710206)
    dbar_over_ubar = shape(
        2.88829, 0, 2.72288, -0.425772, -1.192598, 1.486897, -1.085257, 0.482388, -0.107952
    )
    uv *= 2 / momentum(uv / everywhere)
    dv *= 1 / momentum(dv / everywhere)
    gluon *= (1 - momentum(uv + dv + sea + negative_gluon)) / momentum(gluon)
    ubar = (sea - splus) / (2 * (1 + dbar_over_ubar))
    xf = quarks(
        g=gluon + negative_gluon, uv=uv, dv=dv, ubar=ubar, dbar=dbar_over_ubar * ubar, s=splus / 2
    )
    return {flavour: curve[len(nodes) :] for flavour, curve in xf.items()}


@dataclass(frozen=True)
class Published:
    """Its `settings` hold the scale of its parameters, and the αs and masses of its own fit."""

    xf: Callable[[np.ndarray], Flavours]
    settings: Settings

    def at(self, x: np.ndarray, q: float) -> np.ndarray:
        """x·f [flavour, x], evolved up to Q. Above its threshold that includes charm."""
        evolution.start(self.settings, x.min(), q, exact=False)
        input_x = evolution.input_x()
        evolution.evolve(input_x, np.asarray(stacked(self.xf(input_x))))
        return evolution.evolved(x, np.array([q]))[2:-2, :, 0]  # without bottom and top


PUBLISHED = {
    "CT18": Published(_ct18, Settings(q0=1.295, masses=(1.3, 4.75, 172.0))),
    "MSHT (FPPDF)": Published(_msht, Settings(q0=1.0)),
    "MSTW2008": Published(_mstw2008, Settings(q0=1.0, alpha_s=0.11707, masses=(1.4, 4.75, 172.5))),
    "HERAPDF2.0": Published(_herapdf20, Settings(q0=1.9**0.5, masses=(1.43, 4.5, 173.0))),
}
