"""Parametrizations of the PDFs at the input scale, and their priors."""

from .form import Form, momentum, number, quarks
from .shapes import Shape, chebyshev, monomials

__all__ = ["Form", "Shape", "chebyshev", "momentum", "monomials", "number", "quarks"]
