"""Sets that are written from stored draws, as a notebook and the run write them."""

import numpy as np
import pandas as pd
import pytest
import yaml

import made_up
from partonladder.api import write_hessian_set, write_lhapdf
from partonladder.config import TheoryConfig, parse_config
from partonladder.errors import InputError
from partonladder.export.description import set_index
from partonladder.export.lhapdf import NoSet
from partonladder.posterior.variations import AlphaSVariations
from partonladder.provenance.set_checks import check_sets
from partonladder.theory import evolution
from partonladder.theory.lhapdf import read_member
from partonladder.theory.lhapdf_set import LhapdfSet
from partonladder.theory.settings import Settings
from posteriors import DRAWS, posterior, varied_pdf
from toys import default_config, with_lhapdf

ODD = 'β: "it\'s" #1 --- [a]'
ALPHA_S = np.linspace(0.11, 0.12, DRAWS)[::-1]
X = np.array([1e-5, 0.01, 0.3, 0.5])
# At NLO, since hoppet then starts at once.
FIXED = TheoryConfig(order="nlo")
SAMPLED = TheoryConfig(order="nlo", alpha_s=[0.11, 0.12], masses=(1.51, 4.5, 172.5))
IN_LHAPDF = """
found = []
for name in given:
    pdfs = lhapdf.getPDFSet(name)
    last = lhapdf.mkPDF(pdfs.lhapdfID + pdfs.size - 1)
    found.append({
        "member": [last.set().name, last.memberID],
        "level": pdfs.errorConfLevel,
        "flavours": sorted(last.flavors()),
        "reach": [last.inRangeQ(1e5), last.alphasQ(1e5) < last.alphasQ(9e4)],
    })
print(json.dumps(found))
"""


def info_of(folder):
    return yaml.safe_load((folder / f"{folder.name}.info").read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """Three quarters of the average are an inadequate fit, and a third model is missing."""
    sampled = {"theory_parameters": ["alpha_s"], "theory_values": ALPHA_S[:, None]}
    posteriors = {
        ODD: posterior(0, theory=FIXED.model_dump(mode="json")),
        "sampled": posterior(1, theory=SAMPLED.model_dump(mode="json"), **sampled),
    }
    ladder = pd.DataFrame({"model": [*posteriors, "lost"], "weight": [0.75, 0.25, 0]})
    ladder = ladder.assign(
        status=["ranked", "ranked", "uncertified"],
        adequate=[False, True, None],
        chi2_min=[150.0, 31.0, None],
        chi2_judged=[150.0, 31.0, None],
        tolerance=[1.0, 1.0, None],
        n_data=30,
        prior_weight=1.0,
    )
    folder = tmp_path_factory.mktemp("run")
    return made_up.results_in(
        folder, {"ladder": ladder}, [made_up.fixed_target("F2")], (), posteriors
    )


@pytest.fixture(scope="module")
def sets(results):
    folder = results.folder / "sets"
    write_lhapdf(results, "average", folder, replicas=8)
    write_hessian_set(results, folder, most=2)
    return folder / "partonladder_average", folder / "partonladder_average_hessian"


def test_the_replicas_are_each_models_share_of_draws_with_their_own_theory(sets):
    expected = {}
    for theory, seed, couplings in ((FIXED, 0, [0.118] * 6), (SAMPLED, 1, ALPHA_S[:2])):
        for draw, alpha_s in enumerate(couplings):
            evolution.start(Settings(alpha_s=alpha_s, masses=theory.masses, order="nlo"), 1e-6, 60)
            evolution.evolve(evolution.input_x(), varied_pdf(evolution.input_x(), seed)[draw])
            xf = evolution.evolved(X, np.array([50.0]))[2:-2, :, 0]
            expected[xf[4, 2]] = xf, alpha_s, theory.masses[1]
    members = sorted(sets[0].glob("*.dat"))
    mean, *replicas = (read_member(path, X, 50.0) for path in members)
    assert mean == pytest.approx(np.mean(replicas, axis=0), rel=1e-5)
    for path, found in zip(members[1:], replicas, strict=True):
        xf, alpha_s, bottom = expected.pop(min(expected, key=lambda g: abs(g - found[4, 2])))
        stated = info_of(sets[0]) | yaml.safe_load(path.read_text().partition("---")[0])
        assert found == pytest.approx(xf, rel=1e-3)
        assert (stated["AlphaS_MZ"], stated["MBottom"]) == pytest.approx((alpha_s, bottom), 1e-4)
    assert not expected


def test_a_description_names_the_data_the_scheme_and_what_is_wrong(results, sets, tmp_path):
    for info in map(info_of, sets):
        assert info["SetDesc"].startswith(f"INADEQUATE FIT: {ODD} has chi2/N = 5.00")
        for words in ("lacks lost", "30 points of F2", "NLO", "FONLL", "5 flavours", "(75.0%)"):
            assert words in info["SetDesc"]
    alone = info_of(write_lhapdf(results, "sampled", tmp_path, replicas=1))["SetDesc"]
    assert alone.startswith("The model sampled, fitted to")
    assert "fitted between 0.11 and 0.12" in alone


def test_only_the_hessian_set_states_a_level(sets):
    assert [info_of(each).get("ErrorConfLevel") for each in sets] == [None, 68.268949]
    assert [LhapdfSet.open(each).kind for each in sets] == ["replicas", "symmhessian"]


def test_no_two_members_of_a_runs_sets_share_an_id(results, sets):
    ids = [info_of(each)["SetIndex"] for each in sets]
    ids += [set_index(results, model, "partonladder") for model in results.weights]
    ids += [set_index(results, "average", "another")]
    assert np.diff(sorted(ids)).min() > 1000
    assert 50_000_000 < min(ids) < max(ids) < 2**31 - 1000


def test_the_lhapdf_library_finds_members_by_their_ids(sets):
    folder = sets[0].parent
    lines = [f"{info_of(each)['SetIndex']} {each.name} 1\n" for each in sets]
    (folder / "pdfsets.index").write_text("".join(lines))
    replicas, hessian = with_lhapdf(IN_LHAPDF, folder, [each.name for each in sets])
    assert (replicas["member"], hessian["member"]) == ([sets[0].name, 8], [sets[1].name, 2])
    assert (replicas["level"], hessian["level"]) == pytest.approx((-1, 68.268949))
    for found in (replicas, hessian):
        assert found["flavours"] == [-5, -4, -3, -2, -1, 1, 2, 3, 4, 5, 21]
        assert found["reach"] == [True, True]


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("average", {}, "exists already"),
        ("lost", {}, "not ranked"),
        ("sampled", {"replicas": DRAWS + 1}, f"from 1 to {DRAWS}"),
        ("sampled", {"prefix": "../up"}, "prefix"),
    ],
)
def test_a_set_that_cannot_be_written_is_refused(results, sets, model, options, message):
    with pytest.raises(InputError, match=message):
        write_lhapdf(results, model, sets[0].parent, **options)


WITH_ALPHA_S = """
pdfs = lhapdf.getPDFSet(given)
members = pdfs.mkPDFs()
gluons = [member.xfxQ(21, 0.3, 50) for member in members]
couplings = [member.alphasQ(91.2) for member in members]
print(json.dumps([gluons, couplings, pdfs.uncertainty(gluons).errplus]))
"""


@pytest.fixture(scope="module")
def varied_sets(tmp_path_factory):
    """The refits' means are the first two draws. Returns the sets' folder."""
    draws = posterior(0, theory=FIXED.model_dump(mode="json"))
    variations = AlphaSVariations(["toy"], [0.115, 0.121], draws.xf[None, :2])
    ladder = made_up.of_posteriors(tmp_path_factory.mktemp("plain"), {"toy": draws}).table("ladder")
    folder = tmp_path_factory.mktemp("varied")
    results = made_up.results_in(
        folder, {"ladder": ladder}, posteriors={"toy": draws}, variations=variations
    )
    write_lhapdf(results, "average", folder / "sets", replicas=5)
    write_hessian_set(results, folder / "sets", most=3)
    return folder / "sets"


@pytest.mark.parametrize("name", ["partonladder_average", "partonladder_average_hessian"])
def test_two_more_members_evolve_the_refits_with_their_own_coupling(varied_sets, name):
    plain, varied = (info_of(varied_sets / each) for each in (name, f"{name}_pdfas"))
    assert varied["ErrorType"] == plain["ErrorType"] + "+as"
    assert len({info_of(each)["SetIndex"] for each in varied_sets.iterdir()}) == 4
    members = sorted((varied_sets / f"{name}_pdfas").glob("*.dat"))
    assert len(members) == varied["NumMembers"] == plain["NumMembers"] + 2
    for draw, (alpha_s, path) in enumerate(zip([0.115, 0.121], members[-2:], strict=True)):
        evolution.start(Settings(alpha_s=alpha_s, order="nlo"), 1e-6, 60)
        evolution.evolve(evolution.input_x(), varied_pdf(evolution.input_x())[draw])
        expected = evolution.evolved(X, np.array([50.0]))[2:-2, :, 0]
        assert read_member(path, X, 50.0) == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("name", ["partonladder_average", "partonladder_average_hessian"])
def test_the_lhapdf_library_adds_the_variation_in_quadrature(varied_sets, name):
    *_, of_pdfs = with_lhapdf(WITH_ALPHA_S, varied_sets, name)
    gluons, couplings, total = with_lhapdf(WITH_ALPHA_S, varied_sets, f"{name}_pdfas")
    assert couplings[-3:] == pytest.approx([0.118, 0.115, 0.121], rel=1e-3)
    assert total == pytest.approx(np.hypot(of_pdfs, max(gluons[0], *gluons[-2:]) - gluons[0]), 1e-4)
    assert total > 1.01 * of_pdfs


def test_draws_that_are_not_finite_give_no_set(here):
    broken = posterior()
    broken.xf[3, 4, 0] = np.inf
    results = made_up.of_posteriors(here, {"toy": broken})
    with pytest.raises(NoSet, match="toy are not finite at x = 1e-10"):
        write_hessian_set(results, "sets")
    with pytest.raises(NoSet, match="toy are not finite"):
        write_lhapdf(results, "toy", "sets")


def two_models(**lhapdf):
    models = [{"name": "A", "form": "herapdf"}, {"name": "average_hessian", "form": "grid"}]
    return parse_config(default_config(models=models, lhapdf=lhapdf, bands={"draws": 500}))


def test_only_the_average_is_exported_unless_more_is_asked_for():
    assert two_models().exported == ["average"]
    assert two_models(models=["a", "Average", "A"]).exported == ["average", "A"]
    assert two_models(models=[]).exported == two_models(replicas=0).exported == []
    assert len(parse_config(default_config(lhapdf={"models": "all"})).exported) == 10


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"models": "avrage"}, "lhapdf.models: 'avrage'. Did you mean 'average'"),
        ({"models": "all"}, "'average_hessian' is kept"),
        ({"replicas": 501}, "raise bands.draws"),
    ],
)
def test_exports_that_cannot_be_made_are_refused_before_any_job(keys, message):
    with pytest.raises(InputError, match=message):
        check_sets(two_models(**keys))
