"""Bilinear blocks against their definition, and their compression against the plain likelihood."""

import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import least_squares

from hadronic_toy import COMPILER, NODES, likelihood_of, toy_model
from partonladder.inference import search
from partonladder.inference.search import find_modes
from partonladder.likelihood import collisions, residuals
from partonladder.likelihood.agreement import prior_disagreement
from partonladder.likelihood.fast import CompiledModel, CompressedLikelihood
from partonladder.likelihood.optimise import jacobian, minimise
from partonladder.likelihood.surrogate import Surrogate
from partonladder.likelihood.target import Compiler
from partonladder.ranking.laplace import laplace_at
from partonladder.theory.bilinear import BilinearTable
from partonladder.theory.fk import Table, Theory
from partonladder.theory.observables import Observable, Operation, theory_of

FORMULAS = {
    Operation.NONE: (1, lambda a: a),
    Operation.RATIO: (2, lambda a, b: a / b),
    Operation.ASY: (2, lambda a, b: (a - b) / (a + b)),
    Operation.ADD: (2, lambda a, b: a + b),
    Operation.COM: (4, lambda a, b, c, d: (a + b) / (c + d)),
}


def random_block(rng, points, hadronic, xf):
    """On some of the nodes. Returns it with its values."""
    at = np.sort(rng.choice(len(NODES), 2, replace=False))
    if not hadronic:
        weights = rng.random((points, 9, 2))
        return Table(NODES[at], weights), np.einsum("pfn,fn->p", weights, xf[:, at])
    dense = rng.random((points, 9, 2, 9, 2))
    values = np.einsum("pfngm,fn,gm->p", dense, xf[:, at], xf[:, at])
    return BilinearTable.of(NODES[at], dense), values


@given(
    st.lists(
        st.tuples(st.sampled_from(Operation), st.booleans(), st.booleans()), min_size=1, max_size=4
    ),
    st.integers(0, 1000),
)
def test_any_mix_of_observables_is_predicted_stored_and_cut(tmp_path_factory, kinds, seed):
    rng = np.random.default_rng(seed)
    xf = rng.random((9, len(NODES)))
    observables = []
    expected = []
    for operation, hadronic, one_bin in kinds:
        count, formula = FORMULAS[operation]
        sizes = [3, 1] if one_bin and operation is Operation.RATIO else [3] * count
        blocks, values = zip(*(random_block(rng, n, hadronic, xf) for n in sizes), strict=True)
        observables.append(Observable(operation, blocks))
        expected += formula(*values).tolist()
    path = tmp_path_factory.mktemp("theory") / "theory.h5"
    theory_of(observables).write(path)
    theory = Theory.read(path)
    at_nodes = xf[:, np.isin(NODES, theory.x)]
    assert theory.predict(at_nodes) == pytest.approx(expected)
    keep = rng.random(len(expected)) < 0.5
    assert theory.at_points(keep).predict(at_nodes[None])[0] == pytest.approx(
        np.array(expected)[keep]
    )


def disagreement(likelihood):
    found = prior_disagreement(likelihood, np.random.default_rng(1))
    assert found.one_sided == 0
    return found.chi2


@pytest.mark.parametrize("with_dis", [True, False])
def test_the_compressed_likelihood_passes_the_recheck_on_the_prior(with_dis):
    likelihood = likelihood_of(toy_model(with_dis), COMPILER if with_dis else Compiler())
    assert disagreement(likelihood) < 0.01
    compiled = likelihood.compiled
    assert compiled.hadronic_residuals.in_full < 2048 / 2  # so the compression was what passed
    assert len(compiled.collisions.exact.first) < 63 * 64 / 2 / 4


def test_it_passes_about_closure_truths_far_out_in_the_prior():
    model = toy_model()
    compiled = CompiledModel(model, COMPILER)
    rng = np.random.default_rng(2)
    for truth in 2 * rng.standard_normal((20, 4)):
        z = truth + 1e-3 * rng.standard_normal((8, 4))
        predictions = model.evaluate(model.prior.theta(z))[1]
        data = predictions[0] + model.problem.covariance.noise(rng)
        fast = -2 * CompressedLikelihood(compiled, data).log_l(z)
        assert fast == pytest.approx(model.problem.chi2(predictions, data), abs=0.01, rel=1e-8)


def test_the_full_tables_take_over_from_a_poor_compression(monkeypatch):
    monkeypatch.setattr(collisions, "TOLERANCE", 0.02)
    assert disagreement(likelihood_of(toy_model())) < 0.01
    monkeypatch.setattr(residuals, "ALLOWED_ERROR", np.inf)
    assert disagreement(likelihood_of(toy_model())) > 0.01


def test_an_input_unlike_any_draw_shows_in_the_expected_error():
    compiled = CompiledModel(toy_model(), COMPILER)
    linear = compiled._features(np.zeros((2, 4)))[0].T.copy()
    linear[::9, 1] = 0.01  # anticharm, which the form never has
    linear[8::9, 1] = 0.01
    _, (usual, with_charm) = compiled.collisions.compressed_rows(linear)
    assert usual < 1e-4 < with_charm


def test_the_surrogate_follows_the_exact_likelihood():
    likelihood = likelihood_of(toy_model())
    slope = jacobian(likelihood, np.zeros(4))
    z = np.random.default_rng(3).multivariate_normal(
        np.zeros(4), np.linalg.inv(slope.T @ slope), 20
    )
    surrogate = [likelihood.surrogate(likelihood.shared, jnp.asarray(point))[0] for point in z]
    exact = likelihood.log_l(z)
    assert np.std(exact - np.array(surrogate)) < 0.2 * np.std(exact)


def test_contours_are_followed_on_the_guides_tables():
    likelihood = likelihood_of(toy_model())
    slope = jacobian(likelihood, np.zeros(4))
    rng = np.random.default_rng(3)
    z = rng.multivariate_normal(np.zeros(4), np.linalg.inv(slope.T @ slope), 5)
    projection = np.linalg.svd(
        jacobian(Surrogate(likelihood), np.zeros(4)), full_matrices=False
    ).U.T
    shared = likelihood.projected(projection)
    followed = [likelihood.projected_residuals(shared, jnp.asarray(at)) for at in z]
    strides = np.linalg.norm(np.diff(followed, axis=0), axis=1)
    exact = np.linalg.norm(np.diff(likelihood.residuals(z), axis=0), axis=1)
    assert strides == pytest.approx(exact, rel=0.1)


def test_the_search_on_the_surrogate_finds_the_exact_mode():
    likelihood = likelihood_of(toy_model())
    rng = np.random.default_rng(0)
    modes = find_modes(likelihood, rng)
    rough = minimise(Surrogate(likelihood), np.zeros(4), prior_weight=1.0)
    exact = least_squares(lambda z: np.r_[likelihood.residuals(z[None])[0], z], np.zeros(4)).x
    slope = jacobian(likelihood, exact)
    assert np.linalg.norm(slope @ (modes.centres[0] - exact)) < 1e-3
    assert np.linalg.norm(slope @ (rough - exact)) > 1e-3  # so the last steps were needed
    assert modes.peak_log_l[0] == pytest.approx(likelihood.log_l(modes.centres)[0], abs=1e-9)


def test_a_start_is_kept_if_the_surrogate_leads_it_downhill():
    likelihood = likelihood_of(toy_model())
    best = minimise(likelihood, np.zeros((1, 4)), prior_weight=1.0)
    astray = np.full((1, 4), 3.0)
    ends = search._finish(likelihood, np.vstack([astray, best]), np.vstack([astray, astray]))
    assert ends[1] == pytest.approx(best[0], abs=1e-4)
    assert (ends[0] == astray).all()  # it is hopeless, so no exact step is spent on it


def test_the_laplace_evidence_agrees_with_importance_sampling():
    likelihood = likelihood_of(toy_model())
    slope = jacobian(likelihood, np.zeros(4))
    root = np.linalg.cholesky(np.linalg.inv(slope.T @ slope))
    unit = np.random.default_rng(4).standard_normal((2000, 4))
    z = unit @ root.T
    weights = np.exp(likelihood.log_l(z) + (unit**2 - z**2).sum(axis=1) / 2)
    expected = np.log(weights.mean() * np.linalg.det(root))
    assert laplace_at(likelihood, np.zeros(4)).log_z == pytest.approx(expected, abs=0.1)


def test_a_models_tables_are_fitted_once_and_again_if_damaged(tmp_path):
    built = []

    def kept():
        return Compiler(tmp_path / "model").kept(
            "surrogate", lambda: built.append(1) or np.arange(3)
        )

    assert kept().tolist() == kept().tolist() == [0, 1, 2]
    assert len(built) == 1
    (path,) = tmp_path.iterdir()
    path.write_bytes(path.read_bytes()[:-5])
    assert kept().tolist() == [0, 1, 2]
    assert len(built) == 2
