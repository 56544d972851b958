"""What a figure may ask of a finished run, be it a results folder or the report's own contents."""

from collections.abc import Sequence
from typing import Any, Protocol

import pandas as pd

from ..errors import InputError, unknown
from ..posterior.pdf import Pdf
from ..ranking.average import AVERAGE

LEAST_WEIGHT_DRAWN = 0.01
MOST_MODELS_DRAWN = 5


class Finished(Protocol):
    """`partonladder.api.Results` is one."""

    def table(self, name: str) -> pd.DataFrame:
        """By the stem of its CSV file. Raises FileNotFoundError if the run has none."""

    def pdf(self, model: str) -> Pdf:
        """The posterior draws of a ranked model, or of the average."""


def rows_of(results: Finished, table: str, **equal: Any) -> pd.DataFrame:
    """The rows of a table whose columns have these values. A missing table has none."""
    try:
        found = results.table(table)
    except FileNotFoundError:
        found = pd.DataFrame(columns=list(equal))
    for column, value in equal.items():
        found = found[found[column] == value]
    return found


def ranked_models(results: Finished) -> pd.DataFrame:
    """The ladder's rows that have an evidence, best first. There must be one."""
    ranked = rows_of(results, "ladder", status="ranked")
    if ranked.empty:
        raise InputError("no model is ranked, so there is nothing to draw")
    return ranked


def known_model(results: Finished, model: str | None) -> str:
    """A ranked model or the average. None means the average, or without one the best model."""
    ranked = ranked_models(results)
    known = [AVERAGE, *ranked.model] if ranked.weight.any() else list(ranked.model)
    if model is not None and model not in known:
        raise unknown("ranked model", model, known)
    return model or known[0]


def leading_models(results: Finished) -> list[str]:
    """The few that shape the average, heaviest first."""
    weights = ranked_models(results).set_index("model").weight
    return list(weights[weights >= LEAST_WEIGHT_DRAWN].nlargest(MOST_MODELS_DRAWN).index)


def models_drawn(results: Finished, models: Sequence[str] | str | None) -> list[str]:
    """Those asked for, or else the average and the models that shape it. The first is filled."""
    if isinstance(models, str):
        models = [models]
    if models:
        return [known_model(results, model) for model in models]
    leading = leading_models(results)
    # A model with all the weight would only hide the average.
    return [known_model(results, None), *(leading if len(leading) > 1 else [])]


def x_range(results: Finished) -> tuple[float, float]:
    """The reach of the data."""
    datasets = results.table("datasets")
    if "x_min" in datasets:
        return float(datasets.x_min.min()), float(datasets.x_max.max())
    x = results.table("predictions").x  # the first release's, which had no hadronic data
    return float(x.min()), float(x.max())
