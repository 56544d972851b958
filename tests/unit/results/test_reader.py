"""`Results` reads what the run published, or nothing."""

import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import made_up
from chain import Chain
from partonladder.api import Results
from partonladder.errors import InputError
from partonladder.files import DamagedError
from partonladder.inference.fit import NEGLIGIBLE_WEIGHT
from partonladder.posterior.pdf_warnings import PdfWarning
from partonladder.results.formats import as_csv, read_csv
from posteriors import posterior
from toys import tiny_project


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reader")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        chains = {
            "kernel": "reflective",
            "live_points": 80,
            "steps": 4,
        }  # their first points are idle
        return Chain(tiny_project(folder, sampler=chains)).results()


@pytest.fixture
def folder(published, tmp_path):
    return shutil.copytree(published.folder, tmp_path / "results")


@pytest.mark.parametrize(
    "ask",
    [Results.pdf, lambda r: r.table("ladder"), lambda r: r.average(lambda _, draws: draws.a)],
)
def test_a_ladder_with_a_row_deleted_is_refused(folder, ask):
    lines = (folder / "ladder.csv").read_text().splitlines(keepends=True)
    (folder / "ladder.csv").write_text("".join(lines[:-1]))
    with pytest.raises(DamagedError, match="ladder.csv is not the file that this run published"):
        ask(Results(folder))


@pytest.mark.parametrize(("kind", "ask"), [("fits", Results.fit), ("pdfs", Results.pdf)])
def test_a_whole_file_of_another_model_is_refused(folder, kind, ask):
    shutil.copy(folder / kind / "pinned.h5", folder / kind / "free.h5")
    with pytest.raises(DamagedError, match="free.h5 is not the file"):
        ask(Results(folder), "free")
    assert ask(Results(folder), "pinned")


def test_a_table_that_is_lost_or_left_over_does_not_pass_for_this_runs(folder):
    (folder / "pairs.csv").rename(folder / "comparison.csv")
    results = Results(folder)
    with pytest.raises(FileNotFoundError, match="pairs.csv"):
        results.rows("pairs")
    with pytest.raises(DamagedError, match="comparison.csv is not from this run"):
        results.table("comparison")
    assert results.rows("comparison").empty


def test_a_callers_changes_to_a_table_stay_the_callers(published):
    published.table("ladder").drop(index=0, inplace=True)
    assert len(published.table("ladder")) == 2


def test_a_fit_keeps_the_positions_that_carry_weight_and_all_that_ln_z_needs(published):
    fit = published.fit("free")
    assert 0 < fit.first_sample == len(fit.log_l) - len(fit.samples)
    assert fit.weights[: fit.first_sample].max() <= NEGLIGIBLE_WEIGHT
    samples, nested = fit.to_pandas(), fit.to_anesthetic()
    assert samples.weight.sum() == pytest.approx(1, abs=1e-7)
    # anesthetic takes the mean of the volume, not of its logarithm, which adds about H/2n.
    assert nested.logZ() == pytest.approx(fit.summary.log_z, abs=0.05)
    assert nested.b.mean() == pytest.approx(samples.weight @ samples.b, abs=0.1 * nested.b.std())
    assert np.isfinite(nested.posterior_points()[["a", "b", "c"]].to_numpy()).all()


def test_an_average_says_which_models_it_lacks(tmp_path):
    results = made_up.of_posteriors(tmp_path, {"a": posterior()}, {"a": 1.0, "b": 0.0})
    with pytest.warns(PdfWarning, match="incomplete: it lacks b"):
        results.pdf()
    with pytest.raises(InputError, match="b is not ranked"):
        results.pdf("b")


LOOKALIKES = ["0.110", "None", "NA", "nan", "1e3", "007", "True", "-1", "=A1", "'=quoted", "a,b"]


@given(
    st.sampled_from(["model", "dataset", "theory", "against", "winner", "truth", "set", "led_by"]),
    st.lists(st.sampled_from(LOOKALIKES), min_size=1),
)
def test_a_name_comes_back_as_it_went(tmp_path_factory, column, names):
    path = tmp_path_factory.mktemp("names") / "table.csv"
    path.write_text(as_csv(pd.DataFrame({column: names, "log_z": -1.5})))
    assert read_csv(path, names).to_dict("list") == {column: names, "log_z": [-1.5] * len(names)}
