"""A dataset of nnpdf-data finds its C-factors, has NNLO once, and says where its theory is from."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from grids import CARD, ORDERS, fk_table, make_grid, save, save_c_factor
from partonladder.commands.startup import start
from partonladder.config import DatasetConfig, parse_config
from partonladder.data.load import load_datasets
from partonladder.data.nnpdf import package_folder
from partonladder.errors import InputError
from partonladder.provenance.plan import Plan
from partonladder.results.tables.points import with_origins
from partonladder.theory.build import build_theory, check_providers
from partonladder.theory.c_factors import read_c_factor
from partonladder.theory.layout import measurement_factors, table_names
from partonladder.theory.origin import origins
from partonladder.theory.review import review
from partonladder.theory.uncertainty import with_theory_uncertainties
from toys import benchmark_pdf, default_config, tiny_project, write_fk

Z = {"nnpdf": "LHCB_Z0_7TEV_DIELECTRON_Y"}  # 9 points, and no factor but QCD
TOTAL = {"nnpdf": "ATLAS_Z0_13TEV_TOT"}  # 1 point, and NRM
SUM = {"nnpdf": "CMS_SINGLETOP_7TEV_TCHANNEL-XSEC"}  # two tables of one bin
NUTEV = {"nnpdf": "NUTEV_CC_NOTFIXED_FE_NU-SIGMARED", "variant": "legacy"}
SLAC = {"nnpdf": "SLAC_NC_NOTFIXED_P_EM-F2", "variant": "legacy"}
CDF = {"nnpdf": "CDF_Z0_1P96TEV_ZRAP"}
NNLO = [*ORDERS, (2, 2, 0, 0, 0)]


def settings(*datasets, **theory):
    return default_config(datasets=datasets, theory={"tables": "tables"} | theory)


def configured(*datasets, **theory):
    return parse_config(settings(*datasets, **theory))


def started(config):
    return start(config, [], main=True, conda=False, results=Path("results"))


def names(entry):
    return table_names(DatasetConfig(**entry))


def predicted(entry, **theory):
    config = configured(entry, **theory)
    theory = build_theory(config, load_datasets(config))
    return theory.predict(benchmark_pdf(theory.x))


def origin(entry, **theory):
    (found,) = origins(configured(entry, **theory)).values()
    return found


def warnings(entry):
    config = configured(entry)
    return " ".join(review(config, load_datasets(config)))


def shipped(kind, entry):
    """Read without the library's reader."""
    text = (package_folder() / f"cfactors/CF_{kind}_{names(entry)[0]}.dat").read_text()
    return np.loadtxt(text.rpartition("*")[2].splitlines(), ndmin=2)[:, 0]


def with_card(grid, **card):
    grid.set_metadata("theory", json.dumps(CARD | card))
    return grid


@pytest.mark.parametrize(
    ("name", "kinds"),
    [
        ("NUTEV_CC_NOTFIXED_FE_NB-SIGMARED", ["MAS"]),
        ("DYE906_Z0_120GEV_DW_PDXSECRATIO", ["ACC"]),
        ("ATLAS_WPWM_13TEV_TOT", ["NRM"]),
        ("CMS_Z0J_8TEV_PT-Y", ["NRM"]),
        ("ATLAS_PH_13TEV_XSEC", ["EWK"]),
        ("ATLAS_Z0_7TEV_46FB_CF-Y", []),
    ],
)
def test_a_measurements_factors_are_those_of_nnpdfs_runcard(name, kinds):
    assert measurement_factors(DatasetConfig(nnpdf=name, variant="legacy"), None) == kinds


def test_a_normalisation_is_applied_unless_cfac_leaves_it_out(here):
    save(fk_table(make_grid(1)), *names(TOTAL), "fastkernel")
    bare = TOTAL | {"cfac": []}
    assert predicted(TOTAL) / predicted(bare) == pytest.approx(shipped("NRM", TOTAL))
    assert origin(TOTAL) == ("NNLO FK tables", "NRM")
    assert not warnings(TOTAL)
    assert "`cfac` leaves out NRM" in warnings(bare)


def test_a_factor_that_comes_with_the_tables_must_be_there(here):
    entry = {"nnpdf": "ATLAS_PH_13TEV_XSEC"}
    for name in names(entry):
        save(make_grid(1, orders=NNLO), name)
    with pytest.raises(InputError, match="CF_EWK_.* does not exist"):
        origin(entry)


def test_ones_own_fk_table_takes_the_measurements_factor_once(here):
    write_fk("fk.h5", np.linspace(0.05, 0.5, 45))
    entry = NUTEV | {"fk": "fk.h5"}
    kept = load_datasets(configured(entry))[0].kept
    bare = predicted(entry | {"cfac": []}, tables=None)
    assert predicted(entry, tables=None) / bare == pytest.approx(shipped("MAS", NUTEV)[kept])
    shutil.copy(package_folder() / f"cfactors/CF_MAS_{names(NUTEV)[0]}.dat", "mass.dat")
    for own in ({"cfac": "mass.dat"}, {"c_factors": ["mass.dat"]}):
        assert predicted(entry | own, tables=None) == pytest.approx(predicted(entry, tables=None))
    with pytest.raises(InputError, match="one file is given twice"):
        predicted(entry | {"cfac": ["MAS", "mass.dat"]}, tables=None)


@pytest.mark.parametrize("folder", ["fastkernel", "grids"])
def test_an_nnlo_fk_table_never_takes_the_nnlo_factor(here, folder):
    save(fk_table(make_grid(9)), *names(Z), folder)
    once = predicted(Z)
    save_c_factor([1.5] * 9, "QCD", *names(Z))
    asked = Z | {"cfac": ["QCD"]}
    assert predicted(Z).tolist() == predicted(asked).tolist() == once.tolist()
    assert origin(asked) == ("NNLO FK tables", "")
    assert "hold NNLO already" in warnings(asked)


def test_only_the_tables_that_lack_nnlo_take_its_factor(here):
    first, second = names(SUM)
    for name, grid_order, factor in ((first, 1, 3.0), (second, 2, 7.0)):
        save(fk_table(with_card(make_grid(1), PTO=grid_order)), name, "fastkernel")
        save_c_factor([factor], "QCD", name)
    assert predicted(SUM) / predicted(SUM | {"cfac": []}) == pytest.approx([(3 + 1) / 2])


def test_a_grid_takes_the_nnlo_factor_exactly_if_it_stops_at_nlo(here):
    save(make_grid(9), *names(Z))
    with pytest.raises(InputError, match=r"stops at NLO.*CF_QCD_.* does not exist.*`cfac: \[\]`"):
        origin(Z)
    assert "stop short of NNLO" in warnings(Z | {"cfac": []})
    save_c_factor([1.5] * 9, "QCD", *names(Z))
    assert origin(Z) == ("NLO grids", "QCD")

    listed_but_empty = make_grid(9)
    listed_but_empty.merge(make_grid(9, orders=NNLO, events=0))
    save(listed_but_empty, *names(Z))
    assert origin(Z) == ("NLO grids", "QCD")
    for orders in (NNLO, [*NNLO, (3, 2, 0, 0, 0)]):
        save(make_grid(9, orders=orders), *names(Z))
        assert origin(Z) == origin(Z | {"cfac": ["QCD"]}) == ("NNLO grids", "")
    save(make_grid(9, orders=ORDERS[:1]), *names(Z))
    with pytest.raises(InputError, match="stops at LO"):
        origin(Z)


@pytest.mark.parametrize("card", [None, CARD | {"ID": 400}])
def test_an_fk_table_whose_order_cannot_be_told_needs_cfac(here, card):
    save(fk_table(make_grid(1), card=card), *names(TOTAL), "fastkernel")
    save_c_factor([1.5], "QCD", *names(TOTAL))
    with pytest.raises(InputError, match=r"does not say.*`cfac: \[NRM\]`.*`cfac: \[NRM, QCD\]`"):
        origin(TOTAL)
    assert origin(TOTAL | {"cfac": ["QCD", "NRM"]}) == ("FK tables", "NRM QCD")


@pytest.mark.parametrize(("pto", "order"), [(1, "NLO"), (3, "N3LO")])
def test_a_grid_of_another_order_is_refused_before_any_job(here, pto, order):
    """FONLL at NLO has terms of αs², so only the card tells."""
    grid = make_grid(45, hadrons=(2212,), orders=NNLO)
    save(with_card(grid, PTO=pto), *names(NUTEV))
    with pytest.raises(SystemExit):
        started(settings(NUTEV))
    with pytest.raises(InputError, match=f"was made with the order {order}, but"):
        predicted(NUTEV)
    save(with_card(grid), *names(NUTEV))
    assert origin(NUTEV) == ("NNLO grids", "MAS")


def test_the_built_in_drell_yan_takes_nnlo_factors_in_place_of_their_uncertainty(here):
    def more_sources(config):
        (bare,) = load_datasets(config)
        return len(with_theory_uncertainties(config, [bare])[0].sources) - len(bare.sources)

    (here / "tables/cfactor").mkdir(parents=True)
    key = Plan(configured(CDF)).keys["problem"]
    assert (origin(CDF).factors, more_sources(configured(CDF))) == ("", 2)
    save_c_factor([1.03] * 28, "QCD", *names(CDF))
    assert (origin(CDF).factors, more_sources(configured(CDF))) == ("QCD", 0)
    assert Plan(configured(CDF)).keys["problem"] != key
    assert origin(CDF, order="nlo") == ("built-in NLO Drell-Yan", "")


def test_datasets_csv_gives_each_model_its_own_theory_and_factors(here):
    save_c_factor([1.03] * 28, "QCD", *names(CDF))
    models = [
        {"name": name, "form": "herapdf", "theory": {"order": name}} for name in ("nlo", "nnlo")
    ]
    config = parse_config(settings(SLAC | {"name": "p"}, CDF | {"name": "Z"}) | {"models": models})
    rows = pd.DataFrame({"model": ["nlo", "nnlo", "average"], "dataset": ["Z", "Z", "p"]})
    table = with_origins(rows, config, {"nlo": 0.5, "nnlo": 0.5})
    assert list(table.factors) == ["", "QCD", ""]
    assert table.theory[2] == "built-in NLO DIS; built-in NNLO DIS"


def test_a_run_says_which_theory_a_dataset_has_when_its_grid_is_misnamed(here, caplog):
    save(make_grid(211, hadrons=(2212,), orders=NNLO), "SLAC_proton")
    caplog.set_level("INFO")
    started(settings(SLAC | {"name": "SLAC p"}))
    assert "Theory: built-in NNLO DIS, for SLAC p." in caplog.messages
    assert "No dataset takes a table from tables" in warnings(SLAC)


def test_one_message_lists_every_dataset_that_needs_a_variant(here):
    top = {"nnpdf": "CMS_TTBAR_5TEV_TOT_X-SEC"}
    save(make_grid(1), *names(top | {"variant": "legacy"}))
    entries = [{"nnpdf": each["nnpdf"]} for each in (SLAC, NUTEV, top, CDF)]
    with pytest.raises(InputError) as refusal:
        check_providers(configured(*entries))
    assert [line.strip() for line in str(refusal.value).splitlines()[1:]] == [
        f"{SLAC['nnpdf']}: legacy, legacy_dw",
        f"{NUTEV['nnpdf']}: legacy, hepdata, legacy_dw",
        f"{top['nnpdf']}: legacy (whose tables are in tables)",
    ]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("ymin ymax K\n2.0 2.25 1.012\n2.25 2.5 1.008\n2.5 2.75 1.002", "3 columns"),
        ("***\nSetName: a\n***\n2.0 2.25 1.01\n2.25 2.5 1.00\n2.5 2.75 1.00", "3 columns"),
        ("2.125 1.012\n2.375 1.008\n2.625 1.002", "too large to be an uncertainty"),
        ("35.5 2.5\n45.5 2.5\n55.5 2.5", "too large to be an uncertainty"),
        ("0.15 0.3\n0.25 0.3\n0.35 0.3", "too large to be an uncertainty"),
        ("# pT_min acceptance\n35.5 0.1\n45.5 0.1\n55.5 0.1", "headed '# pT_min acceptance'"),
    ],
)
def test_a_factor_file_that_starts_with_kinematics_is_refused(here, text, reason):
    (here / "c.dat").write_text(text)
    with pytest.raises(InputError, match=f"c.dat: .*{reason}"):
        read_c_factor(here / "c.dat", 3)


@pytest.mark.parametrize("heading", ["", "K error", "MAS error", "x-section ratios by MCFM"])
def test_a_factor_and_its_uncertainty_are_read(here, heading):
    (here / "c.dat").write_text(f"{heading}\n2.0 0.02\n2.25 0.02\n0 0\n")
    assert read_c_factor(here / "c.dat", 3).tolist() == [2, 2.25, 0]


def test_a_bad_factor_file_of_ones_own_is_refused_before_any_job(here, caplog):
    config = tiny_project(here)
    pd.DataFrame({"low": np.linspace(2, 4, 30), "k": 1.01}).to_csv("k.csv", index=False)
    config["datasets"][0]["cfac"] = "k.csv"
    with pytest.raises(SystemExit):
        started(config)
    assert "k.csv: its columns are headed 'low,k'" in caplog.text
