"""Choose the few x-nodes from which one model's predictions can be told.

A form is smooth and has few parameters, so x·f at a few nodes nearly fixes it at all the others.
The surrogate (see `Target`) is cheap because it evaluates the form only there.
"""

from typing import NamedTuple

import numpy as np

from .quadratic import count_needed

TOLERANCE = 0.03  # the root-mean-square error of the whitened predictions
ROUNDING = 3e-7  # of single precision: larger coefficients would only amplify it


class Interpolation(NamedTuple):
    """The features at all nodes ≈ matrix · (those at `nodes`) + offset."""

    nodes: list[int]
    matrix: np.ndarray
    offset: np.ndarray


def _forward_selection(candidates: np.ndarray, wanted: np.ndarray, tolerance: float) -> list[int]:
    """Add the node that explains most of what is left of `wanted`, until little is.

    `candidates` is [node, row, combination], and `wanted` is [row, prediction].
    """
    unexplained = wanted
    chosen: list[int] = []
    while len(chosen) < len(candidates):
        bases = np.linalg.qr(candidates).Q
        overlaps = np.tensordot(bases, unexplained, (1, 0))
        explained = np.einsum("ncp,ncp->n", overlaps, overlaps)
        explained[chosen] = -1
        chosen.append(int(explained.argmax()))
        # Gram-Schmidt: the other nodes are judged by what they add to this one.
        basis = bases[chosen[-1]]
        unexplained = unexplained - basis @ (basis.T @ unexplained)
        candidates = (
            candidates - np.tensordot(np.tensordot(candidates, basis, (1, 0)), basis, (2, 1)).mT
        )
        if not np.linalg.norm(unexplained) > tolerance:
            break
    return sorted(chosen)


def _weights(offsets: np.ndarray) -> np.ndarray:
    """[draw, 1], from how far each draw's whitened predictions are from the middle.

    A prior's wildest draws must not decide a fit. Within 1σ none is wild, even on a plateau.
    """
    distance = np.linalg.norm(offsets, axis=1)
    typical_distance = np.median(distance).clip(1)
    return np.asarray(1 / np.maximum(1, distance / typical_distance)[:, None])


def main_directions(predictions: np.ndarray, tolerance: float) -> np.ndarray:
    """An orthonormal basis [row, direction] of how whitened predictions [draw, row] vary."""
    offsets = predictions - np.median(predictions, axis=0)
    spread = offsets * _weights(offsets) / np.sqrt(len(offsets))
    _, sizes, directions = np.linalg.svd(np.linalg.qr(spread, mode="r"), full_matrices=False)
    return directions[: max(count_needed(sizes**2, tolerance**2), 1)].T


def select_nodes(
    features: np.ndarray, maps: np.ndarray, tolerance: float = TOLERANCE
) -> Interpolation:
    """A ridge regression of the features [draw, node, combination] on those at a few nodes.

    `maps` takes the features to whitened predictions, in which the error is measured.
    """
    draws, nodes, combinations = features.shape
    flat = features.reshape(draws, -1)

    weight = _weights((flat - np.median(flat, axis=0)) @ maps.T)
    mean = (flat * weight**2).sum(axis=0) / (weight**2).sum()
    # The triangle of a QR factorisation has the draws' covariance in far fewer rows.
    spread = np.linalg.qr((flat - mean) * weight / np.sqrt(draws), mode="r")

    # The ridge: further rows say that each regressor carries its own rounding noise.
    noise = ROUNDING * np.sqrt(((flat * weight) ** 2).mean(axis=0))
    regressors = np.vstack([spread, np.diag(noise + 1e-30)])
    wanted = np.vstack([spread, np.zeros((len(noise), len(noise)))])

    by_node = regressors.reshape(len(regressors), nodes, combinations).transpose(1, 0, 2)
    chosen = _forward_selection(by_node, wanted @ maps.T, tolerance)
    columns = np.arange(nodes * combinations).reshape(nodes, combinations)[chosen].ravel()
    # x·f spans many decades, so the columns are scaled alike before they are solved for.
    scale = np.linalg.norm(regressors[:, columns], axis=0)
    coefficients, *_ = np.linalg.lstsq(regressors[:, columns] / scale, wanted, rcond=None)
    matrix = coefficients.T / scale
    return Interpolation(chosen, matrix, mean - matrix @ mean[columns])
