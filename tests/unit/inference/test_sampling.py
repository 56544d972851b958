import logging
import re

import numpy as np
import pytest
from scipy import stats

from chance import confirmed
from partonladder.closure.twin import Twin
from partonladder.errors import InputError
from partonladder.fit.smc import tempered_evidence
from partonladder.inference.nested import sampling
from partonladder.inference.nested.checkpoint import Checkpoint
from partonladder.inference.nested.points import Points
from partonladder.inference.nested.reflective import Reflective
from partonladder.inference.nested.sampling import Settings, generator, sample
from partonladder.inference.run import Run, insertion_p_value
from toys import Function

SMALL = Settings(live_points=100, steps=4)


@pytest.fixture(scope="module")
def twin():
    stiffness = np.array([100, 30, 5, 1, 0.3, 0, 0, 0, 0])
    return Twin(stiffness, np.eye(9), np.full(3, 0.2), generator("twin"))


@confirmed  # 3σ for the mean and 2.7σ for the spread: 1.5% a stage
def test_evidence_and_its_error_are_right_on_a_curved_problem(twin, seed):
    runs = [sample(twin, SMALL, generator(30 * seed + i)) for i in range(30)]
    pulls = np.array([(run.log_z - twin.log_z) / run.log_z_err for run in runs])
    assert abs(pulls.mean()) < 3 / np.sqrt(len(runs))
    assert 0.65 < pulls.std() < 1.4
    whole = Run.merge(runs)
    assert whole.live[0] == 3000
    assert whole.log_z_err == pytest.approx(runs[0].log_z_err / np.sqrt(30), rel=0.15)
    assert abs(whole.log_z - twin.log_z) < 3 * whole.log_z_err


@confirmed  # about 3σ
def test_tempering_finds_the_same_evidence(twin, seed):
    opinion = tempered_evidence(twin, generator(seed), particles=1000, moves=3)
    assert opinion.log_z == pytest.approx(twin.log_z, abs=0.15)


def test_the_twist_leaves_the_evidence_unchanged():
    gentle = Twin(np.array([2, 1, 0.5]), np.eye(3), np.array([1.5]), generator(0))
    likelihoods = np.exp(gentle.log_l(generator(1).standard_normal((1_000_000, 3))))
    assert np.log(likelihoods.mean()) == pytest.approx(gentle.log_z, abs=0.01)


@pytest.mark.parametrize(("error", "metropolis"), [(0.0, True), (0.3, True), (0.0, False)])
@confirmed  # three p-values: 0.3% a stage
def test_the_kernel_keeps_the_constrained_prior_even_with_a_wrong_surrogate(
    error, metropolis, seed
):
    def log_l(xp, z):
        return -((z[..., 0] - 1) ** 2) + (0 if xp is np else error * z[..., 1])

    class AcceptsAll(np.random.Generator):
        def standard_exponential(self, size):
            return np.full(size, np.inf)

    target, rng = Function(log_l, 3), generator(seed)
    rng = rng if metropolis else AcceptsAll(rng.bit_generator)
    z, values, _ = target.draw(60_000, rng)
    kernel, inside = Reflective(target, 10, 100), values > -1
    kernel.step_size = 1.2
    dead = Points(np.array([[0.0, 0, 0]]), np.array([-1.0]))
    moved, _ = kernel.move(Points(z, values).only(inside), dead, 1.0, rng)
    laws = (stats.truncnorm(0, 2), stats.norm, stats.norm)
    worst = min(
        stats.kstest(column, law.cdf).pvalue for column, law in zip(moved.T, laws, strict=True)
    )
    assert (moved != z[inside]).any(axis=1).mean() > 0.8
    assert (worst > 1e-3) == metropolis


@confirmed  # about 3σ each
def test_two_modes_get_their_weights(seed):
    def log_l(xp, z):
        peaks = [-0.5 * (((z - centre) / 0.1) ** 2).sum(axis=-1) for centre in (-0.5, 0.5)]
        top = xp.maximum(*peaks)
        return top + xp.log(xp.exp(peaks[0] - top) + 3 * xp.exp(peaks[1] - top))

    run = sample(Function(log_l, 5), Settings(live_points=800, steps=4), generator(seed))
    exact = np.log(4) + 5 * (
        np.log(0.1 * np.sqrt(2 * np.pi)) + stats.norm(0, np.hypot(1, 0.1)).logpdf(0.5)
    )
    assert abs(run.log_z - exact) < 3 * run.log_z_err
    assert run.weights[run.z[:, 0] > 0].sum() == pytest.approx(0.75, abs=0.12)


@pytest.mark.parametrize("kernel", ["reflective", "rslice", "rwalk", "slice"])
@confirmed  # 3σ: 0.3% a stage
def test_a_non_finite_half_of_the_prior_is_counted_and_renormalised(kernel, seed):
    target = Function(
        lambda xp, z: -50 * z[..., 0] ** 2 + 0 * z[..., 1] + xp.where(z[..., 1] > 0, 0, np.nan), 2
    )
    run = sample(target, Settings(kernel, 100, 25 if kernel == "rwalk" else 4), generator(seed))
    assert abs(run.log_z + np.log(101) / 2) < 3 * run.log_z_err
    assert run.diagnostics["prior_fraction"] == pytest.approx(0.5, abs=0.05)
    assert (run.z[:, 1] > 0).all()


def test_a_prior_with_nothing_left_is_refused():
    with pytest.raises(InputError, match="narrow the prior"):
        sample(Function(lambda xp, z: z[..., 0] * np.nan, 1), SMALL, generator(0))


@confirmed  # 1% a stage
def test_the_insertion_test_catches_a_skew(seed):
    rng = generator(seed)
    assert insertion_p_value(rng.integers(100, size=5000), 100) > 0.01
    assert insertion_p_value((100 * rng.random(5000) ** 1.15).astype(int), 100) < 1e-4


def test_progress_shows_no_evidence(twin, monkeypatch, caplog):
    monkeypatch.setattr(sampling, "PROGRESS_SECONDS", -1)
    with caplog.at_level(logging.INFO, sampling.log.name):
        sample(twin, SMALL, generator(0))
    lines = [re.fullmatch(r"iteration \d+: remaining dlogz (\S+)", m) for m in caplog.messages]
    assert all(lines)
    assert float(lines[0][1]) > 1
    assert float(lines[-1][1]) == pytest.approx(SMALL.dlogz, abs=0.011)


def interrupted(twin, path, settings):
    class Interrupts(Checkpoint):
        def save(self, sampler):
            if sampler.it == 333:
                super().save(sampler)
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sample(twin, settings, generator(0), Interrupts(path, "key", seconds=-1))


@pytest.mark.parametrize("kernel", ["reflective", "rslice"])
def test_a_resumed_run_ends_exactly_as_an_uninterrupted_one(twin, tmp_path, kernel, caplog):
    settings = Settings(kernel, 50, 3)
    interrupted(twin, tmp_path / "c", settings)
    resumed = sample(twin, settings, generator("unused"), Checkpoint(tmp_path / "c", "key"))
    assert "resuming from the checkpoint at iteration 333" in caplog.text
    whole = sample(twin, settings, generator(0))
    np.testing.assert_equal(
        (resumed.z, resumed.log_l, resumed.diagnostics), (whole.z, whole.log_l, whole.diagnostics)
    )


@pytest.mark.parametrize(
    ("key", "end", "message"), [("key", -5, "truncated"), ("other", None, "other inputs")]
)
def test_a_bad_checkpoint_is_discarded_with_a_message(twin, tmp_path, caplog, key, end, message):
    interrupted(twin, path := tmp_path / "c", SMALL)
    path.write_bytes(path.read_bytes()[:end])
    run = sample(twin, SMALL, generator(5), Checkpoint(path, key))
    assert message in caplog.text
    assert run.log_z == sample(twin, SMALL, generator(5)).log_z


@pytest.mark.parametrize("dimension", [1, 6])
@confirmed  # 3σ: 0.3% a stage
def test_chains_mix_along_one_stiff_direction_far_in_the_priors_tail(dimension, seed):
    target = Function(lambda xp, z: -50 * (z[..., 0] - 5) ** 2, dimension)
    run = sample(target, SMALL, generator(seed))
    assert run.diagnostics["rank_memory"] < 0.25
    assert abs(run.log_z - (-np.log(101) / 2 - 1250 / 101)) < 3 * run.log_z_err
