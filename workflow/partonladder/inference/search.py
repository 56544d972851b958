"""Search the prior for the posterior's modes: many draws, and local fits from many starts."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.special import logsumexp

from ..likelihood.fast import CompressedLikelihood
from ..likelihood.optimise import jacobian, minimise, polish
from ..likelihood.surrogate import cheapest, for_searching
from ..likelihood.target import LeastSquares
from .modes import DISTANCES, Modes

BATCH = 2**12
# Every fit makes the quick search. The real data, which are searched once, get the thorough one.
QUICK_DRAWS = 2**13
QUICK_STARTS = 8
THOROUGH_STARTS = 128
THOROUGH_WORK = 2**34  # operations: a few seconds of one core, whatever the model
FEWEST_DRAWS = 2**16
MOST_DRAWS = 2**25
MOST_STARTS = 2**14
# Along a bent valley each start can stall at a place of its own, and pass for a new mode. So the
# quick search limits its starts times d², which is about their cost. The thorough one goes on.
QUICK_WORK = 2**19
MOST_MODES = 1000
NEGLIGIBLE = 10.0  # a mode this far below the heaviest in ln Z is dropped, unless it is higher
SAME_MODE = 1.0  # two local fits are one mode, if within this drop of ln L from the higher
SENIORITY = 1e-2  # in ln density: a known mode keeps its place against one higher by rounding
CONFIDENCE = 0.95
# The ground is rugged if the median start gets stuck this far below the best, in ln density.
RUGGED = 10.0
# A race on such ground: the best of many draws start, and then fewer and fewer get more steps.
RACE_DRAWS = 2**18
HEATS = ((512, 8), (128, 16), (32, 40), (8, 100))  # starts, and their iterations
EXPENSIVE_RACE = 8  # times smaller, for a likelihood that is expensive
# Such a likelihood is climbed on its surrogate. An end is then finished exactly, unless it is
HOPELESS = 100.0  # this far below the best in ln density,
SAME_END = 0.05  # or this near in z to one that was.


def thorough_draws(likelihood: CompressedLikelihood) -> int:
    """As many draws as a fixed amount of arithmetic buys, so that no clock decides a result."""
    operations = likelihood.compiled.operations + 64 * likelihood.dimension
    affordable = 2 ** int(np.log2(THOROUGH_WORK / operations))
    return int(np.clip(affordable, FEWEST_DRAWS, MOST_DRAWS))


def smallest_volume(draws: int, prior_fraction: float) -> float:
    """The share of the allowed prior that this many draws hit, 95 times in 100.

    N draws all miss a share v with the chance e^(-Nv), so v = -ln(0.05)/N ≈ 3/N.
    """
    return float(-np.log1p(-CONFIDENCE) / (draws * prior_fraction))


def _best_draws(
    likelihood: LeastSquares, draw: Callable[[int], np.ndarray], count: int, kept: int
) -> np.ndarray:
    """The `kept` points of highest ln L among `count`."""
    best = np.zeros((0, likelihood.dimension))
    best_log_l = np.zeros(0)
    to_beat = -np.inf
    for first in range(0, count, BATCH):
        z = draw(min(BATCH, count - first))
        log_l = likelihood.log_l(z)
        better = (log_l > to_beat) & (log_l < np.inf)
        if not better.any():
            continue
        best = np.vstack([best, z[better]])
        best_log_l = np.r_[best_log_l, log_l[better]]
        top = np.argsort(-best_log_l, kind="stable")[:kept]
        best = best[top]
        best_log_l = best_log_l[top]
        if len(best) == kept:
            to_beat = best_log_l[-1]
    return best


def scan(likelihood: LeastSquares, centre: np.ndarray) -> Modes:
    """One mode, from ln L along the principal axes of its Gauss-Newton curvature JᵀJ."""
    slope = jacobian(likelihood, centre)
    curvatures, axes = np.linalg.eigh(slope.T @ slope)
    offsets = np.einsum("ia,s,t->asti", axes, [-1, 1], DISTANCES)  # [axis, side, distance, d]
    points = centre + offsets
    log_l = cheapest(likelihood).log_l(points.reshape(-1, len(centre))).reshape(points.shape[:-1])
    if likelihood.is_expensive:  # the peak's height must be exact
        log_l += likelihood.log_l(centre[None])[0] - log_l[0, 0, 0]
    return Modes.scanned(centre, axes, np.abs(curvatures), log_l)


def _on_summit(mode: Modes, z: np.ndarray) -> np.ndarray:
    """Which rows of z lie in the ellipsoid where this one mode is within SAME_MODE of its peak."""
    reach_back, reach_forth = mode.reach(mode.peak_log_l - SAME_MODE)[0].T
    along = (z - mode.centres[0]) @ mode.axes[0]
    scaled = along / np.where(along < 0, reach_back, reach_forth)
    return np.asarray((scaled**2).sum(axis=1) <= 1)


def _log_density(likelihood: LeastSquares, z: np.ndarray) -> np.ndarray:
    return np.asarray(likelihood.log_l(z) - (z**2).sum(axis=1) / 2)


def _distinct(likelihood: CompressedLikelihood, known: Modes | None, maxima: np.ndarray) -> Modes:
    """One mode for each summit among the known modes and these maxima, highest density first."""
    if known is not None:
        maxima = np.vstack([known.centres, maxima])
    is_known = np.arange(len(maxima)) < len(known or ())
    log_l = likelihood.log_l(maxima)
    log_density = _log_density(likelihood, maxima)
    waiting = np.argsort(-(log_density + SENIORITY * is_known), kind="stable")
    found: list[Modes] = []
    while len(waiting) and len(found) <= MOST_MODES:
        highest = waiting[0]
        if known is not None and is_known[highest]:
            mode = known.only(np.array([highest]))
        else:
            mode = scan(likelihood, maxima[highest])
        found.append(mode)
        # A mode's mass is at most its peak's L, so one that is this low need not be scanned.
        too_low = found[0].log_masses[0] - NEGLIGIBLE
        waiting = waiting[1:]
        waiting = waiting[~_on_summit(mode, maxima[waiting]) & (log_l[waiting] > too_low)]
    return Modes.join(found)


def _finish(likelihood: CompressedLikelihood, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The exact maxima near the ends of climbs on the surrogate."""
    # The surrogate may be blind to a narrow peak, and lead a start off it.
    went_up = _log_density(likelihood, ends) >= _log_density(likelihood, starts)
    ends = np.where(went_up[:, None], ends, starts)
    log_density = _log_density(likelihood, ends)
    waiting = np.argsort(-log_density, kind="stable")
    waiting = waiting[log_density[waiting] > log_density.max() - HOPELESS]
    while len(waiting):
        is_same = np.linalg.norm(ends[waiting] - ends[waiting[0]], axis=1) < SAME_END
        ends[waiting[is_same]] = minimise(likelihood, ends[waiting[0]], prior_weight=1.0)
        waiting = waiting[~is_same]
    return ends


def _climb(likelihood: CompressedLikelihood, starts: np.ndarray) -> np.ndarray:
    """The maxima of the posterior's density that the allowed ones of these starts lead to."""
    starts = starts[np.isfinite(likelihood.log_l(starts))]
    ends = minimise(cheapest(likelihood), starts, prior_weight=1.0)
    return _finish(likelihood, starts, ends) if likelihood.is_expensive else ends


def _race(likelihood: CompressedLikelihood, draw: Callable[[int], np.ndarray]) -> np.ndarray:
    """The leaders among many starts, most of which are dropped after a few steps.

    No local fit crosses a pole of the form. Where poles cut the prior into many cells, the best
    cell is found only by starting in it.
    """
    fewer = EXPENSIVE_RACE if likelihood.is_expensive else 1
    cheap = cheapest(likelihood)
    z = _best_draws(cheap, draw, RACE_DRAWS // fewer, HEATS[0][0] // fewer)
    for starts, iterations in HEATS:
        leaders = np.argsort(-_log_density(cheap, z), kind="stable")[: starts // fewer]
        z = minimise(cheap, z[leaders], prior_weight=1.0, iterations=iterations)
    return z


def extend(likelihood: CompressedLikelihood, known: Modes | None, starts: np.ndarray) -> Modes:
    """The known modes and those that these starts climb to, heaviest first."""
    return _weighty(likelihood, known, _climb(likelihood, starts))


def _weighty(likelihood: CompressedLikelihood, known: Modes | None, maxima: np.ndarray) -> Modes:
    """Those that matter among the known modes and these maxima, heaviest first."""
    modes = _distinct(likelihood, known, maxima)
    log_masses = modes.log_masses
    heaviest = log_masses.argmax()
    heavy = log_masses > log_masses[heaviest] - NEGLIGIBLE
    # The scans underrate a curved mode's mass, so one that tops the heaviest is kept as well.
    higher = modes.peak_log_l > modes.peak_log_l[heaviest] + SAME_MODE
    denser = np.arange(len(modes)) < heaviest
    kept = np.flatnonzero(heavy | (higher & denser))
    return modes.only(kept[np.argsort(-log_masses[kept], kind="stable")])


def find_modes(
    likelihood: CompressedLikelihood, rng: np.random.Generator, draws: int | None = None
) -> Modes:
    """The quick search, or the thorough one with this many draws from the prior."""
    dimension = likelihood.dimension
    count = THOROUGH_STARTS if draws else QUICK_STARTS

    def from_prior(size: int) -> np.ndarray:
        return rng.standard_normal((size, dimension))

    def random_starts(size: int) -> np.ndarray:
        return cheapest(likelihood).draw(size, rng)[0]

    if likelihood.is_expensive and not draws:  # the real data's search takes no such short cut
        first = minimise(cheapest(likelihood), random_starts(1)[0], prior_weight=1.0)
        likelihood = for_searching(likelihood, first)

    # The best draws find narrow peaks, and random ones find basins that are broad but low.
    judge = likelihood if draws else cheapest(likelihood)
    best = _best_draws(judge, from_prior, draws or QUICK_DRAWS, count)
    starts = np.vstack([np.zeros(dimension), best, random_starts(count)])
    maxima = _climb(likelihood, starts)
    modes = _weighty(likelihood, None, maxima)

    # The race comes first, or the starts below would double for as long as they found poor modes.
    reached = _log_density(likelihood, maxima)
    if np.median(reached) < reached.max() - RUGGED:
        modes = extend(likelihood, modes, _race(likelihood, from_prior))

    # Several modes suggest more. Double the starts for as long as that finds any mass.
    most = MOST_STARTS if draws else min(MOST_STARTS, QUICK_WORK // dimension**2)
    gained = len(modes) > 1
    while gained and count < most and len(modes) <= MOST_MODES:
        count *= 2
        log_mass_before = logsumexp(modes.log_masses)
        modes = extend(likelihood, modes, random_starts(count))
        gained = logsumexp(modes.log_masses) - log_mass_before > 1e-3

    if draws:
        # A narrow peak hides best on a broad one, and draws from there are far denser.
        nearby = partial(modes.cover.draw, rng=rng)
        best = _best_draws(likelihood, nearby, draws // 8, QUICK_STARTS)
        best_fit = polish(likelihood, modes.centres[0])
        modes = extend(likelihood, modes, np.vstack([best, best_fit]))
    return modes
