"""A test that can fail by chance is settled by one confirmation, on fresh random numbers.

The rule is fixed in advance: the same gates with the same limits, all of which must then pass, and
no third try. A correct machine must be unlucky twice, which squares its rate of false alarms. A
fault is there both times.
"""

import logging
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from scipy.special import ndtri

from ..records import JsonRecord
from .gate import Gate

log = logging.getLogger(__name__)

FIRST = 1
CONFIRMATION = 2
POWER = 0.9  # the chance of catching a fault that we call detectable
POWER_OF_A_STAGE = POWER**0.5
SIGMAS_FOR_POWER = float(ndtri(POWER_OF_A_STAGE))


@dataclass(frozen=True)
class Outcome(JsonRecord):
    """A test's gates at each stage. `confirmation` is empty if none was needed."""

    first: Sequence[Gate] = ()
    confirmation: Sequence[Gate] = ()

    @property
    def stage(self) -> int:
        """The stage that decides."""
        return CONFIRMATION if self.confirmation else FIRST

    @property
    def gates(self) -> Sequence[Gate]:
        """The gates of the stage that decides."""
        return self.confirmation or self.first

    @property
    def passed(self) -> bool:
        """Did every deciding gate pass?"""
        return all(gate.passed for gate in self.gates)

    def failures(self) -> list[str]:
        """What failed in the end, and whether it had failed before."""
        if self.passed:
            return []
        lines = [gate.failure() for gate in self.gates if not gate.passed]
        if self.confirmation:
            before = ", ".join(gate.gate for gate in self.first if not gate.passed)
            lines[-1] += f" This was the confirmation, after a first failure of {before}."
        return lines

    def rows(self) -> list[dict[str, Any]]:
        """One row per gate: the deciding stage, with the first beside it if that is another."""
        earlier = {gate.gate: gate for gate in self.first} if self.confirmation else {}
        rows = []
        for gate in self.gates:
            row = asdict(gate) | {"passed": gate.passed, "stage": self.stage}
            if first := earlier.pop(gate.gate, None):
                shown = ("value", "low", "high", "passed")
                row |= {f"first_{key}": getattr(first, key) for key in shown}
            rows.append(row)
        # A test stops at its first failure, so a confirmation may not reach every gate.
        return rows + Outcome(list(earlier.values())).rows() if earlier else rows


def staged(name: str, stage: int) -> str:
    """A confirmation's fits have names of their own, and so random numbers of their own."""
    return name if stage == FIRST else f"confirm-{name}"


def settle(test: Callable[[int], Sequence[Gate]]) -> Outcome:
    """Run a test's first stage, and its confirmation if chance could explain every failure."""
    first = test(FIRST)
    failed = [gate for gate in first if not gate.passed]
    if not failed or any(gate.final for gate in failed):
        return Outcome(first)
    log.info("confirming, after a first failure: %s", " ".join(g.failure() for g in failed))
    return Outcome(first, test(CONFIRMATION))
