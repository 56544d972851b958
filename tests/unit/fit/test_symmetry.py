"""Spreading a sample over a mode's copies, against posteriors that are known exactly."""

from dataclasses import replace
from itertools import permutations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from chain import Chain, first_failures
from chance import confirmed
from hard_cases import squares
from partonladder.fit.symmetry import Symmetries
from partonladder.inference.fitter import Fitter
from partonladder.inference.nested.sampling import generator
from toys import Function, modes_at

PLACE = np.array([0.4, 1.0, 1.7])
WIDTH = 0.05
COPIES = np.array(
    [np.multiply(p, s) for p in permutations(PLACE) for s in product([1, -1], repeat=3)]
)


def three_units(xp, z):
    """Blind to the order and the signs of its parameters, as a network is."""
    return -(((xp.sort(xp.abs(z), axis=-1) - PLACE) / WIDTH) ** 2).sum(-1) / 2


@given(st.integers(0, 999))
def test_a_sample_of_one_copy_is_spread_evenly_although_the_search_missed_some(seed):
    rng = generator(seed)
    target = Function(three_units, 3)
    known = rng.permutation(COPIES)[:30] + 1e-3 * rng.standard_normal((30, 3))
    z = PLACE + WIDTH * rng.standard_normal((4, 1200, 3))
    spread = Symmetries.find(target, modes_at(target, known, WIDTH**-2), rng).spread(z, rng)
    assert target.log_l(spread) == pytest.approx(target.log_l(z))
    homes = np.linalg.norm(spread.reshape(-1, 1, 3) - COPIES, axis=2).argmin(axis=1)
    assert stats.chisquare(np.bincount(homes, minlength=48)).pvalue > 1e-6


def test_modes_that_only_look_alike_are_left_alone():
    """They are equally high, at mirrored places, but one is twice as wide."""

    def log_l(xp, z):
        width = xp.where(z > 0, WIDTH, 2 * WIDTH)
        return -(((xp.abs(z) - 1) / width) ** 2).sum(-1) / 2

    target = Function(log_l, 1)
    modes = modes_at(target, np.array([[1.0], [-1.0]]), WIDTH**-2)
    assert Symmetries.find(target, modes, generator(0)).matrices == []


def test_a_symmetry_that_fails_somewhere_keeps_the_posterior():
    """The prior cut at -1, whose mean is φ(1)/Φ(1). Mirroring every point would make that 0."""
    target = Function(lambda xp, z: xp.where(z[..., 0] > -1, 0.0, -xp.inf), 1)
    rng = generator(0)
    z = stats.truncnorm(-1, np.inf).rvs((40_000, 1), rng)
    spread = Symmetries(target, [-np.eye(1)] * 2).spread(z, rng)
    assert np.mean(spread != z) > 0.3
    assert spread.min() > -1
    assert spread.mean() == pytest.approx(stats.norm.pdf(1) / stats.norm.cdf(1), abs=0.015)


@confirmed  # health's first stage has 0.5% of false alarms, and 0.06 is over 3σ
def test_a_fit_that_favours_one_copy_is_published_with_even_weights(here, monkeypatch, seed):
    sample = Fitter.sample

    def in_one_copy(*arguments):
        run = sample(*arguments)
        return replace(run, z=np.abs(run.z) * [1, 1, 0] + run.z * [0, 0, 1])

    monkeypatch.setattr(Fitter, "sample", in_one_copy)
    case = squares(dimension=3, squared=2, error=0.1, mean=0, live_points=100)
    chain = Chain(case.config(1 + seed))
    health, fit = chain.fit_as_if_certified(steps=4)
    samples = chain.plan.models[0].prior.theta(fit.run.z)
    assert not first_failures(health.outcome)
    assert fit.weights @ (samples[:, :2] > 0) == pytest.approx(0.5, abs=0.06)
