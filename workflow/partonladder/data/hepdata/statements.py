"""What a table says that it measures: in its quantity's name and unit, and in its reactions."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from statistics import median

from ...config import DatasetConfig
from ...errors import InputError
from ..cells import read_number
from .notation import CONDITION, has_a_factor, letters_and_digits, plain, split_unit
from .quantity import Quantity
from .selection import select_quantities

RATIO = "deuteron/proton"
EITHER_CHARGE = "charged lepton"
NEUTRINOS = {"neutrino", "antineutrino"}
# For each word, the targets of observables that it fits. To HEPData, N is a neutron; in LaTeX, it
# is a neutrino's isoscalar nucleon.
TARGETS = {
    "p|ep|mup|proton|h|h2|hydrogen": {"proton"},
    "d|ed|mud|d2|deut|deuteron|deuterium": {"deuteron"},
    "pb|lead|nucleus|n": {"lead"},
    "nucleon|isoscalar": {"deuteron", "lead"},
    r"neutron|fe|iron|carbon|c12|he\d?|helium|be|li|ne|al|ca|cu|ag|sn|xe|au": set(),
}
QUARKS = {"c|cq|cbar|ccbar|charm(ed)?": "charm", "b|bq|bb|bbar|bbbar|bottom|beauty": "bottom"}
KINDS = {"f2": "F2", "fl": "FL", "sig": "XS"}
OTHER_KINDS = re.compile(r"r|rl|rlt|2?x?f_?[13].*|x?g_?[12].*|a_?[12].*|asym.*|dsig.*")
HARMLESS = re.compile(r"r|red|reduced|nc|cc|em|e|mu|nu|numu|gamma|structure|function|per")
LEPTON = re.compile(
    r" *(?:(?P<neutrino>(anti)?(neutrino|nu)(bar)? ?(mu|e|tau)?(bar)?)"
    r"|electron|positron|lepton|muon|mu|ell|e)"
    r" *(?P<charge>[-+]*)"
)
HADRON = re.compile(r"(p|pbar|pp|ppbar|pi|k|d|deut|pb|au)\b")
# Every built-in observable is of order 1: at HERA's smallest x, F2 stays below 2.
ABSURD_VALUE = 10
NO_UNIT = ("", "1", "none", "dimensionless", "pernucleon")
NEUTRINO_UNIT = re.compile(r"(10|1e)38cm2(gev1?)?(per)?(nucleon)?(gev1?)?")


@dataclass(frozen=True)
class Statement:
    """One thing that a table says."""

    aspect: str  # quantity, target, lepton, current or final state
    fits: set[str]  # what an observable may have there
    words: str  # where the table says so


def _target(word: str) -> set[str] | None:
    return next((fits for words, fits in TARGETS.items() if re.fullmatch(words, word)), None)


def _quark(word: str) -> str | None:
    return next((quark for words, quark in QUARKS.items() if re.fullmatch(words, word)), None)


def _charged(signs: str) -> set[str]:
    """A muon counts as the electron or the positron of its charge."""
    leptons = {"+": {"positron"}, "-": {"electron"}}.get(signs, {"positron", "electron"})
    return leptons | {EITHER_CHARGE}


def _words(text: str) -> list[str]:
    """Without its arguments, and without the Q= of `F2(Q=DEUT)`."""
    text = re.sub(r"\(x\w*, *q[*^]*2(, *y)?\)|\w+=", " ", CONDITION.sub(" ", text))
    return re.findall(r"f2|fl|sig|[a-z]+\d*", text)


def _of_a_fraction(name: str) -> tuple[dict[str, set[str]], bool]:
    """A ratio of two targets, or a differential cross section."""
    letters = letters_and_digits(name)
    if re.fullmatch(r"(1e\w*)?d2sig\w*(dxdy|dydx)", letters):
        return {"quantity": {"XS"}, "lepton": NEUTRINOS}, True
    if re.fullmatch(r"d2sig\w*(dxdq2|dq2dx)", letters):  # a reduced one may still be called so
        return {"quantity": {"XS"}}, False
    above, _, below = (set(_words(part)) for part in plain(name).partition("/"))
    targets = [[_target(word) for word in side - set(KINDS)] for side in (above, below)]
    kinds = (above | below) & set(KINDS)
    if kinds in ({"f2"}, {"sig"}) and {"deuteron"} in targets[0] and {"proton"} in targets[1]:
        # The cross sections have the ratio of F2 only if R is the same for both.
        return {"quantity": {"F2"}, "target": {RATIO}}, kinds == {"f2"}
    return {"quantity": set()} if kinds else {}, False


def _of_the_name(name: str) -> tuple[dict[str, set[str]], bool]:
    """What it fits, by aspect, and whether every word of it was understood."""
    text = plain(name)
    if "/" in text:
        return _of_a_fraction(name)
    words = _words(text)
    kinds = [KINDS[word] for word in words if word in KINDS]
    if "name=" in text:  # as in SIG(NAME=REDUCED CROSS SECTION)
        kinds = list(set(kinds))
    head = letters_and_digits(text.partition("(")[0])
    # A sum or a difference, the interference with the Z, or x·F2.
    if len(kinds) > 1 or "z" in words or re.match(r"x ?\*", text) or OTHER_KINDS.fullmatch(head):
        return {"quantity": set()}, False
    if not kinds:
        return {}, False
    said = {"quantity": set(kinds), "target": {"proton", "deuteron", "lead"}}
    understood = True
    for word in words:
        if (target := _target(word)) is not None:
            said["target"] &= target
        elif quark := _quark(word):
            said["final state"] = {quark}
        elif not (word in KINDS or HARMLESS.fullmatch(word)):
            understood = False
    if "nc" in words:
        said["current"] = {"neutral"}
    if "cc" in words:  # a pair of charm quarks, or the charged current
        said["current or final state"] = {"charged", "charm"}
    if {"r", "red", "reduced"} & set(words) or (kinds == ["XS"] and re.search(r"[e^][-+]", text)):
        sign = re.search(r"[e^]([-+]+)", text)
        said["lepton"] = _charged(sign[1] if sign else "")
    return said, understood


def _of_a_reaction(reaction: str) -> dict[str, set[str]]:
    """From one such as `MU+ DEUT --> MU+ X`."""
    initial, _, final = re.sub(r"[_^]", "", plain(reaction)).partition("-->")
    if final and HADRON.match(initial):
        return {"lepton": set()}
    if not (final and (beam := LEPTON.match(initial) or re.match(r"gamma\*?", initial))):
        return {}
    said = {}
    if words := re.findall(r"[a-z]+\d*", initial[beam.end() :]):
        fits = _target(words[0]) or set()
        said["target"] = fits | ({RATIO} if fits & {"proton", "deuteron"} else set())
    if beam.re is not LEPTON:
        return said
    if beam["neutrino"]:
        said["lepton"] = {"antineutrino" if re.search("bar|anti", beam[0]) else "neutrino"}
    else:
        signs = {"electron": "-", "positron": "+"}.get(beam[0].strip(), beam["charge"])
        said["lepton"] = _charged(signs)
    if scattered := LEPTON.match(final):
        is_neutral = bool(beam["neutrino"]) == bool(scattered["neutrino"])
        said["current"] = {"neutral" if is_neutral else "charged"}
        tagged = set(re.findall("[a-z]+", final[scattered.end() :])) - {"x", "hadrons", "anything"}
        if tagged:  # a heavy quark may be named by a meson or a jet that it makes
            quarks = {quark for word in tagged if (quark := _quark(word))}
            said["final state"] = quarks or set(QUARKS.values())
    return said


def _stated_under(quantity: Quantity, key: str) -> list[str]:
    """The values of the qualifiers and the columns whose names fit this pattern."""
    found = []
    for name in (*quantity.qualifiers, *quantity.columns):
        if re.fullmatch(key, plain(name)):
            in_rows = (row.coordinates[name].value for row in quantity.rows)
            found += quantity.qualifiers.get(name) or list(in_rows)
    return list(dict.fromkeys(found))


def _of_reactions(reactions: Iterable[str], every_target: bool) -> Iterator[Statement]:
    """A table may merge beams, so one reaction that fits is enough. That is not so for targets."""
    said = {reaction: _of_a_reaction(reaction) for reaction in reactions}
    for aspect in ("target", "lepton", "current", "final state"):
        sets = [each[aspect] for each in said.values() if aspect in each]
        if sets and (aspect != "final state" or len(sets) == len(said)):
            combined = set.intersection if every_target and aspect == "target" else set.union
            yield Statement(aspect, combined(*sets), f"the reaction {' | '.join(said)}")


def _of_the_unit(quantity: Quantity, entry: DatasetConfig) -> Iterator[Statement]:
    """No value is converted: `F2 × 10³` may mean that it was multiplied, or that it must be."""
    bare, unit = split_unit(quantity.name)
    letters = letters_and_digits(unit)
    per_energy = "gev" in letters or letters_and_digits(bare).startswith("1e")
    if is_neutrinos := bool(NEUTRINO_UNIT.fullmatch(letters) and per_energy):
        yield Statement("lepton", NEUTRINOS, f"the unit {unit}")
    factors = _stated_under(quantity, r"scale|(scal(e|ing) )?factor|multiplier|multiplied by")
    is_scaled = has_a_factor(bare) or (has_a_factor(unit) and not is_neutrinos)
    if is_scaled or any(re.fullmatch(r"(?!1(\.0*)?$)[-+\d.e*^ ]+", plain(f)) for f in factors):
        if entry.observable or not entry.columns.value:
            advice = "Give it as a `table`" if entry.observable else _confirm("its FK table", bare)
            raise InputError(f"{quantity.path}: {quantity.name} is scaled. {advice}")
    elif not (is_neutrinos or entry.own_tables or letters in NO_UNIT):
        raise InputError(
            f"{quantity.path}: {quantity.name} has a unit, and none is converted."
            f" {entry.observable} is not in {unit}"
        )


def _confirm(prediction: str, name: str) -> str:
    return f"If {prediction} is the same, confirm it with `columns: {{value: '{name}'}}`"


def _check_quantity(quantity: Quantity, entry: DatasetConfig, expected: Mapping[str, str]) -> None:
    name = split_unit(quantity.name)[0]
    said, understood = _of_the_name(name)
    statements = list(_of_the_unit(quantity, entry))
    if not expected:
        return
    statements += [Statement(key, fits, f"the column {name}") for key, fits in said.items()]
    if reactions := _stated_under(quantity, r"(re|reaction|process)(\(.*)?"):
        statements += _of_reactions(reactions, every_target=len(said.get("target", ())) != 1)
    else:  # the keywords are those of all the table's quantities
        statements += _of_reactions(quantity.keyword_reactions, every_target=False)
    for target in _stated_under(quantity, "target"):
        for fits in map(_target, _words(plain(target))):
            if fits is not None and expected["target"] != RATIO:
                statements.append(Statement("target", fits, f"the target {target}"))
    for statement in statements:
        if not any(expected[aspect] in statement.fits for aspect in statement.aspect.split(" or ")):
            raise InputError(
                f"{quantity.path}: {statement.words} does not have the {statement.aspect} of"
                f" {entry.observable}, which is the `observable` of dataset {entry.label}"
            )
    values = [read_number(row.value, "the value", row.where) for row in quantity.rows]
    if (typical := median(values)) > ABSURD_VALUE and not entry.fk:
        raise InputError(
            f"{quantity.path}: {name} is typically {typical:g}, so it is scaled, or is not"
            f" {entry.observable}. Give it as a `table`"
        )
    is_tagged = any("final state" in statement.aspect for statement in statements)
    is_clear = understood and (is_tagged or expected["final state"] == "inclusive")
    if not (is_clear or entry.columns.value or entry.fk):
        raise InputError(
            f"{quantity.path} does not say that {name} is {entry.observable}."
            f" {_confirm('it', name)}"
        )


def check_statements(entry: DatasetConfig, expected: Mapping[str, str]) -> None:
    """Refuse a table that measures something else. Only the theory knows what is `expected`.

    That has each aspect of the dataset's observable, or is empty if only an FK table knows them.
    """
    for quantity in select_quantities(entry):
        _check_quantity(quantity, entry, expected)
