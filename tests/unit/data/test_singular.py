"""Covariances that are singular to rounding, and files of bare numbers."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from partonladder.data.covariance import Covariance
from partonladder.data.matrix import read_covariance
from partonladder.errors import InputError
from toys import dataset, reference

X = np.linspace(0.1, 0.8, 8)
FORMATS = ["%.5e", "%.8e", "%.18e", "%.9f", "float32", "float64"]


def stored(folder, matrix, form):
    """The matrix as it comes back from a file."""
    path = folder / ("c.txt" if "%" in form else "c.npy")
    np.savetxt(path, matrix, form) if "%" in form else np.save(path, matrix.astype(form))
    return read_covariance(path, len(matrix))


@given(st.integers(0, 10_000), st.sampled_from(FORMATS), st.integers(2, 7))
def test_a_sum_of_two_points_is_named_at_any_precision(tmp_path_factory, seed, form, row):
    rng, folder = np.random.default_rng(seed), tmp_path_factory.mktemp("singular")
    errors = np.hstack([np.diag(rng.uniform(0.02, 0.04, 8)), rng.normal(0, 0.02, (8, 2))])
    sound = errors @ errors.T
    found = Covariance([dataset(X, 9, covariance=stored(folder, sound, form))])
    assert found.log_det == pytest.approx(np.linalg.slogdet(sound)[1], abs=1e-3)
    errors[row] = 0.7 * errors[0] - 0.6 * errors[1]
    message = rf"singular to rounding: point {row + 1} .* point 1 [^p]*point 2 [^p]*\. Remove"
    with pytest.raises(InputError, match=message):
        Covariance([dataset(X, 9, covariance=stored(folder, errors @ errors.T, form))])


def test_points_are_counted_before_cuts_and_a_cut_point_does_no_harm():
    matrix = np.eye(4)
    matrix[2:, 2:] = 1
    points = dataset([0.1, 0.2, 0.3, 0.4], [1, 9, 9, 5], covariance=matrix)
    with pytest.raises(InputError, match=r"point 4 \(x = 0.4, Q² = 5\) repeats.* point 3 "):
        Covariance([points.cut(2, 0)])
    assert Covariance([points.cut(6, 0)]).log_det == 0


def test_a_strong_correlation_that_is_known_exactly_passes():
    matrix = np.eye(8) * np.pi * 1e-8 + 1
    found = Covariance([dataset(X, 9, covariance=matrix)])
    assert found.log_det == pytest.approx(7 * np.log(np.pi * 1e-8) + np.log(8), abs=1e-5)


@pytest.mark.parametrize("stat", [0, 1e-12])
def test_points_that_share_their_only_uncertainty_are_refused(stat):
    fields = {"sources": ["norm"], "multiplicative": np.array([False]), "shifts": np.ones((8, 1))}
    independent = np.tile([0.1, 0], (8, 1))
    independent[2, 0] = stat
    found = Covariance([dataset(X, 9, independent=independent, **fields)])
    assert found.sigma[2] == pytest.approx(1)
    independent[5, 0] = stat
    with pytest.raises(InputError, match="singular to rounding: point 6 .* point 3 "):
        Covariance([dataset(X, 9, independent=independent, **fields)])


@pytest.mark.parametrize("t0", [0, 1e-30, np.nan])
def test_a_t0_that_takes_a_points_uncertainty_away_is_refused(t0):
    points = dataset(X, 9, independent=np.tile([0, 0.1], (8, 1)))
    with pytest.raises(InputError, match="t0 .* point 4 "):
        Covariance([points], np.where(np.arange(8) == 3, t0, 1))


def test_a_theory_covariance_may_have_low_rank_but_not_be_negative_or_drown_the_data(tmp_path):
    points, shift = [dataset(X, 9)], np.sqrt(X)
    extra = stored(tmp_path, np.outer(shift, shift), "%.5e")
    expected = 8 * np.log(0.01) + np.log(1 + shift @ shift / 0.01)
    assert Covariance(points, extra=extra).log_det == pytest.approx(expected, abs=1e-3)
    with pytest.raises(InputError, match="negative eigenvalue, from point 1 "):
        Covariance(points, extra=-0.002 * np.eye(8))
    with pytest.raises(InputError, match="plus the theory covariance is singular to rounding"):
        Covariance(points, extra=stored(tmp_path, np.pi * 1e4 * np.outer(shift, shift), "%.5e"))


def test_the_frozen_648_points_pass():
    matrix = read_covariance(reference("dis648/covariance.npy"), 648)
    found = Covariance([dataset(np.full(648, 0.1), 9, covariance=matrix)])
    assert found.log_det == pytest.approx(np.linalg.slogdet(matrix)[1])


@pytest.mark.parametrize(
    "text",
    ["2.5,-1\n-1,3", "2.5, -1\r\n-1, 3\r\n,\r\n", "2,5;-1\n-1;3", "2,5\t-1\n-1\t3", "2,5 -1\n-1 3"]
    + ['"2,5","-1"\n"-1","3"', "\ufeffCovariance, table 3\n# note\n2.5 \N{MINUS SIGN}1\n\n-1 3"],
)
def test_every_ordinary_spelling_of_a_matrix_reads_alike(tmp_path, text):
    (tmp_path / "c.csv").write_text(text, encoding="utf-8")
    assert read_covariance(tmp_path / "c.csv", 2).tolist() == [[2.5, -1], [-1, 3]]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("c.txt", b"", "c.txt is not a .npy file or a plain matrix"),
        ("c.txt", b"1\n0.5 1", "c.txt, line 2: 2 entries, but 1"),
        ("c.txt", b"1 0\n0 one", "c.txt, line 2"),
        ("c.txt", b"1,0\n#REF!,1", "c.txt, line 2: a cell holds"),
        ("c.npy", b"1 0\n0 1", "c.npy is not a .npy file"),
        ("c.npy", b"PK\x03\x04 an archive", "c.npy is not a .npy file"),
        ("c.npy", np.eye(2) * 1j, "c.npy holds complex128"),
    ],
)
def test_a_file_that_is_no_matrix_is_refused(tmp_path, name, content, message):
    path = tmp_path / name
    path.write_bytes(content) if isinstance(content, bytes) else np.save(path, content)
    with pytest.raises(InputError, match=message):
        read_covariance(path, 2)
