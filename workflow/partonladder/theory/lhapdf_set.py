"""An LHAPDF set of the proton: what it says of itself, its centre and its uncertainty.

The formulas are those of the LHAPDF library, which takes them from Watt, arXiv:1106.5788.
"""

import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from scipy.special import erf, ndtri

from ..errors import InputError
from .lhapdf import Member, central_member, check_size, read_metadata
from .settings import Settings

ONE_SIGMA = float(100 * erf(np.sqrt(0.5)))  # per cent, and LHAPDF's default level
MOST_MEMBERS = 2001
LARGEST_SET_GB = 5
# Each further word, as in replicas+as, stands for last members that vary another parameter: a pair
# of them, or one if the word starts with # or $.
ERROR_TYPE = re.compile(r"(replicas|symmhessian|hessian)((?:[+*][#$]?\w+)*)")
PROTON = ("2212", "1000010010")  # its PDG code as a hadron, and as a nucleus
# What LHAPDF raises a smaller x·f to, for each value of ForcePositive.
FLOORS = {"1": 0.0, "2": 1e-10}
# In numbers of valence quarks. A grid that ends at x = 1e-4 lacks about 0.1 of one.
VALENCE_TOLERANCE = 0.2


def _check_stated_particle(path: Path, stated: Mapping[str, str]) -> None:
    """Many sets of the proton have none of these keys."""
    contradictions = {
        "Particle": stated.get("Particle", PROTON[0]) not in PROTON,
        "SetType": stated.get("SetType", "").lower() in ("fragfn", "timelike"),
        "Polarized": stated.get("Polarized", "").lower() in ("true", "yes", "1"),
    }
    for key in filter(contradictions.get, contradictions):
        raise InputError(
            f"{path} has {key}: {stated[key]}, so it is not the unpolarised PDF of a proton"
            f" (Particle: {PROTON[0]})"
        )


def _check_valence(member: Member, q: float) -> None:
    """Polarised sets, and some of nuclei, call themselves a proton. Their valence quarks tell.

    A toy need not obey the sum rules, so only the mark of another target is refused: a negative
    number (antiproton, meson, helicities), or three quarks that are not uud (neutron, nucleus).
    """
    up, down = member.valence_numbers(q)
    has_three = abs(up + down - 3) < 2 * VALENCE_TOLERANCE
    if min(up, down) < -VALENCE_TOLERANCE or (has_three and up - down < 1 - 2 * VALENCE_TOLERANCE):
        raise InputError(
            f"{member.path} is not the unpolarised PDF of a proton: it has {up:.2f} u and"
            f" {down:.2f} d valence quarks, where a proton has 2 and 1"
        )


def _confidence_level(path: Path, stated: str | None) -> float:
    if stated is None:
        return ONE_SIGMA
    if not (re.fullmatch(r"\d+\.?\d*([eE]\+?\d+)?", stated) and 1 < float(stated) < 100):
        raise InputError(f"{path}: ErrorConfLevel is {stated}, which is not a percentage")
    return float(stated)


def _error_members(first: Path, stated: Mapping[str, str]) -> tuple[str, list[Path], str]:
    """The kind of the replicas or eigenvectors and their files, or else why there are none."""
    stem = first.name.removesuffix("_0000.dat")
    error_type = ERROR_TYPE.fullmatch(stated.get("ErrorType", "").lower())
    if not (error_type and re.fullmatch(r"\d{1,30}", stated.get("NumMembers", ""))):
        return "", [], f"{stem}.info states no known ErrorType and NumMembers"
    count = int(stated["NumMembers"])
    if count > MOST_MEMBERS:
        raise InputError(f"{first.parent}: {count} members are over the limit of {MOST_MEMBERS}")
    kind, variations = error_type.groups()
    count -= sum(1 if mark else 2 for mark in re.findall(r"[+*]([#$]?)", variations))
    members = [first.with_name(f"{stem}_{i:04d}.dat") for i in range(1, count)]
    if len(members) < (1 if kind == "symmhessian" else 2):
        return "", [], "it has too few members"
    if absent := [member for member in members if not member.is_file()]:
        return "", [], f"{absent[0].name} is missing"
    if kind == "hessian" and len(members) % 2:
        raise InputError(
            f"{first.parent}: a hessian set has pairs of members, but this has {len(members)}"
        )
    if sum(map(check_size, members)) > LARGEST_SET_GB * 1e9:
        raise InputError(f"{first.parent} is larger than the limit of {LARGEST_SET_GB} GB")
    return kind, members, ""


@dataclass(frozen=True)
class LhapdfSet:
    """Without `kind`, it has only a centre, and `lack` says why."""

    first: Path  # member 0
    info: list[Path]  # its .info file, if it has one
    stated: Mapping[str, str]  # there, or in the header of member 0
    kind: str
    members: list[Path]  # the replicas or the eigenvectors
    confidence_level: float  # per cent
    lack: str

    @classmethod
    def open(cls, folder: Path | str) -> Self:
        """Reads only metadata. Refuses a set that is too large, or says that it is no proton."""
        first = central_member(Path(folder))
        if not first.is_file():
            raise InputError(f"{folder} is not the folder of an LHAPDF set: there is no {first}")
        check_size(first)
        info = first.with_name(first.name.removesuffix("_0000.dat") + ".info")
        found = [info] if info.is_file() else []
        stated: dict[str, str] = {}
        for path in (*found, first):
            stated |= read_metadata(path)
            _check_stated_particle(path, stated)
        kind, members, lack = _error_members(first, stated)
        # LHAPDF takes the spread of replicas as one sigma, whatever is stated.
        level = stated.get("ErrorConfLevel") if "hessian" in kind else None
        return cls(first, found, stated, kind, members, _confidence_level(info, level), lack)

    @property
    def central_members(self) -> list[Path]:
        """Those whose mean is its centre. That is member 0, unless it says that it is a replica."""
        is_a_replica = self.stated.get("PdfType", "").lower() == "replica"
        return self.members if is_a_replica and self.kind == "replicas" else [self.first]

    def _read(
        self, paths: Sequence[Path], x: np.ndarray, scales: Sequence[float], below: bool
    ) -> np.ndarray:
        """x·f [member, Q, flavour, x]."""
        xf = []
        for member in map(Member.read, paths):
            xf.append([member.at(x, q, below) for q in scales])
            # A set that we wrote is of the proton, even if its form has no sum rules.
            if len(xf) == 1 and not self.stated.get("Authors", "").startswith("partonladder"):
                _check_valence(member, scales[0])
        return np.maximum(xf, FLOORS.get(self.stated.get("ForcePositive", ""), -np.inf))

    def at_q0(self, x: np.ndarray, settings: Settings) -> np.ndarray:
        """x·f [flavour, x] of its centre, as the input of our evolution."""
        below = not settings.has_charm_at_q0  # or else charm would be matched twice
        return np.asarray(self._read(self.central_members, x, [settings.q0], below).mean(axis=0)[0])

    def members_at_q0(self, x: np.ndarray, settings: Settings) -> np.ndarray:
        """The same [member, flavour, x] for its replicas or eigenvectors."""
        return self._read(self.members, x, [settings.q0], not settings.has_charm_at_q0)[:, 0]

    def with_errors(self, x: np.ndarray, scales: Sequence[float]) -> np.ndarray:
        """x·f [member, Q, flavour, x]: the centre as LHAPDF reports it, and then `members`."""
        xf = self._read([self.first, *self.members], x, scales, below=False)
        if self.kind == "replicas":
            xf[0] = xf[1:].mean(axis=0)
        return xf

    def check(self, x: np.ndarray, scales: Sequence[float]) -> None:
        """Refuse what `with_errors` would. Parsing all members would take long, so of the others
        this sees only whether a broken download cut them short.
        """
        self._read([self.first], x, scales, below=False)
        for member in self.members:
            with member.open("rb") as file:
                file.seek(max(member.stat().st_size - 4096, 0))
                lines = [line.strip() for line in file.read().splitlines()]
            if [line for line in lines if line and not line.startswith(b"#")][-1:] != [b"---"]:
                raise InputError(f"{member} is not an LHAPDF6 grid: it does not end with ---")

    def deviations(self, central: np.ndarray, members: np.ndarray) -> np.ndarray:
        """D from a quantity's values [member, ...], where DᵀD is its covariance."""
        if self.kind == "replicas":
            return np.asarray((members - members.mean(axis=0)) / np.sqrt(len(members) - 1))
        shifts = (members - central) / self._sigmas
        return np.asarray((shifts[::2] - shifts[1::2]) / 2 if self.kind == "hessian" else shifts)

    @property
    def _sigmas(self) -> float:
        """1.645 for a set at 90%."""
        return float(ndtri(0.5 + self.confidence_level / 200))

    def one_sigma(self, central: np.ndarray, members: np.ndarray) -> tuple[np.ndarray, ...]:
        """Downwards, upwards and symmetrised, from a quantity's values [member, ...]."""
        symmetrised = np.linalg.norm(self.deviations(central, members), axis=0)
        if self.kind != "hessian":
            return (symmetrised,) * 3
        pairs = (members - central).reshape(-1, 2, *central.shape) / self._sigmas
        down = np.linalg.norm(pairs.min(axis=1).clip(max=0), axis=0)
        up = np.linalg.norm(pairs.max(axis=1).clip(min=0), axis=0)
        return down, up, symmetrised


def labelled(folders: Iterable[str], taken: Collection[str] = ()) -> dict[str, str]:
    """The folders by their labels: the shortest end of each path that no other path has.

    A label that is `taken`, by a model or a built-in truth, is marked as a set's.
    """
    paths = list(dict.fromkeys(Path(os.path.normpath(folder)) for folder in folders))
    by_label = {}
    for path in paths:
        length = 1
        while sum(other.parts[-length:] == path.parts[-length:] for other in paths) > 1:
            length += 1
        label = str(Path(*path.parts[-length:]))
        label = path.resolve().name if label in (".", "..") else label
        while label in taken or label in by_label:
            label += " (set)"
        by_label[label] = str(path)
    return by_label
