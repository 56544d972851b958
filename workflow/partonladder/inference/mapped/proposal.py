"""Weighted draws through the map, and whether it suits a posterior at all."""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from scipy.special import logsumexp, softmax

from ...likelihood.target import LeastSquares
from ..modes import Modes
from ..weights import effective_sample_size
from .transport import Transport

# The posterior's bulk lies off its mode, by about 1 in e. Each round of draws moves the centre
# there, which doubles the efficiency. The last round also judges the map.
ROUNDS = (128, 256, 640)
# A map that is this many times better than both limits below needs no further round.
CLEAR = 3
# Below this, a run would hold under one effective draw for every two live points.
LEAST_EFFICIENCY = 0.06
# One heavy draw can take a round below that limit, and the chains cost a hundred rounds. So a near
# miss is judged again on this many times the draws, the heavy one among them.
APPEAL = 5
# Solves fail beside folds. The shipped forms have up to 5%, and msht20 has 25% under priors of
# ±1.5, where its ln Z is 3 too low.
MOST_FAILED = 0.1
NOTABLE_MODE = 0.01  # of the posterior, by the search's rough masses
# A mode on the map's valley has a weight like any other point's: the shipped forms' are within a
# factor 3 of Z. One that fills so much more of the posterior than of the draws would be met by a
# few of them, or by none. That can be so of the map's own mode, if the Jacobian misses its shape.
HEAVIEST_MODE = 30.0
CUT_DRAWS = 2**13  # allowed ones, which give a cut prior's share to 1%


class Draws(NamedTuple):
    """Through the map."""

    z: np.ndarray
    log_l: np.ndarray  # the data's
    log_weights: np.ndarray  # -inf outside the prior, and where no z was found
    failed: np.ndarray  # no z was found

    def suit(self, margin: float = 1) -> bool:
        """Do few enough solves fail, and are the weights even enough, by this factor?"""
        is_even = efficiency(self.log_weights) >= margin * LEAST_EFFICIENCY
        return bool(is_even and self.failed.mean() <= MOST_FAILED / margin)


def efficiency(log_weights: np.ndarray) -> float:
    """The effective share of the draws."""
    if not np.isfinite(log_weights).any():
        return 0.0
    return effective_sample_size(softmax(log_weights)) / len(log_weights)


def _prior_fraction(target: LeastSquares) -> float:
    """The share of the prior that is allowed, which no data affect."""
    rng = np.random.default_rng(0)
    _, _, fraction = target.draw(1, rng)
    return fraction if fraction == 1 else target.draw(CUT_DRAWS, rng)[2]


@dataclass(frozen=True)
class Proposal:
    """The map of a unit normal about `centre`."""

    transport: Transport
    centre: np.ndarray  # in e
    prior_fraction: float  # the share of the prior that is allowed

    def draws(self, normal: np.ndarray) -> Draws:
        """From standard normal rows. A weight is L × prior / proposal, so their mean is Z."""
        z, log_det = self.transport.solve(self.centre + normal)
        failed = np.isnan(log_det)
        z[failed] = self.transport.mode
        with np.errstate(all="ignore"):
            log_l = self.transport.target.log_l(z)
        log_weights = log_l + ((normal**2).sum(axis=1) - (z**2).sum(axis=1)) / 2 - log_det
        log_weights -= np.log(self.prior_fraction)
        return Draws(z, log_l, np.where(np.isfinite(log_weights), log_weights, -np.inf), failed)

    def _recentred(self, normal: np.ndarray, log_weights: np.ndarray) -> Self:
        """The √N heaviest draws count alike, or one alone could decide (arXiv:1208.5600)."""
        finite = np.sort(log_weights[np.isfinite(log_weights)])
        weights = softmax(log_weights.clip(max=finite[-int(np.sqrt(len(finite)))]))
        return replace(self, centre=self.centre + weights @ normal - normal.mean(axis=0))

    def _draws_from(self, modes: Modes, log_z: float) -> bool:
        """From every mode that matters?"""
        shares = softmax(modes.log_masses)
        centres = modes.centres[shares >= min(NOTABLE_MODE, shares.max())]
        at_modes = self.draws(self.transport.straightened(centres) - self.centre)
        is_met = at_modes.log_weights < log_z + np.log(HEAVIEST_MODE)
        return bool((self.transport.reaches(centres) & is_met).all())

    @classmethod
    def tried(cls, target: LeastSquares, modes: Modes, rng: np.random.Generator) -> Self | None:
        """About the heaviest mode, or None if the map does not suit.

        No draw of this trial is used again, so the choice does not bias the run.
        """
        mode = modes.centres[0]
        prior_fraction = target.compiler.kept("allowed", partial(_prior_fraction, target))
        proposal = cls(Transport.at(target, mode), np.zeros(len(mode)), prior_fraction)
        for number, count in enumerate(ROUNDS):
            normal = rng.standard_normal((count, len(mode)))
            draws = proposal.draws(normal)
            if draws.failed.mean() > 2 * MOST_FAILED or not efficiency(draws.log_weights):
                return None
            proposal = proposal._recentred(normal, draws.log_weights)
            if number and draws.suit(margin=CLEAR):
                break
        if LEAST_EFFICIENCY / APPEAL < efficiency(draws.log_weights) < LEAST_EFFICIENCY:
            more = proposal.draws(rng.standard_normal(((APPEAL - 1) * count, len(mode))))
            draws = Draws(*map(np.concatenate, zip(draws, more, strict=True)))
        log_z = logsumexp(draws.log_weights) - np.log(len(draws.z))
        return proposal if draws.suit() and proposal._draws_from(modes, log_z) else None
