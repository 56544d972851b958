"""The error that users are shown without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches

MOST_CHOICES_SHOWN = 60


class InputError(ValueError):
    """Something in the config, or in a file that it names, cannot be used."""


def unknown(kind: str, name: object, choices: Iterable[str]) -> InputError:
    """An error that names the mistake, the nearest valid choice and the others."""
    valid = list(choices)
    lowered = {choice.lower(): choice for choice in valid}
    near = [lowered[match] for match in get_close_matches(str(name).lower(), lowered, n=5)]
    hint = f" Did you mean {near[0]!r}?" if near else ""
    if len(valid) > MOST_CHOICES_SHOWN:
        listing = f"Nearest of the {len(valid)} choices: {', '.join(near or valid[:5])}"
    else:
        listing = f"Valid choices: {', '.join(valid) or 'none'}"
    return InputError(f"unknown {kind} {name!r}.{hint} {listing}")
