"""Model reduction only predicts an evidence. Here the best reduced models are sampled."""

import math
from dataclasses import dataclass

from ..config import ModelConfig
from ..errors import InputError
from ..ranking.entry import Entry
from ..ranking.explanation import Explanation, Reduction
from ..records import JsonRecord


@dataclass(frozen=True)
class Promotions(JsonRecord):
    """The reductions that become models of their own."""

    reductions: list[Reduction]

    @classmethod
    def of(cls, model: str, explanation: Explanation, count: int) -> "Promotions":
        """The best few."""
        if not explanation.reductions:
            raise InputError(
                f"{model} has no parameters with normal priors to reduce: set studies.model"
            )
        return cls(explanation.reductions[:count])

    def models(self, full: ModelConfig) -> list[ModelConfig]:
        """Each is the full model with some parameters fixed, and pays for the search."""
        return [
            full.model_copy(
                update={
                    "name": f"{full.name}_reduced{rank}",
                    "prior": full.prior | reduction.fixed,
                    "truth": {},
                    "searched": full.searched * reduction.searched,
                }
            )
            for rank, reduction in enumerate(self.reductions, start=1)
        ]


def refit_row(full: Entry, reduction: Reduction, refitted: Entry) -> dict[str, object]:
    """The predicted evidence against the sampled one."""
    predicted = full.fit.summary.log_z + reduction.predicted_delta_log_z
    row: dict[str, object] = {
        "model": refitted.model,
        "n_params": refitted.n_params,
        "status": refitted.status,
        "log_z_predicted": predicted,
    }
    if refitted.status == "ranked":
        sampled = refitted.fit.summary
        row["log_z_sampled"] = sampled.log_z
        row["difference"] = predicted - sampled.log_z
        row["difference_err"] = math.hypot(sampled.log_z_err, full.fit.summary.log_z_err)
    row["fixed"] = " ".join(reduction.fixed)
    return row
