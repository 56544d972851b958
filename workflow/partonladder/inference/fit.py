"""A fit: weighted posterior samples with their evidence, as one self-describing HDF5 file."""

from dataclasses import asdict, dataclass, field, fields, replace
from math import isnan, nan
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..files import read_arrays, write_arrays
from .run import Run

if TYPE_CHECKING:  # reading a fit needs neither JAX nor pandas
    import pandas as pd

    from ..forms.priors import Prior

POOL = "pool."  # the prefix of the pool's arrays in the file
# The first points of a run, up to the first of more weight than this, are stored without their
# positions. No figure feels so light a point, and ln Z needs only its ln L.
NEGLIGIBLE_WEIGHT = 1e-10


@dataclass(frozen=True)
class Summary:
    """The evidence, and how well the data are described. Its χ² is -2 ln L throughout."""

    log_z: float
    log_z_err: float
    chi2_best_sample: float
    chi2_mean: float
    complexity: float  # χ²_mean minus the best sample's χ²
    dimensionality: float  # 2 Var(ln L)
    information: float  # the Kullback-Leibler divergence from prior to posterior, in nats
    ess: float
    # Only a fit that is scored or ranked has the rest.
    n_data: int = 0
    chi2_min: float = nan  # after polishing the best sample
    recheck: float = nan  # the largest difference in χ² from the plain likelihood
    walls: dict[str, str] = field(default_factory=dict)  # parameters that press on their prior
    # With a sampled error scale, -2 ln L holds the determinant too, so χ² itself is given here.
    # A real fit with a tolerance has the stated ones.
    scaled_mean: float | None = None  # with each draw's own uncertainties
    stated_min: float | None = None  # these three with the stated ones
    stated_best_sample: float | None = None
    stated_mean: float | None = None
    perfect: float | None = None  # -2 ln L if the prediction were the data

    @property
    def d_eff(self) -> float:
        """The number of parameters that the data constrain."""
        return self.chi2_mean - self.chi2_min

    @property
    def tested_mean(self) -> float:
        """The mean of a χ² that has N degrees of freedom if the model is true."""
        return self.chi2_mean if self.scaled_mean is None else self.scaled_mean

    @property
    def tested_min(self) -> float:
        """The same less d_eff, which without an error scale is χ²_min."""
        return self.chi2_min if self.scaled_mean is None else self.scaled_mean - self.d_eff


@dataclass(frozen=True)
class Diagnostics:
    """How the sampler fared."""

    live_points: int
    calls: int
    non_finite: int  # points met outside the allowed part of the prior
    prior_fraction: float  # the size of that part
    # A merger of runs has none of the rest. closure/evidence_gates.py defines them.
    insertion_p: float = nan
    position_memory: float = nan
    rank_memory: float = nan
    never_moved: float = nan
    # A run in the map's coordinates has these in their place.
    failed_solves: float = nan
    efficiency: float = nan
    tail: float = nan


def _measured(figures: Summary | Diagnostics) -> dict[str, Any]:
    """Without what was not measured, which other programs' JSON readers would refuse."""
    named = [(name, value) for name, value in asdict(figures).items() if value is not None]
    return {name: value for name, value in named if not (isinstance(value, float) and isnan(value))}


@dataclass(frozen=True)
class Fit:
    """docs/outputs.md describes the file."""

    parameters: list[str]
    samples: np.ndarray  # [sample, parameter], from `first_sample` on
    first_sample: int
    weights: np.ndarray
    log_l: np.ndarray
    log_l_birth: np.ndarray
    log_g: float  # the Gaussian's normalisation, which ln L leaves out
    summary: Summary
    diagnostics: Diagnostics
    steps: int
    settings: dict[str, Any]  # all that the fit depends on
    versions: dict[str, str]
    z: np.ndarray | None = None  # the same points as the sampler saw them, if it is kept as a run
    chi2: np.ndarray | None = None  # the data's -2 ln L, if `log_l` is the map's ln(weight)
    truth: np.ndarray | None = None  # a closure fit's parameters
    data: np.ndarray | None = None  # and its pseudo-data
    pool: dict[str, np.ndarray] = field(default_factory=dict)  # see closure/score.py

    @property
    def run(self) -> Run:
        """The nested-sampling run. The first point with a position stands in for those without."""
        assert self.z is not None
        z = np.pad(self.z, ((self.first_sample, 0), (0, 0)), mode="edge")
        return Run(z, self.log_l, self.log_l_birth, asdict(self.diagnostics), self.chi2)

    def with_samples(self, prior: "Prior") -> "Fit":
        """With the parameters themselves in place of z, for whoever has no prior to hand."""
        assert self.z is not None
        return replace(self, samples=prior.theta(self.z), z=None)

    @property
    def record(self) -> dict[str, Any]:
        """What its file holds, by name."""
        record = {item.name: getattr(self, item.name) for item in fields(self)}
        record |= {POOL + name: values for name, values in record.pop("pool").items()}
        record["summary"] = _measured(self.summary)
        record["diagnostics"] = _measured(self.diagnostics)
        record["log_z"] = self.summary.log_z
        record["log_z_err"] = self.summary.log_z_err
        return {name: value for name, value in record.items() if value is not None}

    def write(self, path: Path) -> None:
        """Atomically."""
        write_arrays(path, self.record)

    @classmethod
    def read(cls, path: Path) -> "Fit":
        """Refuses a damaged file."""
        record = read_arrays(path)
        record["summary"] = Summary(**record["summary"])
        record["diagnostics"] = Diagnostics(**record["diagnostics"])
        record["pool"] = {k.removeprefix(POOL): v for k, v in record.items() if k.startswith(POOL)}
        return cls(**{item.name: record[item.name] for item in fields(cls) if item.name in record})

    def to_pandas(self) -> "pd.DataFrame":
        """One row per sample: the parameters, weight, log_l, log_l_birth and any chi2."""
        import pandas as pd

        columns = {"weight": self.weights, "log_l": self.log_l, "log_l_birth": self.log_l_birth}
        columns |= {} if self.chi2 is None else {"chi2": self.chi2}
        of_run = pd.DataFrame(columns)[self.first_sample :].reset_index(drop=True)
        return pd.concat([pd.DataFrame(self.samples, columns=self.parameters), of_run], axis=1)

    def to_anesthetic(self) -> Any:
        """As anesthetic's NestedSamples, from which it finds ln Z by itself."""
        from anesthetic import NestedSamples

        samples = np.pad(self.samples, ((self.first_sample, 0), (0, 0)), constant_values=nan)
        return NestedSamples(
            samples, columns=self.parameters, logL=self.log_l, logL_birth=self.log_l_birth
        )

    def to_getdist(self) -> Any:
        """As GetDist's MCSamples, with the prior's bounds as its ranges."""
        from getdist import MCSamples

        ranges = {
            name: bounds[-2:]
            for name in self.parameters
            for kind, bounds in self.settings["prior"][name].items()
            if kind != "normal"
        }
        return MCSamples(
            samples=self.samples,
            weights=self.weights[self.first_sample :],
            loglikes=(-self.log_l if self.chi2 is None else self.chi2 / 2)[self.first_sample :],
            names=self.parameters,
            ranges=ranges,
            sampler="nested",
        )

    def draws(self, count: int = 2000, seed: int = 0) -> "pd.DataFrame":
        """Equally weighted draws of the parameters, fixed ones included."""
        import pandas as pd

        run = Run(self.samples, self.log_l, self.log_l_birth, {})
        at = (run.draws(count, np.random.default_rng(seed)) - self.first_sample).clip(0)
        fixed = {k: v for k, v in self.settings["prior"].items() if isinstance(v, float)}
        return pd.DataFrame(self.samples[at], columns=self.parameters).assign(**fixed)
