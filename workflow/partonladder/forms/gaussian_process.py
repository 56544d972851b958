"""Bare power laws, each times the exponential of a Gaussian process.

    x f = A x^δ (1-x)^η exp(Σ a_i b_i(x))

The power laws are those of bernstein.py at order 0. The factor is that of freedom.py, which the
config gives this form unasked. So the process alone shapes each flavour, and none can be negative.
"""

from .bernstein import Bernstein
from .form import Form, check_count


class GaussianProcess(Bernstein):
    """A larger `size` resolves the same process more finely, until the data cannot tell."""

    def __init__(self, size: int = Form.freedom_knots) -> None:
        check_count("size", size, 4, 40)
        super().__init__(order=0)
        self.freedom_knots = size
