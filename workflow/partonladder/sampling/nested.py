"""One nested-sampling run: a pure function of the likelihood, the settings and the seed."""

import logging
import math
import time
from dataclasses import dataclass
from typing import Any
from unittest.mock import patch

import dynesty.sampler
import numpy as np

from ..files import digest
from ..likelihood.target import Target
from .checkpoint import Checkpoint
from .run import Run, insertion_p_value
from .samplers import start_sampler

PROGRESS_SECONDS = 15.0

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Settings:
    """`steps` is trajectories for the reflective kernel, and slices or walks for dynesty's."""

    kernel: str = "reflective"
    live_points: int = 400
    steps: int = 6
    dlogz: float = 0.1


def generator(*identity: Any) -> np.random.Generator:
    """The random stream that belongs to these plain values."""
    return np.random.default_rng(int(digest(identity), 16))


def _progress_integration(
    before: float, log_l: float, log_z: float, log_volume: float, shrinkage: float, _: float
) -> tuple[float, float, float]:
    """dynesty's running evidence, without the call to scipy that takes half of a run's time."""
    log_mass = np.logaddexp(before, log_l) + log_volume + math.log(math.expm1(shrinkage) / 2)
    return log_mass, np.logaddexp(log_z, log_mass), 0.0


def sample(
    target: Target,
    settings: Settings,
    rng: np.random.Generator,
    checkpoint: Checkpoint | None = None,
) -> Run:
    """Run to the end, from the checkpoint if there is a good one."""
    n = settings.live_points
    sampler = checkpoint and checkpoint.load(target)
    sampler = sampler or start_sampler(target, settings.kernel, n, settings.steps, rng)
    saved = shown = time.monotonic()
    with patch.object(dynesty.sampler, "progress_integration", _progress_integration):
        for state in sampler.sample(dlogz=settings.dlogz, save_bounds=False):
            live = sampler.live_logl
            sampler.insertions.append(int(np.count_nonzero(live < live[state.worst])))
            now = time.monotonic()
            if now - shown > PROGRESS_SECONDS:
                message = "iteration %d: ln Z = %.1f, with up to %.1f still to come"
                log.info(message, sampler.it, state.logz, state.delta_logz)
                shown = now
            if checkpoint and now - saved > checkpoint.seconds:
                checkpoint.save(sampler)
                saved = time.monotonic()
        for _ in sampler.add_live_points():
            pass
    record = sampler.saved_run
    log_l = np.array(record["logl"], float)
    if not sampler.insertions:
        raise RuntimeError("the likelihood does not depend on any free parameter")
    diagnostics = {
        "live_points": n,
        "calls": sampler.kernel.calls,
        "non_finite": sampler.kernel.non_finite,
        "prior_fraction": sampler.prior_fraction,
        "insertion_p": insertion_p_value(np.array(sampler.insertions), n),
        **sampler.memory.summary(),
    }
    return Run(np.array(record["v"]), log_l, np.r_[-np.inf, log_l][record["it"]], diagnostics)
