"""FK tables, C-factors, data and the config, checked against each other."""

import json
import shutil
from dataclasses import replace

import h5py
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fk_tables import check_tables, observable_of
from partonladder.config import parse_config
from partonladder.data.covariance import Covariance
from partonladder.data.load import load_datasets
from partonladder.data.nnpdf import load_nnpdf
from partonladder.errors import InputError
from partonladder.theory.build import build_theory
from partonladder.theory.c_factors import kept_factors
from partonladder.theory.lhapdf import central_member, read_member
from partonladder.theory.providers.tables.assembly import Header
from partonladder.theory.providers.tables.description import from_pineappl
from partonladder.theory.review import review
from partonladder.theory.settings import Settings
from toys import dataset, default_config, reference, tiny_project, write_fk

X = np.array([0.1, 0.2, 0.3, 0.4])
NMC_P = {"nnpdf": "NMC_NC_NOTFIXED_P_EM-SIGMARED", "variant": "legacy"}
NMC_RATIO = {"nnpdf": "NMC_NC_NOTFIXED_EM-F2", "variant": "legacy"}
SLAC_P = {"nnpdf": "SLAC_NC_NOTFIXED_P_EM-F2", "variant": "legacy"}


def described(path, x=X, /, **entries):
    """An HDF5 table with these arrays and attributes added, or removed if None."""
    write_fk(path, x)
    with h5py.File(path, "a") as file:
        for key, value in entries.items():
            place = file if key.startswith("point_") or key in file else file.attrs
            place.pop(key, None)
            if value is not None:
                place[key] = value
    return path


def public(name):
    return str(reference(f"public/{name}.pineappl.lz4"))


def config_of(spec, **changes):
    return parse_config(default_config(datasets=[spec], **changes))


def test_a_table_that_agrees_in_everything_passes(here):
    card = {"alpha_s": 0.118, "alpha_s_scale": 91.1876, "masses": [1.51, 4.92, 172.5]}
    words = {"target": "Proton", "order": np.bytes_(b"nnlo"), "evolution": "exact"}
    path = described(here / "a.h5", point_x=X * 1.001, point_q2=[9] * 4, **card, **words)
    assert check_tables(dataset(X, 9), [path], Settings()) == []


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ({"point_x": X[::-1]}, "Bin 1 has x = 0.4, but point 1 has x = 0.1.* Bin 4 matches it"),
        ({"point_q2": [9, 9, 3, 9]}, "Bin 3 has Q² = 3, but point 3 has Q² = 9; 1 of 4"),
        ({"point_y": [0.5, 0.5, 0.5, 0.6]}, "Bin 4 has y = 0.6"),
        ({"point_x": X * np.nan}, "its bins are not the points"),
        ({"target": "deuteron"}, "target is deuteron, but that of dataset nc_positron is proton"),
        ({"projectile": "electron"}, "projectile is electron"),
        ({"alpha_s": 0.119}, "αs = 0.119, but theory.alpha_s is 0.118"),
        ({"alpha_s_scale": 80}, "theory.alpha_s_scale is 91.2"),
        ({"masses": [1.51, 4.5]}, "bottom mass = 4.5, but the one in theory.masses is 4.92"),
        ({"max_flavours": 6}, "flavours = 6, but theory.max_flavours is 5"),
        ({"order": "NLO"}, "the order NLO"),
        ({"target": "protn"}, "Did you mean 'proton'"),
        ({"masses": 1.51}, "an attribute cannot be used"),
        ({"point_x": X[:3]}, "point_x has 3 entries, but fk has 4"),
        ({"q0": "low"}, "must hold fk, x, pids"),
        ({"q0": [1, 2]}, "must hold fk, x, pids"),
        ({"q0": None}, "must hold fk, x, pids"),
        ({"x": None}, "x is missing"),
        ({"x": 0.5}, "x must be a 1-dimensional"),
        ({"pids": ["g"]}, "pids must be a 1-dimensional array of real numbers"),
        ({"pids": [20.5]}, "whole numbers"),
        ({"fk": np.ones((4, 1, 12)) * 1j}, "real numbers"),
        ({"pids": [0, 21], "fk": np.ones((4, 2, 12))}, "a parton appears twice"),
    ],
)
def test_a_table_that_disagrees_or_is_malformed_is_refused_by_name(here, entries, message):
    path = described(here / "a.h5", **entries)
    with pytest.raises(InputError, match=f"a.h5.*{message}"):
        check_tables(dataset(X, 9, "nc_positron", 0.5), [path], Settings())


@given(
    st.permutations(range(4)), st.integers(1, 3), st.lists(st.booleans(), min_size=4, max_size=4)
)
def test_any_order_that_moves_a_kept_point_is_refused(tmp_path_factory, order, split, kept):
    folder, kept = tmp_path_factory.mktemp("order"), np.array(kept)
    parts = np.split(X[order], [split])
    paths = [described(folder / f"{i}.h5", x, point_x=x) for i, x in enumerate(parts)]
    points = dataset(X[kept], 9, kept=kept)
    if (X[order] == X)[kept].all():
        assert check_tables(points, paths, Settings()) == []
    else:
        with pytest.raises(InputError, match="its bins are not the points"):
            check_tables(points, paths, Settings())


def test_added_tables_count_by_their_mean_target(here):
    paths = [described(here / f"{name}.h5", target=name) for name in ("proton", "neutron")]
    assert check_tables(dataset(X, 9, "f2_deuteron"), paths, Settings(), fk_combine="add") == []
    with pytest.raises(InputError, match=r"proton \+ neutron"):
        check_tables(dataset(X, 9), paths, Settings(), fk_combine="add")


def test_the_card_of_the_evolution_overrules_that_of_the_grid():
    grid = {"alphas": 0.118, "Qref": 91.2, "PTO": 2, "ModEv": "EXA", "nf0": None}
    eko = {
        "order": [2, 0],
        "couplings": {"alphas": 0.12, "ref": [91.0, 5]},
        "heavy": {
            "masses": [[1.4, np.nan], [4.5, np.nan], [173, np.nan]],
            "masses_scheme": "POLE",
            "matching_ratios": [1, 1, 1],
        },
        "xif": 1.0,
    }
    operator = {"configs": {"evolution_method": "truncated"}}
    metadata = {"eko_theory_card": json.dumps(eko), "eko_operator_card": json.dumps(operator)}
    card = from_pineappl(metadata | {"theory": str(grid)}, np.zeros((1, 1, 2))).card
    assert (card.alpha_s, card.alpha_s_scale, card.order) == (0.12, 91, "NLO")
    assert (card.masses, card.unlike_ours) == ((1.4, 4.5, 173), ("the truncated solution",))


def test_a_table_that_predicts_nothing_at_a_kept_point_is_refused(here):
    path = described(here / "a.h5", fk=np.ones((4, 1, 12)) * np.array([1, 0, 1, 1])[:, None, None])
    with pytest.raises(InputError, match="a.h5: the prediction is zero for every PDF at point 2"):
        observable_of(dataset(X, 9), [path])


@pytest.mark.parametrize(
    ("spec", "tables", "chi2"),
    [
        (NMC_P, {"fk": "NMC_NC_EM_P_SIGMARED"}, 1.57),
        (
            NMC_RATIO | {"variant": "legacy_dw"},
            {"fk": "NMC_NC_EM_D_F2", "fk_denominator": "NMC_NC_EM_P_F2"},
            0.873,
        ),
    ],
)
def test_nnpdfs_own_pairs_pass_with_a_warning(spec, tables, chi2):
    config = config_of(spec | {key: public(name) for key, name in tables.items()})
    datasets = load_datasets(config)
    theory = build_theory(config, datasets)
    proton = read_member(central_member(reference("public/NNPDF40_nnlo_as_01180")), theory.x, 1.65)
    residual = theory.predict(proton) - datasets[0].value
    assert (Covariance(datasets).whiten(residual) ** 2).mean() == pytest.approx(chi2, abs=5e-3)
    assert any("evolved with the truncated solution" in text for text in review(config, datasets))


@pytest.mark.parametrize(
    ("spec", "tables", "theory", "message"),
    [
        (SLAC_P, {"fk": "SLAC_NC_EM_D_F2"}, {}, "SLAC_NC_EM_D_F2.pineappl.lz4: the target is"),
        (SLAC_P, {"fk": "SLAC_NC_EM_P_F2"}, {"alpha_s": 0.116}, "αs = 0.118, but"),
        (SLAC_P, {"fk": "SLAC_NC_EM_P_F2"}, {"masses": [1.4, 4.92, 172.5]}, "charm mass = 1.51"),
        (NMC_RATIO, {"fk": "NMC_NC_EM_P_F2", "fk_denominator": "NMC_NC_EM_D_F2"}, {}, "numerator"),
    ],
)
def test_nnpdfs_tables_are_refused_for_other_data_or_theory(spec, tables, theory, message):
    config = config_of(spec | {key: public(name) for key, name in tables.items()}, theory=theory)
    with pytest.raises(InputError, match=message):
        review(config, load_datasets(config))


@pytest.mark.parametrize(
    ("observable", "message"),
    [
        ("fl_proton", "observable is F2_total"),
        ("cc_electron", "current is NC"),
        ("reduced_charm", "observable is F2_total"),
    ],
)
def test_a_table_of_another_observable_is_refused(observable, message):
    with pytest.raises(InputError, match=message):
        check_tables(dataset(X, 9, observable), [reference(public("SLAC_NC_EM_P_F2"))], Settings())


def test_a_damaged_card_is_refused(here):
    from pineappl.fk_table import FkTable

    table = FkTable.read(public("SLAC_NC_EM_P_F2"))
    table.set_metadata("theory", "{'alphas': ")
    table.write("t.pineappl")
    with pytest.raises(InputError, match="t.pineappl: the cards in its metadata"):
        Header.read(here / "t.pineappl")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1.1\n1.2\n0\n1.3", "row 3 is zero, but the cuts keep point 3"),
        ("1 1.1\n2 1.2\n3 1.2\n4 1.3", "first column counts the rows"),
        ("0,1.1,0.1\n1,1.2,0.1\n2,1.2,0.1\n3,1.3,0.1", "first column counts the rows"),
        ("11 1.1\n12 1.2\n15 1.2\n16 1.3", "first column counts the rows"),
        ("0.1\n0.2\n0.3\n0.4", "first column is the points' x"),
        ("1,1\n1,2\n1,2\n1,3", "line 1: the comma in '1,1' could be"),
        ("1.1\n1.2\nnan\n1.3", "row 3 is not finite"),
        ("1.1\n1.2\nn/a\n1.3", "line 3"),
        ("1.1\t0.1\n\t0.1\n1.2\t0.1\n1.3\t0.1", "line 2: a number is missing"),
        ("", "needs 4 finite factors, one per uncut point; it has 0"),
    ],
)
def test_bad_c_factors_are_refused(here, text, message):
    (here / "c.dat").write_text(text)
    with pytest.raises(InputError, match=f"c.dat.*{message}"):
        kept_factors(here / "c.dat", dataset(X, 9))


def test_a_zero_c_factor_at_a_cut_point_and_factors_of_one_are_fine(here):
    (here / "c.dat").write_text("factor error\n0 0 cut\n1 0\n1 +- 0\n1 0\n")
    points = dataset(X, [1, 9, 9, 9]).cut(2, 0)
    assert kept_factors(here / "c.dat", points).tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ({}, {"table": "./data.csv"}, "given twice, as data.csv and as ./data.csv"),
        ({}, {"table": "part.csv"}, "every point of dataset b is also in dataset toy"),
        ({"fk": ["fk.h5", "copy.h5"], "fk_combine": "add"}, None, "`fk`: one file is given twice"),
        ({"fk_denominator": "copy.h5"}, None, "ratio is always 1"),
        ({"cfac": ["c.dat", "config/../c.dat"]}, None, "`cfac`: one file is given twice"),
    ],
)
def test_what_is_given_twice_is_refused(here, first, second, message):
    config = tiny_project(here)
    shutil.copy("fk.h5", "copy.h5")
    pd.read_csv("data.csv")[3:9].to_csv("part.csv", sep=";", index=False)
    np.savetxt("c.dat", np.full(30, 1.1))
    config["datasets"][0] |= first
    config["datasets"] += [{"name": "b", "fk": "fk.h5"} | second] if second else []
    with pytest.raises(InputError, match=message):
        load_datasets(parse_config(config))


def test_warnings_name_the_dataset_and_the_table(here):
    config = parse_config(tiny_project(here))
    table = pd.read_csv("data.csv")
    table.assign(add_norm=3 * table.value).to_csv("data.csv", index=False)
    described("fk.h5", table.x, evolution="truncated")
    datasets = load_datasets(config)
    assert len(build_theory(config, datasets).weights) == 30
    absurd, evolution = review(config, datasets)
    assert "In dataset toy, the correlated uncertainty add_norm is typically 300%" in absurd
    assert evolution.startswith("The table fk.h5 was evolved with the truncated solution")


def test_the_300_per_cent_normalisation_in_nnpdf_data_is_refused(here):
    config = config_of({"nnpdf": "BCDMS_NC_NOTFIXED_D_EM-F2-HEPDATA", "variant": "rqcd"})
    with pytest.raises(InputError, match="typically 300% of the value"):
        load_datasets(config)


@pytest.fixture(scope="module")
def nmc():
    return load_nnpdf(NMC_P["nnpdf"], "legacy")


def test_nmc_is_at_the_measured_x(nmc):
    """Q² = 2 M E x y, for a beam of 90, 120, 200 or 280 GeV. Bins' labels miss it by up to 25%."""
    energy = nmc.q2 / (2 * 0.938 * nmc.x * nmc.y)
    assert (nmc.x[:2].tolist(), len(nmc.cut(3.49, 12.5))) == ([0.0078, 0.0092], 204)
    assert np.abs(energy[:, None] / [90, 120, 200, 280] - 1).min(axis=1).max() < 0.1


def test_nmc_matches_nnpdfs_own_predictions(nmc):
    listed = pd.read_csv(reference("dis/points.csv")).query(f"dataset == '{NMC_P['nnpdf']}'")
    assert np.flatnonzero(nmc.cut(3.49, 12.5).kept).tolist() == listed["index"].tolist()
    listed = listed[listed.q2 > 10]  # where it matters little that their quarks have masses
    # The points whose measured x is furthest from their bin's label, on either side.
    offset = nmc.x[listed["index"]] / listed.x.to_numpy()
    chosen = listed.iloc[np.argsort(offset)[np.r_[:6, -6:0]]]
    rows = chosen["index"]
    points = replace(nmc, x=nmc.x[rows], q2=nmc.q2[rows], y=nmc.y[rows], value=nmc.value[rows])
    theory = build_theory(config_of(NMC_P), [points])
    proton = read_member(central_member(reference("public/NNPDF40_nnlo_as_01180")), theory.x, 1.65)
    assert theory.predict(proton) == pytest.approx(chosen.nnpdf.to_numpy(), rel=0.015)
