"""What a sampler needs of a likelihood."""

import pickle
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar, cast

import jax
import numpy as np

from ..errors import InputError
from ..files import remembered
from .simd import Program, Shared

MOST_PRIOR_DRAWS = 2_000_000
BATCH = 1024

Built = TypeVar("Built")


class Compiler:
    """Keeps a likelihood's programs, which serve any data, in memory and under `cache` on disk."""

    def __init__(
        self, cache: Path | None = None, xla: bool = False, optimised: bool = True
    ) -> None:
        self.cache = cache
        self.xla = xla
        self.optimised = optimised
        self._programs: dict[str, Program] = {}
        self._branches: dict[str, Compiler] = {}

    def for_brief_use(self) -> "Compiler":
        """Another, for programs that take longer to optimise than to run."""
        return Compiler(xla=self.xla, optimised=False)

    def branch(self, name: str) -> "Compiler":
        """For another function's programs of the same names."""
        if name not in self._branches:
            self._branches[name] = Compiler(self._file(name), self.xla, self.optimised)
        return self._branches[name]

    def _file(self, name: str) -> Path | None:
        return self.cache and self.cache.with_name(f"{self.cache.name}-{name}")

    def program(self, name: str, compile_with: Callable[..., Program]) -> Program:
        """The program of this name, compiled on first use."""
        if name not in self._programs:
            self._programs[name] = compile_with(
                cached=self._file(name), xla=self.xla, optimised=self.optimised
            )
        return self._programs[name]

    def kept(self, name: str, build: Callable[[], Built]) -> Built:
        """Tables that take seconds to fit to the model, so that only its first job fits them."""
        packed = remembered(self._file(f"{name}.tables"), lambda: pickle.dumps(build()))
        # Always the unpacked copy, since an array's layout in memory sets a product's last bit.
        return cast(Built, pickle.loads(packed))


class Target(ABC):
    """A likelihood under a standard normal prior in z. NaN means outside the prior.

    It comes in two versions. `log_l` is exact, and decides which points are accepted. The
    *surrogate* is a cheap approximation that JAX can differentiate, run in single precision to
    steer Hamiltonian trajectories. A poor one slows the mixing, but cannot change the density that
    a move keeps.
    """

    dimension: int
    shared: Shared  # the arrays that `surrogate` reads
    compiler: Compiler
    is_expensive = False  # a call costs ten times a usual one, as it does with hadronic points

    @abstractmethod
    def log_l(self, z: np.ndarray) -> np.ndarray:
        """The exact ln L of each row."""

    @abstractmethod
    def surrogate(self, shared: Shared, z: jax.Array) -> tuple[jax.Array, jax.Array]:
        """At one point: about ln L plus a constant, and the numbers that must be positive."""

    def draw(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, float]:
        """Draws from the prior, their ln L, and the fraction of the uncut prior that is allowed."""
        points = []
        values = []
        tried = 0
        found = 0
        while found < count:
            if tried >= MOST_PRIOR_DRAWS:
                raise InputError(
                    f"only {found} of {tried:,} draws from the prior are finite and"
                    " obey positivity: narrow the prior"
                )
            z = rng.standard_normal((BATCH, self.dimension))
            log_l = self.log_l(z)
            allowed = np.isfinite(log_l)
            points.append(z[allowed])
            values.append(log_l[allowed])
            tried += BATCH
            found += int(allowed.sum())
        return np.concatenate(points)[:count], np.concatenate(values)[:count], found / tried


class LeastSquares(Target):
    """A target whose ln L is -|residuals|²/2 plus a constant, so its contours can be followed."""

    data: np.ndarray  # one number for each residual, about

    @abstractmethod
    def residuals(self, z: np.ndarray) -> np.ndarray:
        """Those of each row."""

    @abstractmethod
    def projected(self, projection: np.ndarray) -> Shared:
        """The arrays with which `projected_residuals` gives projection · residuals.

        Those of an expensive target are its surrogate's.
        """

    @abstractmethod
    def projected_residuals(self, shared: Shared, z: jax.Array) -> jax.Array:
        """At one point, and also where the prior is cut. Errors in it only cost acceptance."""
