"""How far the experiments agree: the tolerance, and each one against a fit to the others."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ...config import Config
from ...data.experiments import experiments
from ...likelihood.tolerance import SCANNED, Tolerance
from ...ranking.explanation import Explanation, HeldOut
from ...ranking.ladder import Ladder


def significance(chi2: float, n_data: int) -> float:
    """A χ² as a normal deviate. Its cube root is nearly Gaussian (Wilson and Hilferty 1931)."""
    variance = 2 / (9 * n_data)
    return float((np.cbrt(chi2 / n_data) - 1 + variance) / np.sqrt(variance))


def held_out_columns(found: HeldOut) -> dict[str, object]:
    """Those of held_out.csv, which tension.csv has too."""
    return {
        "n_data": found.n_data,
        "chi2_per_point_with_pdf": found.chi2 / found.n_data,
        "significance": significance(found.chi2, found.n_data),
        "pull": found.pull,
        "pull_flavour": found.flavour,
        "pull_x": found.x,
        "log_predictive_linear": found.log_predictive,
    }


def held_out_tables(
    config: Config, ladder: Ladder, explained: Mapping[str, Explanation]
) -> dict[str, pd.DataFrame]:
    """Of the model with the most weight, or else the best. One experiment alone gives none."""
    model = max(ladder.weights, key=ladder.weights.__getitem__, default=None)
    if model is None or not explained[model].held_out:
        return {}
    each = zip(experiments(config.datasets), explained[model].held_out, strict=True)
    rows = [{"experiment": name, "model": model, **held_out_columns(its)} for name, its in each]
    return {"held_out": pd.DataFrame(rows)}


def tolerance_table(tolerance: Tolerance, wanted: float | str) -> pd.DataFrame:
    """The evidence for each T. `chosen` marks that of the config's own theory."""
    chosen = tolerance.chosen(wanted)
    rows = [(t, tolerance.delta_log_z(t), t == chosen) for t in sorted({*SCANNED, chosen})]
    return pd.DataFrame(rows, columns=["tolerance", "delta_log_z", "chosen"])
