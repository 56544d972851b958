"""Random expressions and their gradients, against JAX run one primitive at a time.

An expression may amplify rounding without bound, so the tolerance is measured: JAX runs it again
with each rounded result disturbed. A point is left out only if that changes which results are
finite.
"""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jax.extend.core import Literal
from jax.scipy.special import digamma, erf, erfc, gammaln

from partonladder.likelihood.simd import elementary, primitives
from partonladder.likelihood.simd.native import compile_lanes

NAMES = {"jax": jax, "jnp": jnp, "inf": np.inf, "nan": np.nan} | {
    f.__name__: f for f in (digamma, erf, erfc, gammaln)
}
ONE_ARGUMENT = [
    *(
        f"jnp.{name}({{}})"
        for name in ["exp", "expm1", "log", "log1p", "sqrt", "tanh", "abs", "sign", "square"]
    ),
    *(
        f"{name}({{}})"
        for name in ["erf", "erfc", "gammaln", "jax.nn.sigmoid", "jax.lax.rsqrt", "-"]
    ),
    "digamma(jnp.clip({}, -4.9, 1e9))",  # beyond, JAX's own gradient is wrong
    "({})**3",
    "({})**-2",
]
TWO_ARGUMENTS = [
    *(f"({{0}}) {sign} ({{1}})" for sign in ("+", "-", "*", "/", "**")),
    "jnp.maximum({0}, {1})",
    "jnp.minimum({0}, {1})",
    "jnp.where(x < y, {0}, {1})",
    "jnp.where(({0}) >= 1, {1}, y)",
]
CONSTANTS = ["0.0", "1.0", "-1.0", "2.0", "-2.0", "0.5", "3.7", "1e-9", "100.0", "inf", "nan"]
VARIABLES = st.sampled_from(["x", "y"])
LEAVES = VARIABLES | st.sampled_from(["x", "y", *(f"jnp.full_like(x, {c})" for c in CONSTANTS)])
ROUNDED = {
    *[
        "add",
        "add_any",
        "sub",
        "mul",
        "div",
        "square",
        "integer_pow",
        "one_minus_square",
        "sqrt",
        "rsqrt",
    ],
    *[
        "exp",
        "expm1",
        "log",
        "log1p",
        "pow",
        "tanh",
        "logistic",
        "erf",
        "erfc",
        "lgamma",
        "digamma",
        "polygamma",
    ],
}
DISTURBED_RUNS = 32


def expressions(depth):
    if depth == 0:
        return LEAVES
    inner = expressions(depth - 1)
    unary = st.builds(str.format, st.sampled_from(ONE_ARGUMENT), inner)
    return unary | st.builds(str.format, st.sampled_from(TWO_ARGUMENTS), inner, inner | LEAVES)


def points(dtype):
    """[2, point]: ordinary numbers, tiny and huge ones, whole ones, and what is not finite."""
    rng = np.random.default_rng(0)
    sizes = [rng.uniform(0, 4, 150), 10 ** rng.uniform(-16, 3, 100), [0, 1, 2, 3] * 8, [np.inf] * 6]
    pool = np.concatenate([*sizes, [np.nan] * 4])
    return (rng.choice(pool, (2, 400)) * rng.choice([-1, 1], (2, 400))).astype(dtype)


def disturb(name, exact, rng):
    """Move a result [run, point] by a few roundings, except in the first run."""
    rounding = 4 * np.finfo(exact.dtype).eps
    shift = rounding * rng.standard_normal(exact.shape)
    size = np.abs(exact).astype(float)
    if name in ("pow", "erfc"):  # an exponential of a rounded argument
        size *= 1 + np.abs(np.log(size))
    if name in ("lgamma", "digamma"):  # differences of larger terms
        size += 4
    elif name not in ("tanh", "logistic", "expm1", "erf", "erfc"):  # these round to their limits
        size[(exact == np.rint(exact)) & (np.abs(exact) < 1e6)] = 0
    moved = np.where(np.isfinite(size) & (size > 0), exact + size * shift, exact)
    if name in ("add", "add_any", "sub"):  # XLA itself keeps no sign of a sum that is zero
        moved = np.where(exact == 0, np.copysign(0, shift), moved)
    # Noise never hits a pole exactly, but rounding can: log1p(y) - y may come out as 0. So every
    # other run may take a whole number where that is within the noise.
    noise = rounding * size + np.ptp(exact[::2], axis=0)
    snapped = (np.abs(exact - np.rint(exact)) < noise) & (rng.random(exact.shape) < 0.5)
    snapped[::2] = False
    moved = np.where(snapped, np.rint(exact), moved)
    moved[0] = exact[0]
    return moved.astype(exact.dtype)


def in_jax(function, xy):
    """[run, result, point]. The first run is undisturbed."""
    rng = np.random.default_rng(1)
    shape = (1 + DISTURBED_RUNS, xy.shape[1])
    args = [np.broadcast_to(column, shape) for column in xy]
    traced = jax.make_jaxpr(function)(*args)
    variables = [*traced.jaxpr.constvars, *traced.jaxpr.invars]
    known = dict(zip(variables, [*traced.consts, *args], strict=True))

    def read(variable):
        return variable.val if isinstance(variable, Literal) else known[variable]

    for eqn in traced.eqns:
        results = eqn.primitive.bind(*map(read, eqn.invars), **eqn.params)
        if eqn.primitive.name in ROUNDED and results.shape == shape:
            results = disturb(eqn.primitive.name, np.asarray(results), rng)
        results = results if eqn.primitive.multiple_results else [results]
        known.update(zip(eqn.outvars, results, strict=True))
    return np.stack([read(v) for v in traced.jaxpr.outvars], axis=1).astype(float)


def compare(text, dtype):
    """The points at which the two differ, and the share of the results that could be compared."""

    def function(x, y):
        value, pull_back = jax.vjp(lambda x, y: eval(text, NAMES | {"x": x, "y": y}), x, y)
        return value, *pull_back(jnp.ones_like(value))

    xy = points(dtype)
    program = compile_lanes(
        lambda _, row: jnp.stack([0.0, *function(*row)]), {}, 2, dtype is np.float64, None
    )
    ours = program({}, xy.T)[:, 1:].T
    with np.errstate(all="ignore"):
        runs = in_jax(function, xy)
        theirs = runs[0]
        kinds = np.where(np.isfinite(runs), 0, np.nan_to_num(np.sign(runs), nan=2))
        settled = (kinds == kinds[0]).all(axis=0)
        allowed = 4 * np.ptp(runs, axis=0) + 4 * np.finfo(dtype).eps * np.abs(theirs)
        near = np.abs(ours - theirs) <= allowed
    same = (ours == theirs) | (np.isnan(ours) & np.isnan(theirs))
    wrong = [
        (("value", "d/dx", "d/dy")[i], xy[:, at].tolist(), ours[i, at], theirs[i, at])
        for i, at in np.argwhere(settled & ~near & ~same)
    ]
    return wrong, settled.mean()


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("examples", [25, pytest.param(500, marks=pytest.mark.long)])
def test_random_expressions_and_their_gradients_agree_with_jax(dtype, examples):
    compared = []

    @settings(max_examples=examples)
    @given(expressions(3))
    def check(text):
        wrong, share = compare(text, dtype)
        assert not wrong, wrong[:3]
        compared.append(share)

    check()
    assert np.mean(compared) > 0.95


@pytest.mark.parametrize(
    ("name", "fault", "text"),
    [
        ("tanh", lambda a: elementary.logistic(a * 2.0) * 2.0 - 1.0, "jnp.tanh(x) / y"),
        ("pow", lambda a, b: elementary.exp(b * elementary.log(a)), "x ** y"),
        ("mul", lambda a, b: 0.0 if 0 in (a, b) else a * b, "jnp.log(x) * 0.0"),
        ("exp", lambda a: elementary.exp(a) * (1 + 1e-13), "jnp.exp(x) + y"),
    ],
)
def test_a_planted_fault_is_caught(name, fault, text, monkeypatch):
    assert not compare(text, np.float64)[0]
    monkeypatch.setitem(primitives.ELEMENTWISE, name, fault)
    assert compare(text, np.float64)[0]
