"""FK tables for deep-inelastic observables: NLO or NNLO, with target-mass corrections.

A structure function is linear in the PDFs at q0. So a table's column is the prediction for a PDF
that is 1 for one flavour at one interpolation node, and 0 at all the others.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ....config import DatasetConfig
from ... import evolution
from ...cross_sections import Scattering
from ...fk import FLAVOURS, Table
from ...interpolation import Interpolation
from ...observables import Observable
from ...reactions import Reaction
from ...settings import Settings
from ..interface import Request
from .checks import (
    check_entry,
    check_input_scale,
    check_scales,
    check_scheme,
    check_tagged_scales,
    known_reaction,
)
from .fonll.correction import MassCorrection, mass_correction
from .quarks import by_quark, charm_from_mean, isolating
from .structure_functions import for_antiquarks, structure_functions
from .target_mass import target_mass_corrections

# Massless quarks of one charge evolve and scatter alike, so each group is evolved only once.
ALIKE = (("g",), ("d", "s"), ("u", "c"))
# A neutron is a proton with u and d exchanged.
ISOSPIN_PARTNER = {"u": "d", "d": "u", "ubar": "dbar", "dbar": "ubar"}
# The first node lies this far below the smallest x, since hoppet interpolates across that x.
X_MARGIN = 0.7


@dataclass(frozen=True)
class Points:
    """Where a reaction is to be predicted."""

    label: str  # for messages
    reaction: Reaction
    x: np.ndarray
    q2: np.ndarray
    y: np.ndarray

    def coefficients(self, settings: Settings) -> np.ndarray:
        """The observable as a sum over [point, exchange, structure function]."""
        lepton = self.reaction.lepton
        scattering = Scattering(
            self.x, self.q2, self.y, lepton, settings.target_mass, settings.sin2_theta_w
        )
        return self.reaction.formula(scattering)


def massless_coefficients(part: Points, settings: Settings) -> np.ndarray:
    """[point, exchange, structure function]: those of the sums that hoppet computes."""
    coefficients = part.coefficients(settings)
    if part.reaction.quark:
        return isolating(coefficients, part.reaction.quark, settings.sin2_theta_w)
    return coefficients


def fonll_correction(
    points: Sequence[Points], grid: Interpolation, settings: Settings
) -> MassCorrection:
    """What FONLL adds, with the same target-mass corrections as the massless part."""
    x = np.concatenate([part.x for part in points])
    q2 = np.concatenate([part.q2 for part in points])
    u, corrections = target_mass_corrections(x, q2, settings.target_mass)
    coefficients = np.concatenate([part.coefficients(settings) for part in points])
    coefficients = np.einsum("pca,pkab->pkcb", coefficients, corrections)
    tags = [part.reaction.quark for part in points for _ in part.x]
    couplings = [
        by_quark(of_point, tag, settings.sin2_theta_w)
        for of_point, tag in zip(coefficients, tags, strict=True)
    ]
    return mass_correction(u, q2, np.array(couplings), coefficients, grid, settings)


def _proton_table(points: Sequence[Points], settings: Settings) -> Table:
    """All the points one after another, as if each were measured on a proton."""
    x = np.concatenate([part.x for part in points])
    q2 = np.concatenate([part.q2 for part in points])
    coefficients = np.concatenate([massless_coefficients(part, settings) for part in points])

    # Each observable as a sum of uncorrected structure functions: [point, u, exchange, function].
    u, corrections = target_mass_corrections(x, q2, settings.target_mass)
    of_quark = np.einsum("pca,pkab->pkcb", coefficients, corrections)
    of_antiquark = for_antiquarks(of_quark)
    q = np.repeat(np.sqrt(q2), u.shape[1])
    # Datasets often share their x and Q², so hoppet is asked for each pair once.
    distinct, index = np.unique([u.ravel(), q], axis=1, return_inverse=True)

    grid = Interpolation(X_MARGIN * u.min())
    evolution.start(settings, grid.x[0], q.max(), structure_functions=True)
    has_masses = settings.heavy_quarks == "fonll"
    correction = fonll_correction(points, grid, settings) if has_masses else None
    hoppet_x = evolution.input_x()
    node_functions = grid(hoppet_x)

    massless = np.zeros((len(x), len(FLAVOURS), len(grid.x)))
    of_masses = np.zeros_like(massless)
    for group in ALIKE:
        one_flavour = np.eye(len(FLAVOURS))[FLAVOURS.index(group[0])]
        antiquarks = [f"{parton}bar" for parton in group if parton != "g"]
        partons = [*group, *antiquarks]
        for node, node_function in enumerate(node_functions):
            evolution.evolve(hoppet_x, np.outer(one_flavour, node_function))
            at_distinct = structure_functions(distinct[0], distinct[1], settings.loops)
            functions = at_distinct[index].reshape(of_quark.shape)
            from_quark = (of_quark * functions).sum(axis=(1, 2, 3))
            from_antiquark = (of_antiquark * functions).sum(axis=(1, 2, 3))
            for parton in partons:
                weight = from_antiquark if parton in antiquarks else from_quark
                massless[:, FLAVOURS.index(parton), node] = weight
            if correction:
                columns = [FLAVOURS.index(parton) for parton in partons]
                added = correction.of_last_evolved(group[0], partons)
                of_masses[correction.rows[:, None], columns, node] = added

    is_charm = [part.reaction.quark == "charm" for part in points for _ in part.x]
    massless[is_charm] = charm_from_mean(massless[is_charm])
    weights = massless + of_masses
    if not settings.has_charm_at_q0:
        weights[:, [FLAVOURS.index("c"), FLAVOURS.index("cbar")]] = 0
    return Table(grid.x, weights)


def compute_observables(points: Sequence[Points], settings: Settings) -> list[Observable]:
    """One for each set of points. They share one x grid, and so the cost of the evolution."""
    for part in points:
        check_scales(part.label, part.q2, settings)
        check_scheme(part.label, part.reaction, settings)
        check_tagged_scales(part.label, part.reaction, part.q2, settings)
    table = _proton_table(points, settings)
    partners = [FLAVOURS.index(ISOSPIN_PARTNER.get(parton, parton)) for parton in FLAVOURS]
    observables = []
    start = 0
    for part in points:
        proton = table.weights[start : start + len(part.x)]
        neutron = proton[:, partners]
        blocks = [
            Table(table.x, target.protons * proton + (1 - target.protons) * neutron)
            for target in part.reaction.targets
        ]
        observables.append(Observable(part.reaction.operation, blocks))
        start += len(part.x)
    return observables


def points_of(requests: Sequence[Request]) -> list[Points]:
    """Where each dataset is to be predicted."""
    points = []
    for request in requests:
        dataset = request.dataset
        reaction = known_reaction(dataset.name, dataset.observable)
        points.append(Points(dataset.name, reaction, dataset.x, dataset.q2, dataset.y))
    return points


class BuiltInDis:
    """The provider of every reaction in `reactions.REACTIONS`."""

    def check(self, entry: DatasetConfig) -> None:
        """Refuse data that have no formula."""
        check_entry(entry)

    def review(self, requests: Sequence[Request], settings: Settings) -> list[str]:
        """Nothing can disagree, since the tables are made from these data and settings."""
        return []

    def observables(self, requests: Sequence[Request], settings: Settings) -> list[Observable]:
        """Computed with hoppet."""
        check_input_scale(settings)
        return compute_observables(points_of(requests), settings)
