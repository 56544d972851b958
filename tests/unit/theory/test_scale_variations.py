"""Missing higher orders: the varied predictions, their covariance, and what cannot be varied."""

from dataclasses import replace
from functools import cache
from itertools import product
from types import SimpleNamespace

import hoppet
import numpy as np
import pandas as pd
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from chain import Chain
from partonladder import cli
from partonladder.commands.startup import read_config
from partonladder.config import parse_config
from partonladder.data.covariance import Covariance
from partonladder.data.load import load_datasets
from partonladder.errors import InputError
from partonladder.likelihood import assembly
from partonladder.likelihood.assembly import T0, build_problem
from partonladder.provenance.plan import Plan
from partonladder.theory import evolution, scale_covariance
from partonladder.theory.build import build_theory, check_providers
from partonladder.theory.cross_sections import F2, FL, PHOTON
from partonladder.theory.providers.dis import scales as dis
from partonladder.theory.providers.dis.provider import Points
from partonladder.theory.providers.dis.structure_functions import structure_functions_by_order
from partonladder.theory.reactions import REACTIONS
from partonladder.theory.review import review
from partonladder.theory.scales import CENTRAL, DOWN, SCALE_FACTORS, UP, Series, Varied
from partonladder.theory.settings import Settings
from toys import (
    ROOT,
    benchmark_pdf,
    dataset,
    default_config,
    reference,
    tiny_project,
    write_config,
)

VARY = {"scale_variations": True}
X = np.array([1e-3, 0.03, 0.3, 0.6])
SLAC = {"nnpdf": "SLAC_NC_NOTFIXED_P_EM-F2", "variant": "legacy_dw"}
CDF = {"nnpdf": "CDF_Z0_1P96TEV_ZRAP", "variant": "legacy"}


def papers_block(first, second):
    """The 9-point prescription of arXiv:1906.10698, term by term."""
    a, b = (each.values - each.values[CENTRAL, CENTRAL] for each in (first, second))
    if first.process == second.process:
        return sum(np.outer(a[at], b[at]) for at in product(range(3), repeat=2)) / 4
    off_centre = sum(np.outer(a[f].sum(axis=0), b[f].sum(axis=0)) for f in (DOWN, UP)) / 12
    return off_centre + np.outer(a[CENTRAL].sum(axis=0), b[CENTRAL].sum(axis=0)) / 8


def added_covariance(varied):
    """What a fit's covariance gains, after the sources have been through a T0."""
    entries = [{"table": f"{i}.csv", "observable": "f2_proton"} for i in range(len(varied))]
    config = parse_config(default_config(datasets=entries, theory=VARY))
    datasets = [dataset([0.1, 0.2], 10) for _ in varied]
    by_label = {entry["table"]: each for entry, each in zip(entries, varied, strict=True)}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(scale_covariance, "varied_predictions", lambda *_: by_label)
        sources = scale_covariance.scale_sources(config, datasets, None)
    # A t0 that differs from the data must not rescale them.
    t0 = T0(np.full(2 * len(varied), 3.0), list(sources), np.array(list(sources.values())))
    columns = build_problem(config, datasets, None, t0).covariance.sources
    assert columns.shape[1] == 3 + 5 * len({each.process for each in varied})
    return columns @ columns.T


@given(st.lists(st.sampled_from("abc"), min_size=1, max_size=4), st.integers(0, 99))
def test_the_sources_add_up_to_the_papers_covariance(processes, seed):
    rng = np.random.default_rng(seed)
    varied = [Varied(process, rng.standard_normal((3, 3, 2))) for process in processes]
    expected = np.block([[papers_block(a, b) for b in varied] for a in varied])
    np.testing.assert_allclose(added_covariance(varied), expected, atol=1e-12)
    as_one_process = added_covariance([replace(each, process="a") for each in varied])
    assert np.allclose(as_one_process, expected) == (len(set(processes)) == 1)


@cache
def massless_series():
    """F2 and then FL at X, and hoppet's own results [μR, point]. No scale crosses a threshold."""
    q = np.full(len(X), 12.0)
    evolution.start(Settings(), X[0], 2 * q[0], structure_functions=True, exact=False)
    evolution.evolve(evolution.input_x(), benchmark_pdf(evolution.input_x()))
    functions = structure_functions_by_order(X, q)[:, :, PHOTON]
    terms = np.hstack([functions[..., F2], functions[..., FL]])[:, None]
    theirs = []
    for factor in SCALE_FACTORS:
        hoppet.InitStrFct(evolution.NNLO, False, factor, 1.0)
        columns = np.array([hoppet.StrFct(x, q[0], factor * q[0], q[0]) for x in X])
        f2 = columns[:, hoppet.iF2EM]
        theirs.append(np.r_[f2, f2 - 2 * X * columns[:, hoppet.iF1EM]])
    q = np.tile(q, 2)
    return Series(terms, q, evolution.alpha_s(q)), np.array(theirs)


def test_the_renormalisation_scale_moves_f2_and_fl_as_in_hoppet():
    series, theirs = massless_series()
    (ours,) = series.varied(Settings())
    assert ours - ours[CENTRAL] == pytest.approx(theirs - theirs[CENTRAL], rel=0.01, abs=1e-7)
    (four_flavours,) = series.varied(Settings(masses=(1.5, 50, 170)))
    assert four_flavours - ours[CENTRAL] != pytest.approx(
        theirs - ours[CENTRAL], rel=0.01, abs=1e-7
    )


@pytest.mark.parametrize("powers", [2, 3])
def test_the_renormalisation_scale_matters_at_the_first_missing_order(powers):
    """Halving a small coupling divides the shift by 4 at NLO and by 8 at NNLO."""
    series, _ = massless_series()

    def shift(weakening):
        terms = series.terms[:powers] * weakening ** np.arange(powers)[:, None, None]
        (values,) = Series(terms, series.q, weakening * series.alpha_s).varied(Settings())
        return values[UP] - values[CENTRAL]

    assert shift(0.02) / shift(0.01) == pytest.approx(2**powers, rel=0.02)


def test_the_factorisation_scale_matters_less_at_each_order():
    def spread(loops):
        evolved = []
        for factor in SCALE_FACTORS:
            evolution.set_input_scale(settings, settings.q0, loops, scale_factor=factor)
            evolution.evolve(evolution.input_x(), benchmark_pdf(evolution.input_x()))
            evolved.append(evolution.evolved(X, np.array([100.0]))[evolution.PARTONS.index("u")])
        return np.linalg.norm(np.ptp(evolved, axis=0) / evolved[CENTRAL])

    settings = Settings(q0=4.0)
    evolution.start(settings, X[0], 100, exact=False)
    leading, next_to_leading, nnlo = map(spread, (1, 2, 3))
    assert 0 < nnlo < next_to_leading / 2 < leading / 4


def test_at_q0_the_factorisation_scale_changes_nothing():
    q2 = np.array([1.65**2, 100])
    points = Points("", REACTIONS["f2_proton"], np.array([0.4, 0.4]), q2, np.zeros(2))
    (varied,) = dis.varied_predictions([points], benchmark_pdf, Settings())
    at_q0, above = (varied.values[UP, CENTRAL] / varied.values[CENTRAL, CENTRAL] - 1).tolist()
    assert abs(at_q0) < 1e-4
    assert abs(above) > 5e-3


def test_tables_are_refused_alone_and_named_beside_the_built_in_theory(here):
    config = tiny_project(here, theory=VARY, t0={})
    with pytest.raises(InputError, match="every dataset is predicted by tables"):
        check_providers(parse_config(config))
    mixed = parse_config(config | {"datasets": [*config["datasets"], SLAC]})
    check_providers(mixed)
    assert any(text.endswith("tables predict: toy") for text in review(mixed, load_datasets(mixed)))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"t0": {"form": "none"}}, "give t0.form or t0.lhapdf"),
        ({"theory": VARY | {"q0": 1.0}}, "more than 1 at the lowest scale of theory.scale_var"),
    ],
)
def test_what_cannot_be_varied_is_refused_before_any_job(changes, message):
    with pytest.raises(InputError, match=message):
        check_providers(parse_config(default_config(theory=VARY) | changes))


def test_the_key_changes_the_problem_but_not_the_tables():
    models = [{"form": "herapdf"}]
    configs = [default_config(theory=theory, models=models) for theory in ({}, VARY)]
    without, varied = (Plan(parse_config(config)).keys for config in configs)
    assert without["theory"] == varied["theory"]
    assert without["problem"] != varied["problem"]


@pytest.mark.long
def test_the_central_scales_give_what_the_tables_give():
    names = ["NMC_NC_NOTFIXED_EM-F2", "HERA_NC_318GEV_EAVG_CHARM-SIGMARED"]
    names += ["HERA_CC_318GEV_EP-SIGMARED", "CHORUS_CC_NOTFIXED_PB_NB-SIGMARED"]
    names += ["DYE866_Z0_800GEV_DW_RATIO_PDXSECRATIO", "D0_Z0_1P96TEV_ZRAP"]
    entries = [{"nnpdf": name, "variant": "legacy"} for name in names]
    config = parse_config(default_config(datasets=entries))
    datasets = load_datasets(config)
    theory = build_theory(config, datasets)
    varied = scale_covariance.varied_predictions(config, datasets, benchmark_pdf)
    central = np.concatenate([varied[name].values[CENTRAL, CENTRAL] for name in names])
    assert central == pytest.approx(theory.predict(benchmark_pdf(theory.x)), rel=1e-3)
    assert len({each.process for each in varied.values()}) == 3


@pytest.mark.long
@pytest.mark.parametrize("name", ["f2_proton", "antineutrino_lead"])
def test_fonlls_terms_are_filed_under_their_own_powers(name):
    """At q0 the PDFs do not depend on αs, so each term is proportional to its power."""
    points = Points("", REACTIONS[name], X[:3], np.full(3, 9.0), np.full(3, 0.5))

    def coefficients(alpha_s):
        settings = Settings(q0=3.0, alpha_s=alpha_s)
        grid = dis.Interpolation(0.5 * X[0])
        evolution.start(settings, grid.x[0], 4, structure_functions=True, exact=False)
        correction = dis.fonll_correction([points], grid, settings)
        correction = replace(correction, at_threshold=0 * correction.at_threshold)
        evolution.evolve(evolution.input_x(), benchmark_pdf(evolution.input_x()))
        powers = evolution.alpha_s(np.array([3.0])) ** np.arange(3)[:, None]
        return correction.by_order(np.arange(3)) / powers

    assert coefficients(0.118)[1].all()
    assert coefficients(0.118) == pytest.approx(coefficients(0.1), rel=1e-3)


@pytest.mark.long
@pytest.mark.parametrize("cfac", [[], ["QCD"]])
def test_drell_yans_missing_order_is_counted_once(here, cfac):
    (here / "factors").mkdir()
    (here / "factors/cfactor").symlink_to(reference("tables/cfactor"))
    theory = VARY | {"tables": "factors"}
    config = parse_config(default_config(datasets=[CDF | {"cfac": cfac}], theory=theory))
    datasets = load_datasets(config)
    sources = scale_covariance.scale_sources(config, datasets, benchmark_pdf)
    t0 = T0(datasets[0].value, list(sources), np.array(list(sources.values())))
    (met,) = build_problem(config, datasets, None, t0).datasets
    largest = dict(zip(met.sources, np.abs(met.shifts.T / met.value).max(axis=1), strict=True))
    varied = largest.get("scale variations: renormalisation scale of Drell-Yan: slope", 0)
    assert ("Drell-Yan at NNLO: Z size" in largest) == (not cfac)
    assert 0.002 < varied < 0.024 if cfac else varied == 0
    assert largest["scale variations: factorisation scale doubled"] > 0


@pytest.mark.long
def test_a_fit_meets_the_shifts_of_its_t0_form():
    config = default_config(datasets=[SLAC], models=[{"form": "herapdf"}])
    without, varied = (Chain(config | {"theory": theory}).problem for theory in ({}, VARY))
    assert np.array_equal(varied.t0, without.t0)
    added = np.sqrt(
        varied.covariance.sigma**2 - Covariance(without.datasets, without.t0).sigma ** 2
    )
    assert 0.01 < np.mean(added / varied.t0) < 0.05


@pytest.mark.long
def test_nnpdf40_has_the_documented_chi2(here, capsys):
    config = yaml.safe_load((ROOT / "config/global.yaml").read_text())
    write_config(here, config | {"theory": VARY})
    assert cli.main(["predict", str(reference("public/NNPDF40_nnlo_as_01180"))]) == 0
    assert "With the missing higher orders it is 1.093." in capsys.readouterr().out
    table = pd.read_csv("predictions/datasets.csv")
    assert (table.chi2_per_point_with_theory < table.chi2_per_point).all()


def test_the_top_of_a_sampled_couplings_range_need_not_suit_the_lowest_scale(monkeypatch):
    """There αs = 0.124 would pass 1. Only the checks of each set of tables are run here."""
    config = Plan(read_config([ROOT / "config/alpha-s.yaml"])).config
    monkeypatch.setattr(assembly, "build_theory", lambda own, _: check_providers(own) or own.theory)
    monkeypatch.setattr(assembly, "interpolate", lambda tables_at, *_: tables_at(0.124))
    central = SimpleNamespace(x=None)
    found = assembly.interpolate_alpha_s(config, [dataset([0.1], 10)], central, lambda x: x)
    assert found.alpha_s == 0.124
    with pytest.raises(InputError, match="runs to more than 1"):
        check_providers(config.under({"alpha_s": 0.124}))
