"""Held-out experiments and unseen data, against the conditional Gaussian of a linear model."""

import numpy as np
import pytest
from scipy import stats

from disagreement import POINTS, agreeing, cubic, dense, linear_parts, noisy, with_data
from disagreement import with_its_tolerance as tolerant
from partonladder.posterior.unseen import given_the_rest
from partonladder.ranking.held_out import held_out
from partonladder.results.tables.held_out import significance


def conditional(total, residual, new):
    """The residual of the new points given the others, and its covariance."""
    gain = np.linalg.solve(total[~new][:, ~new], total[~new][:, new]).T
    return residual[new] - gain @ residual[~new], total[new][:, new] - gain @ total[~new][:, new]


def posterior(slopes, covariance, residual):
    gain = np.linalg.solve(covariance + slopes @ slopes.T, slopes).T
    return gain @ residual, np.eye(len(gain)) - gain @ slopes


@pytest.mark.parametrize("tolerance", [1.0, 2.5])
def test_each_figure_is_the_closed_forms(tolerance):
    problem = tolerant(noisy(agreeing(4), np.random.default_rng(0), 2.0), tolerance)
    model = cubic(problem)
    centre, slopes = linear_parts(model)
    residual = problem.data - centre
    of_gluon = model.evaluate(model.prior.theta(np.vstack([np.zeros(4), np.eye(4)])))[0][:, 4]
    of_gluon = of_gluon[1:] - of_gluon[0]
    whole, _ = posterior(slopes, dense(problem), residual)
    groups = [[0], [1, 3], [2]]  # the first shares a systematic with the second
    for group, found in zip(groups, held_out(model, np.full(4, 0.3), groups), strict=True):
        new = problem.rows_of(group)
        widened = np.outer(~new, ~new)
        covariance = np.where(widened, dense(problem), dense(problem.stated))
        left, spread = conditional(covariance + slopes @ slopes.T, residual, new)
        assert found.n_data == POINTS * len(group)
        assert found.chi2 == pytest.approx(left @ np.linalg.solve(spread, left), rel=1e-5)
        left, spread = conditional(dense(problem) + slopes @ slopes.T, residual, new)
        expected = stats.multivariate_normal(cov=spread).logpdf(left)
        assert found.log_predictive == pytest.approx(expected, abs=1e-3)
        rest, errors = posterior(slopes[~new], dense(problem)[~new][:, ~new], residual[~new])
        pulls = (whole - rest) @ of_gluon / np.sqrt(np.diag(of_gluon.T @ errors @ of_gluon))
        assert found.pull == pytest.approx(np.abs(pulls).max(), rel=1e-4)


def test_an_experiment_that_is_off_stands_out():
    problem = noisy(agreeing(6), np.random.default_rng(0))
    groups = problem.experiment_groups

    def sigmas(data):
        found = held_out(cubic(with_data(problem, data)), np.zeros(4), groups)
        return np.array([significance(each.chi2, each.n_data) for each in found])

    assert sigmas(problem.data).max() < 4.5
    tilted = sigmas(problem.data * (1 + 0.4 * problem.column("x") * problem.rows_of([4])))
    assert (tilted.argmax(), tilted.max() > 6) == (4, True)


@pytest.mark.parametrize("n_data", [1, 5, 1000])
def test_a_significance_is_that_of_the_chi2_law(n_data):
    chi2 = stats.chi2.isf(stats.norm.sf(2.5), n_data)
    assert significance(chi2, n_data) == pytest.approx(2.5, abs=0.06)


@pytest.mark.parametrize("unseen", [0, 2], ids=["shares a systematic", "shares none"])
def test_draws_predict_unseen_data_as_the_closed_form_does(unseen):
    problem = noisy(agreeing(3), np.random.default_rng(0), 2.0)
    centre, slopes = linear_parts(cubic(problem))
    residual = problem.data - centre
    new = problem.rows_of([unseen])
    mean, errors = posterior(slopes[~new], dense(problem)[~new][:, ~new], residual[~new])
    # Eight draws with exactly the posterior's mean and covariance.
    z = mean + np.sqrt(7 / 2) * np.vstack([np.eye(4), -np.eye(4)]) @ np.linalg.cholesky(errors).T
    found = given_the_rest(problem.covariance, new, z @ slopes.T - residual)
    left, spread = conditional(dense(problem) + slopes @ slopes.T, residual, new)
    assert found.chi2_per_point_with_pdf * POINTS == pytest.approx(
        left @ np.linalg.solve(spread, left)
    )
    left, spread = conditional(dense(problem), residual - slopes @ mean, new)
    assert found.chi2_per_point * POINTS == pytest.approx(left @ np.linalg.solve(spread, left))
