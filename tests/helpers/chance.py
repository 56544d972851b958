"""Tests that chance can fail. Another processor's rounding acts on them as another seed does."""

from functools import wraps
from inspect import signature

import pytest


def confirmed(test):
    """A failure counts only if one confirmation on fresh random numbers fails too, as for a gate.

    The test takes all of those from its argument `seed`. One that chance fails up to 3% of the
    time then fails under once in 1000, and keeps its limits: a real fault fails both stages.
    """

    def stage(seed, arguments):
        with pytest.MonkeyPatch.context() as patch:
            own = {"monkeypatch": patch} if "monkeypatch" in arguments else {}
            test(**arguments | own, seed=seed)

    @wraps(test)
    def in_two_stages(**arguments):
        try:
            stage(0, arguments)
        except AssertionError:
            stage(1, arguments)

    # pytest would look for a fixture named `seed`.
    others = [each for name, each in signature(test).parameters.items() if name != "seed"]
    in_two_stages.__signature__ = signature(test).replace(parameters=others)
    return in_two_stages
