"""The compiled likelihood against the plain one, on draws from the whole prior.

A check on a fit's own samples sees only points that the compiled code allowed, so it cannot notice
a part of the prior that was cut by mistake. These draws are made without asking either path.
"""

from dataclasses import dataclass

import numpy as np

from .fast import CompressedLikelihood
from .model import Model

DRAWS = 2048  # a fault in 0.3% of the prior shows 998 times in 1000
NUDGES = 5
NUDGE = 1e-14  # relative: it changes every rounding, and nothing else
AGREED = 1e-3  # a tenth of the limit: such a difference needs no excuse, so its draw is not nudged
ROUNDING_WEIGHT = 1e5  # a scaled difference of 0.01 is then 1000 times the plain path's noise
LARGEST_CHI2 = 1e200  # beyond, the order of a sum decides whether it overflows


@dataclass(frozen=True)
class Disagreement:
    """How far apart the two paths are. A sound model has `chi2` < 0.01 and `one_sided` = 0."""

    chi2: float  # the largest scaled difference, over the draws that both paths allow
    one_sided: int  # the draws that only one path allows
    draws: int
    worst: dict[str, float]  # a one-sided draw if there is one, or else that of `chi2`

    @property
    def share(self) -> float:
        """The share of the uncut prior that only one path allows."""
        return self.one_sided / self.draws


def _plain(model: Model, data: np.ndarray, theta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """χ² [draw], and whether the prior allows each draw."""
    _, prediction = model.evaluate(theta)
    finite = np.isfinite(prediction).all(axis=1)
    chi2 = np.full(len(theta), np.nan)
    chi2[finite] = model.deviance(theta[finite], prediction[finite], data)
    allowed = np.isfinite(chi2)
    for positivity in model.positivity:
        xf = model.curves(positivity.x, theta)
        allowed &= (np.tensordot(xf, positivity.weights, ([1, 2], [1, 2])) >= 0).all(axis=1)
    return chi2, allowed


def prior_disagreement(likelihood: CompressedLikelihood, rng: np.random.Generator) -> Disagreement:
    """Compare the two paths on draws from the prior before any cut.

    A difference in χ² is divided by 1 + 10⁻⁶χ², as in a fit's recheck, plus a multiple of the
    rounding noise at that draw. The noise is what the plain χ² does when the parameters' last
    digits change, so a form that loses digits to cancellation raises no false alarm.
    """
    model = likelihood.compiled.model
    z = rng.standard_normal((DRAWS, model.dimension))
    theta = model.prior.theta(z)
    nudged = theta * (1 + NUDGE * rng.standard_normal((NUDGES, *theta.shape)))
    with np.errstate(all="ignore"):
        compiled = -2 * likelihood.log_l(z)
        compiled_allows = np.isfinite(compiled)
        plain, plain_allows = _plain(model, likelihood.measured, theta)
        gap = np.where(plain_allows & compiled_allows, np.abs(compiled - plain), 0.0)
        scale = np.where(gap > 0, 1 + 1e-6 * plain, 1.0)
        one_sided = plain_allows != compiled_allows
        one_sided &= np.where(plain_allows, plain, compiled) < LARGEST_CHI2

        if len(doubted := np.flatnonzero(one_sided | (gap > AGREED * scale))):
            versions = _plain(model, likelihood.measured, np.vstack(nudged[:, doubted]))
            chi2, allows = (values.reshape(NUDGES, -1) for values in versions)
            noise = np.fmax.reduce(np.abs(chi2 - plain[doubted]), axis=0, initial=0)
            scale[doubted] += ROUNDING_WEIGHT * noise
            # A draw counts only if no nudge makes the plain path agree with the compiled one.
            one_sided[doubted] &= (allows != compiled_allows[doubted]).all(axis=0)
        difference = gap / scale

    worst = np.argmax(one_sided) if one_sided.any() else np.argmax(difference)
    named = dict(zip(model.prior.free, theta[worst].tolist(), strict=True))
    return Disagreement(float(difference.max()), int(one_sided.sum()), DRAWS, named)
