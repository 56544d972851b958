"""Judge a battery of L1 fits: do the bands hold the truth as often as they claim?"""

from collections.abc import Iterable
from dataclasses import dataclass

from ..inference.fit import Fit, Summary
from . import battery
from .certificate import Calibration, Coverage
from .experiments import Experiments
from .gate import Gate
from .recheck import recheck_gate
from .two_stage import CONFIRMATION, FIRST, settle

# A confirmation is rare, so it can afford the power that a small battery lacks.
FEWEST_CONFIRMING = 16


@dataclass(frozen=True)
class Battery:
    """What the gates need of each fit. The samples of a large battery would not fit in memory."""

    summaries: list[Summary]
    pools: battery.Pools

    @classmethod
    def of(cls, fits: Iterable[Fit]) -> "Battery":
        """Takes the fits one at a time."""
        kept = [(fit.summary, fit.pool) for fit in fits]
        return cls([summary for summary, _ in kept], [pool for _, pool in kept])

    def gates(self) -> list[Gate]:
        """The recheck, and the L1 and coverage gates."""
        return [recheck_gate(self.summaries), *battery.l1_gates(self.summaries, self.pools)]

    def calibration(self) -> list[Calibration]:
        """What the report draws."""
        pulls = [battery.l1_pull(fit.tested_min, fit.n_data, fit.d_eff) for fit in self.summaries]
        ranks = battery.ranks(self.pools, "chi2_rank").tolist()
        tarp = battery.ranks(self.pools, "distance").tolist()
        return list(map(Calibration, pulls, ranks, tarp))


def judge_coverage(drawn: Battery, planted: Battery, experiments: Experiments) -> Coverage:
    """`drawn` has truths from the prior; `planted` has the config's own truth, or is empty."""
    batteries = {FIRST: drawn}

    def test(stage: int) -> list[Gate]:
        if stage == CONFIRMATION:
            count = max(len(drawn.pools), FEWEST_CONFIRMING)
            batteries[stage] = Battery.of(experiments.l1(i, {}, stage) for i in range(count))
        return batteries[stage].gates()

    outcome = settle(test)
    figures = battery.planted_records(planted.summaries, planted.pools) if planted.pools else []
    return Coverage(outcome, figures, batteries[outcome.stage].calibration())
