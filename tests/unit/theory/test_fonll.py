from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad

from partonladder.config import parse_config
from partonladder.data.covariance import Covariance
from partonladder.data.load import load_datasets
from partonladder.errors import InputError
from partonladder.theory import evolution
from partonladder.theory.build import build_theory, check_providers
from partonladder.theory.checks import check_coupling
from partonladder.theory.cross_sections import F2, FL, W_MINUS, W_PLUS, XF3
from partonladder.theory.fk import FLAVOURS
from partonladder.theory.interpolation import Interpolation
from partonladder.theory.lhapdf import central_member, read_member
from partonladder.theory.observables import theory_of
from partonladder.theory.providers.dis import quarks
from partonladder.theory.providers.dis.fonll import charged, neutral, pairs
from partonladder.theory.providers.dis.provider import Points, compute_observables
from partonladder.theory.reactions import REACTIONS
from partonladder.theory.settings import Settings
from toys import ROOT, benchmark_pdf, default_config, reference

GRID = Interpolation(1e-4)
X = np.array([1e-3, 0.02, 0.2])


def shape(x):
    return x**-0.1 * (1 - x) ** 5


def leading_order_pairs(function, x, xi):
    """C ⊗ `shape` for γ*g → QQ̄, in units of αs/4π (arXiv:1001.2312, Eq. 50, for F2)."""

    def integrand(log_z):
        z, e = np.exp(log_z), 1 / xi
        beta = np.sqrt(1 - 4 * e * z / (1 - z))
        log = np.log((1 + beta) / (1 - beta))
        f2 = 2 * log * (z**2 + (1 - z) ** 2 + 4 * e * z * (1 - 3 * z) - 8 * e**2 * z**2)
        f2 += 2 * beta * (8 * z * (1 - z) - 1 - 4 * e * z * (1 - z))
        fl = 8 * beta * z * (1 - z) - 16 * e * z**2 * log
        return z * (f2 if function == F2 else fl) * shape(x / z)

    threshold = xi / (xi + 4)
    return quad(integrand, np.log(x), np.log(threshold))[0] if x < threshold else 0.0


@pytest.mark.parametrize("function", [F2, FL])
@pytest.mark.parametrize("xi", [0.15, 2.3, 300])
def test_leading_order_pairs_match_the_closed_form(function, xi):
    ours = neutral.massive_terms(X, xi, GRID)[:, function, pairs.GLUON_LO] @ shape(GRID.x)
    assert ours == pytest.approx([leading_order_pairs(function, x, xi) for x in X], rel=1e-3)


@pytest.mark.parametrize("current", [neutral, charged])
def test_every_massive_term_tends_to_its_asymptotic_one(current):
    """The gap is ln^k ξ/ξ, so it more than halves from ξ = 300 to 1000. A wrong limit's stays."""

    def gap(xi, factor):
        massive = current.massive_terms(X, xi, GRID) @ shape(GRID.x)
        asymptotic = current.asymptotic_terms(X, xi, GRID) @ shape(GRID.x)
        exists = np.abs(asymptotic).max(axis=0) > 1e-9
        return np.abs(massive - factor * asymptotic).max(axis=0)[exists]

    assert (gap(1000, 1) < gap(300, 1) / 2).all()
    assert (gap(1000, 1.5) > gap(300, 1.5) / 2).all()


def test_the_asymptotic_charged_current_obeys_the_sum_rules():
    """Those of Adler, Bjorken, and Gross and Llewellyn Smith: 0, -2 C_F and -3 C_F in αs/4π."""
    grid = Interpolation(1e-6)
    nodes, weights = np.polynomial.legendre.leggauss(60)
    x = ((1 + nodes) / 2) ** 2 * (1 - 1e-6) + 1e-6
    terms = charged.asymptotic_terms(x, 10, grid) @ (grid.x * (1 - grid.x) ** 3)
    moments = np.einsum("x,xft->ft", weights * (1 + nodes) / x, terms)
    ratios = moments[:, charged.QUARK_NLO] / moments[F2, charged.QUARK_LO]
    found = [ratios[F2], ratios[F2] - ratios[FL], ratios[XF3]]
    assert found == pytest.approx([0, -8 / 3, -4], abs=0.02)


@given(st.floats(1, 1000), st.floats(0.01, 0.3))
def test_a_struck_heavy_quark_scatters_like_a_dirac_particle(xi, x):
    added = neutral.struck_quark_terms(np.array([x]), xi, GRID)[0] @ shape(GRID.x)
    assert added[FL] / (shape(x) + added[F2]) == pytest.approx(4 / (4 + xi), rel=1e-3)


@given(st.integers(0, 1000), st.floats(0.1, 0.4))
def test_one_quarks_share_is_recovered_from_the_sums(seed, sin2):
    each = np.random.default_rng(seed).normal(size=(len(quarks.QUARKS), 3))
    sums = quarks.quark_couplings(sin2) @ each
    sums[W_PLUS], sums[W_MINUS] = np.outer([0.7, 1.3], each[: quarks.BOTTOM].sum(axis=0))
    photon_f2 = np.zeros_like(sums)
    photon_f2[0, F2] = 1
    found = [(quarks.isolating(photon_f2, tag, sin2) * sums).sum() for tag in ("charm", "bottom")]
    mean_of_up_types = each[[quarks.UP, quarks.CHARM], F2].mean()
    assert found == pytest.approx([4 / 9 * mean_of_up_types, each[quarks.BOTTOM, F2] / 9])


# Round masses, so that a point can lie exactly on a threshold, and a weak coupling, so that what is
# beyond NNLO is small.
SETTINGS = Settings(
    q0=1.6,
    alpha_s=0.08,
    masses=(1.5, 5.0, 172.5),
    target_mass=0,
    sin2_theta_w=0.25,
)
AROUND_BOTTOM = [24.99, 25, 25.01]
CASES = {
    "bottom across": ("reduced_bottom", 0.01, AROUND_BOTTOM),
    "proton across": ("f2_proton", 0.01, AROUND_BOTTOM),
    "bottom closed": ("reduced_bottom", 0.2, [10]),
    "charm far": ("reduced_charm", 0.01, [2249, 2251]),
    "bottom far": ("reduced_bottom", 0.01, [24990, 25010]),
    "neutrino far": ("neutrino_lead", 0.01, [2249, 2251]),
}


@pytest.fixture(scope="module")
def tables():
    points = []
    for name, x, q2 in CASES.values():
        ones = np.ones(len(q2))
        points.append(Points(name, REACTIONS[name], x * ones, np.array(q2, float), 0 * ones))
    observables = compute_observables(points, SETTINGS)
    return {case: theory_of([its]) for case, its in zip(CASES, observables, strict=True)}


def predicted(theory):
    return theory.predict(benchmark_pdf(theory.x))


@pytest.mark.parametrize(("case", "jump"), [("bottom across", 0.02), ("proton across", 1e-3)])
def test_at_threshold_the_result_is_the_massive_one(tables, case, jump):
    """Below, it is massive alone. Above, the massless and asymptotic parts cancel to O(αs³)."""
    below, *from_threshold = predicted(tables[case])
    assert below > 0
    assert from_threshold == pytest.approx([below] * 2, rel=jump)


def test_without_the_energy_for_a_pair_there_is_no_bottom(tables):
    """This also needs hoppet's weak mixing angle to be ours."""
    assert predicted(tables["bottom closed"]) == pytest.approx([0], abs=1e-10)


@pytest.mark.parametrize("case", ["charm far", "bottom far", "neutrino far"])
def test_far_above_threshold_the_result_is_the_massless_one(tables, case):
    """The second point lies beyond the largest ξ, where no mass term is added."""
    with_masses, massless = predicted(tables[case])
    assert with_masses == pytest.approx(massless, rel=4e-3)


@pytest.mark.parametrize(("case", "quark"), [("charm far", "c"), ("bottom far", "b")])
def test_a_heavy_quarks_f2_is_nearly_its_density(tables, case, quark):
    """The parton model, up to αs. At q0 there is much charm, but none of it may come from u."""

    def pdf(x):
        xf = benchmark_pdf(x)
        xf[FLAVOURS.index("c")] = 0.3 * (1 - x) ** 3
        return xf

    _, x, q2 = CASES[case]
    hoppet_x = evolution.input_x()
    evolution.evolve(hoppet_x, pdf(hoppet_x))
    xf = dict(zip(evolution.PARTONS, evolution.evolved(np.array([x]), np.sqrt(q2)), strict=True))
    density = (xf[quark] + xf[f"{quark}bar"])[0]
    expected = quarks.CHARGES[quarks.QUARKS.index(quark)] ** 2 * density
    assert tables[case].predict(pdf(tables[case].x)) == pytest.approx(expected, rel=0.1)


def test_what_fonll_cannot_compute_is_refused():
    charm = [{"nnpdf": "HERA_NC_318GEV_EAVG_CHARM-SIGMARED"}]
    check_providers(parse_config(default_config(datasets=charm)))
    for theory, message in [({"heavy_quarks": "massless"}, "to fonll"), ({"q0": 1.51}, "above")]:
        with pytest.raises(InputError, match=message):
            check_providers(parse_config(default_config(datasets=charm, theory=theory)))
    with pytest.raises(InputError, match="at least 1 GeV"):
        parse_config(default_config(theory={"masses": [0.5, 5, 170]}))
    strong = Settings(q0=4, alpha_s=0.15)
    check_coupling(replace(strong, masses=(1.0, 5, 170), heavy_quarks="massless"))
    with pytest.raises(InputError, match="more than 1 at the charm mass"):
        check_coupling(replace(strong, masses=(1.0, 5, 170)))
    beyond_top = Points("mine", REACTIONS["reduced_bottom"], *np.array([[0.1], [4e4], [0.5]]))
    with pytest.raises(InputError, match="mine has Q² = 40000"):
        compute_observables([beyond_top], replace(SETTINGS, max_flavours=6))


def test_a_config_that_names_no_theory_has_fonll_the_effective_angle_and_five_flavours():
    settings = Settings.of(parse_config(default_config()).theory)
    assert settings == Settings()
    assert settings == Settings(heavy_quarks="fonll", sin2_theta_w=0.23126, max_flavours=5)


@pytest.mark.parametrize("q0", [1.2, 1.5])
def test_from_an_input_of_three_flavours_charm_is_made_and_never_read(q0):
    """The same proton, given at q0 and above the charm mass, has the same F2."""
    x = np.array([0.01, 0.3])
    points = [Points("F2", REACTIONS["f2_proton"], x, np.full(2, 9.0), 0 * x)]
    above = replace(SETTINGS, alpha_s=0.118, order="nlo")
    usual = theory_of(compute_observables(points, above))
    low = theory_of(compute_observables(points, replace(above, q0=q0)))
    with_charm = benchmark_pdf(low.x)
    with_charm[FLAVOURS.index("c")] = with_charm[FLAVOURS.index("s")]
    evolution.evolve(evolution.input_x(), benchmark_pdf(evolution.input_x()))
    evolved = evolution.evolved(usual.x, np.array([above.q0]))[2:-2, :, 0]
    assert low.predict(with_charm) == pytest.approx(usual.predict(evolved), rel=2e-4)


def against_nnpdf(raw):
    """Each dataset's RMS deviation from NNPDF's predictions, our χ²/N over all, and theirs."""
    points = pd.read_csv(reference("dis/points.csv")).set_index(["dataset", "index"])
    member = central_member(reference("public/NNPDF40_nnlo_as_01180"))
    config = parse_config(raw)
    datasets = load_datasets(config)
    theory = build_theory(config, datasets)
    rows = [(d.observable, index) for d in datasets for index in np.flatnonzero(d.kept)]
    table = points.loc[list({name: None for name, _ in rows})]
    assert list(table.index) == rows
    ours = theory.predict(read_member(member, theory.x, config.theory.q0))
    rms = ((ours / table.nnpdf - 1) ** 2).groupby("dataset").mean() ** 0.5
    whiten = Covariance(datasets).whiten
    return rms, [np.mean(whiten((t - table.data).to_numpy()) ** 2) for t in (ours, table.nnpdf)]


@pytest.mark.long
def test_the_global_config_reproduces_nnpdfs_predictions():
    raw = yaml.safe_load((ROOT / "config/global-dis.yaml").read_text())
    rms, (ours, theirs) = against_nnpdf(raw)
    print(rms, ours, theirs)
    is_heavy = rms.index.str.contains("CHARM|BOTTOM")
    assert len(rms) == 17
    assert rms[~is_heavy].max() < 0.01
    assert rms[is_heavy].max() < 0.025
    assert ours == pytest.approx(theirs, abs=0.05)

    # Without masses, and with the on-shell angle, each of these misses.
    controls = [d for d in raw["datasets"] if d["name"].endswith(("e+ 300", "e- 318", "nubar"))]
    massless = {"heavy_quarks": "massless", "sin2_theta_w": 0.2226}
    rms, _ = against_nnpdf(raw | {"datasets": controls, "theory": massless})
    assert rms.min() > 0.01
