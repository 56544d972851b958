"""What a parametrization must provide, and helpers for its sum rules."""

from collections.abc import Callable, Mapping
from numbers import Integral
from pathlib import Path
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

from ..errors import InputError
from ..theory.fk import FLAVOURS

Parameters = Mapping[str, Any]
Flavours = dict[str, Any]

SUM_RULES = ("valence", "momentum")


class Form:
    """A parametrization. Its constructor's arguments are the model's `options` in the config."""

    prior: Mapping[str, Any]
    """Each parameter's default prior, spelt as in the config."""

    sum_rules: tuple[str, ...] = SUM_RULES
    """The sum rules that it claims to obey. They are checked."""

    files: tuple[Path, ...] = ()
    """Files that count in its identity, besides those that it is seen to read."""

    smooth: bool = False
    """Is it as smooth as a power law times a low polynomial? `freedom` then needs fewer nodes."""

    freedom_knots: int = 10
    """How many knots `freedom` gives each flavour. More of them resolve finer detail."""

    def xf(self, x: np.ndarray, p: Parameters) -> Flavours:
        """x·f at q0 for g, u, ubar, d, dbar, s, sbar and, if it has charm, c and cbar."""
        raise NotImplementedError


class Extension(Form):
    """Another form with more parameters. It obeys the sum rules that the other obeys."""

    def __init__(self, form: Form, added: Mapping[str, Any]) -> None:
        if clash := set(form.prior) & set(added):
            raise InputError(f"the form already has a parameter named {min(clash)}")
        self.form = form
        self.prior = {**form.prior, **added}
        self.sum_rules = form.sum_rules
        self.files = form.files
        self.smooth = form.smooth
        self.freedom_knots = form.freedom_knots


def check_count(option: str, value: object, low: int, high: int) -> None:
    """Refuse an option that is not a whole number in this range."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise ValueError(f"{option} must be between {low} and {high}, and whole; it is {value!r}")


def stacked(flavours: Flavours) -> Array:
    """[flavour, x] in the order of FLAVOURS. A flavour that is left out is zero."""
    return jnp.stack([flavours.get(name, jnp.zeros_like(flavours["g"])) for name in FLAVOURS])


def quarks(*, g: Any, uv: Any, dv: Any, ubar: Any, dbar: Any, s: Any, sbar: Any = None) -> Flavours:
    """All flavours, from valence and sea. sbar is s unless it is given."""
    return {
        "g": g,
        "u": uv + ubar,
        "ubar": ubar,
        "d": dv + dbar,
        "dbar": dbar,
        "s": s,
        "sbar": s if sbar is None else sbar,
    }


def _tanh_sinh(step: float, low: float, high: float) -> tuple[np.ndarray, np.ndarray]:
    """x and dx of the tanh-sinh rule: equal steps in t, where ln(x / (1-x)) = π sinh t."""
    t = np.arange(low, high, step)
    x = 1 / (1 + np.exp(-np.pi * np.sinh(t)))
    dx = step * np.pi * np.cosh(t) * x * (1 - x)
    return x, dx


# Nodes crowd at both ends, so powers of x and 1 - x integrate to about 1e-6. They reach
# much closer to 0 than to 1, since f diverges at the one and vanishes at the other.
_X, _DX = _tanh_sinh(step=1 / 6, low=-3.6, high=1.9)


def momentum(xf: Callable[[np.ndarray], Any]) -> Array:
    """∫ x f dx, for any function that returns x·f."""
    return jnp.dot(xf(_X), _DX)


def number(xf: Callable[[np.ndarray], Any]) -> Array:
    """∫ f dx, for a function that returns x·f and falls at least as x^0.25 towards x = 0."""
    return jnp.dot(xf(_X), _DX / _X)
