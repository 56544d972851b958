"""Any form, with a smooth random factor on each flavour.

A form ties down by assumption whatever the data cannot see, and the evidence does not charge it for
that. The factor gives those directions a width of their own:

    x f → x f · exp(Σ a_i b_i(x)),    a_i ~ N(0, freedom)

for u_v, d_v, the sea and g alike, and for the ratios within the sea. The sum is the Gaussian
process of process.py, with a standard deviation of 1 at the usual freedom. Its knots span the range
of all measurements, so the model does not depend on which are fitted. A factor changes no sign.
"""

from typing import Any

import jax.numpy as jnp
import numpy as np

from ..config.models import USUAL_FREEDOM
from ..errors import InputError
from .form import Extension, Flavours, Form, Parameters, quarks
from .priors import Normal, Prior
from .process import bumps

GREATEST_HEIGHT = 7.0  # of an a_i: far above any use, and it bounds the quadrature's nodes
SMALLEST_X, LARGEST_X = 5e-5, 0.9  # of the knots

PARTS = ("uv", "dv", "ubar", "dbar", "splus", "g")
ASYMMETRY = "sratio"
VALENCE_QUARKS = {"uv": 2, "dv": 1}
# How often each other part counts in the momentum sum: ū stands for the up sea's quarks as well.
SEA_AND_GLUON = {"ubar": 2, "dbar": 2, "splus": 1, "g": 1}
# Gluons make the sea, and know no flavour. So d̄ and s + s̄ take ū's factor, and their own sums count
# this much beside it. With factors that are wholly their own they can swap places at small x, where
# only their sum is measured, and the posterior then has several modes.
SEA_RATIOS = 0.5
# s and s̄ must meet towards x = 0, or ∫(s - s̄) dx would diverge. They do so below this x.
SYMMETRIC_BELOW = 0.01

# The sum rules are integrated by equal steps in u, where a power of x is a Gaussian. Only the
# factor's changes to them are integrated, so the nodes can end where it has died away.
SMOOTH_STEP = 0.15
FINE_STEP = 0.035
LAST_U = 4.8
# Those steps are enough up to the usual freedom and size, and this many parameters of the form.
USUAL_PARAMETERS = 30


def _names(part: str, size: int) -> list[str]:
    return [f"free_{part}_{i + 1}" for i in range(size)]


def _all_names(size: int) -> list[str]:
    return [name for part in (*PARTS, ASYMMETRY) for name in _names(part, size)]


def typical_height(form: Form, prior: Prior) -> float:
    """The farthest from zero that the central 68% of its prior takes any a_i."""
    heights = {}
    for name in _all_names(form.freedom_knots):
        if name in prior.fixed:
            heights[name] = abs(prior.fixed[name])
        else:
            heights[name] = float(np.abs(prior.free[name].at(np.array([-1.0, 1.0]))).max())
    highest = max(heights, key=heights.__getitem__)
    if heights[highest] > GREATEST_HEIGHT:
        raise InputError(
            f"prior of {highest}: it typically reaches {heights[highest]:.3g}, over the limit of"
            f" {GREATEST_HEIGHT:g}. It is the logarithm of a factor"
        )
    return heights[highest]


def _step(form: Form, height: float) -> float:
    """The factor's peaks narrow as the root of its heights, and a larger form bends more."""
    usual = np.array([USUAL_FREEDOM, USUAL_PARAMETERS, Form.freedom_knots])
    roughness = (np.array([height, len(form.prior), form.freedom_knots]) / usual).clip(1).prod()
    return float((SMOOTH_STEP if form.smooth else FINE_STEP) / np.sqrt(roughness))


def _parts(xf: Flavours) -> dict[str, Any]:
    return {
        "uv": xf["u"] - xf["ubar"],
        "dv": xf["d"] - xf["dbar"],
        "ubar": xf["ubar"],
        "dbar": xf["dbar"],
        "splus": xf["s"] + xf["sbar"],
        "g": xf["g"],
    }


class Flexible(Extension):
    """The form's own s - s̄ and charm stay. `prior` is the model's, if it may differ from ours."""

    def __init__(self, form: Form, freedom: float, prior: Prior | None = None) -> None:
        size = form.freedom_knots
        added = dict.fromkeys(_all_names(size), Normal(0.0, freedom))
        super().__init__(form, added)
        first, last = np.sqrt(-np.log([SMALLEST_X, LARGEST_X]))
        self._knots = np.linspace(first, last, size)
        step = _step(form, typical_height(form, prior or Prior.resolve(added)))
        u = np.arange(1.5 * step, LAST_U, step)
        self._x = np.exp(-(u**2))
        self._dx_over_x = 2 * u * step

    def _number(self, curve: Any) -> Any:
        """∫ f dx of an x·f whose last values are at the quadrature's nodes."""
        return curve[-len(self._x) :] @ self._dx_over_x

    def _momentum(self, curve: Any) -> Any:
        """∫ x f dx of the same."""
        return curve[-len(self._x) :] @ (self._x * self._dx_over_x)

    def _norms(self, before: dict[str, Any], after: dict[str, Any]) -> dict[str, Any]:
        """The factors that restore the sum rules."""
        norms: dict[str, Any] = dict.fromkeys(PARTS, 1.0)
        if "valence" in self.sum_rules:
            for part, count in VALENCE_QUARKS.items():
                norms[part] = count / (count + self._number(after[part] - before[part]))
        if "momentum" in self.sum_rules:
            # The sea and the gluon share what the valence quarks leave, so neither is overdrawn.
            had, has = (
                sum(times * self._momentum(parts[part]) for part, times in SEA_AND_GLUON.items())
                for parts in (before, after)
            )
            taken = sum(
                norms[part] * self._momentum(after[part]) - self._momentum(before[part])
                for part in VALENCE_QUARKS
            )
            norms |= dict.fromkeys(SEA_AND_GLUON, (had - taken) / has)
        return norms

    def _asymmetry(self, x: np.ndarray, splus: Any, ratio: Any) -> Any:
        """x(s - s̄) with no net strangeness. It is smaller than x(s + s̄), so both stay positive."""
        movable = splus * x / (x + SYMMETRIC_BELOW)
        s, sbar = movable * ratio / (1 + ratio), movable / (1 + ratio)
        quark_count, antiquark_count = self._number(s), self._number(sbar)
        # Each is scaled down until they are equally many. The tiny term serves a form with neither.
        scale = jnp.sqrt(quark_count**2 + antiquark_count**2 + 1e-30)
        return (s * antiquark_count - sbar * quark_count) / scale

    def xf(self, x: np.ndarray, p: Parameters) -> Flavours:
        """x·f at q0."""
        everywhere = np.r_[x, self._x]
        basis = bumps(self._knots, everywhere) / USUAL_FREEDOM

        logs = {
            part: jnp.asarray([p[name] for name in _names(part, len(basis))]) @ basis
            for part in (*PARTS, ASYMMETRY)
        }
        for part in ("dbar", "splus"):
            logs[part] = logs["ubar"] + SEA_RATIOS * logs[part]
        rigid = self.form.xf(everywhere, p)
        before = _parts(rigid)
        after = {part: curve * jnp.exp(logs[part]) for part, curve in before.items()}
        flexible = {part: norm * after[part] for part, norm in self._norms(before, after).items()}
        splus = flexible.pop("splus")
        sminus = (
            rigid["s"]
            - rigid["sbar"]
            + self._asymmetry(everywhere, splus, jnp.exp(logs[ASYMMETRY]))
        )
        light = quarks(**flexible, s=(splus + sminus) / 2, sbar=(splus - sminus) / 2)
        return {flavour: curve[: len(x)] for flavour, curve in (rigid | light).items()}
