"""One nested-sampling run: a pure function of the likelihood, the settings and the seed."""

import logging
import math
import time
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ...files import digest
from ...likelihood.target import Target
from ..modes import Modes
from ..run import Run
from .checkpoint import Checkpoint

if TYPE_CHECKING:
    from .samplers import StaticSampler

PROGRESS_SECONDS = 15.0

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Settings:
    """How much work a run does."""

    kernel: str = "reflective"
    live_points: int = 400
    steps: int = 6  # for each new point: trajectories of our kernel, slices or walks of dynesty's
    dlogz: float = 0.1  # the run stops when the volume left could add less than this to ln Z


def generator(*identity: Any) -> np.random.Generator:
    """The random stream that belongs to these plain values."""
    return np.random.default_rng(int(digest(identity), 16))


def _start(
    target: Target, settings: Settings, rng: np.random.Generator, modes: Modes | None
) -> "StaticSampler":
    """A sampler whose live points are draws from the prior."""
    from .samplers import BatchSampler, StockSampler  # most jobs need not import dynesty

    if settings.kernel == "reflective":
        return BatchSampler(target, settings.live_points, settings.steps, rng, modes)
    return StockSampler(target, settings.kernel, settings.live_points, settings.steps, rng)


def _highest_log_l(sampler: "StaticSampler", modes: Modes | None) -> float:
    """The highest ln L that the remaining prior volume may hold.

    dynesty's own rule trusts the best live point, and so stops at the foot of a narrow peak. The
    search knows how high the peaks are, and how deep a run must go to meet them.
    """
    if modes is not None and sampler.evidence.log_volume > modes.deepest_log_volume:
        return max(sampler.highest, modes.highest_log_l)
    return sampler.highest


def sample(
    target: Target,
    settings: Settings,
    rng: np.random.Generator,
    checkpoint: Checkpoint | None = None,
    modes: Modes | None = None,
) -> Run:
    """Run to the end, from the checkpoint if there is a good one.

    Chains jump between the `modes` that a search has found. dynesty's own kernels cannot.
    """
    if settings.kernel != "reflective":
        modes = None
    resumed = checkpoint.load(target) if checkpoint else None
    sampler = resumed or _start(target, settings, rng, modes)
    # The rest adds ln(1 + Z_rest/Z) to ln Z, which is below dlogz once Z_rest/Z < e^dlogz - 1.
    log_tolerance = math.log(math.expm1(settings.dlogz))
    last_saved = last_shown = time.monotonic()
    for evidence in sampler.iterate():
        log_remaining = evidence.log_remaining(_highest_log_l(sampler, modes))
        if log_remaining < log_tolerance:
            break
        now = time.monotonic()
        if now - last_shown > PROGRESS_SECONDS:
            # ln Z is not shown, since that of pseudo-data could be taken for a result.
            remaining_dlogz = np.logaddexp(0, log_remaining)
            log.info("iteration %d: remaining dlogz %.2f", sampler.it, remaining_dlogz)
            last_shown = now
        if checkpoint and now - last_saved > checkpoint.seconds:
            checkpoint.save(sampler)
            last_saved = time.monotonic()
    return sampler.finish()
