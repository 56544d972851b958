"""A model as it comes to the ladder: its certificate, and its real fit's health."""

from dataclasses import dataclass

from ..closure.certificate import Certificate
from ..closure.two_stage import Outcome
from ..fit.health import Figures, Health


@dataclass(frozen=True)
class Entry:
    """A verdict is None if the model did not get that far."""

    model: str
    n_params: int
    n_data: int
    problem: str  # identifies the points and their t0 prediction
    prior_weight: float
    searched: float
    certificate: Certificate | None
    health: Health | None
    crash: str = ""
    form: str = ""  # the same for two models that differ only in their theory

    @property
    def certified(self) -> bool:
        """Did it pass every closure test?"""
        return bool(self.certificate and self.certificate.passed)

    @property
    def status(self) -> str:
        """Only a ranked model shows figures and has weight."""
        if self.crash:
            return "crashed"
        if not self.certified:
            return "uncertified"
        return "ranked" if self.health and self.health.ranked_fit else "unhealthy"

    @property
    def fit(self) -> Figures:
        """Of a ranked model."""
        assert self.status == "ranked"
        assert self.health
        assert self.health.fit
        return self.health.fit

    @property
    def tests(self) -> list[Outcome]:
        """Every test that it took."""
        closure = self.certificate.tests if self.certificate else []
        return [*closure, self.health.outcome] if self.certified and self.health else closure

    @property
    def failures(self) -> list[str]:
        """Why it is not ranked."""
        if self.crash:
            return [f"it crashed with {self.crash}"]
        return [line for test in self.tests for line in test.failures()]
