"""The parts that find modes, move between them and cross plateaus, against closed forms."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import softmax

from chance import confirmed
from partonladder.fit.second_opinion import mode_by_mode
from partonladder.inference.mixture import Mixture
from partonladder.inference.nested.jumps import jump
from partonladder.inference.nested.points import Points
from partonladder.inference.nested.sampling import Settings, generator, sample
from partonladder.inference.nested.ties import break_ties, log_chance_above
from partonladder.inference.search import smallest_volume
from toys import Function, modes_at

MEANS = np.array([[-1.5, 0.5], [1.0, -0.3], [0.2, 0.0]])


def random_mixture(seed, components, dimension):
    rng = np.random.default_rng(seed)
    return Mixture(
        rng.normal(size=components),
        rng.normal(size=(components, dimension)),
        np.linalg.qr(rng.normal(size=(components, dimension, dimension)))[0],
        rng.uniform(0.3, 1.5, (components, dimension)),
    )


mixtures = st.builds(random_mixture, st.integers(0, 999), st.integers(1, 4), st.integers(1, 5))


@given(mixtures)
def test_a_mixture_has_scipys_density(mixture):
    z = mixture.draw(20, generator(0))
    density = sum(
        share * stats.multivariate_normal(mean, axes * widths**2 @ axes.T).pdf(z)
        for share, mean, axes, widths in zip(
            softmax(mixture.log_weights), mixture.means, mixture.axes, mixture.widths, strict=True
        )
    )
    expected = stats.norm.logpdf(z).sum(axis=1) - np.log(density)
    assert mixture.log_prior_ratio(z) == pytest.approx(expected)


@given(mixtures)
def test_drawing_and_carrying_give_the_mixtures_marginal(mixture):
    rng = generator(0)
    spreads = np.linalg.norm(mixture.axes[:, 0] * mixture.widths, axis=1)

    def cumulative(x):
        return stats.norm.cdf(x[:, None], mixture.means[:, 0], spreads) @ shares

    shares, drawn = softmax(mixture.log_weights), mixture.draw(4000, rng)
    for z in (drawn, mixture.carry(drawn, 1, rng)):
        assert stats.kstest(z[:, 0], cumulative).pvalue > 1e-6  # of 60 in all


@pytest.mark.parametrize("weighted", [True, False])
@pytest.mark.parametrize("move", ["draw", "carry"])
@confirmed  # three p-values: 0.3% a stage
def test_jumps_keep_the_constrained_prior_only_by_their_weights(monkeypatch, move, weighted, seed):
    """Above the threshold are two slabs, z₀ < -1 and z₀ > 0.5, and the proposal is far off."""
    target = Function(lambda xp, z: xp.abs(z[..., 0] + 0.25), 2)
    rng, proposal = generator(seed), replace(random_mixture(3, 3, 2), means=MEANS)
    z, log_l, _ = target.draw(20_000, rng)
    chains = Points(z, log_l).only(log_l > 0.75)
    start = chains.z
    if not weighted:
        monkeypatch.setattr(Mixture, "log_prior_ratio", lambda self, z: np.zeros(len(z)))
    for _ in range(20):
        candidates = (
            proposal.draw(3 * len(start), rng)
            if move == "draw"
            else proposal.carry(chains[0], 3, rng)
        )
        chains = jump(target, proposal, chains, candidates, 0.75, rng)
    moved, masses = chains[0], stats.norm.cdf([-1, -0.5])
    assert ((moved[:, 0] > 0) != (start[:, 0] > 0)).mean() > 0.1
    p_values = [
        stats.binomtest((moved[:, 0] < 0).sum(), len(moved), masses[0] / masses.sum()).pvalue,
        stats.kstest(moved[moved[:, 0] > 0, 0], stats.truncnorm(0.5, np.inf).cdf).pvalue,
        stats.kstest(moved[:, 1], "norm").pvalue,
    ]
    assert (min(p_values) > 1e-3) == weighted


@given(st.floats(-1e6, 0), st.floats(0.05, 0.95))
def test_a_threshold_cuts_its_share_of_a_plateau(level, share):
    rng, plateau = generator(0), np.full(20_000, level)
    lifted = break_ties(plateau, -np.inf, rng)
    assert np.abs(lifted - level).max() < 1e-7 * (1 + abs(level))
    threshold = np.quantile(lifted, share)
    assert np.exp(log_chance_above(plateau[:1], threshold)) == pytest.approx(1 - share, abs=0.02)
    again = break_ties(plateau, threshold, rng)
    assert stats.ks_2samp(again, lifted[lifted > threshold]).pvalue > 1e-6  # of 30 in all


@pytest.mark.parametrize("kernel", ["reflective", "rslice"])
@confirmed  # 3σ: 0.3% a stage
def test_a_step_in_the_likelihood_has_its_evidence(kernel, seed):
    def log_l(xp, z):
        return xp.where(z[..., 0] > 1, -0.5 * z[..., 1] ** 2, -30.0)

    run = sample(Function(log_l, 2), Settings(kernel, 200, 6), generator(seed))
    assert abs(run.log_z - np.log(stats.norm.sf(1) / np.sqrt(2))) < 3 * run.log_z_err


def test_importance_sampling_renormalises_a_cut_prior():
    target = Function(lambda xp, z: -2 * z[..., 0] ** 2 + xp.where(z[..., 1] > 0, 0, np.nan), 2)
    modes = modes_at(target, np.array([[0, 0.5]]), curvatures=[5, 1])
    opinion = mode_by_mode(target, modes, generator(0))
    assert opinion.log_z == pytest.approx(-np.log(5) / 2, abs=0.02)


def test_the_stated_volume_is_hit_nineteen_times_in_twenty():
    volume = smallest_volume(1000, prior_fraction=0.5)
    assert stats.binom.sf(0, 1000, 0.5 * volume) == pytest.approx(0.95, abs=1e-3)
