"""How one config changes another. Mappings merge, but keep nothing that would undo the change."""

from fnmatch import fnmatchcase
from typing import Any

from ..names import tidy
from .models import T0
from .values import form_name

# At the top level, these hold the user's own names. The others are sections of our keys.
OWN_NAMES = ("theories", "families")


def _kept_of_t0(base: dict[str, Any], update: dict[str, Any]) -> dict[str, Any]:
    """t0 has one source, and a form's order, options and priors belong to that form."""
    if update.get("lhapdf"):
        return {}
    form = form_name(str(base.get("form", T0().form)))
    if form_name(str(update.get("form", form))) != form:
        return {}
    outranked = {"lhapdf"} if update.keys() - {"lhapdf"} else set()
    return {key: value for key, value in base.items() if key not in outranked}


def _kept(base: dict[str, Any], update: dict[str, Any], place: tuple[str, ...]) -> dict[str, Any]:
    """The part of a mapping that still holds beside its update."""
    is_section = len(place) <= 1 and not set(place) & set(OWN_NAMES)
    if not update and not is_section:  # as in `theories: {}` and `higher_twist: {}`
        return {}
    match place:
        case ("t0",):
            return _kept_of_t0(base, update)
        case ("t0", "prior"):  # a prior has one kind, and a name would win over a new pattern
            return {
                name: prior
                for name, prior in base.items()
                if not any(fnmatchcase(tidy(str(name)), tidy(str(pattern))) for pattern in update)
            }
        case ("theory", "alpha_s") | ("theories", _, "alpha_s"):
            return {}
    return base


def overlaid(base: Any, update: Any, place: tuple[str, ...] = ()) -> Any:
    """`place` holds the keys that lead to these two values."""
    if not (isinstance(base, dict) and isinstance(update, dict)):
        return update
    kept = _kept(base, update, place)
    return kept | {key: overlaid(kept.get(key), new, (*place, key)) for key, new in update.items()}
