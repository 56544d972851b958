"""What the tables of predictions say about the measurements themselves, for figures of them."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from ...config import Config
from ...data.dataset import Dataset
from ...likelihood.problem import Problem
from ...theory.origin import Origin, origins


def _kinematics(dataset: Dataset) -> pd.DataFrame:
    columns = {"y": dataset.y, "rapidity": np.nan, "sqrt_s": np.nan}
    if dataset.is_hadronic:
        columns |= {"rapidity": dataset.rapidity, "sqrt_s": dataset.sqrt_s}
    return pd.DataFrame(columns)


def with_kinematics(predictions: pd.DataFrame, datasets: Sequence[Dataset]) -> pd.DataFrame:
    """`predictions` has every point in order, once for each model."""
    points = pd.concat(map(_kinematics, datasets))
    models = len(predictions) // len(points)
    return predictions.assign(**{name: np.tile(points[name], models) for name in points})


def with_reach(chi2s: pd.DataFrame, problem: Problem) -> pd.DataFrame:
    """Beside each dataset's χ², what it measures and the range of x that it feels."""
    rows = [
        (dataset.name, dataset.observable, *Problem([dataset], problem.theory).x_range)
        for dataset in problem.datasets
    ]
    reach = pd.DataFrame(rows, columns=["dataset", "observable", "x_min", "x_max"])
    return chi2s.merge(reach, how="left", on="dataset")


def with_origins(chi2s: pd.DataFrame, config: Config, weights: Mapping[str, float]) -> pd.DataFrame:
    """Beside each dataset's χ², the theory and the factors that each model predicts it with.

    `weights` are those of the ranked models. The average has the origins of all that weigh in it.
    """
    own = {
        model.name: config.under(model.theory) for model in config.models if model.name in weights
    }
    by_order = {each.theory.order: each for each in own.values()}  # no other setting matters here
    found = {order: origins(each) for order, each in by_order.items()}
    averaged = [name for name, weight in weights.items() if weight]
    rows = []
    for model, dataset in zip(chi2s.model, chi2s.dataset, strict=True):
        names = [model] if model in own else averaged
        its = sorted({found[own[name].theory.order][dataset] for name in names})
        rows.append(["; ".join(dict.fromkeys(words)) for words in zip(*its, strict=True)])
    return chi2s.join(pd.DataFrame(rows, chi2s.index, Origin._fields))
