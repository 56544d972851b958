"""Other LHAPDF sets with their uncertainties, at the x and Q of our bands."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np
import pandas as pd

from ...inference.quantiles import bands, gaussian_bands
from ...theory.fk import named_curves
from ...theory.lhapdf_set import LhapdfSet, labelled

EDGES = ("lo68", "hi68", "lo95", "hi95")


def _uncertainty(errors: LhapdfSet, central: np.ndarray, members: np.ndarray) -> dict[str, object]:
    """Replicas give quantiles, as our own draws do. Eigenvectors are scaled to our levels."""
    if not errors.kind:
        return dict.fromkeys([*EDGES, "sd", "error_type", "confidence_level"], np.nan)
    down, up, sd = errors.one_sigma(central, members)
    band = bands(members) if errors.kind == "replicas" else gaussian_bands(central, down, up)
    stated = {"sd": sd, "error_type": errors.kind, "confidence_level": errors.confidence_level}
    return {edge: band[edge] for edge in EDGES} | stated


def other_sets(
    folders: Sequence[str],
    models: Collection[str],
    x: np.ndarray,
    scales: Sequence[float],
    charm: Sequence[bool],
) -> Iterator[pd.DataFrame]:
    """The rows of comparison.csv. `charm` says at which scales we show charm."""
    for label, folder in labelled(folders, taken=models).items():
        other = LhapdfSet.open(folder)
        xf = other.with_errors(x, scales)
        for scale, q in enumerate(scales):
            for flavour, values in named_curves(xf[:, scale], charm[scale]).items():
                place = {"set": label, "flavour": flavour, "x": x, "q": q, "value": values[0]}
                yield pd.DataFrame(place | _uncertainty(other, values[0], values[1:]))


def without_bands(folders: Sequence[str]) -> list[str]:
    """A note for each set of which only the centre is shown."""
    lacks = {label: LhapdfSet.open(folder).lack for label, folder in labelled(folders).items()}
    return [
        f"{name} is shown without a band, since {lack}." for name, lack in lacks.items() if lack
    ]
