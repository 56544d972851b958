"""What the verdict says of the band's measured coverage."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ...coverage.scores import ALL, FALSE_ALARMS_BY_FLAVOUR
from ...ranking.average import AVERAGE


def _percent(share: float, error: float) -> str:
    return f"{share:.0%}" if np.isnan(error) else f"{100 * share:.0f} ± {error:.0%}"


def on_the_coverage(tables: Mapping[str, pd.DataFrame]) -> list[str]:
    """Of the average, from the tables of the foreign truths."""
    table = tables["foreign_truths"]
    flavours = table[table.model == AVERAGE].set_index("flavour")
    if flavours.empty:
        return []
    overall = flavours.loc[ALL]
    weakest = flavours.coverage68.drop(ALL).idxmin()
    count = tables["foreign_truths_each"].truth.nunique()
    protons = "a proton" if count == 1 else f"{count} protons"
    sentences = [
        f"With {protons} that no averaged model made as the truth, the average's 68% band held it"
        f" {_percent(overall.coverage68, overall.coverage68_err)} of the time, and its 95% band"
        f" {_percent(overall.coverage95, overall.coverage95_err)}. That tests the forms, but not"
        " the data or the theory.",
        f"The 68% band did worst for {overall.worst_truth} ({overall.worst_coverage68:.0%}), and"
        f" among the flavours for {weakest} ({flavours.coverage68[weakest]:.0%}).",
    ]
    if overall.too_narrow:
        sentences.append(
            "Warning: the average covers too little, so its band understates the uncertainty."
            " Average only over models with enough `freedom`, such as 0.6, and give the others"
            " `weight: 0`."
        )
    elif narrow := list(flavours.index[flavours.too_narrow]):
        sentences.append(
            f"Caution: the band is too narrow for {', '.join(narrow)}, though not over all"
            f" flavours. Chance does that in at most {FALSE_ALARMS_BY_FLAVOUR:.0%} of runs."
        )
    return sentences
