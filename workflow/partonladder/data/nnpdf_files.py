"""nnpdf-data's YAML files, read with libyaml. Its own reader takes minutes over them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from ..errors import InputError


@contextmanager
def _named_if_faulty(path: Path) -> Iterator[None]:
    try:
        yield
    except yaml.YAMLError as error:
        reason = " ".join(str(error).replace('in "<byte string>",', "at").split())
        raise InputError(f"nnpdf-data's own file {path} is not valid YAML: {reason}") from error


def read_yaml(path: Path) -> Any:
    """A small file."""
    with _named_if_faulty(path):
        return yaml.load(path.read_bytes(), yaml.CSafeLoader)


def read_kinematics(path: Path) -> dict[str, np.ndarray]:
    """Each variable at the middle of the points' bins."""

    def middle(edges: dict[str, Any]) -> float:
        if edges.get("mid") is None:
            return (float(edges["min"]) + float(edges["max"])) / 2
        return float(edges["mid"])

    bins = read_yaml(path)["bins"]
    return {name: np.array([middle(point[name]) for point in bins]) for name in bins[0]}


def _contents(events: Iterator[yaml.Event]) -> Iterator[Any]:
    """The items up to the end of the present list or mapping, with every scalar as text."""
    for event in events:
        if isinstance(event, yaml.ScalarEvent):
            yield event.value
        elif isinstance(event, yaml.SequenceStartEvent):
            yield list(_contents(events))
        elif isinstance(event, yaml.MappingStartEvent):
            items = list(_contents(events))
            yield dict(zip(items[::2], items[1::2], strict=True))
        elif isinstance(event, yaml.CollectionEndEvent):
            return


def read_uncertainties(path: Path) -> tuple[list[dict[str, str]], np.ndarray]:
    """The definitions, and the sizes [point, uncertainty].

    One file has 20 MB, and `yaml.load` takes several times as long as the parser's events do.
    """
    with _named_if_faulty(path):
        (file,) = _contents(yaml.parse(path.read_bytes(), yaml.CBaseLoader))
    columns = list(file["bins"][0])
    sizes = np.array([[point[column] for column in columns] for point in file["bins"]], float)
    return list(file["definitions"].values()), sizes
