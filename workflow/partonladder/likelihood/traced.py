"""The hadronic features in a form that JAX can differentiate, for the surrogate."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from .collisions import Collisions
from .problem import Compressed
from .quadratic import Truncation
from .simd import Shared


@dataclass(frozen=True)
class Traced:
    """The features are the combinations of the forms, and then the points that are ratios.

    A point that is no ratio is linear in the combinations, so it needs no feature of its own.
    """

    truncation: Truncation
    arrays: Shared
    to_points: np.ndarray  # [point, feature]

    @classmethod
    def of(cls, collisions: Collisions, truncation: Truncation, inputs: int) -> Self:
        """`inputs` is the number of linear features."""
        count = int(truncation.second.max()) + 1
        modes = np.zeros((count, inputs))
        modes[:, collisions.used] = truncation.expansion.modes[:count]
        rows = collisions.unscaled(truncation.combinations)
        ratios = collisions.ratios
        arrays = {
            "modes": modes,
            "mode_offsets": np.zeros(count),
            "fractions": rows[np.r_[collisions.numerators[ratios], collisions.denominators]],
        }
        arrays |= {
            f"core{i}": tile.entries.astype(float) for i, tile in enumerate(truncation.tiles)
        }
        of_combinations = rows[collisions.numerators]
        of_combinations[ratios] = 0
        of_ratios = np.eye(len(of_combinations))[:, ratios]
        return cls(truncation, arrays, np.hstack([of_combinations, of_ratios]))

    def interpolated(self, matrix: np.ndarray, offset: np.ndarray) -> Self:
        """On fewer inputs, from which all follow as matrix · inputs + offset."""
        modes = self.arrays["modes"]
        changes = {"modes": modes @ matrix, "mode_offsets": modes @ offset}
        return replace(self, arrays=self.arrays | changes)

    def features(self, xp: Any, shared: Shared, linear: Any) -> Any:
        """At one point, or at each row. `xp` is NumPy or jax.numpy."""
        truncation = self.truncation
        modes = xp.inner(linear, shared["modes"]) + shared["mode_offsets"]
        products = modes[..., truncation.first] * modes[..., truncation.second]
        count = truncation.combinations.shape[1]
        combined = 0
        for i, tile in enumerate(truncation.tiles):
            part = xp.inner(products[..., tile.columns], shared[f"core{i}"])
            before, after = (
                xp.zeros((*part.shape[:-1], size))
                for size in (tile.rows.start, count - tile.rows.stop)
            )
            combined += xp.concatenate([before, part, after], axis=-1)
        if not shared["fractions"].size:
            return combined
        numerators, denominators = xp.split(xp.inner(combined, shared["fractions"]), 2, axis=-1)
        return xp.concatenate([combined, numerators / denominators], axis=-1)

    def matrix(self, compressed: Compressed) -> np.ndarray:
        """That of `compressed`, on these features in place of the hadronic points."""
        on_others, on_points = np.hsplit(compressed.matrix, [-len(self.to_points)])
        return np.hstack([on_others, on_points @ self.to_points])
