"""Other LHAPDF sets with their uncertainties, at the x and Q of our bands."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from ...inference.quantiles import bands, gaussian_bands
from ...theory.fk import named_curves
from ...theory.lhapdf import read_scales
from ...theory.lhapdf_errors import ErrorSet

EDGES = ("lo68", "hi68", "lo95", "hi95")


def _uncertainty(errors: ErrorSet, central: np.ndarray, members: np.ndarray) -> dict[str, object]:
    """Replicas give quantiles, as our own draws do. Eigenvectors are scaled to our levels."""
    if not errors.kind:
        return dict.fromkeys([*EDGES, "sd", "error_type", "confidence_level"], np.nan)
    down, up, sd = errors.one_sigma(central, members)
    band = bands(members) if errors.kind == "replicas" else gaussian_bands(central, down, up)
    stated = {"sd": sd, "error_type": errors.kind, "confidence_level": errors.confidence_level}
    return {edge: band[edge] for edge in EDGES} | stated


def other_set(
    folder: Path, x: np.ndarray, scales: np.ndarray, charm: Sequence[bool]
) -> Iterator[pd.DataFrame]:
    """Its rows of comparison.csv. `charm` says at which scales we show charm."""
    errors = ErrorSet.in_folder(folder)
    xf = np.array([read_scales(path, x, scales) for path in (errors.central, *errors.members)])
    for scale, q in enumerate(scales):
        for flavour, values in named_curves(xf[:, scale], charm[scale]).items():
            place = {"set": folder.name, "flavour": flavour, "x": x, "q": q, "value": values[0]}
            yield pd.DataFrame(place | _uncertainty(errors, values[0], values[1:]))


def without_bands(folders: Sequence[str]) -> list[str]:
    """A note for each set of which only the centre is shown."""
    lacks = {Path(folder).name: ErrorSet.in_folder(Path(folder)).lack for folder in folders}
    return [
        f"{name} is shown without a band, since {lack}." for name, lack in lacks.items() if lack
    ]
