"""Each primitive against JAX, from the smallest number to the largest, and what is left to XLA."""

import subprocess
import sys

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from jax.scipy import special as jsp
from scipy import special

from partonladder.forms.priors import TruncatedNormal
from partonladder.likelihood.simd import compile_map
from partonladder.likelihood.simd.native import compile_lanes
from partonladder.likelihood.simd.primitives import ELEMENTWISE
from toys import ROOT, environment, tiny_project

PRECISIONS = pytest.mark.parametrize("dtype", [np.float64, np.float32])
EDGES = np.array([0, 0.5, 1, 2, 2.5, 3, 65, 1e-30, 1e30, np.inf])
EDGES = np.r_[EDGES, -EDGES, np.nan]
UNARY = [
    "neg",
    "square",
    "sqrt",
    "rsqrt",
    "abs",
    "sign",
    "exp",
    "expm1",
    "log",
    "log1p",
    "logistic",
    "tanh",
    "erf",
    "erfc",
    "lgamma",
    "digamma",
]
BINARY = ["add", "sub", "mul", "div", "max", "min", "pow"]
COMPARISONS = ["lt", "gt", "le", "ge", "eq", "ne"]
LOGIC = {
    "and": lambda x, y: (x > 0) & (y < 1),
    "or": lambda x, y: (x > 0) | (y < 1),
    "not": lambda x, y: ~(x > y),
    "is_finite": lambda x, y: jnp.isfinite(x),
}
OF_GRADIENTS = ["add_any", "one_minus_square"]


def line(dtype):
    """Every decade of both signs, a fine mesh with the poles on it, and the ends of exp."""
    info = np.finfo(dtype)
    ends = np.log([info.smallest_normal, info.max]).astype(dtype)
    around_ends = (ends[:, None] * (1 + info.eps * np.arange(-3, 4))).ravel()
    decades = np.geomspace(4 * float(info.smallest_normal), float(info.max) / 8, 1500)
    mesh = np.r_[np.arange(0, 30, 1 / 64), np.linspace(30, 800, 500), 1 + decades[decades < 1]]
    sizes = np.r_[decades, mesh, around_ends]
    return np.r_[sizes, -sizes, EDGES].astype(dtype)


def on_lanes(function, dtype, *columns):
    """The function's results [result, point]. It raises where XLA would take over."""

    def step(_, row):
        return jnp.concatenate([jnp.zeros(1), jnp.ravel(jnp.asarray(function(*row), float))])

    program = compile_lanes(step, {}, len(columns), dtype is np.float64, None)
    return program({}, np.column_stack(columns))[:, 1:].T


def in_jax(function, *columns):
    results = jax.jit(jax.vmap(lambda *row: jnp.ravel(jnp.asarray(function(*row)))))(*columns)
    return np.asarray(results, float).T


def assert_close(ours, theirs, allowed, *columns):
    """NaN and ±∞ must match exactly."""
    with np.errstate(all="ignore"):
        near = (np.abs(ours - theirs) <= allowed) & np.isfinite(ours) & np.isfinite(theirs)
    wrong = ~(near | (ours == theirs) | (np.isnan(ours) & np.isnan(theirs)))
    found = [
        (result, [c[at] for c in columns], ours[result, at], theirs[result, at])
        for result, at in np.argwhere(wrong)
    ]
    assert not found, f"{len(found)} points, such as {found[:: 1 + len(found) // 6]}"


def rounded(values, dtype):
    """A double as the type would hold it, with XLA's zero for what is too small."""
    with np.errstate(over="ignore"):
        held = values.astype(dtype).astype(float)
    return np.where(np.abs(held) < np.finfo(dtype).smallest_normal, 0, held)


def test_every_accepted_primitive_is_tested_here():
    assert set(ELEMENTWISE) == {*UNARY, *BINARY, *COMPARISONS, *LOGIC, *OF_GRADIENTS}


@PRECISIONS
@pytest.mark.parametrize("name", UNARY)
def test_a_function_and_its_gradient_on_the_whole_line(name, dtype):
    function, x, eps = getattr(lax, name), line(dtype), np.finfo(dtype).eps
    wide = x.astype(float)
    ours = on_lanes(jax.value_and_grad(function), dtype, x)
    # JAX's double is the better reference for a value; a gradient has steps that can overflow.
    value = rounded(in_jax(function, wide), dtype)[0]
    gradient = in_jax(jax.grad(function), x)[0]
    if name == "lgamma":
        gradient = rounded(in_jax(lax.digamma, wide), dtype)[0]
    if name == "digamma":
        gradient = rounded(in_jax(jax.grad(function), wide), dtype)[0]
        # JAX's trigamma is wrong below -5 and 0 above 10¹⁵⁰; see the test against SciPy.
        unsound = np.isfinite(x) & ((x < -5) | (x > 1e15))
        gradient = np.where(unsound, ours[1], gradient)
    theirs = np.stack([value, gradient])
    with np.errstate(all="ignore"):
        allowed = 8 * eps * np.abs(theirs) + np.finfo(dtype).smallest_normal
        if name in ("erf", "erfc"):  # x² is rounded before it enters the exponential
            allowed *= 4 + np.minimum(wide**2, 800) / 4
        if name in ("tanh", "logistic", "expm1"):  # their gradients subtract the value from 1
            allowed[1] += 8 * eps
        if name in ("lgamma", "digamma"):  # differences of larger terms, near their zeros
            allowed += 64 * eps * (1 + np.abs(theirs))
        if name == "log1p":  # XLA's own is off by up to 130 roundings
            allowed *= 20
    assert_close(ours, theirs, allowed, x)


@PRECISIONS
def test_trigamma_is_right_where_that_of_jax_is_not(dtype):
    x = np.r_[np.linspace(-40.3, -5.01, 300), np.geomspace(1e15, 1e37, 20)].astype(dtype)
    theirs = special.polygamma(1, x.astype(float))[None]
    ours = on_lanes(jax.grad(jsp.digamma), dtype, x)
    assert_close(ours, theirs, 32 * np.finfo(dtype).eps * theirs, x)


@PRECISIONS
@pytest.mark.parametrize("name", BINARY)
def test_an_operator_and_its_gradient_on_every_pair_of_edges(name, dtype):
    x, y = (grid.ravel().astype(dtype) for grid in np.meshgrid(EDGES, EDGES))

    def function(a, b):
        value, gradient = jax.value_and_grad(getattr(lax, name), (0, 1))(a, b)
        return value, *gradient

    theirs = in_jax(function, x, y)
    roundings = 400 if name == "pow" else 2  # y·ln x is rounded before it enters the exponential
    allowed = roundings * np.finfo(dtype).eps * np.abs(theirs)
    assert_close(on_lanes(function, dtype, x, y), theirs, allowed, x, y)


@PRECISIONS
def test_truth_values_on_every_pair_of_edges(dtype):
    x, y = (grid.ravel().astype(dtype) for grid in np.meshgrid(EDGES, EDGES))
    functions = [*(getattr(lax, name) for name in COMPARISONS), *LOGIC.values()]

    def function(a, b):
        return [f(a, b) for f in functions]

    assert_close(on_lanes(function, dtype, x, y), in_jax(function, x, y), 0, x, y)


@pytest.mark.parametrize("name", [*BINARY, *COMPARISONS])
def test_a_constant_argument_changes_nothing(name):
    """Constants take other paths: folding, simplification, and multiplication for a power."""
    operator = getattr(lax, name)

    def function(x, constants=EDGES):
        spread = jnp.full(len(EDGES), x)
        both = operator(constants, jnp.flip(constants))
        return jnp.concatenate([operator(spread, constants), operator(constants, spread), both])

    theirs = in_jax(function, EDGES, np.tile(EDGES, (len(EDGES), 1)))
    assert_close(on_lanes(function, np.float64, EDGES), theirs, 1e-13 * np.abs(theirs), EDGES)


def test_constants_among_parameters_get_the_values_of_jax():
    def function(x):
        return jnp.stack([getattr(lax, name)(jnp.append(EDGES, x))[:-1] for name in UNARY])

    theirs = np.concatenate([getattr(lax, name)(EDGES) for name in UNARY])[:, None]
    assert_close(on_lanes(function, np.float64, np.ones(1)), theirs, 1e-15 * np.abs(theirs))


SPARSE = np.array([[0, 1, 0], [2, 0, 0], [0, 0, 0], [1, 1, 1.0]])
COMPILED = {
    "zero times anything": lambda v: v * 0.0,
    "zeros in a matrix": lambda v: SPARSE @ v,
    "the sign of zero": lambda v: 1 / jnp.where(v > 0, 0.0, -0.0),
    "integer powers": lambda v: jnp.stack([v**n for n in (-3, -2, 0, 1, 2, 5)]),
    "reductions": lambda v: jnp.stack([v.sum(), v.prod(), v.max(), v.min()]),
    "all and any": lambda v: v * (v > 0).all() + (v > 1).any(),
    "a padded number": lambda v: lax.pad(v[0], 0.0, []) * v,
    "a mask": lambda v: (v > 0) * jnp.log(v),
    "a broadcast mask": lambda v: jnp.log(v) * (v[0] > 0),
    "counting": lambda v: v * (v > 0).sum(),
    "a cast to truth": lambda v: v + v.astype(bool),
    "a chosen exponent": lambda v: v ** jnp.where(v < 0, 2, 3),
    "clip": lambda v: jnp.clip(v, -1, 2),
    "softplus": jax.nn.softplus,
    "indexing": lambda v: v[np.array([2, 2, 0])].at[np.array([0, 1])].set(v[1:]).cumsum(),
    "beyond the end": lambda v: jnp.take(v, np.array([1, 7])),
    "adding at an index": lambda v: v.at[np.array([0, 0])].add(v[1:]),
    "rearranging": lambda v: jnp.pad(jnp.outer(v, np.arange(1.0, 3)).T[::-1, ::2], 1),
    "single-precision constants": lambda v: v * jnp.sqrt(np.float32([2, 3, 5])),
    "integer constants": lambda v: v * (jnp.arange(3) * 7 // 2 & 6),
    "a short loop": lambda v: lax.scan(lambda c, a: (c * a, c - a), v[0], v, reverse=True)[1],
}
LEFT_TO_XLA = {
    "a complex array": lambda v: v * jnp.abs(np.array([3 + 4j]))[0],
    "a complex number": lambda v: v * jnp.abs(3 + 4j),
    "complex parameters": lambda v: jnp.real((v + 1j) ** 2),
    "single precision": lambda v: (v / 3).astype(np.float32).astype(float),
    "half precision": lambda v: (v / 3).astype(jnp.bfloat16).astype(float),
    "truncation": lambda v: v.astype(int) * 1.0,
    "integers that wrap": lambda v: jnp.where(v > 0, 200, 3).astype(np.int8) * 1.0,
    "integer division": lambda v: jnp.where(v > 0, 7, 3) // 2 * 1.0,
    "bits": lambda v: jnp.bitwise_and.reduce(jnp.where(v > 0, 6, 3)) * v,
    "huge integers": lambda v: v * ((jnp.array(2**60) + 1) % 2),
    "a product of truths": lambda v: jnp.dot(v > 0, v > -1) * v,
    "a mask in a matrix product": lambda v: (v > 0) @ v * v,
    "three branches": lambda v: lax.select_n((v > 0).sum() % 3, v, -v, 2 * v),
    "a function at an index": lambda v: v.at[np.array([0, 2])].apply(jnp.exp),
    "a moving index": lambda v: v[jnp.argmax(v)],
    "random numbers": lambda v: v + jax.random.normal(jax.random.key(0), (3,)),
    "higher polygammas": lambda v: jsp.polygamma(2, jnp.abs(v)),
    "printing": lambda v: jax.debug.callback(lambda _: None, v) or v,
}


@pytest.mark.parametrize("name", COMPILED)
def test_arrays_and_their_gradients(name):
    values = [0.0, 1.5, -2.0, 3.0, np.inf, -np.inf, np.nan]
    columns = [grid.ravel() for grid in np.meshgrid(values, values, values)]

    def function(*row):
        result, pull_back = jax.vjp(COMPILED[name], jnp.stack(row))
        return jnp.append(result, pull_back(jnp.ones_like(result))[0])

    theirs = in_jax(function, *columns)
    ours = on_lanes(function, np.float64, *columns)
    assert_close(ours, theirs, 1e-14 * np.abs(theirs), *columns)


@pytest.mark.parametrize("name", LEFT_TO_XLA)
def test_what_a_real_number_cannot_stand_for_goes_to_xla(name, caplog):
    function, rows = LEFT_TO_XLA[name], np.array([[1.7, -2.2, 0.4], [3.1, 0.2, 5.5]])
    ours = compile_map(lambda _, v: function(v), {}, 3)({}, rows)
    assert "using XLA" in caplog.text
    assert ours == pytest.approx(in_jax(function, rows).T, rel=1e-12)


@PRECISIONS
def test_a_truncated_normal_prior_is_compiled(dtype):
    prior, z = TruncatedNormal(1.0, 2.0, 0.0, 9.0), np.linspace(-3, 3, 41).astype(dtype)
    stated = prior.stated()
    theta = stated.ppf(special.ndtr(z.astype(float)))
    slope = np.exp(-(z.astype(float) ** 2) / 2) / np.sqrt(2 * np.pi) / stated.pdf(theta)
    ours = on_lanes(jax.value_and_grad(prior), dtype, z)
    assert ours == pytest.approx(np.stack([theta, slope]), abs=500 * float(np.finfo(dtype).eps))


def test_numbers_below_the_smallest_normal_one_are_as_in_xla_and_numpy_keeps_them():
    x = np.array([1e-310, -1e-310, 1e-300, -1e-300])

    def function(a):
        return jnp.log(a), jnp.sqrt(a), 1.0 * (a > 0), 1.0 * (a * 1e-15 >= 0)

    theirs = in_jax(function, x)
    assert_close(on_lanes(function, np.float64, x), theirs, 1e-15 * np.abs(theirs), x)
    assert (x * 0.5 != 0).all()


def test_a_fit_runs_without_llvm_if_the_config_says_xla(tmp_path):
    """t0, a fit and its Hessian. The multiplicative uncertainty is what makes t0 a fit."""
    tiny_project(
        tmp_path,
        models=[{"name": "free", "form": "forms.py:Power"}],
        t0={"form": "forms.py:Power"},
        sampler={"live_points": 40, "steps": 2, "compiler": "xla"},
    )
    table = tmp_path / "data.csv"
    table.write_text(table.read_text().replace("add_norm", "mult_norm"))
    script = """
import sys
sys.modules["llvmlite"] = None  # importing it now fails
import numpy as np, yaml
from chain import Chain
from partonladder.ranking.laplace import laplace_at
fitter = Chain(yaml.safe_load(open("config/config.yaml"))).fitter()
assert (fitter.model.problem.t0 != fitter.model.problem.data).all()
run = fitter.sample("real", fitter.likelihood(), 2)
laplace_at(fitter.likelihood(), run.z[-1])
print(np.isfinite(run.log_z))
"""
    paths = {"PYTHONPATH": f"{ROOT / 'workflow'}:{ROOT / 'tests/helpers'}"}
    done = subprocess.run(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        env=environment() | paths,
        text=True,
        capture_output=True,
    )
    assert done.stdout.strip() == "True", done.stderr[-3000:]
