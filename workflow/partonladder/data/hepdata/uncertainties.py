"""The errors of HEPData's rows, as the uncertainties that the config says they are."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from ...config import DatasetConfig
from ...errors import InputError, unknown
from ...names import folded, match
from ..cells import check_size, column_name, read_number
from ..dataset import OWN
from ..totals import refuse_totals
from ..uncertainties import OTHER_SCALE, without_unit
from .quantity import Error, Row
from .selection import fits

# The one label that says how its errors are correlated.
STATISTICAL = re.compile(r"stat(\.|istical)?(_(error|unc\.?|uncertainty))?")
# As in `sys,3% normalization`, where the label gives the error's size and not its unit.
SIZE_IN_LABEL = re.compile(r"(?<![\w.])(\d+(\.\d+)?) ?(\\?%|pct|per ?cent)(?! ?c\.?l)")


@dataclass(frozen=True)
class Uncertainties:
    """As the fields of a `Dataset`."""

    independent: np.ndarray
    sources: list[str]
    multiplicative: np.ndarray
    shifts: np.ndarray


def _bare(label: str) -> str:
    """As a `table` would call it, without a unit."""
    name = column_name(label.replace("\\%", "%"))
    return name if SIZE_IN_LABEL.search(folded(label)) else without_unit(name)


def _kind(label: str, entry: DatasetConfig) -> str | None:
    """A name wins over a pattern."""
    if name := match(label, entry.errors):
        return entry.errors[name]
    if STATISTICAL.fullmatch(_bare(label)):
        return "uncorr"
    kinds = {kind for pattern, kind in entry.errors.items() if fits(label, pattern)}
    if len(kinds) > 1:
        raise InputError(
            f"dataset {entry.label}: patterns in `errors` make {label!r} both"
            f" {' and '.join(sorted(kinds))}"
        )
    return next(iter(kinds), None)


def _kinds(labels: Sequence[str], entry: DatasetConfig) -> dict[str, str]:
    """Of the labels that are not ignored."""
    for pattern in (*entry.errors, *entry.shared):
        if not any(fits(label, pattern) for label in labels):
            raise unknown(f"error in dataset {entry.label}:", pattern, labels)
    kinds = {label: _kind(label, entry) for label in labels}
    if unsaid := [label for label, kind in kinds.items() if kind is None]:
        example = ", ".join(f"{json.dumps(label, ensure_ascii=False)}: KIND" for label in unsaid)
        raise InputError(
            f"dataset {entry.label}: HEPData does not say how errors are correlated. Look it up in"
            f" the paper, and give `errors: {{{example}}}`. KIND is uncorr (independent), add or"
            " mult (correlated among all its points; mult scales with the prediction), or ignore"
        )
    return {label: kind for label, kind in kinds.items() if kind and kind != "ignore"}


def _by_label(rows: Sequence[Row], entry: DatasetConfig) -> dict[str, dict[int, Error]]:
    """Each error by its row, in any letter case. A row may lack a source."""
    spellings = {label: folded(label) for label in {label for row in rows for label in row.errors}}
    check_size(f"dataset {entry.label}", len(rows), len(spellings))
    labels = {key: label for label, key in sorted(spellings.items())}
    errors: dict[str, dict[int, Error]] = {labels[key]: {} for key in sorted(labels)}
    for index, row in enumerate(rows):
        for label, error in row.errors.items():
            its = errors[labels[spellings[label]]]
            if index in its:
                raise InputError(f"{row.where}: the error {label} appears twice")
            its[index] = error
    return errors


def _label_says_per_cent(label: str, sizes: np.ndarray, value: np.ndarray, where: str) -> bool:
    """Of the sizes that have no % of their own. HEPData's format makes them absolute."""
    name = column_name(label.replace("\\%", "%"))
    if stated := SIZE_IN_LABEL.search(folded(label)):
        size = float(stated[1])
        if np.allclose(np.abs(sizes), size):
            return True
        if 2 / 3 * size <= 100 * np.median(np.abs(sizes)) / np.median(np.abs(value)) <= 1.5 * size:
            return False
    elif _bare(label) != name or not OTHER_SCALE.search(name):
        return _bare(label) != name
    raise InputError(
        f"{where}: the unit of the error {label} is unclear. Errors must be absolute, under a label"
        " without a unit, or in per cent, with % after each or (%) after the label"
    )


def _sides(
    label: str, errors: Mapping[int, Error], rows: Sequence[Row], value: np.ndarray
) -> np.ndarray:
    """[row, (upwards, downwards)], in absolute units. A missing side is 0."""
    sizes = np.zeros((len(rows), 2))
    per_cent = np.zeros((len(rows), 2), bool)
    column = f"the error {label}"
    for index, error in errors.items():
        where = rows[index].where
        per_cent[index] = signs = [side.endswith("%") for side in error]
        pairs = zip(error, signs, strict=True)
        sizes[index] = [read_number(side or "0", column, where, sign) for side, sign in pairs]
    if (bare := (sizes != 0) & ~per_cent).any():
        at = bare.nonzero()[0]
        per_cent |= _label_says_per_cent(label, sizes[bare], value[at], rows[at[0]].where)
    return np.where(per_cent, sizes * value[:, None] / 100, sizes)


def _shift(plus: np.ndarray, minus: np.ndarray) -> np.ndarray:
    """Half the distance between the sides, which is the source's effect to first order.

    Early CSV files of HEPData wrote a symmetric error twice, with one sign. That is no zero.
    """
    return plus if (plus == minus).all() else (plus - minus) / 2


def _source_name(label: str, kind: str, entry: DatasetConfig) -> str:
    """As a `table` would call it, so that the two can share it."""
    name = f"{kind}_{_bare(label)}"
    is_shared = any(fits(label, pattern) for pattern in entry.shared)
    return name if is_shared else OWN + name


def uncertainties_of(rows: Sequence[Row], value: np.ndarray, entry: DatasetConfig) -> Uncertainties:
    """The likelihood is Gaussian, so an error becomes half the distance between its two sides."""
    errors = _by_label(rows, entry)
    kinds = _kinds(list(errors), entry)
    sides = {label: _sides(label, errors[label], rows, value) for label in kinds}
    widths = {label: np.abs(both).sum(axis=1) / 2 for label, both in sides.items()}
    # An ignored error may still show that a total holds one that is used.
    for label in (label for label in errors if label not in kinds):
        with suppress(InputError):
            widths[label] = np.abs(_sides(label, errors[label], rows, value)).sum(axis=1) / 2
    named = [label for label in kinds if match(label, entry.errors)]
    refuse_totals(f"dataset {entry.label}", widths, kinds, named)
    variance = np.zeros(len(rows))
    shifts = {}
    for label, kind in kinds.items():
        if kind == "uncorr":
            variance += widths[label] ** 2
        else:
            shifts[label] = _shift(*sides[label].T)
    for pattern in entry.shared:
        if not any(fits(label, pattern) for label in shifts):
            raise InputError(f"dataset {entry.label}: `shared` lists {pattern}, not add or mult")
    if not variance.all():
        raise InputError(
            f"{rows[int(variance.argmin())].where}: the independent uncertainty is zero"
        )
    names = [_source_name(label, kinds[label], entry) for label in shifts]
    if len(set(names)) < len(names):
        raise InputError(f"dataset {entry.label}: two errors' labels differ only in punctuation")
    return Uncertainties(
        independent=np.column_stack([np.sqrt(variance), np.zeros(len(rows))]),
        sources=names,
        multiplicative=np.array([kinds[label] == "mult" for label in shifts], bool),
        shifts=np.array(list(shifts.values())).reshape(-1, len(rows)).T,
    )


def unusual_sides(rows: Sequence[Row], value: np.ndarray, entry: DatasetConfig) -> list[str]:
    """Warnings of errors that a Gaussian describes badly."""
    errors = _by_label(rows, entry)
    one_sided, one_signed = [], []
    for label, kind in _kinds(list(errors), entry).items():
        if any(bool(error.plus) != bool(error.minus) for error in errors[label].values()):
            one_sided.append(label)
        plus, minus = _sides(label, errors[label], rows, value).T
        # Over all points, since single ones may well agree in sign.
        if kind != "uncorr" and plus @ minus > 0 and (plus != minus).any():
            one_signed.append(label)
    remarks = {
        "where an error has only one side it counts as half of that": one_sided,
        "where both sides of a correlated error shift the data the same way, only half their"
        " difference counts": one_signed,
    }
    return [
        f"In dataset {entry.label}, {remark}: {', '.join(labels)}."
        for remark, labels in remarks.items()
        if labels
    ]
