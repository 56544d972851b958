"""From JAX's traced program to the scalar graph: every array becomes an array of nodes."""

import math
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

import jax
import numpy as np
from jax.extend.core import Literal

from . import special
from .graph import Node, Value, apply, divide, less, select

SMALLEST_LOOPED_MATRIX = 64


class UnsupportedError(Exception):
    """The function uses an operation that only XLA compiles."""


def _maximum(a: Value, b: Value) -> Value:
    return select(less(a, b), b, select(apply("eq", b, b), a, b))


def _minimum(a: Value, b: Value) -> Value:
    return select(less(b, a), b, select(apply("eq", b, b), a, b))


ELEMENTWISE: dict[str, Callable[..., Value]] = {
    "add": lambda a, b: a + b,
    "add_any": lambda a, b: a + b,
    "sub": lambda a, b: a - b,
    "mul": lambda a, b: a * b,
    "div": divide,
    "neg": lambda a: -a,
    "square": lambda a: a * a,
    "sqrt": partial(apply, "sqrt"),
    "rsqrt": lambda a: divide(1.0, apply("sqrt", a)),
    "abs": partial(apply, "abs"),
    "sign": lambda a: less(0.0, a) - less(a, 0.0),
    "max": _maximum,
    "min": _minimum,
    "lt": less,
    "gt": lambda a, b: less(b, a),
    "le": partial(apply, "le"),
    "ge": lambda a, b: apply("le", b, a),
    "eq": partial(apply, "eq"),
    "ne": lambda a, b: 1.0 - apply("eq", a, b),
    "and": lambda a, b: a * b,
    "or": lambda a, b: select(a, 1.0, b),
    "not": lambda a: 1.0 - a,
    "is_finite": lambda a: less(apply("abs", a), math.inf),
    "select_n": lambda which, otherwise, then: select(which, then, otherwise),
    "exp": special.exp,
    "log": special.log,
    "log1p": special.log1p,
    "pow": special.power,
    "logistic": special.logistic,
    "tanh": lambda a: special.logistic(a * 2.0) * 2.0 - 1.0,
    "erfc": special.erfc,
    "erf": lambda a: 1.0 - special.erfc(a),
    "lgamma": special.lgamma,
    "digamma": special.digamma,
}
REDUCTIONS = {"sum": "add", "prod": "mul", "max": "max", "min": "min", "and": "and", "or": "or"}
LINEAR = {"gather", "scatter", "scatter-add", "dynamic_slice", "dynamic_update_slice", "cumsum"}
CALLS = {"jit": "jaxpr", "custom_jvp_call": "call_jaxpr", "custom_vjp_call": "call_jaxpr"}


def _broadcast(a: np.ndarray, p: dict[str, Any]) -> np.ndarray:
    sizes = dict(zip(p["broadcast_dimensions"], a.shape, strict=True))
    return np.broadcast_to(a.reshape([sizes.get(i, 1) for i in range(len(p["shape"]))]), p["shape"])


def _slice(a: np.ndarray, p: dict[str, Any]) -> np.ndarray:
    strides = p["strides"] or [1] * a.ndim
    return a[tuple(map(slice, p["start_indices"], p["limit_indices"], strides))]


def _pad(a: np.ndarray, fill: np.ndarray, p: dict[str, Any], shape: tuple[int, ...]) -> np.ndarray:
    if np.min(p["padding_config"]) < 0:
        raise UnsupportedError("negative padding")
    out = np.full(shape, fill.item(), dtype=object)
    sides = zip(p["padding_config"], shape, strict=True)
    out[tuple(slice(low, n - high, gap + 1) for (low, high, gap), n in sides)] = a
    return out


REARRANGE: dict[str, Callable[..., Any]] = {
    "broadcast_in_dim": lambda a, p, _: _broadcast(a[0], p),
    "reshape": lambda a, p, shape: (
        a[0].transpose(p["dimensions"] or range(a[0].ndim)).reshape(shape)
    ),
    "squeeze": lambda a, _, shape: a[0].reshape(shape),
    "transpose": lambda a, p, _: a[0].transpose(p["permutation"]),
    "rev": lambda a, p, _: np.flip(a[0], p["dimensions"]),
    "slice": lambda a, p, _: _slice(a[0], p),
    "pad": lambda a, p, shape: _pad(a[0], a[1], p, shape),
    "concatenate": lambda a, p, _: np.concatenate(a, p["dimension"]),
    "stack": lambda a, p, _: np.stack(a, p["axis"]),
    "unstack": lambda a, p, _: list(np.moveaxis(a[0], p["axis"], 0)),
    "split": lambda a, p, _: np.split(a[0], np.cumsum(p["sizes"])[:-1], p["axis"]),
    "copy": lambda a, *_: a[0],
    "stop_gradient": lambda a, *_: a[0],
}


def _constants(array: Any) -> np.ndarray:
    return np.asarray(array, dtype=float).astype(object)


def _is_constant(array: np.ndarray) -> bool:
    return not any(isinstance(value, Node) for value in array.flat)


def _shared_layout(matrix: np.ndarray) -> tuple[int, int, int] | None:
    """Offset and strides, if the matrix is a large strided view of the shared arrays."""
    if matrix.size < SMALLEST_LOOPED_MATRIX or min(matrix.shape) < 2:
        return None
    if not all(isinstance(value, Node) and value.op == "shared" for value in matrix.flat):
        return None
    at = np.array([value.detail for value in matrix.flat]).reshape(matrix.shape)
    down, across = np.diff(at, axis=0), np.diff(at, axis=1)
    if np.ptp(down) or np.ptp(across):
        return None
    return int(at[0, 0]), int(down[0, 0]), int(across[0, 0])


def _matmul(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    if _shared_layout(b):
        return _matmul(b.T, a.T).T if not _shared_layout(a) else np.dot(a, b)
    if not (layout := _shared_layout(a)):
        return np.asarray(np.dot(a, b))
    graph = a[0, 0].graph
    products = [graph.node("matvec", *column, detail=(len(a), *layout)) for column in b.T]
    return np.array([[graph.node("row", v, detail=i) for v in products] for i in range(len(a))])


def _dot(a: np.ndarray, b: np.ndarray, dimensions: Any) -> np.ndarray:
    def stacked(array: np.ndarray, summed: Sequence[int], batch: Sequence[int]) -> np.ndarray:
        free = [i for i in range(array.ndim) if i not in (*summed, *batch)]
        sizes = [math.prod(array.shape[i] for i in axes) for axes in (batch, free, summed)]
        return array.transpose(*batch, *free, *summed).reshape(sizes)

    left, right = map(stacked, (a, b), *dimensions)
    return np.array([_matmul(x, y.T) for x, y in zip(left, right, strict=True)])


def _bind(equation: Any, *arrays: Any) -> Any:
    typed = (np.asarray(a, v.aval.dtype) if isinstance(a, np.ndarray) else a
             for a, v in zip(arrays, equation.invars, strict=True))  # fmt: skip
    return equation.primitive.bind(*typed, **equation.params)


def _linear(equation: Any, args: list[np.ndarray]) -> np.ndarray:
    """An indexing operation with constant indices, read off as a sparse matrix."""
    real = [i for i, v in enumerate(equation.invars) if v.aval.dtype.kind == "f"]
    if not all(_is_constant(a) for i, a in enumerate(args) if i not in real):
        raise UnsupportedError(f"{equation.primitive.name} at an index that depends on parameters")
    zeros = [np.zeros(a.shape) if i in real else a for i, a in enumerate(args)]
    total = _constants(_bind(equation, *zeros)).ravel()
    for i in real:
        jacobian = jax.jacfwd(lambda v, i=i: _bind(equation, *zeros[:i], v, *zeros[i + 1 :]))
        matrix = np.asarray(jacobian(zeros[i])).reshape(len(total), args[i].size)
        for row, column in np.argwhere(matrix):
            total[row] += args[i].flat[column] * float(matrix[row, column])
    return total


def _evaluate(equation: Any, args: list[np.ndarray]) -> Any:
    name, p = equation.primitive.name, equation.params
    result = equation.outvars[0].aval
    if name in CALLS:
        return lower(p[CALLS[name]], args)
    if name in REARRANGE:
        return REARRANGE[name](args, p, result.shape)
    if name == "convert_element_type":
        source = equation.invars[0].aval.dtype
        if result.dtype.kind == "f" or source.kind in ("b", result.dtype.kind):
            return args[0]
    elif name == "integer_pow":
        return np.frompyfunc(special.power, 2, 1)(args[0], float(p["y"]))
    elif name == "polygamma" and (args[0] == 1).all():
        return np.frompyfunc(special.trigamma, 1, 1)(args[1])
    elif name == "dot_general":
        return _dot(args[0], args[1], p["dimension_numbers"])
    elif name.removeprefix("reduce_") in REDUCTIONS and "axes" in p and args[0].size:
        combine = np.frompyfunc(ELEMENTWISE[REDUCTIONS[name.removeprefix("reduce_")]], 2, 1)
        return reduce(combine.reduce, sorted(p["axes"], reverse=True), args[0])
    elif name in ELEMENTWISE and len(args) <= 3 and result.dtype.kind in "fb":
        return np.frompyfunc(ELEMENTWISE[name], len(args), 1)(*args)
    if all(map(_is_constant, args)):
        return jax.tree.map(_constants, _bind(equation, *args))
    if name in LINEAR:
        return _linear(equation, args)
    raise UnsupportedError(name)


def lower(traced: Any, args: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Run a closed jaxpr on arrays of nodes."""
    jaxpr = traced.jaxpr
    known = dict(zip(jaxpr.constvars, map(_constants, traced.consts), strict=True))
    known.update(zip(jaxpr.invars, args, strict=True))

    def read(variable: Any) -> np.ndarray:
        return _constants(variable.val) if isinstance(variable, Literal) else known[variable]

    for equation in jaxpr.eqns:
        with np.errstate(all="ignore"):
            results = _evaluate(equation, [read(v) for v in equation.invars])
        if not equation.primitive.multiple_results:
            results = [results]
        for variable, result in zip(equation.outvars, results, strict=True):
            known[variable] = np.asarray(result, dtype=object).reshape(variable.aval.shape)
    return [read(v) for v in jaxpr.outvars]
