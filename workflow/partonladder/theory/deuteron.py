"""The deuteron is not quite a free proton and a free neutron: a smooth ratio with a free shape.

Its structure functions are multiplied by 1 + D(x). Like a higher twist, the correction is taken of
a fixed prediction, and is then linear in D.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..data.dataset import Dataset
from .reactions import find_reaction

# The sources with which nnpdf-data's `legacy_dw` variants allow for the same effect.
SOURCE_PREFIX = "DEUTERON"


def _power(dataset: Dataset) -> int:
    """How often the deuteron's factor enters the prediction."""
    reaction = find_reaction(dataset.observable)
    return reaction.higher_twist[1] if reaction else 0


def deuteron_shapes(nodes: Sequence[float], x: np.ndarray) -> np.ndarray:
    """[x, node]: a natural cubic spline that is 1 at one node, and constant beyond the nodes."""
    if len(nodes) < 2:
        return np.ones((len(x), len(nodes)))

    # Such a spline is a + b x + Σ c_j |x - x_j|³, with Σ c_j = Σ c_j x_j = 0. SciPy's would cost
    # every job of a flexible model a quarter of a second to import.
    def basis(at: np.ndarray) -> np.ndarray:
        return np.column_stack([np.abs(at[:, None] - nodes) ** 3, np.ones(len(at)), at])

    at_nodes = basis(np.array(nodes))
    conditions = np.vstack([at_nodes, np.pad(at_nodes[:, -2:].T, ((0, 0), (0, 2)))])
    coefficients = np.linalg.inv(conditions)[:, : len(nodes)]
    return np.asarray(basis(x.clip(nodes[0], nodes[-1])) @ coefficients)


def deuteron_terms(
    datasets: Sequence[Dataset], nodes: Sequence[float], prediction: np.ndarray
) -> np.ndarray:
    """[point, parameter]: what D = 1 at one node adds."""
    x = np.concatenate([dataset.x for dataset in datasets])
    powers = np.concatenate([np.full(len(dataset), _power(dataset)) for dataset in datasets])
    return np.asarray((powers * prediction)[:, None] * deuteron_shapes(nodes, x))


def without_deuteron_sources(dataset: Dataset) -> Dataset:
    """Where the ratio is sampled, its uncertainty must not be in the covariance as well."""
    if not _power(dataset):
        return dataset
    kept = np.array([not name.startswith(SOURCE_PREFIX) for name in dataset.sources], bool)
    return replace(
        dataset,
        sources=[name for name, keep in zip(dataset.sources, kept, strict=True) if keep],
        multiplicative=dataset.multiplicative[kept],
        shifts=dataset.shifts[:, kept],
    )
