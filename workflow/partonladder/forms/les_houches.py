"""The 13-parameter Les Houches form, as Colibri publishes it (github.com/HEP-PBSP/colibri).

It cannot fit proton and deuteron data together, since T3 = 0 makes the neutron equal the proton.
It stays in the ladder as a known loser.
"""

import numpy as np
from jax import Array

from .form import Flavours, Form, Parameters, quarks
from .shapes import Shape, monomials


class LesHouches(Form):
    """The gluon, the singlet and two valence shapes, with T3 = 0 and T8 = 0.4 Σ."""

    prior = {  # the published box
        "g_alpha": [-0.1, 1.0],
        "g_beta": [9.0, 13.0],
        "uv_alpha": [0.4, 0.9],
        "uv_beta": [3.0, 4.5],
        "uv_epsilon": [-3.0, 3.0],
        "uv_gamma": [1.0, 6.0],
        "dv_alpha": [1.0, 2.0],
        "dv_beta": [8.0, 12.0],
        "dv_epsilon": [-4.5, -3.0],
        "dv_gamma": [3.8, 5.8],
        "sigma_norm": [0.1, 0.5],
        "sigma_alpha": [-0.2, 0.1],
        "sigma_beta": [1.2, 3.0],
    }

    def xf(self, x: np.ndarray, p: Parameters) -> Flavours:
        """x·f at q0."""

        def valence(q: str, count: int) -> Array:
            terms = [1.0, p[f"{q}_epsilon"], p[f"{q}_gamma"]]
            shape = Shape(p[f"{q}_alpha"], p[f"{q}_beta"], terms, monomials(0, 0.5, 1))
            return count / shape.number() * shape(x)

        singlet, gluon = Shape(p["sigma_alpha"], p["sigma_beta"]), Shape(p["g_alpha"], p["g_beta"])
        sigma = p["sigma_norm"] * singlet(x)
        g = (1 - p["sigma_norm"] * singlet.momentum()) / gluon.momentum() * gluon(x)
        uv, dv = valence("uv", 2), valence("dv", 1)
        # u + ubar = d + dbar = 0.4 Σ, and s + sbar = 0.2 Σ.
        ubar, dbar = (0.4 * sigma - uv) / 2, (0.4 * sigma - dv) / 2
        return quarks(g=g, uv=uv, dv=dv, ubar=ubar, dbar=dbar, s=0.1 * sigma)
