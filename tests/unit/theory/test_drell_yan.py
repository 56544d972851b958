"""The built-in Drell-Yan: its normalisation, its tables, its C-factors and its uncertainty."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.integrate import quad

from partonladder import cli
from partonladder.config import DatasetConfig, parse_config
from partonladder.data.covariance import Covariance
from partonladder.data.nnpdf import cut_hadronic, load_nnpdf
from partonladder.errors import InputError
from partonladder.likelihood.assembly import T0, build_problem
from partonladder.theory import evolution
from partonladder.theory.observables import theory_of
from partonladder.theory.providers.choice import BUILT_IN_DRELL_YAN, requests_by_provider
from partonladder.theory.providers.drell_yan import electroweak
from partonladder.theory.providers.drell_yan.bins import Bin, Pair, Target, z_integral
from partonladder.theory.providers.drell_yan.coefficients import (
    Beam,
    born,
    quark_antiquark,
    quark_gluon,
)
from partonladder.theory.providers.drell_yan.measurements import MEASUREMENTS
from partonladder.theory.providers.drell_yan.missing_order import SOURCES
from partonladder.theory.providers.drell_yan.tables import Spline, channels, convolve
from partonladder.theory.providers.interface import Request
from partonladder.theory.settings import Z_MASS, Settings
from toys import benchmark_pdf, default_config, reference, write_config

E605, E866, RATIO, CDF, D0 = MEASUREMENTS


@cache
def measured(name):
    return cut_hadronic(load_nnpdf(name, "legacy"))


def request(name, rows=None, tables=None, **keys):
    dataset = measured(name)
    if rows:
        dataset = dataset.keeping(np.isin(np.arange(len(dataset)), rows))
    return Request(DatasetConfig(nnpdf=name, variant="legacy", **keys), dataset, tables)


def write_factors(folder, **by_table):
    (folder / "cfactor").mkdir(exist_ok=True)
    for table, factors in by_table.items():
        np.savetxt(folder / f"cfactor/CF_QCD_{table}.dat", factors)


@pytest.mark.parametrize("target", Target)
def test_leading_order_is_the_parton_models_formula(target):
    mass, rapidity, sqrt_s, alpha = 4.0, 0.7, 38.8, 1 / 137
    x1, x2 = mass / sqrt_s * np.exp([rapidity, -rapidity])
    _, sbar1, ubar1, dbar1, _, d1, u1, s1, _ = benchmark_pdf(x1) / x1
    _, sbar2, ubar2, dbar2, _, d2, u2, s2, _ = benchmark_pdf(x2) / x2
    if target is Target.ANTIPROTON:
        u2, d2, ubar2, dbar2 = ubar2, dbar2, u2, d2
    if target is Target.ISOSCALAR:
        u2 = d2 = (u2 + d2) / 2
        ubar2 = dbar2 = (ubar2 + dbar2) / 2
    up = u1 * ubar2 + ubar1 * u2
    down = d1 * dbar2 + dbar1 * d2 + s1 * sbar2 + sbar1 * s2
    per_mass_squared = 4 * np.pi * alpha**2 / (9 * mass**2 * sqrt_s**2) * (4 * up + down) / 9

    spline = Spline(0.01)
    point = Bin(target, sqrt_s, mass, alpha, [Pair(mass, rapidity, 1)])
    proton = np.pad(benchmark_pdf(spline.x), ((1, 1), (0, 0)))[..., None]
    found = convolve(channels(point, spline, alpha_s=0), proton, target).item()
    assert found == pytest.approx(2 * mass * per_mass_squared * 0.38938e9, rel=3e-4)


def test_the_z_peak_is_the_breit_wigner_of_its_partial_widths():
    def width(isospin, charge):
        vector = isospin - 2 * charge * electroweak.SIN2_THETA_W
        return 1.16638e-5 * Z_MASS**3 / (6 * np.sqrt(2) * np.pi) * (vector**2 + isospin**2)

    quarks = np.array([width(-1 / 2, -1 / 3), width(1 / 2, 2 / 3)])  # of one colour
    peak = 12 * np.pi / Z_MASS**2 * width(-1 / 2, -1) * quarks / 2.4952**2
    photon_unit = 4 * np.pi * electroweak.ALPHA_G_MU**2 / (3 * Z_MASS**2)
    couplings = electroweak.squared_couplings(Z_MASS) - np.array([1, 4]) / 9
    np.testing.assert_allclose(photon_unit * couplings, peak, rtol=1e-5)


@pytest.mark.parametrize("rapidities", [(0.3, 0.4), (2.7, 2.9), (0, np.inf)])
def test_the_integral_over_the_z_peak_agrees_with_adaptive_quadrature(rapidities):
    def density(mass, y):
        x = mass / 1960 * np.exp([y, -y])
        return electroweak.born_cross_section(mass, 1)[1] * np.prod(x**0.3 * (1 - x) ** 3)

    def over_rapidity(mass):
        high = max(min(rapidities[1], np.log(1960 / mass)), rapidities[0])
        return quad(lambda y: density(mass, y), rapidities[0], high, epsrel=1e-4)[0]

    pairs = z_integral(1960, (66, 116), rapidities, 1)
    expected = quad(over_rapidity, 66, 116, points=[Z_MASS], epsrel=1e-5)[0]
    assert sum(w * density(mass, y) for mass, y, w in pairs) == pytest.approx(expected, rel=3e-4)


def direct(point):
    """With the PDF that hoppet last evolved: no operator, no spline and no table."""
    scale = np.array([point.scale])
    coupling = evolution.alpha_s(scale)[0] / np.pi
    total = 0
    for pair in point.pairs:
        a, b = map(Beam.above, point.fractions(pair))
        one, two = (evolution.evolved(beam.x, scale)[..., 0] for beam in (a, b))
        if point.target is Target.ANTIPROTON:
            two = two[::-1]
        if point.target is Target.ISOSCALAR:
            two[[4, 5, 7, 8]] = (two[[4, 5, 7, 8]] + two[[5, 4, 8, 7]]) / 2
        log = 2 * np.log(pair.mass / point.scale)
        annihilation = born(a, b) + coupling * quark_antiquark(a, b, log)
        with_second_gluon = coupling * quark_gluon(a, b, log) @ two[6]
        with_first_gluon = coupling * quark_gluon(b, a, log) @ one[6]
        down, up = pair.weight * electroweak.born_cross_section(pair.mass, point.alpha)
        for pid in (-5, -4, -3, -2, -1, 1, 2, 3, 4, 5):
            partonic = one[6 + pid] @ (annihilation @ two[6 - pid] + with_second_gluon)
            total += (down if pid % 2 else up) * (partonic + two[6 + pid] @ with_first_gluon)
    return total


def test_the_tables_are_the_direct_convolution_times_the_c_factors(tmp_path):
    factors = np.linspace(1.1, 1.3, 28)
    write_factors(tmp_path, **{"D0ZRAP-D0_ZRAP_MCgrid_500M": factors})
    write_factors(tmp_path, **{"D0ZRAP-D0_ZNORM_MCgrid_500M": [1.05]})
    requests = [
        request(RATIO, [0, 14]),
        request(CDF, [27]),
        request(D0, [3, 20], tmp_path, cfac=["qcd"]),
    ]
    theory = theory_of(BUILT_IN_DRELL_YAN.observables(requests, Settings()))

    x = evolution.input_x()
    evolution.evolve(x, benchmark_pdf(x))
    (deuteron, proton), (cdf,), (d0, total) = (
        [np.array(list(map(direct, block))) for block in MEASUREMENTS[name].blocks(its.dataset)]
        for name, its in zip((RATIO, CDF, D0), requests, strict=True)
    )
    expected = [*deuteron / proton, *cdf, *d0 * factors[[3, 20]] / (1.05 * total)]
    np.testing.assert_allclose(theory.predict(benchmark_pdf(theory.x)), expected, rtol=1e-3)


def test_cdfs_last_bin_is_twice_as_wide_and_each_is_an_average():
    (bins,) = MEASUREMENTS[CDF].blocks(measured(CDF))
    for point, low, high in ((bins[0], 0, 0.1), (bins[26], 2.6, 2.7), (bins[27], 2.7, 2.9)):
        at_lowest_mass = [pair for pair in point.pairs if pair.mass == point.pairs[0].mass]
        _, y, weights = np.transpose(at_lowest_mass)
        assert np.average(y, weights=weights) == pytest.approx((low + high) / 2)
        assert np.cov(y, aweights=weights, ddof=0) == pytest.approx((high - low) ** 2 / 12)
    assert sum(pair.weight for pair in bins[0].pairs) == pytest.approx(116 - 66)


def test_e866s_rapidities_are_those_of_a_pair_with_about_a_gev_of_recoil():
    dataset = measured(E866)
    forward = dataset.rapidity > 0
    (bins,) = MEASUREMENTS[E866].blocks(dataset)
    mass, y, _ = np.transpose([point.pairs[0] for point in bins])[:, forward]
    transverse_mass = mass * np.sinh(dataset.rapidity[forward]) / np.sinh(y)
    p_t = np.sqrt(transverse_mass**2 - mass**2)
    assert ((p_t > 0.5) & (p_t < 1.6)).all()


@pytest.mark.parametrize(
    ("factors", "q0", "message"),
    [
        (None, 1.65, "CF_QCD_DYE866R_D.dat does not exist"),
        (np.full(14, 1.1), 1.65, "needs 15"),
        (np.arange(15) % 4 * 1.1, 1.65, "not positive in row 1"),
        (np.full(15, 1.1), 4.8, "M = 4.6 GeV, below theory.q0"),
    ],
)
def test_bad_input_is_refused_by_name(tmp_path, factors, q0, message):
    if factors is not None:
        write_factors(tmp_path, DYE866R_D=factors, DYE866R_P=factors)
    with pytest.raises(InputError, match=message):
        BUILT_IN_DRELL_YAN.observables([request(RATIO, [], tmp_path, cfac="QCD")], Settings(q0))


def test_it_is_chosen_without_tables(tmp_path):
    entries = [{"nnpdf": CDF}]
    config = parse_config(default_config(datasets=entries, theory={"tables": str(tmp_path)}))
    (provider,) = requests_by_provider(config, [measured(CDF)])
    assert provider is BUILT_IN_DRELL_YAN


@pytest.mark.parametrize("cfac", [[], ["QCD"]])
def test_a_fit_meets_the_missing_order_only_without_c_factors(cfac):
    datasets = [measured(CDF), measured(D0)]
    entries = [{"nnpdf": name, "cfac": cfac} for name in (CDF, D0)]
    t0 = 1.1 * np.concatenate([dataset.value for dataset in datasets])
    problem = build_problem(parse_config(default_config(datasets=entries)), datasets, None, T0(t0))
    with_theory, without = problem.covariance.sources, Covariance(datasets, t0).sources
    added = with_theory @ with_theory.T - without @ without.T
    size = np.repeat([0.024, 0], 28)
    edge = 0.026 * (problem.column("rapidity") / 2.8) ** 8
    expected = 0 if cfac else np.outer(size, size) + np.outer(edge, edge)
    np.testing.assert_allclose(added / np.outer(t0, t0), expected, atol=1e-12)


@pytest.mark.long
@pytest.mark.parametrize("name", MEASUREMENTS)
def test_one_sigma_of_the_missing_order_is_nnpdfs_nnlo_correction(name):
    points = pd.read_csv(reference("tables/points.csv")).query("dataset == @name")
    correction = (points.nnlo / points.nlo - 1).to_numpy()
    stated = sum(SOURCES[source](measured(name)) for source in MEASUREMENTS[name].missing_order)
    assert np.linalg.norm(correction - stated) < 0.45 * np.linalg.norm(correction)
    relative_errors = Covariance([measured(name)]).sigma / np.abs(measured(name).value)
    assert (np.abs(correction - stated) < relative_errors / 2).all()


@pytest.mark.long
@pytest.mark.parametrize(("column", "cfac"), [("nlo", []), ("nnlo", ["QCD"])])
def test_nnpdf40_gives_what_nnpdfs_grids_give(here, column, cfac):
    (here / "factors").mkdir()
    (here / "factors/cfactor").symlink_to(reference("tables/cfactor"))
    entries = [{"nnpdf": name, "variant": "legacy", "cfac": cfac} for name in MEASUREMENTS]
    write_config(here, {"datasets": entries, "theory": {"tables": "factors"}})
    assert cli.main(["predict", str(reference("public/NNPDF40_nnlo_as_01180"))]) == 0

    expected = pd.read_csv(reference("tables/points.csv"))
    points = pd.read_csv("predictions/points.csv").merge(expected, on=["dataset", "index"])
    assert len(points) == 245
    deviation = points.theory / points[column] - 1
    rms = (deviation**2).groupby(points.dataset).mean() ** 0.5
    assert (deviation**2).mean() ** 0.5 < 0.01
    assert deviation[points.dataset.isin([E605, E866])].abs().max() < 0.005
    assert (rms[[RATIO, CDF]] < 0.01).all()
    # D0 misses 1%, since its grid has a cut on the leptons that the data are corrected for.
    errors = Covariance([measured(D0)]).sigma
    assert ((points.theory - points[column])[points.dataset == D0].abs() < errors / 2).all()
