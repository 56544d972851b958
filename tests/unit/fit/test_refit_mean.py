"""The mean of a refit, which the sets with variations of αs hold."""

from dataclasses import replace

import numpy as np
import pytest

from chain import Chain
from partonladder.files import NotComputed
from partonladder.fit import refit_mean
from partonladder.fit.refit_mean import RefitMean
from partonladder.theory.spline import stored_x
from toys import tiny_project


def test_it_is_the_posterior_mean_by_quadrature(here):
    chain = Chain(tiny_project(here, sampler={"live_points": 400}))
    fitter = chain.fitter(chain.models["pinned"])
    axis = np.linspace(-2.5, 2.5, 401)
    z = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
    log_density = fitter.likelihood().log_l(z) - (z**2).sum(axis=1) / 2
    near = log_density > np.nanmax(log_density) - 15
    weights = np.exp(log_density[near] - log_density[near].max())
    inside = (stored_x() > 0.05) & (stored_x() < 0.7)
    gluons = fitter.model.curves(stored_x(), fitter.model.prior.theta(z[near]))[:, 4, inside]
    mean = np.average(gluons, axis=0, weights=weights)
    sd = np.sqrt(np.average((gluons - mean) ** 2, axis=0, weights=weights))
    found = RefitMean.of(fitter, steps=4, seed=1).xf[4, inside]
    assert (np.abs(found - mean) < 0.2 * sd).all()  # its own error is under 0.04
    # The control: another form's mean is no such match.
    other = RefitMean.of(chain.fitter(chain.models["free"]), steps=4, seed=1).xf[4, inside]
    assert (np.abs(other - mean) > 0.2 * sd).any()


def test_a_run_that_fails_a_gate_gives_none(here, monkeypatch):
    right = refit_mean.recheck_gate
    monkeypatch.setattr(refit_mean, "recheck_gate", lambda fits: replace(right(fits), value=1e9))
    with pytest.raises(NotComputed):
        RefitMean.of(Chain(tiny_project(here)).fitter(), steps=4, seed=1)
