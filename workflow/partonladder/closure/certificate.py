"""What each closure test found, and the certificate that gathers them."""

from dataclasses import dataclass, field

from ..records import JsonRecord
from .gate import Gate
from .two_stage import Outcome


@dataclass(frozen=True)
class Tuning(JsonRecord):
    """The kernel and its work, and the test of ln Z with them."""

    steps: int
    checks: Outcome  # made before any sampling
    evidence: Outcome = Outcome()
    kernel: str = ""  # none is chosen for a model that fails those checks

    @property
    def passed(self) -> bool:
        """If not, the model is spared every later fit."""
        return self.checks.passed and self.evidence.passed


@dataclass(frozen=True)
class Calibration:
    """How one L1 fit came out: a line of calibration.csv."""

    pull: float  # its lowest χ² against N - d_eff, in standard deviations
    rank: float  # of the truth's ln L among the posterior's: uniform on [0, 1] if all is well
    tarp: float  # the same for the distance to a random point (Lemos et al., arXiv:2302.03026)


@dataclass(frozen=True)
class Coverage(JsonRecord):
    """The verdict on the ensemble of L1 fits."""

    outcome: Outcome
    planted: list[Gate]  # the figures for the config's own `truth`, which gate nothing
    calibration: list[Calibration]


@dataclass(frozen=True)
class Certificate(JsonRecord):
    """A model sees the real data only if it has `passed`."""

    passed: bool
    steps: int
    tests: list[Outcome]
    calibration: list[Calibration] = field(default_factory=list)
    kernel: str = ""

    @classmethod
    def of(cls, tuning: Tuning, l0: Outcome | None, coverage: Coverage | None) -> "Certificate":
        """A test is None if the model failed an earlier one."""
        tests = [tuning.checks, tuning.evidence]
        if l0:
            tests.append(l0)
        if not coverage:
            return cls(False, tuning.steps, tests, kernel=tuning.kernel)
        tests += [coverage.outcome, Outcome(coverage.planted)]
        passed = all(test.passed for test in tests)
        return cls(passed, tuning.steps, tests, coverage.calibration, tuning.kernel)

    @property
    def failures(self) -> list[str]:
        """What failed, and what to try."""
        return [line for test in self.tests for line in test.failures()]
