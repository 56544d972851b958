"""Write PDF sets in the LHAPDF6 grid format (Buckley et al., arXiv:1412.7420)."""

import io
from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import yaml

from ..errors import InputError
from ..posterior.evolved import Q_MAX, X_MIN
from ..posterior.pdf import Pdf
from ..theory import evolution
from ..theory.fk import PIDS
from ..theory.lhapdf_set import ONE_SIGMA
from ..theory.settings import Z_MASS, Settings

ALL_PIDS = (-6, -5, *PIDS, 5, 6)  # in the order of PARTONS

# LHAPDF's cubics take each knot's slope as the mean of the differences on its two sides, and at a
# block's end from one side (its LogBicubicInterpolator.cc). So they are accurate only where
# the spacing changes slowly, and at the ends only if the steps are short there.
X_KNOTS = 110
# Steps in ln ln(Q / Q_UNIT), in which evolution is nearly uniform if Q_UNIT is near QCD's Λ.
Q_UNIT = 0.25  # GeV
FIRST_STEP = 0.003  # short, since a heavy quark starts from nearly zero
STEP_GROWTH = 1.3
LONGEST_STEP = 0.06
CLOSING_STEPS = np.array([0.75, 0.5, 0.3])  # as fractions of the step before them
THRESHOLD_OFFSET = 1e-7  # relative: enough to tell hoppet which side of a threshold is meant


class NoSet(InputError):
    """These draws cannot be written as one. That is no reason to withhold the other results."""


def _x_knots() -> np.ndarray:
    """Evenly spaced in ln x at small x, and in x at large x, with no sudden change between."""
    log_x = np.linspace(np.log(X_MIN), 0, 4000)
    stretched = log_x + 10 * np.exp(log_x / 2) + 30 * np.exp(log_x)
    even = np.linspace(stretched[0], stretched[-1], X_KNOTS)
    knots = np.exp(np.interp(even, stretched, log_x))
    # Rounded, so that the file states exactly where the PDFs were evaluated.
    return np.array([float(f"{knot:.4g}") for knot in knots])


X = _x_knots()


def _q_knots(low: float, high: float) -> np.ndarray:
    first, last = np.log(np.log(np.array([low, high]) / Q_UNIT))
    steps = [FIRST_STEP]
    while sum(steps) + CLOSING_STEPS.sum() * steps[-1] < last - first:
        steps.append(min(steps[-1] * STEP_GROWTH, LONGEST_STEP))
    steps.extend(CLOSING_STEPS * steps[-1])
    fractions = np.cumsum([0, *steps]) / sum(steps)
    knots = Q_UNIT * np.exp(np.exp(first + fractions * (last - first)))
    # Neighbouring blocks must meet exactly.
    knots[0] = low
    knots[-1] = high
    return knots


def theories_of(pdf: Pdf) -> list[Settings]:
    """That of each of its models."""
    return [Settings.of(posterior.theory_config) for posterior in pdf.posteriors]


def q_blocks(*theories: Settings) -> list[np.ndarray]:
    """One block of scales between each pair of thresholds, since PDFs jump there at NNLO.

    A set that mixes theories has the thresholds of them all.
    """
    q0 = theories[0].q0
    thresholds = {mass for each in theories for mass in each.thresholds if q0 < mass < Q_MAX}
    edges = [q0, *sorted(thresholds), Q_MAX]
    return [_q_knots(low, high) for low, high in pairwise(edges)]


def inner_scales(*theories: Settings) -> np.ndarray:
    """The blocks' scales in one array, each threshold approached from its block's side."""
    blocks = q_blocks(*theories)
    for block in blocks:
        block[0] *= 1 + THRESHOLD_OFFSET
        block[-1] *= 1 - THRESHOLD_OFFSET
    return np.concatenate(blocks)


def couplings(*theories: Settings) -> np.ndarray:
    """αs at `inner_scales` and then at the Z mass, from hoppet as last started."""
    return evolution.alpha_s(np.append(inner_scales(*theories), Z_MASS))


def _pids(settings: Settings) -> list[int]:
    return [pid for pid in ALL_PIDS if abs(pid) != 6 or settings.max_flavours == 6]


def _block_text(xf: np.ndarray, q: np.ndarray, pids: Sequence[int]) -> str:
    """Lines of x knots, Q knots and flavours; then a row of x·f for each Q at each x."""
    text = io.StringIO()
    np.savetxt(text, [X], "%.8e")
    np.savetxt(text, [q], "%.8e")
    np.savetxt(text, [pids], "%d")
    np.savetxt(text, xf[np.isin(ALL_PIDS, pids)].reshape(len(pids), -1).T, "%.7g")
    return text.getvalue()


def _as_yaml(entries: Mapping[str, Any]) -> str:
    """One line for each key, as the published sets have."""
    has_lists = any(isinstance(value, list) for value in entries.values())
    style = None if has_lists else False  # or else a mapping without lists would be one line
    text = yaml.safe_dump(
        entries, sort_keys=False, default_flow_style=style, allow_unicode=True, width=np.inf
    )
    return str(text)


class Member(NamedTuple):
    """One PDF of a set, at `inner_scales` of all the set's theories."""

    xf: np.ndarray  # [parton, x, Q]
    alpha_s: np.ndarray  # as `couplings` gives it
    settings: Settings  # its order and its masses


def _theory_keys(member: Member) -> dict[str, Any]:
    settings = member.settings
    charm, bottom, top = settings.masses
    return {
        "OrderQCD": settings.loops - 1,
        "MCharm": charm,
        "MBottom": bottom,
        "MTop": top,
        "AlphaS_MZ": float(member.alpha_s[-1]),
        "AlphaS_OrderQCD": settings.loops - 1,
        "AlphaS_Vals": member.alpha_s[:-1].tolist(),
    }


def _info(members: Sequence[Member], error_type: str, q: np.ndarray) -> dict[str, Any]:
    settings = members[0].settings
    return {
        "Format": "lhagrid1",
        "DataVersion": 1,
        "NumMembers": len(members),
        "Particle": 2212,  # the proton
        "Flavors": _pids(settings),
        "FlavorScheme": "variable",
        "NumFlavors": settings.max_flavours,
        "ErrorType": error_type,
        # Replicas have no level: LHAPDF reports -1 for them unless one is stated.
        **({} if error_type == "replicas" else {"ErrorConfLevel": round(ONE_SIGMA, 6)}),
        "XMin": X_MIN,
        "XMax": 1.0,
        "QMin": settings.q0,
        "QMax": Q_MAX,
        "MZ": Z_MASS,
        "MUp": 0.0,
        "MDown": 0.0,
        "MStrange": 0.0,
        **_theory_keys(members[0]),
        "AlphaS_Type": "ipol",  # interpolated between its values at these scales
        "AlphaS_Qs": q.tolist(),
    }


def write_member(
    path: Path, member: Member, kind: str, theories: Sequence[Settings], info: Mapping[str, Any]
) -> None:
    """Its header states where its theory differs from the set's, and LHAPDF looks there first."""
    blocks = q_blocks(*theories)
    ends = np.cumsum([len(q) for q in blocks])
    header = {"PdfType": kind, "Format": "lhagrid1"}
    header |= {key: value for key, value in _theory_keys(member).items() if value != info[key]}
    by_block = zip(np.split(member.xf, ends[:-1], axis=2), blocks, strict=True)
    parts = [_as_yaml(header), *(_block_text(xf, q, info["Flavors"]) for xf, q in by_block)]
    path.write_text("---\n".join(parts) + "---\n")


def member_file(folder: Path, number: int) -> Path:
    """In the set of this folder."""
    return folder / f"{folder.name}_{number:04d}.dat"


def write_info(folder: Path, info: Mapping[str, Any]) -> None:
    """It comes last, so that LHAPDF finds no set in a folder whose writing was cut short."""
    (folder / f"{folder.name}.info").write_text(_as_yaml(info), encoding="utf-8")


def write_set(
    folder: Path,
    members: Sequence[Member],
    error_type: str,
    theories: Sequence[Settings],
    about: Mapping[str, Any],
) -> None:
    """The set states the theory of member 0, and `about`. Eigenvectors are at one sigma."""
    info = _info(members, error_type, np.concatenate(q_blocks(*theories)))
    kind = "replica" if error_type == "replicas" else "error"
    folder.mkdir(parents=True)
    for i, member in enumerate(members):
        write_member(member_file(folder, i), member, kind if i else "central", theories, info)
    write_info(folder, {**about, **info})
