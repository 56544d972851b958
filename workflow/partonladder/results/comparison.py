"""Two runs side by side: what differs in what went in, and in what came out."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..ranking.average import AVERAGE
from .reader import Results

ABSENT = "—"
MEASURED = ["x", "q2", "value"]


def _settings(value: Any, place: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, Mapping) and value:
        for key, inner in value.items():
            yield from _settings(inner, f"{place}.{key}" if place else str(key))
    else:
        yield place, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _stated(results: Results) -> dict[str, Any]:
    """The config with today's defaults, and with its datasets and models under their names."""
    config = results.config
    return config.model_dump(mode="json") | {
        "datasets": {entry.label: entry.model_dump(mode="json") for entry in config.datasets},
        "models": {model.name: model.model_dump(mode="json") for model in config.models},
        "versions": results.manifest["versions"],
    }


def quoted_model(results: Results) -> str | None:
    """The average, or else the best model, if any is ranked."""
    return AVERAGE if any(results.weights.values()) else next(iter(results.weights), None)


@dataclass(frozen=True)
class Comparison:
    """Tables have a column or a prefix for each run: `a` and `b`."""

    a: Results
    b: Results

    def settings(self) -> pd.DataFrame:
        """Those that differ. A dataset or a model that only one has is one row."""
        first, second = _stated(self.a), _stated(self.b)
        rows = []
        for section in ("datasets", "models", "versions"):
            for name in sorted(first[section].keys() ^ second[section].keys()):
                marks = ["present" if name in run[section] else ABSENT for run in (first, second)]
                rows.append((f"{section}.{name}", *marks))
                for run in (first, second):
                    run[section] = {k: v for k, v in run[section].items() if k != name} or {"": ""}
        a, b = dict(_settings(first)), dict(_settings(second))
        keys = (key for key in a | b if a.get(key) != b.get(key) and not key.endswith("."))
        rows += [(key, a.get(key, ABSENT), b.get(key, ABSENT)) for key in keys]
        return pd.DataFrame([*rows, *self._files()], columns=["setting", "a", "b"])

    def _files(self) -> Iterator[tuple[str, str, str]]:
        """A folder of grids has hundreds, so those that only one run read share a row."""
        a, b = (run.manifest.get("inputs", {}) for run in (self.a, self.b))
        for path in sorted(a.keys() & b.keys()):
            if a[path] != b[path]:
                yield f"contents of {path}", a[path], b[path]
        if a.keys() != b.keys():
            yield "files that only this run read", str(len(a.keys() - b)), str(len(b.keys() - a))

    def why_incomparable(self) -> str:
        """Why their evidences cannot be compared, or nothing if they can.

        An evidence is the probability of the data, so it needs the same points and no more. With
        ln G it is normalised, whatever the covariance and the theory.
        """
        points = []
        for run in (self.a, self.b):
            if not (model := quoted_model(run)):
                return "one of the runs has no ranked model"
            measured = run.rows("predictions", model=model)[MEASURED]
            points.append(measured.sort_values(MEASURED).to_numpy())
        first, second = points
        if len(first) != len(second):
            return f"they are of different data: {len(first):,} points and {len(second):,}"
        same = np.allclose(first, second, rtol=1e-8, atol=0)
        return "" if same else "they are of different data: the points' values or places differ"

    def ladders(self) -> pd.DataFrame:
        """Every model of either. `delta_log_z` is b's ln Z + ln G less a's, if they compare."""
        sides = []
        for prefix, run in (("a_", self.a), ("b_", self.b)):
            ladder = run.table("ladder").set_index("model")
            ladder["chi2_per_point"] = ladder.chi2_min / ladder.n_data
            sides.append(ladder.add_prefix(prefix))
        both = pd.concat(sides, axis=1)
        gap = both.b_log_z + both.b_log_g - both.a_log_z - both.a_log_g
        both["delta_log_z"] = np.nan if self.why_incomparable() else gap
        return both.rename_axis("model").reset_index()

    def datasets(self) -> pd.DataFrame:
        """χ²/N of each, for the mean prediction and at the stated errors."""
        sides = []
        for prefix, run in (("a_", self.a), ("b_", self.b)):
            rows = run.rows("datasets", model=quoted_model(run))
            rows = rows.reindex(columns=["dataset", "n_data", "chi2"]).set_index("dataset")
            rows["chi2_per_point"] = rows.chi2 / rows.n_data
            sides.append(rows.astype({"n_data": "Int64"}).add_prefix(prefix))
        return pd.concat(sides, axis=1).rename_axis("dataset").reset_index()

    def bands(self) -> pd.DataFrame:
        """At the scales and x that both have. `distance` is in their combined 68% half-widths."""
        place = ["q", "flavour", "x"]
        kept = [*place, "median", "lo68", "hi68", "in_data_range"]
        a, b = (run.rows("bands", model=quoted_model(run))[kept] for run in (self.a, self.b))
        both = (
            a.set_index(place)
            .add_prefix("a_")
            .join(b.set_index(place).add_prefix("b_"), how="inner")
        )
        sigma = np.hypot(both.a_hi68 - both.a_lo68, both.b_hi68 - both.b_lo68) / 2
        both["ratio"] = both.b_median / both.a_median.replace(0, np.nan)
        both["distance"] = (both.b_median - both.a_median) / sigma.replace(0, np.nan)
        return both.reset_index()
