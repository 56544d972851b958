"""The evolution as a matrix: from x·f at q0 on our nodes, to x·f at any x and scale."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from . import evolution
from .interpolation import Interpolation
from .partons import FLAVOURS, PIDS
from .settings import Settings

# Cross sections at colliders are computed with five flavours, so top never takes part in one.
HARD_PARTONS = ("bbar", *FLAVOURS, "b")
HARD_PIDS = (-5, *PIDS, 5)
# The first node lies this far below the smallest x, since hoppet interpolates across that x.
X_MARGIN = 0.7


@dataclass(frozen=True)
class Operator:
    """The evolution to one scale. Massless quarks evolve alike, so it holds only g and d at q0."""

    nodes: np.ndarray  # the x at q0
    alpha_s: float
    from_gluon: np.ndarray  # [hard parton, x, node]
    from_down: np.ndarray
    quarks: str  # those that are partons at q0

    def matrix(self, at: np.ndarray | slice = slice(None)) -> np.ndarray:
        """[hard parton, x, flavour, node], which takes x·f at q0 to x·f at this scale.

        `at` chooses among the x.
        """
        columns = {"g": self.from_gluon[:, at]}
        columns["c"] = columns["cbar"] = np.zeros_like(columns["g"])
        for quark in self.quarks:
            renamed = {"d": quark, quark: "d", "dbar": f"{quark}bar", f"{quark}bar": "dbar"}
            order = [HARD_PARTONS.index(renamed.get(parton, parton)) for parton in HARD_PARTONS]
            columns[quark] = self.from_down[:, at][order]
            columns[f"{quark}bar"] = columns[quark][::-1]  # charge conjugation
        return np.stack([columns[flavour] for flavour in FLAVOURS], axis=2)


def operators(settings: Settings, places: Sequence[tuple[float, np.ndarray]]) -> list[Operator]:
    """One for each scale Q ≥ q0, in GeV, with its array of x. All have the same nodes.

    Ask for all at once, since they share the cost of the evolution.
    """
    x = np.concatenate([fractions for _, fractions in places])
    q = np.concatenate([np.full(len(fractions), scale) for scale, fractions in places])
    grid = Interpolation(X_MARGIN * x.min())
    evolution.start(settings, grid.x[0], q.max())
    hoppet_x = evolution.input_x()
    node_functions = grid(hoppet_x)

    inside = x < 1  # every PDF vanishes at x = 1
    responses = np.zeros((2, len(HARD_PARTONS), len(x), len(grid.x)))
    for response, flavour in zip(responses, ("g", "d"), strict=True):
        one_flavour = np.eye(len(FLAVOURS))[FLAVOURS.index(flavour)]
        for node, node_function in enumerate(node_functions):
            evolution.evolve(hoppet_x, np.outer(one_flavour, node_function))
            response[:, inside, node] = evolution.evolved_at(x[inside], q[inside])[1:-1]

    couplings = evolution.alpha_s(np.array([scale for scale, _ in places], float))
    ends = np.cumsum([len(fractions) for _, fractions in places])
    parts = np.split(responses, ends[:-1], axis=2)
    quarks = "dusc" if settings.has_charm_at_q0 else "dus"
    return [
        Operator(grid.x, float(coupling), from_gluon, from_down, quarks)
        for coupling, (from_gluon, from_down) in zip(couplings, parts, strict=True)
    ]
