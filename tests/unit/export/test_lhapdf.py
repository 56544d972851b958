import json
import os
import shutil
import subprocess

import numpy as np
import pytest
import yaml
from scipy.interpolate import CubicHermiteSpline

from partonladder.errors import InputError
from partonladder.export import lhapdf
from partonladder.theory import evolution
from partonladder.theory.evolution import PARTONS
from partonladder.theory.lhapdf import central_member, read_member
from partonladder.theory.settings import Settings
from toys import benchmark_pdf

DESCRIPTION = (
    'The model \U0001d6fc\U0001f600 "β": it\'s #1, [a] \\n --- ' + "and long " * 20 + "1e3"
)
READ_WITH_LHAPDF = """
import json, sys, lhapdf
lhapdf.setVerbosity(0)
pids, x, q = json.load(sys.stdin)
pdf = lhapdf.mkPDF("toy", 0)
xf = [[[pdf.xfxQ(pid, a, b) for b in q] for a in x] for pid in pids]
print(json.dumps([xf, [pdf.alphasQ(b) for b in q], pdf.set().description, pdf.xMin]))
"""


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    """The benchmark's set, and its evolution to points between the knots."""
    settings, folder = Settings(max_flavours=6), tmp_path_factory.mktemp("sets") / "toy"
    evolution.start(settings, lhapdf.X_MIN, lhapdf.Q_MAX)
    asked = evolution.input_x()
    evolution.evolve(asked, benchmark_pdf(asked))
    knots = evolution.evolved(lhapdf.X, lhapdf.inner_scales(settings)).astype(np.float32)
    member = lhapdf.Member(knots, lhapdf.couplings(settings), settings)
    lhapdf.write_set(folder, [member], "replicas", [settings], {"SetDesc": DESCRIPTION})
    x = np.r_[np.geomspace(1e-8, 0.1, 30), 0.17, 0.28, 0.39, 0.5]
    q = np.geomspace(1.66, 99_000, 400)
    return folder, x, q, evolution.evolved(x, q), evolution.alpha_s(q)


def largest_error(found, direct, q):
    """Over all partons. A heavy quark counts from 1.2 times its mass: below, it may cross zero."""
    worst = 0.0
    for i, parton in enumerate(PARTONS):
        mass = dict(zip("cbt", Settings().masses, strict=True)).get(parton[0], 0)
        above = q > 1.2 * mass
        worst = max(worst, np.abs(found[i][:, above] / direct[i][:, above] - 1).max())
    return worst


def like_lhapdf(knots, values, at):
    """Along the first axis, by the scheme of the library's default interpolator."""
    differences = (np.diff(values, axis=0).T / np.diff(np.log(knots))).T
    sides = np.concatenate([differences[:1], differences, differences[-1:]])
    return CubicHermiteSpline(np.log(knots), values, (sides[1:] + sides[:-1]) / 2)(np.log(at))


def test_local_cubics_between_our_knots_are_good_to_a_thousandth(exported):
    folder, x, q, direct, _ = exported
    found = []
    for block in central_member(folder).read_text().split("---\n")[1:-1]:
        nodes, scales, pids, values = (np.array(t.split(), float) for t in block.split("\n", 3))
        at_x = like_lhapdf(nodes, values.reshape(len(nodes), len(scales), len(pids)), x)
        found.append(
            like_lhapdf(scales, at_x.swapaxes(0, 1), q[(scales[0] < q) & (q < scales[-1])])
        )
    assert largest_error(np.concatenate(found).T, direct, q) < 1e-3


def test_the_lhapdf_library_reads_our_set_to_a_thousandth(exported):
    if not (python := shutil.which(os.environ.get("PARTONLADDER_LHAPDF_PYTHON", ""))):
        pytest.skip("PARTONLADDER_LHAPDF_PYTHON does not name a Python that has lhapdf")
    folder, x, q, direct, coupling = exported
    printed = subprocess.check_output(
        [python, "-c", READ_WITH_LHAPDF],
        input=json.dumps([lhapdf.ALL_PIDS, x.tolist(), q.tolist()]),
        env={"LHAPDF_DATA_PATH": str(folder.parent)},
        text=True,
    )
    xf, alpha_s, description, x_min = json.loads(printed.splitlines()[0])
    assert largest_error(np.array(xf), direct, q) < 1e-3
    assert alpha_s == pytest.approx(coupling, rel=1e-3)
    # The library hands a text back as YAML, in quotes if it needs them.
    assert (yaml.safe_load(description), x_min) == (DESCRIPTION, 1e-9)


def test_the_metadata_keeps_its_types_in_yaml_1_1(exported):
    text = (exported[0] / "toy.info").read_text(encoding="utf-8")
    info = yaml.safe_load(text)
    assert (info["XMin"], info["SetDesc"]) == (1e-9, DESCRIPTION)
    assert len(text.splitlines()) == len(info)
    words = {key for key, value in info.items() if isinstance(value, str)}
    assert words == {"SetDesc", "Format", "FlavorScheme", "ErrorType", "AlphaS_Type"}


@pytest.mark.parametrize("q0", [1.0, 1.5099, 1.51, 4.9])
def test_every_block_has_the_four_knots_that_lhapdf_needs(q0):
    for block in lhapdf.q_blocks(Settings(q0=q0)):
        assert len(block) >= 4
        assert (np.diff(block) > 0).all()


def toy_gluon(x, q, above):
    return (2 + above) * np.log(q) ** 2 - np.log(x)


def toy_member(gap=0.0):
    """One block, with a jump at the repeated knot Q = 5."""
    nodes, scales = [1e-3, 1e-2, 0.1, 1.0], [1.5, 2, 3, 5, 5 + gap, 8, 20, 100]
    rows = [f"{toy_gluon(x, q, i > 3)} {x}" for x in nodes for i, q in enumerate(scales)]
    head = [" ".join(map(str, line)) for line in (nodes, scales, [21, 2])]
    return "\n".join(["Format: lhagrid1", "---", *head, *rows, "---\n"])


@pytest.mark.parametrize("gap", [0, 1e-6])
@pytest.mark.parametrize("q", [1.5, 4.9, 5, 5.1, 100])
def test_a_knot_that_is_repeated_inside_a_block_is_a_threshold(tmp_path, gap, q):
    text = toy_member(gap).replace("21 2\n", "# by Müller\n21 2\n").replace("\n", "\r\n")
    (tmp_path / "m.dat").write_bytes(text.encode("latin-1"))
    x = np.array([0.003, 0.4])
    gluon = read_member(tmp_path / "m.dat", x, q)[4]
    assert gluon == pytest.approx(toy_gluon(x, q, q >= 5))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "must each end with"),
        ("<html>404</html>", "must each end with"),
        (toy_member()[:-9], "must each end with"),
        ("---\n1 2\n---\n", "a block needs"),
        (toy_member().replace("21 2\n", "21 2 1\n"), r"64 values for \(4, 8, 3\)"),
        (toy_member().replace("21 2\n", "21 0\n"), "distinct"),
        (toy_member().replace("21 2\n", "11 22\n"), "include a parton"),
        (toy_member().replace("1.5 2 3", "1.5 3 2"), "Q knots"),
        (toy_member().replace("0.001 0.01", "0 0.01"), "x knots"),
        (toy_member().replace(" 0.1\n", " nan\n"), "finite"),
        (toy_member().replace(" 0.1\n", " ***\n"), "convert"),
        (toy_member().replace("1.5 2 3", "1.8 2 3"), "does not cover Q = 1.65"),
    ],
    ids=range(12),
)
def test_a_broken_member_is_refused_by_name(tmp_path, text, message):
    (tmp_path / "m.dat").write_text(text)
    with pytest.raises(InputError, match=f"m.dat .*{message}"):
        read_member(tmp_path / "m.dat", np.array([0.1]), 1.65)
