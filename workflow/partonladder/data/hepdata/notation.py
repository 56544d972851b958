"""HEPData's names, which are in its old upper-case notation, in LaTeX or in Unicode."""

import re
import unicodedata

from ...names import folded

# Each pattern is replaced in turn, in lower case.
SPELLINGS = {
    r"\\(rm|text|textrm|mathrm|it|tilde|widetilde|left|right)\b": "",
    r"\\frac *\{((?:[^{}]|\{[^{}]*\})*)\} *": r"\1/",
    r"\\(?:bar|overline) *\{? *\\?(nu|[a-z])": r" \1bar",
    r"\\(to|(long)?rightarrow)\b|→|-+>": " --> ",
    r"\\(times|cdot)|[×·]": "*",
    r"\\(pm|mp)|±": "+-",
    r"\\?sigma|σ|cross.?sections?": "sig",
    r"\\[,;! ]|~": " ",
    r"[$\\{}]": "",
    "μ": "mu",
    "ν\N{COMBINING MACRON}": "nubar",
    "ν": "nu",
    "\N{MINUS SIGN}": "-",
    r"f_?\(2\)|f_2": "f2",
    r"f_?\(l\)|f_l": "fl",
}
EXPONENT = re.compile(r"(\*\*|\^) *\(?[-+]?\d+\)?")
# As in F2(R=0), SIG(E=27.5 GeV), F2(R=R(QCD)) and F2(920 GeV).
CONDITION = re.compile(r"\br=r\(qcd\)|\br=[^,()]*|\w+ *= *[-\d.]+( *gev)?|[\d.]+ *gev")
FACTOR = re.compile(r"(?<![\w.])(?!1(?![\d.e]))\d|x ?10|%|‰|\b(pct|per ?cent)\b")


def plain(name: str) -> str:
    """`f2^p*100` for `$F_{2}^{p} \\times 100$`."""
    text = folded(unicodedata.normalize("NFKC", name))
    for pattern, replacement in SPELLINGS.items():
        text = re.sub(pattern, replacement, text)
    return text.strip()


def letters_and_digits(name: str) -> str:
    """`q2` for `Q**2`, `Q²` and `$Q^{2}$` alike."""
    return re.sub(r"[\W_]", "", plain(name))


def split_unit(name: str) -> tuple[str, str]:
    """`Q**2` and `GEV**2`, from `Q**2 [GEV**2]`."""
    if not (name.endswith("]") and "[" in name):
        return name, ""
    bare, _, unit = name[:-1].partition("[")
    return bare.rstrip(), unit


def has_a_factor(name: str) -> bool:
    """Such as `100*F2`, `F2 (x 10^-3)` or `F2 in %`."""
    return bool(FACTOR.search(EXPONENT.sub("", CONDITION.sub("", plain(name)))))
