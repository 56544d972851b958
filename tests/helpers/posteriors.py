"""Posteriors that are made by hand, for tests of what follows from them."""

from types import SimpleNamespace

import numpy as np

from partonladder.config import Cuts, TheoryConfig
from partonladder.posterior.record import Posterior
from partonladder.ranking.average import model_weights
from partonladder.theory.spline import stored_x
from toys import benchmark_pdf

DRAWS = 200


def varied_pdf(x, seed=0, symmetric_sea=False):
    """The benchmark's input [draw, flavour, x], with a random size and slope for gluon and sea."""
    rng = np.random.default_rng(seed)
    xf = benchmark_pdf(x)
    g, ubar, dbar, s = (
        xf[i] * rng.lognormal(0, 0.1, (DRAWS, 1)) * (1 - x) ** rng.uniform(0, 1, (DRAWS, 1))
        for i in (4, 2, 3, 1)
    )
    dbar = ubar if symmetric_sea else ubar + x * dbar
    return np.stack(
        [0 * g, s, ubar, dbar, g, xf[5] - xf[3] + dbar, xf[6] - xf[2] + ubar, s, 0 * g], 1
    )


def posterior(seed=0, symmetric_sea=False, **changes):
    """It has none of the arrays that only the tables need."""
    x = stored_x()
    for_tables = ("band_x", "band_q", "band_xf", "prior_xf", "momentum", "quantiles", "histograms")
    fields = dict.fromkeys(for_tables, np.zeros(0)) | {
        "x": x,
        "xf": varied_pdf(x, seed, symmetric_sea),
        "spline_error": 0.0,
        "theory_parameters": [],
        "theory_values": np.zeros((DRAWS, 0)),
        "predictions": np.zeros((DRAWS, 0)),
        "dataset_sizes": [],
        "x_range": [1e-9, 0.99],
        "theory": TheoryConfig().model_dump(mode="json"),
        "cuts": Cuts().model_dump(),
        "parameters": [],
        "interpolation_error": 0.0,
    }
    return Posterior(**fields | changes)


def ladder_of(log_z):
    fits = {
        name: SimpleNamespace(summary=SimpleNamespace(log_z=z), log_g=0.0)
        for name, z in log_z.items()
    }
    ranked = [SimpleNamespace(model=name, fit=fit) for name, fit in fits.items()]
    weights = model_weights(np.array(list(log_z.values())), [1] * len(log_z))
    return SimpleNamespace(
        ranked=ranked, weights=dict(zip(log_z, weights, strict=True)), missing=[]
    )
