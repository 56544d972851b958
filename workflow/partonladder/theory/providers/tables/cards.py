"""Compare the theory that grids and FK tables were made with to the config's, and each other's."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ....errors import InputError
from ...settings import Settings
from .assembly import SAME_SCALE, Header
from .description import Card

# Relative. A reference scale of 91.1876 GeV and one of 91.2 GeV give the same αs to 2e-5.
CARD_TOLERANCE = 5e-4
TARGET_MASS_TOLERANCE = 0.01  # relative


class Caution(NamedTuple):
    """What the user should know about a table, as words that follow "it was"."""

    table: Path
    words: str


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
            warnings.append(f"The table {tables[0]} was {words}.")
        else:
            warnings.append(f"The tables {', '.join(tables)} were {words}.")
    return warnings


def compare_card(path: Path, card: Card, settings: Settings) -> list[Caution]:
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


def check_card(file: Header, settings: Settings) -> list[Caution]:
    """Refuse a file of another theory than the config's."""
    card = file.description.card
    if file.q0 is None:
        # We evolve a grid and supply its αs. The order and masses of its cross section are fixed.
        fixed = replace(card, alpha_s=None, alpha_s_scale=None, unlike_ours=())
        return compare_card(file.path, fixed, settings)
    if not np.isclose(file.q0, settings.q0, rtol=SAME_SCALE):
        raise InputError(
            f"{file.path} starts from Q0 = {file.q0:g} GeV, but theory.q0 is {settings.q0:g}"
        )
    cautions = compare_card(file.path, card, settings)
    if file.is_pineappl and card.alpha_s is None:
        words = "saved without a theory card, so αs, the masses and the evolution are unchecked"
        cautions.append(Caution(file.path, words))
    return cautions


def check_one_evolution(files: Sequence[Header], others_use_ours: bool) -> None:
    """Refuse FK tables that were evolved in another way than the rest of the fit.

    The same PDFs at q0 would then mean different protons to different datasets.
    """
    by_evolution: dict[tuple[str, ...], str] = (
        {(): "the built-in theory"} if others_use_ours else {}
    )
    for file in files:
        card = file.description.card
        if not file.is_fk_table:
            by_evolution.setdefault((), str(file.path))
        elif card.alpha_s is not None:  # one without a card gets a warning instead
            by_evolution.setdefault(card.unlike_ours, str(file.path))
    if len(by_evolution) > 1:
        ways = [
            f"{source} is evolved with {' and '.join(words) or 'the exact solution of NNLO QCD'}"
            for words, source in by_evolution.items()
        ]
        raise InputError(
            f"{', but '.join(ways)}. Take every dataset from one theory, or accept the difference"
            " with theory.mix_evolutions: true"
        )
