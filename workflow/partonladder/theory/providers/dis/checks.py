"""What the built-in theory of deep-inelastic scattering refuses."""

import numpy as np

from ....config import DatasetConfig
from ....errors import InputError
from ...reactions import Reaction, find_reaction
from ...settings import Settings
from .fonll.pairs import SMALLEST_XI


def known_reaction(label: str, observable: str) -> Reaction:
    """Of nnpdf-data's deep-inelastic datasets, only NuTeV's and EMC's charm have no reaction."""
    reaction = find_reaction(observable)
    if reaction is None:
        raise InputError(
            f"dataset {label} measures heavy quarks in a way that the built-in theory lacks:"
            " give `fk`"
        )
    return reaction


def check_entry(entry: DatasetConfig) -> None:
    """Refuse a dataset whose reaction has no formula."""
    known_reaction(entry.label, entry.nnpdf or entry.observable or "")


def check_scheme(label: str, reaction: Reaction, settings: Settings) -> None:
    """A massless quark's own cross section is far off near its threshold."""
    if reaction.quark and settings.heavy_quarks == "massless":
        raise InputError(
            f"dataset {label} measures heavy quarks, which needs their masses:"
            " set theory.heavy_quarks to fonll, or give `fk`"
        )
    # `quarks.charm_from_mean` needs charm to evolve as the up quark does.
    if reaction.quark == "charm" and not settings.has_charm_at_q0:
        raise InputError(f"dataset {label} measures charm: theory.q0 must be above the charm mass")


def check_input_scale(settings: Settings) -> None:
    """Its structure functions have at least four flavours, from q0 upwards."""
    charm_mass = settings.masses[0]
    if settings.q0 < charm_mass:
        raise InputError("the built-in theory needs theory.q0 at or above the charm mass")


def check_tagged_scales(label: str, reaction: Reaction, q2: np.ndarray, settings: Settings) -> None:
    """A heavy quark's own cross section is known from far below its mass to top's threshold."""
    if not reaction.quark:
        return
    charm, bottom, top = settings.thresholds
    lowest = SMALLEST_XI * (charm if reaction.quark == "charm" else bottom) ** 2
    if q2.min() < lowest:
        raise InputError(
            f"dataset {label} has Q² = {q2.min():g}, but {reaction.name} is computed only from"
            f" {lowest:g} GeV²"
        )
    if q2.max() >= top**2:
        raise InputError(
            f"dataset {label} has Q² = {q2.max():g}, but with theory.max_flavours: 6,"
            f" {reaction.name} is computed only to {top**2:g} GeV²"
        )


def check_scales(label: str, q2: np.ndarray, settings: Settings) -> None:
    """PDFs are evolved only upwards."""
    if q2.min() < settings.q0**2:
        raise InputError(
            f"dataset {label} has Q² = {q2.min():g}, below theory.q0²: raise cuts.q2_min"
        )
