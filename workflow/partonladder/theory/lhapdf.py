"""The LHAPDF6 grid format (Buckley et al., arXiv:1412.7420), in and out."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from . import evolution
from .evolution import PARTONS, Z_MASS, Settings
from .fk import PIDS

X = np.r_[
    np.geomspace(1e-9, 1e-3, 24, endpoint=False),
    np.geomspace(1e-3, 0.1, 30, endpoint=False),
    np.linspace(0.1, 1, 46),
]
Q_MAX = 1e4
ALL_PIDS = (-6, -5, *PIDS, 5, 6)


def q_blocks(settings: Settings) -> list[np.ndarray]:
    """One block of scales between each pair of thresholds, since PDFs jump there at NNLO."""
    edges = [settings.q0, *(m for m in settings.masses if settings.q0 < m < Q_MAX), Q_MAX]
    scaled = np.log(np.log(np.array(edges) / 0.25))
    blocks = []
    for i in range(len(edges) - 1):
        count = max(4, int(np.ceil((scaled[i + 1] - scaled[i]) / 0.09)) + 1)
        block = 0.25 * np.exp(np.exp(np.linspace(scaled[i], scaled[i + 1], count)))
        block[[0, -1]] = edges[i : i + 2]
        blocks.append(block)
    return blocks


def inner_scales(settings: Settings) -> np.ndarray:
    """The blocks' scales in one array, each threshold approached from its block's side."""
    blocks = q_blocks(settings)
    return np.concatenate([b * np.r_[1 + 1e-7, np.ones(len(b) - 2), 1 - 1e-7] for b in blocks])


def _member(kind: str, xf: np.ndarray, blocks: Sequence[np.ndarray]) -> str:
    parts = [f"PdfType: {kind}\nFormat: lhagrid1\n"]
    row = " ".join(["%.6e"] * len(PARTONS)) + "\n"
    for q, values in zip(
        blocks, np.split(xf, np.cumsum([len(b) for b in blocks])[:-1], 2), strict=True
    ):
        head = [" ".join(f"{v:.8e}" for v in axis) for axis in (X, q)] + [
            " ".join(map(str, ALL_PIDS))
        ]
        body = row * (len(X) * len(q)) % tuple(values.transpose(1, 2, 0).ravel().tolist())
        parts.append("\n".join(head) + "\n" + body)
    return "---\n".join(parts) + "---\n"


def write_set(
    folder: Path,
    replicas: np.ndarray,
    alpha_s: np.ndarray,
    settings: Settings,
    about: Mapping[str, Any],
) -> None:
    """Write x·f [replica, parton, x, Q] and αs, given at `inner_scales`. Member 0 is the mean."""
    blocks, quarks = q_blocks(settings), ("Charm", "Bottom", "Top")
    info = {
        **about,
        "Format": "lhagrid1",
        "DataVersion": 1,
        "NumMembers": len(replicas) + 1,
        "Particle": 2212,
        "Flavors": ALL_PIDS,
        "OrderQCD": 2,
        "FlavorScheme": "variable",
        "NumFlavors": 6,
        "ErrorType": "replicas",
        **{"XMin": X[0], "XMax": 1.0, "QMin": settings.q0, "QMax": Q_MAX, "MZ": Z_MASS},
        **{f"M{quark}": 0.0 for quark in ("Up", "Down", "Strange")},
        **{f"M{quark}": mass for quark, mass in zip(quarks, settings.masses, strict=True)},
        "AlphaS_MZ": alpha_s[-1],
        "AlphaS_OrderQCD": 2,
        "AlphaS_Type": "ipol",
        "AlphaS_Qs": np.concatenate(blocks).tolist(),
        "AlphaS_Vals": alpha_s[:-1].tolist(),
    }
    folder.mkdir(parents=True)
    # JSON is YAML, and keeps users' text as text.
    lines = (f"{key}: {json.dumps(value)}\n" for key, value in info.items())
    (folder / f"{folder.name}.info").write_text("".join(lines))
    for i, member in enumerate([replicas.mean(axis=0, dtype=float), *replicas]):
        text = _member("replica" if i else "central", member, blocks)
        (folder / f"{folder.name}_{i:04d}.dat").write_text(text)


def couplings(settings: Settings) -> np.ndarray:
    """αs at `inner_scales` and then at the Z mass, from hoppet as last started."""
    return evolution.alpha_s(np.r_[inner_scales(settings), Z_MASS])


def central_member(folder: Path) -> Path:
    """The file of a set's member 0."""
    return folder / f"{folder.resolve().name}_0000.dat"


def read_member(path: Path, x: np.ndarray, q: float) -> np.ndarray:
    """x·f [flavour, x] at one scale, by cubic splines in ln x and ln Q."""
    from scipy.interpolate import CubicSpline  # slow to import

    try:
        for block in reversed(path.read_text(encoding="utf-8").split("\n---")[1:]):
            if not block.strip():
                continue
            *head, body = block.strip().split("\n", 3)
            nodes, scales, pids = (np.array(line.split(), float) for line in head)
            if scales[0] * (1 - 1e-6) <= q <= scales[-1] and nodes[0] <= x.min():
                grid = np.array(body.split(), float).reshape(len(nodes), len(scales), len(pids))
                at_q = CubicSpline(np.log(scales), grid, axis=1)(np.log(q))
                values = CubicSpline(np.log(nodes), at_q)(np.log(x)).T
                found = dict(zip(np.where(pids == 0, 21, pids), values, strict=True))
                return np.array([found.get(pid, 0 * x) for pid in PIDS])
    except ValueError as error:
        raise InputError(f"{path} is not an LHAPDF6 grid: {error}") from error
    raise InputError(f"{path} does not cover Q = {q:g} GeV down to x = {x.min():g}")
