"""The fit to the real data: a thorough search for modes, then independent runs of the sampler."""

from dataclasses import asdict, dataclass
from pathlib import Path

from ..closure.evidence_gates import mode_count_gate
from ..closure.two_stage import Outcome
from ..files import read_arrays, write_arrays
from ..inference.fit import Fit
from ..inference.fitter import Fitter
from ..inference.modes import Modes
from ..inference.search import find_modes, thorough_draws

CROSSCHECK = 1  # the number of the run that does doubled work


@dataclass(frozen=True)
class Search:
    """The modes that this many draws from the prior led to."""

    draws: int
    modes: Modes

    @property
    def outcome(self) -> Outcome:
        """Are they few enough to be weighed?"""
        return Outcome([mode_count_gate("health", self.modes)])

    def write(self, path: Path) -> None:
        """As HDF5, atomically."""
        write_arrays(path, {"draws": self.draws, **asdict(self.modes)})

    @classmethod
    def read(cls, path: Path) -> "Search":
        """Refuses a damaged file."""
        record = read_arrays(path)
        return cls(record.pop("draws"), Modes(**record))


def search(fitter: Fitter) -> Search:
    """The first look at the real data."""
    likelihood = fitter.likelihood()
    wanted = fitter.sampler.search_draws
    draws = thorough_draws(likelihood) if wanted == "auto" else wanted
    return Search(draws, find_modes(likelihood, fitter.rng("search", "real"), draws))


def real_run(fitter: Fitter, index: int, steps: int, modes: Modes, prefix: str = "") -> Fit:
    """One run. Another `prefix` gives other random numbers."""
    work = 2 * steps if index == CROSSCHECK else steps
    return fitter.fit(f"{prefix}real-{index}", work, modes=modes)
