"""Read the files of a set in the LHAPDF6 grid format (Buckley et al., arXiv:1412.7420)."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import yaml

from ..errors import InputError
from .partons import FLAVOURS, PIDS

SAME_KNOT = 1e-5  # relative: knots are rounded, and two Q this close are a threshold's sides
# A grid that ends above this x reaches 1 in effect, since x·f is below 1e-4 there.
NEARLY_ONE = 0.98
LARGEST_MEMBER_MB = 50
LONGEST_METADATA = 200_000  # characters


@dataclass(frozen=True)
class Subgrid:
    """The PDFs between two thresholds, where they are smooth in Q."""

    x: np.ndarray
    q: np.ndarray
    pids: np.ndarray
    xf: np.ndarray  # [x, Q, flavour]

    def interpolate(self, x: np.ndarray, q: float) -> np.ndarray:
        """x·f [flavour, x], by cubic splines in ln Q and ln x. An unlisted flavour is zero.

        From the last knot it falls linearly to zero at x = 1.
        """
        from scipy.interpolate import CubicSpline  # slow to import

        at_q = CubicSpline(np.log(self.q), self.xf, axis=1)(np.log(q))
        at_x = CubicSpline(np.log(self.x), at_q)(np.log(np.minimum(x, self.x[-1])))
        beyond = x > self.x[-1]
        at_x[beyond] *= (1 - x[beyond, None]) / (1 - self.x[-1])
        by_pid = dict(zip(self.pids, at_x.T, strict=True))
        return np.array([by_pid.get(pid, 0 * x) for pid in PIDS])


def _within(value: float, knots: np.ndarray) -> bool:
    return bool(knots[0] * (1 - SAME_KNOT) <= value <= knots[-1] * (1 + SAME_KNOT))


def central_member(folder: Path) -> Path:
    """The file of member 0. It has the folder's name, unless that was renamed or is a link."""
    found = list(folder.glob("*_0000.dat"))
    return found[0] if len(found) == 1 else folder / f"{folder.resolve().name}_0000.dat"


def check_size(member: Path) -> int:
    """In bytes."""
    size = member.stat().st_size
    if size > LARGEST_MEMBER_MB * 1e6:
        raise InputError(f"{member} is larger than the limit of {LARGEST_MEMBER_MB} MB")
    return size


def _text(path: Path, length: int = -1) -> str:
    # The format names no encoding. Only authors' names and the like are beyond ASCII.
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(length)


def read_metadata(path: Path) -> dict[str, str]:
    """The keys of an .info file, or of a member's header, that hold one value. All is text."""
    text = re.split(r"(?m)^[ \t]*---[ \t]*$", _text(path, LONGEST_METADATA + 1), maxsplit=1)[0]
    if len(text) > LONGEST_METADATA:
        raise InputError(
            f"{path}: its metadata are over the limit of {LONGEST_METADATA} characters"
        )
    try:
        # This loader expands no alias. LHAPDF's own takes tabs for spaces.
        stated = yaml.load(text.expandtabs(), yaml.BaseLoader) or {}
        return {key: value for key, value in stated.items() if isinstance(value, str)}
    except (yaml.YAMLError, AttributeError, RecursionError) as error:
        kind = "info file" if path.suffix == ".info" else "grid"
        raise InputError(
            f"{path} is not an LHAPDF6 {kind}: its metadata are not YAML's keys and values"
        ) from error


def _blocks(text: str) -> list[list[str]]:
    """The lines of each block after the metadata, without comments and blank lines."""
    blocks: list[list[str]] = [[]]
    for line in map(str.strip, text.split("\n")):
        if line == "---":
            blocks.append([])
        elif line and not line.startswith("#"):
            blocks[-1].append(line)
    if len(blocks) < 3 or blocks[-1]:
        raise ValueError("its blocks of numbers must each end with a line ---")
    return [block for block in blocks[1:] if block]


def _subgrids(block: list[str]) -> Iterator[Subgrid]:
    """A threshold either ends a block, or is a Q knot that is repeated inside one."""
    if len(block) < 4:
        raise ValueError("a block needs lines of x, Q and flavours, and then its values")
    x = np.array(block[0].split(), float)
    q = np.array(block[1].split(), float)
    pids = np.array(block[2].split(), float)
    pids[pids == 0] = 21  # both are the gluon
    if not (len(x) > 1 and x[0] > 0 and (np.diff(x) > 0).all()):
        raise ValueError("its x knots must be positive and increase")
    if not (q[0] > 0 and (np.diff(q) >= 0).all()):
        raise ValueError("its Q knots must be positive and not decrease")
    if len(set(pids)) < len(pids) or not set(pids) & set(PIDS):
        raise ValueError("its flavours must be distinct, and include a parton")
    values = np.array(" ".join(block[3:]).split(), float)
    shape = (len(x), len(q), len(pids))
    if values.size != np.prod(shape):
        raise ValueError(f"a block has {values.size} values for {shape} x, Q and flavours")
    if not np.isfinite(values).all():
        raise ValueError("its values must be finite")
    xf = values.reshape(shape)
    thresholds = np.flatnonzero(np.diff(np.log(q)) < SAME_KNOT) + 1
    for knots in np.split(np.arange(len(q)), thresholds):
        if len(knots) > 1:
            yield Subgrid(x, q[knots], pids, xf[:, knots])


@dataclass(frozen=True)
class Member:
    """One file. Nothing is extrapolated."""

    path: Path
    subgrids: list[Subgrid]

    @classmethod
    def read(cls, path: Path) -> Self:
        """Refuses a broken or an oversized file."""
        check_size(path)
        try:
            return cls(path, [each for block in _blocks(_text(path)) for each in _subgrids(block)])
        except ValueError as error:
            raise InputError(f"{path} is not an LHAPDF6 grid: {error}") from error

    def _subgrid(self, q: float, below: bool = False) -> Subgrid:
        covering = [each for each in self.subgrids if _within(q, each.q)]
        if not covering:
            raise InputError(f"{self.path} does not cover Q = {q:g} GeV")
        return covering[0 if below else -1]

    def at(self, x: np.ndarray, q: float, below: bool = False) -> np.ndarray:
        """x·f [flavour, x]. At a threshold it is the value from above, as in LHAPDF, or `below`."""
        subgrid = self._subgrid(q, below)
        low, high = subgrid.x[[0, -1]]
        for end in (x.min(), x.max()):
            if not _within(end, np.array([low, 1 if high >= NEARLY_ONE else high])):
                raise InputError(
                    f"{self.path} does not cover x = {end:g}: its grid is from {low:g} to {high:g}"
                )
        return subgrid.interpolate(x, q)

    def valence_numbers(self, q: float) -> list[float]:
        """Of u and of d, within its range of x."""
        subgrid = self._subgrid(q)
        x = np.geomspace(subgrid.x[0], subgrid.x[-1], 1000)
        xf = dict(zip(FLAVOURS, subgrid.interpolate(x, q), strict=True))
        return [float(np.trapezoid(xf[quark] - xf[f"{quark}bar"], np.log(x))) for quark in "ud"]


def read_member(path: Path, x: np.ndarray, q: float) -> np.ndarray:
    """x·f [flavour, x] at one scale."""
    return Member.read(path).at(x, q)
