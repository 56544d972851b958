"""The datasets of nnpdf-data: their files, variants, cuts and joint covariance."""

from dataclasses import replace

import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from partonladder.config import parse_config
from partonladder.data.covariance import Covariance
from partonladder.data.dataset import OWN
from partonladder.data.hadronic import CUTS, passes_cuts
from partonladder.data.load import load_datasets
from partonladder.data.nnpdf import (
    DATASETS,
    chosen_variant,
    hadronic_datasets,
    hadronic_kinematics,
    load_nnpdf,
    variants,
)
from partonladder.data.nnpdf_files import read_uncertainties, read_yaml
from partonladder.errors import InputError
from partonladder.theory.deuteron import without_deuteron_sources
from toys import dataset, default_config

CHARM = "HERA_NC_318GEV_EAVG_CHARM-SIGMARED"


def loaded(*entries, **changes):
    return load_datasets(parse_config(default_config(datasets=entries, **changes)))


def textbook_covariance(datasets):
    """Σ of each source's outer product with itself, point by point."""
    points = [(place, each, i) for place, each in enumerate(datasets) for i in range(len(each))]
    shifts = {}
    for row, (place, each, i) in enumerate(points):
        for name, shift in zip(each.sources, each.shifts[i], strict=True):
            source = (place, name) if name.startswith(OWN) else name
            shifts.setdefault(source, np.zeros(len(points)))[row] += shift
    variances = [np.sum(each.independent[i] ** 2) for _, each, i in points]
    return np.diag(variances) + sum(np.outer(shift, shift) for shift in shifts.values())


@given(
    st.lists(st.tuples(st.floats(-1e30, 1e30), st.integers(-9, 9)), min_size=1, max_size=4),
    st.sampled_from([False, None]),
    st.booleans(),
)
def test_uncertainties_are_read_as_yaml_means_them(tmp_path_factory, rows, flow_style, sort_keys):
    definitions = {"a_1": {"type": "UNCORR"}, "sys-2": {"type": "CORR"}}
    bins = [dict(zip(definitions, row, strict=True)) for row in rows]
    file = {"definitions": definitions, "bins": bins}
    path = tmp_path_factory.mktemp("yaml") / "uncertainties.yaml"
    path.write_text(yaml.safe_dump(file, default_flow_style=flow_style, sort_keys=sort_keys))
    defined, sizes = read_uncertainties(path)
    assert defined == list(definitions.values())
    np.testing.assert_array_equal(sizes, np.array(rows, float))


@pytest.mark.parametrize("read", [read_yaml, read_uncertainties])
def test_a_file_that_is_not_yaml_is_named_with_its_line(tmp_path, read):
    (tmp_path / "bad.yaml").write_text("bins:\n\t- a: 1\n")
    with pytest.raises(InputError, match="bad.yaml is not valid YAML.*line 2"):
        read(tmp_path / "bad.yaml")


def test_a_tab_after_a_value_in_the_metadata_does_no_harm():
    (photons,) = loaded({"nnpdf": "ATLAS_PH_13TEV_139FB_ET-ETA-R02"})
    assert len(photons) == 62


@pytest.mark.long
def test_every_dataset_loads_or_is_refused_in_words():
    refused = set()
    for name in (*DATASETS, *hadronic_datasets()):
        try:
            loaded({"nnpdf": name, "variant": next(iter(variants(name)), None)})
        except InputError:
            refused.add(name)
    assert refused == {f"BCDMS_NC_NOTFIXED_{target}_EM-F2-HEPDATA" for target in "PD"}


def test_a_dataset_takes_the_only_variant_that_has_uncertainties():
    assert chosen_variant("ATLAS_DY_13TEV_TOT", None) == "legacy"
    assert len(loaded({"nnpdf": "ATLAS_DY_13TEV_TOT"})[0]) == 3
    assert chosen_variant("CDF_Z0_1P96TEV_ZRAP", None) is None  # it is whole without one
    with pytest.raises(InputError, match="needs a `variant`: legacy, legacy_dw"):
        load_nnpdf("SLAC_NC_NOTFIXED_P_EM-F2", None)


def test_heras_charm_is_cut_at_8_gev2_unless_told_otherwise():
    (usual,) = loaded({"nnpdf": CHARM})
    assert (len(usual), usual.q2.min()) == (37, 12)
    assert loaded({"nnpdf": CHARM}, cuts={"q2_min": 20})[0].q2.min() == 32
    assert loaded({"nnpdf": CHARM, "cuts": {"q2_min": 4}})[0].q2.min() == 5


def test_every_hadronic_dataset_has_kinematics_and_every_cut_a_dataset():
    names = hadronic_datasets()
    assert set(CUTS) <= set(names)
    for name in names:
        points = hadronic_kinematics(name)
        assert ((points.x > 1e-5) & (points.x < 1) & (points.q2 > 16)).all(), name
        if "_TTBAR_" in name:
            assert (~passes_cuts(name, points, points.x)).sum() == name.endswith("-NORM"), name


# The numbers of points that NNPDF's code keeps.
@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("DYE605_Z0_38P8GEV_DW_PXSEC", 85),
        ("ATLAS_Z0J_8TEV_PT-M", 44),
        ("ATLAS_Z0J_8TEV_PT-Y", 48),
        ("ATLAS_Z0J_13TEV_PT_LL", 19),
        ("CMS_Z0J_8TEV_PT-Y", 28),
        ("CMS_Z0J_13TEV_PT-M", 16),
        ("CMS_Z0_13TEV_AFB", 48),
        ("CMS_Z0_7TEV_DIMUON_2D", 110),
        ("CMS_1JET_8TEV_PTY", 185),
        ("LHCB_DY_8TEV_MUON_Y", 30),
    ],
)
def test_the_cuts_keep_what_nnpdf_fits(name, count):
    points = hadronic_kinematics(name)
    assert passes_cuts(name, points, points.x).sum() == count


@pytest.mark.parametrize(("variant", "count"), [(None, 88), ("legacy", 89)])
def test_e866_is_cut_at_the_rapidity_of_its_variant(variant, count):
    assert len(loaded({"nnpdf": "DYE866_Z0_800GEV_PXSEC", "variant": variant})[0]) == count


def test_two_distributions_that_share_all_their_sources_load_together():
    top = [
        {"nnpdf": f"ATLAS_TTBAR_8TEV_LJ_DIF_{variable}-NORM", "variant": "legacy"}
        for variable in ("YT", "YTTBAR")
    ]
    matrix = textbook_covariance(loaded(*top))
    sigma = np.sqrt(np.diag(matrix))
    assert np.linalg.eigvalsh(matrix / np.outer(sigma, sigma))[0] == pytest.approx(0.18, abs=0.005)
    datasets = loaded(top[0], {"nnpdf": "LHCB_Z0_7TEV_DIELECTRON_Y"}, top[1])
    _, log_det = np.linalg.slogdet(textbook_covariance(datasets))
    assert Covariance(datasets).log_det == pytest.approx(log_det)


@given(st.integers(0, 1000), st.lists(st.booleans(), min_size=2, max_size=4), st.booleans())
def test_points_with_only_shared_uncertainties_have_the_textbook_covariance(seed, bare, with_extra):
    rng = np.random.default_rng(seed)
    datasets = []
    for is_bare in bare:
        names = [OWN + "norm", *map(str, rng.choice(14, 9, replace=False))]
        fields = {"sources": names, "multiplicative": np.zeros(10, bool)}
        fields |= {"shifts": rng.normal(size=(2, 10)), "independent": np.full((2, 2), 1 - is_bare)}
        datasets.append(dataset([0.1, 0.2], 9, **fields))
    extra = np.diag(rng.uniform(size=2 * len(bare))) if with_extra else None
    matrix = textbook_covariance(datasets) + (extra if with_extra else 0)
    covariance = Covariance(datasets, extra=extra)
    whitening = covariance.whiten(np.eye(len(matrix)))
    assert whitening @ matrix @ whitening.T == pytest.approx(np.eye(len(matrix)), abs=1e-8)
    assert covariance.sigma**2 == pytest.approx(np.diag(matrix))
    residual = rng.normal(size=len(matrix))
    assert covariance.unwhiten(covariance.whiten(residual)) == pytest.approx(residual)


def test_more_such_points_than_sources_are_still_refused():
    fields = {"sources": ["a", "b", "c"], "multiplicative": np.zeros(3, bool)}
    first = dataset([0.1, 0.2], 9, shifts=np.eye(3)[:2], independent=np.zeros((2, 2)), **fields)
    second = replace(first, name="other", shifts=np.array([[0, 0, 1], [1.0, 1, 1]]))
    with pytest.raises(InputError, match="of f2_proton and other is singular.*point 2.* of other"):
        Covariance([first, second])


@pytest.mark.parametrize("names", [("a", "b"), ("DEUTERON F2", "own:"), ("add_a", "add_a:add_b")])
def test_no_name_of_a_dataset_reaches_its_covariance(here, names):
    entries = []
    for name, q2 in zip(names, (10, 20), strict=True):
        (here / f"{q2}.csv").write_text(f"x,q2,value,stat,add_norm\n0.1,{q2},0.4,0.3,0.4\n")
        entries.append({"name": name, "table": f"{q2}.csv", "observable": "f2_deuteron"})
    datasets = loaded(*entries)
    assert [each.sources for each in datasets] == [[OWN + "add_norm"]] * 2
    covariance = Covariance([without_deuteron_sources(each) for each in datasets])
    assert covariance.whiten(np.eye(2)) == pytest.approx(np.eye(2) / 0.5)
