"""The one reader of a finished run: for a notebook, and for the report and the exports too."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..config import Config, parse_config
from ..errors import InputError, unknown
from ..files import DamagedError, file_digest, read_json, slug
from ..inference.fit import Fit
from ..migrations import upgraded_table
from ..posterior import pdf_warnings
from ..posterior.fitted import FittedData
from ..posterior.pdf import Pdf
from ..posterior.record import Posterior
from ..posterior.variations import AlphaSVariations
from ..ranking.average import AVERAGE, with_average
from .formats import read_csv
from .messages.message import MESSAGES, Message, read_messages
from .observables import title
from .tables import TABLES

MANIFEST = "manifest.json"
FITTED_DATA = "data/fitted.h5"
VARIATIONS = "variations/alpha_s.h5"


def fit_file(model: str) -> str:
    """Within a results folder."""
    return f"fits/{slug(model)}.h5"


def posterior_file(model: str) -> str:
    """Within a results folder."""
    return f"pdfs/{slug(model)}.h5"


def load_fit(path: str | Path) -> Fit:
    """Read one fit's file."""
    return Fit.read(Path(path))


class Results:
    """A results folder, or an unpacked archive. What it reads is held against the manifest."""

    def __init__(self, folder: str | Path = "results") -> None:
        places = [Path(folder, inside) for inside in ("", "archive/results", "results")]
        self.folder = next((place for place in places if (place / MANIFEST).exists()), places[0])
        self.manifest = read_json(self.folder / MANIFEST)
        self._tables: dict[str, pd.DataFrame] = {}

    def _checked(self, name: str) -> Path:
        """One of its files. A study's are written after the manifest, which cannot list them."""
        path = self.folder / name
        found = file_digest(path)
        if found != (self.manifest["tables"] | self.manifest["files"]).get(name, found):
            raise DamagedError(
                f"{path} is not the file that this run published: its hash differs from that in"
                f" {MANIFEST}. Run again to restore it"
            )
        return path

    @cached_property
    def config(self) -> Config:
        """That of the run, with its defaults."""
        return parse_config(self.manifest["config"])

    def has(self, table: str) -> bool:
        """Did the run publish this table? One without rows is left out."""
        return f"{table}.csv" in self.manifest["tables"]

    def table(self, name: str) -> pd.DataFrame:
        """A table such as "ladder" or "bands", with every name as it is in the config."""
        if name not in self._tables:
            path = self._checked(f"{name}.csv")
            if name in TABLES and not self.has(name):
                raise DamagedError(f"{path} is not from this run: {MANIFEST} does not list it")
            table = read_csv(path, {*self.manifest["models"], *self._dataset_names})
            self._tables[name] = upgraded_table(name, table, self.manifest, self.table)
        return self._tables[name].copy()

    def rows(self, table: str, **equal: Any) -> pd.DataFrame:
        """The rows of a table whose columns have these values. A missing table has none."""
        found = self.table(table) if self.has(table) else pd.DataFrame(columns=list(equal))
        for column, value in equal.items():
            found = found[found[column] == value]
        return found

    @cached_property
    def messages(self) -> list[Message]:
        """All that the run says in words."""
        return read_messages(self._checked(MESSAGES)) if MESSAGES in self.manifest["files"] else []

    @property
    def _dataset_names(self) -> list[str]:
        """Without `config`, so that results still open when a later release would refuse it."""
        entries = self.manifest["config"]["datasets"]
        return [e["name"] or e["nnpdf"] or e["table"] or e["hepdata"][0] for e in entries]

    @property
    def ranked(self) -> pd.DataFrame:
        """The ladder's rows that have an evidence, best first."""
        return self.rows("ladder", status="ranked")

    @property
    def weights(self) -> dict[str, float]:
        """Each ranked model's share of the average, best first."""
        return dict(zip(self.ranked.model, self.ranked.weight, strict=True))

    @property
    def missing(self) -> list[str]:
        """The models that should be in the average, but are not ranked."""
        return list(self.table("ladder").query("status != 'ranked' and prior_weight > 0").model)

    @cached_property
    def titles(self) -> dict[str, str]:
        """Each dataset's name as a figure prints it."""
        entries = zip(self._dataset_names, self.manifest["config"]["datasets"], strict=True)
        return {name: title(name) if name == entry["nnpdf"] else name for name, entry in entries}

    @property
    def x_range(self) -> tuple[float, float]:
        """The reach of the data."""
        datasets = self.table("datasets")
        return float(datasets.x_min.min()), float(datasets.x_max.max())

    def _check_ranked(self, model: str) -> None:
        if model not in self.manifest["models"]:
            raise unknown("model", model, self.manifest["models"])
        if model not in self.weights:
            raise InputError(f"the model {model} is not ranked, so it has no fit and no PDFs")

    def fit(self, model: str) -> Fit:
        """A ranked model's real fit."""
        self._check_ranked(model)
        return Fit.read(self._checked(fit_file(model)))

    def posterior(self, model: str) -> Posterior:
        """A ranked model's draws, as they are stored."""
        self._check_ranked(model)
        if not (self.folder / posterior_file(model)).exists():
            raise InputError(
                f"{self.folder} lacks {posterior_file(model)}, and so has no draws of x·f. Run its"
                " config again, or read its sets in lhapdf/"
            )
        return Posterior.read(self._checked(posterior_file(model)))

    @cached_property
    def _averaged(self) -> dict[str, Posterior]:
        """Each figure asks for them, and each takes a second to read."""
        return {name: self.posterior(name) for name, weight in self.weights.items() if weight}

    def pdf(self, model: str = AVERAGE) -> Pdf:
        """Posterior draws of x·f, and of whatever follows from it. No form's code is run."""
        fitted_data = partial(self._fitted_data, model)
        if model != AVERAGE:
            pdf = Pdf.of(model, self.posterior(model), self._dataset_names)
            return replace(pdf, fitted_data=fitted_data)
        weights = {name: self.weights[name] for name in self._averaged}
        pdf = Pdf.average(self._averaged, weights, self._dataset_names)
        pdf_warnings.on_missing(self.missing)
        return replace(pdf, fitted_data=fitted_data)

    @property
    def alpha_s_variations(self) -> AlphaSVariations | None:
        """If the run has refitted its average at other values of αs."""
        if VARIATIONS not in self.manifest["files"]:
            return None
        return AlphaSVariations.read(self._checked(VARIATIONS))

    def _fitted_data(self, model: str) -> FittedData:
        """With this model's tolerance. The average has that of its heaviest."""
        if FITTED_DATA not in self.manifest["files"]:
            raise InputError(
                f"{self.folder} lacks {FITTED_DATA}, so it cannot tell which systematics other data"
                " share with its own. Run its config again"
            )
        ladder = self.ranked.set_index("model")
        tolerance = ladder.tolerance[ladder.weight.idxmax() if model == AVERAGE else model]
        return FittedData.read(self._checked(FITTED_DATA), self._dataset_names, float(tolerance))

    def average(self, quantity: Callable[[str, pd.DataFrame], Any]) -> pd.DataFrame:
        """Bands of `quantity(model, draws)`, one number per draw, by model and for the mixture."""
        if not (weights := self.weights):
            raise InputError("no model is ranked")
        draws = {n: np.asarray(quantity(n, self.fit(n).draws()), float) for n in weights}
        return pd.DataFrame(with_average(draws, weights)).T.astype(float)
