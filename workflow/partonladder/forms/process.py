"""Smooth random curves in x: a Gaussian process with the Matérn covariance of order 5/2.

Its variable is u = √ln(1/x). That opens up x near 1, where the PDFs fall fast, and draws together
the decades of small x. The curves have two derivatives, and so can hold a shoulder or a dip that a
smoother process would smear out.
"""

import numpy as np

LENGTH = 0.6  # in u: x = 0.7, 0.24, 0.04, 0.003 and 1e-4 are each this far from the next


def _matern(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    r = np.sqrt(5) * np.abs(first[:, None] - second) / LENGTH
    return np.asarray((1 + r + r**2 / 3) * np.exp(-r))


def bumps(knots: np.ndarray, x: np.ndarray) -> np.ndarray:
    """b_i(x) as [knot, x], each of which peaks near its knot in u.

    For standard normal a_i, Σ a_i b_i(x) is the process at the knots, with a variance of 1. Between
    them it is the process's mean given those values, and beyond them it dies away.
    """
    variances, axes = np.linalg.eigh(_matern(knots, knots))
    inverse_root = (axes / np.sqrt(variances)) @ axes.T
    return np.asarray(inverse_root @ _matern(knots, np.sqrt(-np.log(x))))
