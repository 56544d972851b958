"""The geometry of the surface that contours.py moves on: its normals, and the way back to it."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from ..likelihood.optimise import jacobian
from ..likelihood.simd import Shared, compile_map
from ..likelihood.surrogate import cheapest
from ..likelihood.target import LeastSquares

WITNESSES = 6  # points whose Jacobians say which residuals are stiff
STIFF = 1.5  # a residual is stiff if it changes by this much over one prior width
NUDGE = 1e-6  # in z, of the finite differences of gradients
MOST_ITERATIONS = 16  # of a projection
CONVERGED = 1e-6  # the length of its last correction
NEAR = 0.03  # and the largest violation before it, in σ, which decides in the thinnest valleys
ASTRAY = 3.0  # a correction this long has lost the surface


def _times(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Each chain's matrix times its own vector."""
    return np.asarray((matrices @ vectors[..., None])[..., 0])


class Tangent(NamedTuple):
    """The surface at each chain's position."""

    normals: np.ndarray  # [chain, constraint, coordinate]: orthonormal
    unmix: np.ndarray  # [chain, constraint, constraint]: takes the gradients C to those normals
    potential: np.ndarray  # [chain]: |z|²/2 + ln √det(CCᵀ)
    force: np.ndarray  # [chain, coordinate]: minus its gradient

    def along(self, vectors: np.ndarray) -> np.ndarray:
        """Their part that lies in the surface."""
        return np.asarray(vectors - _times(self.normals.mT, _times(self.normals, vectors)))


def _gradient(target: LeastSquares, shared: Shared, row: jax.Array) -> jax.Array:
    """∂/∂z of one constraint. A row is z, and the constraint's number."""
    z = row[:-1]
    is_chosen = jnp.where(shared["constraint_of"] == row[-1], 1.0, 0.0)

    def constraint(at: jax.Array) -> jax.Array:
        residuals = target.projected_residuals(shared, at)
        terms = jnp.where(shared["is_stiff"] > 0, residuals, residuals**2 / 2)
        return is_chosen @ terms

    return jnp.asarray(jax.grad(constraint)(z))


@dataclass(frozen=True)
class Surface:
    """For the likelihood L^β, in a basis of residuals whose first `stiff` ones become η."""

    target: LeastSquares
    beta: float
    stiff: int
    shared: Shared

    @classmethod
    def near(cls, target: LeastSquares, z: np.ndarray, beta: float) -> "Surface":
        """Its basis is that of the residuals which change fastest at some of these points."""
        witnesses = z[np.linspace(0, len(z) - 1, WITNESSES).astype(int)]
        slopes = np.hstack(list(jacobian(cheapest(target), witnesses))) * np.sqrt(beta / WITNESSES)
        basis, stiffness, _ = np.linalg.svd(slopes, full_matrices=False)
        # A few more than d, since a bent model spans more directions than its Jacobian at any one
        # place. The rest hardly change, and the exact ln L has the last word.
        kept = min(len(stiffness), target.dimension + 4)
        stiff = int((stiffness[:kept] > STIFF).sum())
        shared = target.projected(np.sqrt(beta) * basis[:, :kept].T) | {
            "constraint_of": np.minimum(np.arange(kept), stiff).astype(float),
            "is_stiff": (np.arange(kept) < stiff).astype(float),
        }
        return cls(target, beta, stiff, shared)

    def _residuals(self, z: np.ndarray) -> np.ndarray:
        build = partial(compile_map, self.target.projected_residuals, self.shared, z.shape[1])
        return self.target.compiler.program("residuals", build)(self.shared, z)

    def _gradients(self, z: np.ndarray) -> np.ndarray:
        """∂/∂z of each constraint at its own point, for z [chain, constraint, d]."""
        count, constraints, d = z.shape
        rows = np.empty((count, constraints, d + 1))
        rows[..., :d] = z
        rows[..., d] = np.arange(constraints)
        build = partial(compile_map, partial(_gradient, self.target), self.shared, d + 1)
        program = self.target.compiler.program("constraints", build)
        return program(self.shared, rows.reshape(-1, d + 1)).reshape(z.shape)

    def lift(self, z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The positions (z, η), and their heights: -β ln L up to a constant."""
        residuals = self._residuals(z)
        return np.hstack([z, residuals[:, : self.stiff]]), (residuals**2).sum(axis=1) / 2

    def _violations(self, position: np.ndarray, height: np.ndarray) -> np.ndarray:
        """The constraints [chain, constraint], which are zero on the surface."""
        d = self.target.dimension
        eta = position[:, d:]
        residuals = self._residuals(position[:, :d])
        soft = residuals[:, self.stiff :]
        excess = ((eta**2).sum(axis=1) + (soft**2).sum(axis=1)) / 2 - height
        return np.column_stack([residuals[:, : self.stiff] - eta, excess])

    def tangent(self, position: np.ndarray) -> Tangent:
        """Where the constraints are not finite or not independent, the potential is NaN."""
        d = self.target.dimension
        n = self.stiff
        z = position[:, :d]
        copies = np.broadcast_to(z[:, None], (len(z), n + 1, d))
        slopes = self._gradients(copies)
        gradients = np.zeros((len(z), n + 1, d + n))
        gradients[:, :, :d] = slopes
        gradients[:, :n, d:] = -np.eye(n)
        gradients[:, n, d:] = position[:, d:]

        # C = Rᵀ Qᵀ, so √det(CCᵀ) is the product of R's diagonal.
        q, r = np.linalg.qr(gradients.mT)
        log_det = np.log(np.abs(r.diagonal(axis1=1, axis2=2))).sum(axis=1)
        regular = np.isfinite(log_det) & np.isfinite(r).all(axis=(1, 2))
        r[~regular] = np.eye(n + 1)
        unmix = np.linalg.inv(r).mT
        potential = np.where(regular, (z**2).sum(axis=1) / 2 + log_det, np.nan)

        # ∇ ln √det(CCᵀ) is the sum of each constraint's Hessian times its own column of C's
        # pseudo-inverse. An error in it would cost acceptance, but not exactness.
        columns = unmix.mT @ q.mT
        lengths = np.linalg.norm(unmix, axis=1)
        nudged = self._gradients(copies + (NUDGE / lengths)[..., None] * columns[..., :d])
        bend = _times((nudged - slopes).mT, lengths) / NUDGE
        force = -np.hstack([z + bend, columns[:, n, d:]])
        return Tangent(q.mT, unmix, potential, force)

    def project(
        self, aim: np.ndarray, height: np.ndarray, normals: np.ndarray, unmix: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Move along these normals to the surface: where that ends, and whether it got there.

        Broyden's method needs no new gradients. It learns the inverse Jacobian from its own
        corrections, by the Sherman-Morrison formula.
        """
        landed = aim.copy()
        found = np.zeros(len(aim), bool)
        chains: np.ndarray = np.arange(len(aim))
        position = aim
        inverse: np.ndarray = np.tile(np.eye(self.stiff + 1), (len(aim), 1, 1))
        last: np.ndarray = np.zeros((len(aim), self.stiff + 1))
        busy = np.ones(len(aim), bool)
        for iteration in range(MOST_ITERATIONS):
            if not len(chains):
                break
            violations = self._violations(position, height)
            correction = -_times(inverse, _times(unmix, violations))
            if iteration:
                gap = (last * (last - correction)).sum(axis=1, keepdims=True)
                inverse += (correction / gap)[:, :, None] * (last[:, None] @ inverse)
                correction *= (last**2).sum(axis=1, keepdims=True) / gap
            position = position + _times(normals.mT, correction)
            last = correction

            length = np.linalg.norm(correction, axis=1)
            arrived = busy & (length < CONVERGED) & (np.abs(violations).max(axis=1) < NEAR)
            landed[chains[arrived]] = position[arrived]
            found[chains[arrived]] = True
            busy &= ~arrived & (length < ASTRAY)
            # Copying the matrices costs as much as an iteration, so it waits until it pays.
            if busy.mean() < 0.6:
                state = (chains, position, height, normals, unmix, inverse, last, busy)
                chains, position, height, normals, unmix, inverse, last, busy = (
                    part[busy] for part in state
                )
        return landed, found
