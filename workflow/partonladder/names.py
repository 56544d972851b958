"""Match a typed or pasted name to the known ones, whatever its letter case and spaces."""

import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from .errors import unknown

# Text that is copied from a web page, a PDF or a spreadsheet may hold these, and none shows.
INVISIBLE = (
    "\N{SOFT HYPHEN}\N{ZERO WIDTH SPACE}\N{WORD JOINER}\N{ZERO WIDTH NO-BREAK SPACE}"
    "\N{LEFT-TO-RIGHT MARK}\N{RIGHT-TO-LEFT MARK}"
)


def tidy(text: str) -> str:
    """The text as it looks: plain spaces only, and none at its ends. Letter case is kept."""
    if not text.isascii():
        visible = (each for each in text if each not in INVISIBLE)
        text = "".join(" " if unicodedata.category(each) == "Zs" else each for each in visible)
    return text.strip()


@lru_cache(maxsize=2**14)  # each label of a table is held against each of the config's
def folded(text: str) -> str:
    """What all spellings of a name have in common: lower case, with single plain spaces."""
    return " ".join(tidy(text).split()).casefold()


def match(name: object, known: Iterable[str]) -> str | None:
    """The known name that is meant, or None if there is none or it could be either of two."""
    if not isinstance(name, str):
        return None
    choices = list(dict.fromkeys(known))
    for spelling in (name, tidy(name)):
        if spelling in choices:
            return spelling
    alike = [choice for choice in choices if folded(choice) == folded(name)]
    return alike[0] if len(alike) == 1 else None


def choose(kind: str, name: object, known: Iterable[str]) -> str:
    """The known name that is meant, or an InputError that lists the choices."""
    choices = list(known)
    meant = match(name, choices)
    if meant is None:
        raise unknown(kind, name, choices)
    return meant
