"""The errors of HEPData's rows, as the uncertainties that the config says they are."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...config import DatasetConfig
from ...errors import InputError, unknown
from ...names import folded, match
from ..dataset import OWN
from ..header import column_name
from ..spreadsheet import read_number
from .quantity import Error, Row
from .selection import fits

# The one label that says how its errors are correlated.
STATISTICAL = re.compile(r"stat(\.|istical)?( (error|unc\.?|uncertainty))?")
TOTAL = re.compile(r"tot(al)?( (error|unc\.?|uncertainty))?")


@dataclass(frozen=True)
class Uncertainties:
    """As the fields of a `Dataset`."""

    independent: np.ndarray
    sources: list[str]
    multiplicative: np.ndarray
    shifts: np.ndarray


def _kind(label: str, entry: DatasetConfig) -> str | None:
    """A name wins over a pattern."""
    if name := match(label, entry.errors):
        return entry.errors[name]
    if STATISTICAL.fullmatch(folded(label)):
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
    used = {label: kind for label, kind in kinds.items() if kind and kind != "ignore"}
    totals = [label for label in used if TOTAL.fullmatch(folded(label))]
    if totals and len(used) > 1:
        raise InputError(
            f"dataset {entry.label}: the error {totals[0]!r} would count the others twice. In"
            " `errors`, ignore either it or them"
        )
    return used


def _sides(label: str, row: Row, value: float) -> list[float]:
    """Upwards and downwards, in absolute units. A row may lack a source, or one side of it."""
    errors = [error for name, error in row.errors.items() if folded(name) == folded(label)]
    if len(errors) > 1:
        raise InputError(f"{row.where}: the error {label} appears twice")
    (error,) = errors or [Error("", "")]
    sides = []
    for text in (error.plus, error.minus):
        per_cent = text.endswith("%")
        size = read_number(text or "0", f"the error {label}", row.where, per_cent)
        sides.append(size * value / 100 if per_cent else size)
    return sides


def _source_name(label: str, kind: str, entry: DatasetConfig) -> str:
    """As a `table` would call it, so that the two can share it."""
    name = f"{kind}_{column_name(label)}"
    is_shared = any(fits(label, pattern) for pattern in entry.shared)
    return name if is_shared else OWN + name


def uncertainties_of(rows: Sequence[Row], value: np.ndarray, entry: DatasetConfig) -> Uncertainties:
    """The likelihood is Gaussian, so an error becomes half the distance between its two sides."""
    labels = {folded(label): label for row in rows for label in row.errors}
    kinds = _kinds([labels[key] for key in sorted(labels)], entry)
    variance = np.zeros(len(rows))
    shifts = {}
    for label, kind in kinds.items():
        plus, minus = np.transpose(
            [_sides(label, *point) for point in zip(rows, value, strict=True)]
        )
        if kind == "uncorr":
            variance += ((np.abs(plus) + np.abs(minus)) / 2) ** 2
            continue
        if plus @ minus > 0:  # over all points, since single ones may well agree in sign
            worst = rows[int(np.argmax(plus * minus))]
            raise InputError(
                f"{worst.where}: both sides of the error {label} shift the"
                " data the same way, so they give no correlated shift. Give each its sign"
            )
        shifts[label] = (plus - minus) / 2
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
