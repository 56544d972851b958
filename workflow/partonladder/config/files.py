"""Config files and `--config`, read as YAML 1.2 and with each mistake named by its line."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, MappingNode, Node, ScalarNode, SequenceNode
from ruamel.yaml.error import MarkedYAMLError

from ..errors import InputError
from .overlay import overlaid
from .text import HINTS, check_yaml, text_lines
from .values import MOST_VALUES, check_plain

LARGEST_FILE_MB = 2
TAG = "tag:yaml.org,2002:"
# The keys whose values are the user's own names, even if they look like numbers.
NAMING_KEYS = ("name", "family", "model", "theory", "experiment", "prefix")
# Snakemake reads YAML 1.1, where 0400 is 256, 1:30 is 90, and no is false. A workflow that loads
# ours as a module hands us what Snakemake made of them.
OCTAL_OR_BASE_60 = re.compile(r"[-+]?(0+[1-7][0-7_]+|[1-9][\d_]*(:[0-5]?\d)+(\.\d*)?)")
YES_OR_NO = ("yes", "no", "on", "off")


def _settle_scalar(node: ScalarNode, is_name: bool, in_options: bool) -> None:
    if node.style:  # it is in quotes
        return
    problem = ""
    if (is_name and node.tag != TAG + "null") or node.tag == TAG + "timestamp":
        node.tag = TAG + "str"
    elif OCTAL_OR_BASE_60.fullmatch(node.value):
        problem = "Write a number without a leading 0 or a colon, or put text in quotes"
    elif in_options and node.value.lower() in YES_OR_NO:  # only the form knows which it wants
        problem = "Write true or false, or put text in quotes"
    if problem:
        problem = f"{node.value} has two meanings in YAML. {problem}"
        raise MarkedYAMLError(problem=problem, problem_mark=node.start_mark)


def _settle(node: Node, is_name: bool = False, above: tuple[str, ...] = ()) -> None:
    """Keep keys and names as they were typed, and refuse a value that has two readings."""
    in_options = "options" in above
    if isinstance(node, ScalarNode):
        _settle_scalar(node, is_name, in_options)
    elif isinstance(node, SequenceNode):
        for item in node.value:
            _settle(item, is_name, above)
    elif isinstance(node, MappingNode):
        for key, value in node.value:
            if isinstance(key, ScalarNode) and key.tag != TAG + "merge" and not in_options:
                key.tag = TAG + "str"
            is_name = key.value in NAMING_KEYS or "qualifiers" in above
            _settle(value, is_name and not in_options, (*above, key.value))


def _from_yaml(source: str | Path, text: str) -> Any:
    check_yaml(source, text, MOST_VALUES, LARGEST_FILE_MB)
    reader = YAML(typ="safe", pure=True)
    try:
        root = reader.compose(text)
        _settle(root)
        return root and reader.constructor.construct_document(root)
    except MarkedYAMLError as error:
        hint = HINTS["alias"] * ("alias" in error.problem)
        line = error.problem_mark.line + 1
        raise InputError(f"{source}, line {line}: {error.problem}{hint}") from error
    except Exception as error:  # a tag such as !!bool on a wrong value raises anything
        raise InputError(f"{source} cannot be read: {error}") from error


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    ((key, count),) = Counter(key for key, _ in pairs).most_common(1) or [("", 0)]
    if count > 1:
        raise ValueError(f"the key {key!r} is given twice")
    return dict(pairs)


def _from_json(path: Path, text: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_unique)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} cannot be read: {error}") from error


def read_file(path: Path) -> dict[str, Any]:
    """One file's settings."""
    text = "\n".join(text_lines(path, LARGEST_FILE_MB))
    settings = _from_json(path, text) if path.suffix == ".json" else _from_yaml(path, text)
    if not isinstance(settings, dict):
        found = "is empty" if settings is None else "does not hold keys at its top level"
        raise InputError(f"{path} {found}. A config has lines such as `seed: 1`")
    check_plain(settings)
    return settings


def read_assignment(assignment: str) -> dict[str, Any]:
    """One `key=value` of `--config`. Snakemake would leave every nested value as text."""
    key, _, value = assignment.partition("=")
    unquoted = value.strip("'\"")  # as Snakemake does
    return dict(_from_yaml(f"--config {key}", f"{json.dumps(key)}: {unquoted}"))


def read_files(paths: Iterable[Path], assignments: Iterable[str] = ()) -> dict[str, Any]:
    """The first file's settings, changed by each of the others in turn, and then by `--config`."""
    settings: dict[str, Any] = {}
    for overlay in (*map(read_file, paths), *map(read_assignment, assignments)):
        settings = overlaid(settings, overlay)
    return settings
