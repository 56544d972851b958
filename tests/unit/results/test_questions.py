"""A referee's questions on a linear model, whose answers have closed forms."""

import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import disagreement
from browser import check_report
from chain import Chain
from legibility import faults
from partonladder import cli, figures
from partonladder.data.nnpdf import hadronic_datasets
from partonladder.errors import InputError
from partonladder.report.exhibits import figure_of
from partonladder.results.comparison import Comparison
from partonladder.results.messages.summary import summary
from partonladder.results.observables import title
from partonladder.results.tables.pulls import chi2_slopes, l2_sensitivity, nuisances
from toys import tiny_project, write_fk

X = np.linspace(0.06, 0.6, 20)
LINEAR = {"name": "cubic", "form": f"{disagreement.__file__}:Cubic"}


def measured(folder, name, offset, seed, **keys):
    """A table with a normalisation of 3% that is `offset` σ off, and its entry."""
    fk, nodes = write_fk(folder / f"{name}.h5", X + seed / 100)
    truth = fk @ (1.7 * nodes**-0.1 * (1 - nodes) ** 5 * (1.1 - 0.3 * nodes))
    value = truth * (1 + 0.03 * offset + 0.01 * np.random.default_rng(seed).standard_normal(len(X)))
    table = {"x": X, "q2": 50 + X, "value": value, "stat": 0.01 * truth, "add_norm": 0.03 * truth}
    pd.DataFrame(table).to_csv(folder / f"{name}.csv", index=False)
    return {
        "name": name,
        "table": str(folder / f"{name}.csv"),
        "fk": str(folder / f"{name}.h5"),
    } | keys


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Two tables that share their normalisation, and a third that has its own and disagrees."""
    folder = tmp_path_factory.mktemp("questions")
    shared = {"shared": ["add_norm"]}
    fitted = [measured(folder, "a", 3, 0, **shared), measured(folder, "b", 3, 1, **shared)]
    fitted.append(measured(folder, "c", -3, 2))
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        config = tiny_project(folder, datasets=fitted, models=[LINEAR], theory={"tolerance": 1})
        config |= {"sampler": {"live_points": 800, "search_draws": 1000}, "bands": {"draws": 2000}}
        results = Chain(config).results()
        cut = Chain(config | {"cuts": {"q2_min": 50.2}}).results()
    unseen = [measured(folder, "d", 3, 3, **shared), measured(folder, "e", 3, 4)]
    everything = Chain(config | {"datasets": fitted + unseen}).fitter().model
    return SimpleNamespace(results=results, cut=cut, unseen=unseen, model=everything)


def exact_posterior(model, rows):
    centre, slopes = disagreement.linear_parts(model)
    covariance = disagreement.dense(model.problem)[rows][:, rows]
    gain = np.linalg.solve(covariance + slopes[rows] @ slopes[rows].T, slopes[rows]).T
    mean = gain @ (model.problem.data - centre)[rows]
    return centre, slopes, mean, np.eye(len(mean)) - gain @ slopes[rows]


@pytest.fixture(scope="module")
def model(run):
    """Its sources have one name each, as `dense` needs."""
    for dataset in run.model.problem.datasets:
        dataset.sources[:] = [s.replace("own:", dataset.name) for s in dataset.sources]
    return run.model


def test_confront_is_the_conditional_gaussian(run, model):
    problem = model.problem
    found = run.results.pdf().confront([*run.unseen, "A"])
    assert list(found.datasets.dataset) == ["d", "e", "a"]
    fitted = problem.rows_of([0, 1, 2])
    centre, slopes, mean, errors = exact_posterior(model, fitted)
    total = disagreement.dense(problem) + slopes @ slopes.T
    residual = problem.data - centre

    def chi2(rows):
        return residual[rows] @ np.linalg.solve(total[rows][:, rows], residual[rows])

    for place, row in zip((3, 4), found.datasets.itertuples(), strict=False):
        new = problem.rows_of([place])
        expected = (chi2(fitted | new) - chi2(fitted)) / new.sum()
        assert row.chi2_per_point_with_pdf == pytest.approx(expected, rel=0.05)
        points = found.points[found.points.dataset == row.dataset]
        spread = np.sqrt(np.diag(slopes[new] @ errors @ slopes[new].T))
        assert points.pdf_error.to_numpy() == pytest.approx(spread, rel=0.1)
        assert np.abs((points.theory - (centre + slopes @ mean)[new]) / spread).max() < 0.15
    # The control: taken alone, the same normalisation would count as a second disagreement.
    alone = run.results.pdf().confront(run.unseen[0] | {"shared": []}).datasets
    assert alone.chi2_per_point[0] > found.datasets.chi2_per_point[0] + 0.25
    fit = run.results.rows("datasets", model="average", dataset="a")
    assert found.datasets.chi2_per_point[2] == pytest.approx(
        (fit.chi2 / fit.n_data).item(), rel=1e-4
    )
    assert faults(figure_of(found.plot())) == ["wider than a column"]


def test_sensitivities_and_nuisances_are_the_closed_forms(model):
    problem = model.problem
    centre, slopes, mean, errors = exact_posterior(model, slice(None))
    z = (
        mean + 2 * np.vstack([np.eye(4), -np.eye(4)]) @ np.linalg.cholesky(errors).T
    )  # exact moments
    xf, predictions = model.evaluate(model.prior.theta(np.vstack([z, np.zeros(4), np.eye(4)])))
    weights = np.full(8, 1 / 8)
    found = l2_sensitivity(chi2_slopes(problem, predictions[:8], weights), xf[:8, 4], weights)
    of_gluon = xf[9:, 4] - xf[8, 4]
    one_sigma = errors @ of_gluon / np.sqrt(np.diag(of_gluon.T @ errors @ of_gluon))
    covariance = disagreement.dense(problem)
    for place, sensitivity in enumerate(found):
        rows = problem.rows_of([place])

        def chi2(shift, rows=rows):
            left = ((centre - problem.data)[:, None] + slopes @ (mean[:, None] + shift))[rows]
            return (left * np.linalg.solve(covariance[rows][:, rows], left)).sum(axis=0)

        assert sensitivity == pytest.approx((chi2(one_sigma) - chi2(-one_sigma)) / 2, abs=1e-5)

    # The sources as parameters of their own, beside the model's.
    sources = problem.covariance.named_sources()
    design = np.hstack([sources.shifts, slopes]) / problem.column("independent")[:, :1]
    joint = np.linalg.inv(design.T @ design + np.eye(design.shape[1]))
    best = joint @ design.T @ ((problem.data - centre) / problem.column("independent")[:, 0])
    table = nuisances(problem, predictions[:8], weights).sort_index()
    assert list(table.datasets) == ["a; b; d", "c", "e"]
    assert table.pull.to_numpy() == pytest.approx(best[:3])
    assert table.sd.to_numpy() == pytest.approx(np.sqrt(np.diag(joint))[:3])


def test_the_run_names_what_was_planted(run):
    results = run.results
    pulls = results.table("nuisances").set_index("datasets").pull
    assert (pulls["a; b"] > 2, pulls["c"] < -2) == (True, True)
    by_dataset = results.rows("sensitivities", flavour="g").groupby("dataset").sensitivity.mean()
    assert by_dataset["a"] < 0 < by_dataset["c"]  # the high one pulls the gluon up
    quotable, preference, disagrees = (m for m in results.messages if m.section == "summary")
    assert quotable.text.startswith("With care: no protons were planted")
    assert preference.text.startswith("cubic has the highest evidence")
    assert "Of the experiments, c is predicted worst" in disagrees.text
    for drawn in (
        figures.sensitivities(results, "G"),
        figures.pulls(results),
        figures.corner(results, "cubic"),
        figures.parameters(results, "cubic"),
        figures.tolerance(results),
    ):
        assert faults(figure_of(drawn)) == []


@pytest.mark.parametrize(
    ("held68", "held95", "flagged", "answer"),
    [
        (0.70, 0.95, False, "Yes."),
        (0.55, 0.95, False, "With care: it may be too narrow"),
        (0.70, 0.88, False, "With care: it may be too narrow"),
        (0.30, 0.55, True, "No: it is too narrow"),
    ],
)
def test_a_band_is_quotable_only_if_it_was_seen_to_cover(run, held68, held95, flagged, answer):
    tables = {name: run.results.table(name) for name in ("ladder", "held_out", "tolerance")}
    tables["held_out"]["pull"] = 1.0
    coverage = {"coverage68": held68, "coverage95": held95, "too_narrow": flagged}
    tables["foreign_truths"] = pd.DataFrame([{"model": "average", "flavour": "all"} | coverage])
    ladder = SimpleNamespace(weights={"cubic": 1.0}, missing=[], ranked=[])
    (quotable,) = summary(ladder, tables)
    assert quotable.text.startswith(answer)


def test_a_run_is_at_no_distance_from_itself_and_another_cut_is_other_data(run):
    same = Comparison(run.results, run.results)
    assert (same.why_incomparable(), len(same.settings())) == ("", 0)
    assert list(same.ladders().delta_log_z) == pytest.approx([0])
    assert same.bands().distance.abs().max() == 0
    other = Comparison(run.results, run.cut)
    assert other.settings().to_numpy().tolist() == [["cuts.q2_min", "3.49", "50.2"]]
    assert other.why_incomparable() == "they are of different data: 60 points and 45"
    assert other.ladders().delta_log_z.isna().all()
    assert list(other.datasets().b_n_data) == [15] * 3


def test_a_comparison_names_the_changed_files_and_counts_the_others(run):
    def with_inputs(**inputs):
        return SimpleNamespace(
            config=run.results.config, manifest=run.results.manifest | {"inputs": inputs}
        )

    both = Comparison(with_inputs(same="1", edited="2"), with_inputs(same="1", edited="3", new="4"))
    assert both.settings().to_numpy().tolist() == [
        ["contents of edited", "2", "3"],
        ["files that only this run read", "0", "1"],
    ]


def test_the_page_has_the_users_names_as_text_and_overwrites_nothing_of_theirs(run, here, capsys):
    words = ["compare", str(run.results.folder), str(run.cut.folder), "--names", "<b>all", "$cut"]
    assert cli.main(words) == 0
    text = check_report(here / "comparison/compare.html")
    assert "$cut against <b>all" in text
    assert "cannot be compared, since they are of different data" in text
    shutil.rmtree("comparison/.published")
    Path("comparison/compare.html").write_text("mine")
    assert cli.main(words) == 1
    assert "is in the way" in capsys.readouterr().err
    assert Path("comparison/compare.html").read_text() == "mine"


def test_confront_refuses_what_it_cannot_read(run):
    with pytest.raises(InputError, match="fitted dataset 'z'"):
        run.results.pdf().confront("z")
    with pytest.raises(InputError, match="at least one"):
        run.results.pdf().confront([])


def test_no_two_datasets_of_nnpdf_data_have_one_title():
    names = hadronic_datasets()
    assert len(set(map(title, names))) == len(names) > 100
    assert title("CMS_WPWM_7TEV_MUON_ASY") == "CMS W± 7 TeV muon asymmetry"
    assert title("BCDMS_NC_NOTFIXED_D_EM-F2") == "BCDMS d F₂"
