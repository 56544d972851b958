import numpy as np
import pytest

from fk_tables import observable_of
from grids import fk_table, make_grid, save
from partonladder.config import parse_config
from partonladder.data.covariance import Covariance
from partonladder.data.nnpdf import load_nnpdf
from partonladder.errors import InputError
from partonladder.theory.build import build_theory
from partonladder.theory.fk import Theory
from partonladder.theory.lhapdf import central_member, read_member
from partonladder.theory.observables import theory_of
from partonladder.theory.providers.tables.assembly import open_table
from partonladder.theory.review import review
from toys import dataset, default_config, reference, write_fk


@pytest.mark.parametrize(("target", "expected"), [("P", 0.913), ("D", 0.610)])
def test_nnpdf40_through_nnpdfs_own_tables(target, expected):
    points = load_nnpdf(f"SLAC_NC_NOTFIXED_{target}_EM-F2", "legacy_dw").cut(3.49, 12.5)
    (table,) = observable_of(
        points, [reference(f"public/SLAC_NC_EM_{target}_F2.pineappl.lz4")]
    ).blocks
    xf = read_member(central_member(reference("public/NNPDF40_nnlo_as_01180")), table.x, 1.65)
    residual = Theory.join([(table, None)]).predict(xf) - points.value
    assert (Covariance([points]).whiten(residual) ** 2).mean() == pytest.approx(expected, abs=1e-3)


def test_the_evolution_and_flavour_bases_agree(tmp_path):
    from pineappl.fk_table import FkTable
    from pineappl.pids import PidBasis

    source = reference("public/SLAC_NC_EM_D_F2.pineappl.lz4")
    table = FkTable.read(str(source))
    table.rotate_pid_basis(PidBasis.Pdg)
    table.write(str(tmp_path / "rotated.pineappl"))
    assert open_table(tmp_path / "rotated.pineappl").table.weights == pytest.approx(
        open_table(source).table.weights, abs=1e-10
    )


def test_a_hadronic_table_or_a_grid_is_refused_as_fk(here):
    path = save(fk_table(make_grid(1)), "dy")
    with pytest.raises(InputError, match="dy.pineappl.lz4 is a hadronic table"):
        observable_of(dataset([0.1], 9), [path])
    path = save(make_grid(1, hadrons=(2212,)), "dis")
    with pytest.raises(InputError, match="dis.pineappl.lz4 is a grid"):
        observable_of(dataset([0.1], 9), [path])


def test_tables_on_different_grids_join_add_divide_and_take_c_factors(here):
    x = np.array([0.1, 0.3, 0.5])
    (a, nodes_a), (b, nodes_b) = write_fk("a.h5", x), write_fk("b.h5", x, np.array([0.5, 0.2, 0.1]))
    first, second = a @ (1 - nodes_a), b @ (1 - nodes_b)
    (here / "c.dat").write_text("****\nSetName: toy\n****\n2 0.1\n3 0.1\n4 0.1\n")
    paths, cut = (
        [here / "a.h5", here / "b.h5"],
        dataset(x[1:], 9, "", kept=np.array([False, True, True])),
    )
    keys = {"cfac": "c.dat", "fk_combine": "add", "fk_denominator": "b.h5"}
    theory = theory_of(
        [observable_of(dataset(np.tile(x, 2), 9), paths), observable_of(cut, paths, **keys)]
    )
    expected = np.r_[first, second, ((first + second) * [2, 3, 4] / second)[1:]]
    assert theory.predict(np.tile(1 - theory.x, (9, 1))) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("points", "q0", "message"),
    [
        (3, 1.0, "a.h5 starts from Q0 = 1.65 GeV, but theory.q0 is 1"),
        (4, 1.65, "a.h5: 3 bins, but dataset f2_proton has 4"),
    ],
)
def test_a_mismatch_is_refused_by_name(here, points, q0, message):
    write_fk("a.h5", [0.1, 0.2, 0.3])
    with pytest.raises(InputError, match=message):
        observable_of(dataset([0.1] * points, 9), [here / "a.h5"], q0)


@pytest.mark.parametrize("content", [b"x,y\n1,2\n", b"\x04\x22\x4d\x18 and then nonsense"])
def test_a_file_that_is_no_table_is_refused(here, capfd, content):
    (here / "t.lz4").write_bytes(content)
    with pytest.raises(InputError, match="t.lz4 is n"):
        open_table(here / "t.lz4")
    assert not capfd.readouterr().err


def test_a_ratio_is_built_from_the_config_and_comes_back_from_its_file(here):
    x = [0.1, 0.3]
    top, nodes = write_fk("a.h5", x)
    bottom, _ = write_fk("b.h5", x[::-1])
    entry = {"table": "t.csv", "fk": "a.h5", "fk_denominator": "b.h5"}
    config = parse_config(default_config(datasets=[entry]))
    build_theory(config, [dataset(x, 9, "")]).write(here / "theory.h5")
    theory = Theory.read(here / "theory.h5")
    expected = (top @ (1 - nodes)) / (bottom @ (1 - nodes))
    assert theory.predict(np.tile(1 - theory.x, (9, 1))) == pytest.approx(expected)


@pytest.mark.parametrize("step", [review, build_theory])
@pytest.mark.parametrize(
    ("observable", "points", "more", "message"),
    [
        ("f2_deuteron_over_proton", 2, {}, "is a ratio, so `fk` needs an `fk_denominator`"),
        ("f2_proton", 2, {"fk_denominator": "a.h5"}, "measures f2_proton, which is not a ratio"),
        ("f2_proton", 3, {}, "a.h5: 2 bins, but dataset f2_proton has 3"),
    ],
)
def test_tables_of_the_wrong_shape_are_refused_by_either_step(
    here, step, observable, points, more, message
):
    write_fk("a.h5", [0.1, 0.3])
    entry = {"table": "t.csv", "fk": "a.h5", "observable": observable} | more
    config = parse_config(default_config(datasets=[entry]))
    with pytest.raises(InputError, match=message):
        step(config, [dataset([0.1] * points, 9, observable)])
