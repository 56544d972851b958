"""The kernel for expensive likelihoods, against rejection and importance sampling."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import logsumexp

from chance import confirmed
from hadronic_toy import likelihood_of, toy_model
from partonladder.inference.nested import delayed_acceptance
from partonladder.inference.nested.checkpoint import Checkpoint
from partonladder.inference.nested.points import Points
from partonladder.inference.nested.sampling import Settings, generator, sample
from partonladder.inference.run import Run
from partonladder.likelihood.optimise import jacobian


@pytest.fixture(scope="module")
def likelihood():
    return likelihood_of(toy_model())


@pytest.mark.parametrize(("is_curved", "judged"), [(False, True), (True, True), (False, False)])
@confirmed  # five p-values: 0.5% a stage
def test_rows_of_trajectories_keep_the_constrained_prior(
    likelihood, monkeypatch, is_curved, judged, seed
):
    rng = generator(seed)
    drawn = Points(*likelihood.draw(60_000, rng)[:2])
    order = np.argsort(drawn.log_l)
    dead = drawn.only(order[47_900:48_000])
    starts, others = (drawn.only(half) for half in np.split(rng.permutation(order[48_000:]), 2))

    kernel = delayed_acceptance.DelayedAcceptance(likelihood, 8, 100)
    kernel.refused = 0  # so that the rows are as long as can be
    # A wrong surrogate, whose boundary lies well outside the exact one.
    monkeypatch.setattr(kernel, "_correct_surrogate", lambda dead: None)
    kernel.shift += 0.1 * np.sqrt(-dead.log_l[-1]) * rng.standard_normal(len(kernel.shift))
    if not judged:
        monkeypatch.setattr(delayed_acceptance, "log_chance_above", lambda log_l, _: 0 * log_l)
    ends = kernel.move(starts, dead, np.mean(starts.log_l - dead.log_l[-1]), rng, is_curved)

    assert ends.log_l == pytest.approx(likelihood.log_l(ends.z))
    assert (ends.z != starts.z).any(axis=1).mean() > 0.5
    ours, theirs = (np.column_stack(points).T for points in (ends, others))
    worst = min(stats.ks_2samp(*pair).pvalue for pair in zip(ours, theirs, strict=True))
    assert (worst > 1e-3) == judged


@confirmed  # 3σ: 0.3% a stage
def test_the_evidence_is_that_of_importance_sampling_for_fewer_exact_values(
    likelihood, monkeypatch, seed
):
    slope = jacobian(likelihood, np.zeros(4))
    proposal = stats.multivariate_t(np.zeros(4), np.linalg.inv(slope.T @ slope + np.eye(4)), df=5)
    z = proposal.rvs(20_000, generator(seed))
    log_weights = likelihood.log_l(z) + stats.norm.logpdf(z).sum(axis=1) - proposal.logpdf(z)

    counts = []
    exact = likelihood.log_l
    monkeypatch.setattr(likelihood, "log_l", lambda z: counts.append(len(z)) or exact(z))
    settings = Settings(live_points=200, steps=6)
    run = Run.merge([sample(likelihood, settings, generator(seed, i)) for i in range(4)])
    assert abs(run.log_z - logsumexp(log_weights) + np.log(len(z))) < 3 * run.log_z_err
    # The plain kernel takes one for each trajectory, and one for the start.
    assert sum(counts) / len(run.z) < 0.6 * (settings.steps + 1)


def test_a_run_resumes_to_the_same_bits(likelihood, tmp_path):
    class Interrupts(Checkpoint):
        def save(self, sampler):
            if sampler.kernel.shift.any():
                super().save(sampler)
                raise KeyboardInterrupt

    tiny = Settings(live_points=100, steps=4, dlogz=1)
    with pytest.raises(KeyboardInterrupt):
        sample(likelihood, tiny, generator(0), Interrupts(tmp_path / "run", "key", seconds=-1))
    resumed = sample(likelihood, tiny, generator(0), Checkpoint(tmp_path / "run", "key"))
    assert (resumed.z == sample(likelihood, tiny, generator(0)).z).all()


@given(st.integers(0, 999), st.integers(1, 12))
def test_a_shift_of_the_data_is_found_in_spite_of_outliers(seed, size):
    rng = generator(seed)
    residuals = rng.standard_normal((400, size))
    shift = rng.standard_normal(size)
    errors = ((residuals**2).sum(axis=1) - ((residuals - shift) ** 2).sum(axis=1)) / 2
    errors[:5] = 1e6
    assert delayed_acceptance.fitted_shift(residuals, errors) == pytest.approx(shift, abs=0.2)
