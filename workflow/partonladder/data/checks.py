"""Refuse, or warn of, datasets that could be read but cannot be what their author meant."""

from collections.abc import Sequence

import numpy as np

from ..config import DatasetConfig
from ..errors import InputError
from .covariance import Covariance
from .dataset import OWN, Dataset
from .repeats import refuse_repeated_data

# As a fraction of the value, at the median point. In nnpdf-data's sound datasets no source is
# above 0.15, nor any independent uncertainty above 0.3.
ABSURD = 1.0


def _named_uncertainties(dataset: Dataset) -> dict[str, np.ndarray]:
    """Each uncertainty's size at every point, under the words that a message calls it by."""
    sizes = {"the independent uncertainty": np.linalg.norm(dataset.independent, axis=1)}
    if dataset.covariance.size:
        variances = np.abs(np.diag(dataset.covariance))
        sizes["the uncertainty in the covariance file"] = np.sqrt(variances)
    for source, shifts in zip(dataset.sources, dataset.shifts.T, strict=True):
        label = source.removeprefix(OWN)
        # nnpdf-data's sources that only one dataset has are numbered from 0.
        name = f"number {int(label) + 1}" if label.isdigit() else label
        sizes[f"the correlated uncertainty {name}"] = shifts
    return sizes


def _absurd_uncertainty(dataset: Dataset) -> str | None:
    """Words for an uncertainty that is as large as the data at most points, if there is one."""
    nonzero = dataset.value != 0
    if not nonzero.any():
        return None
    typical = {
        name: float(np.median(np.abs(size[nonzero] / dataset.value[nonzero])))
        for name, size in _named_uncertainties(dataset).items()
    }
    worst = max(typical, key=lambda name: typical[name])
    if typical[worst] < ABSURD:
        return None
    return f"{worst} is typically {typical[worst]:.0%} of the value"


def uncertainty_warnings(dataset: Dataset) -> list[str]:
    """In a user's table a huge uncertainty may be meant, so it is not refused."""
    absurd = _absurd_uncertainty(dataset)
    if not absurd:
        return []
    return [
        f"In dataset {dataset.name}, {absurd}. Uncertainties are absolute, unless their"
        " column's name ends in (%)."
    ]


def check_dataset(entry: DatasetConfig, dataset: Dataset) -> None:
    """The refusals that concern one dataset, after its cuts."""
    if entry.nnpdf and (absurd := _absurd_uncertainty(dataset)):
        raise InputError(
            f"dataset {entry.label}: in this release of nnpdf-data {absurd}, which cannot be right."
            f" Use {entry.nnpdf.removesuffix('-HEPDATA')} with a legacy variant, or your own table"
        )
    if entry.data_files:
        try:
            Covariance([dataset])  # refuses a singular one
        except InputError as error:
            raise InputError(f"{entry.covariance or entry.data_files[0]}: {error}") from error


def check_together(datasets: Sequence[Dataset]) -> None:
    """The refusals that concern all the datasets of a fit."""
    refuse_repeated_data(datasets)
    # Shared sources can make the whole covariance singular. A covariance file shares none.
    with_sources = [dataset for dataset in datasets if not dataset.covariance.size]
    if with_sources:
        Covariance(with_sources)
