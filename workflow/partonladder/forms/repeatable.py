"""A user's form must give its numbers from what is in its key: its code, options and files.

The numbers cannot be the key themselves. NumPy's powers differ in the last bit from one processor
to another, so the nodes of a cluster would disagree on it. Within one process they compare exactly.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

import jax
import numpy as np

from ..errors import InputError
from .catalogue import blaming, load_form, reads_of
from .check import quadrature
from .form import Form
from .priors import Prior


def _is_a_place(value: str) -> bool:
    """As PATH and HOME are. What the form then reads there counts by its content."""
    return any(os.sep in part and os.path.exists(part) for part in value.split(os.pathsep))


@contextmanager
def _without(variables: dict[str, str]) -> Iterator[None]:
    for name in variables:
        del os.environ[name]
    try:
        yield
    finally:
        os.environ.update(variables)


def _program(form: Form, prior: Prior) -> tuple[object, ...]:
    """All that the form computes, constants included, without compiling it."""
    x, _ = quadrature()
    curves = jax.jit(lambda free: form.xf(x, {**free, **prior.fixed}), keep_unused=True)
    traced = curves.lower(dict.fromkeys(prior.free, np.zeros(())))
    return traced.as_text(), form.sum_rules, form.smooth


def check_repeatable(name: str, form: Form, prior: Prior) -> None:
    """Load the form again with no setting in the environment, and refuse it if it differs."""
    if not (reads := reads_of(form)):
        return
    with blaming(name):
        first = _program(form, prior)
    settings = {key: value for key, value in os.environ.items() if not _is_a_place(value)}
    failure = ""
    try:
        with _without(settings), blaming(name):
            if _program(load_form(name, reads.options), prior) == first:
                return
    except InputError as error:
        failure = f" ({error})"
    code = b" ".join(path.read_bytes() for path in (reads.source, *reads.modules))
    named = sorted({word.decode() for word in re.findall(rb"\w\w+", code)} & set(settings))
    suspect = f"the environment variable {' or '.join(named)}" if named else "such a variable"
    raise InputError(
        f"form {name} does not give the same numbers when it is loaded again without environment"
        f" variables{failure}. A result must not depend on {suspect}, on the clock or on random"
        " numbers without a seed: pass each setting in the model's `options`"
    )
