"""A set that is read must be a proton, and cover what is asked of it."""

import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from partonladder.config import parse_config
from partonladder.errors import InputError
from partonladder.provenance.plan import Plan
from partonladder.provenance.set_checks import check_sets
from partonladder.theory.lhapdf_set import LhapdfSet, labelled
from partonladder.theory.partons import PIDS
from partonladder.theory.settings import Settings
from toys import benchmark_pdf, default_config, reference, tiny_project

X = np.array([0.01, 0.3])
USES = {
    "t0": {"t0": {"lhapdf": "mine"}},
    "compare": {"bands": {"compare": "mine"}},
    "truth": {"foreign_truths": {"realisations": 2, "lhapdf": "mine"}},
}


def write_set(
    info="", members=(benchmark_pdf,), x=(1e-6, 1), q="1 2 4 8", header="PdfType: central"
):
    """Each member is the same at every scale."""
    Path("mine").mkdir(exist_ok=True)
    Path("mine/mine.info").write_bytes(info.encode("latin-1"))
    knots = np.geomspace(*x, 300)
    for i, pdf in enumerate(members):
        rows = [knots, q.split(), PIDS, *pdf(knots).T.repeat(4, axis=0)]
        lines = [header, "---", *(" ".join(map(str, row)) for row in rows), "---"]
        Path(f"mine/mine_{i:04d}.dat").write_text("\n".join(lines))


def centre(x=X, **settings):
    return LhapdfSet.open("mine").at_q0(x, Settings(**settings))


def neutron(x):
    return benchmark_pdf(x)[[0, 1, 3, 2, 4, 6, 5, 7, 8]]


@pytest.mark.parametrize(
    "info", ["", "Particle: 2212", "Particle:\t1000010010\r\nAuthors: Müller\r\n---\r\n"]
)
def test_a_proton_is_read_whether_or_not_it_says_so(here, info):
    write_set(info)
    assert centre() == pytest.approx(benchmark_pdf(X), rel=1e-5)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        *(({"info": f"Particle: {pid}"}, f"Particle: {pid}") for pid in (-2212, 2112, 1000822080)),
        ({"header": "Particle: 211"}, "mine_0000.dat has Particle: 211"),
        ({"info": "Particle: 2212\nSetType: fragfn"}, "SetType: fragfn"),
        ({"info": "Polarized: true"}, "Polarized: true"),
        ({"info": "SetDesc: [\nParticle: 211"}, "not YAML"),
        ({"members": [neutron]}, "1.00 u and 2.00 d"),
        ({"members": [lambda x: 0.4 * benchmark_pdf(x) + 0.6 * neutron(x)]}, "1.40 u and 1.60 d"),
        ({"members": [lambda x: benchmark_pdf(x)[::-1]]}, "-2.00 u and -1.00 d"),
        ({"members": [lambda x: 0.6 * benchmark_pdf(x) - 0.45 * neutron(x)]}, "0.75 u and -0.30 d"),
    ],
)
def test_any_other_target_is_refused(here, keys, message):
    write_set(**keys)
    with pytest.raises(InputError, match=message):
        centre()


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"info": "Particle: 211"}, "Particle: 211"),
        ({"members": [neutron]}, "not the unpolarised PDF of a proton"),
        ({"x": (1e-6, 0.5)}, "does not cover x = 0.[6-9]"),
        ({"x": (0.06, 1)}, "does not cover x = 0.0"),
        ({"q": "2 4 8 16"}, "does not cover Q = 1.65"),
    ],
)
def test_each_use_of_a_set_is_checked_before_any_job(here, use, keys, message):
    config = parse_config(tiny_project(here, **USES[use]))
    write_set()
    check_sets(Plan(config).config)
    write_set(**keys)
    with pytest.raises(InputError, match=message):
        check_sets(Plan(config).config)


def test_the_built_in_theory_needs_a_set_up_to_x_1(here):
    config = parse_config(default_config(datasets=default_config()["datasets"][:1], **USES["t0"]))
    write_set(x=(1e-6, 0.9))
    with pytest.raises(InputError, match="does not cover x = 1"):
        check_sets(config)
    write_set(x=(1e-6, 0.99))
    check_sets(config)
    last, halfway, end = centre(np.array([0.99, 0.995, 1]))[6]
    assert (halfway, end) == pytest.approx((last / 2, 0))


@pytest.mark.parametrize("name", ["HERAPDF20_NNLO", "MSTW2008nlo90cl", "NNPDF40_nnlo_as_01180"])
def test_published_protons_are_accepted(name):
    published = LhapdfSet.open(reference(f"public/{name}"))
    assert published.at_q0(np.array([1e-6, 0.3, 1]), Settings())[6, 1] == pytest.approx(0.6, 0.2)


@pytest.mark.parametrize(("header", "size"), [("PdfType: central", 1), ("PdfType: replica", 1.02)])
def test_a_member_0_that_is_a_replica_is_not_the_centre(here, header, size):
    members = [lambda x, each=each: each * benchmark_pdf(x) for each in (1, 1.01, 1.03)]
    write_set("ErrorType: replicas\nNumMembers: 3", members, header=header)
    assert centre() == pytest.approx(size * benchmark_pdf(X), rel=1e-5)


def test_a_set_that_forces_positivity_is_read_as_lhapdf_reads_it(here):
    write_set("ForcePositive: 1", [lambda x: benchmark_pdf(x) - 0.1 * np.ones((9, 1))])
    assert centre() == pytest.approx((benchmark_pdf(X) - 0.1).clip(0), rel=1e-4)


def test_an_input_of_three_flavours_is_read_below_the_charm_threshold(here):
    Path("mine").mkdir()
    blocks = [f"0.001 1\n{q}\n21\n{g} {g} {g} {g}\n" for q, g in (("1 1.5", 1), ("1.5 5", 2))]
    Path("mine/mine_0000.dat").write_text("---\n".join(["", *blocks, ""]))
    assert centre(q0=1.5, masses=(1.5, 5, 170))[4] == pytest.approx(1)
    assert centre(q0=1.5, masses=(1.4, 5, 170))[4] == pytest.approx(2)


@pytest.mark.parametrize(("use", "key"), [("t0", "problem"), ("truth", "truths")])
def test_the_info_file_is_in_the_keys(here, use, key):
    config = parse_config(tiny_project(here, **USES[use]))
    keys = set()
    for info in ("ForcePositive: 0", "ForcePositive: 1"):
        write_set(info)
        keys.add(Plan(config).keys[key])
    assert len(keys) == 2


@pytest.mark.parametrize("name", ["mine_0000.dat", "mine_0002.dat", "mine.info"])
def test_an_oversized_file_is_refused_without_being_read(here, name):
    write_set("ErrorType: replicas\nNumMembers: 3", [benchmark_pdf] * 3)
    os.truncate(f"mine/{name}", 6 * 10**9)  # a sparse file, which takes no space
    with pytest.raises(InputError, match=f"{name}.* the limit of"):
        Plan(parse_config(tiny_project(here, **USES["compare"])))


def test_aliases_in_the_metadata_are_not_expanded(here):
    levels = [f"a{i + 1}: &a{i + 1} {{<<: [{f'*a{i}, ' * 9}]}}" for i in range(20)]
    write_set("\n".join(["a0: &a0 {b: 1}", *levels, "ErrorType: *a20"]))
    assert not LhapdfSet.open("mine").kind


@given(st.sets(st.lists(st.sampled_from("abc"), min_size=1, max_size=3).map("/".join)))
def test_every_folder_has_a_label_of_its_own(folders):
    by_label = labelled(folders, taken={"a"})
    assert sorted(by_label.values()) == sorted(folders)
    assert "a" not in by_label
