from contextlib import nullcontext

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from partonladder.config import parse_config
from partonladder.data.covariance import Covariance
from partonladder.data.dataset import MOST_POINTS, read_datasets, write_datasets
from partonladder.data.load import load_datasets
from partonladder.data.matrix import read_covariance
from partonladder.data.nnpdf import load_nnpdf
from partonladder.data.table import load_table
from partonladder.errors import InputError
from toys import dataset, default_config

CLEAN = "x,q2,value,stat,mult_norm\n0.1,10,0.41,0.01,0.02\n0.3,20.5,0.25,0.02,-0.01\n"


def read(tmp_path, text, **options):
    (tmp_path / "t.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_table("t", tmp_path / "t.csv", **options)


def test_the_default_points_match_their_reference_values():
    sets = [
        load_nnpdf(d["nnpdf"], d["variant"]).cut(3.49, 12.5) for d in default_config()["datasets"]
    ]
    assert [len(d) for d in sets] == [33, 34, 333, 248]
    assert sum(d.value.sum() for d in sets) == pytest.approx(116.28038, abs=1e-5)
    assert Covariance(sets).log_det == pytest.approx(-7338.357, abs=1e-3)


def test_a_datasets_own_cuts_replace_the_configs(here):
    rows = "".join(f"{x},{q2},0.3,0.01\n" for x, q2 in [(0.1, 3), (0.1, 6), (0.5, 9), (0.1, 20)])
    (here / "t.csv").write_text("x,q2,value,stat\n" + rows)

    def kept(cuts):
        entry = {"table": "t.csv", "observable": "f2_proton", "cuts": cuts}
        config = parse_config(default_config(datasets=[entry], cuts={"q2_min": 5}))
        return load_datasets(config)[0].q2.tolist()

    assert kept(None) == [6, 20]
    assert kept({"q2_min": 8}) == [20]
    assert kept({"q2_min": 0}) == [3, 6, 20]
    assert kept({"w2_min": 4}) == [6, 9, 20]
    with pytest.raises(InputError, match="q2min"):
        kept({"q2min": 8})


@given(st.integers(0, 1000), st.booleans())
def test_the_covariance_equals_the_textbook_matrix(seed, with_extra):
    rng = np.random.default_rng(seed)
    shifts, dense = rng.normal(0, 0.2, (7, 2)), np.eye(2) + 0.3
    kinds = np.array([True, False])
    sets = [
        dataset([0.1] * 3, 9, sources=["lumi", "a:1"], multiplicative=kinds, shifts=shifts[:3]),
        dataset(
            [0.1] * 4,
            9,
            sources=["lumi", "b:1"],
            multiplicative=kinds,
            shifts=shifts[3:],
            independent=np.tile([0.1, 0.2], (4, 1)),
        ),
        dataset([0.1] * 2, 9, covariance=dense),
    ]
    t0, extra = rng.uniform(0.5, 1.5, 9), np.full((9, 9), 0.01) * with_extra
    expected = np.diag(np.r_[[0.01] * 3, 0.01 + (0.2 * t0[3:7]) ** 2, 0, 0]) + extra
    expected[:7, :7] += np.outer(shifts[:, 0] * t0[:7], shifts[:, 0] * t0[:7])
    for rows in (slice(0, 3), slice(3, 7)):
        expected[rows, rows] += np.outer(shifts[rows, 1], shifts[rows, 1])
    expected[7:, 7:] += dense
    covariance = Covariance(sets, t0, extra if with_extra else None)
    white = covariance.whiten(np.eye(9))
    assert white.T @ white == pytest.approx(np.linalg.inv(expected), abs=1e-8)
    assert covariance.log_det == pytest.approx(np.linalg.slogdet(expected)[1])
    assert covariance.sigma == pytest.approx(np.sqrt(np.diag(expected)))
    noise = np.array([covariance.noise(rng) for _ in range(1500)])
    assert np.cov(white @ noise.T) == pytest.approx(np.eye(9), abs=0.2)  # 5.5σ, of 1350 entries


@given(
    separator=st.sampled_from([",", ";", "\t", "|", "  ", ", "]),
    comma=st.booleans(),
    ending=st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    case=st.sampled_from([str.lower, str.upper, str.title]),
    above=st.sampled_from(["", "\ufeff", "Table 3: F2, as measured\n", "# x and Q2\n\n", "# "]),
    quoted=st.booleans(),
)
def test_every_ordinary_spelling_reads_alike(
    tmp_path_factory, separator, comma, ending, case, above, quoted
):
    folder = tmp_path_factory.mktemp("spelling")
    rows = [line.split(",") for line in case(CLEAN).split()]
    if comma and (quoted or "," not in separator):
        rows = [[cell.replace(".", ",") for cell in row] for row in rows]
    text = ending.join(separator.join(f'"{c}"' if quoted else c for c in row) for row in rows)
    clean, other = read(folder, CLEAN), read(folder, above + text + ending + separator * 4)
    for key, value in vars(clean).items():
        np.testing.assert_equal(getattr(other, key), value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("0.25", ""), "line 3: value is missing"),
        (CLEAN.replace("0.3,", "#DIV/0!,"), "line 3: x is '#DIV/0!'"),
        (CLEAN.replace("0.3,", "#N/A,"), "line 3: x is '#N/A'"),
        (CLEAN.replace("0.25", "NaN"), "line 3: value is 'NaN'"),
        (CLEAN.replace("0.3,", "1.3,"), r"line 3: x is outside \(0, 1\)"),
        (CLEAN.replace("0.41", "0,41"), "line 2: 6 entries, but 5 columns"),
        (CLEAN.replace("0.01,0.02", "-0.01,0.02"), "line 2: stat is negative"),
        (CLEAN.replace("0.01,0.02", "0,0.02"), "line 2: the independent uncertainty"),
        (CLEAN.replace("mult_norm", "sys"), "the column sys has no meaning"),
        (CLEAN.replace("mult_norm", "STAT"), "stat appears twice"),
        (CLEAN.replace("q2", "q"), r"column\(s\) q2"),
        (CLEAN.replace(",", ";").replace("20.5", "1,200"), "one decimal mark"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        (f"Q² in GeV²\n{CLEAN}".encode("cp1252"), "byte 0xb2 is not UTF-8 text. Save it as"),
        pytest.param(CLEAN.replace("stat", "stat," * 5000), "limit of 5,000 columns", id="wide"),
        pytest.param(CLEAN + "\n" * 200_000, "200,000 lines", id="many lines"),
        pytest.param(CLEAN + "1," * 600_000, "1,000,000 characters", id="long line"),
        (CLEAN.split()[0], "no rows"),
        ("x,q2,value\n0.1,5,1", "neither uncertainty columns nor"),
        pytest.param(CLEAN + "0.1,10,1,1,1\n" * MOST_POINTS, "limit of 20,000 rows", id="too long"),
    ],
)
def test_a_bad_table_names_its_fault(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        (np.eye(3), r"shape \(3, 3\), but there are 2 points"),
        ([[1, 0.5], [0.4, 1]], r"not symmetric: compare \(1, 2\)"),
        ([[1, 2], [2, 1]], "not positive definite, from point 2"),
        ([[1, 0], [0, np.nan]], "row 2"),
    ],
)
@pytest.mark.parametrize("suffix", [".npy", ".csv"])
def test_a_bad_covariance_names_its_fault(tmp_path, matrix, message, suffix):
    path = tmp_path / f"c{suffix}"
    np.save(path, matrix) if suffix == ".npy" else np.savetxt(path, matrix, delimiter=",")
    with pytest.raises(InputError, match=message):
        Covariance([read(tmp_path, "x,q2,value\n0.1,5,1\n0.2,5,1", covariance=path)])


def test_a_column_of_words_is_skipped(tmp_path):
    text = "x,q2,remarks,value,stat\n0.1,10,checked,0.41,0.01\n0.3,20,,0.25,0.02\n"
    assert read(tmp_path, text).value.tolist() == [0.41, 0.25]


def test_cuts_keep_track_of_the_uncut_rows_and_refuse_to_leave_nothing():
    points = dataset([0.1, 0.1, 0.9], [2, 10, 10], covariance=np.diag([1.0, 2, 3]))
    kept = points.cut(3.49, 12.5)
    assert (kept.kept.tolist(), kept.covariance.tolist()) == ([False, True, False], [[2]])
    with pytest.raises(InputError, match="leave none of its 3 points"):
        points.cut(50, 0)


def test_datasets_come_back_from_their_file_under_new_names(tmp_path):
    written = [read(tmp_path, CLEAN), dataset([0.1, 0.2], 9, "", covariance=np.eye(2))]
    write_datasets(tmp_path / "d.h5", written)
    found = read_datasets(tmp_path / "d.h5", ["a", "b"])
    for name, before, after in zip("ab", written, found, strict=True):
        np.testing.assert_equal(vars(after), vars(before) | {"name": name})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Covariance\n4;0,5\n0,5;9", None),
        ('"4,0","0,5"\n\n# note\n"0,5",9', None),
        ("4, .5\n0.5\t9e0", None),
        ('4,0.5\n0.5,"1,250"', "one decimal mark"),
        ("4;0,5\n0,5;1 250", "line 2: '1 250' is not a number"),
        ("4 0.5\n0.5 9\n" + "# padding\n" * 110_000, "larger than the limit of 1 MB"),
    ],
    ids=range(6),
)
def test_a_matrix_is_read_as_it_was_saved_or_refused(tmp_path, text, message):
    (tmp_path / "c.txt").write_text(text)
    with pytest.raises(InputError, match=message) if message else nullcontext():
        assert read_covariance(tmp_path / "c.txt", 2).tolist() == [[4, 0.5], [0.5, 9]]
