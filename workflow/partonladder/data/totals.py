"""Refuse an uncertainty that is the sum of others beside it, which would then count twice."""

import re
from collections.abc import Collection, Mapping

import numpy as np

from ..errors import InputError

SYNONYMS = {
    "total": r"tot(al)?(noproc|err\w*|unc\w*)?|quadrature|sum",
    "sys": r"syst?(ematics?)?",
    "stat": r"sta(t(istics?|istical)?)?",
    "uncorr": r"uncor(r(elated)?)?",
    "corr": r"cor(r(elated)?)?",
    "norm": r"norm(ali[sz]ation)?|lumi(nosity)?",
    # These say nothing of where an uncertainty comes from.
    "": r"err(or)?s?|unc(ert(ainty|ainties)?)?|delta|sigma|rm|mathrm|text|exp(erimental)?|combined"
    r"|overall|in|of|the|and|oplus|no|proc|percent|pct",
}
ROUNDING = 0.02  # how closely a sum of numbers with two digits meets its total, at the median


def _words(label: str) -> set[str]:
    found = re.findall(r"tot(?:al)?(?=sys|stat|cor|uncor)|[a-z]+|\d+", label.lower())
    usual = {
        next((name for name, spellings in SYNONYMS.items() if re.fullmatch(spellings, word)), word)
        for word in found
    }
    return usual - {""}


def _by_numbers(
    total: str, words: Mapping[str, set[str]], sizes: Mapping[str, np.ndarray]
) -> list[str]:
    """The others whose sum in quadrature it is, with or without stat and the normalisation."""
    given = sizes[total] > 0
    others = [name for name in sizes if name != total and "total" not in words[name]]
    apart = [{"stat"}, {"stat", "norm"}]
    if "sys" not in words[total]:
        apart += [set(), {"norm"}]
    for left_out in apart:
        parts = [name for name in others if not words[name] & left_out and sizes[name].any()]
        if len(parts) > 1 and given.any():
            summed = np.linalg.norm([sizes[name][given] for name in parts], axis=0)
            if np.median(np.abs(summed / sizes[total][given] - 1)) < ROUNDING:
                return parts
    return []


def _by_name(total: set[str], other: set[str]) -> bool:
    """Whether a total with these words in its label covers the other uncertainty."""
    scope = total - {"total"}
    if not scope or scope == {"stat", "sys"}:
        return True
    return "stat" not in other if scope == {"sys"} else scope - {"sys"} <= other


def refuse_totals(
    where: str, sizes: Mapping[str, np.ndarray], used: Collection[str], named: Collection[str] = ()
) -> None:
    """`sizes` has every uncertainty, at every point, and `used` those that enter the fit.

    Papers often quote a normalisation apart from their total. So a total that the config has
    `named` in full, and not by a pattern, may stand beside one, unless the numbers say otherwise.
    """
    words = {name: _words(name) for name in sizes}
    for total in used:
        is_called_so = "total" in words[total] or words[total] == {"stat", "sys"}
        if not (is_called_so or words[total] <= {"sys", "corr"}):
            continue
        parts = _by_numbers(total, words, sizes)
        if is_called_so:
            apart = {name for name in used if total in named and "norm" in words[name]}
            others = [name for name in used if name != total and name not in apart]
            parts += [name for name in others if _by_name(words[total], words[name])]
        if words[total] == {"total", "uncorr"}:  # it may or may not hold the statistical error
            smaller = [name for name in used if (sizes[name] <= sizes[total]).all()]
            parts += [name for name in smaller if "stat" in words[name]]
        if twice := [name for name in parts if name in used]:
            raise InputError(
                f"{where}: the total {total!r} would count the others twice, such as"
                f" {twice[0]!r}. Ignore either it or them, or rename it if it holds none of them"
            )
