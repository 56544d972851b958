"""The Hessian, the replica and the Bayesian method, where all must give one closed form."""

import numpy as np
import pytest

from chain import Chain
from partonladder.closure.experiments import Experiments
from partonladder.config import Studies
from partonladder.inference.quantiles import bands
from partonladder.studies import methods
from partonladder.studies.hessian import HessianFit, best_fit
from partonladder.studies.replicas import fit_replicas
from toys import closed_form, tiny_project

LINEAR = """
from partonladder.forms import Form, quarks

class Linear(Form):
    prior = {name: {"normal": [0, 30]} for name in ("a", "b", "c", "unseen")}
    sum_rules = ()

    def xf(self, x, p):
        g = (p["a"] + p["b"] * x + p["c"] * x**2) * (1 - x) ** 2
        return quarks(g=g, uv=g * x, dv=g * x / 2, ubar=g / 9, dbar=g / 8, s=p["unseen"] * (1 - x))
"""
X = np.array([0.1, 0.3, 0.6])
REPLICAS = 300


@pytest.fixture
def fitter(here):
    (here / "linear.py").write_text(LINEAR)
    sampler = {"live_points": 200, "steps": 6}
    return Chain(
        tiny_project(here, models=[{"form": "linear.py:Linear"}], sampler=sampler)
    ).fitter()


def curves_of(fitter):
    """The gluon, which the data fix, and strangeness, which only the prior does."""
    model = fitter.model
    return lambda z: model.curves(X, model.prior.theta(z))[:, [4, 7]].reshape(len(z), -1)


def exact_band(fitter):
    _, mean, covariance = closed_form(fitter.likelihood())
    values = curves_of(fitter)(np.vstack([mean, mean + np.linalg.cholesky(covariance).T]))
    return values[0], np.linalg.norm(values[1:] - values[0], axis=0)


def agrees(draws, mean, sd, count):
    """Within 4σ of what this many independent draws would give."""
    centred = np.abs(draws.mean(axis=0) - mean) < 4 * sd / np.sqrt(count)
    return (centred & (np.abs(draws.std(axis=0) / sd - 1) < 4 / np.sqrt(2 * count))).all()


def test_the_hessian_and_the_replicas_give_the_closed_form(fitter):
    mean, sd = exact_band(fitter)
    curves = curves_of(fitter)
    likelihood = fitter.likelihood()
    best = best_fit(likelihood, fitter.rng("test"))
    for tolerance in (1, 3):
        band = HessianFit.at(likelihood, best).band(curves, tolerance)
        assert (band["median"] - mean) / sd == pytest.approx(0, abs=1e-3)
        assert band["hi95"] - band["median"] == pytest.approx(1.959964 * tolerance * sd, rel=1e-4)
    replicas = fit_replicas(fitter, fitter.model.problem.data, best, REPLICAS, fitter.rng("test"))
    assert agrees(curves(replicas), mean, sd, REPLICAS)
    assert not agrees(curves(best + 0.75 * (replicas - best)), mean, sd, REPLICAS)


@pytest.mark.long
def test_so_does_the_sampler_and_all_three_cover(fitter):
    mean, sd = exact_band(fitter)
    run = fitter.fit("real", 6).run
    draws = curves_of(fitter)(run.z[run.draws(2000, fitter.rng("test"))])
    assert agrees(draws, mean, sd, REPLICAS)
    assert (bands(draws)["hi68"] - mean) / sd == pytest.approx(1, abs=0.25)

    count = 16
    fits = (Experiments(fitter, 6, None).l1(index, {}) for index in range(count))
    experiments = methods.closure_experiments(fitter, fits)
    table = methods.coverage_table(
        fitter, Studies(tolerances=[0.2, 1, 3], replicas=50), experiments
    )
    rows = table.query("flavour == 'all'").set_index("method")
    covers = (rows.coverage68 - 0.68).abs() < 3 * rows.coverage68_err
    assert set(rows.index[covers]) == {"bayesian", "hessian T=1", "replicas"}
