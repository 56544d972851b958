"""The kinds of value that a config holds, and the one spelling that each is brought to."""

import re
from collections.abc import Iterator, Mapping
from numbers import Number
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from ..errors import InputError
from ..names import folded, tidy
from .text import DEEPEST

MOST_VALUES = 100_000  # a correlation matrix of the largest model has 90,000
MOST_NAMES = 5000  # in a list of files or of columns
NOT_TEXT = re.compile("[\0\ud800-\udfff]")  # a null, or half of a surrogate pair
# The shipped forms' options whose values are built-in names.
NAMING_OPTIONS = ("flavours", "sum_rules")


def _parts(value: Any, where: str = "", depth: int = 0) -> Iterator[tuple[str, Any]]:
    """Every key and value in it, with its place."""
    if depth > DEEPEST:
        raise InputError(f"{where[:60]}: it contains itself, or is nested too deeply")
    yield where or "config", value
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from _parts(key, where, depth + 1)
            yield from _parts(item, f"{where}.{key}".lstrip("."), depth + 1)
    elif isinstance(value, list | tuple):
        for i, item in enumerate(value):
            yield from _parts(item, f"{where}[{i}]", depth + 1)


def check_plain(settings: Any) -> None:
    """Refuse what YAML or Python can hold, but a key, a path or the manifest cannot."""
    for count, (where, value) in enumerate(_parts(settings), 1):
        if count > MOST_VALUES:
            raise InputError(f"{where[:60]}: the config passes the limit of {MOST_VALUES:,} values")
        if isinstance(value, str) and NOT_TEXT.search(value):
            raise InputError(f"{where}: {value!r} holds a character that is not text")
        if not isinstance(value, Mapping | list | tuple | str | Number | None):
            kind = type(value).__name__
            raise InputError(f"{where}: YAML reads {value} as a {kind}. Put it in quotes")


def _no_flag(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("a number is needed, not true or false")
    return value


def _label(text: str) -> str:
    text = tidy(text)
    if not text or not text.isprintable() or len(text) > 100:
        raise ValueError("a name needs 1 to 100 printable characters")
    return text


def listed(value: Any) -> Any:
    """One value stands for a list of one."""
    return value if isinstance(value, list | tuple) else [value]


def _lower(value: Any) -> Any:
    """A built-in name, or each of a list, in the lower case that all of them have."""
    if isinstance(value, list | tuple):
        return [_lower(item) for item in value]
    return folded(value) if isinstance(value, str) else value


def steps(value: Any) -> Any:
    """The word auto, or a count."""
    value = _lower(value)
    if value != "auto" and (not re.fullmatch(r"\d{1,4}(\.0)?", str(value)) or not float(value)):
        raise ValueError("must be auto, or a whole number from 1 to 9999")
    return value


def form_name(text: str) -> str:
    """A shipped form's name in lower case. A user's path and class keep theirs."""
    path, colon, name = tidy(text).rpartition(":")
    return text.rpartition(":")[0] + colon + tidy(name) if ".py" in path else folded(text)


def _respelt(mapping: Mapping[Any, Any], spelling: Any) -> dict[Any, Any]:
    """With each key respelt. Two that become one are refused, since one would be dropped."""
    result = {}
    for key, value in mapping.items():
        new = spelling(key) if isinstance(key, str) else key
        if new in result:
            raise ValueError(f"{new!r} is given twice")
        result[new] = value
    return result


def tidy_keys(value: Any) -> Any:
    """For a mapping from users' own names."""
    return _respelt(value, tidy) if isinstance(value, Mapping) else value


def prior_changes(changes: dict[str, Any]) -> dict[str, Any]:
    """With each kind of prior in lower case."""
    return {
        name: _respelt(spec, folded) if isinstance(spec, Mapping) else spec
        for name, spec in tidy_keys(changes).items()
    }


def shipped_options(options: dict[str, Any]) -> dict[str, Any]:
    """A shipped form's options, whose spelling would otherwise enter its seed."""
    return {
        name: _lower(value) if name in NAMING_OPTIONS else value
        for name, value in _respelt(options, folded).items()
    }


AnyCase = BeforeValidator(_lower)
Whole = Annotated[int, BeforeValidator(_no_flag)]
Real = Annotated[float, BeforeValidator(_no_flag), AfterValidator(lambda value: value + 0.0)]
Positive = Annotated[Real, Field(gt=0)]
Fraction = Annotated[Real, Field(gt=0, lt=1)]
Name = Annotated[str, AfterValidator(_label)]
Tidy = Annotated[str, AfterValidator(tidy)]
Texts = Annotated[list[str], Field(max_length=MOST_NAMES), BeforeValidator(listed)]
FormName = Annotated[str, AfterValidator(form_name)]
