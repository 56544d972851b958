"""The figures and tables of each section of the page. Their captions are in templates/."""

from contextlib import suppress
from dataclasses import dataclass

import pandas as pd

from ..errors import InputError
from ..files import slug
from ..posterior.pdf_warnings import silenced
from ..ranking.average import AVERAGE
from . import band_figures, derived_figures, model_figures, pdf_figures, terms
from .contents import Contents
from .data_section import Data, data_section
from .exhibits import Exhibits, Png
from .finished import leading_models
from .style import Scale as AxisScale

X_SCALES: dict[AxisScale, str] = {"log": "", "linear": "_linear"}  # with their files' endings
X_OF_THE_LHC = 0.01  # of the gluons that make a Higgs boson at rest
# Each with its file's stem, and the axis on which it is usually shown.
FLAVOUR_RATIOS: dict[str, tuple[str, AxisScale]] = {
    "d/u": ("d_over_u", "linear"),
    "dbar/ubar": ("dbar_over_ubar", "linear"),
    "strangeness": ("strangeness", "log"),
}


@dataclass(frozen=True)
class Certificate:
    """One model's closure test, ranked or not."""

    model: str
    status: str
    complaints: list[str]
    calibration: Png | None  # none if it failed before its closure fits
    gates: pd.DataFrame


def certificates(contents: Contents, exhibits: Exhibits) -> list[Certificate]:
    """In the ladder's order."""
    return [
        Certificate(
            model=row.model,
            status=row.status,
            complaints=contents.complaints.get(row.model, []),
            calibration=_calibration(contents, exhibits, row.model),
            gates=_gates(contents, exhibits, row.model),
        )
        for row in contents.ladder.itertuples()
    ]


def _calibration(contents: Contents, exhibits: Exhibits, model: str) -> Png | None:
    if not contents.calibration[model].pulls:
        return None
    drawn = model_figures.certificate(contents, model, contents.calibration[model])
    return exhibits.figure(f"certificate_{slug(model)}", drawn)


def _gates(contents: Contents, exhibits: Exhibits, model: str) -> pd.DataFrame:
    gates = contents.rows("certificates", model=model)
    if gates.empty:
        return gates
    had_second_stage = gates.first_value.notna().any()
    first_stage = terms.FIRST_STAGE if had_second_stage else {}
    return exhibits.table(gates, columns=terms.GATES | first_stage | terms.GATE_MEANING)


@dataclass(frozen=True)
class Ranking:
    """The gaps in ln Z, and the checks on each real fit."""

    gaps: Png
    health: pd.DataFrame
    second_opinion: pd.DataFrame


def _ranking(contents: Contents, exhibits: Exhibits) -> Ranking:
    ranked = contents.ranked
    return Ranking(
        gaps=exhibits.figure("ladder", model_figures.ladder(contents)),
        health=exhibits.table(ranked, "health", terms.HEALTH),
        second_opinion=exhibits.table(ranked, "second_opinion", terms.SECOND_OPINION),
    )


@dataclass(frozen=True)
class Scale:
    """The PDFs at one Q."""

    q: float
    proton: list[Png]  # on a logarithmic and on a linear axis
    bands: list[Png]  # likewise
    ratios: Png | None  # none if every band includes zero
    between_share: Png | None  # none if one model has all the weight


def _scale(contents: Contents, exhibits: Exhibits, q: float) -> Scale:
    proton = []
    bands = []
    for xscale, ending in X_SCALES.items():
        drawn = pdf_figures.proton(contents, q, xscale)
        proton.append(exhibits.figure(f"proton_q{q:g}{ending}", drawn))
        by_flavour = pdf_figures.pdfs(contents, q, xscale)
        bands.append(exhibits.figure(f"bands_q{q:g}{ending}", by_flavour))
    ratios = None
    with suppress(InputError):
        ratios = exhibits.figure(f"ratios_q{q:g}", pdf_figures.pdfs(contents, q, ratio=True))
    between = None
    if len(leading_models(contents)) > 1:
        between = exhibits.figure(f"between_q{q:g}", band_figures.between_share(contents, q))
    return Scale(q, proton, bands, ratios, between)


@dataclass(frozen=True)
class Quantities:
    """What follows from the PDFs."""

    ratios: dict[str, Png]  # by name
    momentum: Png
    luminosities: Png | None  # none if they would be mostly extrapolation


def _quantities(contents: Contents, exhibits: Exhibits) -> Quantities | None:
    if not contents.posteriors:
        return None
    with silenced():
        ratios = {}
        for name, (stem, xscale) in FLAVOUR_RATIOS.items():
            with suppress(InputError):  # a user's form may lack a flavour
                drawn = derived_figures.flavour_ratio(contents, name, xscale=xscale)
                ratios[name] = exhibits.figure(stem, drawn)
        # Integrals over x take seconds for each model, so these two show the average alone.
        momentum = exhibits.figure("momentum", derived_figures.momentum(contents, models=[AVERAGE]))
        luminosities = None
        if contents.x_range[0] <= X_OF_THE_LHC:
            drawn_by_channel = derived_figures.luminosities(contents, models=[AVERAGE])
            luminosities = exhibits.figure("luminosities", drawn_by_channel)
    return Quantities(ratios, momentum, luminosities)


@dataclass(frozen=True)
class Band:
    """How far the average's band can be believed. Each part is None if there is none."""

    coverage: Png | None = None
    by_truth: pd.DataFrame | None = None
    prior_share: Png | None = None


def _band(contents: Contents, exhibits: Exhibits) -> Band:
    if not contents.has_average:
        return Band()
    prior_share = exhibits.figure("prior_share", band_figures.prior_share(contents))
    by_truth = contents.rows("foreign_truths_each", model=AVERAGE, flavour="all")
    if by_truth.empty:
        return Band(prior_share=prior_share)
    return Band(
        coverage=exhibits.figure("foreign_truths", band_figures.foreign_coverage(contents)),
        by_truth=exhibits.table(by_truth, "foreign_truths", terms.TRUTHS),
        prior_share=prior_share,
    )


@dataclass(frozen=True)
class Posterior:
    """What the data did to one model's prior."""

    model: str
    parameters: Png
    bands: Png
    inclusion: Png | None  # none if model reduction had no candidates


def _posterior(contents: Contents, exhibits: Exhibits, model: str) -> Posterior:
    name = slug(model)
    parameters = exhibits.figure(f"posterior_{name}", model_figures.parameters(contents, model))
    before_and_after = pdf_figures.prior_and_posterior(contents, model)
    bands = exhibits.figure(f"prior_bands_{name}", before_and_after)
    inclusion = None
    if not contents.rows("inclusion", model=model).empty:
        inclusion = exhibits.figure(f"inclusion_{name}", model_figures.inclusion(contents, model))
    return Posterior(model, parameters, bands, inclusion)


@dataclass(frozen=True)
class Priors:
    """How far the ranking rests on the priors."""

    audit: pd.DataFrame
    pairs: pd.DataFrame | None  # the best model against each of the others, if there are any
    posteriors: list[Posterior]  # of the best model, and of those that shape the average


def _priors(contents: Contents, exhibits: Exhibits) -> Priors:
    best = contents.ranked.model.iloc[0]
    models = dict.fromkeys([best, *leading_models(contents)])
    pairs = contents.rows("pairs", winner=best)
    return Priors(
        audit=exhibits.table(contents.tables["audit"], "audit", terms.AUDIT),
        pairs=None if pairs.empty else exhibits.table(pairs, "pairs", terms.PAIRS),
        posteriors=[_posterior(contents, exhibits, model) for model in models],
    )


@dataclass(frozen=True)
class Fits:
    """All that is shown of the fits to the real data."""

    ranking: Ranking
    scales: list[Scale]
    quantities: Quantities | None  # none without an average
    band: Band
    data: Data
    priors: Priors


def fits(contents: Contents, exhibits: Exhibits) -> Fits:
    """At least one model must be ranked."""
    scales = contents.rows("bands", model=AVERAGE).q.unique()
    return Fits(
        ranking=_ranking(contents, exhibits),
        scales=[_scale(contents, exhibits, q) for q in scales],
        quantities=_quantities(contents, exhibits),
        band=_band(contents, exhibits),
        data=data_section(contents, exhibits),
        priors=_priors(contents, exhibits),
    )
