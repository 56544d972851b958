"""Check a fit with other algorithms: tempered SMC, and importance sampling mode by mode."""

from dataclasses import replace

import numpy as np

from ..inference.mixture import Mixture
from ..inference.modes import LOG_ZERO, Modes
from ..inference.run import Run
from ..inference.search import extend
from ..likelihood.fast import CompressedLikelihood
from ..likelihood.surrogate import cheapest, for_searching
from ..likelihood.target import Target
from .opinion import Opinion
from .smc import tempered_evidence

PARTICLES = 200  # in each of SMC's repeats
MOST_SMC_GROWTH = 8  # of that number, if they do not suffice
MOVES = 3
# That of a fit by chains. One by the map is three times as precise, which SMC cannot afford.
USUAL_ERROR = 0.2
WITNESSES = 16  # posterior draws from each algorithm, from which to look for missed modes

REPEATS = 16  # of importance sampling
DRAWS = 2**11  # in each, at first
MOST_GROWTH = 32  # of those draws, on the way to the wanted effective sample size
WANTED_ESS = 20_000
# Importance sampling is believed only where its weights are this even.
LEAST_EFFICIENCY = 0.007
LEAST_ESS = 2000
EVEN = 0.15  # until the efficiency reaches this, the proposal is refitted to its draws
MOST_REFITS = 6
HOPELESS = 3e-4  # ten effective draws, before a refit and after it, give no Gaussian a shape
TAILS = ((0.4, 1.1), (0.2, 1.5), (0.1, 3.0))  # a refitted proposal's shares, and their widths


def importance_sample(
    target: Target, proposal: Mixture, count: int, rng: np.random.Generator
) -> Opinion:
    """Repeats of this many draws each, weighted by L × prior / proposal, for the uncut prior."""
    z = proposal.draw(REPEATS * count, rng)
    log_l = target.log_l(z)
    log_weights = np.where(np.isfinite(log_l), log_l + proposal.log_prior_ratio(z), LOG_ZERO)
    return Opinion(
        "importance sampling",
        z.reshape(REPEATS, count, -1),
        log_weights.reshape(REPEATS, count),
        knows_modes=True,
    )


def renormalised(target: Target, opinion: Opinion, rng: np.random.Generator) -> Opinion:
    """For the part of the prior that is allowed, whose fraction is wanted to half a per cent."""
    _, _, prior_fraction = target.draw(2**15, rng)
    return replace(opinion, log_weights=opinion.log_weights - np.log(prior_fraction))


def _refitted(modes: Modes, opinion: Opinion) -> Mixture | None:
    """A Gaussian for each mode that has enough draws to give it a shape.

    This is a step of population Monte Carlo. A mode's heaviest draws are clipped to one weight,
    so that enough of them count (Koblents and Míguez, arXiv:1208.5600).
    """
    z = opinion.points
    weights = opinion.weights.ravel()
    homes = modes.bulk.likeliest(z)
    dimension = z.shape[1]
    fewest = (dimension + 1) * (dimension + 10)  # a few for each entry of a covariance
    parts = []
    for mode in range(len(modes)):
        own = (homes == mode) & (weights > 0)
        if own.sum() >= fewest:
            ceiling = np.sort(weights[own])[-fewest]
            clipped = weights[own].clip(max=ceiling)
            parts.append((weights[own].sum(), Mixture.around(z[own], clipped)))
    # Were only some of many modes refitted, they would draw the others' share as well.
    refitted_share = sum(weight for weight, _ in parts)
    return Mixture.join(parts) if refitted_share > 0.9 else None


def mode_by_mode(target: Target, modes: Modes, rng: np.random.Generator) -> Opinion | None:
    """Importance sampling around every mode, or None if they are too curved for it."""
    # Every proposal has a share of the prior, which bounds the weights where the rest of it misses.
    prior = Mixture.prior(target.dimension)
    proposal = Mixture.join([(0.4, modes.laplace.widened(1.1)), (0.5, modes.cover), (0.1, prior)])
    cheap = cheapest(target)  # it serves to shape the proposal
    opinion = importance_sample(cheap, proposal, DRAWS, rng)
    for _ in range(MOST_REFITS):
        if opinion.efficiency > EVEN:
            break
        refitted = _refitted(modes, opinion)
        if refitted is None:
            break
        tails = [(share, refitted.widened(factor)) for share, factor in TAILS]
        proposal = Mixture.join([*tails, (0.25, modes.cover), (0.05, prior)])
        before = opinion.efficiency
        opinion = importance_sample(cheap, proposal, DRAWS, rng)
        if max(before, opinion.efficiency) < HOPELESS:
            return None
    if opinion.efficiency < LEAST_EFFICIENCY:
        return None
    # One mode's weight is known, so it needs only the least.
    wanted = WANTED_ESS if len(modes) > 1 else 2 * LEAST_ESS
    if opinion.ess < wanted or cheap is not target:
        growth = np.clip(1.5 * wanted / opinion.ess, 1, MOST_GROWTH)
        opinion = importance_sample(target, proposal, int(growth * DRAWS), rng)
    believed = opinion.efficiency >= LEAST_EFFICIENCY and opinion.ess >= LEAST_ESS
    return renormalised(target, opinion, rng) if believed else None


def second_opinion(
    likelihood: CompressedLikelihood, modes: Modes, run: Run, rng: np.random.Generator, work: int
) -> tuple[Opinion, Modes]:
    """The opinion to hold the run against, and the modes with any that either sampler met.

    `work` multiplies SMC's moves. The run lends only starts for local fits and the error to beat.
    """
    local = for_searching(likelihood, modes.centres[0]) if len(modes) == 1 else likelihood
    tempered = tempered_evidence(local, rng, PARTICLES, work * MOVES)
    from_smc = rng.choice(tempered.points, WITNESSES, p=tempered.weights.ravel())
    from_run = np.vstack([run.z[run.draws(WITNESSES, rng)], run.best])
    modes = extend(local, modes, np.vstack([from_run, from_smc]))
    likelihood = local if len(modes) == 1 else likelihood

    # Either method errs by missing mass, so the sharper one stands unless SMC has found more.
    importance = mode_by_mode(likelihood, modes, rng)
    if importance is not None:
        excess = tempered.log_z - importance.log_z
        error = np.hypot(tempered.log_z_err, importance.log_z_err)
        if excess < 4 * error:
            return importance, modes
    # SMC is then the judge, and must be as precise as the run and able to weigh the modes.
    is_shared = modes.share_weight(tempered.points, tempered.weights.ravel())
    wanted = max(run.log_z_err, USUAL_ERROR * run.is_mapped)
    if tempered.log_z_err > wanted or is_shared:
        # Twice what the error asks for, since eight repeats give its square only to a half.
        asked = 2 * (tempered.log_z_err / wanted) ** 2
        growth = MOST_SMC_GROWTH if is_shared else min(asked, MOST_SMC_GROWTH)
        tempered = tempered_evidence(likelihood, rng, int(growth * PARTICLES), work * MOVES)
    return tempered, modes
