"""Moves along contours, against rejection sampling and against evidences known in closed form."""

from types import SimpleNamespace

import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from chance import confirmed
from partonladder.closure.twin import Twin
from partonladder.inference.contours import ContourMove
from partonladder.inference.nested import curved
from partonladder.inference.nested.checkpoint import Checkpoint
from partonladder.inference.nested.points import Points
from partonladder.inference.nested.sampling import Settings, generator, sample
from partonladder.inference.surface import Surface
from partonladder.likelihood.optimise import jacobian
from partonladder.likelihood.target import Compiler, LeastSquares

COMPILER = Compiler()
THRESHOLD = -2.0


class Funnel(LeastSquares):
    """A bent valley in z0, whose width goes as e^z1, and a soft residual. z3 > 1 is cut away."""

    dimension = 4
    compiler = COMPILER

    def __init__(self, stiffness):
        self.shared = {"stiffness": stiffness}

    @staticmethod
    def _residuals(xp, shared, z):
        stiff = shared["stiffness"] * (z[..., 0] - xp.tanh(z[..., 2] ** 2)) * xp.exp(-z[..., 1] / 2)
        return xp.stack([stiff, 0.7 * (z[..., 3] + 0.5)], axis=-1)

    def residuals(self, z):
        return self._residuals(np, self.shared, z)

    def log_l(self, z):
        return np.where(z[:, 3] < 1, -(self.residuals(z) ** 2).sum(axis=1) / 2, np.nan)

    def surrogate(self, shared, z):
        return -(self._residuals(jnp, shared, z) ** 2).sum() / 2, 1 - z[3:]

    def projected(self, projection):
        return self.shared | {"projection": projection}

    def projected_residuals(self, shared, z):
        return shared["projection"] @ self._residuals(jnp, shared, z)


def by_rejection(target, draws, rng):
    z, log_l, _ = target.draw(draws, rng)
    return Points(z, log_l).only(log_l > THRESHOLD)


def without_determinant(monkeypatch):
    tangent = Surface.tangent

    def flat(self, position):
        z = position * (np.arange(position.shape[1]) < 4)
        return tangent(self, position)._replace(potential=(z**2).sum(axis=1) / 2, force=-z)

    monkeypatch.setattr(Surface, "tangent", flat)


def without_hastings(monkeypatch):
    call = ContourMove.__call__

    def symmetric(self, z, log_l, rises, _, rng):
        return call(self, z, log_l, rises, lambda new: np.where(new > THRESHOLD, 0, -np.inf), rng)

    monkeypatch.setattr(ContourMove, "__call__", symmetric)


@pytest.mark.parametrize("fault", [None, without_determinant, without_hastings])
@confirmed  # five p-values: 0.5% a stage
def test_the_move_keeps_the_constrained_prior(monkeypatch, fault, seed):
    target, rng = Funnel(20.0), generator(seed)
    chains = by_rejection(target, 80_000, rng)
    independent = by_rejection(target, 400_000, rng)
    starts = chains.z.copy()
    move = ContourMove(Surface.near(target, independent.z, beta=1.0), step_size=0.3)
    if fault:
        fault(monkeypatch)
    for _ in range(6):
        curved.to_new_heights(move, chains, THRESHOLD, rng)
    columns = zip(np.column_stack(chains).T, np.column_stack(independent).T, strict=True)
    worst = min(stats.ks_2samp(ours, theirs, method="asymp").pvalue for ours, theirs in columns)
    assert np.corrcoef(starts[:, 1], chains.z[:, 1])[0, 1] < 0.3
    assert (worst > 1e-3) == (fault is None)


@settings(max_examples=8, deadline=None, derandomize=True)
@given(decades=st.floats(1, 6), rise=st.floats(-0.5, 0.3))
def test_a_chain_goes_far_and_lands_on_its_contour_however_thin_the_valley(decades, rise):
    target, rng = Funnel(10**decades), generator(0)
    z = rng.standard_normal((100, 4)) * [1, 1, 1, 0.3]
    z[:, 0] = np.tanh(z[:, 2] ** 2) + 1.5 * np.exp(z[:, 1] / 2) / 10**decades
    starts = Points(z.copy(), target.log_l(z))
    log_l = starts.log_l.copy()
    move = ContourMove(Surface.near(target, z, beta=1.0))
    moved = move(z, log_l, np.full(100, rise), np.zeros_like, rng)
    assert moved.mean() > 0.3
    assert np.linalg.norm(z - starts.z, axis=1)[moved].mean() > 1
    assert log_l[moved] == pytest.approx(starts.log_l[moved] + rise, abs=0.02)
    assert (z[~moved] == starts.z[~moved]).all()


def test_chains_stay_put_when_every_projection_fails():
    target, rng = Funnel(20.0), generator(0)
    z, log_l = by_rejection(target, 200, rng)
    move = ContourMove(Surface.near(target, z, beta=1.0))
    above_the_peak = np.full(len(z), 100.0)
    assert not move(z, log_l, above_the_peak, np.zeros_like, rng).any()


def test_the_jacobian_is_right_beside_a_pole():
    pole = SimpleNamespace(residuals=lambda z: 1 / z)
    z = np.array([[2e-5], [1.0]])
    assert jacobian(pole, z)[:, 0] == pytest.approx(-1 / z**2, rel=1e-4)
    assert jacobian(pole, z[0])[0] == pytest.approx(-1 / z[0] ** 2, rel=1e-4)


@pytest.fixture(scope="module")
def thin():
    stiffness = np.array([30_000, 10_000, 1, 0.5, 0, 0])
    return Twin(stiffness, np.eye(6), np.full(2, 0.6), generator("twin"))


@confirmed  # 3σ: 0.3% a stage
def test_a_thin_curved_valley_is_crossed_only_with_the_remedies(thin, monkeypatch, seed):
    small = Settings(live_points=100, steps=4)
    run = sample(thin, small, generator(seed))
    assert abs(run.log_z - thin.log_z) < 3 * run.log_z_err
    assert run.diagnostics["position_memory"] < 0.45
    monkeypatch.setattr(curved.Remedies, "watch", lambda *_: None)
    assert sample(thin, small, generator(seed)).diagnostics["position_memory"] > 0.55


def test_a_run_that_follows_contours_resumes_to_the_same_bits(thin, tmp_path):
    class Interrupts(Checkpoint):
        def save(self, sampler):
            if sampler.remedies.contours and sampler.it % 100 == 0:
                super().save(sampler)
                raise KeyboardInterrupt

    tiny = Settings(live_points=100, steps=4, dlogz=1)
    with pytest.raises(KeyboardInterrupt):
        sample(thin, tiny, generator(0), Interrupts(tmp_path / "run", "key", seconds=-1))
    resumed = sample(thin, tiny, generator(0), Checkpoint(tmp_path / "run", "key"))
    assert (resumed.z == sample(thin, tiny, generator(0)).z).all()


@confirmed  # noise in a measured autocorrelation can start a remedy
def test_an_easy_run_is_untouched(monkeypatch, seed):
    easy = Twin(np.array([100.0, 3, 0]), np.eye(3), np.array([0.02]), generator("twin"))
    run = sample(easy, Settings(live_points=100, steps=4), generator(seed))
    monkeypatch.setattr(curved.Remedies, "watch", lambda *_: None)
    assert (sample(easy, Settings(live_points=100, steps=4), generator(seed)).z == run.z).all()


@pytest.mark.long
def test_the_evidence_of_a_thin_curved_valley_has_its_quoted_error(thin):
    runs = [sample(thin, Settings(live_points=200, steps=4), generator(i)) for i in range(30)]
    pulls = np.array([(run.log_z - thin.log_z) / run.log_z_err for run in runs])
    assert abs(pulls.mean()) < 3 / np.sqrt(len(runs))
    assert 0.65 < pulls.std() < 1.4
