"""The NLO coefficient functions, against the inclusive ones and in their usual variables."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad

from partonladder.theory.providers.drell_yan.coefficients import (
    Beam,
    born,
    gauss_legendre,
    quark_antiquark,
    quark_gluon,
)

CF, TR = 4 / 3, 1 / 2


def first(x):
    return x**0.6 * np.clip(1 - x, 0, 1) ** 3


def second(x):
    return x**-0.1 * np.clip(1 - x, 0, 1) ** 6


def ours(function, x1, x2, log_scale=0.0):
    a, b = Beam.above(x1), Beam.above(x2)
    return first(a.x) @ function(a, b, log_scale) @ second(b.x)


def over_rapidity(function, tau):
    t, dt = gauss_legendre(48)
    x1 = tau**t
    return -np.log(tau) * sum(d * function(x, tau / x) for x, d in zip(x1, dt, strict=True))


def inclusive(channel, tau, log_scale):
    """The MS-bar corrections to dσ/dM², as coefficients of αs/π."""

    def luminosity(z):
        return over_rapidity(lambda x1, x2: first(x1) * second(x2), tau / z)

    def logs(z):
        return np.log((1 - z) ** 2 / z) + log_scale

    def with_a_gluon(z):
        return (z**2 + (1 - z) ** 2) * logs(z) + 1 / 2 + 3 * z - 7 / 2 * z**2

    def subtracted(z):
        soft = 4 * np.log(1 - z) + 2 * log_scale
        return ((1 + z**2) * logs(z) * luminosity(z) - soft * at_one) / (1 - z)

    if channel is quark_gluon:
        return TR / 2 * quad(lambda z: with_a_gluon(z) * luminosity(z), tau, 1, epsrel=1e-6)[0]
    at_one, below = luminosity(1), np.log(1 - tau)
    local = np.pi**2 / 3 - 4 + 3 / 2 * log_scale + 2 * below**2 + 2 * log_scale * below
    return CF * (local * at_one + quad(subtracted, tau, 1, epsrel=1e-6)[0])


@pytest.mark.parametrize("channel", [quark_antiquark, quark_gluon])
@pytest.mark.parametrize(("tau", "log_scale"), [(0.002, 0), (0.05, 0), (0.3, -0.7)])
def test_the_rapidity_integral_is_the_inclusive_correction(channel, tau, log_scale):
    expected = inclusive(channel, tau, log_scale)
    found = over_rapidity(lambda *x: ours(channel, *x, log_scale), tau)
    assert found == pytest.approx(expected, rel=1e-5)
    wrong_scale = over_rapidity(lambda *x: ours(channel, *x, log_scale + 0.01), tau)
    assert wrong_scale != pytest.approx(expected, rel=1e-4)


def in_z_and_y(channel, x1, x2):
    """As Vrap has them: y = 0 is radiation along the second hadron, and y = 1 the first."""
    t, dt = gauss_legendre(200)
    z, dz = 1 - t[:, None] ** 3, 3 * t[:, None] ** 2 * dt[:, None]
    z, dz = z[z[:, 0] < 1 - 1e-10], dz[z[:, 0] < 1 - 1e-10]
    y, dy = t, dt

    def pdfs(z, y):
        tilt = np.sqrt((z + y * (1 - z)) / (1 - y * (1 - z)))
        return first(x1 / np.sqrt(z) * tilt) * second(x2 / np.sqrt(z) / tilt)

    def over_y(values):
        return (values * dy).sum(axis=1, keepdims=True)

    logs, everywhere = np.log((1 - z) ** 2 / z), pdfs(z, y)
    near_0 = over_y((everywhere - pdfs(z, 0)) / y)
    near_1 = over_y((everywhere - pdfs(z, 1)) / (1 - y))
    if channel is quark_gluon:
        splitting = z**2 + (1 - z) ** 2
        collinear = (splitting * logs + 2 * z * (1 - z)) * pdfs(z, 0)
        real = splitting * near_0 + over_y((2 * z * (1 - z) + (1 - z) ** 2 * y) * everywhere)
        return TR / 2 * (dz * (collinear + real)).sum()
    splitting = (1 + z**2) / (1 - z)
    collinear = (splitting * logs + 1 - z) * (pdfs(z, 0) + pdfs(z, 1))
    collinear -= 8 * np.log(1 - z) / (1 - z) * pdfs(1, 0)
    real = splitting * (near_0 + near_1) - 2 * (1 - z) * over_y(everywhere)
    return CF * ((np.pi**2 / 3 - 4) * pdfs(1, 0) + (dz * (collinear + real)).sum() / 2)


@given(st.floats(0.02, 0.8), st.floats(0.02, 0.6), st.sampled_from([quark_antiquark, quark_gluon]))
def test_each_rapidity_agrees_with_the_functions_of_z_and_y(x1, x2, channel):
    leading = first(x1) * second(x2)
    assert ours(lambda a, b, _: born(a, b), x1, x2) == pytest.approx(leading)
    found, expected = ours(channel, x1, x2), in_z_and_y(channel, x1, x2)
    assert found / leading == pytest.approx(expected / leading, abs=1e-3)
