import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

from partonladder.closure.evidence_gates import prior_gate
from partonladder.errors import InputError
from partonladder.forms.catalogue import fingerprint, load_form
from partonladder.forms.check import check_form
from partonladder.forms.priors import Prior, Uniform, parse
from partonladder.forms.shapes import Shape, chebyshev
from toys import FORMS as TOY_SOURCE

BUILT_IN = [
    ("les_houches", {}, 13),
    ("herapdf", {}, 14),
    ("grid", {}, 36),
    ("msht20", {}, 52),
    ("msht20", {"order": 2}, 30),
    ("bernstein", {}, 27),
    ("abmp", {}, 25),
    ("neural", {}, 27),
]


@pytest.mark.parametrize(("name", "options", "count"), BUILT_IN)
def test_sum_rules_hold_by_the_trapezoid_rule(name, options, count):
    form = load_form(name, options)
    prior = Prior.resolve(form.prior)
    assert len(prior.free) == count
    t = np.linspace(-70, 14, 40_001)
    x = 1 / (1 + np.exp(-t))
    z = 0.8 * np.random.default_rng(1).standard_normal((3, count))
    f = jax.jit(jax.vmap(lambda at: form.xf(x, prior(at))))(z)
    tolerance = 2e-5 if name in ("abmp", "neural") else 1e-6  # those two use quadrature
    assert np.trapezoid(sum(f.values()) * x * (1 - x), t) == pytest.approx(1, abs=tolerance)
    for quark, number in (("u", 2), ("d", 1), ("s", 0)):
        assert np.trapezoid((f[quark] - f[f"{quark}bar"]) * (1 - x), t) == pytest.approx(
            number, abs=tolerance
        )


@pytest.mark.parametrize(("name", "is_positive"), [("abmp", True), ("bernstein", False)])
def test_whether_a_forms_prior_keeps_its_quarks_positive(name, is_positive):
    form = load_form(name, {})
    prior = Prior.resolve(form.prior)
    z = np.random.default_rng(1).standard_normal((1000, len(prior.free)))
    f = jax.jit(jax.vmap(lambda at: form.xf(np.geomspace(1e-5, 0.95, 30), prior(at))))(z)
    assert all((xf > 0).all() for flavour, xf in f.items() if flavour != "g") == is_positive


@given(st.floats(0.2, 2), st.floats(0.5, 15), st.lists(st.floats(-1, 1), min_size=7, max_size=7))
def test_a_shapes_integrals_match_quadrature(delta, eta, coefficients):
    def polynomial(root):
        return 2 * np.polynomial.chebyshev.chebval(1 - 2 * root, coefficients) * (1 + root) ** eta

    shape = Shape(delta, eta, coefficients, chebyshev(6))
    for value, power in ((shape.number(), 2 * delta - 1), (shape.momentum(), 2 * delta + 1)):
        expected = integrate.quad(polynomial, 0, 1, weight="alg", wvar=(power, eta))[0]
        assert value == pytest.approx(expected, abs=1e-8)


def test_a_divergent_integral_is_not_a_number():
    assert np.isnan(Shape(-0.1, 3.0).number())


@pytest.mark.parametrize(
    "spec",
    [
        [-1, 3],
        {"normal": [1, 2]},
        {"log_uniform": ["1e-3", 5]},
        {"log_normal": [0.002, 0.8]},
        {"truncated_normal": [0, 1, -1, 2]},
        {"truncated_normal": [0, 1, 7, 9]},
    ],
)
def test_each_prior_maps_a_normal_to_its_stated_law(spec):
    marginal, z = parse("a", spec), np.linspace(-4, 4, 41)
    assert marginal.stated().cdf(marginal(z)) == pytest.approx(stats.norm.cdf(z), abs=1e-9)
    assert marginal.stated().cdf(marginal.at(z)) == pytest.approx(stats.norm.cdf(z), abs=1e-12)


@pytest.mark.parametrize("version", ["__call__", "at"])
def test_the_certificate_holds_each_version_of_a_prior_to_scipys(version, monkeypatch):
    prior = Prior.resolve({"a": [0, 1], "b": {"log_uniform": [1, 9]}})
    assert prior_gate(prior).passed
    right = getattr(Uniform, version)
    monkeypatch.setattr(Uniform, version, lambda self, z: right(self, 1.001 * z))
    assert not prior_gate(prior).passed


def test_correlated_normals_have_their_covariance():
    normal = {"normal": [1, 2]}
    group = {"parameters": ["c", "a"], "matrix": [[1, -0.6], [-0.6, 1]]}
    prior = Prior.resolve({"a": normal, "b": [0, 1], "c": normal}, {}, [group])
    z = np.random.default_rng(0).standard_normal((100_000, 3))  # so that 0.1 is over 5σ
    named = jax.vmap(prior)(z)
    assert np.cov(named["a"], named["c"]) == pytest.approx(
        np.array([[4, -2.4], [-2.4, 4]]), abs=0.1
    )
    assert prior.z(prior.theta(z[:9])) == pytest.approx(z[:9])


def test_a_name_wins_over_a_pattern():
    prior = Prior.resolve(dict.fromkeys(["a1", "a2", "b"], [0, 1]), {"a2": [0, 5], "a*": 0})
    assert prior.describe() == {"a2": {"uniform": [0, 5]}, "b": {"uniform": [0, 1]}, "a1": 0}


def test_a_linear_basis_is_read_and_fingerprinted_by_content(here):
    x, prints = np.geomspace(1e-3, 1, 30), []
    for name, factor in (("a.npz", 1), ("b.npz", 1), ("b.npz", 2)):
        xf = np.array([1 - x, factor * np.log(x)])[:, None].repeat(7, axis=1)
        np.savez(name, x=x, pids=[-3, -2, -1, 21, 1, 2, 3], xf=xf)
        form = load_form("linear", {"file": name})
        prints.append(fingerprint("linear", {"file": name}, form))
    assert form.xf(np.array([0.05]), {"w1": 0.5})["g"] == pytest.approx(
        0.95 + np.log(0.05), abs=1e-4
    )
    assert prints[0] == prints[1] != prints[2]


def test_a_forms_fingerprint_follows_its_code_but_not_its_comments(here):
    def of(source):
        (here / "f.py").write_text(source)
        return fingerprint("f.py:Power", {}, load_form("f.py:Power"))

    assert (
        of(TOY_SOURCE)
        == of('"""Doc."""\n# a comment\n' + TOY_SOURCE)
        != of(TOY_SOURCE.replace("/ 9", "/ 7"))
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("sum_rules = ()", "", "breaks the valence sum rule"),
        ("sum_rules = ()", "sum_rules = ['momentum']", "breaks the momentum sum rule"),
        ('p["b"]', 'p["beta"]', "f.py, line 10: KeyError: 'beta'"),
        ('p["b"]', '(3 if p["b"] > 0 else 2)', "line 10.*jnp.where"),
        ("jnp.sqrt(x)", "jnp.sqrt(-x)", "is not finite"),
        ("s=g / 20", "s=0.1", "must have the shape of x"),
        ("return quarks", "return dict", "unknown flavour"),
        ("class Power", "class Powers", "Did you mean 'Powers'"),
        ("def xf", "df xf", "SyntaxError"),
    ],
)
def test_a_faulty_form_is_told_what_is_wrong(here, old, new, message):
    def check():
        form = load_form("f.py:Power")
        check_form("f.py:Power", form, Prior.resolve(form.prior))

    (here / "f.py").write_text(TOY_SOURCE.replace(old, new))
    with pytest.raises(InputError, match=message):
        check()
