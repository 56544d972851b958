"""HEPData's CSV and YAML tables, against nnpdf-data and against each other."""

from pathlib import Path

import numpy as np
import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from partonladder.config import parse_config
from partonladder.data.covariance import Covariance
from partonladder.data.load import load_datasets
from partonladder.data.nnpdf import load_nnpdf
from partonladder.errors import InputError
from partonladder.provenance.plan import Plan
from partonladder.theory.build import check_providers
from partonladder.theory.review import review
from toys import default_config, reference

CSV = """#: name: Table 1
#: description: Two lines, the second of numbers:
1.5,2.5
#: data_file: Table1.yaml
#: RE,MU P --> MU X
#: SQRT(S) [GeV],20
#: X,0.25
Q**2 [GEV**2],F2,stat +,stat -,"sys,norm +","sys,norm -"
10.0,0.3,0.01,-0.03,2.0%,-2.0%
20.0,-,0,0,0,0
40.0,0.25,0.02,-0.02,-0.004,0.002

"""
NORM = {"sys,norm": "mult"}


def config_of(*texts, others=(), **keys):
    names = []
    for index, text in enumerate(texts):
        is_csv = isinstance(text, str)
        names.append(f"{index}.csv" if is_csv else f"{index}.yaml")
        Path(names[-1]).write_text(text if is_csv else yaml.safe_dump(text))
    entry = {"name": "mine", "hepdata": names, "observable": "f2_proton", "errors": NORM} | keys
    cuts = {"q2_min": 0, "w2_min": 0}
    models = [{"form": "herapdf"}]
    return parse_config(default_config(datasets=[entry, *others], cuts=cuts, models=models))


def read(*texts, **keys):
    return load_datasets(config_of(*texts, **keys))[0]


def table(coordinates, *quantities):
    """In HEPData's YAML format. A quantity is its name, its qualifiers and its entries."""
    return {
        "independent_variables": [
            {"header": {"name": name}, "values": values} for name, values in coordinates.items()
        ],
        "dependent_variables": [
            {
                "header": {"name": name},
                "qualifiers": [{"name": key, "value": value} for key, value in qualifiers.items()],
                "values": entries,
            }
            for name, qualifiers, entries in quantities
        ],
    }


def entry(value, *errors):
    return {"value": value, "errors": [{"label": "stat", "symerror": 0.01}, *errors]}


def test_nmcs_tables_give_what_nnpdf_data_has(here):
    folder = reference("public/hepdata")
    files = [str(next(folder.glob(f"*Table_{number}.*"))) for number in (9, 10)]
    theirs = load_nnpdf("NMC_NC_NOTFIXED_EM-F2", "hepdata")
    theirs = theirs.keeping(np.isin(np.arange(len(theirs)), range(76, 108)))
    ours = read(hepdata=files, errors={"sys": "mult"})
    for field in ("x", "q2", "value", "independent", "shifts", "multiplicative"):
        np.testing.assert_allclose(getattr(ours, field), getattr(theirs, field), rtol=1e-12)
    t0 = np.ones(len(ours))
    assert Covariance([ours], t0).log_det == pytest.approx(Covariance([theirs], t0).log_det)
    uncorrelated = read(hepdata=files, errors={"sys": "uncorr"})
    assert Covariance([uncorrelated], t0).log_det != pytest.approx(Covariance([theirs], t0).log_det)


@pytest.mark.parametrize(
    "saved",
    [
        CSV,
        "\ufeff" + CSV.replace("\n", "\r\n"),
        CSV.replace("\n", ",,\n"),
        CSV.replace(",", ";").replace("sys;", "sys,").replace(".", ","),
        CSV.replace("Q**2 [GEV**2]", "$Q^{2}$ [GeV$^2$]").replace("#: X", r"#: $x_{\rm Bj}$"),
        CSV.replace(",", "\t").replace("sys\t", "sys,").replace("X\t", "X,"),
        CSV.replace("X,0.25", "X,0.25 (BIN=0.2 TO 0.4)"),
    ],
)
def test_a_qualifier_per_cent_and_two_sides_are_read_as_hepdata_defines_them(here, saved):
    dataset = read(saved)
    assert (dataset.x.tolist(), dataset.q2.tolist()) == ([0.25, 0.25], [10, 40])
    assert dataset.value.tolist() == [0.3, 0.25]
    assert dataset.independent[:, 0] == pytest.approx([0.02, 0.02])
    assert dataset.shifts[:, 0] == pytest.approx([0.006, -0.003])
    assert dataset.multiplicative.tolist() == [True]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.floats(0.01, 9), st.floats(-9, 9), st.booleans())
def test_both_formats_give_the_same(here, value, size, per_cent):
    plus, minus = (f"{side}%" if per_cent else side for side in (size, -size))
    as_csv = f"#: Q**2,7\nX,F2,stat +,stat -,sys +,sys -\n0.1,{value},0.01,-0.01,{plus},{minus}\n"
    point = entry(value, {"label": "sys", "symerror": plus})
    as_yaml = table({"X": [{"value": 0.1}]}, ("F2", {"Q**2": 7}, [point]))
    for text in (as_csv, as_yaml):
        dataset = read(text, errors={"SYS": "add"})
        assert (dataset.x[0], dataset.q2[0], dataset.value[0]) == (0.1, 7, value)
        assert dataset.shifts[0, 0] == pytest.approx(size * value / 100 if per_cent else size)


def test_a_bin_stands_for_its_middle_with_a_warning_unless_a_mean_is_given(here):
    bins = {"X": [{"low": 0.1, "high": 0.3}, {"low": 0.3, "high": 0.5, "value": 0.35}]}
    f2 = ("F2", {"Q**2": "1e1-3e1"}, [entry(0.3), entry(0.2)])
    config = config_of(table(bins, f2), errors={})
    (dataset,) = load_datasets(config)
    assert (dataset.x.tolist(), dataset.q2.tolist()) == ([0.2, 0.35], [20, 20])
    assert "2 points are predicted at the middle" in review(config, [dataset])[0]

    x = ("MEAN(NAME=X)", {}, [{"value": 0.18}, {"value": 0.36}])
    q2 = ("<Q^2>", {}, [{"value": 14}, {"value": 17}])
    config = config_of(table(bins, x, q2, f2), errors={})
    (dataset,) = load_datasets(config)
    assert (dataset.x.tolist(), dataset.q2.tolist()) == ([0.18, 0.36], [14, 17])
    assert review(config, [dataset]) == []


def test_one_label_is_one_source_across_tables_and_a_row_may_lack_it(here):
    one_sided = {"label": "sys,norm", "asymerror": {"plus": "", "minus": -0.02}}
    unnamed = [{"symerror": 0.001}, {"symerror": 0.002}]
    points = [entry(0.1, one_sided), entry(0.2, *unnamed)]
    second = table({"Q2": [{"value": 5}, {"value": 6}]}, ("F2", {"x": 0.5}, points))
    config = config_of(CSV, second, errors={"*": "add", "error_2": "ignore"})
    (dataset,) = load_datasets(config)
    assert review(config, [dataset])[0].endswith("half of that: sys,norm.")
    assert dataset.sources == ["own:add_error_1", "own:add_sys,norm"]
    assert pytest.approx(np.array([[0, 0, 0, 1], [6, -3, 10, 0]]) / 1000) == dataset.shifts.T


def test_unlike_quantities_are_merged_only_on_request(here):
    two = CSV + CSV[CSV.index("#: RE") :].replace("MU P", "MU D").replace("0.25", "0.5")
    with pytest.raises(InputError, match=r'Choose with `qualifiers: \{"RE": "MU P --> MU X"'):
        read(two)
    assert read(two, qualifiers={"re": "mu d *"}).x.tolist() == [0.5, 0.5]
    assert len(read(two, qualifiers={"RE": "*"})) == 4
    with_fl = CSV + CSV[CSV.index("#: RE") :].replace("F2", "FL").replace("0.3,", "0.04,")
    with pytest.raises(InputError, match="several quantities: F2, FL"):
        read(with_fl)
    assert read(with_fl, columns={"value": "fl"}).value[0] == 0.04


def test_y_comes_from_the_energy_only_on_request(here):
    with pytest.raises(InputError, match="line 9: photon_exchange_proton needs a y"):
        check_providers(config_of(CSV, observable="photon_exchange_proton"))
    dataset = read(CSV, columns={"sqrt_s": "sqrt(s)"})
    assert dataset.y == pytest.approx([0.1, 0.4], rel=3e-3)


def test_an_error_can_be_shared_with_a_table(here):
    (here / "t.csv").write_text("x,q2,value,stat,mult_norm\n0.1,9,0.4,0.01,0.02\n")
    other = {"table": "t.csv", "observable": "f2_proton", "shared": "mult_norm"}
    text = CSV.replace("sys,norm", "Norm")
    config = config_of(text, others=[other], errors={"norm": "mult"}, shared="norm")
    assert Covariance(load_datasets(config)).sources.shape == (3, 1)


@pytest.mark.parametrize(
    ("old", "new", "keys", "message"),
    [
        ("", "", {"errors": {}}, r'give `errors: \{"sys,norm": KIND\}`'),
        ("", "", {"errors": NORM | {"lumi": "add"}}, "unknown error in dataset mine: 'lumi'"),
        ("", "", {"errors": {"sys*": "add", "*norm": "mult"}}, "both add and mult"),
        ("", "", {"errors": NORM | {"stat": "add"}}, "line 9: the independent uncertainty is zero"),
        ("", "", {"shared": "stat"}, "`shared` lists stat"),
        ("", "", {"columns": {"value": "F3"}}, "unknown quantity in 0.csv"),
        ("", "", {"hepdata": "absent.csv"}, "absent.csv does not exist"),
        ("sys,norm", "total", {"errors": {"total": "uncorr"}}, "count the others twice"),
        ("2.0%,-2.0%", "2.0%,2.0%", {}, "line 9: both sides"),
        ("#: X,0.25\n", "", {}, "no column or qualifier of F2 is x"),
        ("X,0.25", "X,< 0.25", {}, "qualifiers of F2: X is '< 0.25'"),
        ("X,0.25", "X,25", {}, r"x = 25 is outside \(0, 1\)"),
        ("GEV**2", "MEV**2", {}, "has a unit that q2 cannot be read in"),
        ("F2", "SIG [PB]", {}, "has a unit, and none is converted"),
        ("F2", "10**3 * F2", {}, "is scaled"),
        ("0.3,", ",", {}, "line 9: the value is missing"),
        ("0.3,", "O.3,", {}, "line 9: the value is 'O.3'"),
        ("10.0,", '"1,200",', {}, "Use one decimal mark"),
        (",-0.004,0.002", "", {}, "line 11: 4 entries, but 6 columns"),
        ("stat -", "sys -", {}, "must be pairs"),
        (CSV, "<html>Not found</html>", {}, "holds no rows of numbers"),
        (CSV, "dependent_variables: [{values: []}]", {}, "not a data table of HEPData"),
        (CSV, "dependent_variables: [", {}, "0.csv, line 2"),
    ],
)
def test_what_is_unclear_is_refused_by_name(here, old, new, keys, message):
    with pytest.raises(InputError, match=message):
        read(CSV.replace(old, new), **keys)


def test_one_table_cannot_count_twice(here):
    with pytest.raises(InputError, match="one file is given twice"):
        read(CSV, CSV)
    with pytest.raises(InputError, match=r"1\.csv, line 10 repeats the point of 0\.csv, line 9"):
        read(CSV, "\n" + CSV)


def test_the_files_and_the_kinds_are_in_the_key(here):
    plan = Plan(config_of(CSV))
    assert "0.csv" in plan.inputs.files
    keys = {plan.keys["data"], Plan(config_of(CSV, errors={"sys,norm": "add"})).keys["data"]}
    assert len(keys | {Plan(config_of(CSV.replace("0.3,", "0.31,"))).keys["data"]}) == 3
