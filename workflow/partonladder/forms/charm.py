"""Any form, with fitted charm at q0.

x(c + c̄) is a sum of three fixed shapes, and each one's parameter is the share of the proton's
momentum that it carries. c = c̄.

Just above its threshold, charm need not be positive in the MS-bar scheme. At small x, evolution
soon outgrows a negative start. At large x it never does, so the shapes there are kept positive.
"""

import numpy as np
from scipy.special import beta

from .form import Extension, Flavours, Form, Parameters
from .priors import LogNormal, Normal

# δ and η of x^δ (1-x)^η.
SHAPES = {
    "charm_small_x": (-0.3, 30.0),  # as evolution makes it, from the gluon
    "charm_sea": (0.3, 9.0),
    "charm_valence": (2.0, 5.0),  # intrinsic charm moves with the proton, and peaks near x = 0.3
}
# Models of intrinsic charm give it up to about 1% of the momentum.
POSITIVE = LogNormal(0.0015, 0.8)
MOMENTA = {"charm_small_x": Normal(0.0, 0.002), "charm_sea": POSITIVE, "charm_valence": POSITIVE}
GLUON = (1.0, 12.0)  # the gluon gives up that momentum near x = 0.1, where it has plenty


def _unit_momentum(x: np.ndarray, delta: float, eta: float) -> np.ndarray:
    return np.asarray(x**delta * (1 - x) ** eta / beta(delta + 1, eta + 1))


class WithCharm(Extension):
    """Any charm of the form's own is added to."""

    def __init__(self, form: Form) -> None:
        super().__init__(form, MOMENTA)

    def xf(self, x: np.ndarray, p: Parameters) -> Flavours:
        """x·f at q0."""
        xf = dict(self.form.xf(x, p))
        charm = sum(p[name] * _unit_momentum(x, *powers) for name, powers in SHAPES.items())
        for flavour in ("c", "cbar"):
            xf[flavour] = xf.get(flavour, 0) + charm / 2
        if "momentum" in self.sum_rules:
            momentum = sum(p[name] for name in SHAPES)
            xf["g"] = xf["g"] - momentum * _unit_momentum(x, *GLUON)
        return xf
