"""Hadronic data, and their predictions from grids and FK tables that the tests make."""

from functools import cache
from pathlib import Path

import hoppet
import numpy as np
import pandas as pd
import pytest

from grids import (
    CARD,
    convolve,
    fk_table,
    make_grid,
    save,
    save_c_factor,
    toy_alpha_s,
    toy_evolution,
)
from partonladder.config import parse_config
from partonladder.data import load
from partonladder.data.dataset import read_datasets, write_datasets
from partonladder.errors import InputError
from partonladder.likelihood.problem import Problem
from partonladder.provenance.plan import Plan
from partonladder.theory import evolution
from partonladder.theory.build import build_theory
from partonladder.theory.layout import Recipe
from partonladder.theory.lhapdf import central_member, read_member
from partonladder.theory.operator import HARD_PIDS
from partonladder.theory.origin import origins
from partonladder.theory.review import review
from toys import benchmark_pdf, reference

ASYMMETRY = {"nnpdf": "D0_WPWM_1P96TEV_ASY", "variant": "legacy"}  # its first point is cut
NORMALISED = {"nnpdf": "ATLAS_SINGLETOP_7TEV_T-Y-NORM"}  # three tables, over one bin
SUM = {"nnpdf": "CMS_SINGLETOP_7TEV_TCHANNEL-XSEC"}
RATIO_OF_SUMS = {"nnpdf": "DYE906_Z0_120GEV_DW_PDXSECRATIO", "variant": "legacy"}
CONVERTED = {"nnpdf": "LHCB_Z0_7TEV_DIELECTRON_Y"}  # from pb to fb
NUTEV = {"nnpdf": "NUTEV_CC_NOTFIXED_FE_NU-SIGMARED", "variant": "legacy"}
SLAC = {"nnpdf": "SLAC_NC_NOTFIXED_P_EM-F2", "variant": "legacy"}
LOADED = cache(load.load_nnpdf)


@pytest.fixture(autouse=True)
def _load_once(monkeypatch):
    monkeypatch.setattr(load, "load_nnpdf", LOADED)


def configured(*datasets, **theory):
    theory = {"tables": "tables"} | theory
    return parse_config({"datasets": datasets, "models": [{"form": "herapdf"}], "theory": theory})


def tables_of(entry):
    return Recipe.of(entry["nnpdf"], entry.get("variant")).tables


def proton(x):
    """With charm, and with every quark unlike its antiquark."""
    xf = benchmark_pdf(x)
    xf[[0, -1]] = np.outer([0.1, 0.2], xf[1])
    xf[1] *= 0.8
    return xf


def predicted(config):
    theory = build_theory(config, load.load_datasets(config))
    return theory.predict(proton(theory.x))


def reviewed(config):
    return review(config, load.load_datasets(config))


def by_toy_evolution(grid):
    def xf(pid, x, q2):
        if pid not in HARD_PIDS:
            return 0.0
        return toy_evolution(q2)[HARD_PIDS.index(pid)] @ proton(np.array([x]))[:, 0]

    return convolve(grid, xf, toy_alpha_s)


def save_fk_tables(entry, bins, **options):
    """Returns what PineAPPL predicts for each of the grids that they were made from."""
    grids = [make_grid(bins, seed) for seed in range(len(tables_of(entry)))]
    for grid, name in zip(grids, tables_of(entry), strict=True):
        save(fk_table(grid, **options), name, "fastkernel")
    return np.array([by_toy_evolution(grid) for grid in grids])


def test_grids_agree_with_pineappls_convolution_of_the_evolved_proton(here):
    w_bosons = [make_grid(10, seed, hadrons=(2212, -2212)) for seed in (1, 2)]
    z_boson = make_grid(9, 3, q=(80.0, 400.0))
    dimuons = make_grid(45, 4, hadrons=(2212,))
    entries = (ASYMMETRY | {"cfac": "qcd"}, NUTEV | {"cfac": []}, CONVERTED | {"cfac": []})
    names = [name for entry in entries for name in tables_of(entry)]
    for grid, name in zip([*w_bosons, dimuons, z_boson], names, strict=True):
        save(grid, name)
    factors = np.array([np.linspace(0, 1.2, 10), np.linspace(0, 0.4, 10)])
    for row, name in zip(factors, names, strict=False):
        save_c_factor(row, "QCD", name)
    config = configured(*entries)
    found = predicted(config)

    # hoppet is still set up as the grids needed it, with five flavours.
    evolution.evolve(evolution.input_x(), proton(evolution.input_x()))

    def direct(grid):
        def xf(pid, x, q2):
            if pid == 22 or x >= 1:
                return 0.0
            return hoppet.Eval(x, q2**0.5)[6 if pid == 21 else 6 + pid]

        return convolve(grid, xf, lambda q2: hoppet.AlphaS(q2**0.5))

    plus, minus = (factors * [direct(grid) for grid in w_bosons])[:, 1:]
    kept = load.load_datasets(config)[1].kept
    expected = np.r_[(plus - minus) / (plus + minus), direct(dimuons)[kept], 1000 * direct(z_boson)]
    assert found == pytest.approx(expected, rel=2e-4, abs=2e-5)
    assert hoppet.Eval(0.1, 400.0)[-1] == 0
    said = " ".join(reviewed(config))
    assert "LHCB_Z0_7TEV_DIELECTRON_Y, the tables stop short of NNLO" in said
    assert "D0" not in said


def test_fk_tables_take_their_operations_and_normalisations_from_the_metadata(here):
    normalised = save_fk_tables(NORMALISED, 1)[:, 0]
    added = save_fk_tables(SUM, 1)
    config = configured(NORMALISED, SUM)
    expected = np.r_[2 * normalised[:3] / normalised[3], sum(added)]
    assert predicted(config) == pytest.approx(expected, rel=2e-4)
    assert reviewed(config) == []


@pytest.mark.long
def test_twenty_tables_make_a_ratio_of_sums(here):
    deuteron, hydrogen = np.split(save_fk_tables(RATIO_OF_SUMS, 6), 2)
    expected = sum(deuteron) / sum(hydrogen)
    assert predicted(configured(RATIO_OF_SUMS | {"cfac": []})) == pytest.approx(expected, rel=2e-4)


@pytest.mark.long
def test_a_shift_skips_the_points_that_have_no_bin(here):
    entry = {"nnpdf": "ATLAS_Z0J_8TEV_PT-M", "variant": "legacy"}
    expected = []
    for seed, (name, bins) in enumerate(zip(tables_of(entry), (8, 8, 8, 10, 10), strict=True)):
        grid = make_grid(bins, seed)
        save(fk_table(grid), name, "fastkernel")
        expected += by_toy_evolution(grid).tolist()
    assert predicted(configured(entry)) == pytest.approx(expected, rel=2e-4)


def test_fk_tables_of_another_theory_are_refused_or_announced(here):
    save_fk_tables(SUM, 1, card=CARD | {"alphas": 0.12})
    with pytest.raises(InputError, match=r"lz4 was made with αs = 0\.12, but theory.alpha_s"):
        reviewed(configured(SUM))
    save_fk_tables(SUM, 1, q0=1.0)
    with pytest.raises(InputError, match="starts from Q0 = 1 GeV"):
        predicted(configured(SUM))
    save_fk_tables(SUM, 1, card=None)
    assert "without a theory card" in reviewed(configured(SUM | {"cfac": []}))[0]

    save_fk_tables(SUM, 1, card=CARD | {"ModEv": "TRN"})
    save(make_grid(9), *tables_of(CONVERTED))
    assert "truncated solution" in reviewed(configured(SUM))[0]
    for ours in (SLAC, CONVERTED | {"cfac": []}):
        with pytest.raises(InputError, match=r"truncated solution.*theory\.mix_evolutions"):
            reviewed(configured(SUM, ours))
        assert "truncated solution" in reviewed(configured(SUM, ours, mix_evolutions=True))[0]


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({"bins": 8}, "8 bins, but dataset LHCB_Z0_7TEV_DIELECTRON_Y has 9 points"),
        ({"hadrons": (2212,)}, r"acts on 1 PDF\(s\)"),
        ({"hadrons": (2212, 211)}, "unpolarised PDF of a proton"),
        ({"q": (1.2, 5.0)}, "bin 1 needs the PDFs at Q = 1.2 GeV"),
    ],
)
def test_a_wrong_grid_is_refused_by_name(here, grid, message):
    (name,) = tables_of(CONVERTED)
    made = make_grid(**{"bins": 9} | grid)
    save(made, name)
    save_c_factor([1.1] * made.bins(), "QCD", name)
    config = configured(CONVERTED | {"cfac": ["QCD"]})
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        reviewed(config) or predicted(config)


def test_cuts_in_q2_are_refused_rather_than_ignored(here):
    save(make_grid(9), *tables_of(CONVERTED))
    with pytest.raises(InputError, match="`cuts` are for deep-inelastic data"):
        predicted(configured(CONVERTED | {"cuts": {"q2_min": 100}}))


def test_a_damaged_file_and_a_zero_factor_are_refused(here):
    (name,) = tables_of(CONVERTED)
    save(fk_table(make_grid(9)), name, "fastkernel")
    save_c_factor([1.1] * 8 + [0], "NRM", name)
    with pytest.raises(InputError, match="zero for every PDF at point 9"):
        predicted(configured(CONVERTED))
    path = save(make_grid(9), name)
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(InputError, match="is not a readable PineAPPL file"):
        predicted(configured(CONVERTED))


def test_a_missing_file_is_named_with_the_way_to_get_it(here):
    first, second = tables_of(SUM)
    with pytest.raises(InputError, match=f"{first}.*is not set.*partonladder fetch THEORY_ID"):
        Plan(configured(SUM, tables=None))
    with pytest.raises(InputError, match="tables has no folder grids"):
        Plan(configured(SUM))
    save(make_grid(1), first)
    with pytest.raises(InputError, match=f"{second}.*neither tables/grids.*fetch THEORY_ID"):
        Plan(configured(SUM))
    save(make_grid(1), second)
    with pytest.raises(InputError, match=f"tables/cfactor/CF_QCD_{first}.dat does not exist"):
        reviewed(configured(SUM | {"cfac": ["QCD"]}))
    with pytest.raises(InputError, match="the file ../QCD does not exist"):
        Plan(configured(SUM | {"cfac": ["../QCD"]}))
    with pytest.raises(InputError, match="LHCB_Z0_7TEV_DIELECTRON_Y"):
        Plan(configured({"nnpdf": "LHCB_Z0_7TEV_DIELECTRON"}))


def test_the_key_follows_the_files_and_not_their_folder(here):
    (name,) = tables_of(CONVERTED)
    entry = CONVERTED | {"cfac": ["QCD"]}
    paths = [save(make_grid(9), name), save_c_factor([1.1] * 9, "QCD", name)]
    plan = Plan(configured(entry))
    assert set(plan.inputs.files) == set(map(str, paths))
    keys = [plan.keys["theory"]]
    save(make_grid(9, seed=1), name)
    keys.append(Plan(configured(entry)).keys["theory"])
    save_c_factor([1.2] * 9, "QCD", name)
    keys.append(Plan(configured(entry)).keys["theory"])
    assert len(set(keys)) == 3
    Path("tables").rename("moved")
    assert Plan(configured(entry, tables="moved")).keys["theory"] == keys[-1]


def test_a_hadronic_dataset_is_stored_with_its_kinematics(tmp_path):
    write_datasets(tmp_path / "data.h5", load.load_datasets(configured(ASYMMETRY, SLAC)))
    asymmetry, slac = read_datasets(tmp_path / "data.h5", ["D0", "SLAC"])
    assert not slac.is_hadronic
    assert asymmetry.sqrt_s.tolist() == [1960] * 9
    smaller, larger = np.split(asymmetry.probed_x, 2)
    assert smaller * larger * 1960**2 == pytest.approx(80.398**2, rel=1e-6)
    assert np.log(larger / smaller) / 2 == pytest.approx(asymmetry.rapidity)


@pytest.mark.long
def test_nnpdf40_describes_the_reference_tables():
    listed = pd.read_csv(reference("tables/datasets.csv"), keep_default_na=False)
    points = pd.read_csv(reference("tables/points.csv"))
    entries = [
        {"nnpdf": row.dataset, "variant": row.variant or None} for row in listed.itertuples()
    ]
    config = configured(*entries, tables=str(reference("tables")))
    datasets = load.load_datasets(config)
    kept = [(each.name, index) for each in datasets for index in np.flatnonzero(each.kept)]
    assert kept == list(zip(points.dataset, points["index"], strict=True))
    assert review(config, datasets) == []
    assert [origin.factors for origin in origins(config).values()] == list(listed.cfac)

    theory = build_theory(config, datasets)
    member = central_member(reference("public/NNPDF40_nnlo_as_01180"))
    prediction = theory.predict(read_member(member, theory.x, 1.65))
    problem = Problem(datasets, theory)
    assert prediction == pytest.approx(points.nnlo.to_numpy(), rel=0.008)
    assert problem.chi2(prediction, problem.data) / 511 == pytest.approx(1.263, abs=0.08)
    assert problem.chi2(points.nlo.to_numpy(), problem.data) / 511 > 1.263 + 0.08
