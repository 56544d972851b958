"""What the verdict says of the test on real data, and of the tolerance."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ...likelihood.tolerance import CLEARLY, SCANNED

# In σ. Where experiments agree, the largest of all flavours and x is seldom above 3.
NOTABLE_PULL = 4.0


def _on_the_experiments(held_out: pd.DataFrame) -> list[str]:
    per_point = held_out.chi2_per_point_with_pdf
    overall = per_point @ held_out.n_data / held_out.n_data.sum()
    worst = held_out.loc[held_out.significance.idxmax()]
    strongest = held_out.loc[held_out.pull.idxmax()]
    return [
        f"Each of the {len(held_out)} experiments was predicted from the others, by {worst.model}."
        f" With their stated errors and the band's, χ²/N is {overall:.2f} in all.",
        f"{worst.experiment} disagrees most, with {worst.chi2_per_point_with_pdf:.2f}"
        f" ({worst.significance:+.1f}σ). {strongest.experiment} pulls the PDFs most: it moves"
        f" {strongest.pull_flavour} at x = {strongest.pull_x:.2g} by {strongest.pull:.1f}σ.",
    ]


def wanted_tolerance(scan: pd.DataFrame, used: float) -> float | None:
    """The T that the data prefer, if that is clearly more than this one."""
    best = scan.loc[scan.delta_log_z.idxmax()]
    gain = best.delta_log_z - np.interp(used, scan.tolerance, scan.delta_log_z)
    return float(best.tolerance) if gain > CLEARLY and best.tolerance > used else None


def on_the_tolerance(scan: pd.DataFrame) -> str:
    """That of the config's own theory."""
    chosen = scan.loc[scan.chosen.idxmax()]
    words = "The errors are as stated."
    if chosen.tolerance > 1:
        words = (
            f"Each experiment's errors are widened by T = {chosen.tolerance:g}, in the directions"
            f" that the PDFs can follow (Δln Z = {chosen.delta_log_z:+.1f})."
        )
    if wanted := wanted_tolerance(scan, chosen.tolerance):
        words += f" Caution: the data want T = {wanted:g} (Δln Z = {scan.delta_log_z.max():+.1f})."
    elif chosen.tolerance == SCANNED[-1]:
        words += " Caution: no larger T is tried. Check the data's units, targets and errors."
    elif chosen.tolerance == 1:
        words += " The experiments agree, and want no tolerance."
    return words


def on_unseen_data(tables: Mapping[str, pd.DataFrame]) -> tuple[list[str], bool]:
    """The sentences, and whether they are alarming."""
    scan = tables["tolerance"]
    if "held_out" not in tables:
        alone = "This was not tested, since a single experiment leaves none to hold out."
        is_widened = (scan.tolerance[scan.chosen] > 1).any()
        return [alone, *([on_the_tolerance(scan)] if is_widened else [])], False
    tolerance = on_the_tolerance(scan)
    alarm = tables["held_out"].pull.max() > NOTABLE_PULL or "Caution" in tolerance
    return [*_on_the_experiments(tables["held_out"]), tolerance], bool(alarm)
