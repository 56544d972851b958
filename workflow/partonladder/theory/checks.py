"""The refusals of a config's theory that are quick enough to make before any job starts."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..config import Config, DatasetConfig
from ..data.hepdata.load import require_hepdata_inelasticity
from ..data.hepdata.statements import EITHER_CHARGE, check_statements
from ..data.nnpdf import check_name, is_hadronic, needs_a_variant, variants
from ..data.table import require_inelasticity
from ..errors import InputError, unknown
from .layout import C_FACTORS, FK_TABLES, GRIDS, HOW_TO_GET, NNLO_FACTOR, has_tables
from .providers.choice import BUILT_IN_DIS, BUILT_IN_DRELL_YAN, has_fk_tables, provider_for
from .providers.dis.checks import check_scheme
from .reactions import REACTIONS, Reaction, find_reaction
from .scales import SCALE_FACTORS, beta_function
from .settings import Settings


def _aspects(reaction: Reaction) -> dict[str, str]:
    """What a table of HEPData may say about it."""
    return {
        "quantity": reaction.quantity,
        "target": "/".join(target.name for target in reaction.targets),
        "lepton": reaction.lepton or EITHER_CHARGE,
        "current": "charged" if reaction.current == "CC" else "neutral",
        "final state": reaction.quark or "inclusive",
    }


def _check_observable(entry: DatasetConfig) -> None:
    """What a user's table is said to measure must be known, and agree with what the table says."""
    if entry.observable and entry.observable not in REACTIONS:
        raise unknown(f"observable in dataset {entry.label}:", entry.observable, REACTIONS)
    # A missing file is for the checks of the data to report.
    if not all(map(os.path.isfile, entry.data_files)):
        return
    reaction = REACTIONS.get(entry.observable or "")
    if entry.hepdata:
        check_statements(entry, _aspects(reaction) if reaction else {})
    if reaction and reaction.needs_y:
        if entry.hepdata:
            require_hepdata_inelasticity(entry)
        else:
            require_inelasticity(Path(str(entry.table)), entry.ignore, reaction.name)


def _variants_to_choose(entry: DatasetConfig, folder: Path | None) -> str:
    """Words for them, if a dataset has no uncertainties, or no tables, without a variant."""
    name = str(entry.nnpdf)
    if needs_a_variant(name):
        return ", ".join(variants(name))
    if entry.fk or has_tables(entry, folder):
        return ""
    candidates = [entry.model_copy(update={"variant": variant}) for variant in variants(name)]
    with_tables = [str(each.variant) for each in candidates if has_tables(each, folder)]
    return f"{', '.join(with_tables)} (whose tables are in {folder})" if with_tables else ""


def _check_names(config: Config) -> None:
    """Those of nnpdf-data. One message lists every dataset whose variant must be chosen."""
    lines = []
    for entry in config.datasets:
        if entry.nnpdf:
            check_name(entry.nnpdf)
            if not entry.variant and (choices := _variants_to_choose(entry, config.theory.folder)):
                lines.append(f"{entry.nnpdf}: {choices}")
    if lines:
        raise InputError("\n  ".join(["give each of these datasets a `variant`:", *lines]))


def check_providers(config: Config) -> None:
    """Refuse a dataset that no provider can predict."""
    folder = config.theory.folder
    if folder and not any((folder / kind).is_dir() for kind in (GRIDS, FK_TABLES, C_FACTORS)):
        raise InputError(
            f"theory.tables: {folder} has no folder {GRIDS}, {FK_TABLES} or {C_FACTORS}."
            f" {HOW_TO_GET}"
        )
    _check_names(config)
    for entry in config.datasets:
        has_cuts = entry.cuts.model_dump(exclude_none=True)
        if entry.nnpdf and is_hadronic(entry.nnpdf) and has_cuts:
            raise InputError(
                f"{entry.label}: `cuts` are for deep-inelastic data. It takes NNPDF's cuts"
            )
        _check_observable(entry)
        if config.theory.order == "nlo" and (
            entry.grid or has_tables(entry, folder) or NNLO_FACTOR in entry.factor_kinds
        ):
            raise InputError(
                f"{entry.label}: theory.order nlo is for the built-in theory without"
                f" `cfac: [{NNLO_FACTOR}]`, and for `fk`, but not for `grid` or theory.tables"
            )
        provider = provider_for(entry, folder)
        provider.check(entry)
        reaction = find_reaction(entry.nnpdf or entry.observable or "")
        if reaction and provider is BUILT_IN_DIS:
            check_scheme(entry.label, reaction, Settings.of(config.theory))
    if config.theory.scale_variations:
        _check_scale_variations(config)


def check_own_theory(own: Config, shared: Config) -> None:
    """Refuse a model's theory that the data, or the tables that predict them, cannot follow."""
    theory = own.theory
    settings = Settings.of(theory)
    check_providers(own)
    if theory.alpha_s_range or settings != Settings.of(shared.theory):
        for entry in own.datasets:
            if has_fk_tables(entry, theory.folder):
                raise InputError(
                    f"dataset {entry.label} has FK tables, which were made for one αs and one"
                    " theory. They cannot follow a sampled αs, or a model's own settings"
                )
        for alpha_s in theory.alpha_s_range or [settings.alpha_s]:
            check_coupling(replace(settings, alpha_s=alpha_s))
    if theory.alpha_s_range and not (own.t0.lhapdf or own.t0.from_a_form):
        raise InputError(
            "a sampled αs is interpolated about the t0 PDFs: give t0.form or t0.lhapdf"
        )
    reactions = (find_reaction(entry.nnpdf or entry.observable or "") for entry in own.datasets)
    if theory.deuteron.nodes and not any(each and each.higher_twist[1] for each in reactions):
        raise InputError("theory.deuteron: no dataset is known to be deep-inelastic on a deuteron")


def can_vary_alpha_s(configs: Sequence[Config]) -> bool:
    """Do these theories all fix αs at one value, with tables that can be made at another?"""
    first = configs[0]
    is_shared = all(each.theory.alpha_s == first.theory.central_alpha_s for each in configs)
    return is_shared and not any(has_fk_tables(d, first.theory.folder) for d in first.datasets)


def without_scale_variations(config: Config) -> list[str]:
    """The labels of the datasets that tables predict. Those hold one choice of scales."""
    built_in = (BUILT_IN_DIS, BUILT_IN_DRELL_YAN)
    folder = config.theory.folder
    return [entry.label for entry in config.datasets if provider_for(entry, folder) not in built_in]


def _check_scale_variations(config: Config) -> None:
    if len(without_scale_variations(config)) == len(config.datasets):
        raise InputError(
            "theory.scale_variations: only the built-in theory can be varied, and every dataset is"
            " predicted by tables. Give their theory uncertainty as theory.covariance"
        )
    if not (config.t0.lhapdf or config.t0.from_a_form):
        raise InputError(
            "theory.scale_variations are computed with the t0 PDFs: give t0.form or t0.lhapdf"
        )
    check_coupling(Settings.of(config.theory), min(SCALE_FACTORS))


def check_coupling(settings: Settings, scale_factor: float = 1.0) -> None:
    """Refuse a coupling that passes 1 on its way to q0: hoppet would run into the Landau pole.

    With a = αs/4π, the MS-bar coupling runs as d(1/a)/d ln Q² = β0 + β1 a + β2 a². The inverse is
    nearly linear in ln Q², so Euler's steps are accurate enough.
    """
    name, lowest = "q0", settings.q0
    if settings.heavy_quarks == "fonll" and settings.masses[0] < lowest:
        name, lowest = "the charm mass", settings.masses[0]
    if scale_factor != 1:
        name = f"the lowest scale of theory.scale_variations, {scale_factor:g} × {name}"
        lowest *= scale_factor
    log_q2 = 2 * np.linspace(np.log(settings.alpha_s_scale), np.log(lowest), 500)
    step = float(log_q2[1] - log_q2[0])
    midpoints = log_q2[1:] - step / 2
    active_flavours = 3 + np.searchsorted(2 * np.log(settings.thresholds), midpoints)
    inverse = 4 * np.pi / settings.alpha_s
    for beta0, beta1, beta2 in beta_function(active_flavours).T.tolist():
        inverse += step * (beta0 + beta1 / inverse + beta2 / inverse**2)
        if inverse < 4 * np.pi:
            raise InputError(
                f"theory.alpha_s = {settings.alpha_s:g} at {settings.alpha_s_scale:g} GeV runs to"
                f" more than 1 at {name} = {lowest:g} GeV. Is theory.alpha_s_scale right?"
            )
