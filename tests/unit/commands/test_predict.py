"""`partonladder predict`."""

import numpy as np
import pandas as pd
import pytest
import yaml

from partonladder import cli
from toys import reference, second_dataset, tiny_project, with_lhapdf, write_config, write_fk


def write_set(folder, size=1.0, q="1 2 4 8", info="", power=3):
    """A gluon of size · (1 - x)^power at every scale."""
    folder.mkdir()
    x = np.geomspace(0.01, 1, 200)
    values = np.repeat(size * (1 - x) ** power, 4)
    lines = ["Format: lhagrid1", "---", " ".join(map(str, x)), q, "21", *map(str, values), "---"]
    (folder / f"{folder.name}_0000.dat").write_text("\n".join(lines))
    (folder / f"{folder.name}.info").write_text(info)


@pytest.fixture
def project(here):
    """Its config has no models, and its cuts drop the first five points."""
    datasets = tiny_project(here)["datasets"]
    write_config(here, {"datasets": datasets, "cuts": {"q2_min": 44.5}})
    write_set(here / "truth")
    return datasets


def predict(*words):
    assert cli.main(["predict", *map(str, words), "--into", "out"]) == 0
    return pd.read_csv("out/points.csv"), pd.read_csv("out/datasets.csv")


@pytest.mark.parametrize(("size", "fits"), [(1.0, True), (1.3, False)])
def test_the_tables_hold_the_convolution_and_its_chi2(here, project, size, fits):
    write_set(here / "set", size)
    points, datasets = predict("set")
    data = pd.read_csv("data.csv")[5:]
    fk, nodes = write_fk(here / "same.h5", np.linspace(0.05, 0.7, 30))
    theory = size * fk[5:] @ (1 - nodes) ** 3
    assert list(points)[:4] == ["dataset", "index", "data", "theory"]
    assert points.pdf_error.isna().all()
    assert list(points["index"]) == list(range(5, 30))
    assert list(points.data) == list(data.value)
    np.testing.assert_allclose(points.theory, theory, rtol=1e-5)
    covariance = np.diag(data.stat**2) + np.outer(data.add_norm, data.add_norm)
    residual = theory - data.value
    chi2 = residual @ np.linalg.solve(covariance, residual) / 25
    assert list(datasets.pop("theory")) == ["FK tables"]
    assert datasets.pop("factors").isna().all()
    assert datasets.to_dict("records") == [
        {"dataset": "toy", "n_data": 25, "chi2_per_point": pytest.approx(chi2, rel=1e-3)}
    ]
    assert (chi2 < 2) == fits


@pytest.mark.parametrize(
    "stated",
    ["replicas", "symmhessian", "hessian\nErrorConfLevel: 90"],
    ids=lambda stated: stated.split()[0],
)
def test_its_pdf_errors_are_those_of_the_lhapdf_library(here, project, stated):
    info = f"Format: lhagrid1\nFlavors: [21]\nNumMembers: 5\nErrorType: {stated}\n"
    info += "AlphaS_Type: ipol\nAlphaS_Qs: [1, 2, 4, 8]\nAlphaS_Vals: [0.4, 0.3, 0.25, 0.2]\n"
    write_set(here / "set", info=info)
    for member, (size, power) in enumerate([(1.1, 3), (0.95, 3), (1, 3.3), (1, 2.8)], start=1):
        write_set(here / str(member), size, power=power)
        (here / f"{member}/{member}_0000.dat").rename(f"set/set_{member:04d}.dat")
    points, datasets = predict("set")
    fk, nodes = write_fk(here / "same.h5", np.linspace(0.05, 0.7, 30))
    script = """
pdfs = lhapdf.getPDFSet("set")
members = [[pdf.xfxQ(21, x, 1.65) for x in given["nodes"]] for pdf in pdfs.mkPDFs()]
values = [[sum(w * f for w, f in zip(row, xf)) for xf in members] for row in given["fk"]]
errors = [pdfs.uncertainty(each).errsymm_pdf for each in values]
print(json.dumps([errors, [[pdfs.correlation(a, b) for a in values] for b in values]]))
"""
    given = {"nodes": nodes.tolist(), "fk": fk[5:].tolist()}
    errors, correlation = map(np.array, with_lhapdf(script, here, given))
    assert points.pdf_error.to_numpy() == pytest.approx(errors, rel=1e-3)
    data = pd.read_csv("data.csv")[5:]
    total = np.diag(data.stat**2) + np.outer(data.add_norm, data.add_norm)
    total += correlation * np.outer(errors, errors)
    residual = points.theory - points.data
    expected = residual @ np.linalg.solve(total, residual) / 25
    assert datasets.chi2_per_point_with_pdf[0] == pytest.approx(expected, rel=1e-3)
    assert (here / "out/data_over_theory.pdf").read_bytes().startswith(b"%PDF")


def test_configs_are_layered_and_names_stay_text(here, project):
    other = second_dataset(here) | {"name": "=1+1"}
    (here / "a.yaml").write_text(yaml.safe_dump({"datasets": [other, *project]}))
    (here / "b.yaml").write_text("cuts: {w2_min: 0}\nmodels: [{form: 'absent.py:Form'}]")
    _, datasets = predict("truth", "--configfile", "a.yaml", "b.yaml")
    assert list(datasets.dataset) == ["'=1+1", "toy"]
    assert list(datasets.n_data) == [20, 25]
    assert datasets.chi2_per_point[0] < 1e-6


def test_a_set_with_another_theory_gets_a_warning(here, project, capsys):
    write_set(here / "same", info="AlphaS_MZ: 0.1180024\nOrderQCD: 2\nMCharm: 1.51")
    write_set(here / "other", info="AlphaS_MZ: 0.12\nOrderQCD: 1\nMCharm: 1.51")
    predict("same")
    assert "Warning" not in capsys.readouterr().err
    predict("other")
    assert "OrderQCD 1 against 2, AlphaS_MZ 0.12 against 0.118" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("absent", "absent_0000.dat"),
        ("high", "does not cover Q = 1.65"),
        ("pion", "has Particle: 211"),
        ("truth --into data.csv", "not a folder"),
        ("truth --into results", "a run's results"),
        ("truth --configfile typo.yaml", "Did you mean 'datasets'"),
    ],
)
def test_bad_input_is_refused_and_nothing_written(here, project, capsys, words, message):
    write_set(here / "high", q="2 4 8 16")
    write_set(here / "pion", info="Particle: 211")
    (here / "typo.yaml").write_text("dataset: []")
    (here / "results").mkdir()
    (here / "results/manifest.json").touch()
    assert cli.main(["predict", *words.split()]) == 1
    assert message in capsys.readouterr().err
    assert not list(here.rglob("points.csv"))


@pytest.mark.parametrize("name", ["points.csv", "datasets.csv"])
def test_only_its_own_unchanged_tables_are_replaced(here, project, capsys, name):
    write_set(here / "larger", 1.3)
    first, _ = predict("truth")
    assert (predict("larger")[0].theory > first.theory).all()
    edited = (here / "out" / name).read_text() + "# a remark\n"
    (here / "out" / name).write_text(edited)
    (here / name).write_text("mine")
    for folder in ("out", "."):
        assert cli.main(["predict", "truth", "--into", folder]) == 1
        assert f"{name} would be overwritten" in capsys.readouterr().err
    assert ((here / "out" / name).read_text(), (here / name).read_text()) == (edited, "mine")


@pytest.mark.long
def test_nnpdf40_through_nnpdfs_own_tables(here):
    public = reference("public")

    def table(name):
        return str(public / f"{name}.pineappl.lz4")

    entries = [
        {"nnpdf": "SLAC_NC_NOTFIXED_P_EM-F2", "fk": table("SLAC_NC_EM_P_F2")},
        {"nnpdf": "SLAC_NC_NOTFIXED_D_EM-F2", "fk": table("SLAC_NC_EM_D_F2")},
        {"nnpdf": "NMC_NC_NOTFIXED_EM-F2", "fk": table("NMC_NC_EM_D_F2")},
    ]
    entries[2]["fk_denominator"] = table("NMC_NC_EM_P_F2")
    write_config(here, {"datasets": [entry | {"variant": "legacy_dw"} for entry in entries]})
    _, datasets = predict(public / "NNPDF40_nnlo_as_01180")
    assert list(datasets.dataset) == [entry["nnpdf"] for entry in entries]
    np.testing.assert_allclose(datasets.chi2_per_point, [0.913, 0.610, 0.873], atol=1e-3)
