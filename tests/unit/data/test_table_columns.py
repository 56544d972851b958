"""Headers, per cent and up/down pairs in a user's table."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from partonladder.data.table import load_table
from partonladder.errors import InputError

POINTS = ["0.1,10,0.5", "0.3,20,-0.25"]


def read(folder, header, *cells, above="", **options):
    rows = [f"{point},{row}" for point, row in zip(POINTS, cells, strict=True)]
    return read_text(folder, "\n".join([f"{above}x,q2,value,{header}", *rows]), **options)


def read_text(folder, text, **options):
    (folder / "t.csv").write_text(text, encoding="utf-8")
    return load_table("t", folder / "t.csv", **options)


@pytest.mark.parametrize(
    "unit",
    [" (%)", "(%)", " [%]", " %", "%", "_%", "/%", "_pct", " Percent", " (in %)", " (per cent)"]
    + ["\N{NO-BREAK SPACE}(%)", " (rel %)", "（％）", ""],
)
def test_per_cent_is_taken_of_the_value(tmp_path, unit):
    sign = "" if unit else "%"
    rows = [f"2{sign},10{sign}", f"4{sign},10{sign}"]
    table = read(tmp_path, f"stat{unit},mult_norm2{unit}", *rows, shared=["MULT_NORM2"])
    assert table.independent[:, 0] == pytest.approx([0.01, 0.01])
    assert table.shifts[:, 0] == pytest.approx([0.05, -0.025])
    assert (table.sources, table.multiplicative.tolist()) == (["mult_norm2"], [True])


def test_units_stay_with_their_names_between_spaces(tmp_path):
    table = read_text(tmp_path, "x Q2 [GeV^2] value stat (%)\n0.1 10 0.5 2\n")
    assert (table.q2[0], table.independent[0, 0]) == (10, 0.01)


@pytest.mark.parametrize("name", ["stat (68% CL)", "stat_perception"])
def test_a_label_is_not_a_unit(tmp_path, name):
    assert read(tmp_path, name, "0.02", "0.04").independent[:, 0].tolist() == [0.02, 0.04]


@given(
    sides=st.sampled_from(
        [("_up", "_down"), ("Up", "Down"), (" +", " -"), ("+", "\N{MINUS SIGN}"), ("_hi", "_lo")]
        + [(" (+)", " (-)"), ("_plus", "_minus"), (" up (%)", " dn (%)"), ("_upper", "_lower")]
    ),
    sizes=st.lists(st.floats(0.01, 0.1), min_size=4, max_size=4),
    swapped=st.booleans(),
)
def test_two_sides_make_one_source(tmp_path_factory, sides, sizes, swapped):
    a, b, c, d = sizes
    names = [f"{kind}{side}" for kind in ("uncorr_a", "add_scale") for side in sides]
    rows = [[a, -b, c, -d], [a, b, -c, d]]
    order = slice(None, None, -1 if swapped else 1)
    cells = [",".join(map(str, row[order])) for row in rows]
    folder = tmp_path_factory.mktemp("sides")
    table = read(folder, ",".join(names[order]), *cells, shared=names[2:])
    unit = np.array([0.005, -0.0025]) if "%" in sides[0] else np.ones(2)
    assert table.sources == ["add_scale"]
    assert table.independent[:, 0] == pytest.approx(np.abs(unit) * (a + b) / 2)
    assert table.shifts[:, 0] == pytest.approx(unit * [1, -1] * (c + d) / 2)


def test_two_samples_are_not_two_sides(tmp_path):
    table = read(tmp_path, "stat,mult_setup_high,mult_setup_low", "0.1,0.02,0", "0.1,0,0.03")
    assert table.shifts.tolist() == [[0.02, 0], [0, 0.03]]


@pytest.mark.parametrize(
    ("header", "row", "message"),
    [
        ("stat,add_a_up,add_a_down", "1,1,1", "add_a_up and add_a_down are the two sides of one"),
        ("stat,stat_up,stat_down", "1,1,1", "which stat gives again"),
        ("stat,stat (%)", "1,1", "stat appears twice"),
        ("stat_rel", "1", "unit of the column stat_rel is unclear"),
        ("uncorr_sys_1%", "1", "is unclear"),
        ("stat (10^-3)", "1", "is unclear"),
        ("stat,,add_a", "1,2,3", "column 5 has numbers but an empty header"),
        ("stat,", "1,2", "5 entries, but 4 columns"),
        ("stat,#add_a", "1,2", "#add_a has no meaning"),
        ("stat,add_a,add_b,add_total", "1,3,4,6", "'add_total' would count the others twice"),
        ("stat,add_a,uncorr_tot", "3,4,5", "'uncorr_tot' would count the others twice"),
        ("stat,uncorr_total", "3,5", "twice, such as 'stat'"),
        ("stat", "1e200", "too large"),
    ],
)
def test_an_ambiguous_column_is_refused(tmp_path, header, row, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, header, row, row)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,q2,value,stat\n0.1,5,1,2%\n0.2,5,1,0.02", "line 3: stat is '0.02', but other rows"),
        ("x,q2,value,stat\n0.1,5,1%,2", "line 2: value is '1%'"),
        ("#x,q2,value,stat\n#x,value,q2,stat\n0.1,5,1,2", "commented out, and could be line 1 or"),
        ("0.1,5,1,2\nx,q2,value,stat\n0.2,5,1,2", "line 1: a row of numbers lies above"),
        (",,,\n0.1,5,1,2", "no header row"),
        ("Each value of x and Q2\n0.1 5 1 2 3 4", "no header row"),
        ("x,q2,value,stat\n0.1,5,?,2\nx,q2,value,stat\n0.1,5,1,2", r"line 2: value is '\?'"),
    ],
)
def test_an_ambiguous_header_or_cell_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_text(tmp_path, text)


@given(
    titles=st.lists(
        st.sampled_from(
            ["Measured value in bins of x and Q2", "value x Q2", "Q2, x, value", "2026 1 5", ""]
            + ["# x,value,q2,stat", "value;q2;x;stat", "# value of x, Q2", "Table 3"]
        ),
        max_size=4,
    ),
    below=st.sampled_from(["", "# q2,x,value,stat\n", "# x q2 value\n"]),
    separator=st.sampled_from(",; \t"),
)
def test_no_title_or_comment_is_taken_for_the_header(tmp_path_factory, titles, below, separator):
    header, row = (line.replace(",", separator) for line in ("x,q2,value,stat", "0.1,0.7,0.5,0.02"))
    table = read_text(tmp_path_factory.mktemp("title"), "\n".join([*titles, header, below + row]))
    assert (table.x[0], table.q2[0], table.value[0]) == (0.1, 0.7, 0.5)


def test_pasted_names_match_in_the_file_and_the_config(tmp_path):
    header = "\N{ZERO WIDTH SPACE}STAT\N{NO-BREAK SPACE},Add\N{NO-BREAK SPACE}Lumi,Beam Energy"
    options = {
        "ignore": ["beam\N{NO-BREAK SPACE}ENERGY "],
        "shared": ["ADD_lumi\N{NO-BREAK SPACE}"],
    }
    assert read(tmp_path, header, "1,2,3", "1,2,3", **options).sources == ["add_lumi"]


def test_the_row_labels_of_pandas_are_skipped(tmp_path):
    assert read_text(tmp_path, ",x,q2,value,stat\n0,0.1,5,1,2\n1,0.2,5,1,2").x.tolist() == [
        0.1,
        0.2,
    ]


def test_a_total_of_other_errors_than_those_beside_it_is_kept(tmp_path):
    table = read(tmp_path, "stat,uncorr_total_sys,mult_norm", "3,4,1", "6,8,1")
    assert table.independent[:, 0].tolist() == [5, 10]


@pytest.mark.parametrize(
    "text",
    [
        "x q2 value stat\n0.1\t5\t1\t2",
        "x,q2,value,stat,comment\n0.1,5,1,2,runs 1 2 3 4 5 6",
        "x,q2,value,stat,comment\n0.1,5,1,2,runs;1;2",
        "x;q2;value;stat;comment\n0,1;5;1;2;runs 1,2,3",
        "x q2 value stat\n0,1 5,0 1,0 2,0",
        "x , q2 , value , stat\n0.1 , 5 , 1 , 2\n# from tables 1; 2; 3",
    ],
)
def test_words_and_decimal_commas_do_not_hide_the_separator(tmp_path, text):
    table = read_text(tmp_path, text)
    assert (table.x[0], table.q2[0], table.value[0], table.independent[0, 0]) == (0.1, 5, 1, 2)
