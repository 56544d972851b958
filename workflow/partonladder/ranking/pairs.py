"""Could another prior reverse the order of two models?"""

from dataclasses import dataclass

from .audit import AUDIT_WORTHY, PRIOR_PROOF, flip_factor
from .entry import Entry
from .ladder import log_bayes_factor


@dataclass(frozen=True)
class Pair:
    """One line of pairs.csv."""

    winner: str
    loser: str
    delta_log_z: float
    likelihood_gap: float
    occam_term: float
    flip_factor: float
    label: str
    volume_argument_void: bool
    loser_wall_gain_chi2: float


def audit_pair(winner: Entry, loser: Entry, wall_gain: float) -> Pair:
    """`wall_gain` is the χ² that the loser gains if the bounds that it presses on move out."""
    gap = log_bayes_factor(winner, loser)
    likelihood_gap = (loser.fit.summary.chi2_min - winner.fit.summary.chi2_min) / 2
    likelihood_gap += winner.fit.log_g - loser.fit.log_g  # a wider covariance pays here
    factor = flip_factor(gap, max(winner.n_params, loser.n_params))
    # Moving a bound that the loser presses on buys fit, not just volume.
    on_a_bound = bool(loser.fit.summary.walls)
    if factor < AUDIT_WORTHY or wall_gain / 2 > gap:
        label = "prior-dependent"
    elif factor > PRIOR_PROOF and not on_a_bound:
        label = "prior-proof"
    else:
        label = "audit-worthy"
    return Pair(
        winner=winner.model,
        loser=loser.model,
        delta_log_z=gap,
        likelihood_gap=likelihood_gap,
        occam_term=gap - likelihood_gap,
        flip_factor=factor,
        label=label,
        volume_argument_void=on_a_bound,
        loser_wall_gain_chi2=wall_gain,
    )
