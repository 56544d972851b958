"""HEPData's CSV and YAML tables, against nnpdf-data and against each other."""

import cProfile
import pstats
from contextlib import nullcontext, suppress
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from partonladder.config import parse_config
from partonladder.data.covariance import Covariance
from partonladder.data.hepdata.load import load_hepdata
from partonladder.data.load import check_data_files, load_datasets
from partonladder.data.nnpdf import load_nnpdf
from partonladder.errors import InputError
from partonladder.provenance.plan import Plan
from partonladder.theory.build import check_providers
from partonladder.theory.checks import _check_observable
from partonladder.theory.reactions import REACTIONS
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
    config = config_of(*texts, **keys)
    check_providers(config)
    return load_datasets(config)[0]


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
    ratio = {"hepdata": files, "observable": "f2_deuteron_over_proton"}
    ours = read(**ratio, errors={"sys": "mult"})
    for field in ("x", "q2", "value", "independent", "shifts", "multiplicative"):
        np.testing.assert_allclose(getattr(ours, field), getattr(theirs, field), rtol=1e-12)
    t0 = np.ones(len(ours))
    assert Covariance([ours], t0).log_det == pytest.approx(Covariance([theirs], t0).log_det)
    uncorrelated = read(**ratio, errors={"sys": "uncorr"})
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
    assert read(two, qualifiers={"re": "mu d *"}, observable="f2_deuteron").x.tolist() == [0.5, 0.5]
    assert len(read(two.replace("MU D", "E P"), qualifiers={"RE": "*"})) == 4
    with pytest.raises(InputError, match="MU D --> MU X does not have the target of f2_proton"):
        read(two, qualifiers={"RE": "*"})
    with_fl = CSV + CSV[CSV.index("#: RE") :].replace("F2", "FL").replace("0.3,", "0.04,")
    with pytest.raises(InputError, match="several quantities: F2, FL"):
        read(with_fl)
    assert read(with_fl, columns={"value": "fl"}, observable="fl_proton").value[0] == 0.04


def test_y_comes_from_the_energy_only_on_request(here):
    with pytest.raises(InputError, match="line 9: photon_exchange_proton needs a y"):
        check_providers(config_of(CSV.replace("F2", "SIG"), observable="photon_exchange_proton"))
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
        ("#: X,0.25\n", "#: X,0.25\n#: X,0.35\n", {}, "X is both 0.25 and 0.35"),
        ("#: X,", "#: 100*X,", {"columns": {"x": "100*X"}}, "a unit that x cannot be read in"),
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
        (CSV, "dependent_variables: [", {}, "0.csv, line [12]"),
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


def in_format(form, errors, name="F2", qualifiers=(), columns=None, values=(0.4, 0.2)):
    """Two rows. `errors` has a size, or two sides, for each label."""
    columns = columns or {"X": [0.1, 0.3], "Q**2": [10, 20], "Y": [0.5, 0.5]}
    sides = {
        key: size if isinstance(size, tuple) else (size, -size) for key, size in errors.items()
    }
    if form == "yaml":
        listed = [{"label": k, "asymerror": {"plus": a, "minus": b}} for k, (a, b) in sides.items()]
        coordinates = {key: [{"value": each} for each in column] for key, column in columns.items()}
        whole = table(coordinates, (name, {}, [{"value": v, "errors": listed} for v in values]))
        stated = [{"name": key, "value": value} for key, value in qualifiers]
        whole["dependent_variables"][0]["qualifiers"] = stated
        return whole
    header = [*columns, name, *(f"{label} {sign}" for label in sides for sign in "+-")]
    rows = zip(*columns.values(), values, strict=True)
    lines = [f"#: {key},{value}" for key, value in qualifiers] + ['"' + '","'.join(header) + '"']
    lines += [",".join(map(str, (*row, *chain(*sides.values())))) for row in rows]
    return "\n".join(lines)


@pytest.fixture(params=["csv", "yaml"])
def written(request, here):
    return partial(in_format, request.param)


STAT = {"stat": 0.012}


@pytest.mark.parametrize(
    ("name", "reaction", "observables"),
    [
        ("F2", "MUON P --> MUON X", "f2_proton"),
        ("F2(R=R(QCD))", "MU+ DEUT --> MU+ X", "f2_deuteron"),
        ("F2(R=0)", "MU NUCLEON --> MU X", "f2_deuteron"),
        ("$F_{2}^{p}(x,Q^2)$", "", "f2_proton"),
        ("F₂", r"$e^\pm\,d \to e^\pm X$", "f2_deuteron"),
        ("F2(Q=DEUT)/F2(Q=P)", "MUON P --> MUON X", "f2_deuteron_over_proton"),
        (r"$\frac{F_2^d}{F_2^p}$", "", "f2_deuteron_over_proton"),
        ("SIG(NAME=REDUCED CROSS SECTION)", "E+ P --> NEUTRINO X", "cc_positron"),
        ("$F_L$", "E P --> E X", "fl_proton"),
        ("SIG(C=REDUCED)", "E- P --> E- X", "nc_electron photon_exchange_proton"),
        (r"$\sigma_{r,\rm NC}^{+}$", "", "nc_positron photon_exchange_proton"),
        (r"$\tilde{\sigma}_{CC}$", r"$e^+p \rightarrow \bar{\nu}_e X$", "cc_positron"),
        ("Reduced cross-section", "E- P --> NUE X", "cc_electron"),
        (r"$\sigma_{red}^{c\bar{c}}$", "E P --> E X", "reduced_charm"),
        ("SIG", "E P --> E BOTTOM BOTTOMBAR X", "reduced_bottom"),
        ("(1/E)*D2(SIG)/DX/DY [10**-38 CM**2/GEV]", "NUMU PB --> MU- X", "neutrino_lead"),
        ("SIG", "NUMUBAR NUCLEON --> MU+ X", "antineutrino_lead"),
        *[(name, "MU P --> MU X", "") for name in ("R", "XF3", "G1", "SIG(L)/SIG(T)", "F2N/F2P")],
        *[(name, "", "") for name in ("F2P/F2D", "F2P-F2D", "F2(C=CHARM)", "D(SIG)/DQ**2")],
        *[
            (name, "", "")
            for name in ("F2(Q=N)", "D(F2)/DLN(Q**2)", "D2(SIG)/DX/DQ**2 [PB/GEV**2]")
        ],
        *[
            ("F2", reaction, "")
            for reaction in ("MU FE --> MU X", "MU C --> MU X", "E P --> E P X")
        ],
        ("F2", "NUMU DEUT --> MU- X", ""),
        ("SIG", "P P --> MU+ MU- X", ""),
        ("SIG", "NUMU FE --> MU- X", ""),
        ("F2P", "MU DEUT --> MU X", ""),
    ],
)
def test_a_table_is_only_the_observable_that_it_says_it_is(written, name, reaction, observables):
    text = written(STAT, name, [("RE", reaction)] if reaction else [])
    (entry,) = config_of(text, errors={}).datasets
    accepted = set()
    for observable in REACTIONS:
        with suppress(InputError):
            _check_observable(entry.model_copy(update={"observable": observable}))
            accepted.add(observable)
    assert accepted == set(observables.split())


def test_naming_a_quantity_confirms_an_unknown_one_but_not_another(written):
    with pytest.raises(InputError, match="does not say that Result is f2_proton"):
        read(written(STAT, "Result"), errors={})
    assert len(read(written(STAT, "Result"), errors={}, columns={"value": "Result"})) == 2
    for name, message in (
        ("R", "quantity"),
        (r"$F_2^{\gamma Z}$", "quantity"),
        ("F2 [PB]", "unit"),
    ):
        with pytest.raises(InputError, match=f"the {message} of|has a {message}"):
            read(written(STAT, name), errors={}, columns={"value": "*"})


@pytest.mark.parametrize(
    "stated", ["keyword reactions: MU- DEUT --> MU- X | MU+ DEUT --> MU+ X", "TARGET,Deuterium"]
)
def test_the_keywords_and_a_target_qualifier_count_too(here, stated):
    text = CSV.replace("RE,MU P --> MU X", stated)
    assert len(read(text, observable="f2_deuteron")) == 2
    with pytest.raises(InputError, match="does not have the target of f2_proton"):
        read(text)


@pytest.mark.parametrize(
    "name",
    [r"$F_2 \times 100$", "100 F2", "F2 (x10^-3)", "F2 [10**-2]", "F2/1000", "2**i*F2", "F2 [%]"]
    + [r"$10^{3}\cdot F_2$", "F2×1e3", "0.5*F2"],
)
def test_a_scaled_quantity_is_refused_even_if_it_is_named(written, name):
    with pytest.raises(InputError, match="is scaled"):
        read(written(STAT, name), errors={}, columns={"value": "*"})


def test_a_scale_is_found_in_a_qualifier_or_in_the_values(written):
    for text in (written(STAT, qualifiers=[("SCALE", 100)]), written(STAT, values=(40, 20))):
        with pytest.raises(InputError, match="is scaled"):
            read(text, errors={})
    assert len(read(written(STAT, qualifiers=[("SCALE", 1.0)]), errors={})) == 2


def test_a_qualifier_that_comes_twice_keeps_both_values(written):
    def block(target, values):
        reactions = [("RE", f"MU {target} --> MU X"), ("RE", "MU+")]
        return written(STAT, qualifiers=reactions, values=values)

    both = block("P", (0.4, 0.2)), block("DEUT", (0.3, 0.1))
    one_file = "\n\n".join(both) if isinstance(both[0], str) else both[0]
    if one_file is both[0]:
        one_file["dependent_variables"] += both[1]["dependent_variables"]
    for qualifiers in ({}, {"RE": "MU+"}):
        with pytest.raises(InputError, match="has points with RE = MU P --> MU X"):
            read(one_file, errors={}, qualifiers=qualifiers)
    for choice in ("MU P *", "MU P --> MU X", "MU P --> MU X | MU+"):
        assert read(one_file, errors={}, qualifiers={"RE": choice}).value.tolist() == [0.4, 0.2]


@pytest.mark.parametrize(
    ("label", "size", "shifts"),
    [
        *[(f"norm{unit}", 0.3, [0.0012, 0.0006]) for unit in (" (%)", " [%]", r" (\%)", " in pct")],
        ("norm (%)", ("0.3%", "-0.3%"), [0.0012, 0.0006]),
        ("sys,There is a 3 PCT normalization error", ("3%", "-3%"), [0.012, 0.006]),
        ("sys,3% normalization", 3, [0.012, 0.006]),
        ("sys,3% normalization", 0.009, [0.009, 0.009]),
        ("sys (68% CL)", 0.3, [0.3, 0.3]),
        ("sys,relative normalization", 0.01, [0.01, 0.01]),
        ("sys", (0.004, 0.001), [0.0015, 0.0015]),
        ("sys", (-0.001, -0.004), [0.0015, 0.0015]),
        ("sys", (0.004, 0.004), [0.004, 0.004]),
    ],
)
def test_an_errors_label_and_sides_give_its_shift(written, label, size, shifts):
    config = config_of(written({"stat (%)": 2, label: size}), errors={"*": "add"})
    (dataset,) = load_datasets(config)
    assert dataset.independent[:, 0] == pytest.approx([0.008, 0.004])
    assert dataset.shifts[:, 0] == pytest.approx(shifts)
    assert ("the same way" in str(review(config, [dataset]))) == (shifts[0] == 0.0015)


@pytest.mark.parametrize("label", ["sys (rel)", "sys [10**-3]", "sys,3% normalization"])
def test_an_error_in_another_unit_is_refused(written, label):
    with pytest.raises(InputError, match="unit of the error .* is unclear"):
        read(written(STAT | {label: 0.5}), errors={"*": "add"})


PARTS = {"sys,energy": 0.003, "sys,lumi": 0.004}


@pytest.mark.parametrize(
    ("total", "size"),
    [("sys,total", 0.005), ("Total systematic", 0.007), ("sys", 0.005), ("error", 0.013)]
    + [
        (r"$\delta_{\rm tot}$", 0.02),
        ("totnoproc", 0.0125),
        ("stat+sys", 0.013),
        ("syst_tot", 0.006),
    ],
)
def test_a_total_cannot_stand_beside_its_parts(written, total, size):
    text = written(STAT | PARTS | {total: size})
    for errors in ({"*": "add"}, {"*": "add", total: "uncorr"}):
        with pytest.raises(InputError, match="would count the others twice"):
            read(text, errors=errors)
    assert len(read(text, errors={"*": "add", total: "ignore"}).sources) == 2


def test_a_total_can_stand_beside_what_it_does_not_hold(written):
    kinds = {"sys,total": "uncorr", "sys,lumi": "mult", "sys,energy": "ignore"}
    with pytest.raises(InputError, match="twice, such as 'sys,lumi'"):
        read(written(STAT | PARTS | {"sys,total": 0.005}), errors=kinds)
    assert len(read(written(STAT | PARTS | {"sys,total": 0.009}), errors=kinds).sources) == 1
    for other in ("sys", "sys,total uncorrelated"):
        assert len(read(written(STAT | PARTS | {other: 0.009}), errors={"*": "add"}).sources) == 3


def test_the_energy_gives_any_one_of_x_q2_and_y(written):
    beam = 100
    x, y = np.array([0.2, 0.4]), np.array([0.3, 0.5])
    whole = {"X": x.tolist(), "Q**2": (2 * 0.938 * beam * x * y).tolist(), "Y": y.tolist()}
    energy = [("SQRT(S)", (0.938**2 + 2 * 0.938 * beam) ** 0.5)]
    for absent in whole:
        columns = {name: column for name, column in whole.items() if name != absent}
        text = written(STAT, "SIG", energy, columns)
        found = read(text, errors={}, observable="neutrino_lead", columns={"sqrt_s": "SQRT(S)"})
        np.testing.assert_allclose([found.x, found.q2, found.y], list(whole.values()))
        with pytest.raises(InputError, match="sqrt_s"):
            read(text, errors={}, observable="neutrino_lead")


@pytest.mark.parametrize("cut", ["0.01 TO 0.9", "< 0.9"])
def test_a_cut_on_y_is_not_the_y_of_each_point(written, cut):
    text = written(STAT, "F2", [("Y", cut)], {"X": [0.1, 0.3], "Q**2": [10, 20]})
    assert np.isnan(read(text, errors={}).y).all()


@pytest.mark.parametrize(
    ("kind", "ours", "theirs", "alone"),
    [
        ("mult", ["lumi"], ["mult_norm"], "mult_lumi"),
        ("add", ["norm"], ["mult_norm"], "add_norm"),
        ("mult", ["norm"], [], "mult_norm"),
        ("mult", [], ["mult_norm"], "mult_norm"),
        ("mult", ["norm", "lumi"], ["mult_norm"], "mult_lumi"),
        ("mult", ["*m*"], ["mult_norm"], None),
    ],
)
def test_a_shared_source_needs_a_partner(here, kind, ours, theirs, alone):
    (here / "t.csv").write_text("x,q2,value,stat,mult_norm\n0.1,9,0.4,0.01,0.02\n")
    other = {"table": "t.csv", "observable": "f2_proton", "shared": theirs}
    text = in_format("csv", STAT | {"norm": 0.01, "lumi": 0.02})
    config = config_of(text, others=[other], errors={"*": kind}, shared=ours)
    for load in (check_data_files, load_datasets):
        refusal = pytest.raises(InputError, match=f"`shared` names {alone}, which no other")
        with refusal if alone else nullcontext():
            load(config)


def test_the_work_grows_in_proportion_to_the_errors(here):
    def calls(count):
        text = in_format("csv", STAT | {f"sys,{i}": 0.001 * i for i in range(count)})
        config = config_of(text, errors={"*": "add"})
        with cProfile.Profile() as profile:
            load_hepdata(config.datasets[0])
        return pstats.Stats(profile).total_calls

    assert calls(400) < 5 * calls(100)


def test_aliases_cannot_pass_the_limits(here):
    point = entry(0.3, *[{"label": "sys", "symerror": 1}] * 300)
    with pytest.raises(InputError, match="0.yaml, line .*limit of 2,000,000 values"):
        read(table({}, *[("F2", {}, [point] * 300)] * 300))
