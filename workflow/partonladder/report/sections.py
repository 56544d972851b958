"""The figures and tables of each section of the page. Their captions are in templates/."""

from contextlib import suppress
from dataclasses import dataclass, replace

import pandas as pd

from ..errors import InputError
from ..files import slug
from ..posterior.pdf import X_OF_THE_LHC
from ..posterior.pdf_warnings import silenced
from ..ranking.average import AVERAGE
from ..results.messages.message import FAILURES, Message, by_topic, listed
from ..results.reader import Results
from . import (
    band_figures,
    derived_figures,
    model_figures,
    parameter_figures,
    pdf_figures,
    pull_figures,
    terms,
)
from .data_section import Data, data_section
from .exhibits import Exhibits, Png
from .selection import leading_models
from .style import Scale as AxisScale

MOST_PULLS = 10  # rows of a table
X_SCALES: dict[AxisScale, str] = {"log": "", "linear": "_linear"}  # with their files' endings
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
    failures: list[Message]
    calibration: Png | None  # none if it failed before its closure fits
    gates: pd.DataFrame


def certificates(results: Results, exhibits: Exhibits) -> list[Certificate]:
    """In the ladder's order."""
    return [
        Certificate(
            model=row.model,
            status=row.status,
            failures=by_topic(results.messages, FAILURES).get(row.model, []),
            calibration=_calibration(results, exhibits, row.model),
            gates=_gates(results, exhibits, row.model),
        )
        for row in results.table("ladder").itertuples()
    ]


def _calibration(results: Results, exhibits: Exhibits, model: str) -> Png | None:
    if results.rows("calibration", model=model).empty:
        return None
    drawn = model_figures.certificate(results, model)
    return exhibits.figure(f"certificate_{slug(model)}", drawn)


def _gates(results: Results, exhibits: Exhibits, model: str) -> pd.DataFrame:
    gates = results.rows("certificates", model=model)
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


def _ranking(results: Results, exhibits: Exhibits) -> Ranking:
    ranked = results.ranked
    return Ranking(
        gaps=exhibits.figure("ladder", model_figures.ladder(results)),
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


def _scale(results: Results, exhibits: Exhibits, q: float) -> Scale:
    proton = []
    bands = []
    for xscale, ending in X_SCALES.items():
        drawn = pdf_figures.proton(results, q, xscale)
        proton.append(exhibits.figure(f"proton_q{q:g}{ending}", drawn))
        by_flavour = pdf_figures.pdfs(results, q, xscale)
        bands.append(exhibits.figure(f"bands_q{q:g}{ending}", by_flavour))
    ratios = None
    with suppress(InputError):
        ratios = exhibits.figure(f"ratios_q{q:g}", pdf_figures.pdfs(results, q, ratio=True))
    between = None
    if len(leading_models(results)) > 1:
        between = exhibits.figure(f"between_q{q:g}", band_figures.between_share(results, q))
    return Scale(q, proton, bands, ratios, between)


@dataclass(frozen=True)
class Quantities:
    """What follows from the PDFs."""

    ratios: dict[str, Png]  # by name
    momentum: Png
    luminosities: Png | None  # none if they would be mostly extrapolation


def _quantities(results: Results, exhibits: Exhibits) -> Quantities | None:
    if not any(results.weights.values()):
        return None
    with silenced():
        ratios = {}
        for name, (stem, xscale) in FLAVOUR_RATIOS.items():
            with suppress(InputError):  # a user's form may lack a flavour
                drawn = derived_figures.flavour_ratio(results, name, xscale=xscale)
                ratios[name] = exhibits.figure(stem, drawn)
        # Integrals over x take seconds for each model, so these two show the average alone.
        momentum = exhibits.figure("momentum", derived_figures.momentum(results, models=[AVERAGE]))
        luminosities = None
        if results.x_range[0] <= X_OF_THE_LHC:
            drawn_by_channel = derived_figures.luminosities(results, models=[AVERAGE])
            luminosities = exhibits.figure("luminosities", drawn_by_channel)
    return Quantities(ratios, momentum, luminosities)


@dataclass(frozen=True)
class Band:
    """How far the average's band can be believed. Each part is None if there is none."""

    held_out: pd.DataFrame | None = None
    tolerance: Png | None = None
    coverage: Png | None = None
    by_truth: pd.DataFrame | None = None
    prior_share: Png | None = None


def _band(results: Results, exhibits: Exhibits) -> Band | None:
    if not any(results.weights.values()):
        return None
    band = Band()
    if results.has("held_out"):
        band = Band(
            held_out=exhibits.table(results.table("held_out"), "held_out", terms.HELD_OUT),
            tolerance=exhibits.figure("tolerance", band_figures.tolerance(results)),
        )
    with suppress(InputError):  # the prior's band may have no width
        drawn = band_figures.prior_share(results)
        band = replace(band, prior_share=exhibits.figure("prior_share", drawn))
    by_truth = results.rows("foreign_truths_each", model=AVERAGE, flavour="all")
    if by_truth.empty:
        return band
    return replace(
        band,
        coverage=exhibits.figure("foreign_truths", band_figures.foreign_coverage(results)),
        by_truth=exhibits.table(by_truth, "foreign_truths", terms.TRUTHS),
    )


@dataclass(frozen=True)
class AgainstPrior:
    """What the data did to one model's prior."""

    model: str
    parameters: Png
    corner: Png | None  # none if the data decide no parameter
    bands: Png
    inclusion: Png | None  # none if model reduction had no candidates


def _posterior(results: Results, exhibits: Exhibits, model: str) -> AgainstPrior:
    name = slug(model)
    parameters = exhibits.figure(f"posterior_{name}", parameter_figures.parameters(results, model))
    corner = None
    with suppress(InputError):
        corner = exhibits.figure(f"corner_{name}", parameter_figures.corner(results, model))
    before_and_after = pdf_figures.prior_and_posterior(results, model)
    bands = exhibits.figure(f"prior_bands_{name}", before_and_after)
    inclusion = None
    if not results.rows("inclusion", model=model).empty:
        inclusion = exhibits.figure(
            f"inclusion_{name}", parameter_figures.inclusion(results, model)
        )
    return AgainstPrior(model, parameters, corner, bands, inclusion)


@dataclass(frozen=True)
class Priors:
    """How far the ranking rests on the priors."""

    audit: pd.DataFrame
    pairs: pd.DataFrame | None  # the best model against each of the others, if there are any
    posteriors: list[AgainstPrior]  # of the best model, and of those that shape the average


def _priors(results: Results, exhibits: Exhibits) -> Priors:
    best = results.ranked.model.iloc[0]
    models = dict.fromkeys([best, *leading_models(results)])
    pairs = results.rows("pairs", winner=best)
    return Priors(
        audit=exhibits.table(results.table("audit"), "audit", terms.AUDIT),
        pairs=None if pairs.empty else exhibits.table(pairs, "pairs", terms.PAIRS),
        posteriors=[_posterior(results, exhibits, model) for model in models],
    )


@dataclass(frozen=True)
class Pulls:
    """What pulls what. Each part is None if there is none."""

    histograms: Png
    sensitivities: Png | None
    nuisances: pd.DataFrame | None
    outliers: pd.DataFrame | None


def _pulls(results: Results, exhibits: Exhibits) -> Pulls:
    def largest(name: str, columns: terms.Columns, dataset: str) -> pd.DataFrame | None:
        if not results.has(name):
            return None
        rows = results.table(name)[:MOST_PULLS]
        titled = rows[dataset].map(lambda names: _titled(results, names))
        return exhibits.table(rows.assign(**{dataset: titled}), name, columns)

    sensitivities = None
    with suppress(InputError):  # the data may lie between two of the bands' x
        sensitivities = exhibits.figure("sensitivities", pull_figures.sensitivities(results))
    return Pulls(
        histograms=exhibits.figure("pulls", pull_figures.pulls(results)),
        sensitivities=sensitivities,
        nuisances=largest("nuisances", terms.NUISANCES, "datasets"),
        outliers=largest("outliers", terms.OUTLIERS, "dataset"),
    )


def _titled(results: Results, names: str) -> str:
    return listed([results.titles.get(name, name) for name in names.split("; ")], most=2)


@dataclass(frozen=True)
class Fits:
    """All that is shown of the fits to the real data."""

    ranking: Ranking
    scales: list[Scale]
    quantities: Quantities | None  # none without an average
    band: Band | None  # likewise
    data: Data
    pulls: Pulls
    priors: Priors


def fits(results: Results, exhibits: Exhibits) -> Fits:
    """At least one model must be ranked."""
    scales = results.rows("bands", model=AVERAGE).q.unique()
    return Fits(
        ranking=_ranking(results, exhibits),
        scales=[_scale(results, exhibits, q) for q in scales],
        quantities=_quantities(results, exhibits),
        band=_band(results, exhibits),
        data=data_section(results, exhibits),
        pulls=_pulls(results, exhibits),
        priors=_priors(results, exhibits),
    )
