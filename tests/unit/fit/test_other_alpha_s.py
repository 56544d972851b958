"""The means of the refits, which the sets with variations of αs hold."""

from dataclasses import replace

import numpy as np
import pytest

from chain import Chain
from partonladder.closure import evidence_gates
from partonladder.files import NotComputed
from partonladder.fit.other_alpha_s import RefitMeans
from partonladder.inference.search import find_modes
from partonladder.likelihood.fast import CompiledModel, CompressedLikelihood
from partonladder.theory.spline import stored_x
from toys import tiny_project

INSIDE = (stored_x() > 0.05) & (stored_x() < 0.7)


def refitted(fitter, tables):
    return RefitMeans.of(fitter, 4, find_modes(fitter.likelihood(), fitter.rng()), tables)


def gluon_by_quadrature(model, theory):
    """Its mean and its standard deviation, with these tables in the likelihood itself."""
    model = replace(model, problem=replace(model.problem, theory=theory))
    likelihood = CompressedLikelihood(CompiledModel(model), model.problem.data)
    axis = np.linspace(-2.5, 2.5, 401)
    z = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
    log_density = likelihood.log_l(z) - (z**2).sum(axis=1) / 2
    near = log_density > np.nanmax(log_density) - 15
    weights = np.exp(log_density[near] - log_density[near].max())
    gluons = model.curves(stored_x(), model.prior.theta(z[near]))[:, 4, INSIDE]
    mean = np.average(gluons, axis=0, weights=weights)
    return mean, np.sqrt(np.average((gluons - mean) ** 2, axis=0, weights=weights))


def test_they_are_the_posterior_means_under_the_other_tables(here):
    chain = Chain(tiny_project(here, sampler={"live_points": 400}))
    fitter = chain.fitter(chain.models["pinned"])
    own = fitter.model.problem.theory
    tilt = np.linspace(-0.01, 0.03, len(own.weights))[:, None, None]
    tables = {s: replace(own, weights=own.weights * (1 + s * tilt)) for s in (-1.0, 1.0)}
    found = refitted(fitter, tables)
    assert found.alpha_s == [-1, 1]
    for gluon, other, theory in zip(
        found.xf[:, 4], found.xf[::-1, 4], tables.values(), strict=True
    ):
        mean, sd = gluon_by_quadrature(fitter.model, theory)
        assert (np.abs(gluon[INSIDE] - mean) < 0.2 * sd).all()  # its own error is under 0.04
        assert (np.abs(other[INSIDE] - mean) > sd).any()  # the control


def test_a_run_that_fails_a_gate_gives_none(here, monkeypatch):
    monkeypatch.setattr(evidence_gates, "FEWEST_EFFECTIVE_DRAWS", 10**9)
    fitter = Chain(tiny_project(here)).fitter()
    with pytest.raises(NotComputed):
        refitted(fitter, {0.117: fitter.model.problem.theory})
