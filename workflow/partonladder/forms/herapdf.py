"""The 14-parameter form of HERAPDF2.0 (H1 and ZEUS, arXiv:1506.06042)."""

import numpy as np

from .form import Flavours, Form, Parameters, quarks
from .shapes import Shape, monomials

STRANGE_FRACTION = 0.4


class Herapdf(Form):
    """A gluon with a negative term, two valence shapes and two sea shapes."""

    # Wide boxes around the published NLO and NNLO values. Those were fitted to HERA data alone, at
    # a slightly lower scale, so they are independent of the fixed-target data.
    prior = {
        "g_b": [-0.4, 0.6],
        "g_c": [2.0, 14.0],
        "gminus_a": [0.0, 1.5],
        "gminus_b": [-0.5, 0.1],
        "uv_b": [0.4, 1.1],
        "uv_c": [2.5, 6.0],
        "uv_e": [0.0, 20.0],
        "dv_b": [0.4, 1.4],
        "dv_c": [2.5, 7.0],
        "ubar_c": [3.0, 14.0],
        "ubar_d": [0.0, 20.0],
        "dbar_a": [0.05, 0.5],
        "dbar_b": [-0.3, 0.1],
        "dbar_c": [3.0, 14.0],
    }

    def xf(self, x: np.ndarray, p: Parameters) -> Flavours:
        """x·f at q0."""
        uv = Shape(p["uv_b"], p["uv_c"], [1.0, p["uv_e"]], monomials(0, 2))
        dv = Shape(p["dv_b"], p["dv_c"])
        light = (1 - STRANGE_FRACTION) * p["dbar_a"]
        ubar = Shape(p["dbar_b"], p["ubar_c"], [light, light * p["ubar_d"]], monomials(0, 1))
        down = Shape(p["dbar_b"], p["dbar_c"], [p["dbar_a"]])
        gluon, negative = Shape(p["g_b"], p["g_c"]), Shape(p["gminus_b"], 25.0, [p["gminus_a"]])
        norm_u, norm_d = 2 / uv.number(), 1 / dv.number()
        valence = norm_u * uv.momentum(valence=True) + norm_d * dv.momentum(valence=True)
        left = 1 - valence - 2 * (ubar.momentum() + down.momentum()) + negative.momentum()
        return quarks(
            g=left / gluon.momentum() * gluon(x) - negative(x),
            uv=norm_u * uv(x),
            dv=norm_d * dv(x),
            ubar=ubar(x),
            dbar=(1 - STRANGE_FRACTION) * down(x),
            s=STRANGE_FRACTION * down(x),
        )
