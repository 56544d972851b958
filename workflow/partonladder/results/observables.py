"""What a dataset measures, as an axis and a table say it."""

import re

from ..data.experiments import KNOWN_AS
from ..theory.reactions import find_reaction

DEEP_INELASTIC = {
    "f2_proton": "F₂ of the proton",
    "fl_proton": "F_L of the proton",
    "f2_deuteron": "F₂ of the deuteron",
    "f2_deuteron_over_proton": "F₂, deuteron / proton",
    "photon_exchange_proton": "reduced cross section",
    "nc_positron": "reduced cross section, e⁺p NC",
    "nc_electron": "reduced cross section, e⁻p NC",
    "reduced_charm": "reduced cross section, charm",
    "reduced_bottom": "reduced cross section, bottom",
    "cc_positron": "reduced cross section, e⁺p CC",
    "cc_electron": "reduced cross section, e⁻p CC",
    "neutrino_lead": "d²σ/dx dy / E (10⁻³⁸ cm²/GeV)",
    "antineutrino_lead": "d²σ/dx dy / E (10⁻³⁸ cm²/GeV)",
}
# nnpdf-data's own labels are for its own plots, and some give the wrong unit. So a unit is stated
# only where theory/providers/drell_yan/measurements.py reproduces it.
BY_NAME = {
    "DYE605_Z0_38P8GEV_DW_PXSEC": "s d²σ/d√τ dy (nb GeV²)",
    "DYE866_Z0_800GEV_PXSEC": "M³ d²σ/dM dy (nb GeV²)",
    "CDF_Z0_1P96TEV_ZRAP": "dσ/dy (pb)",
    "D0_Z0_1P96TEV_ZRAP": "(1/σ) dσ/dy",
    "EMC_NC_250GEV_EM-F2C": "F₂ of charm",
}
BY_ENDING = {
    "PDXSECRATIO": "σ per nucleon, pd / pp",
    "RATIO": "ratio of cross sections",
    "ASY": "asymmetry",
    "NORM": "normalised cross section",
}
# The parts of nnpdf-data's names. Any other is printed in lower case, so no two titles are alike.
IN_A_TITLE = {
    **dict.fromkeys(("NOTFIXED", "EAVG", "SIGMARED", "X", "SEC", "DIF", "PXSEC"), ""),
    **{"NC": "NC", "CC": "CC", "CF": "CF", "F2": "F₂", "F2C": "F₂ charm", "EP": "e⁺", "EM": "e⁻"},
    **{
        "NU": "ν",
        "NB": "anti-ν",
        "PB": "Pb",
        "FE": "Fe",
        "Z0": "Z",
        "Z0J": "Z + jet",
        "DY": "W, Z",
    },
    **{"WPWM": "W±", "WP": "W⁺", "WM": "W⁻", "WJ": "W + jet", "PH": "photon", "PT": "pT"},
    **{"TTBAR": "top pairs", "SINGLETOP": "single top", "1JET": "jets", "2JET": "dijets"},
    **{"TOT": "total", "ASY": "asymmetry", "NORM": "normalised", "ZRAP": "y", "DW": ""},
    **{"HIMASS": "high mass", "LOWMASS": "low mass", "PDXSECRATIO": "pd/pp", "RATIO": "ratio"},
}
UNITS = {"TEV": "TeV", "GEV": "GeV", "FB": "fb⁻¹", "PB": "pb⁻¹"}


def _in_a_title(part: str) -> str:
    if number := re.fullmatch(rf"(\d+(?:P\d+)?)({'|'.join(UNITS)})", part):
        size = number[1].replace("P", ".")
        # The integrated luminosities of 7 TeV lost their decimal point.
        size = f"{size[0]}.{size[1]}" if number[2] == "FB" and size in ("46", "49") else size
        return f"{size} {UNITS[number[2]]}"
    return IN_A_TITLE.get(part, part.lower())


def title(name: str) -> str:
    """Such as "CMS W± 7 TeV muon asymmetry", for a name in nnpdf-data."""
    experiment, *parts = re.split("[_-]", name)
    if "NOTFIXED" in parts and "NC" in parts:  # EM is then photon exchange, and no electron
        parts = [part for part in parts if part not in ("NC", "EM")]
    words = [KNOWN_AS.get(experiment.lower(), experiment), *map(_in_a_title, parts)]
    return " ".join(filter(None, words))


def _is_from_nnpdf(observable: str) -> bool:
    return observable.isupper()  # the config's own `observable` is in lower case


def quantity(observable: str) -> str:
    """`observable` is a dataset's name in nnpdf-data, or the config's word, or empty."""
    if reaction := find_reaction(observable):
        return DEEP_INELASTIC.get(reaction.name, reaction.name)
    if not _is_from_nnpdf(observable):
        return "measured value"
    endings = [words for ending, words in BY_ENDING.items() if observable.endswith(ending)]
    return BY_NAME.get(observable) or next(iter(endings), "cross section")


def depends_on_beam(observable: str) -> bool:
    """At one x and Q², a cross section depends on the beam's energy, but no structure function."""
    reaction = find_reaction(observable)
    return reaction is None or reaction.needs_y
