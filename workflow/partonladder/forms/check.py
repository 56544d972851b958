"""Check a form before anything is sampled: shapes, finite values and sum rules."""

from collections.abc import Callable, Mapping
from typing import Any

import jax
import numpy as np

from ..errors import InputError, unknown
from ..theory.fk import FLAVOURS
from ..xla_options import QUICK
from .catalogue import FORMS, blaming, reads_of
from .form import SUM_RULES, Extension, Flavours, Form, Parameters
from .freedom import Flexible
from .priors import Prior

Curves = Callable[[Parameters], Flavours]  # from parameters [draw] to x·f [draw, x]

DRAWS = 32
FINITE_DRAWS = 1024
TOLERANCE = 1e-3  # of a sum rule
VALENCE_QUARKS = {"u": 2, "d": 1, "s": 0}
# Below this x, q - q̄ is the rounding error of a far larger sea, which dx/x would pile up.
SMALLEST_VALENCE_X = 1e-30


def quadrature(panels: int = 300, order: int = 8) -> tuple[np.ndarray, np.ndarray]:
    """Gauss's rule on many panels in ln x: unrelated to the rules that forms normalise with."""
    t, dt = np.polynomial.legendre.leggauss(order)
    # From ln x = -200, for slowly converging powers of x, and narrowing towards x = 1.
    edges = np.r_[-np.geomspace(200, 1e-3, panels), 0]
    half_widths = np.diff(edges)[:, None] / 2
    x = np.exp(edges[:-1, None] + half_widths * (t + 1))
    dx = x * half_widths * dt
    return x.ravel(), dx.ravel()


def find_reads(name: str, form: Form, prior: Prior) -> None:
    """Trace a user's form once, computing nothing, to see what its `xf` reads."""
    if reads := reads_of(form):
        x, _ = quadrature()
        with blaming(name):
            jax.eval_shape(lambda point: form.xf(x, prior(point)), np.zeros(len(prior.free)))
            reads.settle()


def at_a_few_x(form: Form, fixed: Mapping[str, float]) -> Curves:
    """It is compiled on first use, and then serves any prior of the other parameters."""
    x = np.array([1e-3, 0.1, 0.7])
    return jax.jit(jax.vmap(lambda free: form.xf(x, {**free, **fixed})), compiler_options=QUICK)


def check_finite(name: str, model: str, curves_of: Curves, prior: Prior) -> None:
    """For a sound form with another prior."""
    z = np.random.default_rng(0).standard_normal((FINITE_DRAWS, len(prior.free)))
    draws = dict(zip(prior.free, prior.theta(z).T, strict=True))
    with blaming(name):
        finite = np.isfinite(list(curves_of(draws).values())).all(axis=(0, 2))
    if not finite.any():
        raise InputError(
            f"{model} is not finite at any of {FINITE_DRAWS} draws from its prior."
            " A power of x or of 1 - x may be too low for the sum rules to converge"
        )


def is_users_own(name: str, form: Form) -> bool:
    """A user wrote it, or gave a shipped form files to read."""
    return name not in FORMS or bool(form.files)


def check_form(name: str, form: Form, prior: Prior) -> None:
    """Evaluate the form on draws from its prior, and raise InputError at the first fault."""
    # Freedom restores the sum rules, and so would hide that a user's form breaks them.
    if isinstance(form, Extension) and is_users_own(name, form):
        check_form(name, form.form, prior)
    x, dx = quadrature()
    z = np.random.default_rng(0).standard_normal((DRAWS, len(prior.free)))
    with blaming(name):
        at_draws = jax.vmap(lambda point: form.xf(x, prior(point)))
        curves = jax.jit(at_draws, compiler_options=QUICK)(z)
    _check_flavours(name, curves, x)
    zero = np.zeros((DRAWS, len(x)))
    xf = {flavour: np.asarray(curves.get(flavour, zero)) for flavour in FLAVOURS}
    # Draws that are not finite lie outside the prior, so only the others must obey the sum rules.
    finite = np.ones(DRAWS, bool)
    for flavour in FLAVOURS:
        finite &= np.isfinite(xf[flavour]).all(axis=1)
        if not finite.any():
            raise InputError(f"form {name}: {flavour} is not finite at any of {DRAWS} prior draws")

    for rule in form.sum_rules:
        if rule == "momentum":
            momentum = sum(xf.values()) @ dx
            _check_sum(name, form, rule, "the momentum sum", momentum[finite], expected=1)
        elif rule == "valence":
            dx_over_x = dx / x * (x > SMALLEST_VALENCE_X)
            for q, count in VALENCE_QUARKS.items():
                number = (xf[q] - xf[f"{q}bar"]) @ dx_over_x
                _check_sum(name, form, rule, f"∫({q} - {q}bar) dx", number[finite], expected=count)
        else:
            raise unknown(f"sum rule in {name}:", rule, sorted(SUM_RULES))


def _check_flavours(name: str, curves: Any, x: np.ndarray) -> None:
    """`curves` should hold x·f [draw, x] for every flavour. Charm may be left out."""
    if not isinstance(curves, dict):
        raise InputError(f"form {name}: xf must return a dict from flavour to x·f")
    for flavour, values in curves.items():
        if flavour not in FLAVOURS:
            raise unknown(f"flavour from {name}:", flavour, FLAVOURS)
        if not isinstance(values, jax.Array) or values.dtype.kind not in "fiu":
            raise InputError(f"form {name}: {flavour} must be an array of real numbers")
        if np.shape(values)[1:] != x.shape:
            raise InputError(
                f"form {name}: {flavour} must have the shape of x, not {np.shape(values)[1:]}"
            )
    if missing := [flavour for flavour in FLAVOURS[1:-1] if flavour not in curves]:
        raise InputError(f"form {name}: xf does not return {', '.join(missing)}")


def _check_sum(
    name: str, form: Form, rule: str, label: str, totals: np.ndarray, expected: int
) -> None:
    # A quantile, since a draw near a divergence defeats any quadrature.
    error = np.quantile(np.abs(totals - expected), 0.75)
    if error > TOLERANCE and isinstance(form, Flexible):
        raise InputError(
            f"form {name} breaks the {rule} sum rule once it has freedom: {label} is off by"
            f" {error:.2g} or more in a quarter of the prior's draws. Lower its `freedom`, or"
            " narrow what `prior` has widened"
        )
    if error > TOLERANCE:
        raise InputError(
            f"form {name} breaks the {rule} sum rule: {label} is typically"
            f" {np.median(totals):.4f}, not {expected}. Normalise it, or leave"
            f" {rule!r} out of its `sum_rules`"
        )
