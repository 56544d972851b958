"""Sampled αs and error scales, against closed forms and the plain likelihood."""

from functools import cache
from itertools import product

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp, softmax

from chance import confirmed
from partonladder.closure.l0 import judge_l0
from partonladder.closure.recheck import summarise
from partonladder.data.covariance import Covariance
from partonladder.errors import InputError
from partonladder.forms.catalogue import load_form
from partonladder.forms.priors import Prior
from partonladder.likelihood.error_scale import likelihood_of
from partonladder.likelihood.fast import CompiledModel
from partonladder.likelihood.model import Model
from partonladder.likelihood.optimise import minimise
from partonladder.likelihood.parameters import deuteron_prior
from partonladder.likelihood.problem import Problem
from partonladder.likelihood.surrogate import cheapest, near
from partonladder.ranking.laplace import laplace_at
from partonladder.theory.bilinear import BilinearTable
from partonladder.theory.coupling import interpolate
from partonladder.theory.deuteron import deuteron_terms, without_deuteron_sources
from partonladder.theory.ensemble import at_own_couplings, coupling_shares
from partonladder.theory.fk import Table, Theory
from theories import exact_log_z, least_chi2, moments, project
from toys import benchmark_pdf, dataset

X = np.linspace(0.1, 0.7, 4)
BOUNDS = (0.105, 0.130)
MIDPOINTS = (np.arange(60) + 0.5) / 60


def sampled(chain):
    fitter = chain.fitter()
    run = fitter.sample("real", fitter.likelihood(), steps=4)
    return fitter.model, run, run.log_z + fitter.model.problem.log_g


@confirmed  # 3σ: 0.3% a stage
def test_a_sampled_alpha_s_is_the_integral_over_fixed_ones(here, monkeypatch, seed):
    chain = project(monkeypatch, theory={"alpha_s": list(BOUNDS)}, seed=1 + seed)
    model, run, log_z = sampled(chain)
    scan = BOUNDS[0] + np.ptp(BOUNDS) * MIDPOINTS
    fixed = np.array([exact_log_z(model.problem, alpha_s) for alpha_s in scan])
    assert log_z == pytest.approx(logsumexp(fixed) - np.log(len(scan)), abs=3 * run.log_z_err)
    mean, sd = moments(model, run, "alpha_s")
    assert mean == pytest.approx(softmax(fixed) @ scan, abs=0.15 * sd)
    assert sd == pytest.approx(np.sqrt(softmax(fixed) @ (scan - mean) ** 2), rel=0.1)
    assert abs(log_z - exact_log_z(model.problem, np.mean(BOUNDS))) > 3 * run.log_z_err


@pytest.mark.parametrize("kind", ["overall", "by_dataset"])
@confirmed  # 3σ: 0.3% a stage
def test_an_error_scale_has_its_closed_form(here, monkeypatch, kind, seed):
    chain = project(
        monkeypatch,
        scatter=(1.9, 0.8),
        theory={"error_scale": kind, "alpha_s": 0.114, "tolerance": 1},
        seed=1 + seed,
    )
    model, run, log_z = sampled(chain)
    scan = 0.5 * 4 ** ((np.arange(20) + 0.5) / 20)
    pairs = np.array(
        list(zip(scan, scan, strict=True) if kind == "overall" else product(scan, scan))
    )
    fixed = np.array([exact_log_z(model.problem, 0.114, pair) for pair in pairs])
    assert log_z == pytest.approx(logsumexp(fixed) - np.log(len(pairs)), abs=3 * run.log_z_err)
    without_determinant = fixed + 30 * np.log(pairs).sum(axis=1)
    assert abs(log_z - logsumexp(without_determinant) + np.log(len(pairs))) > 10
    for name, scales in zip(model.problem.error_scales, pairs.T, strict=True):
        mean, sd = moments(model, run, name)
        assert mean == pytest.approx(softmax(fixed) @ scales, abs=0.15 * sd)

    # The scaled χ² has N degrees of freedom, and the stated one shows the misfit.
    likelihood = chain.fitter().likelihood()
    summary = summarise(likelihood, run)
    assert summary.recheck < 1e-6
    assert summary.scaled_mean == pytest.approx(60, abs=3)
    excess = summary.stated_min - least_chi2(model.problem, 0.114)
    # Unequal scales move the best fit away from that of the stated uncertainties.
    assert excess == pytest.approx(0, abs=0.01) if kind == "overall" else excess > 0
    assert summary.d_eff == pytest.approx(model.dimension, abs=0.7)
    assert laplace_at(likelihood, minimise(likelihood, run.z[-1], 1.0)).log_z == pytest.approx(
        run.log_z, abs=1
    )
    assert judge_l0(chain.experiments(steps=4)).passed


def tables_at(alpha_s):
    """Linear points, ratios and hadronic points, each with its own dependence on αs."""
    rng = np.random.default_rng(0)
    shapes = [(12, 9, 4), (4, 9, 4), (4, 9, 4), (3, 9, 4, 9, 4)]
    *linear, bilinear = (rng.random(s) * np.exp(alpha_s * rng.normal(size=s)) for s in shapes)
    plain, numerator, denominator = (Table(X, weights) for weights in linear)
    hadronic = BilinearTable.of(X, bilinear / 10)
    return Theory.join([(plain, None), (numerator, denominator), (hadronic, None)])


@cache
def interpolated(tables=tables_at, sigma=1e-3):
    central = tables(np.mean(BOUNDS))
    return central, *interpolate(tables, central, BOUNDS, benchmark_pdf(X), np.full(19, sigma))


@given(st.floats(*BOUNDS), st.integers(0, 1000))
def test_the_interpolation_follows_the_tables_for_other_pdfs(alpha_s, seed):
    central, coupling, _ = interpolated(sigma=1e-7)  # so that no shape is dropped
    direction = np.random.default_rng(seed).standard_normal((9, 4))

    def errors(size):
        xf = benchmark_pdf(X) * (1 + size * direction)
        change = tables_at(alpha_s).predict(xf) - central.predict(xf)
        return np.abs(coupling.correction(alpha_s, xf) - change)

    assert errors(0.5)[:12].max() < 1e-7
    # The ratios and the hadronic points err at second order in the PDFs' departure from t0's.
    assert errors(0.01)[12:].max() < errors(0.04)[12:].max() / 8 + 1e-7


def test_tables_that_no_polynomial_follows_are_refused():
    with pytest.raises(InputError, match="Narrow the prior"):
        interpolated(lambda alpha_s: tables_at(np.sin(500 * alpha_s)))


@pytest.fixture(scope="module", params=[False, pytest.param(True, marks=pytest.mark.long)])
def everything(request):
    """Every kind of correction and a scale for each dataset, with or without hadronic points."""
    central, coupling, _ = interpolated()
    shared = {"sources": ["lumi"], "multiplicative": np.array([False])}
    sets = [
        dataset(np.linspace(0.1, 0.6, n), 9, "f2_deuteron", shifts=np.full((n, 1), 0.05), **shared)
        for n in (12, 4, 3)
    ]
    scales = ["s1", "s2", "s3"]
    problem = Problem(sets, central, None, None, [], [0.2, 0.5], coupling, scales)
    problem = problem if request.param else problem.only([0, 1])
    form = load_form("grid", {"nodes": [0.1, 0.3, 0.7], "flavours": ["uv", "g"]})
    of_theory = {"alpha_s": list(BOUNDS)} | dict.fromkeys(scales, (0.5, 2)) | deuteron_prior(2, 0.1)
    model = Model(form, Prior.resolve(form.prior | of_theory), problem)
    theta = model.prior.theta(np.full((1, model.dimension), 0.3))
    data = model.evaluate(theta)[1][0] + model.noise(theta[0], np.random.default_rng(0))
    return likelihood_of(CompiledModel(model), data)


def test_every_path_gives_the_plain_likelihood(everything):
    model = everything.compiled.model
    z = 0.3 + 0.1 * np.random.default_rng(0).standard_normal((6, model.dimension))
    theta = model.prior.theta(z)
    plain = -model.deviance(theta, model.evaluate(theta)[1], everything.measured) / 2
    assert everything.log_l(z) == pytest.approx(plain, abs=1e-4)
    residuals = everything.residuals(z)
    assert np.diff(-(residuals**2).sum(axis=1) / 2) == pytest.approx(np.diff(plain), abs=1e-4)
    guides = jax.jit(jax.vmap(lambda point: everything.surrogate(everything.shared, point)[0]))(z)
    assert np.diff(guides) == pytest.approx(np.diff(plain), abs=0.3)
    # With hadronic points the rest come from the surrogate, in rows of its own.
    cheap = cheapest(everything)
    assert np.diff(cheap.log_l(z)) == pytest.approx(np.diff(plain), abs=0.3)
    tangent = cheapest(near(everything, z.mean(axis=0)))
    close = z.mean(axis=0) + 0.1 * (z - z.mean(axis=0))
    exact = np.diff(everything.log_l(close))
    assert np.diff(tangent.log_l(close)) == pytest.approx(exact, abs=0.05 * np.abs(exact).max())
    residuals = cheap.residuals(z)
    projection = np.linalg.svd(np.diff(residuals, axis=0), full_matrices=False).Vh[:3]
    projecting = jax.jit(jax.vmap(everything.projected_residuals, (None, 0)))
    changes = np.diff(projecting(everything.projected(projection), z), axis=0)
    expected = np.diff(residuals, axis=0) @ projection.T
    assert changes == pytest.approx(expected, abs=1e-6)


def test_pseudo_data_scatter_by_the_truths_scales(everything):
    model = everything.compiled.model
    theta = model.prior.theta(np.linspace(-2, 2, model.dimension)[None])
    rng = np.random.default_rng(0)
    noise = np.array([model.noise(theta[0], rng) for _ in range(500)])
    white = model.problem.covariance.whiten(noise.T)
    for name, points in zip(model.problem.scale_names, model.problem.scale_groups, strict=True):
        assert white[points].std() == pytest.approx(model.column(name, theta)[0], rel=0.06)


def test_the_deuteron_ratio_acts_on_deuterons_and_replaces_their_sources():
    sources = {"sources": ["DEUTERON0", "norm"], "multiplicative": np.zeros(2, bool)}
    names = ("f2_proton", "f2_deuteron", "f2_deuteron_over_proton", "a Drell-Yan ratio")
    sets = [dataset([0.3], 9, name, shifts=np.array([[0.2, 0.3]]), **sources) for name in names]
    terms = deuteron_terms(sets, [0.1, 0.3, 0.7], prediction=np.full(4, 8.0))
    assert terms == pytest.approx(np.outer([0, 8, 8, 0], [0, 1, 0]))
    variances = Covariance([without_deuteron_sources(each) for each in sets]).sigma ** 2
    assert variances == pytest.approx([0.14, 0.10, 0.10, 0.14])


@given(st.lists(st.floats(*BOUNDS), min_size=1, max_size=6))
def test_each_draw_gets_its_own_coupling(couplings):
    alpha_s = np.array(couplings)
    sizes = np.arange(1.0, 1 + len(alpha_s))[:, None] * [1, 2]
    found = at_own_couplings(
        coupling_shares(alpha_s, BOUNDS), lambda value: sizes * np.exp(30 * value)
    )
    assert found == pytest.approx(sizes * np.exp(30 * alpha_s)[:, None], rel=1e-4)
