"""A graph of scalar operations, with constants folded and repeated work shared."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

FOLD: dict[str, Callable[..., Any]] = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "lt": operator.lt,
    "le": operator.le,
    "eq": operator.eq,
}


class Node:
    """One number that is only known at run time. Truth values are 0 and 1."""

    __slots__ = ("args", "detail", "graph", "op")

    def __init__(self, graph: Graph, op: str, args: tuple[Value, ...], detail: Any) -> None:
        self.graph, self.op, self.args, self.detail = graph, op, args, detail

    def __add__(self, other: Value) -> Value:
        return self if other == 0 else apply("add", self, other)

    def __mul__(self, other: Value) -> Value:
        return 0.0 if other == 0 else self if other == 1 else apply("mul", self, other)

    __radd__, __rmul__ = __add__, __mul__

    def __sub__(self, other: Value) -> Value:
        return self if other == 0 else apply("sub", self, other)

    def __rsub__(self, other: Value) -> Value:
        return apply("sub", other, self)

    def __truediv__(self, other: Value) -> Value:
        return apply("div", self, other) if isinstance(other, Node) else self * divide(1.0, other)

    def __rtruediv__(self, other: Value) -> Value:
        return apply("div", other, self)

    def __neg__(self) -> Value:
        return self * -1.0


Value = Node | float


class Graph:
    """Owns the nodes, so that asking twice for the same operation gives the same node."""

    def __init__(self, double: bool) -> None:
        self.double = double
        self._nodes: dict[tuple[Any, ...], Node] = {}

    def node(self, op: str, *args: Value, detail: Any = None) -> Node:
        """The node for `op` on `args`; `detail` is what the operation knows at compile time."""
        key = (op, args, detail)
        if key not in self._nodes:
            self._nodes[key] = Node(self, op, args, detail)
        return self._nodes[key]


def apply(op: str, *args: Value) -> Value:
    """A node, or a plain number if all the arguments are."""
    for arg in args:
        if isinstance(arg, Node):
            return arg.graph.node(op, *args)
    with np.errstate(all="ignore"):
        return float(FOLD[op](*args))


def divide(a: Value, b: Value) -> Value:
    """Division that follows IEEE rules for constants too."""
    return a / b if isinstance(a, Node) else apply("div", a, b)


def less(a: Value, b: Value) -> Value:
    """1 where a < b."""
    return apply("lt", a, b)


def select(condition: Value, then: Value, otherwise: Value) -> Value:
    """`then` where the condition holds."""
    if not isinstance(condition, Node):
        return then if condition else otherwise
    return then if then == otherwise else condition.graph.node("select", condition, then, otherwise)
