"""Compare grids and FK tables, and what they say about themselves, with their dataset."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ....config import DatasetConfig
from ....data.dataset import Dataset
from ....data.nnpdf import is_hadronic
from ....errors import InputError
from ...fk import Block
from ...observables import Operation
from ...reactions import LEAD, Reaction, find_reaction
from .assembly import Assembly, Header, listed
from .cards import Caution
from .description import TARGETS, Description

KINEMATIC_TOLERANCE = 5e-3  # relative: what rounding to three digits can do
SHARE_TOLERANCE = 0.01  # of the protons in a target
AXIS_NAMES = {"x": "x", "q2": "Q²", "y": "y"}
# The currents that a table may have. Where photon exchange is measured, the Z adds very little.
ALLOWED_CURRENTS = {"EM": ("EM", "NC"), "NC": ("NC",), "CC": ("CC",)}


def check_filled(dataset: Dataset, files: Sequence[Header], fraction: Sequence[Block]) -> None:
    """Refuse a numerator or a denominator that vanishes at a point that passes the cuts."""
    for block in fraction:
        filled = block.weights.any(axis=tuple(range(1, block.weights.ndim)))
        if not filled.all():
            raise InputError(
                f"{listed(files)}: the prediction is zero for every PDF at"
                f" {dataset.point_names()[filled.argmin()]} of dataset {dataset.name}. Its bin is"
                " empty, or a C-factor is zero there"
            )


def check_bins(path: Path, bins: dict[str, np.ndarray], dataset: Dataset, first: int) -> None:
    """Each kept point must lie in its bin. The table starts at the uncut point `first`."""
    reaction = find_reaction(dataset.observable)
    may_depend_on_y = reaction is None or reaction.needs_y
    compare_y = may_depend_on_y and (dataset.y > 0).all()
    axes = [axis for axis in AXIS_NAMES if axis in bins and (axis != "y" or compare_y)]
    if not axes:
        return
    limits = np.stack([bins[axis] for axis in axes], axis=1)  # [bin, axis, (lower, upper)]
    lower = limits[..., 0] * (1 - KINEMATIC_TOLERANCE)
    upper = limits[..., 1] * (1 + KINEMATIC_TOLERANCE)
    bin_of_point = np.flatnonzero(dataset.kept) - first
    in_this_table = (bin_of_point >= 0) & (bin_of_point < len(limits))
    rows = bin_of_point[in_this_table]
    points = np.column_stack([getattr(dataset, axis)[in_this_table] for axis in axes])
    inside = ((points >= lower[rows]) & (points <= upper[rows])).all(axis=1)
    if inside.all():
        return

    def spelled(values: np.ndarray) -> str:
        pairs = zip(axes, values, strict=True)
        return ", ".join(f"{AXIS_NAMES[axis]} = {value:g}" for axis, value in pairs)

    wrong = int(np.argmin(inside))
    point = points[wrong]
    row = rows[wrong]
    matching_bins = ((point >= lower) & (point <= upper)).all(axis=1)
    hint = ""
    if matching_bins.any():
        hint = f" Bin {matching_bins.argmax() + 1} matches it: is the order of the rows the same?"
    raise InputError(
        f"{path}: its bins are not the points of dataset {dataset.name}. Bin {row + 1} has"
        f" {spelled(limits[row].mean(axis=1))}, but point {row + first + 1} has"
        f" {spelled(point)}; {(~inside).sum()} of {len(inside)} points differ.{hint}"
    )


def _check_target(
    terms: Sequence[Header], label: str, reaction: Reaction, denominator: bool
) -> list[Caution]:
    """The tables in `terms` are added, so their mean target counts."""
    shares = [term.description.protons for term in terms if term.description.protons is not None]
    if len(shares) < len(terms):
        return []
    found = float(np.mean(shares))
    needed = reaction.targets[-1 if denominator else 0]
    if abs(found - needed.protons) <= SHARE_TOLERANCE:
        return []
    if needed == LEAD and abs(found - TARGETS["isoscalar"]) <= SHARE_TOLERANCE:
        words = "made for an isoscalar target; lead's extra neutrons need a C-factor"
        return [Caution(terms[0].path, words)]
    role = ""
    if reaction.operation is Operation.RATIO:
        role = f"the {'denominator' if denominator else 'numerator'} of "
    raise InputError(
        f"{listed(terms)}: the target is {' + '.join(str(t.description.target) for t in terms)},"
        f" but that of {role}dataset {label} is {needed.name}"
    )


def _check_reaction(
    path: Path, table: Description, label: str, reaction: Reaction, is_term: bool
) -> None:
    """The table's lepton, current and observable must be those that were measured."""
    needs = f"but dataset {label} measures {reaction.name}"
    if reaction.lepton and table.projectile not in (None, reaction.lepton):
        raise InputError(f"{path}: the projectile is {table.projectile}, {needs}")
    if table.current not in (None, *ALLOWED_CURRENTS[reaction.current]):
        raise InputError(f"{path}: the current is {table.current}, {needs}")
    if is_term:  # one term of a sum may be any structure function
        return
    for name in table.observables:
        quark = next((quark for quark in ("charm", "bottom", "top") if name.endswith(quark)), None)
        if quark != reaction.quark or not name.startswith(reaction.quantity):
            raise InputError(f"{path}: the observable is {name}, {needs}")


def _check_kind(entry: DatasetConfig, file: Header) -> None:
    if entry.fk and not (file.is_fk_table and file.hadrons == 1):
        kind = "a hadronic table, with two PDFs" if file.is_fk_table else "a grid"
        raise InputError(
            f"{file.path} is {kind}, and `fk` takes only deep-inelastic FK tables. Give a"
            " hadronic one as `grid`, or else by its name in theory.tables"
        )
    needed = 2 if entry.grid or (entry.nnpdf and is_hadronic(entry.nnpdf)) else 1
    if file.hadrons != needed:
        raise InputError(
            f"{file.path} acts on {file.hadrons} PDF(s), but dataset {entry.label} needs {needed}"
        )


def _check_operation(label: str, reaction: Reaction, operation: Operation) -> None:
    if operation is reaction.operation:
        return
    if reaction.operation is Operation.RATIO:
        raise InputError(f"dataset {label} is a ratio, so `fk` needs an `fk_denominator`")
    raise InputError(
        f"dataset {label} measures {reaction.name}, which is not a ratio: remove `fk_denominator`"
    )


def check_measurement(entry: DatasetConfig, assembly: Assembly) -> list[Caution]:
    """Refuse tables of something else than what the dataset says that it measures."""
    for file in assembly.files:
        _check_kind(entry, file)
    reaction = find_reaction(entry.nnpdf or entry.observable or "")
    if reaction is None:
        return []
    _check_operation(entry.label, reaction, assembly.operation)
    cautions = []
    for place, operand in enumerate(assembly.operands):
        files = [part.file for part in operand.parts]
        is_sum = operand.added and len(files) > 1
        for terms in [files] if is_sum else [[file] for file in files]:
            cautions += _check_target(terms, entry.label, reaction, denominator=place == 1)
        for file in files:
            _check_reaction(file.path, file.description, entry.label, reaction, is_term=is_sum)
    return cautions
