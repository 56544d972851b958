"""Sums of partons by name, such as "uv", "dbar - ubar" or "4 u+ + d+"."""

import re

import numpy as np

from ..errors import InputError, unknown
from ..names import choose, folded
from ..theory.evolution import PARTONS

QUARKS = "duscbt"  # in the order of their PDG ids
MASSLESS_IN_COLLISIONS = "duscb"
# A sign that touches a name belongs to it, unless a letter or digit follows: u+ - d+, but u+d.
TERM = re.compile(r"\s*([+-]?)\s*(\d+\.?\d*|\.\d+)?\s*\*?\s*([a-z]+(?:[+-](?![\w.]))?)\s*")
TYPESET = str.maketrans({"⁺": "+", "⁻": "-", "\N{MINUS SIGN}": "-"})


def _named() -> dict[str, np.ndarray]:
    named = dict(zip(PARTONS, np.eye(len(PARTONS)), strict=True))
    for quark in QUARKS:
        named[f"{quark}+"] = named[quark] + named[f"{quark}bar"]
        named[f"{quark}-"] = named[quark] - named[f"{quark}bar"]
    named["uv"] = named["u-"]
    named["dv"] = named["d-"]
    named["singlet"] = np.sum([named[f"{quark}+"] for quark in QUARKS], axis=0)
    return named


NAMED = _named()
BY_PDG_ID = {21: "g", 0: "g"}
BY_PDG_ID |= dict(enumerate(QUARKS, 1))
BY_PDG_ID |= {-pid: f"{quark}bar" for pid, quark in enumerate(QUARKS, 1)}


def coefficients(flavour: str | int) -> np.ndarray:
    """[parton], from a sum of names or from a PDG id."""
    if isinstance(flavour, int | np.integer) and flavour in BY_PDG_ID:
        return NAMED[BY_PDG_ID[flavour]]
    if not isinstance(flavour, str):
        raise unknown("flavour", flavour, NAMED)
    text = folded(flavour).translate(TYPESET)
    total = np.zeros(len(PARTONS))
    position = 0
    while position < len(text) or not position:
        term = TERM.match(text, position)
        if not term or (position and not term[1]):
            raise InputError(
                f"the flavour {flavour!r} is not a sum such as 'u+ - d+'. For a ratio or a product,"
                " ask for each flavour and combine the arrays"
            )
        sign, factor, name = term.groups()
        total += float(sign + (factor or "1")) * NAMED[choose("flavour", name, NAMED)]
        position = term.end()
    return total


def parton_pairs(channel: str | tuple[str | int, str | int]) -> list[tuple[np.ndarray, np.ndarray]]:
    """The terms of a luminosity: what is taken from the first proton, and from the second."""
    quarks = np.sum([NAMED[f"{quark}+"] for quark in MASSLESS_IN_COLLISIONS], axis=0)
    channels = {
        "gg": [(NAMED["g"], NAMED["g"])],
        "qg": [(quarks, NAMED["g"])],
        "qq": [(quarks, quarks)],
        "qqbar": [(NAMED[quark], NAMED[f"{quark}bar"]) for quark in MASSLESS_IN_COLLISIONS],
    }
    if isinstance(channel, tuple | list) and len(channel) == 2:
        pairs = [(coefficients(channel[0]), coefficients(channel[1]))]
    else:
        pairs = channels[choose("channel (or give a pair of flavours):", channel, channels)]
    # Either proton may supply either parton.
    return pairs + [(second, first) for first, second in pairs if (first != second).any()]
