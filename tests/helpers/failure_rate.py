"""Wald's sequential test of a 1% rate of failures against 2%. Either is mistaken once in 20."""

import math
from dataclasses import dataclass

DECISIVE = math.log(19)


@dataclass
class FailureRate:
    trials: int = 0
    failures: int = 0
    verdict: str = ""

    def add(self, failed):
        """Count one trial. The first verdict stands."""
        self.trials += 1
        self.failures += failed
        passes = self.trials - self.failures
        log_odds = self.failures * math.log(0.02 / 0.01) + passes * math.log(0.98 / 0.99)
        if not self.verdict and abs(log_odds) > DECISIVE:
            self.verdict = "2%" if log_odds > 0 else "1%"
