"""ln L from x·f at some nodes, and the tables with which the surrogate computes it."""

from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np

from .nodes import main_directions, select_nodes
from .quadratic import Expansion, Truncation
from .simd import Shared
from .traced import Traced

# The norm of the hadronic points' errors in σ, on a typical draw from the prior.
HADRONIC_TOLERANCES = (0.1, 0.3, 1.0)
MOST_WEIGHTS = 60_000  # in the core; the whole surrogate then fits a second cache of 512 kB
# The surrogate's other errors are in proportion.
NODES_SHARE = 0.1
PRUNING_SHARE = 0.25
IMAGINARY_STEP = 1e-30


def affordable(expansion: Expansion) -> Truncation:
    """The surrogate's hadronic tables: the best that are small enough, or else the crudest."""
    for tolerance in HADRONIC_TOLERANCES:
        truncation = expansion.truncated(tolerance)
        if truncation.size <= MOST_WEIGHTS:
            break
    return truncation


def _all_features(
    xp: Any, shared: Shared, linear: Any, nuisance: Any, traced: Traced | None
) -> Any:
    """The linear ones, their ratios, the nuisance parameters, and the hadronic ones."""
    numerators = denominators = linear[..., :0]
    if shared["ratios"].size:
        stacked = xp.inner(linear, shared["ratios"]) + shared["ratio_offsets"]
        numerators, denominators = xp.split(stacked, 2, axis=-1)
    if "reads" in shared:  # a sampled αs: see `Compressed`
        nuisance = nuisance * (xp.inner(linear, shared["reads"]) + shared["read_offsets"])
    hadronic = [traced.features(xp, shared, linear)] if traced else []
    return xp.concatenate([linear, numerators / denominators, nuisance, *hadronic], axis=-1)


def residuals_of_features(
    shared: Shared,
    linear: jax.Array,
    nuisance: jax.Array,
    hadronic: Traced | None = None,
    picked: np.ndarray | None = None,
) -> jax.Array:
    """At one point: with the surrogate's arrays or with the exact ones."""
    features = _all_features(jnp, shared, linear, nuisance, hadronic)
    if picked is not None:
        features = features[picked]
    return jnp.asarray(shared["matrix"] @ features - shared["data"])


class SurrogateTables(NamedTuple):
    """What the surrogate needs, apart from the data."""

    nodes: list[int]
    arrays: Shared
    # The surrogate's data are basisᵀ · (compressed data - offset).
    basis: np.ndarray
    offset: np.ndarray
    hadronic: Traced | None = None
    picked: np.ndarray | None = None  # the features that its matrix acts on, if not all

    def tangent(self, linear: np.ndarray, nuisance: np.ndarray, prediction: np.ndarray) -> Self:
        """Linear in x·f and the nuisances about these, where it gives this exact prediction.

        An imaginary step gives the slopes without cancellation (Martins, Sturdza and Alonso, ACM
        Transactions on Mathematical Software 29 (2003) 245).
        """
        at = np.r_[linear, nuisance]
        stepped = np.hsplit(at + 1j * IMAGINARY_STEP * np.eye(len(at)), [len(linear)])
        features = _all_features(np, self.arrays, stepped[0], stepped[1], self.hadronic)
        matrix = self.arrays["matrix"] @ features.imag.T[self.picked] / IMAGINARY_STEP
        return type(self)(
            nodes=self.nodes,
            arrays={"matrix": matrix, "ratios": np.zeros(0)},
            basis=self.basis,
            offset=prediction - self.basis @ (matrix @ at),
        )


def pruned(tables: SurrogateTables, linear: np.ndarray, nuisance: np.ndarray) -> SurrogateTables:
    """A global fit's surrogate on the few features that predict the others, over these draws."""
    assert tables.hadronic
    tolerance = PRUNING_SHARE * tables.hadronic.truncation.tolerance
    arrays = dict(tables.arrays)
    with np.errstate(all="ignore"):
        features = _all_features(np, arrays, linear, nuisance, tables.hadronic)
    features = features[np.isfinite(features).all(axis=1)]
    matrix = arrays["matrix"]
    directions = main_directions(features @ matrix.T, tolerance)
    matrix = directions.T @ matrix
    chosen, regression, offset = select_nodes(features[:, :, None], matrix, tolerance)
    arrays["matrix"] = matrix @ regression

    # A ratio that was not chosen need not be computed.
    is_chosen = np.isin(np.arange(features.shape[1]), chosen)
    is_computed = np.ones(len(is_chosen), bool)
    linear_ratios = slice(linear.shape[1], linear.shape[1] + len(arrays["ratios"]) // 2)
    hadronic_ratios = slice(len(is_chosen) - len(arrays["fractions"]) // 2, None)
    for place, keys in ((linear_ratios, "ratios ratio_offsets"), (hadronic_ratios, "fractions")):
        is_computed[place] = is_chosen[place]
        for key in keys.split():
            arrays[key] = arrays[key][np.tile(is_chosen[place], 2)]

    basis = tables.basis @ directions
    return tables._replace(
        arrays=arrays,
        basis=basis,
        offset=tables.offset + basis @ (matrix @ offset),
        picked=np.flatnonzero(is_chosen[is_computed]),
    )
