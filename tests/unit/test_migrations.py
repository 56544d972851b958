"""Whole runs of the earlier releases open, and mean what they meant."""

import json
import shutil
import tarfile

import h5py
import pandas as pd
import pytest

from partonladder import figures
from partonladder.api import Results, load_fit
from partonladder.config import parse_config
from partonladder.errors import InputError
from partonladder.files import DamagedError, read_json
from partonladder.migrations import upgraded_record
from partonladder.posterior.pdf_warnings import silenced
from partonladder.results.tables import TABLES
from toys import ROOT

NAMES = ["theory", "against"]  # which look like numbers in one table
MODELS = ("free", "=Pinned")


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("releases")
    for commit in ("1dc5321", "aabb267"):
        with tarfile.open(ROOT / f"tests/fixtures/{commit}.tar.xz") as archive:
            archive.extractall(folder / commit, filter="data")
    return {path.name: Results(path) for path in folder.iterdir()}


@pytest.fixture(params=["1dc5321", "aabb267"])
def results(request, runs):
    return runs[request.param]


def test_every_table_keeps_its_numbers_and_has_the_later_columns(results, runs):
    paths = list(results.folder.glob("*.csv"))
    assert len(paths) >= 15
    for path in paths:
        table, written = results.table(path.stem), pd.read_csv(path)
        numbers = written.select_dtypes("number").drop(columns=NAMES * (path.stem == "theories"))
        pd.testing.assert_frame_equal(table[numbers.columns], numbers)
        assert set(table) == set(runs["aabb267"].table(path.stem))
        assert path.stem in (*TABLES, "timings")
    assert set(results.weights) == set(MODELS)
    assert results.x_range == (0.05, 0.7)


@pytest.mark.parametrize("model", MODELS)
def test_a_fit_gives_the_figures_of_its_ladder(results, model):
    (row,) = results.rows("ladder", model=model).itertuples()
    fit = results.fit(model)
    samples = fit.to_pandas()
    assert -2 * samples.weight @ samples.log_l == pytest.approx(row.chi2_mean)
    assert fit.to_anesthetic().logZ() == pytest.approx(row.log_z, abs=0.05)
    assert fit.to_getdist().mean("b") == pytest.approx(samples.weight @ samples.b)
    assert fit.draws().c.eq(0).all() == (model == "=Pinned")
    assert row.log_l_max == pytest.approx(-row.chi2_min / 2)
    band = results.average(lambda _, draws: draws.b)
    assert band["mean"][model] == pytest.approx(samples.weight @ samples.b, rel=0.01)


def test_the_stores_closure_fits_and_records_open(results):
    paths = list(results.folder.glob("store/**/l1-0.h5"))
    assert len(paths) == 2
    for closure in map(load_fit, paths):
        assert closure.to_anesthetic().logZ() == pytest.approx(closure.summary.log_z, abs=0.1)
        assert closure.to_pandas().weight.sum() == pytest.approx(1, abs=1e-5)
    assert all(map(read_json, results.folder.glob("store/**/*.json")))


def test_the_figures_are_drawn(results):
    assert figures.data(results, "toy")[0].lines
    assert figures.ladder(results)[0].patches
    for draw in (figures.kinematics, figures.proton, figures.between_share):
        assert draw(results).has_data()
    assert figures.parameters(results, "free")[0].has_data()
    assert figures.prior_and_posterior(results, "free")["g"].has_data()


def test_the_config_says_what_was_assumed_then(results):
    theory = results.config.theory
    assert (theory.heavy_quarks, theory.max_flavours) == ("massless", 6)
    assert theory.sin2_theta_w == pytest.approx(0.2226, abs=1e-4)


def test_keys_that_were_ignored_then_and_are_refused_now_are_left_out(results):
    manifest = json.loads((results.folder / "manifest.json").read_text())
    manifest["config"]["t0"] |= {"form": "msht20", "lhapdf": "sets/CT18NNLO"}
    manifest["config"]["models"][0] |= {"form": "msht20", "order": 2, "options": {"order": 4}}
    config = parse_config(upgraded_record(manifest, 1)["config"])
    assert (config.t0.lhapdf, config.t0.from_a_form) == ("sets/CT18NNLO", False)
    assert (config.models[0].order, config.models[0].options) == (2, {})


def test_draws_evolve_and_predict_as_their_own_release_had_them(runs):
    """The expected values are what aabb267 gives for this folder."""
    with silenced():
        pdf = runs["aabb267"].pdf()
        found = [
            pdf.luminosity("gg", 3000),
            pdf.xf("t", 0.1, 1000),
            pdf.predict("nc_positron", x=0.01, q2=5000, y=0.5),
            pdf.predict("f2_proton", x=0.01, q2=5),
            pdf.predict("toy"),
        ]
    expected = [1.3352334e-09, 3.9656231e-03, 0.65667796, 0.23879848, 0.11959855]
    assert [values.mean() for values in found] == pytest.approx(expected, rel=1e-4)
    assert list(pd.Series(pdf.models).value_counts()[list(MODELS)]) == [24, 76]


def test_theories_keep_names_that_look_like_values(runs):
    (row,) = runs["aabb267"].table("theories").itertuples()
    assert (row.theory, row.against) == ("0.110", "None")


def test_the_release_without_draws_says_so(runs):
    with pytest.raises(InputError, match="no draws of x·f. Run its config again"):
        runs["1dc5321"].pdf()
    with pytest.raises(InputError, match="do not hold the prior's share"):
        figures.prior_share(runs["1dc5321"])


def test_only_the_release_that_wrote_no_checksum_may_lack_one(runs, tmp_path):
    path = shutil.copy(runs["aabb267"].folder / "fits/free.h5", tmp_path)
    with h5py.File(path, "r+") as file:
        del file.attrs["checksum"], file.attrs["sha256"]
    with pytest.raises(DamagedError, match="checksum is missing"):
        load_fit(path)
    with h5py.File(runs["1dc5321"].folder / "fits/free.h5") as file:
        assert "checksum" not in file.attrs
