"""The search for modes, where poles cut the prior into cells."""

import numpy as np

from chance import confirmed
from partonladder.inference import search
from partonladder.inference.nested.sampling import generator
from partonladder.likelihood.target import Target

# Its basin holds about 1e-4 of the prior: too little for the quick search, but not for the race.
TRUTH = np.array([1.4, -1.6, 1.5, 0.4])


class Cells:
    """Each parameter has a local best fit between any two poles, and χ² is zero at the truth."""

    dimension = len(TRUTH)
    data = np.zeros(2 * len(TRUTH))
    is_expensive = False
    draw = Target.draw

    def residuals(self, z):
        with np.errstate(divide="ignore"):
            poles = 1 / np.sin(3 * z) - 1 / np.sin(3 * TRUTH)
        return np.hstack([100 * poles, 8 * (z - TRUTH)])

    def log_l(self, z):
        return -(self.residuals(z) ** 2).sum(axis=1) / 2


def successes(seed):
    best = [search.find_modes(Cells(), generator(6 * seed + i)).centres[0] for i in range(6)]
    return (np.abs(best - TRUTH).max(axis=1) < 0.1).sum()


@confirmed  # the race misses it about 3% of the time, so twice in six: 1.2% a stage
def test_the_best_cell_is_found_only_by_the_race(monkeypatch, seed):
    assert successes(seed) >= 5
    monkeypatch.setattr(search, "RUGGED", np.inf)
    assert successes(seed) <= 3


class Lattice(Cells):
    """χ² is zero at each of 3⁴ points, so few starts never find them all."""

    def residuals(self, z):
        return np.hstack([30 * z * (z**2 - 1), 0 * z])


def test_only_the_quick_search_stops_doubling_at_its_limit(monkeypatch):
    assert len(search.find_modes(Lattice(), generator(0))) == 81
    monkeypatch.setattr(search, "QUICK_WORK", 16 * Lattice.dimension**2)
    assert len(search.find_modes(Lattice(), generator(0))) <= 17 + 16
    assert len(search.find_modes(Lattice(), generator(0), draws=2**12)) == 81
