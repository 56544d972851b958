"""Spread a sample evenly over the copies of a mode that a symmetry of the posterior makes.

A network's units can be swapped, and each can change its sign, so three units give 48 copies of
every mode. The copies have equal weights, but a sampler's shares of them wander by chance. Moving
each point to a random copy takes that noise away.

The prior in z is a standard normal, so swapping coordinates or changing their signs keeps it. Such
a move is made only where it keeps ln L too, and its inverse is proposed as often. So it keeps the
posterior exactly, even if the symmetry fails somewhere.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from ..inference.modes import Modes
from ..likelihood.target import Target

SAME_LOG_L = 1e-6  # relative and absolute: far above rounding
SAME_SIZE = 0.05  # in z: how far apart local fits may stop on two copies
WITNESSES = 32  # draws around the modes, at all of which a symmetry must hold
ROUNDS = 4  # of random moves. Their products reach the copies that the search missed


def _same(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Equal values of ln L. A forbidden point equals any other forbidden one."""
    first, second = np.nan_to_num([first, second], nan=-1e300, neginf=-1e300)
    return np.asarray(np.abs(first - second) <= SAME_LOG_L * (1 + np.abs(first + second)))


def _relabelling(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """The signed permutation matrix M for which start·M is nearest to end."""
    mismatch = (np.abs(start)[:, None] - np.abs(end)) ** 2
    rows, columns = linear_sum_assignment(mismatch)
    matrix = np.zeros_like(mismatch)
    matrix[rows, columns] = np.where(start[rows] * end[columns] < 0, -1, 1)
    return matrix


@dataclass(frozen=True)
class Symmetries:
    """Signed permutations of z that keep ln L, each with its inverse."""

    target: Target
    matrices: list[np.ndarray]

    @classmethod
    def find(cls, target: Target, modes: Modes, rng: np.random.Generator) -> "Symmetries":
        """Those that take a mode to a later one whose coordinates have the same sizes."""
        witnesses = modes.cover.draw(WITNESSES, rng)
        log_l = target.log_l(witnesses)
        sizes = np.sort(np.abs(modes.centres), axis=1)
        matrices = []
        for centre, own_sizes in zip(modes.centres, sizes, strict=True):
            first_alike = (np.abs(sizes - own_sizes).max(axis=1) < SAME_SIZE).argmax()
            matrix = _relabelling(modes.centres[first_alike], centre)
            is_identity = np.trace(matrix) == len(matrix)
            if not is_identity and _same(target.log_l(witnesses @ matrix), log_l).all():
                matrices += [matrix, matrix.T]
        return cls(target, matrices)

    def spread(self, z: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Each point [..., d] at a random one of its copies."""
        if not self.matrices:
            return z
        points = z.reshape(-1, z.shape[-1]).copy()
        log_l = self.target.log_l(points)
        for _ in range(ROUNDS):
            # The last two choices stay put, which is the identity and its inverse.
            choices = rng.integers(len(self.matrices) + 2, size=len(points))
            moved = points.copy()
            for index, matrix in enumerate(self.matrices):
                moved[choices == index] = points[choices == index] @ matrix
            accept = _same(self.target.log_l(moved), log_l)
            points[accept] = moved[accept]
        return points.reshape(z.shape)
