"""Each quark's share of the neutral-current F2 and FL, which is F = Σ coupling(q) F_q.

hoppet gives the F_q themselves only at NLO. At NNLO those of charm and bottom are recovered from
its sums, which holds as long as top is no parton.
"""

import numpy as np

from ...cross_sections import EXCHANGES, F2, FL, PHOTON, PHOTON_Z, W_MINUS, W_PLUS, Z_BOSON
from ...fk import FLAVOURS

QUARKS = ("d", "u", "s", "c", "b")
DOWN, UP, STRANGE, CHARM, BOTTOM = range(len(QUARKS))
CHARGES = np.array([-1, 2, -1, 2, -1]) / 3
# As `Reaction.quark` names them.
TAGS = {"charm": CHARM, "bottom": BOTTOM}


def quark_couplings(sin2_theta_w: float) -> np.ndarray:
    """[exchange, quark]: e², 2ev and v² + a² for γ, γZ and Z, and 0 for the charged current."""
    axial = np.sign(CHARGES) / 2
    vector = axial - 2 * CHARGES * sin2_theta_w
    couplings = np.zeros((len(EXCHANGES), len(QUARKS)))
    couplings[PHOTON] = CHARGES**2
    couplings[PHOTON_Z] = 2 * CHARGES * vector
    couplings[Z_BOSON] = vector**2 + axial**2
    return couplings


def by_quark(coefficients: np.ndarray, tag: str | None, sin2_theta_w: float) -> np.ndarray:
    """Coefficients [..., exchange, function] as those of the F_q: [..., quark, (F2, FL)].

    With a tag, that quark alone counts.
    """
    couplings = quark_couplings(sin2_theta_w)
    if tag:
        couplings *= np.arange(len(QUARKS)) == TAGS[tag]
    return np.einsum("...cf,cq->...qf", coefficients[..., [F2, FL]], couplings)


def isolating(coefficients: np.ndarray, tag: str, sin2_theta_w: float) -> np.ndarray:
    """The coefficients [..., exchange, function] that leave only the tagged quark's share.

    γ and γZ weigh up and down quarks differently, and F(W⁺) + F(W⁻) = 2(F_d + F_u + F_s + F_c)
    lacks bottom. No sum tells c from u, so for charm this gives their mean: see `charm_from_mean`.
    """
    exchanges = [PHOTON, PHOTON_Z, W_PLUS]
    # [exchange, (F_u + F_c, F_d + F_s, F_b)], where W⁺ stands for the sum of both W.
    sums = quark_couplings(sin2_theta_w)[np.ix_(exchanges, [UP, DOWN, BOTTOM])]
    sums[-1] = [2, 2, 0]
    wanted = [0.5, 0, 0] if TAGS[tag] == CHARM else [0, 0, 1]
    mixture = np.zeros(len(EXCHANGES))
    mixture[exchanges] = np.linalg.solve(sums.T, wanted)
    mixture[W_MINUS] = mixture[W_PLUS]

    share = by_quark(coefficients, tag, sin2_theta_w)[..., TAGS[tag], :]
    isolated = np.zeros_like(coefficients)
    isolated[..., [F2, FL]] = mixture[:, None] * share[..., None, :]
    return isolated


def charm_from_mean(mean: np.ndarray) -> np.ndarray:
    """The table [point, flavour, node] of the massless F_c, from that of (F_u + F_c)/2.

    F_u and F_c differ only in their response to u and c at q0. To F_c a u is a bystander, like a d.
    """
    charm = mean.copy()
    for bar in ("", "bar"):
        d, u, c = (FLAVOURS.index(quark + bar) for quark in "duc")
        charm[:, u] = mean[:, d]
        charm[:, c] = 2 * mean[:, c] - mean[:, d]
    return charm
