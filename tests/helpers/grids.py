"""Small PineAPPL grids and FK tables, under the names that nnpdf-data gives to real ones."""

import json
from functools import cache
from pathlib import Path

import numpy as np
from pineappl.boc import BinsWithFillLimits, Channel, Kinematics, Order, ScaleFuncForm, Scales
from pineappl.convolutions import Conv, ConvType
from pineappl.evolution import OperatorSliceInfo
from pineappl.grid import Grid
from pineappl.interpolation import Interp, MappingMethod, ReweightingMethod
from pineappl.pids import PidBasis

from partonladder.theory.fk import PIDS
from partonladder.theory.operator import HARD_PIDS

UNPOLARISED = ConvType(polarized=False, time_like=False)
# LO, NLO, a logarithm of the scale, and an electroweak correction.
ORDERS = [(0, 2, 0, 0, 0), (1, 2, 0, 0, 0), (1, 2, 0, 1, 0), (0, 3, 0, 0, 0)]
CHANNELS = {
    1: [[([2], 1.0), ([-3], 0.5)], [([21], 1.0)]],
    2: [[([2, -1], 1.0), ([4, -3], 0.7), ([5, -5], 0.4)], [([21, 1], 0.3), ([22, 2], 9.0)]],
}
CARD = {"PTO": 2, "alphas": 0.118, "Qref": 91.2, "mc": 1.51, "mb": 4.92, "mt": 172.5}


def make_grid(bins, seed=0, hadrons=(2212, 2212), orders=ORDERS, q=(6.0, 12.0), events=2):
    """Each bin has a size of 0.5, and a few random events in each order and channel."""
    x_axis = Interp(min=0.02, max=1.0, nodes=12, order=3)
    q_axis = Interp(
        min=q[0] ** 2,
        max=q[1] ** 2,
        nodes=2,
        order=1,
        reweight_meth=ReweightingMethod.NoReweight,
        map=MappingMethod.ApplGridH0,
    )
    channels = CHANNELS[len(hadrons)]
    grid = Grid(
        pid_basis=PidBasis.Pdg,
        channels=[Channel(entries) for entries in channels],
        orders=[Order(*order) for order in orders],
        bins=BinsWithFillLimits.from_fill_limits((np.arange(bins + 1) / 2).tolist()),
        convolutions=[Conv(convolution_types=UNPOLARISED, pid=pid) for pid in hadrons],
        interpolations=[q_axis] + [x_axis] * len(hadrons),
        kinematics=[Kinematics.Scale(0)] + [Kinematics.X(i) for i in range(len(hadrons))],
        scale_funcs=Scales(
            ScaleFuncForm.Scale(0), ScaleFuncForm.Scale(0), ScaleFuncForm.NoScale(0)
        ),
    )
    rng = np.random.default_rng(seed)
    for index, order, channel, _ in np.ndindex(bins, len(orders), len(channels), events):
        event = [rng.uniform(*q) ** 2, *rng.uniform(0.05, 0.35, len(hadrons))]
        grid.fill(order, index / 2 + 0.25, channel, event, rng.uniform(0.5, 1.5))
    return grid


def save(table, name, kind="grids", folder="tables"):
    path = Path(folder, kind, f"{name}.pineappl.lz4")
    path.parent.mkdir(parents=True, exist_ok=True)
    table.write_lz4(str(path))
    return path


def save_c_factor(factors, kind, name, folder="tables"):
    path = Path(folder, "cfactor", f"CF_{kind}_{name}.dat")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("*****\nSetName: a test\n*****\n" + "".join(f"{f} 0.0\n" for f in factors))
    return path


def qcd_orders(grid):
    """Named one by one, so that no test shares the library's way of choosing them."""
    return np.array([order.as_tuple() in ORDERS[:2] for order in grid.orders()])


def convolve(grid, xf, alpha_s):
    """By PineAPPL itself, from xf(pid, x, Q²) of the proton and αs(Q²)."""
    proton = Conv(convolution_types=UNPOLARISED, pid=2212)
    return np.array(grid.convolve([proton], [xf], alpha_s, qcd_orders(grid)))


@cache
def toy_evolution(q2):
    """[hard parton, flavour]: a mixing that leaves x alone, and is the same for antiquarks."""
    mixing = np.random.default_rng(0).uniform(0, 0.03, (len(HARD_PIDS), len(PIDS)))
    return np.equal.outer(HARD_PIDS, PIDS) + np.log(q2) * (mixing + mixing[::-1, ::-1])


def toy_alpha_s(q2):
    return 1 / np.log(q2)


def fk_table(grid, q0=1.65, card=CARD):
    """The grid through PineAPPL's own `evolve`, in the evolution basis as NNPDF's are."""
    mask = qcd_orders(grid)
    asked = grid.evolve_info(mask)
    x = np.array(asked.x1)

    def slices():
        for q2 in asked.fac1:
            info = OperatorSliceInfo(
                q0**2, list(PIDS), x, q2, list(HARD_PIDS), x, PidBasis.Pdg, UNPOLARISED
            )
            yield info, np.einsum("af,ij->aifj", toy_evolution(q2), np.eye(len(x)))

    scales = np.array(asked.ren1)
    table = grid.evolve([slices()], mask, (1.0, 1.0, 1.0), scales, toy_alpha_s(scales))
    table.rotate_pid_basis(PidBasis.Evol)
    if card:
        table.set_metadata("theory_card", json.dumps(card))
    return table
