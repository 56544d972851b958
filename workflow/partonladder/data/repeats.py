"""Refuse a file, or a set of points, that is given twice: it would count twice in χ²."""

from collections.abc import Sequence
from itertools import combinations, permutations
from pathlib import Path

from ..config import Config, DatasetConfig
from ..errors import InputError
from ..files import file_digest
from .dataset import Dataset


def _contents(names: Sequence[str], where: str) -> list[str]:
    """A digest of each file, so that a copy, or another path to it, is seen to be the same."""
    for name in names:
        if not Path(name).is_file():
            raise InputError(f"{where}: the file {name} does not exist in {Path.cwd()}")
    return [file_digest(Path(name)) for name in names]


def _refuse_twice(names: Sequence[str], contents: Sequence[str], where: str) -> None:
    for i, j in combinations(range(len(names)), 2):
        if contents[i] == contents[j]:
            raise InputError(f"{where}: one file is given twice, as {names[i]} and as {names[j]}")


def _refuse_repeats_within(entry: DatasetConfig, theory_covariance: str | None) -> None:
    where = f"dataset {entry.label}"
    lists = {"fk": entry.fk, "fk_denominator": entry.fk_denominator, "cfac": entry.factor_files}
    lists["grid"] = [grid.file for grid in entry.grid]
    for grid in entry.grid:
        _refuse_twice(grid.cfac, _contents(grid.cfac, where), f"{where}, `cfac` of {grid.file}")
    contents = {key: _contents(names, where) for key, names in lists.items()}
    for key, names in lists.items():
        _refuse_twice(names, contents[key], f"{where}, `{key}`")
    if entry.fk and contents["fk"] == contents["fk_denominator"]:
        raise InputError(
            f"{where}: {entry.fk[0]} is given twice, as `fk` and as `fk_denominator`, so the"
            " ratio is always 1"
        )
    if entry.covariance:
        experimental = _contents([entry.covariance], where)
        if theory_covariance:
            _refuse_twice(
                [entry.covariance, theory_covariance],
                experimental + _contents([theory_covariance], "theory.covariance"),
                f"{where} and theory.covariance",
            )


def refuse_repeated_files(config: Config) -> None:
    """Refuse what would count one measurement, table, factor or uncertainty twice."""
    tables: list[str] = []
    contents: list[str] = []
    for entry in config.datasets:
        if entry.table:
            tables.append(entry.table)
            contents += _contents([entry.table], f"dataset {entry.label}")
    _refuse_twice(tables, contents, "datasets")
    for entry in config.datasets:
        # Two datasets may take different quantities from one of HEPData's files.
        where = f"dataset {entry.label}"
        _refuse_twice(entry.hepdata, _contents(entry.hepdata, where), f"{where}, `hepdata`")
        _refuse_repeats_within(entry, config.theory.covariance)


def _shareable_contents(entry: DatasetConfig) -> dict[str, list[str]]:
    where = f"dataset {entry.label}"
    return {
        "covariance": _contents([entry.covariance] if entry.covariance else [], where),
        "FK tables": _contents(entry.own_tables, where),
    }


def shared_files(config: Config) -> list[str]:
    """Warnings of files that two datasets share, which is right only at the same kinematics."""
    contents = {entry.label: _shareable_contents(entry) for entry in config.datasets}
    warnings = []
    for first, second in combinations(contents, 2):
        for kind, files in contents[first].items():
            if files and files == contents[second][kind]:
                warnings.append(f"Datasets {first} and {second} have the same {kind}.")
    return warnings


def refuse_repeated_data(datasets: Sequence[Dataset]) -> None:
    """Refuse a dataset whose points are all in another, however its file was saved."""
    points = [
        set(zip(dataset.x.tolist(), dataset.q2.tolist(), dataset.value.tolist(), strict=True))
        for dataset in datasets
    ]
    for first, second in permutations(range(len(datasets)), 2):
        if points[second] <= points[first]:
            raise InputError(
                f"the same data are given twice: every point of dataset {datasets[second].name}"
                f" is also in dataset {datasets[first].name}, with the same value"
            )
