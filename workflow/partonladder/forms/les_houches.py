"""The 13-parameter Les Houches form (Alekhin et al., in arXiv:hep-ph/0601012).

    x g   = A_g x^α (1-x)^β
    x Σ   = A_Σ x^α (1-x)^β,                   Σ = u + ū + d + d̄ + s + s̄
    x q_v = A_q x^α (1-x)^β (1 + ε √x + γ x),  for u_v and d_v

These shapes and the prior are those of Colibri's tutorial (github.com/HEP-PBSP/colibri). It assumes
both u + ū = d + d̄ = 0.4 Σ and ū = d̄, which cannot hold together while u_v ≠ d_v. This form keeps
the first, so T3 = (u + ū) - (d + d̄) = 0.

With T3 = 0 the neutron equals the proton, so it cannot fit proton and deuteron data together. It
stays in the ladder as a known loser.
"""

import numpy as np
from jax import Array

from .form import Flavours, Form, Parameters, quarks
from .shapes import Shape, monomials


class LesHouches(Form):
    """The gluon, the singlet and two valence shapes, with T3 = 0 and T8 = 0.4 Σ."""

    smooth = True
    prior = {  # the box of Colibri's example fit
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
            """Normalised to the proton's number of these valence quarks."""
            coefficients = [1.0, p[f"{q}_epsilon"], p[f"{q}_gamma"]]
            shape = Shape(p[f"{q}_alpha"], p[f"{q}_beta"], coefficients, monomials(0, 0.5, 1))
            return count / shape.number() * shape(x)

        singlet = Shape(p["sigma_alpha"], p["sigma_beta"])
        sigma = p["sigma_norm"] * singlet(x)

        # Σ is the sum of all quarks and antiquarks, so the gluon carries the rest of the momentum.
        gluon = Shape(p["g_alpha"], p["g_beta"])
        gluon_momentum = 1 - p["sigma_norm"] * singlet.momentum()
        g = gluon_momentum / gluon.momentum() * gluon(x)

        uv = valence("uv", 2)
        dv = valence("dv", 1)
        # u + ū = u_v + 2ū = 0.4 Σ, and likewise for d. That leaves 0.1 Σ each for s and s̄.
        ubar = (0.4 * sigma - uv) / 2
        dbar = (0.4 * sigma - dv) / 2
        return quarks(g=g, uv=uv, dv=dv, ubar=ubar, dbar=dbar, s=0.1 * sigma)
