"""Other sets' uncertainties, against closed forms and the LHAPDF library."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from partonladder.config import parse_config
from partonladder.errors import InputError
from partonladder.provenance.plan import Plan
from partonladder.provenance.preflight import check_files
from partonladder.results.tables.comparison import other_sets, without_bands
from toys import tiny_project, with_lhapdf

X = np.geomspace(1e-3, 1, 5)
UNCERTAINTY = """
pdfs = lhapdf.getPDFSet("other")
error = pdfs.uncertainty([member.xfxQ(21, 0.1, 5) for member in pdfs.mkPDFs()])
print(json.dumps([error.errminus_pdf, error.errplus_pdf, error.errsymm_pdf, error.central]))
"""


def write_set(gluons, error_type, **stated):
    """Each member's x·g is a constant."""
    Path("other").mkdir(exist_ok=True)
    info = {"Format": "lhagrid1", "DataVersion": 1, "NumMembers": len(gluons), "Flavors": [21]}
    info |= {"ErrorType": error_type, "AlphaS_Type": "ipol", "AlphaS_OrderQCD": 0, "OrderQCD": 0}
    info |= {"AlphaS_Qs": [1, 2, 5, 10], "AlphaS_Vals": [0.3] * 4}
    Path("other/other.info").write_text(yaml.safe_dump(info | stated, default_flow_style=None))
    for i, gluon in enumerate(gluons):
        lines = [
            "PdfType: error",
            "Format: lhagrid1",
            "---",
            " ".join(map(str, X)),
            "1 2 5 10",
            "21",
        ]
        Path(f"other/other_{i:04d}.dat").write_text(
            "\n".join([*lines, *[str(gluon)] * 20, "---\n"])
        )


def gluon():
    rows = pd.concat(other_sets(["other"], [], np.array([0.1]), [5.0], [False]))
    return rows.query("flavour == 'g'").iloc[0]


@pytest.mark.parametrize(
    ("gluons", "error_type", "stated", "down", "up"),
    [
        ([10, 13, 6], "symmhessian", {}, 5, 5),
        ([10, 13, 6, 99, 0], "symmhessian+as", {"ErrorConfLevel": 90}, 5 / 1.64485, 5 / 1.64485),
        ([10, 13, 6, 99, 0, 50, 70], "symmhessian+as*#mb+$mc", {}, 5, 5),
        ([10, 13, 9, 12, 14], "Hessian", {}, 1, 5),  # the second pair lies on one side
        ([10, 13, 9, 12, 14], "hessian", {"ErrorConfLevel": 90}, 1 / 1.64485, 5 / 1.64485),
    ],
)
def test_eigenvectors_add_in_quadrature_at_the_sets_level(
    here, gluons, error_type, stated, down, up
):
    write_set(gluons, error_type, **stated)
    row = gluon()
    assert (10 - row.lo68, row.hi68 - 10) == pytest.approx((0.99446 * down, 0.99446 * up), rel=1e-4)
    assert (10 - row.lo95, row.hi95 - 10) == pytest.approx((1.95996 * down, 1.95996 * up), rel=1e-4)
    assert with_lhapdf(UNCERTAINTY, here, None) == pytest.approx(
        [down, up, row.sd, row.value], rel=1e-4
    )


def test_replicas_give_quantiles_about_their_own_mean_whatever_member_0_is(here):
    write_set([40, *range(1, 51), 999, -999], "replicas+as", ErrorConfLevel=90)
    row = gluon()
    assert (row.value, row.lo68, row.hi68) == pytest.approx((25.5, 8, 42), abs=1.001)
    assert row.sd == pytest.approx(np.sqrt(50 * 51 / 12))
    assert with_lhapdf(UNCERTAINTY, here, None)[2:] == pytest.approx([row.sd, row.value])


def test_a_set_that_lacks_members_has_no_band_and_says_so(here):
    write_set([10, 13, 6], "replicas", NumMembers=101)
    assert gluon().value == pytest.approx(10)
    assert np.isnan(gluon().lo68)
    assert "other_0003.dat is missing" in without_bands(["other"])[0]


def test_sets_of_one_name_and_a_set_named_like_a_model_each_get_a_label(here):
    for folder, centre in (("a/proton", 1), ("b/proton", 2), ("c/herapdf", 3)):
        write_set([centre], "replicas")
        Path(folder).parent.mkdir()
        Path("other").rename(folder)
    folders = ["a/proton", "b/proton/", "./a/proton", "c/herapdf"]
    rows = pd.concat(other_sets(folders, ["herapdf"], np.array([0.1]), [5.0], [False]))
    found = rows.query("flavour == 'g'")
    assert list(found["set"]) == ["a/proton", "b/proton", "herapdf (set)"]
    assert list(found.value) == pytest.approx([1, 2, 3])


def test_every_member_is_in_the_key_and_a_broken_one_is_refused_at_once(here):
    config = parse_config(tiny_project(here, bands={"compare": "other"}))
    keys = set()
    for last, level in ((6, 68), (7, 68), (7, 90)):
        write_set([10, 13, last], "hessian", ErrorConfLevel=level)
        keys.add(Plan(config).keys["tables"])
    assert len(keys) == 3
    Path("other/other_0002.dat").write_text("PdfType: error\n---\n0.1 0.2")
    with pytest.raises(InputError, match="other_0002.dat is not an LHAPDF6 grid"):
        check_files(Plan(config))
    write_set([10, 13, 6, 7], "hessian")
    with pytest.raises(InputError, match="pairs of members"):
        Plan(config)
    write_set([10, 13, 6], "hessian", ErrorConfLevel=0.9)
    with pytest.raises(InputError, match="not a percentage"):
        Plan(config)
