"""Draws of x·f, moments, luminosities and observables, against closed forms and other programs."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pineappl.convolutions import Conv
from pineappl.pids import PidBasis
from scipy.integrate import quad_vec
from scipy.special import beta

from grids import UNPOLARISED, convolve, fk_table, make_grid, save
from partonladder.config import TheoryConfig
from partonladder.errors import InputError
from partonladder.export.eigenvectors import principal_components
from partonladder.posterior.flavours import NAMED, coefficients
from partonladder.posterior.pdf import Pdf
from partonladder.posterior.pdf_warnings import PdfWarning, silenced
from partonladder.posterior.record import Posterior
from partonladder.theory import evolution
from partonladder.theory.ensemble import evolve_each
from partonladder.theory.evolution import PARTONS
from partonladder.theory.partons import PIDS
from partonladder.theory.settings import Settings
from posteriors import DRAWS, posterior, varied_pdf

pytestmark = pytest.mark.filterwarnings("error::partonladder.posterior.pdf_warnings.PdfWarning")
Q0 = 1.65


@pytest.fixture(scope="module")
def pdf():
    return Pdf.of("toy", posterior())


def test_between_the_nodes_each_draw_is_its_own_curve(pdf):
    x = np.r_[np.geomspace(1e-9, 0.1, 30), np.linspace(0.11, 0.8, 30)]
    exact = varied_pdf(x)
    assert pdf.xf("ubar", x) == pytest.approx(exact[:, 2], rel=2e-5)
    assert pdf.xf(21, x) == pytest.approx(exact[:, 4], rel=2e-5)


@pytest.mark.parametrize("exact", [False, pytest.param(True, marks=pytest.mark.long)])
def test_evolving_the_splines_evolves_each_draw(exact):
    x, q = np.array([1e-3, 0.02, 0.3, 0.5]), np.array([2.0, 30.0])
    own = posterior()
    own.xf[:, 1] *= 1.3  # s̄ is not s, and there is charm
    own.xf[:, 8] = own.xf[:, 7] / 2
    with silenced():
        found = [Pdf.of("toy", own).xf(name, x.repeat(2), np.tile(q, 4))[:2] for name in PARTONS]
    evolution.start(Settings(), 1e-3, 30, exact=exact)
    asked = evolution.input_x()
    inputs = varied_pdf(asked)[:2]
    inputs[:, 1] *= 1.3
    inputs[:, 8] = inputs[:, 7] / 2
    direct = evolve_each(asked, inputs, x, q).reshape(2, len(PARTONS), -1).swapaxes(0, 1)
    assert np.array(found)[3:] == pytest.approx(direct[3:], rel=3e-4 if exact else 2e-5, abs=1e-8)
    assert np.array(found)[:3] == pytest.approx(direct[:3], rel=1e-3, abs=1e-7)


@pytest.mark.parametrize("n", [0.5, 1, 2, 3.5])
def test_a_moment_is_eulers_beta_function(pdf, n):
    with pytest.warns(PdfWarning, match="fixed by construction"):
        found = pdf.moment("uv", n)
    # At n = 0.5, 0.2% of it lies below the first node.
    assert found == pytest.approx(5.1072 * beta(n - 0.2, 4), rel=1e-5)


def test_a_truncated_moment_and_a_luminosity_agree_with_adaptive_quadrature(pdf):
    def xf(flavour, x):
        return varied_pdf(np.array([x]))[:, flavour, 0]

    part = quad_vec(lambda x: xf(4, x), 0.02, 0.6)[0]
    assert pdf.moment("g", x_min=0.02, x_max=0.6)[:, 0] == pytest.approx(part, rel=1e-6)
    tau = (Q0 / 20) ** 2
    # The definition, in f and not in x·f.
    one_way = quad_vec(lambda x: xf(6, x) / x * xf(3, tau / x) / (tau / x) / x, tau, 1)[0] / 20**2
    found = pdf.luminosity(("u", "dbar"), Q0, 20)[:, 0]
    assert found == pytest.approx(2 * one_way, rel=1e-5)
    gg = quad_vec(lambda x: xf(4, x) * xf(4, tau / x) / tau / x, tau, 1)[0] / 20**2
    assert pdf.luminosity("GG", Q0, 20)[:, 0] == pytest.approx(gg, rel=1e-5)


def test_the_channels_add_up_to_all_pairs_of_partons(pdf):
    channels = sum(pdf.luminosity(name, Q0, 100) for name in ("gg", "qg", "qq"))
    assert channels == pytest.approx(pdf.luminosity(("singlet + g", "singlet + g"), Q0, 100))
    pairs = sum(pdf.luminosity((quark, -quark), Q0, 100) for quark in range(1, 6))
    assert pdf.luminosity("qqbar", Q0, 100) == pytest.approx(pairs)


def test_a_symmetric_sea_fixes_the_gottfried_sum_and_is_named(pdf):
    mixed = Pdf.average(
        {"open": posterior(), "tied": posterior(1, symmetric_sea=True)},
        {"open": 0.75, "tied": 0.25},
    )
    with pytest.warns(PdfWarning, match=r"fixed by construction in tied \(25%") as caught:
        gottfried = mixed.moment("u+ - d+", n=1)[:, 0] / 3
    assert caught[0].filename == __file__
    assert gottfried[mixed.models == "tied"] == pytest.approx(1 / 3, abs=1e-5)
    assert gottfried[mixed.models == "open"].max() < 0.33
    with pytest.warns(PdfWarning, match="dbar - ubar is fixed by construction in tied"):
        mixed.xf("dbar - ubar", 0.2)
    assert pdf.moment("u+ - d+", n=1).std() > 0.001  # and no warning


def test_what_the_data_do_not_reach_is_named(pdf):
    narrow = Pdf.of("toy", posterior(x_range=[0.07, 0.75]))
    narrow.xf("g", [0.07, 0.7])
    narrow.moment("g", n=4)
    with pytest.warns(PdfWarning, match="x = 0.01 lies outside"):
        narrow.xf("g", [0.3, 0.01])
    with pytest.warns(
        PdfWarning, match=r"[34]\d% of the moment n = 2 of g comes from PDFs outside"
    ):
        narrow.moment("g")
    with pytest.warns(PdfWarning, match="does not converge at small x in 100.0%"):
        pdf.moment("g", n=1)
    with pytest.warns(PdfWarning, match="too rough"):
        Pdf.of("toy", posterior(spline_error=0.5))


def test_each_models_draws_evolve_with_its_own_theory():
    weak = TheoryConfig(alpha_s=0.11).model_dump(mode="json")
    parts = {"usual": posterior(), "weak": posterior(theory=weak)}
    mixed = Pdf.average(parts, dict.fromkeys(parts, 0.5))
    pooled = mixed.xf("u", 0.5, 10)[:, 0]
    alone = [Pdf.of("toy", part).xf("u", 0.5, 10)[: DRAWS // 2, 0] for part in parts.values()]
    assert alone[1].min() > alone[0].max()  # a weaker coupling radiates less
    for name, own in zip(parts, alone, strict=True):
        assert np.sort(pooled[mixed.models == name]) == pytest.approx(np.sort(own))


@pytest.mark.parametrize("hadrons", [(2212,), (2212, -2212)])
def test_a_grid_agrees_with_pineappls_own_convolution(pdf, here, hadrons):
    grid = make_grid(3, hadrons=hadrons)
    table = fk_table(grid)
    flavours = dict(zip(PIDS, range(len(PIDS)), strict=True))

    def at_q0(pid, x, _):
        return varied_pdf(np.array([x]))[0, flavours[pid], 0] if pid in flavours else 0.0

    table.rotate_pid_basis(PidBasis.Pdg)
    direct = table.convolve([Conv(convolution_types=UNPOLARISED, pid=2212)], [at_q0])
    assert pdf.predict(save(table, "evolved"))[0] == pytest.approx(direct, rel=1e-3)


@pytest.mark.long
def test_a_grid_is_evolved(pdf, here):
    grid = make_grid(3)
    found = pdf.predict(save(grid, "mine"))[0]
    asked = evolution.input_x()
    evolution.evolve(asked, varied_pdf(asked)[0])

    def xf(pid, x, q2):
        index = 6 + (0 if pid == 21 else pid)
        return evolution.evolved_at(np.array([x]), np.sqrt([q2]))[index, 0] if pid != 22 else 0.0

    direct = convolve(grid, xf, lambda q2: evolution.alpha_s(np.sqrt([q2]))[0])
    assert found == pytest.approx(direct, rel=1e-3)


@given(st.dictionaries(st.sampled_from(list(NAMED)), st.integers(-9, 9), min_size=1, max_size=4))
def test_a_sum_of_flavours_is_read_as_it_is_written(terms):
    text = " ".join(f"{'-' if n < 0 else '+'} {abs(n)} {name}" for name, n in terms.items())
    expected = sum(n * NAMED[name] for name, n in terms.items())
    assert coefficients(text) == pytest.approx(expected)


def test_a_sign_belongs_to_the_name_that_it_touches():
    assert coefficients("U⁺−d⁺") == pytest.approx(coefficients("u + ubar - d - dbar"))  # noqa: RUF001
    assert coefficients("dbar-ubar") == pytest.approx(NAMED["dbar"] - NAMED["ubar"])
    assert coefficients("u+d") == pytest.approx(NAMED["u"] + NAMED["d"])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda pdf: pdf.xf("gluon", 0.1), "unknown flavour 'gluon'"),
        (lambda pdf: pdf.xf(22, 0.1), "unknown flavour 22"),
        (lambda pdf: pdf.xf("d/u", 0.1), "For a ratio"),
        (lambda pdf: pdf.xf("u+ d", 0.1), "not a sum"),
        (lambda pdf: pdf.xf("", 0.1), "not a sum"),
        (lambda pdf: pdf.xf("u", [0.1, 1.5]), "x = 1.5 is not between"),
        (lambda pdf: pdf.xf("u", np.nan), "x = nan"),
        (lambda pdf: pdf.xf("u", 0.1, 1), "Q = 1 GeV is not between q0"),
        (lambda pdf: pdf.xf("u", [0.1, 0.2], [2, 3, 4]), "of one length"),
        (lambda pdf: pdf.xf("u", []), "no point"),
        (lambda pdf: pdf.xf("u", np.full(10_001, 0.1)), "limit is 10000"),
        (lambda pdf: pdf.moment("u", x_min=0.5, x_max=0.2), "x_min < x_max"),
        (lambda pdf: pdf.luminosity("ug", 125), "unknown channel"),
        (lambda pdf: pdf.luminosity("gg", 125, sqrt_s=13.6), "below sqrt_s"),
        (lambda pdf: pdf.predict("f2", x=0.1, q2=10), "unknown observable"),
        (lambda pdf: pdf.predict("f2_proton", x=0.1), "both x and q2"),
        (lambda pdf: pdf.predict("f2_proton", x=0.1, q2=1), "below q0²"),
        (lambda pdf: pdf.predict("nc_positron", x=0.1, q2=10), "inelasticity"),
        (lambda pdf: pdf.predict("nothing.lz4"), "neither a file nor a fitted dataset"),
        (lambda pdf: pdf.predict({"nnpdf": "SLAC"}), "SLAC"),
    ],
)
def test_a_bad_question_is_refused(pdf, call, message):
    with pytest.raises(InputError, match=message):
        call(pdf)


def test_eigenvectors_keep_the_spread_and_too_few_do_not():
    rng = np.random.default_rng(0)
    values = rng.standard_normal((300, 6)) @ rng.standard_normal((6, 40)) * np.geomspace(1, 1e6, 40)
    inside = np.ones(40, bool)
    for most, kept in ((20, True), (3, False)):
        members = principal_components(values, inside, most).T @ values / np.sqrt(299)
        assert len(members) == min(most, 6)
        assert np.allclose(members.T @ members, np.cov(values.T), rtol=1e-6) == kept


def test_stored_draws_keep_their_sum_rules_and_their_ties(here):
    posterior(symmetric_sea=True).write(here / "draws.h5")
    stored = Posterior.read(here / "draws.h5")
    assert stored.xf == pytest.approx(varied_pdf(stored.x, symmetric_sea=True), rel=2e-7)
    assert (stored.xf[:, 2] == stored.xf[:, 3]).all()
    # At x = 1e-9 the valence is 1e-7 of the sea, so seven digits of u and of ū would lose it.
    x = np.array([1e-9, 1e-8])
    with silenced():
        pdf = Pdf.of("toy", stored)
        assert pdf.xf("uv", x)[0] == pytest.approx(5.1072 * x**0.8, rel=1e-3)
        assert pdf.moment("uv", n=1) == pytest.approx(2, abs=2e-5)
