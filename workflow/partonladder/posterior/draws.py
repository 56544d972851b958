"""Draw a `Posterior` from a fit. It is the last step that runs the form's code."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtr

from ..config import Config
from ..forms.check import quadrature
from ..inference.fitter import Fitter
from ..inference.quantiles import bands
from ..inference.run import Run
from ..likelihood.model import Model
from ..likelihood.parameters import theory_prior
from ..theory import evolution
from ..theory.ensemble import at_own_couplings, coupling_shares, evolve_all
from ..theory.fk import Theory
from ..theory.settings import Settings
from ..theory.spline import spline_through, stored_x
from .record import Posterior

PRIOR_DRAWS = 500
CHECKED_DRAWS = 256
HISTOGRAM_BINS = 20
NARROWEST_BAND = 1e-3  # of the largest flavour: a narrower one need not be resolved


def band_x(x_min: float) -> np.ndarray:
    """The x of the bands: somewhat beyond the data on both sides."""
    lowest = min(1e-2, 10 ** np.floor(np.log10(x_min)))
    per_decade = np.geomspace(lowest, 0.1, 15 * round(np.log10(0.1 / lowest)), endpoint=False)
    return np.array([float(f"{x:.4g}") for x in (*per_decade, *np.linspace(0.1, 0.9, 41))])


def evolved(
    model: Model, settings: Settings, theta: np.ndarray, x: np.ndarray, q: np.ndarray, q_max: float
) -> np.ndarray:
    """x·f [draw, parton, x, Q], by DGLAP evolution of each draw."""
    evolution.start(settings, x.min(), q_max)
    input_x = evolution.input_x()
    xf = model.curves(input_x, theta)
    if (alpha_s := model.alpha_s(theta)) is None:
        return evolve_all(input_x, xf, x, q)

    def at(value: float) -> np.ndarray:
        evolution.set_input_scale(replace(settings, alpha_s=value), settings.q0)
        return evolve_all(input_x, xf, x, q)

    return at_own_couplings(coupling_shares(alpha_s, (alpha_s.min(), alpha_s.max())), at)


def interpolation_error(model: Model, theta: np.ndarray, check: Theory) -> float:
    """The norm over all points, in σ, for these draws' PDFs at the αs of the tables in `check`."""
    problem = model.problem
    assert problem.coupling
    errors = problem.coupling.error(problem.theory, check, model.curves(problem.theory.x, theta))
    return float(np.sqrt(problem.chi2(errors, np.zeros(len(problem.data))).mean()))


def _spline_error(exact: np.ndarray, splined: np.ndarray) -> float:
    """The largest error of the spline's x·f [draw, flavour, x], in σ."""
    error = np.sqrt(np.mean((splined - exact) ** 2, axis=0))
    largest = np.abs(exact.mean(axis=0)).max(axis=0)
    sigma = np.maximum(exact.std(axis=0), NARROWEST_BAND * largest)
    return float((error / sigma.clip(1e-300)).max())


def draw(fitter: Fitter, run: Run, config: Config, check: Theory | None = None) -> Posterior:
    """From a merged run, with the config under the model's own theory."""
    model = fitter.model
    wanted = config.bands
    settings = Settings.of(config.theory)
    of_theory = list(theory_prior(config.theory, len(config.datasets)))
    count = wanted.draws
    from_posterior = run.z[run.draws(count, fitter.rng("bands"))]
    from_prior = fitter.likelihood().draw(PRIOR_DRAWS, fitter.rng("prior"))[0]
    both = model.prior.theta(np.vstack([from_posterior, from_prior]))
    theta = both[:count]
    x = band_x(model.problem.x_range[0])
    # One evaluation serves the curves and the momentum integrals, so the form is compiled once.
    nodes, dx = quadrature(panels=60, order=5)
    stored = stored_x()
    everywhere = model.curves(np.r_[x, stored, nodes], both)
    curves, at_stored, at_nodes = np.split(everywhere, [len(x), len(x) + len(stored)], axis=2)
    by_scale = [curves[:count]]
    q = np.array(sorted({*wanted.q} - {settings.q0}))
    if len(q):
        without_bottom_and_top = evolved(model, settings, theta, x, q, q.max())[:, 2:-2]
        by_scale += list(np.moveaxis(without_bottom_and_top, -1, 0))
    prior_quantiles = ndtr(run.z @ model.prior.mixing.T).T
    histograms = [
        np.histogram(u, HISTOGRAM_BINS, (0, 1), weights=run.weights)[0] for u in prior_quantiles
    ]
    splined = at_stored[:count] @ spline_through(tuple(stored)).weights(x).T
    return Posterior(
        x=stored,
        xf=at_stored[:count],
        spline_error=_spline_error(curves[:count], splined),
        predictions=model.evaluate(theta)[1],
        theory_parameters=of_theory,
        theory_values=np.reshape([model.column(name, theta) for name in of_theory], (-1, count)).T,
        theory=config.theory.model_dump(mode="json"),
        cuts=config.cuts.model_dump(),
        dataset_sizes=[len(dataset) for dataset in model.problem.datasets],
        x_range=list(model.problem.x_range),
        band_x=x,
        band_q=np.r_[settings.q0, q],
        band_xf=np.stack(by_scale, axis=1),
        prior_xf=curves[count:],
        momentum=(at_nodes @ dx)[:count],
        parameters=list(model.prior.free),
        quantiles=np.array(list(bands(theta).values())),
        histograms=np.array(histograms),
        interpolation_error=interpolation_error(model, theta[:CHECKED_DRAWS], check)
        if check
        else 0.0,
    )
