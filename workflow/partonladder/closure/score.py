"""Score one closure fit.

With the truth drawn from the prior, it is exchangeable with the posterior's own draws. So each
statistic is computed for a pool of the truth (entry 0) and the draws, which then give its null.
"""

import numpy as np
from scipy.special import ndtri

from ..inference.quantiles import bands
from ..inference.run import Run
from ..likelihood.fast import CompressedLikelihood
from ..theory.fk import named_curves
from .pseudo_data import PseudoData

DRAWS = 499
COMPONENTS = 10


def _ranks(values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each row's rank in every column, between 0 and 1.

    On a plateau the truth ties with many draws, and must not come first among them.
    """
    order = rng.permutation(len(values))
    ranks = np.empty(values.shape)
    from_lowest = order[values[order].argsort(axis=0)]
    np.put_along_axis(ranks, from_lowest, np.indices(values.shape)[0], axis=0)
    return (ranks + 0.5) / len(values)


def _component_scores(curves: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Normal scores of each pool member along the curves' leading principal components."""
    low, centre, high = np.quantile(curves, [0.16, 0.5, 0.84], axis=0)
    varies = high - low > 1e-9 * np.abs(centre)
    if not varies.any():  # most of the posterior is a plateau, with one curve
        return np.zeros((len(curves), 1))
    scaled = np.clip((curves - centre)[:, varies] / (high - low)[varies], -5, 5)
    _, sizes, components = np.linalg.svd(scaled - scaled.mean(axis=0), full_matrices=False)
    leading = scaled @ components[sizes > 0.02 * sizes[0]][:COMPONENTS].T
    return np.asarray(ndtri(_ranks(leading.round(9), rng)))  # equal curves must stay tied


def pool_statistics(
    z: np.ndarray, chi2: np.ndarray, curves: dict[str, np.ndarray], rng: np.random.Generator
) -> dict[str, np.ndarray]:
    """Every statistic of a pool, from its members' z, χ² and curves [member, x]."""
    # TARP (Lemos et al., arXiv:2302.03026) ranks the distance to a random point.
    distance = np.linalg.norm(z - rng.standard_normal(z.shape[1]), axis=1)
    pool = {"chi2": chi2, "prior_radius": (z**2).sum(axis=1), "distance": distance}
    pool["chi2_rank"] = _ranks(chi2.round(9), rng)
    thinned = np.hstack([curve[:, ::4] for curve in curves.values()])
    pool["scores"] = _component_scores(thinned, rng)
    for flavour, curve in curves.items():
        if np.ptp(curve, axis=0).max() <= 1e-9 * np.abs(curve).max():  # it is fixed
            continue
        varying = curve[:, np.ptp(curve, axis=0) > 0]
        band = bands(varying)
        rank = _ranks(varying, rng)
        for level in (68, 95):
            # The truth meets the published bands; its null comes from ranks, whatever those do.
            inside = np.abs(rank - 0.5) < level / 200
            inside[0] = (band[f"lo{level}"] <= varying[0]) & (varying[0] <= band[f"hi{level}"])
            pool[f"coverage{level}_{flavour}"] = inside.mean(axis=1)
    return pool


def score(
    likelihood: CompressedLikelihood, pseudo: PseudoData, run: Run, rng: np.random.Generator
) -> dict[str, np.ndarray]:
    """The pool statistics of one fit."""
    model = likelihood.compiled.model
    at = run.draws(DRAWS, rng)
    theta = np.vstack([pseudo.theta, model.prior.theta(run.z[at])])
    xf, predictions = model.evaluate(theta)
    chi2 = model.deviance(theta, predictions, pseudo.data)
    curves = named_curves(xf, charm=bool(xf[:, -1].any()))
    return pool_statistics(np.vstack([pseudo.z, run.z[at]]), chi2, curves, rng)
