"""x·f at any x and Q, as a matrix on the stored x·f at q0.

Evolution is linear, so hoppet evolves each B-spline once, however many draws there are. Light
quarks evolve alike, so it needs to do so only as a gluon and as a down quark.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..errors import InputError
from ..theory import evolution
from ..theory.ensemble import COUPLINGS
from ..theory.evolution import PARTONS
from ..theory.partons import FLAVOURS
from ..theory.settings import Settings
from ..theory.spline import Spline

# The range of the exported sets.
X_MIN = 1e-9
Q_MAX = 1e5  # GeV
MOST_POINTS = 10_000  # of one call, which then holds 240 MB
# A PDF evolves only towards smaller x, but hoppet interpolates across a few steps of its grid.
X_MARGIN = 0.3
SHORTEST_GRID = 0.01  # in x: hoppet's grid must hold its three finer ones


@dataclass(frozen=True)
class Evolved:
    """What becomes of each node's x·f: [parton, point, node]."""

    from_gluon: np.ndarray
    from_down: np.ndarray
    from_charm: np.ndarray  # [point]: 1 where charm at q0 counts, or else 0

    def matrix(self, partons: np.ndarray) -> np.ndarray:
        """[point, flavour, node] for one sum of partons."""
        columns = {"g": np.tensordot(partons, self.from_gluon, 1)}
        for quark in "dusc":
            renamed = {"d": quark, quark: "d", "dbar": f"{quark}bar", f"{quark}bar": "dbar"}
            order = [PARTONS.index(renamed.get(parton, parton)) for parton in PARTONS]
            columns[quark] = np.tensordot(partons[order], self.from_down, 1)
            # Charge conjugation reverses the order of the partons.
            columns[f"{quark}bar"] = np.tensordot(partons[::-1][order], self.from_down, 1)
        for charm in ("c", "cbar"):
            columns[charm] *= self.from_charm[:, None]
        return np.stack([columns[flavour] for flavour in FLAVOURS], axis=1)

    def values(self, partons: np.ndarray, xf: np.ndarray) -> np.ndarray:
        """[draw, point] from x·f [draw, flavour, node]."""
        return np.tensordot(xf, self.matrix(partons), ([1, 2], [1, 2]))


def _responses(spline: Spline, settings: Settings, x: np.ndarray, q: np.ndarray) -> np.ndarray:
    """[gluon or down, parton, point, node], by hoppet."""
    # The exact NNLO kernels would take twenty times as long to prepare, and move a light parton by
    # less than 1e-4 of itself. docs/validation.md has the comparison.
    evolution.start(settings, min(x.min(), SHORTEST_GRID), q.max(), exact=False)
    hoppet_x = evolution.input_x()
    b_splines = spline.b_splines(hoppet_x).T
    felt = np.flatnonzero(b_splines[:, hoppet_x > X_MARGIN * x.min()].any(axis=1))
    responses = np.zeros((2, len(PARTONS), len(x), len(b_splines)))
    for response, flavour in zip(responses, ("g", "d"), strict=True):
        one_flavour = np.eye(len(FLAVOURS))[FLAVOURS.index(flavour)]
        for index in felt:
            evolution.evolve(hoppet_x, np.outer(one_flavour, b_splines[index]))
            response[:, :, index] = evolution.evolved_at(x, q)
    return np.asarray(responses @ spline.coefficients)


# A ratio asks for the same points twice, and an average once for each model and each of its αs.
@lru_cache(maxsize=2 * COUPLINGS)
def _evolved(spline: Spline, settings: Settings, points: bytes) -> Evolved:
    x, q = np.frombuffer(points).reshape(2, -1)
    responses = np.zeros((2, len(PARTONS), len(x), spline.coefficients.shape[1]))
    inside = x < 1  # every PDF vanishes at x = 1
    at_q0 = inside & (q == settings.q0)
    above = inside & ~at_q0
    responses[0, PARTONS.index("g"), at_q0] = spline.weights(x[at_q0])
    responses[1, PARTONS.index("d"), at_q0] = spline.weights(x[at_q0])
    if above.any():
        responses[:, :, above] = _responses(spline, settings, x[above], q[above])
    from_charm = at_q0 | settings.has_charm_at_q0
    return Evolved(responses[0], responses[1], from_charm.astype(float))


def check_x(x: np.ndarray) -> None:
    """Refuse an x that the draws do not reach."""
    if len(wrong := x[~((x >= X_MIN) & (x <= 1))]):
        raise InputError(f"x = {wrong[0]:g} is not between {X_MIN:g} and 1")


def evolved(spline: Spline, settings: Settings, x: np.ndarray, q: np.ndarray) -> Evolved:
    """At each pair of x and Q, in GeV."""
    check_x(x)
    if len(wrong := q[~((q >= settings.q0) & (q <= Q_MAX))]):
        raise InputError(
            f"Q = {wrong[0]:g} GeV is not between q0 = {settings.q0:g} and {Q_MAX:g} GeV"
        )
    if len(x) > MOST_POINTS:
        raise InputError(
            f"this needs the PDFs at {len(x)} points, and the limit is {MOST_POINTS}: ask for fewer"
            " at a time"
        )
    return _evolved(spline, settings, np.array([x, q], float).tobytes())
