"""How the predictions depend on a sampled αs.

Tables are built at a few values of αs, and a polynomial in t = (αs - centre) / (half the range) is
laid through them. The correction to the central tables' prediction is then

    Σ(mode) shapes[point, mode] · t^powers[mode] · (reads[mode] · x·f + offsets[mode]).

Two steps bring it to so few terms that a likelihood call hardly notices them:

1. Each coefficient of the polynomial is made linear in x·f, about the t0 PDFs. It is so already at
   every point but the ratios and the hadronic ones.
2. αs moves neighbouring points alike, so a few shapes describe what it does for any smooth PDFs.

One more set of tables, at an αs between the others, measures the error of all this.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from ..errors import InputError
from ..records import ArrayRecord
from .fk import FLAVOURS, Theory

ALPHA_S = "alpha_s"  # the parameter's name
# With the centre, these t are the extrema of the fourth Chebyshev polynomial. For αs from 0.105 to
# 0.130, each further degree would gain a factor of 8.
NODES = np.array([-1, -np.sqrt(0.5), np.sqrt(0.5), 1])
CHECKED = 0.38  # the t at which a polynomial through them errs most
# Errors are norms over all points, in σ of the data: one of ε moves χ² by about 2ε.
TRUNCATION = (
    0.1  # of each power, for PDFs that are wholly unlike the t0 ones, at the prior's bounds
)
LARGEST_ERROR = 0.1  # of the polynomial, for the t0 PDFs
STEP = 1e-5  # in x·f, of the finite differences
# The momentum that a change of each flavour may carry, and the range of its power of 1 - x.
CHANGES = {"g": (0.2, 3, 12), "u": (0.1, 3, 6), "d": (0.1, 3, 8)}
SEA_CHANGE = (0.02, 5, 12)


@dataclass(frozen=True)
class Coupling(ArrayRecord):
    """The correction for αs between `low` and `high`. The central tables are at their mean."""

    low: float
    high: float
    shapes: np.ndarray  # [point, mode]
    powers: np.ndarray  # [mode]
    reads: np.ndarray  # [mode, flavour, node]
    offsets: np.ndarray  # [mode]

    def amplitudes(self, alpha_s: Any) -> list[Any]:
        """Each mode's power of t, for NumPy or JAX."""
        t = (2 * alpha_s - (self.low + self.high)) / (self.high - self.low)
        return [t**power for power in self.powers.tolist()]

    def correction(self, alpha_s: float, xf: np.ndarray) -> np.ndarray:
        """[..., point] from x·f [..., flavour, node]."""
        read = np.tensordot(xf, self.reads, ([-2, -1], [1, 2])) + self.offsets
        return np.asarray((read * self.amplitudes(alpha_s)) @ self.shapes.T)

    def at_points(self, keep: np.ndarray) -> "Coupling":
        """For the points where the mask `keep` is true."""
        return replace(self, shapes=self.shapes[keep])

    @property
    def checked(self) -> float:
        """The αs at which it is held against tables that it was not made from."""
        return _alpha_s(self.low, self.high, CHECKED)

    def error(self, central: Theory, exact: Theory, xf: np.ndarray) -> np.ndarray:
        """[..., point]: the interpolated predictions less the `exact` ones, at `checked`."""
        return central.predict(xf) + self.correction(self.checked, xf) - exact.predict(xf)


def _alpha_s(low: float, high: float, t: float) -> float:
    return float((low + high + t * (high - low)) / 2)


def _linearised(theory: Theory, xf: np.ndarray) -> np.ndarray:
    """[1 + input, point]: the predictions at x·f, and their slope in each flavour at each node."""
    steps = STEP * np.eye(xf.size).reshape(-1, *xf.shape)
    slopes = (theory.predict(xf + steps) - theory.predict(xf - steps)) / (2 * STEP)
    return np.vstack([theory.predict(xf), slopes])


def _changes(x: np.ndarray) -> np.ndarray:
    """[change, input]: curves x^a (1 - x)^b of one flavour, adding up to a typical change."""
    fine = np.geomspace(1e-6, 1, 2000)
    changes = []
    for flavour, one_flavour in zip(FLAVOURS, np.eye(len(FLAVOURS)), strict=True):
        momentum, hardest, softest = CHANGES.get(flavour, SEA_CHANGE)
        exponents = list(product(np.linspace(-0.3, 1.2, 6), np.linspace(hardest, softest, 6)))
        for a, b in exponents:
            norm = momentum / np.trapezoid(fine**a * (1 - fine) ** b, fine)
            curve = norm * x**a * (1 - x) ** b / np.sqrt(len(exponents))
            changes.append(np.outer(one_flavour, curve).ravel())
    return np.array(changes)


def _main_shapes(effects: np.ndarray) -> np.ndarray:
    """An orthonormal basis [point, mode] that holds nearly all these effects [change, point]."""
    _, sizes, shapes = np.linalg.svd(effects, full_matrices=False)
    left_out = np.sqrt(np.cumsum(sizes[::-1] ** 2)[::-1])
    return shapes[left_out > TRUNCATION].T


def interpolate(
    tables_at: Callable[[float], Theory],
    central: Theory,
    bounds: tuple[float, float],
    xf: np.ndarray,
    sigma: np.ndarray,
) -> tuple[Coupling, Theory]:
    """The correction, and the tables that check it.

    x·f [flavour, node] are the t0 PDFs, and `sigma` is each point's uncorrelated uncertainty.
    """
    at_centre = _linearised(central, xf)
    differences = [_linearised(tables_at(_alpha_s(*bounds, t)), xf) - at_centre for t in NODES]
    degrees = np.arange(1, len(NODES) + 1)
    coefficients = np.tensordot(np.linalg.inv(NODES[:, None] ** degrees), differences, 1) / sigma

    changes = _changes(central.x)
    shapes = []
    powers = []
    reads = []
    offsets = []
    for degree, coefficient in zip(degrees, coefficients, strict=True):
        at_t0, slopes = coefficient[0], coefficient[1:]
        basis = _main_shapes(changes @ slopes)
        # The first mode is the whole effect on the t0 PDFs. The others read departures from those.
        shapes += [at_t0, *basis.T]
        reads += [np.zeros(xf.size), *(slopes @ basis).T]
        offsets += [1.0, *(-xf.ravel() @ slopes @ basis)]
        powers += [degree] * (1 + basis.shape[1])
    coupling = Coupling(
        *bounds,
        shapes=(np.array(shapes) * sigma).T,
        powers=np.array(powers),
        reads=np.reshape(reads, (-1, *xf.shape)),
        offsets=np.array(offsets),
    )

    exact = tables_at(coupling.checked)
    error = np.linalg.norm(coupling.error(central, exact, xf) / sigma)
    if not error <= LARGEST_ERROR:
        raise InputError(
            f"theory.alpha_s: between {bounds[0]:g} and {bounds[1]:g}, the interpolated predictions"
            f" are off by {error:.2g}σ in all, and the limit is {LARGEST_ERROR}σ. Narrow the prior"
        )
    return coupling, exact
