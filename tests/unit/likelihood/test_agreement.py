from dataclasses import replace

import jax.numpy as jnp
import numpy as np
import pytest
from scipy import stats

from partonladder.forms import Form, quarks
from partonladder.forms.catalogue import FORMS, load_form
from partonladder.forms.priors import Prior
from partonladder.likelihood.agreement import prior_disagreement
from partonladder.likelihood.fast import CompiledModel, CompressedLikelihood
from partonladder.likelihood.model import Model, Positivity
from partonladder.likelihood.problem import Problem
from partonladder.theory.fk import Table, Theory
from toys import dataset

X = np.array([0.01, 0.2, 0.7])
POSITIVE = [Positivity.of_flavours(["g", "s", "c"], [0.1, 0.9])]


class Root(Form):
    """Not finite for a < 0, and a negative gluon for b < 0: a quarter of the prior is left."""

    prior = {"a": [-1, 1], "b": [-1, 1]}

    def xf(self, x, p):
        g = p["b"] * (1 - x) * jnp.sqrt(p["a"])
        return quarks(g=g, uv=x, dv=x, ubar=x, dbar=x, s=x)


def likelihood_of(form, positivity=POSITIVE):
    """Precise data and ratios whose denominators pass through zero: χ² reaches 10¹⁰ and more."""
    rng = np.random.default_rng(0)
    linear, top, low = (Table(X, rng.standard_normal((6, 9, 3))) for _ in range(3))
    points = dataset(np.linspace(0.1, 0.6, 6), 9, independent=np.tile([1e-3, 0.0], (6, 1)))
    problem = Problem([points, points], Theory.join([(linear, None), (top, low)]))
    model = Model(form, Prior.resolve(form.prior), problem, positivity)
    return CompressedLikelihood(CompiledModel(model), 1.1 * problem.data)


def compare(likelihood):
    return prior_disagreement(likelihood, np.random.default_rng(1))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("herapdf", {}),
        ("msht20", {"order": 12}),  # whose sum rules lose eight digits
        *(pytest.param(name, {}, marks=pytest.mark.long) for name in FORMS if name != "linear"),
    ],
)
def test_shipped_forms_raise_no_alarm(name, options):
    found = compare(likelihood_of(load_form(name, options)))
    assert found.one_sided == 0
    assert found.chi2 < 1e-3


def test_what_both_paths_forbid_is_no_disagreement():
    likelihood = likelihood_of(Root())
    assert likelihood.draw(1000, np.random.default_rng(0))[2] == pytest.approx(0.25, abs=0.03)
    found = compare(likelihood)
    assert (found.one_sided, found.share) == (0, 0)
    assert found.chi2 < 1e-3


@pytest.mark.parametrize("fault", [np.nan, 1 + 1e-6])
def test_a_fault_in_a_corner_of_the_prior_is_found_and_placed(fault):
    likelihood = likelihood_of(Root(), positivity=())
    sound = likelihood.log_l
    likelihood.log_l = lambda z: sound(z) * np.where(z[:, 0] > stats.norm.isf(0.02), fault, 1)
    found = compare(likelihood)
    assert found.worst["a"] > 0.96
    if np.isnan(fault):
        assert found.share == pytest.approx(0.02, abs=0.013)  # 4σ
    else:
        assert found.one_sided == 0
        assert found.chi2 > 0.01


def test_a_forgotten_constraint_is_found():
    likelihood = likelihood_of(Root(), positivity=())
    likelihood.log_l(np.zeros((1, 2)))  # compiled without it
    likelihood.compiled.model = replace(likelihood.compiled.model, positivity=POSITIVE)
    found = compare(likelihood)
    assert found.share == pytest.approx(0.25, abs=0.04)  # 4σ
    assert found.worst["b"] < 0
