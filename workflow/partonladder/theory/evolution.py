"""DGLAP evolution with hoppet (Salam and Rojo, arXiv:0804.3755)."""

from functools import lru_cache
from itertools import chain

import hoppet
import numpy as np

from .fk import FLAVOURS
from .settings import Z_MASS, Settings
from .silence import quietly

PARTONS = ("tbar", "bbar", *FLAVOURS, "b", "t")  # hoppet's order
NNLO = 3  # hoppet counts loops, so its leading order is 1

# hoppet's own grid is even in y = ln(1/x) and in ln ln Q.
Y_STEP = 0.1
LN_LN_Q_STEP = Y_STEP / 4
INTERPOLATION_ORDER = -6  # as hoppet's documentation suggests
# Negative for a variable number of flavours.
STRUCTURE_FUNCTION_FLAVOURS = -5


@lru_cache(maxsize=1)  # hoppet keeps the last ones, and they take a second or more
def _start_tables(
    y_max: float, q_min: float, q_max: float, loops: int, thresholds: tuple[float, ...], exact: bool
) -> None:
    with quietly():
        # This call only ever switches on. The matching is quick, so it is always exact.
        hoppet.SetExactDGLAP(True, exact)
        if not exact:
            hoppet.SetSplittingNNLO(hoppet.nnlo_splitting_param)
        hoppet.SetPoleMassVFN(*thresholds)
        hoppet.StartExtended(
            y_max,
            Y_STEP,
            q_min,
            q_max,
            LN_LN_Q_STEP,
            loops,
            INTERPOLATION_ORDER,
            hoppet.factscheme_MSbar,
        )


def start(
    settings: Settings,
    x_min: float,
    q_max: float,
    *,
    structure_functions: bool = False,
    loops: int | None = None,
    exact: bool = True,
) -> None:
    """Prepare hoppet, which holds one global state, for x >= x_min and q0 <= Q <= q_max.

    The exact NNLO splitting functions take seconds to prepare. Their parametrizations are good to
    about 0.1%. `loops` replaces the settings' order in the evolution.
    """
    loops = loops or settings.loops
    # With margins, so that no point is interpolated at the very edge of hoppet's tables.
    y_max = np.ceil(np.log(1 / x_min) + 0.5)
    lowest_q = settings.q0
    if structure_functions and settings.heavy_quarks == "fonll":
        lowest_q = min(lowest_q, settings.masses[0])  # where FONLL reads off the intrinsic charm
    highest_q = max(q_max, 2 * settings.q0) * 1.1
    _start_tables(y_max, lowest_q * 0.999, highest_q, loops, tuple(settings.thresholds), exact)
    if structure_functions:
        with quietly():
            hoppet.StartStrFctExtended(
                settings.loops,
                STRUCTURE_FUNCTION_FLAVOURS,
                hoppet.scale_choice_Q,
                Z_MASS,  # a fixed scale, which that choice ignores
                True,  # parametrized coefficient functions
                # The W's mass, which hoppet uses only to find the weak mixing angle.
                Z_MASS * np.sqrt(1 - settings.sin2_theta_w),
                Z_MASS,
            )
    set_input_scale(settings, settings.q0, loops)


def set_input_scale(
    settings: Settings, q: float, loops: int | None = None, *, scale_factor: float = 1.0
) -> None:
    """Where `evolve` starts from. `start` sets it to q0.

    The splitting functions are expanded in αs at `scale_factor` times the evolution's scale.
    """
    loops = loops or settings.loops
    with quietly():
        hoppet.PreEvolve(settings.alpha_s, settings.alpha_s_scale, loops, scale_factor, q)


def input_x() -> np.ndarray:
    """Where hoppet, as last started, asks for the PDF at q0."""
    asked: list[float] = []

    def note(x: float, _q: float) -> list[float]:
        asked.append(x)
        return [0.0] * len(PARTONS)

    hoppet.CachedEvolve(note)
    return np.unique([x for x in asked if x < 1])


def evolve(x: np.ndarray, xf: np.ndarray) -> None:
    """Evolve x·f [flavour, x], given at `input_x`."""
    with_bottom_and_top = np.pad(xf, ((2, 2), (0, 0)))
    partons_at = dict(zip(x.tolist(), with_bottom_and_top.T.tolist(), strict=True))

    def at_q0(x: float, _q: float) -> list[float]:
        return partons_at[x] if x < 1 else [0.0] * len(PARTONS)

    hoppet.CachedEvolve(at_q0)


def evolved(x: np.ndarray, q: np.ndarray) -> np.ndarray:
    """x·f [parton, x, Q] of the PDF last evolved."""
    on_grid = evolved_at(np.repeat(x, len(q)), np.tile(q, len(x)))
    return on_grid.reshape(len(PARTONS), len(x), len(q))


def evolved_at(x: np.ndarray, q: np.ndarray) -> np.ndarray:
    """x·f [parton, point] of the PDF last evolved, at each pair of x and Q."""
    values = chain.from_iterable(map(hoppet.Eval, x.tolist(), q.tolist()))
    return np.fromiter(values, float, len(x) * len(PARTONS)).reshape(-1, len(PARTONS)).T


def alpha_s(q: np.ndarray) -> np.ndarray:
    """The running coupling."""
    return np.array([hoppet.AlphaS(scale) for scale in q.tolist()])
