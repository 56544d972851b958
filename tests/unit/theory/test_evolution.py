"""hoppet's global state."""

from dataclasses import replace

import hoppet
import numpy as np

from partonladder.config.theory import TheoryConfig
from partonladder.theory import evolution


def started(settings, structure_functions):
    evolution.start(settings, 1e-3, 50.0, exact=False, structure_functions=structure_functions)
    x = evolution.input_x()
    evolution.evolve(x, np.tile(x**0.3 * (1 - x) ** 4, (9, 1)))
    values = evolution.evolved(np.array([0.01, 0.3]), np.array([3.0, 40.0])).ravel().tolist()
    if structure_functions:
        hoppet.InitStrFct(evolution.NNLO, False, 1.0, 1.0)
        values += list(hoppet.StrFct(0.1, 5.0, 5.0, 5.0))
    return values


def test_tables_that_are_kept_give_the_bits_of_a_fresh_start():
    first = evolution.Settings.of(TheoryConfig(heavy_quarks="massless"))
    second = replace(first, alpha_s=0.11, sin2_theta_w=0.3)
    starts = [(first, False), (second, True), (first, True), (second, False)]
    evolution._start_tables.cache_clear()
    kept = [started(*start) for start in starts]
    assert evolution._start_tables.cache_info().misses == 1
    for start, values in zip(starts, kept, strict=True):
        evolution._start_tables.cache_clear()
        assert started(*start) == values
