"""The datasets that a config names."""

from collections.abc import Sequence
from pathlib import Path

from ..config import Config, Cuts, DatasetConfig
from ..errors import InputError
from .checks import check_dataset, check_together
from .dataset import MOST_POINTS, Dataset
from .hepdata.load import load_hepdata
from .nnpdf import cut_hadronic, load_nnpdf
from .repeats import refuse_repeated_data, refuse_repeated_files
from .sharing import refuse_unshared
from .table import load_collisions, load_table


def _before_cuts(entry: DatasetConfig) -> Dataset:
    if entry.nnpdf:
        return load_nnpdf(entry.nnpdf, entry.variant, entry.label)
    if entry.hepdata:
        return load_hepdata(entry)
    if entry.grid:
        return load_collisions(entry)
    return load_table(
        name=entry.label,
        table=Path(str(entry.table)),
        covariance=Path(entry.covariance) if entry.covariance else None,
        observable=entry.observable or "",
        ignore=entry.ignore,
        shared=entry.shared,
    )


def _after_cuts(entry: DatasetConfig, cuts: Cuts) -> Dataset:
    dataset = _before_cuts(entry)
    if not dataset.is_hadronic:
        dataset = dataset.cut(cuts.q2_min, cuts.w2_min)
    elif entry.nnpdf:
        dataset = cut_hadronic(dataset)
    check_dataset(entry, dataset)
    return dataset


def _all_after_cuts(entries: Sequence[DatasetConfig], cuts: Cuts) -> list[Dataset]:
    """No more files are read once there are too many points."""
    datasets: list[Dataset] = []
    for entry in entries:
        datasets.append(_after_cuts(entry, cuts.of(entry)))
        if (count := sum(map(len, datasets))) > MOST_POINTS:
            raise InputError(
                f"the datasets up to {entry.label} hold {count:,} points; the limit is"
                f" {MOST_POINTS:,}"
            )
    return datasets


def load_each(config: Config) -> list[Dataset]:
    """After cuts, to be predicted one by one. They may share sources with other data."""
    refuse_repeated_files(config)
    return _all_after_cuts(config.datasets, config.cuts)


def load_datasets(config: Config) -> list[Dataset]:
    """Every dataset after cuts, in the config's order."""
    datasets = load_each(config)
    refuse_unshared(config.datasets, datasets)
    check_together(datasets)
    return datasets


def check_data_files(config: Config) -> list[Dataset]:
    """Refuse faults in the datasets that come with users' files, and return those datasets.

    Unlike all of nnpdf-data's, they are quick to read before any job.
    """
    refuse_repeated_files(config)
    own = [entry for entry in config.datasets if entry.data_files or entry.fk]
    datasets = _all_after_cuts(own, config.cuts)
    refuse_unshared(own, datasets)
    refuse_repeated_data(datasets)
    return datasets
