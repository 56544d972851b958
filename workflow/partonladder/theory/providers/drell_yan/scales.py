"""One PDF's Drell-Yan predictions, order by order in αs and at each factorisation scale."""

from collections.abc import Sequence

import numpy as np

from ... import evolution
from ...interpolation import Interpolation
from ...layout import NNLO_FACTOR, factors_on_nlo
from ...operator import X_MARGIN
from ...scales import SCALE_FACTORS, Pdf, Series, Varied
from ...settings import Settings
from ..interface import Request
from .bins import Bin
from .measurements import MEASUREMENTS
from .provider import c_factors, recipe_of
from .tables import Spline, channels, convolve

PROCESS = "Drell-Yan"


def _evolved(
    pdf: Pdf, x: np.ndarray, scales: np.ndarray, settings: Settings
) -> dict[float, np.ndarray]:
    """For each scale, x·f [hard parton, x, factorisation scale]."""
    grid = Interpolation(X_MARGIN * x.min())
    # Only differences are used, and the parametrized splitting functions are ample for those.
    evolution.start(settings, grid.x[0], scales.max(), exact=False)
    hoppet_x = evolution.input_x()
    at_q0 = pdf(grid.x) @ grid(hoppet_x)
    evolved = []
    for factor in SCALE_FACTORS:
        evolution.set_input_scale(settings, settings.q0, scale_factor=factor)
        evolution.evolve(hoppet_x, at_q0)
        evolved.append(evolution.evolved(x, scales)[1:-1] * (x < 1)[:, None])
    return dict(zip(scales.tolist(), np.transpose(evolved, (3, 1, 2, 0)), strict=True))


def _cross_section(point: Bin, spline: Spline, proton: np.ndarray, alpha_s: float) -> np.ndarray:
    """[factorisation scale]."""
    return np.diag(convolve(channels(point, spline, alpha_s), proton, point.target))


def _varied_block(
    request: Request,
    table: str,
    block: Sequence[Bin],
    spline: Spline,
    protons: dict[float, np.ndarray],
    settings: Settings,
) -> np.ndarray:
    """[factorisation scale, renormalisation scale, bin]."""
    q = np.array([point.scale for point in block])
    alpha_s = evolution.alpha_s(q)

    def with_couplings(couplings: np.ndarray) -> np.ndarray:
        bins = zip(block, couplings, strict=True)
        return np.column_stack([_cross_section(b, spline, protons[b.scale], a) for b, a in bins])

    nlo = with_couplings(alpha_s)
    kinds = factors_on_nlo(request.entry, request.tables, settings.order)
    others = [kind for kind in kinds if kind != NNLO_FACTOR]
    other_factors = c_factors(request, others, table, block)
    if NNLO_FACTOR not in kinds:
        # The sources in `missing_order` stand for the hard cross section's missing orders already.
        return other_factors * np.stack([nlo] * len(SCALE_FACTORS), axis=1)
    born = with_couplings(0 * alpha_s)
    nnlo = nlo * c_factors(request, [NNLO_FACTOR], table, block)
    series = Series(np.array([born, nlo - born, nnlo - nlo]), q, alpha_s)
    return other_factors * series.varied(settings)


def varied_predictions(requests: Sequence[Request], pdf: Pdf, settings: Settings) -> list[Varied]:
    """One for each request."""
    blocks = [MEASUREMENTS[each.dataset.observable].blocks(each.dataset) for each in requests]
    points = [point for its_blocks in blocks for block in its_blocks for point in block]
    spline = Spline(min(min(point.fractions(pair)) for point in points for pair in point.pairs))
    protons = _evolved(pdf, spline.x, np.unique([point.scale for point in points]), settings)
    varied = []
    for request, its_blocks in zip(requests, blocks, strict=True):
        recipe = recipe_of(request)
        values = [
            _varied_block(request, table, block, spline, protons, settings)
            for table, block in zip(recipe.tables, its_blocks, strict=True)
        ]
        varied.append(Varied.of(PROCESS, recipe.operation, values))
    return varied
