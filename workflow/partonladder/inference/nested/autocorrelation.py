"""The autocorrelation between the start of a chain and its end.

Nested sampling assumes that each new point is an independent draw, but a chain starts at a live
point. Autocorrelation is 0 if its end is independent of that start, and 1 if it has not moved. It
is measured in position, and in the rank of ln L, on which the evidence depends directly.
"""

from dataclasses import dataclass

import numpy as np

from .points import Points

# That of position averages over d directions, so one batch in so many measures it well.
POSITION_STRIDE = 4


@dataclass
class _Ratio:
    """Σ numerator / Σ denominator, over the batches of a run."""

    numerator: float = 0.0
    denominator: float = 0.0

    def add(self, numerator: float, denominator: float) -> None:
        self.numerator += numerator
        self.denominator += denominator

    @property
    def value(self) -> float:
        return float(self.numerator / max(self.denominator, 1e-300))


class Autocorrelation:
    """Σ start·end / Σ start·start over a whole run, both taken from the live points' mean."""

    def __init__(self) -> None:
        self._batches = 0
        self._position = _Ratio()
        self._rank = _Ratio()
        self._never_moved = _Ratio()

    def add(self, live: Points, starts: Points, ends: Points) -> None:
        """Count in a batch of chains."""
        if self._batches % POSITION_STRIDE == 0:
            self._add_position(live, starts, ends)
        self._batches += 1

        ordered = np.sort(live.log_l)
        middle_rank = len(ordered) / 2
        start_rank = np.searchsorted(ordered, starts.log_l) - middle_rank
        end_rank = np.searchsorted(ordered, ends.log_l) - middle_rank
        self._rank.add(float(start_rank @ end_rank), float(start_rank @ start_rank))

        stayed = (starts.z == ends.z).all(axis=1)
        self._never_moved.add(stayed.sum(), len(stayed))

    def _add_position(self, live: Points, starts: Points, ends: Points) -> None:
        centre = live.z.mean(axis=0)
        deviations = live.z - centre
        covariance = deviations.T @ deviations / len(deviations)
        # A slight ridge keeps it invertible when the live points span fewer than d directions.
        covariance += 1e-14 * (np.trace(covariance) + 1e-100) * np.eye(len(centre))
        # Products are taken with the inverse covariance, so that every direction counts alike.
        start = starts.z - centre
        end = ends.z - centre
        weighted_start = np.linalg.solve(covariance, start.T).T
        self._position.add((weighted_start * end).sum(), (weighted_start * start).sum())

    def summary(self) -> dict[str, float]:
        """The two autocorrelations, and the share of chains that never moved."""
        return {
            "position_memory": self._position.value,
            "rank_memory": self._rank.value,
            "never_moved": self._never_moved.value,
        }
