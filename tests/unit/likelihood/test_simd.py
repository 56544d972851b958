import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.scipy import special as jsp
from scipy import special

from partonladder.forms.catalogue import FORMS, load_form
from partonladder.forms.form import stacked
from partonladder.forms.priors import Prior
from partonladder.likelihood.simd import compile_map, compile_rows, native

WIDE, POSITIVE = np.linspace(-6, 6, 1001), np.geomspace(1e-3, 60, 1001)
FUNCTIONS = {
    "exp": (jnp.exp, np.exp, 10 * WIDE),
    "log": (jnp.log, np.log, POSITIVE**5),
    "log1p": (jnp.log1p, np.log1p, POSITIVE**3),
    "erfc": (jsp.erfc, special.erfc, WIDE),
    "lgamma": (lambda x: jsp.gammaln(x) + 3, lambda x: special.gammaln(x) + 3, POSITIVE),
    "digamma": (lambda x: jsp.digamma(x) - 9, lambda x: special.digamma(x) - 9, POSITIVE),
    "trigamma": (jax.grad(jsp.digamma), lambda x: special.polygamma(1, x), POSITIVE),
    "tanh": (lambda x: jnp.tanh(x) + 2, lambda x: np.tanh(x) + 2, WIDE),
    "power": (lambda x: x**-3 + x**2.5, lambda x: x**-3 + x**2.5, POSITIVE),
}


@pytest.mark.parametrize("name", FUNCTIONS)
@pytest.mark.parametrize(("double", "tolerance"), [(True, 1e-12), (False, 3e-5)])
def test_special_functions_match_scipy(name, double, tolerance):
    ours, theirs, x = FUNCTIONS[name]
    run = compile_rows(lambda _, row: jnp.stack([0.0, ours(row[0])]), {}, 1, double=double)
    assert isinstance(run, native.LaneProgram)
    assert run({}, x[:, None])[:, 1] == pytest.approx(
        theirs(x), rel=tolerance, abs=0 if name != "log" else tolerance
    )


def test_what_is_not_a_number_stays_so():
    run = compile_map(lambda _, x: jnp.concatenate([jnp.log(x), jnp.exp(x), jsp.erfc(x)]), {}, 1)
    out = run({}, np.array([[np.nan], [-1.0], [0.0]]))
    assert np.isnan(out[0]).all()
    assert np.isnan(out[1, 0])
    assert out[2, 0] == -np.inf


@pytest.mark.parametrize("name", [name for name in FORMS if name != "linear"])
def test_each_form_and_its_gradient_match_xla(name, caplog):
    form = load_form(name)
    prior, x = Prior.resolve(form.prior), np.array([0.07, 0.3, 0.7])

    def function(_, z):
        value, gradient = jax.value_and_grad(
            lambda at: (stacked(form.xf(x, prior(at))) ** 2).sum()
        )(z)
        return jnp.append(gradient, value)

    z = 0.7 * np.random.default_rng(0).standard_normal((19, len(prior.free)))
    ours, theirs = (compile_map(function, {}, z.shape[1], xla=xla)({}, z) for xla in (False, True))
    assert "XLA" not in caplog.text
    assert ours == pytest.approx(theirs, rel=1e-7, abs=1e-8)


@pytest.fixture(params=["without AVX-512", "with the host's vectors"])
def _either_width(request, monkeypatch):
    if request.param == "without AVX-512":
        processor = native.host_processor()
        monkeypatch.setattr(
            native,
            "host_processor",
            lambda: processor | {"features": processor["features"].replace("+avx512", "-avx512")},
        )


@pytest.mark.usefixtures("_either_width")
@pytest.mark.parametrize("optimised", [False, True])
@pytest.mark.parametrize("count", [1, 5, 8, 11])
def test_calls_and_constant_matrices_give_the_same_in_loops(count, optimised):
    """Calls wait on each other at several depths, and not all fill a turn of their loop."""
    weights = np.random.default_rng(count).standard_normal((count, 70))
    weights[:, 3] = 0

    def function(xp, x):
        first = xp.exp(x)
        second = xp.exp(-xp.log(1 + first)) + xp.exp(x[::-1] / 3)
        return xp.concatenate([first, xp.tanh(second @ weights), xp.exp(second[:1] - first[-1:])])

    rows = np.random.default_rng(0).standard_normal((19, count))
    rows[7, 0] = np.nan
    run = compile_map(lambda _, x: function(jnp, x), {}, count, optimised=optimised)
    expected = np.array([function(np, row) for row in rows])
    assert np.isnan(expected[7, count + 3])  # a weight of zero passes it on
    np.testing.assert_allclose(run({}, rows), expected, rtol=1e-12, atol=1e-14)


@pytest.mark.usefixtures("_either_width")
@pytest.mark.parametrize("xla", [False, True])
def test_rows_of_unequal_length_each_get_their_own_steps(xla):
    rng = np.random.default_rng(0)
    shared = {"matrix": rng.standard_normal((13, 13)) / 4}
    rows = np.column_stack([rng.integers(1, 9, 37), rng.standard_normal((37, 13))])

    def step(arrays, row):
        return jnp.concatenate([row[:1] - 1, arrays["matrix"] @ row[1:]])

    out = compile_rows(step, shared, 14, xla=xla)(shared, rows)
    expected = [np.linalg.matrix_power(shared["matrix"], int(r[0])) @ r[1:] for r in rows]
    assert out[:, 1:] == pytest.approx(np.array(expected))


def test_an_unknown_operation_falls_back_to_xla_and_says_so(caplog):
    assert compile_map(lambda _, x: jnp.sin(x), {}, 1)({}, np.ones((3, 1))) == pytest.approx(
        np.sin(1)
    )
    assert "using XLA" in caplog.text


def test_cached_code_is_reused_and_damaged_code_is_not(tmp_path):
    def build(factor):
        return compile_map(lambda _, x: factor * x, {}, 1, cached=tmp_path / "f")(
            {}, np.ones((1, 1))
        )

    assert (build(2), build(3)) == (2, 2)
    (path,) = tmp_path.iterdir()
    path.write_bytes(path.read_bytes()[:-9])
    assert build(3) == 3


def test_xla_compiles_once_for_any_number_of_rows():
    traces = []
    run = compile_map(lambda _, x: traces.append(1) or 2 * x, {}, 1, xla=True)
    run({}, np.ones((1, 1)))
    before = len(traces)
    for count in (5, 32, 77):
        assert run({}, np.ones((count, 1))).tolist() == [[2]] * count
    assert len(traces) == before
