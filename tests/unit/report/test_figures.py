"""The figures, on made-up tables. tests/workflow/test_quick.py draws them from a real run."""

import matplotlib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure

import made_up
from legibility import faults
from partonladder import figures
from partonladder.errors import InputError
from partonladder.report.bins import binned
from partonladder.report.curves import Curves
from partonladder.report.exhibits import figure_of
from partonladder.report.gaps import gap_axis
from partonladder.report.stacking import spread, stacked
from toys import dataset

DATASETS = [made_up.fixed_target(), made_up.collider(), made_up.w_and_z(), made_up.total()]
HOSTILE = r"_$\nothing{ $ and a very long name for a model"
MODELS = ["a", HOSTILE]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return made_up.made_up(tmp_path_factory.mktemp("run"), MODELS, DATASETS)


def bins_of(points):
    return binned(made_up.prediction_tables([points], ["a"])[0])


def line(ax, label):
    (found,) = [each for each in ax.lines if each.get_label() == label]
    return found.get_xydata().T


def test_the_check_finds_each_fault():
    ax = Figure(figsize=(5, 3)).subplots()
    ax.plot([0, 1], [0, 2])
    ax.set_ylim(0, 1)
    ax.text(0.5, 0.5, "one", size=6)
    ax.text(0.5, 0.5, "two")
    ax.text(1.15, 0.5, "beyond the edge")
    found = {"wider than a column", "small: one", "one overlaps two", "cut off: beyond the edge"}
    assert set(faults(ax.figure)) == found | {"clipped: "}


@pytest.mark.parametrize(
    "draw",
    [
        lambda run: figures.data(run, "NC", bins=slice(4, None)),
        lambda run: figures.totals(run, ["top pairs"]),
        lambda run: figures.pdfs(run, ratio=True, flavours=["g", "uv", "dv"]),
        figures.kinematics,
        figures.ladder,
        figures.foreign_coverage,
    ],
)
def test_it_is_legible_in_one_column_and_names_stay_text(run, draw):
    settings = dict(matplotlib.rcParams)
    assert faults(figure_of(draw(run))) == []
    assert dict(matplotlib.rcParams) == settings


def test_each_bin_of_f2_is_the_data_times_the_factor_in_its_label(run):
    values, ratios = figures.data(run, "F2")
    labels = [text.get_text() for text in values.texts]
    assert labels.pop() == "x"
    q2, drawn = line(values, "data").reshape(2, 5, 6)
    f2 = DATASETS[0]
    for label, own_q2, own in zip(labels, q2, drawn, strict=True):
        x, _, factor = label.rstrip(")").partition(" (×")
        assert own_q2 == pytest.approx(f2.q2[f2.x == float(x)])
        assert own / int(factor or 1) == pytest.approx(f2.value[f2.x == float(x)])
    assert any("×" in label for label in labels)
    # The data lie 2% above the theory. A strip's half-height is its tick's label.
    reach = np.array([float(tick.get_text().strip("±%")) for tick in ratios.get_yticklabels()])
    above = line(ratios, "data")[1].reshape(5, 6) - ratios.get_yticks()[:, None]
    assert 2 * above * reach[:, None] == pytest.approx(2)


def test_a_hadronic_point_lies_at_the_x_of_both_its_partons(run):
    ax = figures.kinematics(run)
    x, q2 = ax.lines[2].get_xydata().T.reshape(2, 2, -1)
    assert x.prod(axis=0) * 7000**2 == pytest.approx(q2[0])
    assert np.log(x[1] / x[0]) / 2 == pytest.approx(DATASETS[2].rapidity)


def test_a_wider_covariance_is_charged_to_the_fit_and_not_to_the_occam_term(run, here):
    ladder = run.table("ladder").assign(log_l_max=[-350, -340], log_g=[0, -13], delta_log_z=[0, -4])
    by_model, _ = figures.ladder(made_up.made_up(here, MODELS, DATASETS, ladder=ladder))
    assert [bar.get_width() for bar in by_model.patches] == [0, -3, 0, -1]


def test_a_pdf_is_its_table_and_goes_into_the_callers_axes(run):
    ax = Figure().subplots()
    assert figures.pdf(run, "g", xscale="linear", ax=ax) is ax
    x, median = line(ax, "average")
    assert median == pytest.approx(x**-0.1 * (1 - x) ** 3)
    assert (ax.get_xscale(), ax.get_xlim()[1], x[-1]) == ("linear", 1, 0.9)
    assert ax.get_ylabel() == "x g(x) at Q = 1.65 GeV"


def test_a_ratio_ends_where_the_band_reaches_zero(run):
    x, ratio = line(figures.pdf(run, "g", ratio=True), "a")
    assert ratio == pytest.approx(1.01)
    assert x[-1] == 0.68  # 0.05 + 4x⁴ is 1 at x = 0.698


def test_another_set_is_drawn_with_its_band(run, here):
    rows = run.rows("bands", model="a").rename(columns={"median": "value"}).assign(set="theirs")
    ax = figures.pdf(
        made_up.made_up(here, MODELS, DATASETS, comparison=rows), "u", models="average"
    )
    own = rows[rows.flavour == "u"]
    assert line(ax, "theirs")[1] == pytest.approx(own.value)
    assert ax.lines[-1].get_ydata()[-len(own) :] == pytest.approx(own.hi68)


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda run: figures.data(run, "F3"), "dataset 'F3'"),
        (lambda run: figures.data(run, "F2", bins=slice(5, 9)), "none of the 5 bins"),
        (lambda run: figures.data(run, "F2", model="b"), "model 'b'"),
        (lambda run: figures.pdf(run, "top"), "flavour 'top'"),
        (lambda run: figures.pdf(run, "g", q=10), "add 10 to bands.q"),
        (lambda run: figures.pdf(run, "g", xscale="lin"), "xscale 'lin'"),
        (lambda run: figures.flavour_ratio(run, "u/d"), "ratio 'u/d'"),
        (lambda run: figures.luminosities(run, sqrt_s=13.6), "in GeV"),
        (lambda run: figures.inclusion(run, "a"), "no parameters"),
        (figures.theories, "have one theory"),
        (lambda run: figures.theory_parameter(run, "alpha_s"), "no ranked model samples"),
        (lambda run: figures.theory_parameter(run, "mass"), "theory 'mass'"),
    ],
)
def test_a_wrong_request_is_named(run, draw, message):
    with pytest.raises(InputError, match=message):
        draw(run)


SCATTERED_X = np.repeat([0.1, 0.3], 25) * np.linspace(0.97, 1.03, 50)
JET_RAPIDITY, JET_PT = made_up.crossed([0.25, 0.75], np.geomspace(100, 2000, 20))


@pytest.mark.parametrize(
    ("points", "along", "labels"),
    [
        (DATASETS[0], "q2", ["0.07", "0.1", "0.25", "0.45", "0.75"]),
        (DATASETS[2], "rapidity", ["80.4 no. 1", "80.4 no. 2", "91.2"]),
        (dataset([0.1, 0.2, 0.3], [10] * 3), "x", ["10"]),
        (dataset([0.1, 0.2, 0.3], [5, 9, 14]), "x", ["5–14"]),
        (dataset(SCATTERED_X, 10 + np.arange(50)), "q2", ["0.097–0.0999", "0.3–0.309"]),
        (made_up.hadronic("jets", JET_PT, JET_RAPIDITY, 1.0), "q", ["0.25", "0.75"]),
    ],
)
def test_the_bins_are_those_of_the_experiment(points, along, labels):
    found = bins_of(points)
    assert (found.along, [own.label for own in found.bins]) == (along, labels)


@given(
    st.lists(
        st.tuples(st.floats(1e-5, 0.9), st.floats(2, 1e4), st.floats(0.01, 5) | st.just(-1.0)),
        min_size=1,
        max_size=60,
    )
)
def test_every_point_is_in_one_bin_and_stays_finite_when_stacked(rows):
    x, q2, value = np.array(rows).T
    bins = bins_of(dataset(x, q2, value=value)).bins
    assert sorted(np.concatenate([own.heights.value for own in bins])) == sorted(value)
    stack = stacked(bins)
    assert all(np.isfinite(stack.moved(i, own.heights)).all() for i, own in enumerate(bins))


@given(st.lists(st.floats(0, 1), min_size=1, max_size=20))
def test_labels_keep_apart_and_within_the_panel(places):
    moved = spread(np.sort(places), least=0.04)
    assert (np.diff([-0.02, *moved, 1.02]) > 0.04 - 1e-9).all()


@pytest.mark.parametrize("lowest", [-0.5, -19, -70, -150, -1500])
def test_an_axis_of_gaps_is_linear_unless_its_ticks_show_otherwise(lowest):
    ax = Figure().subplots()
    gap_axis(ax, "x", np.array([0, lowest]))
    ticks = [tick for tick in ax.get_xticks() if ax.get_xlim()[0] <= tick < -10]
    assert ax.get_xscale() == "linear" or ticks


def test_a_ratio_ends_where_another_band_runs_away():
    ours = pd.DataFrame({"x": [0.1, 0.2, 0.3], "median": 2.0, "lo68": 1.0, "hi68": 3.0})
    no_errors = ours.assign(lo68=np.nan, hi68=np.nan)
    ratio = Curves({"a": ours, "b": ours.assign(lo68=[1, 0, -60])}, {"set": no_errors}).relative()
    assert ratio.models["b"].lo68.tolist() == pytest.approx([0.5, 0, np.nan], nan_ok=True)
    assert ratio.sets["set"]["median"].tolist() == [1, 1, 1]
