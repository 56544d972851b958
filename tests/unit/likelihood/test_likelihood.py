import importlib.util
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from chain import Chain
from chance import confirmed
from partonladder.forms.catalogue import load_form
from partonladder.forms.priors import Prior
from partonladder.inference.nested.sampling import Settings, generator, sample
from partonladder.likelihood.fast import CompiledModel, CompressedLikelihood
from partonladder.likelihood.model import Model, Positivity
from partonladder.likelihood.optimise import minimise, polish
from partonladder.likelihood.parameters import higher_twist_prior
from partonladder.likelihood.problem import Problem
from partonladder.likelihood.t0 import iterate_t0
from partonladder.ranking.laplace import laplace_at
from partonladder.theory.fk import Table, Theory
from toys import closed_form, dataset, dis648_config, reference

X = np.linspace(0.1, 0.7, 8)
GRID = {"nodes": [0.1, 0.3, 0.7], "flavours": ["uv", "g"]}


def toy_model(ratio=True, positivity=()):
    """Made-up tables on two grids: 40 linear points, and 6 ratios that share a systematic."""
    rng = np.random.default_rng(0)
    sizes, form = (40, 6)[: 1 + ratio], load_form("grid", GRID)
    tables = [
        (Table(X, rng.random((40, 9, 8))), None),
        (Table(X / 2, rng.random((6, 9, 8))), Table(X, rng.random((6, 9, 8)))),
    ]
    sets = [
        dataset(
            np.linspace(0.1, 0.6, n),
            9,
            sources=["lumi"],
            multiplicative=np.array([True]),
            shifts=np.full((n, 1), 0.05),
        )
        for n in sizes
    ]
    problem = Problem(sets, Theory.join(tables[: len(sizes)]), higher_twist_nodes=[0.2, 0.5])
    model = Model(form, Prior.resolve(form.prior | higher_twist_prior(2, 1.0)), problem, positivity)
    data = model.evaluate(model.prior.theta(np.full((1, model.dimension), 0.3)))[1][0]
    values = np.split(data + problem.covariance.noise(rng), [40])
    sets = [replace(d, value=v) for d, v in zip(sets, values, strict=False)]
    return replace(model, problem=replace(problem, datasets=sets, t0=data))


@pytest.fixture(scope="module")
def likelihood():
    model = toy_model()
    return CompressedLikelihood(CompiledModel(model), model.problem.data)


@given(st.integers(0, 1000))
def test_the_fast_likelihood_and_its_surrogate_equal_the_plain_one(likelihood, seed):
    model, z = (
        likelihood.compiled.model,
        0.3 + 0.05 * np.random.default_rng(seed).standard_normal((2, 10)),
    )
    plain = -model.problem.chi2(model.evaluate(model.prior.theta(z))[1], model.problem.data) / 2
    assert likelihood.log_l(z) == pytest.approx(plain, abs=1e-7)
    guides = [likelihood.surrogate(likelihood.shared, point)[0] for point in z]
    assert np.diff(guides) == pytest.approx(np.diff(plain), abs=0.2)


def test_some_datasets_keep_their_part_of_the_covariance(likelihood):
    problem = likelihood.compiled.model.problem
    part, xf = problem.only([1]), np.ones((9, len(problem.theory.x)))
    assert part.covariance.sigma == pytest.approx(problem.covariance.sigma[40:])
    assert part.theory.predict(xf) == pytest.approx(problem.theory.predict(xf)[40:])


def test_polishing_finds_a_planted_truth(likelihood):
    model = likelihood.compiled.model
    data = model.evaluate(model.prior.theta(np.full((1, 10), 0.5)))[1][0]
    exact = CompressedLikelihood(likelihood.compiled, data)
    assert -2 * exact.log_l(polish(exact, np.zeros(10))[None]) < 1e-6


@confirmed  # 3σ twice: 0.6% a stage
def test_a_linear_model_has_its_closed_form_evidence_with_and_without_positivity(seed):
    model = toy_model(ratio=False)
    free = CompressedLikelihood(CompiledModel(model), model.problem.data)
    log_z, mean, covariance = closed_form(free)
    assert laplace_at(free, minimise(free, np.zeros(10), 1.0)).log_z == pytest.approx(
        log_z, abs=1e-6
    )
    # The gluon is above a tenth of the u quark at the last node.
    weights = np.zeros((1, 9, 1))
    weights[0, [4, 6], 0] = 1, -0.1
    cut = replace(model, positivity=[Positivity(np.array([0.7]), weights)])
    rng = generator(seed)
    prior, posterior = (
        (
            np.einsum("fn,dfn->d", weights[0], model.curves(np.array([0.7]), model.prior.theta(z)))
            > 0
        ).mean()
        for z in (
            rng.standard_normal((20_000, 10)),
            rng.multivariate_normal(mean, covariance, 20_000),
        )
    )
    assert 0.2 < prior < 0.8
    for target, expected, fraction in (
        (free, log_z, 1),
        (
            CompressedLikelihood(CompiledModel(cut), model.problem.data),
            log_z + np.log(posterior / prior),
            prior,
        ),
    ):
        run = sample(target, Settings(live_points=1000, steps=4), rng)
        assert abs(run.log_z - expected) < 3 * run.log_z_err
        assert run.diagnostics["prior_fraction"] == pytest.approx(fraction, abs=0.04)


def test_t0_removes_the_bias_of_a_normalisation():
    """Two discrepant measurements of one number, after D'Agostini (1994)."""
    value = np.array([0.9, 1.1])
    points = dataset(
        [0.3] * 2,
        9,
        value=value,
        independent=np.tile([0.02, 0], (2, 1)),
        sources=["n"],
        multiplicative=np.array([True]),
        shifts=0.1 * value[:, None],
    )
    weights = np.zeros((2, 9, 1))
    weights[:, 4] = 1
    form = load_form("grid", {"nodes": [0.3, 0.5], "flavours": ["g"]})
    prior = Prior.resolve(form.prior, {"g_1": {"normal": [1, 100]}, "g_2": 0.1})
    model = Model(
        form, prior, Problem([points], Theory.join([(Table(np.array([0.3]), weights), None)]))
    )
    biased = CompressedLikelihood(CompiledModel(model), value)
    assert prior.theta(polish(biased, np.zeros(1))) < 0.8
    assert model.evaluate(iterate_t0(model))[1] == pytest.approx(1, abs=1e-3)


def test_dis648_equals_the_reference_likelihood(here):
    spec = importlib.util.spec_from_file_location("baseline", reference("dis648/baseline.py"))
    spec.loader.exec_module(baseline := importlib.util.module_from_spec(spec))
    chain = Chain(dis648_config())
    fitter, z = chain.fitter(), np.random.default_rng(0).standard_normal((20, 52))
    assert -2 * fitter.likelihood().log_l(0 * z[:1]) == pytest.approx(10736.45, abs=0.01)
    expected = [baseline.log_likelihood(theta) for theta in fitter.model.prior.theta(z)]
    assert fitter.likelihood().log_l(z) == pytest.approx(expected, rel=1e-8)
