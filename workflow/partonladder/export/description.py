"""What an exported set says of itself, since it travels without the report."""

from collections.abc import Iterable
from typing import Any

from .. import __version__
from ..config import TheoryConfig
from ..files import digest
from ..posterior.pdf import Pdf
from ..posterior.pdf_warnings import fault_of
from ..ranking.average import AVERAGE
from ..results.reader import Results

SCHEMES = {"fonll": "FONLL heavy quarks", "massless": "massless quarks"}
# Member i has the id SetIndex + i, which tools hold in 32 bits. The ids that LHAPDF 6.5.5 lists end
# near 40 million.
FIRST_INDEX = 100_000_000
INDEX_STEP = 2000
INDEX_CHOICES = 1_000_000


def _either(words: Iterable[str]) -> str:
    return " or ".join(dict.fromkeys(words))


def _subject(model: str, pdf: Pdf) -> str:
    if model != AVERAGE:
        return f"The model {model}"
    parts = zip(pdf.names, pdf.counts, strict=True)
    shares = [f"{name} ({count / len(pdf.order):.1%})" for name, count in parts]
    return f"The evidence-weighted average of {', '.join(shares)}"


def _coupling(theory: TheoryConfig) -> str:
    if bounds := theory.alpha_s_range:
        return f"fitted between {bounds[0]:g} and {bounds[1]:g}"
    return f"fixed at {theory.central_alpha_s:g}"


def _theory(pdf: Pdf) -> str:
    theories = [posterior.theory_config for posterior in pdf.posteriors]
    first = theories[0]
    return (
        f"{_either(each.order.upper() for each in theories)} evolution from Q = {first.q0:g} GeV"
        f" with at most {first.max_flavours} flavours, and alpha_s({first.alpha_s_scale:g} GeV)"
        f" {_either(map(_coupling, theories))}. DIS has"
        f" {_either(SCHEMES[each.heavy_quarks] for each in theories)}, unless tables predicted it."
    )


def _errors(results: Results, pdf: Pdf) -> str:
    tolerances = results.ranked.set_index("model").tolerance[list(pdf.names)]
    if (tolerances == 1).all():
        return "The data's errors are as stated."
    return f"The errors include a tolerance of {_either(f'{each:g}' for each in tolerances)}."


def _warnings(results: Results, model: str, pdf: Pdf) -> list[str]:
    ladder = results.ranked
    poor = ladder[ladder.model.isin(pdf.names) & ladder.adequate.eq(False)]
    found = [
        f"INADEQUATE FIT: {name} has chi2/N = {chi2:.2f}, which a correct model would not give."
        for name, chi2 in zip(poor.model, poor.chi2_judged / poor.n_data, strict=True)
    ]
    if model == AVERAGE and results.missing:
        found.append(f"INCOMPLETE: the average lacks {', '.join(results.missing)}.")
    faults = filter(None, map(fault_of, pdf.names, pdf.posteriors))
    return found + [f"APPROXIMATE: {fault}." for fault in faults]


def set_index(results: Results, model: str, prefix: str, is_hessian: bool = False) -> int:
    """The sets of one run have different ids, and so nearly always have those of two runs."""
    run = int(digest([prefix, results.manifest["tables"]["ladder.csv"]]), 16)
    place = 4 * [AVERAGE, *sorted(results.manifest["models"])].index(model) + is_hessian
    return FIRST_INDEX + INDEX_STEP * ((run + place) % INDEX_CHOICES)


def index_with_alpha_s(index: int) -> int:
    """That of the same set with the variations of αs, for which `set_index` leaves room."""
    return index + 2 * INDEX_STEP


def about(results: Results, model: str, pdf: Pdf, members: str, index: int) -> dict[str, Any]:
    """The first keys of its .info file. `members` says in words what they are."""
    points = results.ranked.n_data.iloc[0]
    sentences = [
        *_warnings(results, model, pdf),
        f"{_subject(model, pdf)}, fitted to {points:.0f} points of {', '.join(pdf.datasets)}.",
        _theory(pdf),
        _errors(results, pdf),
        members,
    ]
    return {
        "SetDesc": " ".join(" ".join(sentences).split()),  # one line, whatever the names hold
        "SetIndex": index,
        "Authors": f"partonladder {__version__}",
        "Reference": f"ladder.csv {results.manifest['tables']['ladder.csv']}",
    }
