"""Judge an ensemble of L1 fits: do the bands hold the truth as often as they claim?"""

from collections.abc import Iterable
from dataclasses import dataclass

from ..inference.fit import Fit, Summary
from . import ensemble
from .certificate import Calibration, Coverage
from .experiments import Experiments
from .gate import Gate
from .recheck import recheck_gate
from .two_stage import CONFIRMATION, FIRST, settle

# A confirmation is rare, so it can afford the power that a small ensemble lacks.
FEWEST_CONFIRMING = 16


@dataclass(frozen=True)
class Ensemble:
    """What the gates need of each fit. The samples of a large ensemble would not fit in memory."""

    summaries: list[Summary]
    pools: ensemble.Pools

    @classmethod
    def of(cls, fits: Iterable[Fit]) -> "Ensemble":
        """Takes the fits one at a time."""
        kept = [(fit.summary, fit.pool) for fit in fits]
        return cls([summary for summary, _ in kept], [pool for _, pool in kept])

    def gates(self) -> list[Gate]:
        """The recheck, and the L1 and coverage gates."""
        return [recheck_gate(self.summaries), *ensemble.l1_gates(self.summaries, self.pools)]

    def calibration(self) -> list[Calibration]:
        """What the report draws."""
        pulls = [ensemble.l1_pull(fit.tested_min, fit.n_data, fit.d_eff) for fit in self.summaries]
        ranks = ensemble.ranks(self.pools, "chi2_rank").tolist()
        tarp = ensemble.ranks(self.pools, "distance").tolist()
        return list(map(Calibration, pulls, ranks, tarp))


def judge_coverage(drawn: Ensemble, planted: Ensemble, experiments: Experiments) -> Coverage:
    """`drawn` has truths from the prior; `planted` has the config's own truth, or is empty."""
    ensembles = {FIRST: drawn}

    def test(stage: int) -> list[Gate]:
        if stage == CONFIRMATION:
            count = max(len(drawn.pools), FEWEST_CONFIRMING)
            ensembles[stage] = Ensemble.of(experiments.l1(i, {}, stage) for i in range(count))
        return ensembles[stage].gates()

    outcome = settle(test)
    figures = ensemble.planted_records(planted.summaries, planted.pools) if planted.pools else []
    return Coverage(outcome, figures, ensembles[outcome.stage].calibration())
