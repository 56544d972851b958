"""Judge an ensemble of L1 fits: do the bands hold the truth as often as they claim?"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from ..inference.fit import Fit, Summary
from . import ensemble
from .certificate import Calibration, Coverage
from .evidence_gates import AUTOCORRELATION_LIMITS, TAMER_PRIOR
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
    stuck: int = 0  # fits whose chains did not forget their start

    @classmethod
    def of(cls, fits: Iterable[Fit]) -> "Ensemble":
        """Takes the fits one at a time."""
        kept = [(fit.summary, fit.pool, fit.diagnostics.position_memory) for fit in fits]
        stuck = sum(memory > AUTOCORRELATION_LIMITS["position_memory"] for *_, memory in kept)
        return cls([summary for summary, *_ in kept], [pool for _, pool, _ in kept], stuck)

    def gates(self) -> list[Gate]:
        """The recheck, and the L1 and coverage gates."""
        gates = ensemble.l1_gates(self.summaries, self.pools)
        if self.stuck:
            advice = f"{TAMER_PRIOR}. The chains stuck in {self.stuck} of {len(self.pools)} fits"
            gates = [replace(gate, advice=advice) for gate in gates]
        return [recheck_gate(self.summaries), *gates]

    def calibration(self) -> list[Calibration]:
        """What the report draws."""
        pulls = [ensemble.l1_pull(fit.tested_min, fit.n_data, fit.d_eff) for fit in self.summaries]
        ranks = ensemble.ranks(self.pools, "chi2_rank").tolist()
        tarp = ensemble.ranks(self.pools, "distance").tolist()
        return list(map(Calibration, pulls, ranks, tarp))


def judge_coverage(
    drawn: Ensemble, planted: Ensemble, experiments: Callable[[], Experiments]
) -> Coverage:
    """`drawn` has truths from the prior; `planted` has the config's own truth, or is empty.

    Only a confirmation needs the `experiments`, which take seconds to set up.
    """
    ensembles = {FIRST: drawn}

    def test(stage: int) -> list[Gate]:
        if stage == CONFIRMATION:
            count = max(len(drawn.pools), FEWEST_CONFIRMING)
            fresh = experiments()
            ensembles[stage] = Ensemble.of(fresh.l1(i, {}, stage) for i in range(count))
        return ensembles[stage].gates()

    outcome = settle(test)
    figures = ensemble.planted_records(planted.summaries, planted.pools) if planted.pools else []
    return Coverage(outcome, figures, ensembles[outcome.stage].calibration())
