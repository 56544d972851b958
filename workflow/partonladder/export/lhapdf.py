"""Write PDF sets in the LHAPDF6 grid format (Buckley et al., arXiv:1412.7420)."""

import io
from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import yaml

from ..posterior.evolved import Q_MAX, X_MIN
from ..theory import evolution
from ..theory.evolution import PARTONS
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


def q_blocks(*theories: Settings) -> list[np.ndarray]:
    """One block of scales between each pair of thresholds, since PDFs jump there at NNLO.

    A set that mixes theories has the thresholds of them all.
    """
    q0 = theories[0].q0
    thresholds = {mass for each in theories for mass in each.thresholds if q0 < mass < Q_MAX}
    edges = [q0, *sorted(thresholds), Q_MAX]
    return [_q_knots(low, high) for low, high in pairwise(edges)]


def member_size(settings: Settings) -> int:
    """How many numbers one exported member holds."""
    scales = sum(len(block) for block in q_blocks(settings))
    return len(PARTONS) * len(X) * scales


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


def _member_text(
    header: Mapping[str, Any], xf: np.ndarray, blocks: Sequence[np.ndarray], pids: Sequence[int]
) -> str:
    parts = [_as_yaml(header)]
    start = 0
    for q in blocks:
        parts.append(_block_text(xf[:, :, start : start + len(q)], q, pids))
        start += len(q)
    return "---\n".join(parts) + "---\n"


def _metadata(
    members: int, error_type: str, alpha_s: np.ndarray, settings: Settings, grid: Sequence[Settings]
) -> dict[str, Any]:
    charm, bottom, top = settings.masses
    return {
        "Format": "lhagrid1",
        "DataVersion": 1,
        "NumMembers": members,
        "Particle": 2212,  # the proton
        "Flavors": _pids(settings),
        "OrderQCD": settings.loops - 1,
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
        "MCharm": charm,
        "MBottom": bottom,
        "MTop": top,
        "AlphaS_MZ": float(alpha_s[-1]),
        "AlphaS_OrderQCD": settings.loops - 1,
        "AlphaS_Type": "ipol",  # interpolated from the two lists below
        "AlphaS_Qs": np.concatenate(q_blocks(*grid)).tolist(),
        "AlphaS_Vals": alpha_s[:-1].tolist(),
    }


class OwnTheory(NamedTuple):
    """What one replica was evolved with."""

    settings: Settings
    alpha_s: np.ndarray  # as `couplings` gives it


def write_set(
    folder: Path,
    replicas: np.ndarray,
    alpha_s: np.ndarray,
    settings: Settings,
    about: Mapping[str, Any],
    own: Sequence[OwnTheory] = (),
    grid: Sequence[Settings] = (),
) -> None:
    """Write x·f [replica, parton, x, Q] and αs, given at `inner_scales`. Member 0 is the mean.

    `own` has each replica's theory, and `grid` those that set the scales. A member's header states
    where its theory differs from the set's, and LHAPDF looks there first.
    """
    members = [replicas.mean(axis=0, dtype=float), *replicas]
    write_members(folder, members, "replicas", alpha_s, settings, about, own, grid)


def write_members(
    folder: Path,
    members: Sequence[np.ndarray] | np.ndarray,
    error_type: str,
    alpha_s: np.ndarray,
    settings: Settings,
    about: Mapping[str, Any],
    own: Sequence[OwnTheory] = (),
    grid: Sequence[Settings] = (),
) -> None:
    """The same from member 0 on. Eigenvectors are at one standard deviation, LHAPDF's default."""
    grid = grid or [settings]
    metadata = _metadata(len(members), error_type, alpha_s, settings, grid)
    folder.mkdir(parents=True)
    (folder / f"{folder.name}.info").write_text(_as_yaml({**about, **metadata}), encoding="utf-8")
    blocks = q_blocks(*grid)
    kind = "replica" if error_type == "replicas" else "error"
    for i, member in enumerate(members):
        header = {"PdfType": kind if i else "central", "Format": "lhagrid1"}
        if i and own:
            theory = own[i - 1]
            stated = _metadata(len(members), error_type, theory.alpha_s, theory.settings, grid)
            header |= {key: value for key, value in stated.items() if value != metadata[key]}
        (folder / f"{folder.name}_{i:04d}.dat").write_text(
            _member_text(header, member, blocks, metadata["Flavors"])
        )
