"""What the checks of a real fit found."""

from dataclasses import dataclass

from ..closure.two_stage import Outcome
from ..inference.fit import Diagnostics, Summary
from ..records import JsonRecord


@dataclass(frozen=True)
class Figures:
    """A real fit in numbers. docs/outputs.md explains those that the ladder shows."""

    summary: Summary
    diagnostics: Diagnostics
    log_g: float
    runs: int
    kernel: str
    steps: int
    modes: int
    smallest_mode_volume: float
    detectable_bias: float
    second_opinion: str
    log_z_second_opinion: float
    log_z_second_opinion_err: float
    tolerance: float = 1.0


@dataclass(frozen=True)
class Health(JsonRecord):
    """A certified model is ranked only if its outcome has passed."""

    outcome: Outcome
    fit: Figures | None = None  # a model with too many modes is not fitted

    @property
    def ranked_fit(self) -> Figures | None:
        """The figures, if they may be shown."""
        return self.fit if self.outcome.passed else None
