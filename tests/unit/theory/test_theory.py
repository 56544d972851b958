import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from partonladder.config import parse_config
from partonladder.data.nnpdf import DATASETS
from partonladder.errors import InputError
from partonladder.theory.build import check_providers, positivity_theory
from partonladder.theory.cross_sections import W_PLUS, Scattering, neutrino_cross_section
from partonladder.theory.higher_twist import higher_twist_terms
from partonladder.theory.interpolation import Interpolation
from partonladder.theory.observables import theory_of
from partonladder.theory.providers.dis.provider import Points, compute_observables
from partonladder.theory.reactions import REACTIONS, find_reaction
from partonladder.theory.settings import Settings
from toys import benchmark_pdf, dataset, default_config, environment, reference

ON_SHELL = 1 - (80.398 / 91.1876) ** 2  # sin²θ_W
MASSLESS = Settings(heavy_quarks="massless", sin2_theta_w=ON_SHELL)
# x, Q², y and the value from yadism: NNLO, ZM-VFNS, with target-mass
# corrections, for `benchmark_pdf` evolved by hoppet.
YADISM = {
    "photon_exchange_proton": [
        (0.045, 4.0, 0.7, 0.348754),
        (0.225, 12.0, 0.5, 0.33182),
        (0.55, 20.0, 0.3, 0.105492),
    ],
    "nc_positron": [
        (0.002, 20.0, 0.3, 0.871739),
        (0.08, 3000.0, 0.4, 0.439526),
        (0.4, 20000.0, 0.5, 0.0873573),
    ],
    "nc_electron": [
        (0.002, 20.0, 0.3, 0.871795),
        (0.08, 3000.0, 0.4, 0.517017),
        (0.4, 20000.0, 0.5, 0.199113),
    ],
    "cc_positron": [
        (0.013, 500.0, 0.4, 0.876899),
        (0.13, 5000.0, 0.4, 0.215055),
        (0.4, 15000.0, 0.4, 0.031375),
    ],
    "cc_electron": [
        (0.013, 500.0, 0.4, 1.05839),
        (0.13, 5000.0, 0.4, 0.658845),
        (0.4, 15000.0, 0.4, 0.235613),
    ],
    "neutrino_lead": [
        (0.045, 4.0, 0.7, 1.57204),
        (0.225, 12.0, 0.5, 1.61724),
        (0.55, 20.0, 0.3, 0.499264),
    ],
    "antineutrino_lead": [
        (0.045, 4.0, 0.7, 0.814855),
        (0.225, 12.0, 0.5, 0.511856),
        (0.55, 20.0, 0.3, 0.195942),
    ],
    "f2_proton": [
        (0.045, 4.0, 0.7, 0.38996),
        (0.225, 12.0, 0.5, 0.336842),
        (0.55, 20.0, 0.3, 0.105688),
    ],
    "f2_deuteron": [
        (0.045, 4.0, 0.7, 0.365431),
        (0.225, 12.0, 0.5, 0.285567),
        (0.55, 20.0, 0.3, 0.0793582),
    ],
    "fl_proton": [
        (0.045, 4.0, 0.7, 0.0916624),
        (0.225, 12.0, 0.5, 0.025109),
        (0.55, 20.0, 0.3, 0.0032475),
    ],
}


def as_in_yadism(reaction):
    """yadism has the opposite sign of M² in the neutrino cross section."""
    if reaction.formula is not neutrino_cross_section:
        return reaction

    def formula(scattering):
        without = neutrino_cross_section(replace(scattering, target_mass=0))
        return 2 * without - neutrino_cross_section(scattering)

    return replace(reaction, formula=formula)


def predict(datasets, settings):
    points = [
        Points(d.name, as_in_yadism(REACTIONS[d.observable]), d.x, d.q2, d.y) for d in datasets
    ]
    theory = theory_of(compute_observables(points, settings))
    return np.split(theory.predict(benchmark_pdf(theory.x)), len(datasets))


@pytest.fixture(scope="module")
def predictions():
    columns = {name: np.array(rows).T for name, rows in YADISM.items()}
    columns["f2_deuteron_over_proton"] = columns["f2_proton"]
    datasets = [dataset(x, q2, name, y) for name, (x, q2, y, _) in columns.items()]
    return dict(zip(columns, predict(datasets, MASSLESS), strict=True))


@pytest.mark.parametrize("observable", YADISM)
def test_each_observable_matches_yadism(predictions, observable):
    assert predictions[observable] == pytest.approx(
        [row[3] for row in YADISM[observable]], rel=5e-3
    )


def test_the_neutrino_cross_section_is_the_textbook_one_in_f1():
    x, q2, y, mass, f1, f2, f3 = 0.55, 8.0, 0.8, 0.938, 0.1, 0.12, 0.17
    fl = (1 + 4 * mass**2 * x**2 / q2) * f2 - 2 * x * f1  # as the target-mass corrections have it
    ours = neutrino_cross_section(Scattering(*np.array([[x], [q2], [y]]), "neutrino", mass, 0.23))
    textbook = x * y**2 * f1 + (1 - y - (mass * x * y) ** 2 / q2) * f2 + y * (1 - y / 2) * x * f3
    unit = ours[0, W_PLUS, 2] / (y * (1 - y / 2))
    assert ours[0, W_PLUS] @ [f2, fl, x * f3] == pytest.approx(unit * textbook)


def test_the_ratio_is_a_ratio(predictions):
    expected = predictions["f2_deuteron"] / predictions["f2_proton"]
    assert predictions["f2_deuteron_over_proton"] == pytest.approx(expected)


@pytest.mark.parametrize(("mass", "suffix"), [(0.0, ""), (0.938, "_tmc")])
def test_f2_matches_the_reference(mass, suffix):
    table = pd.read_csv(reference("f2_toy.csv"))
    datasets = [dataset(table.x, table.q2, name) for name in ("f2_proton", "f2_deuteron")]
    expected = table[[f"f2p{suffix}", f"f2d{suffix}"]].to_numpy().T
    assert np.array(predict(datasets, replace(MASSLESS, target_mass=mass))) == pytest.approx(
        expected, rel=2e-4
    )


@pytest.mark.parametrize("x_min", [0.04, 2e-5])
@pytest.mark.parametrize(("delta", "eta"), [(-0.3, 12.0), (0.3, 2.5), (1.2, 6.0), (0.0, 25.0)])
def test_the_nodes_resolve_the_priors_shapes(x_min, delta, eta):
    grid, x = Interpolation(x_min), np.geomspace(x_min, 0.85, 300)
    exact = x**delta * (1 - x) ** eta
    assert (grid.x**delta * (1 - grid.x) ** eta) @ grid(x) == pytest.approx(
        exact, abs=2e-5 * exact.max()
    )


def test_positivity_constrains_each_structure_function_at_each_x():
    positivity = {"structure_functions": ["fl_proton", "f2_deuteron"], "x": [0.225], "q2": 12}
    config = default_config(positivity=positivity, theory={"heavy_quarks": "massless"})
    theory = positivity_theory(parse_config(config))
    expected = [YADISM[name][1][3] for name in positivity["structure_functions"]]
    assert theory.predict(benchmark_pdf(theory.x)) == pytest.approx(expected, rel=5e-3)


def test_only_charm_from_iron_lacks_a_reaction():
    listed = [name for reaction in REACTIONS.values() for name in reaction.nnpdf]
    assert len(set(listed)) == len(listed)
    assert set(listed) <= set(DATASETS)
    for name in DATASETS:
        is_heavy = any(word in name for word in ("F2C", "NUTEV"))
        assert (find_reaction(name) is None) == is_heavy


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        (
            {"nnpdf": "EMC_NC_250GEV_EM-F2C", "variant": "rzero"},
            "measures heavy quarks.* give `fk`",
        ),
        ({"nnpdf": "SLAC_NC_NOTFIXED_P_EM-F3"}, "unknown dataset"),
        ({"table": "t.csv", "observable": "f2_protn"}, "dataset t.csv: 'f2_protn'. Did you mean"),
        ({"table": "t.csv", "observable": "nc_positron"}, "line 3: nc_positron needs a column y"),
        ({"table": "t.csv", "observable": "cc_electron", "fk": "a.h5"}, "line 3: cc_electron"),
    ],
)
def test_what_no_provider_can_predict_is_refused(here, entry, message):
    (here / "t.csv").write_text("x,q2,y,value,stat\n0.1,10,0.5,1,0.1\n0.2,1,1.5,1,0.1\n")
    with pytest.raises(InputError, match=message):
        check_providers(parse_config(default_config(datasets=[entry])))


def test_higher_twists_enter_fixed_target_data_by_their_targets():
    names = ["SLAC_NC_NOTFIXED_P_EM-F2", "f2_deuteron_over_proton", "nc_positron", ""]
    datasets = [dataset([0.3], 4, name) for name in names]
    terms = higher_twist_terms(datasets, [0.2, 0.6], prediction=np.full(4, 8.0))
    expected = [[1.5, 0.5, 0, 0], [-1.5, -0.5, 1.5, 0.5], [0] * 4, [0] * 4]
    assert terms == pytest.approx(np.array(expected))


def test_the_settings_do_not_need_hoppet():
    code = "import sys, partonladder.theory.settings; assert 'hoppet' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], env=environment(), check=True)
