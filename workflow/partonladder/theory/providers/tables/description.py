"""What a grid or an FK table says about itself: its bins, its reaction and its theory card."""

import ast
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ....names import choose, folded

ORDERS = ("LO", "NLO", "NNLO", "N3LO")
PROJECTILES = ("electron", "positron", "neutrino", "antineutrino")
# The share of protons in each target that yadism names (its `update_target`), and in a deuteron.
TARGETS = {
    "proton": 1.0,
    "neutron": 0.0,
    "isoscalar": 0.5,
    "deuteron": 0.5,
    "neon": 0.5,
    "marble": 0.5,
    "iron": 23.403 / 49.618,  # yadism's Z and A, not those of pure iron
    "lead": 82 / 208,
}
# The values of ModEv in NNPDF's theory cards, as eko reads them.
SOLUTIONS = {"EXA": "exact", "EXP": "expanded", "TRN": "truncated"}
TOP_MASS = 172.5  # GeV, for a table that states none
AXES = {"x": "x", "q2": "q2", "q^2": "q2", "y": "y"}
# What a card or an attribute of the wrong type or shape raises when it is taken apart.
MALFORMED = (ArithmeticError, AttributeError, LookupError, SyntaxError, TypeError, ValueError)


@dataclass(frozen=True)
class Card:
    """The theory that a table was made with. None stands for what it does not say."""

    alpha_s: float | None = None
    alpha_s_scale: float | None = None
    masses: tuple[float, ...] = ()  # charm, bottom and, if it is ever active, top
    mass_scheme: str | None = None
    order: str | None = None
    grid_order: str | None = None  # that of the grid that an FK table was evolved from
    theory_id: int | None = None  # NNPDF's number for the theory
    target_mass: float | None = None
    max_flavours: int | None = None  # 5 or 6, if it may reach above the top mass
    unlike_ours: tuple[str, ...] = ()  # how its evolution differs in kind from hoppet's


@dataclass(frozen=True)
class Description:
    """None, or nothing, stands for what the table does not say."""

    bins: dict[str, np.ndarray] = field(default_factory=dict)  # x, q2, y: [bin, (lower, upper)]
    target: str | None = None
    protons: float | None = None  # their share in the target
    projectile: str | None = None
    current: str | None = None  # EM, NC or CC
    observables: tuple[str, ...] = ()  # yadism's names, such as F2_total or XSHERANC
    card: Card = Card()
    axes: tuple[tuple[str, np.ndarray], ...] = ()  # any label, and [bin, (lower, upper)]


def _entry(metadata: Mapping[str, str], key: str) -> dict[str, Any]:
    """A card in the metadata. It is JSON, or in older tables a Python dict as it prints."""
    text = metadata.get(key, "{}")
    try:
        return dict(json.loads(text))
    except json.JSONDecodeError:
        return dict(ast.literal_eval(text))


def _eko_in_nnpdf_keys(metadata: Mapping[str, str]) -> dict[str, Any]:
    """The cards that eko evolved the table with, under the keys of NNPDF's theory card."""
    theory = _entry(metadata, "eko_theory_card")
    if not theory:
        return {}
    couplings = theory["couplings"]
    heavy = theory["heavy"]
    qcd_order, qed_order = theory["order"]  # eko counts LO as 1
    keys = {
        "PTO": qcd_order - 1,
        "QED": qed_order,
        "alphas": couplings["alphas"],
        "Qref": couplings["ref"][0] if "ref" in couplings else couplings["scale"],
        "HQ": heavy["masses_scheme"],
        "XIF": theory["xif"],
    }
    for quark, (mass, _), ratio in zip(
        "cbt", heavy["masses"], heavy["matching_ratios"], strict=True
    ):
        keys |= {f"m{quark}": mass, f"k{quark}Thr": ratio}
    method = _entry(metadata, "eko_operator_card").get("configs", {}).get("evolution_method")
    if method:
        keys["ModEv"] = "EXA" if method == "iterate-exact" else method
    return keys


def _optional(value: Any) -> float | None:
    return None if value is None else float(value)


def _unlike_ours(card: Mapping[str, Any]) -> tuple[str, ...]:
    """Words for each way in which a card's evolution differs from hoppet's as we set it up."""
    solution = SOLUTIONS.get(card.get("ModEv", "EXA"), card.get("ModEv"))
    differences = {
        f"the {solution} solution": solution != "exact",
        "QED corrections": card.get("QED"),
        "small-x resummation": card.get("SxRes"),
        "varied scales": any(card.get(key, 1) != 1 for key in ("XIF", "XIR")),
        "thresholds away from the masses": any(card.get(f"k{q}Thr", 1) != 1 for q in "cb"),
        "fewer than five flavours": card.get("MaxNfPdf", 5) < 5,
    }
    return tuple(words for words, differs in differences.items() if differs)


def _max_flavours(card: Mapping[str, Any], bins: Mapping[str, np.ndarray]) -> int | None:
    """Five flavours and six are the same below the top mass."""
    if "q2" in bins and bins["q2"].max() < card.get("mt", TOP_MASS) ** 2:
        return None
    if card.get("ktThr") == np.inf:  # eko's way to leave top out
        return 5
    return card["MaxNfPdf"] if card.get("MaxNfPdf") in (5, 6) else None


def _order(card: Mapping[str, Any]) -> str | None:
    return ORDERS[card["PTO"]] if "PTO" in card else None


def _nnpdf_card(
    card: Mapping[str, Any], of_grid: Mapping[str, Any], bins: Mapping[str, np.ndarray]
) -> Card:
    """From theory cards in NNPDF's keys."""
    quarks = "cbt" if card.get("MaxNfPdf", 6) >= 6 else "cb"
    masses = [card.get(f"m{quark}") for quark in quarks]
    target_mass = None
    if card.get("TMC") == 0:  # no target-mass corrections
        target_mass = 0.0
    elif card.get("TMC"):
        target_mass = _optional(card.get("MP"))
    return Card(
        alpha_s=_optional(card.get("alphas")),
        alpha_s_scale=_optional(card.get("Qref")),
        masses=() if None in masses else tuple(float(str(mass)) for mass in masses),
        mass_scheme=card["HQ"].lower() if "HQ" in card else None,
        order=_order(card),
        grid_order=_order(of_grid),
        theory_id=card["ID"] if isinstance(card.get("ID"), int) else None,
        target_mass=target_mass,
        max_flavours=_max_flavours(card, bins),
        unlike_ours=_unlike_ours(card),
    )


def from_pineappl(metadata: Mapping[str, str], limits: np.ndarray) -> Description:
    """From the metadata that yadism and pineko write, and the limits [bin, axis, 2]."""
    axes = [(metadata.get(f"x{i + 1}_label", ""), limits[:, i]) for i in range(limits.shape[1])]
    bins = {AXES[folded(label)]: its for label, its in axes if folded(label) in AXES}
    # `theory` is the card of the grid, which can be evolved with another. Later cards overrule it.
    of_grid = _entry(metadata, "theory")
    card = of_grid | _eko_in_nnpdf_keys(metadata) | _entry(metadata, "theory_card")
    # Other generators keep a script under this key, and only yadism a card.
    runcard = _entry(metadata, "runcard") if "yadism_version" in metadata else {}
    target = runcard.get("TargetDIS")
    if isinstance(target, Mapping):
        protons = target["Z"] / target["A"]
        target = f"Z = {target['Z']:g}, A = {target['A']:g}"
    else:
        protons = TARGETS.get(str(target))
    return Description(
        bins=bins,
        target=target,
        protons=protons,
        projectile=runcard.get("ProjectileDIS"),
        current=runcard.get("prDIS"),
        observables=tuple(runcard.get("observables", ())),
        card=_nnpdf_card(card, of_grid, bins),
        axes=tuple(axes),
    )


def from_hdf5(attributes: Mapping[str, Any], kinematics: Mapping[str, np.ndarray]) -> Description:
    """From the optional attributes of our own format, and each point's x, q2 and y."""

    def chosen(key: str, choices: Iterable[str]) -> str | None:
        if key not in attributes:
            return None
        value = attributes[key]
        return choose(key, value.decode() if isinstance(value, bytes) else str(value), choices)

    target = chosen("target", TARGETS)
    solution = chosen("evolution", SOLUTIONS.values())
    masses = tuple(map(float, attributes.get("masses", ())))
    if len(masses) not in (0, 2, 3):
        raise ValueError("masses must be those of charm, bottom and optionally top")
    bins = {axis: np.column_stack([values, values]) for axis, values in kinematics.items()}
    card = Card(
        max_flavours=_max_flavours({"MaxNfPdf": attributes.get("max_flavours")}, bins),
        alpha_s=_optional(attributes.get("alpha_s")),
        alpha_s_scale=_optional(attributes.get("alpha_s_scale")),
        masses=masses,
        order=chosen("order", ORDERS),
        target_mass=_optional(attributes.get("target_mass")),
        unlike_ours=_unlike_ours({"ModEv": solution or "exact"}),
    )
    return Description(
        bins=bins,
        target=target,
        protons=TARGETS.get(str(target)),
        projectile=chosen("projectile", PROJECTILES),
        card=card,
    )
