"""The surrogate that is linear in x·f, against the exact likelihood and against quadrature."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp

from chance import confirmed
from hadronic_toy import Powers, likelihood_of, toy_model
from partonladder.forms.priors import Prior
from partonladder.inference.mapped.proposal import Proposal
from partonladder.inference.search import find_modes
from partonladder.likelihood.optimise import jacobian
from partonladder.likelihood.surrogate import Surrogate, for_searching, near
from partonladder.likelihood.target import Compiler


@pytest.fixture(scope="module")
def likelihood():
    return likelihood_of(toy_model())


@given(seed=st.integers(0, 1000))
def test_it_has_the_exact_value_and_the_surrogates_slopes(likelihood, seed):
    z = np.random.default_rng(seed).uniform(-0.5, 0.5, 4)
    local = near(likelihood, z)
    tangent, curved = Surrogate(local), Surrogate(likelihood)
    exact = likelihood.residuals(z[None]) @ local.tables.basis
    assert tangent.residuals(z[None]) == pytest.approx(exact, abs=1e-6)
    slopes = jacobian(curved, z)
    assert jacobian(tangent, z) == pytest.approx(slopes, abs=1e-5 * np.abs(slopes).max())
    assert local.log_l(z[None] + 1) == likelihood.log_l(z[None] + 1)
    # The control: elsewhere the two part.
    assert jacobian(tangent, z + 1) != pytest.approx(jacobian(curved, z + 1), rel=0.01)


@confirmed  # 3.5σ
def test_the_map_on_it_gives_the_evidence_by_quadrature(likelihood, seed):
    rng = np.random.default_rng(seed)
    modes = find_modes(likelihood, rng)
    slope = jacobian(likelihood, modes.centres[0])
    root = np.linalg.cholesky(np.linalg.inv(slope.T @ slope + np.eye(4)))
    unit = np.stack(np.meshgrid(*[np.arange(-7.0, 7.5)] * 4), axis=-1).reshape(-1, 4)
    z = modes.centres[0] + unit @ root.T
    exact = logsumexp(likelihood.log_l(z) - (z**2).sum(axis=1) / 2) - 2 * np.log(2 * np.pi)
    exact += np.log(np.linalg.det(root))
    draws = Proposal.tried(likelihood, modes, rng).draws(rng.standard_normal((2000, 4)))
    weights = np.exp(draws.log_weights - exact)
    assert abs(weights.mean() - 1) < 3.5 * weights.std() / np.sqrt(2000) < 0.05


class Signed(Powers):
    """Collisions alone cannot tell it from its negative."""

    prior = Powers.prior | {"a": [-1.5, 1.5], "sea": 0.1}

    def xf(self, x, p):
        return {name: p["a"] * curve for name, curve in super().xf(x, p | {"a": 1}).items()}


def test_no_search_runs_on_one_that_would_hide_a_mode():
    model = replace(toy_model(with_dis=False), form=Signed(), prior=Prior.resolve(Signed.prior))
    likelihood = likelihood_of(model, Compiler())
    modes = find_modes(likelihood, np.random.default_rng(0))
    assert sorted(model.prior.theta(modes.centres)[:, 0]) == pytest.approx([-1, 1], abs=0.02)
    assert for_searching(likelihood, modes.centres[0]) is likelihood
    # The control: the tangent at one mode sees nothing at the other.
    here, there = Surrogate(near(likelihood, modes.centres[0])).log_l(modes.centres)
    assert there < here - 1000


def test_a_search_runs_on_one_that_is_fair_to_the_whole_prior():
    narrow = {"a": [0.9, 1.1], "b": [3.8, 4.2], "c": [0.55, 0.65], "sea": [0.09, 0.11]}
    likelihood = likelihood_of(replace(toy_model(), prior=Prior.resolve(narrow)), Compiler())
    assert for_searching(likelihood, np.zeros(4)).tables.hadronic is None
