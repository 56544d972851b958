"""The map: randomize-then-optimize (Bardsley, Cui, Marzouk and Wang, arXiv:1903.00870).

At the mode, the residuals r have the Jacobian U S Vᵀ. Along each direction v that the data inform,
with its s and u, a point z has the coordinate

    e = (v·(z - mode) + s u·(r(z) - r(mode))) / √(1 + s²),

and along any other direction it keeps its own. If r were linear, e would be standard normal under
the posterior. As it is, e stays nearly so however the valley bends, since it holds r itself.
Nothing here need be exact but the determinant: a poor map only makes the weights uneven.
"""

import math
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from ...likelihood.optimise import jacobian
from ...likelihood.simd import Shared, compile_map
from ...likelihood.surrogate import cheapest, near
from ...likelihood.target import LeastSquares

# With a smaller s, the data narrow a direction by under 3%, and the weights can see to that.
INFORMED = 0.25
ROWS = 32  # directions are compiled in multiples of this, so that one program serves most data
NUDGE = 1e-5  # of the finite differences, in the posterior's widths
SOLVED = 1e-3  # the miss in e, which moves ln(weight) by about as much
SECANT_STEPS = 14  # they solve 95% of the shipped forms' draws, in eight on average
MOST_JACOBIANS = 15  # of one solve. Most take one, for the determinant
STEPS_A_JACOBIAN = 6  # a step costs one value, and a Jacobian one for each informed direction
SHORTENINGS = (1, 0.4, 0.16, 0.05)  # of a step that does not come nearer
BATCH = 64  # Jacobians at once, so that they stay in the cache
SAME_POINT = 0.05  # in z: far above what SOLVED leaves, and far below the distance across a fold


def _times(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return np.asarray((matrices @ vectors[..., None])[..., 0])


@dataclass(frozen=True)
class Transport:
    """Between the parameters z and the straightened coordinates e."""

    target: LeastSquares
    mode: np.ndarray
    axes: np.ndarray  # [informed direction, d]
    widths: np.ndarray  # [informed direction]: 1/√(1 + s²)
    shared: Shared  # with which the target gives s u·r / √(1 + s²)
    program: str  # the name of that function's machine code

    @classmethod
    def at(cls, target: LeastSquares, mode: np.ndarray) -> Self:
        """About a maximum of the posterior's density."""
        target = near(target, mode)
        u, s, axes = np.linalg.svd(jacobian(cheapest(target), mode), full_matrices=False)
        widths = 1 / np.sqrt(1 + s**2)
        informed = max(int((s > INFORMED).sum()), 1)
        rows = ROWS * math.ceil(informed / ROWS)
        shared = target.projected((u * s * widths).T[:rows])
        program = f"map-{min(rows, len(s))}"
        return cls(target, mode, axes[:informed], widths[:informed], shared, program)

    def _of_data(self, z: np.ndarray) -> np.ndarray:
        build = partial(compile_map, self.target.projected_residuals, self.shared, z.shape[1])
        program = self.target.compiler.program(self.program, build)
        return program(self.shared, z)[:, : len(self.axes)]

    def _informed(self, z: np.ndarray) -> np.ndarray:
        """The coordinates e along the informed directions, up to their value at the mode."""
        return np.asarray(z @ self.axes.T * self.widths + self._of_data(z))

    def _slopes(self, z: np.ndarray, at_z: np.ndarray) -> np.ndarray:
        """[point, e, direction], for steps of one width. At the mode it is the unit matrix."""
        nudged = z[:, None] + NUDGE * self.widths[:, None] * self.axes
        values = self._informed(nudged.reshape(-1, z.shape[1])).reshape(len(z), len(self.axes), -1)
        return np.asarray((values - at_z[:, None]).mT / NUDGE)

    def straightened(self, z: np.ndarray) -> np.ndarray:
        """e of each row."""
        informed = self._informed(z) - self._informed(self.mode[None])
        return np.asarray(z + (informed - z @ self.axes.T) @ self.axes)

    def _secant(self, z: np.ndarray, reached: np.ndarray, wanted: np.ndarray) -> None:
        """Move, in place, the rows that Broyden's method solves (Math. Comp. 19 (1965) 577).

        A step costs one value. The inverse Jacobian starts as the mode's, which is the unit matrix,
        and each step multiplies it by a factor of rank one. So only the steps are kept.
        """
        rows = np.arange(len(z))
        trial = z
        steps = [wanted - reached]
        duals: list[np.ndarray] = []  # each step over its squared length
        for _ in range(SECANT_STEPS):
            trial = trial + (steps[-1] * self.widths) @ self.axes
            at_trial = self._informed(trial)
            step = wanted[rows] - at_trial
            miss = np.linalg.norm(step, axis=1)
            solved = miss < SOLVED / 3
            z[rows[solved]], reached[rows[solved]] = trial[solved], at_trial[solved]

            duals.append(steps[-1] / np.vecdot(steps[-1], steps[-1])[:, None])
            for dual, following in zip(duals, steps[1:], strict=False):
                step += following * np.vecdot(dual, step)[:, None]
            steps.append(step / (1 - np.vecdot(duals[-1], step))[:, None])

            going = ~solved & np.isfinite(miss)
            if not going.any():
                break
            if not going.all():
                rows, trial = rows[going], trial[going]
                steps, duals = ([each[going] for each in past] for past in (steps, duals))

    def _approach(
        self, z: np.ndarray, reached: np.ndarray, wanted: np.ndarray, slopes: np.ndarray
    ) -> np.ndarray:
        """Newton's steps with one Jacobian, on `z` and `reached` in place. Returns which moved."""
        inverse = np.linalg.inv(slopes)
        moved = np.zeros(len(z), bool)
        going = np.arange(len(z))
        for number in range(STEPS_A_JACOBIAN):
            step = _times(inverse, wanted - reached)
            length = np.linalg.norm(step, axis=1)
            trying = going
            # Only a fresh Jacobian is sure to point the right way, and so worth a shorter step.
            for share in SHORTENINGS[: 1 if number else None]:
                if not len(trying):
                    break
                trial = z[trying] + share * (step[trying] * self.widths) @ self.axes
                at_trial = self._informed(trial)
                # The next step's length judges this one (Deuflhard's natural monotonicity test).
                left = np.linalg.norm(_times(inverse[trying], wanted[trying] - at_trial), axis=1)
                nearer = left < length[trying] * (1 - share / 4)
                z[trying[nearer]] = trial[nearer]
                reached[trying[nearer]] = at_trial[nearer]
                moved[trying[nearer]] = True
                trying = trying[~nearer]
            is_far = np.linalg.norm(wanted - reached, axis=1) > SOLVED / 3
            is_far[trying] = False  # no step came nearer
            going = going[is_far[going]]
            if not len(going):
                break
        return moved

    def _newton(self, z: np.ndarray, reached: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        """Solve the other rows, in place. Returns ln |det| of the slopes at each solution."""
        log_det = np.full(len(z), np.nan)
        busy = np.flatnonzero(np.isfinite(reached).all(axis=1))
        for _ in range(MOST_JACOBIANS):
            if not len(busy):
                break
            parts = np.split(busy, range(BATCH, len(busy), BATCH))
            slopes = np.concatenate([self._slopes(z[part], reached[part]) for part in parts])
            size = np.linalg.slogdet(slopes).logabsdet
            solved = np.linalg.norm((wanted - reached)[busy], axis=1) < SOLVED
            log_det[busy[solved]] = size[solved]
            goes_on = ~solved & np.isfinite(size)
            busy = busy[goes_on]
            own_z, own_reached = z[busy], reached[busy]
            moved = self._approach(own_z, own_reached, wanted[busy], slopes[goes_on])
            z[busy], reached[busy] = own_z, own_reached
            busy = busy[moved]
        return log_det

    def solve(self, e: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """z of each row, and ln |det ∂e/∂z| there, which is NaN where no z was found."""
        along = e @ self.axes.T
        wanted = along + self._informed(self.mode[None])
        z = e + (self.mode @ self.axes.T + along * (self.widths - 1)) @ self.axes  # were r linear
        with np.errstate(all="ignore"):  # a wild trial overflows, and is not taken
            reached = self._informed(z)
            self._secant(z, reached, wanted)
            log_det = self._newton(z, reached, wanted)
        return z, log_det - np.log(self.widths).sum()

    def reaches(self, z: np.ndarray) -> np.ndarray:
        """Which rows the solver comes back to. Beyond a fold, it finds another z for the same e."""
        found, log_det = self.solve(self.straightened(z))
        return np.asarray(np.isfinite(log_det) & (np.linalg.norm(found - z, axis=1) < SAME_POINT))
