"""The user's own hadronic data, against PineAPPL's convolution and nnpdf-data's own datasets."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from grids import convolve, fk_table, make_grid, save, toy_alpha_s, toy_evolution
from partonladder.config import parse_config
from partonladder.data.covariance import Covariance
from partonladder.data.load import load_datasets
from partonladder.errors import InputError
from partonladder.provenance.plan import Plan
from partonladder.provenance.preflight import check_files
from partonladder.theory.build import build_theory
from partonladder.theory.operator import HARD_PIDS
from partonladder.theory.review import review
from toys import benchmark_pdf, reference

BINS = 4  # each 0.5 wide, from 0
ROWS = pd.DataFrame({"y_low": np.arange(BINS) / 2, "y_high": np.arange(1, BINS + 1) / 2})
ROWS = ROWS.assign(mass=9.0, sqrt_s=200.0, value=[4.0, 3, 2, 1], stat=0.1)


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    """Two hadronic FK tables, and what PineAPPL predicts from their grids."""

    def xf(pid, x, q2):
        if pid not in HARD_PIDS:
            return 0.0
        return float(toy_evolution(q2)[HARD_PIDS.index(pid)] @ benchmark_pdf(np.array(x)))

    folder = tmp_path_factory.mktemp("tables")
    grids = [make_grid(BINS, seed) for seed in (0, 1)]
    paths = [str(save(fk_table(g), str(i), folder=folder)) for i, g in enumerate(grids)]
    return paths, [convolve(grid, xf, toy_alpha_s) for grid in grids]


def config_of(*entries, **changes):
    models = [{"form": "herapdf"}]
    return parse_config(
        {"datasets": list(entries), "models": models, "t0": {"form": "none"}} | changes
    )


def predicted(config):
    datasets = load_datasets(config)
    review(config, datasets)
    theory = build_theory(config, datasets)
    return datasets, theory.predict(benchmark_pdf(theory.x))


def own(rows, **keys):
    rows.to_csv("w.csv", index=False)
    return config_of({"name": "W", "table": "w.csv", "cfac": []} | keys)


@pytest.mark.parametrize(
    ("operation", "count", "formula"),
    [
        ("none", 1, lambda a, b: a),
        ("add", 2, lambda a, b: a + b),
        ("ratio", 2, lambda a, b: a / b),
        ("Asymmetry", 2, lambda a, b: (a - b) / (a + b)),
        ("normalised", 1, lambda a, b: a / (0.5 * a.sum())),
    ],
)
def test_each_operation_is_its_formula_with_factors_on_the_grid(
    here, tables, operation, count, formula
):
    (first, second), (a, b) = tables
    factors = np.array([1.1, 1.2, 1.3, 1.25])
    np.savetxt("k.dat", factors)
    grids = [{"file": first, "cfac": "k.dat", "scale": 10}, second][:count]
    # The last bin is cut, but still counts in a normalisation.
    config = own(ROWS.assign(use=[1, 1, 1, 0]), grid=grids, operation=operation)
    (dataset,), found = predicted(config)
    assert found == pytest.approx(formula(10 * factors * a, b)[:3], rel=2e-3)
    assert dataset.x == pytest.approx(9 / 200 * np.exp(-np.array([0.25, 0.75, 1.25])))


def test_grids_follow_one_another_and_a_bins_middle_will_do(here, tables):
    paths, values = tables
    middles = ROWS.drop(columns=["y_low", "y_high", "mass"]).assign(Y=ROWS.y_low + 0.2)
    rows = pd.concat([middles, middles.assign(value=middles.value + 1)])
    assert predicted(own(rows, grid=paths, mass=9))[1] == pytest.approx(np.ravel(values), rel=2e-3)


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (ROWS[:3], "4 bins, but dataset W has 3 points"),
        (ROWS[::-1], "Bin 1 has the limits 0 to 0.5, but point 1 has y 1.5 to 2; 4 of 4 differ"),
        (ROWS.assign(y_high=[0.5, 1, 1.5, 1.9]), "Bin 4 .* 1 of 4 differ"),
        (ROWS.drop(columns=["y_low", "y_high"]), "its bins are not those of dataset W"),
        (ROWS.drop(columns="y_high"), "needs both y_low and y_high"),
        (ROWS.drop(columns="sqrt_s"), "w.csv does not give sqrt_s"),
        (ROWS.assign(sqrt_s=7), "line 2: the mass and pt must lie between 0 and sqrt_s"),
        (ROWS.assign(use=2), "line 2: use must be 0 or 1"),
        (ROWS.assign(eta=1.0), "the column eta has no meaning. Name a bin y"),
    ],
)
def test_other_bins_are_refused_before_any_job(here, tables, rows, words):
    with pytest.raises(InputError, match=words):
        check_files(Plan(own(rows, grid=tables[0][0])))


def test_a_label_says_which_variable_an_axis_is(here):
    grid = make_grid(BINS)
    grid.set_metadata("x1_label", "ptll")
    path = str(save(grid, "pt"))
    with pytest.raises(
        InputError, match="They are in ptll, from 0 to 0.5, but the data give no pt"
    ):
        check_files(Plan(own(ROWS, grid=path)))
    check_files(Plan(own(ROWS, grid={"file": path, "check_bins": False})))
    with pytest.raises(InputError, match="stops at NLO in a fit at NNLO. Give it its C-factors"):
        check_files(Plan(own(ROWS, grid=path, cfac=None)))


def test_a_grid_and_its_factors_are_in_the_key_and_their_paths_are_not(here, tables):
    def key(path, factor):
        np.savetxt("k.dat", np.full(BINS, factor))
        return Plan(own(ROWS, grid={"file": path, "cfac": "k.dat"})).keys["theory"]

    first, second = tables[0]
    Path("copy").write_bytes(Path(first).read_bytes())
    assert key(first, 1.1) == key("copy", 1.1)
    assert len({key(first, 1.1), key(first, 1.2), key(second, 1.1)}) == 3


def test_hepdata_gives_what_the_table_gives(here, tables):
    bins = [{"low": row.y_low, "high": row.y_high} for row in ROWS.itertuples()]
    values = [{"value": v, "errors": [{"label": "stat", "symerror": 0.1}]} for v in ROWS.value]
    table = {
        "independent_variables": [{"header": {"name": "ABS(ETARAP(MU))"}, "values": bins}],
        "dependent_variables": [
            {
                "header": {"name": "D(SIG)/DETARAP", "units": "PB"},
                "qualifiers": [
                    {"name": "SQRT(S)", "value": 0.2, "units": "TeV"},
                    {"name": "PT(MU)", "value": "> 25", "units": "GeV"},
                ],
                "values": values,
            }
        ],
    }
    Path("w.yaml").write_text(yaml.safe_dump(table))
    grid = tables[0][0]
    (ours,), expected = predicted(own(ROWS, grid=grid))
    (theirs,), found = predicted(
        config_of({"hepdata": "w.yaml", "grid": grid, "mass": 9, "cfac": []})
    )
    assert list(found) == list(expected)
    for field in ("value", "x", "q2", "sqrt_s", "independent"):
        assert getattr(theirs, field) == pytest.approx(getattr(ours, field))


def test_a_dataset_of_nnpdf_data_gives_the_same_as_a_table_with_its_grids(here):
    folder = reference("tables")
    named = {"nnpdf": "CMS_WPWM_7TEV_ELECTRON_ASY"}
    (dataset,) = load_datasets(config_of(named))
    rows = pd.DataFrame({"y": dataset.rapidity, "value": dataset.value})
    rows = rows.assign(stat=np.linalg.norm(dataset.independent, axis=1))
    rows = rows.assign(**{f"add_{i}": shifts for i, shifts in enumerate(dataset.shifts.T)})
    rows.to_csv("w.csv", index=False)
    stems = [f"CMSWEASY840PB-CMS-PAS-SMP-12-001-{w}" for w in ("Wplus_eta4", "Wminus_eta3")]
    grids = [
        {
            "file": f"{folder}/grids/{stem}.pineappl.lz4",
            "cfac": f"{folder}/cfactor/CF_QCD_{stem}.dat",
        }
        for stem in stems
    ]
    mine = {"table": "w.csv", "grid": grids, "operation": "asymmetry", "mass": 80.4, "sqrt_s": 7000}
    both, found = predicted(config_of(named, mine, theory={"tables": str(folder)}))
    by_name, by_table = np.split(found, 2)
    assert by_table == pytest.approx(by_name, rel=1e-12)
    chi2 = [(Covariance([each]).whiten(by_name - each.value) ** 2).sum() for each in both]
    assert chi2[1] == pytest.approx(chi2[0])
