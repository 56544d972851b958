"""Config files, read as Snakemake reads them but with mistakes named by line."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

from .errors import InputError


class _Loader(yaml.SafeLoader):  # type: ignore[misc]
    """YAML readers keep the last of two equal keys, which would drop a prior or a cut unseen."""

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node, seen = super().compose_mapping_node(anchor), set()
        for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
            if key.value in seen:
                problem = f"the key {key.value!r} is given twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(key.value)
        return node


def read_file(path: Path) -> Any:
    """One file's settings."""
    try:
        if path.suffix == ".json":
            return json.loads(path.read_bytes())
        return yaml.load(path.read_bytes(), _Loader) or {}
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        hint = ". Put quotes around a pattern that starts with *" * ("alias" in str(error))
        raise InputError(f"{path}, line {line}: {error.problem}{hint}") from error
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{path} cannot be read: {error}") from error


def _merged(base: Any, update: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(update, dict)):
        return update
    return base | {key: _merged(base.get(key), value) for key, value in update.items()}


def read_files(paths: Iterable[Path]) -> Any:
    """The first file's settings, updated by each of the others in turn."""
    merged: Any = {}
    for path in paths:
        merged = _merged(merged, read_file(path))
    return merged
