"""Users' text files: one way to decode them, and what any YAML must pass before it is loaded."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from ..errors import InputError

DEEPEST = 30  # levels of lists and mappings
# What to do about the parser's complaints that have these words.
HINTS = {
    "alias": ". Put quotes around a pattern that starts with *",
    "any token": ". Indent with spaces, not tabs, and quote text that starts with %, @ or `",
}


def text_lines(path: Path, largest_mb: float) -> Iterator[str]:
    """Without their endings, whichever system wrote them."""
    if path.stat().st_size > largest_mb * 1e6:
        raise InputError(f"{path} is larger than the limit of {largest_mb:g} MB")
    try:
        with path.open(encoding="utf-8-sig") as file:
            yield from (line.removesuffix("\n") for line in file)
    except UnicodeDecodeError as error:
        raise InputError(
            f"{path} cannot be read: its byte {error.object[error.start]:#04x} is not UTF-8 text."
            " Save it as UTF-8"
        ) from None


@dataclass(slots=True)
class _Open:
    """A list or a mapping whose end has not come yet."""

    anchor: str | None
    is_mapping: bool
    values_before: int
    characters_before: int
    children: int = 0  # a mapping's keys and values alternate
    keys: set[str] = field(default_factory=set)


def _fault(text: str, most_values: int, most_characters: float) -> tuple[int, str] | None:
    """The first fault, and its line from 0. An alias counts as all that it stands for."""
    values = characters = 0
    anchored: dict[str | None, tuple[int, int]] = {}  # the values and characters of each anchor
    stack = [_Open(None, False, 0, 0)]
    for event in yaml.parse(text, yaml.CBaseLoader):
        line = event.start_mark.line
        parent = stack[-1]
        if isinstance(event, yaml.ScalarEvent):
            if parent.is_mapping and parent.children % 2 == 0:
                if event.value in parent.keys:
                    return line, f"the key {event.value!r} is given twice"
                parent.keys.add(event.value)
            size = anchored[event.anchor] = 1, len(event.value)
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor in (each.anchor for each in stack):
                return line, f"*{event.anchor} contains itself"
            size = anchored.get(event.anchor, (1, 0))  # the loader reports an unknown one
        elif isinstance(event, yaml.CollectionStartEvent):
            if len(stack) > DEEPEST:
                return line, f"it is nested deeper than the limit of {DEEPEST} levels"
            is_mapping = isinstance(event, yaml.MappingStartEvent)
            stack.append(_Open(event.anchor, is_mapping, values, characters))
            size = 1, 0
        elif isinstance(event, yaml.CollectionEndEvent):
            ended = stack.pop()
            held = values - ended.values_before, characters - ended.characters_before
            anchored[ended.anchor] = held
            continue
        else:
            continue
        parent.children += 1
        values += size[0]
        characters += size[1]
        if values > most_values or characters > most_characters:
            limits = f"{most_values:,} values or {most_characters / 1e6:g} MB"
            return line, f"with any aliases written out, it passes the limit of {limits}"
    return None


def check_yaml(source: str | Path, text: str, most_values: int, largest_mb: float) -> None:
    """Refuse what a loader would take in silence, or would never finish.

    Loaders keep the last of two equal keys, and ten lines of aliases can stand for 10⁹ values.
    """
    try:
        fault = _fault(text, most_values, largest_mb * 1e6)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        hint = next((hint for word, hint in HINTS.items() if word in str(error)), "")
        fault = mark.line if mark else 0, f"{error.problem}{hint}"
    except yaml.YAMLError as error:
        raise InputError(f"{source} cannot be read as YAML: {error}") from error
    if fault:
        raise InputError(f"{source}, line {fault[0] + 1}: {fault[1]}")
