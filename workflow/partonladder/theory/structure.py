"""FK tables for deep-inelastic observables: NNLO, massless, with target-mass corrections.

Structure functions come from hoppet (Bertone and Karlberg, arXiv:2404.15711).
"""

from collections.abc import Sequence

import hoppet
import numpy as np

from ..data.dataset import Dataset
from ..errors import InputError
from . import evolution
from .evolution import W_MASS, Z_MASS, Interpolation, Settings
from .fk import FLAVOURS, Table
from .observables import PROTONS

SIN2_WEINBERG = 1 - (W_MASS / Z_MASS) ** 2
FERMI = 1.1663787e-5  # GeV⁻²
IN_1E_38_CM2 = 3.893793e10  # one GeV⁻²
QUADRATURE = np.polynomial.legendre.leggauss(12)
CURRENTS = ("EM", "gZ", "Z", "Wp", "Wm")


def _coefficients(dataset: Dataset, mass: float) -> np.ndarray:
    """The observable as a sum over [point, current, (F2, FL, xF3)]."""
    name, x, q2, y = dataset.observable, dataset.x, dataset.q2, dataset.y
    out = np.zeros((len(dataset), len(CURRENTS), 3))
    if name.startswith(("f2", "fl")):
        out[:, 0, int(name.startswith("fl"))] = 1
        return out
    plus, minus = 1 + (1 - y) ** 2, 1 - (1 - y) ** 2
    sign = 1 if name.endswith("electron") or name == "neutrino_lead" else -1
    terms = np.column_stack([plus, -(y**2), sign * minus])
    if name == "photon_exchange_proton":
        out[:, 0] = terms / plus[:, None]
    elif name.startswith("nc"):
        propagator = q2 / (q2 + Z_MASS**2) / (4 * SIN2_WEINBERG * (1 - SIN2_WEINBERG))
        vector, axial = -0.5 + 2 * SIN2_WEINBERG, -0.5
        out[:, 0] = 1, 1, 0
        out[:, 1] = -np.outer(propagator, [vector, vector, axial])
        out[:, 2] = np.outer(propagator**2, [vector**2 + axial**2] * 2 + [2 * vector * axial])
        out *= (terms / plus[:, None])[:, None]
    elif name.startswith("cc"):
        out[:, CURRENTS.index("Wm" if sign > 0 else "Wp")] = terms / 4
    else:  # d²σ/dx dy per unit of neutrino energy
        terms[:, 0] -= 2 * (mass * x * y) ** 2 / q2
        norm = IN_1E_38_CM2 * FERMI**2 * 0.938 / (2 * np.pi * (1 + q2 / W_MASS**2) ** 2)
        out[:, CURRENTS.index("Wp" if sign > 0 else "Wm")] = terms * norm[:, None]
    return out


def _target_mass(x: np.ndarray, q2: np.ndarray, mass: float) -> tuple[np.ndarray, np.ndarray]:
    """Georgi-Politzer corrections (Schienbein et al., arXiv:0709.1775) as a sum.

    Returns where to evaluate the massless functions, u [point, k], and the map
    [point, k, corrected, massless] between the triples (F2, FL, xF3).
    """
    x, mu = x[:, None], mass**2 / q2[:, None]
    r = np.sqrt(1 + 4 * mu * x**2)
    xi = 2 * x / (1 + r)
    u = xi ** ((1 - QUADRATURE[0]) / 2)
    du = -np.log(xi) * u * QUADRATURE[1] / 2
    h, g = du / u**2, du * (u - xi) / u**2
    weights = np.zeros((len(x), 1 + u.shape[1], 3, 3))
    for i, power in enumerate((3, 1, 2)):
        weights[:, :1, i, i] = x**2 / (xi**2 * r**power)
    weights[:, 1:, 0, 0] = 6 * mu * x**3 / r**4 * h + 12 * mu**2 * x**4 / r**5 * g
    weights[:, 1:, 1, 0] = 4 * mu * x**3 / r**2 * h + 8 * mu**2 * x**4 / r**3 * g
    weights[:, 1:, 2, 2] = 2 * mu * x**3 / r**3 * h
    return np.hstack([xi, u]), weights


def _massless(u: np.ndarray, q: np.ndarray) -> np.ndarray:
    """[point, current, (F2, FL, xF3)] of the PDF last evolved."""
    raw = np.array([hoppet.StrFct(a, b, b, b) for a, b in zip(u.tolist(), q.tolist(), strict=True)])
    out = np.zeros((len(u), len(CURRENTS), 3))
    for i, current in enumerate(CURRENTS):
        out[:, i, 0] = raw[:, getattr(hoppet, f"iF2{current}")]
        out[:, i, 1] = out[:, i, 0] - 2 * u * raw[:, getattr(hoppet, f"iF1{current}")]
        if current != "EM":
            out[:, i, 2] = u * raw[:, getattr(hoppet, f"iF3{current}")]
    out[:, 3:] *= 2  # hoppet's W structure functions are half of the PDG's
    return out


def compute_tables(
    datasets: Sequence[Dataset], settings: Settings, nodes: int | None = None
) -> list[tuple[Table, Table | None]]:
    """Each dataset's numerator and denominator, by evolving one interpolation node at a time."""
    for dataset in datasets:
        if dataset.q2.min() < settings.q0**2:
            raise InputError(
                f"dataset {dataset.name} has Q² = {dataset.q2.min():g}, below theory.q0²:"
                " raise cuts.q2_min"
            )
    x, q2 = (np.concatenate([getattr(d, key) for d in datasets]) for key in ("x", "q2"))
    u, corrections = _target_mass(x, q2, settings.target_mass)
    observable = np.concatenate([_coefficients(d, settings.target_mass) for d in datasets])
    weights = np.einsum("pca,pkab->pkcb", observable, corrections)
    # An antiquark responds like its quark with W⁺ and W⁻ exchanged and xF3 reversed.
    conjugate = weights[:, :, [0, 1, 2, 4, 3]] * [1, 1, -1]
    q = np.repeat(np.sqrt(q2), u.shape[1])
    grid = Interpolation(0.7 * u.min(), nodes)
    evolution.start(settings, grid.x[0], q.max(), structure_functions=True)
    asked = evolution.input_x()
    cardinal = grid(asked)
    proton = np.zeros((len(x), len(FLAVOURS), len(grid.x)))
    # Massless evolution does not tell s from d, or c from u.
    for alike in (("g",), ("d", "s"), ("u", "c")):
        unit = np.eye(len(FLAVOURS))[FLAVOURS.index(alike[0]), :, None]
        for node in range(len(grid.x)):
            evolution.evolve(asked, unit * cardinal[node])
            hoppet.InitStrFct(3, False, 1.0, 1.0)
            functions = _massless(u.ravel(), q).reshape(weights.shape)
            for name in alike:
                column = FLAVOURS.index(name)
                proton[:, -1 - column, node] = (conjugate * functions).sum(axis=(1, 2, 3))
                proton[:, column, node] = (weights * functions).sum(axis=(1, 2, 3))
    swap = {"u": "d", "d": "u", "ubar": "dbar", "dbar": "ubar"}
    neutron = proton[:, [FLAVOURS.index(swap.get(name, name)) for name in FLAVOURS]]
    tables, start = [], 0
    for dataset in datasets:
        rows = slice(start, start := start + len(dataset))
        top, *low = (
            Table(grid.x, share * proton[rows] + (1 - share) * neutron[rows])
            for share in PROTONS[dataset.observable]
        )
        tables.append((top, low[0] if low else None))
    return tables
