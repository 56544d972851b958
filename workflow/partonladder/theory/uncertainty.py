"""The uncertainties that a provider's own predictions bring into the covariance."""

from collections.abc import Sequence

from ..config import Config
from ..data.dataset import Dataset
from .layout import NNLO_FACTOR, factors_on_nlo
from .providers.choice import BUILT_IN_DRELL_YAN, requests_by_provider
from .providers.drell_yan.missing_order import with_missing_order


def with_theory_uncertainties(config: Config, datasets: Sequence[Dataset]) -> list[Dataset]:
    """The datasets as a fit meets them. Only the built-in Drell-Yan at NLO adds anything."""
    built_in = requests_by_provider(config, datasets).get(BUILT_IN_DRELL_YAN, [])
    at_nlo = {
        request.entry.label
        for request in built_in
        if NNLO_FACTOR not in factors_on_nlo(request.entry, request.tables, config.theory.order)
    }
    return [
        with_missing_order(dataset) if entry.label in at_nlo else dataset
        for entry, dataset in zip(config.datasets, datasets, strict=True)
    ]
