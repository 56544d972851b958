"""Any form, with a smooth random factor on each flavour.

A form ties down by assumption whatever the data cannot see, and the evidence does not charge it for
that. The factor gives those directions a width of their own:

    x f → x f · exp(Σ a_i b_i(x)),    a_i ~ N(0, freedom × the part's scale)

for u_v, d_v, ū, d̄, s + s̄ and g. The b_i are Gaussian bumps in u = √ln(1/x), each as wide as their
spacing. That variable opens up x near 1, where the PDFs fall fast, and draws together the decades
of small x. So seven bumps span the range of all measurements, and the model does not depend on
which of them are fitted.
"""

from typing import Any

import jax.numpy as jnp
import numpy as np

from ..errors import InputError
from .form import Extension, Flavours, Form, Parameters, quarks
from .priors import Normal, Prior

# Each part's scale was chosen on foreign truths (docs/methods.md). The valence quarks' sum rules
# undo much of their factor, and strangeness is already loosely tied in most forms. F2 cannot tell
# d_v from d̄, and the forms' priors split their sum less like a real proton than they split u's.
PARTS = {"uv": 1.3, "dv": 2.3, "ubar": 1.0, "dbar": 1.35, "splus": 0.55, "g": 1.0}
VALENCE_QUARKS = {"uv": 2, "dv": 1}
# How often each part counts in the momentum sum: ū stands for the up sea's quarks as well.
IN_MOMENTUM = {"uv": 1, "dv": 1, "ubar": 2, "dbar": 2, "splus": 1}

SPACING = 0.45
CENTRES = 3.05 - SPACING * np.arange(7)  # x = 9e-5, 0.0012, 0.0098, 0.056, 0.21, 0.53 and 0.88

# The sum rules are integrated by equal steps in u, where a power of x is a Gaussian. Only the
# factor's changes to them are integrated, so the nodes can end soon after the bumps do.
SMOOTH_STEP = 0.25
FINE_STEP = 0.035
LAST_U = 4.5
# Those steps are enough up to this height of a bump and this many parameters of the form.
USUAL_HEIGHT = max(PARTS.values()) * 0.6
USUAL_PARAMETERS = 30
GREATEST_HEIGHT = 7.0  # a factor of a thousand, which the largest `freedom` nearly gives d_v


def bumps(x: np.ndarray) -> np.ndarray:
    """b_i(x) as [bump, x], from small x to large."""
    u = np.sqrt(-np.log(x))
    return np.asarray(np.exp(-0.5 * ((u - CENTRES[:, None]) / SPACING) ** 2))


def _names(part: str) -> list[str]:
    return [f"free_{part}_{i + 1}" for i in range(len(CENTRES))]


def typical_height(prior: Prior) -> float:
    """The farthest from zero that the central 68% of its prior takes any a_i."""
    heights = {}
    for name in (name for part in PARTS for name in _names(part)):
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
    roughness = max(1, height / USUAL_HEIGHT) * max(1, len(form.prior) / USUAL_PARAMETERS)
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
    """s - s̄ and any charm stay as they are. `prior` is the model's, if it may differ from ours."""

    def __init__(self, form: Form, freedom: float, prior: Prior | None = None) -> None:
        widths = {part: Normal(0.0, scale * freedom) for part, scale in PARTS.items()}
        added = {name: widths[part] for part in PARTS for name in _names(part)}
        super().__init__(form, added)
        step = _step(form, typical_height(prior or Prior.resolve(added)))
        u = np.arange(1.5 * step, LAST_U, step)
        self._x = np.exp(-(u**2))
        self._dx_over_x = 2 * u * step

    def _norms(self, before: dict[str, Any], after: dict[str, Any]) -> dict[str, Any]:
        """The factors that restore the sum rules, from the parts at the quadrature's nodes."""
        norms: dict[str, Any] = dict.fromkeys(PARTS, 1.0)
        dx = self._x * self._dx_over_x
        if "valence" in self.sum_rules:
            for part, count in VALENCE_QUARKS.items():
                gained = (after[part] - before[part]) @ self._dx_over_x
                norms[part] = count / (count + gained)
        if "momentum" in self.sum_rules:
            # The gluon gives up the momentum that the quarks have gained.
            gluon_momentum = before["g"] @ dx
            for part, times in IN_MOMENTUM.items():
                gluon_momentum -= times * (norms[part] * (after[part] @ dx) - before[part] @ dx)
            norms["g"] = gluon_momentum / (after["g"] @ dx)
        return norms

    def xf(self, x: np.ndarray, p: Parameters) -> Flavours:
        """x·f at q0."""
        everywhere = np.r_[x, self._x]
        wanted = slice(len(x))
        nodes = slice(len(x), None)
        rigid = self.form.xf(everywhere, p)
        before = _parts(rigid)
        after = {}
        for part, curve in before.items():
            heights = jnp.asarray([p[name] for name in _names(part)])
            after[part] = curve * jnp.exp(heights @ bumps(everywhere))

        norms = self._norms(
            {part: curve[nodes] for part, curve in before.items()},
            {part: curve[nodes] for part, curve in after.items()},
        )
        flexible = {part: norms[part] * curve[wanted] for part, curve in after.items()}
        splus = flexible.pop("splus")
        sminus = (rigid["s"] - rigid["sbar"])[wanted]
        light = quarks(**flexible, s=(splus + sminus) / 2, sbar=(splus - sminus) / 2)
        return {flavour: curve[wanted] for flavour, curve in rigid.items()} | light
