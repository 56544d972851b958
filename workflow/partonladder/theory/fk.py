"""FK tables on x·f in the flavour basis, and the theory that several of them make up."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

FLAVOURS = ("cbar", "sbar", "ubar", "dbar", "g", "d", "u", "s", "c")
PIDS = (-4, -3, -2, -1, 21, 1, 2, 3, 4)


@dataclass(frozen=True)
class Table:
    """prediction[point] = Σ weights[point, flavour, node] · x·f[flavour](x[node])."""

    x: np.ndarray
    weights: np.ndarray

    def on(self, x: np.ndarray) -> np.ndarray:
        """The weights on a sorted grid that includes this table's nodes."""
        weights = np.zeros((len(self.weights), len(FLAVOURS), len(x)))
        weights[:, :, np.searchsorted(x, self.x)] = self.weights
        return weights


@dataclass(frozen=True)
class Theory:
    """Every point's prediction: a linear block, divided by a second one at the rows in `ratios`."""

    x: np.ndarray
    weights: np.ndarray
    ratios: np.ndarray
    denominators: np.ndarray

    @classmethod
    def join(cls, parts: Sequence[tuple[Table, Table | None]]) -> "Theory":
        """From each dataset's numerator and, if it is a ratio, denominator."""
        x = np.unique(np.concatenate([t.x for pair in parts for t in pair if t]))
        is_ratio = np.concatenate([np.full(len(top.weights), bool(low)) for top, low in parts])
        below = [np.empty((0, len(FLAVOURS), len(x))), *(low.on(x) for _, low in parts if low)]
        weights = np.concatenate([top.on(x) for top, _ in parts])
        return cls(x, weights, np.flatnonzero(is_ratio), np.concatenate(below))

    def predict(self, xf: np.ndarray) -> np.ndarray:
        """Predictions [..., point] from x·f [..., flavour, node], without any compression."""
        prediction = np.tensordot(xf, self.weights, ([-2, -1], [1, 2]))
        prediction[..., self.ratios] /= np.tensordot(xf, self.denominators, ([-2, -1], [1, 2]))
        return prediction


def named_curves(xf: np.ndarray, charm: bool = False) -> dict[str, np.ndarray]:
    """The curves that bands and coverage are given for, from x·f [..., flavour, x]."""
    f = dict(zip(FLAVOURS, np.moveaxis(xf, -2, 0), strict=True))
    shown = ("g", "u", "ubar", "d", "dbar", "s", "sbar", *(("c", "cbar") if charm else ()))
    return {name: f[name] for name in shown} | {"uv": f["u"] - f["ubar"], "dv": f["d"] - f["dbar"]}
