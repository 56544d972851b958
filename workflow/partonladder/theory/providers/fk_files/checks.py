"""Compare FK tables, and what they say about themselves, with their dataset and the config."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ....data.dataset import Dataset
from ....errors import InputError
from ...fk import Table
from ...observables import Operation
from ...reactions import LEAD, Reaction, find_reaction
from ...settings import Settings
from ..interface import Request
from .description import TARGETS, Card, Description
from .formats import read_described, read_table

KINEMATIC_TOLERANCE = 5e-3  # relative: what rounding to three digits can do
# Relative. A reference scale of 91.1876 GeV and one of 91.2 GeV give the same αs to 2e-5.
CARD_TOLERANCE = 5e-4
TARGET_MASS_TOLERANCE = 0.01  # relative
SHARE_TOLERANCE = 0.01  # of the protons in a target
AXIS_NAMES = {"x": "x", "q2": "Q²", "y": "y"}
# The currents that a table may have. Where photon exchange is measured, the Z adds very little.
ALLOWED_CURRENTS = {"EM": ("EM", "NC"), "NC": ("NC",), "CC": ("CC",)}


class Caution(NamedTuple):
    """What the user should know about a table, as words that follow "it was"."""

    table: Path
    words: str


def _listed(paths: Sequence[Path]) -> str:
    return ", ".join(str(path) for path in paths)


def check_operation(request: Request) -> None:
    """There must be a denominator if the data are a ratio, and none if they are known not to be."""
    entry = request.entry
    reaction = find_reaction(request.dataset.observable)
    if reaction is None:
        return
    is_ratio = reaction.operation is Operation.RATIO
    if is_ratio and not entry.fk_denominator:
        raise InputError(f"dataset {entry.label} is a ratio, so `fk` needs an `fk_denominator`")
    if entry.fk_denominator and not is_ratio:
        raise InputError(
            f"dataset {entry.label} measures {reaction.name}, which is not a ratio:"
            " remove `fk_denominator`"
        )


def check_bin_count(
    dataset: Dataset, paths: Sequence[Path], tables: Sequence[Table], add: bool
) -> None:
    """Each point before cuts needs a bin: in every table if they are added, or else in one."""
    counts = [len(table.weights) for table in tables]
    totals = set(counts) if add else {sum(counts)}
    if totals != {len(dataset.kept)}:
        raise InputError(
            f"{_listed(paths)}: {' + '.join(map(str, counts))} bins, but dataset"
            f" {dataset.name} has {len(dataset.kept)} points before cuts"
        )


def check_filled(dataset: Dataset, paths: Sequence[Path], weights: np.ndarray) -> None:
    """Refuse an empty bin at a point that passes the cuts."""
    filled = weights.any(axis=(1, 2))
    if not filled.all():
        raise InputError(
            f"{_listed(paths)}: the prediction is zero for every PDF at"
            f" {dataset.point_names()[filled.argmin()]} of dataset {dataset.name}"
        )


def check_card(path: Path, card: Card, settings: Settings) -> list[Caution]:
    """The config's theory evolves the bands and the exported sets, so it must be the table's."""
    stated = [
        ("αs", card.alpha_s, "theory.alpha_s", settings.alpha_s),
        ("αs given at Q", card.alpha_s_scale, "theory.alpha_s_scale", settings.alpha_s_scale),
        ("a number of flavours", card.max_flavours, "theory.max_flavours", settings.max_flavours),
    ]
    quarks = ("charm", "bottom", "top")
    for quark, theirs, ours in zip(quarks, card.masses, settings.masses, strict=False):
        stated.append((f"a {quark} mass", theirs, "the one in theory.masses", ours))
    mismatches = [
        f"{quantity} = {theirs:g}, but {key} is {ours:g}"
        for quantity, theirs, key, ours in stated
        if theirs is not None and not np.isclose(theirs, ours, rtol=CARD_TOLERANCE)
    ]
    if card.mass_scheme not in (None, "pole"):
        mismatches.append(f"{card.mass_scheme} masses, but theory.masses are pole masses")
    if card.order not in (None, order := settings.order.upper()):
        mismatches.append(f"the order {card.order}, but PDFs are evolved and exported at {order}")
    if mismatches:
        raise InputError(f"{path} was made with {'; and with '.join(mismatches)}")

    differences = []
    if card.unlike_ours:
        differences.append(
            f"evolved with {' and '.join(card.unlike_ours)}, unlike the built-in theory, the bands"
            " above Q0 and the exported sets, which use the exact solution of NNLO QCD"
        )
    mass = card.target_mass
    if mass is not None and not np.isclose(mass, settings.target_mass, rtol=TARGET_MASS_TOLERANCE):
        differences.append(
            f"made with a target mass of {mass:g} GeV, but theory.target_mass is"
            f" {settings.target_mass:g}"
        )
    return [Caution(path, words) for words in differences]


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
    paths: Sequence[Path],
    terms: Sequence[Description],
    label: str,
    reaction: Reaction,
    denominator: bool,
) -> list[Caution]:
    """The tables in `terms` are added, so their mean target counts."""
    shares = [term.protons for term in terms if term.protons is not None]
    if len(shares) < len(terms):
        return []
    found = float(np.mean(shares))
    needed = reaction.targets[-1 if denominator else 0]
    if abs(found - needed.protons) <= SHARE_TOLERANCE:
        return []
    if needed == LEAD and abs(found - TARGETS["isoscalar"]) <= SHARE_TOLERANCE:
        words = "made for an isoscalar target; lead's extra neutrons need a C-factor"
        return [Caution(paths[0], words)]
    role = ""
    if reaction.operation is Operation.RATIO:
        role = f"the {'denominator' if denominator else 'numerator'} of "
    raise InputError(
        f"{_listed(paths)}: the target is {' + '.join(str(term.target) for term in terms)},"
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


def check_tables(
    dataset: Dataset,
    paths: Sequence[Path],
    settings: Settings,
    add: bool = False,
    denominator: bool = False,
) -> list[Caution]:
    """Refuse tables that are not this dataset's, or not this theory's. Returns any warnings."""
    reaction = find_reaction(dataset.observable)
    is_sum = add and len(paths) > 1
    cautions: list[Caution] = []
    descriptions = []
    first_point = 0
    for path in paths:
        table, description = read_described(path, settings.q0)
        descriptions.append(description)
        if reaction and not is_sum:
            cautions += _check_target([path], [description], dataset.name, reaction, denominator)
        if reaction:
            _check_reaction(path, description, dataset.name, reaction, is_term=is_sum)
        check_bins(path, description.bins, dataset, first_point)
        cautions += check_card(path, description.card, settings)
        if not add:
            first_point += len(table.weights)
    if reaction and is_sum:
        cautions += _check_target(paths, descriptions, dataset.name, reaction, denominator)
    return cautions


def _cautions(request: Request, settings: Settings) -> list[Caution]:
    entry = request.entry
    check_operation(request)
    add = entry.fk_combine == "add"
    cautions = []
    for names, denominator in ((entry.fk, False), (entry.fk_denominator, True)):
        if not names:
            continue
        paths = [Path(name) for name in names]
        # First, since with a wrong number of bins every other comparison would mislead.
        tables = [read_table(path, settings.q0) for path in paths]
        check_bin_count(request.dataset, paths, tables, add)
        cautions += check_tables(request.dataset, paths, settings, add, denominator)
    return cautions


def review_tables(requests: Sequence[Request], settings: Settings) -> list[str]:
    """Refuse any table that does not fit, and return the warnings."""
    return warnings_of([each for request in requests for each in _cautions(request, settings)])


def warnings_of(cautions: Sequence[Caution]) -> list[str]:
    """Tables that share a caution get one warning."""
    tables_by_words: dict[str, list[str]] = {}
    for caution in cautions:
        tables = tables_by_words.setdefault(caution.words, [])
        if caution.table.name not in tables:
            tables.append(caution.table.name)
    warnings = []
    for words, tables in tables_by_words.items():
        if len(tables) == 1:
            warnings.append(f"The FK table {tables[0]} was {words}.")
        else:
            warnings.append(f"The FK tables {', '.join(tables)} were {words}.")
    return warnings
