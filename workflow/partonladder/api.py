"""Results in a notebook. docs/outputs.md has examples."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .config import DatasetConfig
from .errors import InputError, unknown
from .files import read_arrays, read_json, slug
from .inference.run import Run
from .posterior.pdf import Pdf
from .posterior.record import Posterior
from .ranking.average import AVERAGE, with_average


@dataclass(frozen=True)
class Fit:
    """One HDF5 file. `record` holds everything in it, by name."""

    record: dict[str, Any]

    def _column(self, name: str) -> np.ndarray:
        return np.asarray(self.record[name][self.record["first_sample"] :])

    def to_pandas(self) -> pd.DataFrame:
        """One row per sample: the parameters, weight, log_l and log_l_birth."""
        samples = pd.DataFrame(self.record["samples"], columns=self.record["parameters"])
        columns = {"weight": "weights", "log_l": "log_l", "log_l_birth": "log_l_birth"}
        return pd.concat(
            [samples, pd.DataFrame({k: self._column(v) for k, v in columns.items()})], axis=1
        )

    def to_anesthetic(self) -> Any:
        """As anesthetic's NestedSamples, from which it finds ln Z by itself."""
        from anesthetic import NestedSamples

        record = self.record
        samples = np.pad(
            record["samples"], ((record["first_sample"], 0), (0, 0)), constant_values=np.nan
        )
        return NestedSamples(
            samples,
            columns=record["parameters"],
            logL=record["log_l"],
            logL_birth=record["log_l_birth"],
        )

    def to_getdist(self) -> Any:
        """As GetDist's MCSamples, with the prior's walls as its ranges."""
        from getdist import MCSamples

        names = self.record["parameters"]
        prior = self.record["settings"]["prior"]
        ranges = {
            name: bounds[-2:]
            for name in names
            for kind, bounds in prior[name].items()
            if kind != "normal"
        }
        return MCSamples(
            samples=self.record["samples"],
            weights=self._column("weights"),
            loglikes=-self._column("log_l"),
            names=names,
            ranges=ranges,
            sampler="nested",
        )

    def draws(self, count: int = 2000, seed: int = 0) -> pd.DataFrame:
        """Equally weighted draws of the parameters, fixed ones included."""
        record = self.record
        run = Run(record["samples"], record["log_l"], record["log_l_birth"], {})
        at = (run.draws(count, np.random.default_rng(seed)) - record["first_sample"]).clip(0)
        fixed = {k: v for k, v in record["settings"]["prior"].items() if isinstance(v, float)}
        return pd.DataFrame(record["samples"][at], columns=record["parameters"]).assign(**fixed)


def load_fit(path: str | Path) -> Fit:
    """Read one fit's file."""
    return Fit(read_arrays(Path(path)))


class Results:
    """A results folder, or an unpacked archive."""

    def __init__(self, folder: str | Path = "results") -> None:
        self.folder = Path(folder)
        for inside in ("archive/results", "results"):
            has_manifest = (self.folder / "manifest.json").exists()
            if not has_manifest and (self.folder / inside / "manifest.json").exists():
                self.folder /= inside
        self.manifest = read_json(self.folder / "manifest.json")

    def table(self, name: str) -> pd.DataFrame:
        """A table such as "ladder" or "bands", with every name as it is in the config."""
        datasets = self.manifest["config"]["datasets"]
        names = {*self.manifest["models"], *(DatasetConfig(**entry).label for entry in datasets)}

        def restored(text: str) -> str:
            return text[1:] if text not in names and text[1:] in names else text

        as_text = {"model": restored, "dataset": restored, "parameter": str}
        return pd.read_csv(self.folder / f"{name}.csv", converters=as_text)

    def fit(self, model: str) -> Fit:
        """A ranked model's real fit."""
        if model not in self.manifest["models"]:
            raise unknown("model", model, self.manifest["models"])
        return load_fit(self.folder / "fits" / f"{slug(model)}.h5")

    def pdf(self, model: str = AVERAGE) -> Pdf:
        """Posterior draws of x·f, and of whatever follows from it. No form's code is run."""
        if model not in (AVERAGE, *self.manifest["models"]):
            raise unknown("model", model, [AVERAGE, *self.manifest["models"]])
        if not (self.folder / "pdfs").is_dir():
            raise InputError(
                f"{self.folder} has no folder pdfs: the release that wrote it stored parameters,"
                " but no draws of x·f. Run its config again, or read its sets in lhapdf/"
            )
        ranked = self.table("ladder").query("status == 'ranked'")
        if model == AVERAGE:
            return Pdf.average([self._posterior(name) for name in ranked.model[ranked.weight > 0]])
        if model not in set(ranked.model):
            raise InputError(f"the model {model} is not ranked, so it has no PDFs")
        return Pdf.of(self._posterior(model))

    def _posterior(self, model: str) -> Posterior:
        return Posterior.read(self.folder / "pdfs" / f"{slug(model)}.h5")

    def average(self, quantity: Callable[[str, pd.DataFrame], Any]) -> pd.DataFrame:
        """Bands of `quantity(model, draws)`, one number per draw, by model and for the mixture."""
        weights = self.table("ladder").query("status == 'ranked'").set_index("model").weight
        if weights.empty:
            raise InputError("no model is ranked")
        draws = {
            name: np.asarray(quantity(name, self.fit(name).draws()), float)
            for name in weights.index
        }
        return pd.DataFrame(with_average(draws, weights.to_dict())).T.astype(float)
