"""The deuteron's free shape."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import CubicSpline

from partonladder.theory.deuteron import deuteron_shapes


@given(st.sets(st.integers(1, 999), min_size=2, max_size=12))
def test_its_splines_are_scipys_natural_ones(thousandths):
    nodes = [each / 1000 for each in sorted(thousandths)]
    x = np.linspace(0, 1, 101)
    spline = CubicSpline(nodes, np.eye(len(nodes)), bc_type="natural")
    expected = spline(x.clip(nodes[0], nodes[-1]))
    assert deuteron_shapes(nodes, x) == pytest.approx(expected, abs=1e-6 * np.abs(expected).max())
