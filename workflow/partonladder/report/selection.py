"""Which models a figure shows."""

from collections.abc import Sequence

import pandas as pd

from ..errors import InputError, unknown
from ..ranking.average import AVERAGE
from ..results.reader import Results

LEAST_WEIGHT_DRAWN = 0.01
MOST_MODELS_DRAWN = 5


def ranked_models(results: Results) -> pd.DataFrame:
    """The ladder's rows that have an evidence, best first. There must be one."""
    ranked = results.ranked
    if ranked.empty:
        raise InputError("no model is ranked, so there is nothing to draw")
    return ranked


def known_model(results: Results, model: str | None) -> str:
    """A ranked model or the average. None means the average, or without one the best model."""
    ranked = ranked_models(results)
    known = [AVERAGE, *ranked.model] if ranked.weight.any() else list(ranked.model)
    if model is not None and model not in known:
        raise unknown("ranked model", model, known)
    return model or known[0]


def leading_models(results: Results) -> list[str]:
    """The few that shape the average, heaviest first."""
    weights = ranked_models(results).set_index("model").weight
    return list(weights[weights >= LEAST_WEIGHT_DRAWN].nlargest(MOST_MODELS_DRAWN).index)


def models_drawn(results: Results, models: Sequence[str] | str | None) -> list[str]:
    """Those asked for, or else the average and the models that shape it. The first is filled."""
    if isinstance(models, str):
        models = [models]
    if models:
        return [known_model(results, model) for model in models]
    leading = leading_models(results)
    # A model with all the weight would only hide the average.
    return [known_model(results, None), *(leading if len(leading) > 1 else [])]
