"""What the tables of predictions say about the measurements themselves, for figures of them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...data.dataset import Dataset
from ...likelihood.problem import Problem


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
