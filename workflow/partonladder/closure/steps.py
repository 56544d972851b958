"""`steps: auto`: choose the kernel's work from pilot fits, or refuse a hopeless model."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..inference.fit import Fit
from .evidence_gates import (
    AUTOCORRELATION_LIMITS,
    AUTOCORRELATION_MEANINGS,
    TAMER_PRIOR,
    doubled_gate,
)
from .gate import Gate

# Well below the limits, since other data may be harder than the pilot's.
AUTOCORRELATION_AIMS = {"position_memory": 0.3, "rank_memory": 0.04, "never_moved": 0.02}
FEWEST_STEPS = 4
MOST_STEPS = 64
ADVICE = (
    f"{TAMER_PRIOR}; or a number for sampler.steps, which skips this forecast but no other gate"
)


class Choice(NamedTuple):
    """The work of the last pilot, and the gate that refuses the model, if one does."""

    steps: int
    refusal: Gate | None = None


def _decay(pilot: Fit, key: str) -> float:
    """-ln of an autocorrelation, which grows about in proportion to the work."""
    return -math.log(np.clip(getattr(pilot.diagnostics, key), 1e-9, 0.999))


def _forecast(pilots: list[Fit]) -> Gate:
    """The work at which every autocorrelation would meet its limit, falling as it last did.

    The slowest directions are the last to go, so that rate only drops and the forecast is hopeful.
    """
    last = pilots[-1]
    # Two pilots of nearly equal work would give a rate that is mostly noise.
    earlier = [pilot for pilot in pilots if 2 * pilot.steps <= last.steps]
    forecasts = {}
    for key, limit in AUTOCORRELATION_LIMITS.items():
        rate = _decay(last, key) / last.steps
        if earlier:
            gain = _decay(last, key) - _decay(earlier[-1], key)
            rate = max(gain, 1e-3) / (last.steps - earlier[-1].steps)
        still_to_go = max(-math.log(limit) - _decay(last, key), 0)
        forecasts[key] = last.steps + still_to_go / rate
    key = max(forecasts, key=lambda name: forecasts[name])
    history = ", ".join(f"{getattr(p.diagnostics, key):.2f} at {p.steps} steps" for p in pilots)
    meaning = (
        f"steps that the sampler would need: the {AUTOCORRELATION_MEANINGS[key]} must fall to"
        f" {AUTOCORRELATION_LIMITS[key]}, and is {history}"
    )
    return Gate(
        "evidence_work", forecasts[key], None, None, MOST_STEPS, meaning, ADVICE, final=True
    )


def _drift(pilots: list[Fit]) -> Gate:
    """The last pilot's ln Z against the one before. They fitted the same data."""
    gate = doubled_gate("evidence", pilots[-2].summary, pilots[-1].summary)
    history = ", ".join(f"{p.summary.log_z:.1f} at {p.steps} steps" for p in pilots)
    meaning = f"ln Z of the same pseudo-data does not settle as the work grows: {history}"
    return replace(gate, gate="evidence_drift", meaning=meaning, advice=ADVICE, final=True)


def choose_steps(pilot: Callable[[int], Fit]) -> Choice:
    """Raise the work until chains forget their start and ln Z settles, unless that is hopeless."""
    steps = FEWEST_STEPS
    pilots = []
    needed_before = math.inf
    drifted_before = False
    while True:
        pilots.append(pilot(steps))
        if not (forecast := _forecast(pilots)).passed:
            return Choice(steps, forecast)
        # Autocorrelations average over all directions, so a few can stick unseen. ln Z shows it.
        drifts = len(pilots) > 1 and not _drift(pilots).passed
        if drifts and (drifted_before or steps == MOST_STEPS):
            return Choice(steps, _drift(pilots))

        # The factor by which the work must grow.
        needed = max(
            -math.log(aim) / _decay(pilots[-1], key) for key, aim in AUTOCORRELATION_AIMS.items()
        )
        autocorrelation = vars(pilots[-1].diagnostics)
        safe = all(
            autocorrelation[key] < 0.8 * limit for key, limit in AUTOCORRELATION_LIMITS.items()
        )
        stalled = needed > 0.85 * needed_before
        if not drifts and (needed <= 1 or steps == MOST_STEPS or (safe and stalled)):
            return Choice(steps)
        wanted = max(math.ceil(1.15 * needed * steps) + 1, 2 * steps if drifts else 0)
        steps = min(wanted, 4 * steps, MOST_STEPS)
        needed_before = needed
        drifted_before = drifts
