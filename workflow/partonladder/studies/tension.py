"""Does one dataset agree with the rest? (Handley and Lemos, arXiv:1902.04029)"""

import math

from scipy.special import chdtrc

from ..likelihood.problem import Problem
from ..ranking.entry import Entry


def is_independent(problem: Problem, index: int) -> bool:
    """Are this dataset's errors uncorrelated with all the others'?"""
    datasets = problem.datasets
    others = {source for i, d in enumerate(datasets) if i != index for source in d.shared_sources}
    return not others & set(datasets[index].shared_sources) and problem.theory_covariance is None


def tension_row(
    dataset: str, whole: Entry, rest: Entry, alone: Entry, independent: bool
) -> dict[str, object]:
    """From fits to all the data, to all but this dataset, and to it alone."""
    status = alone.status if rest.status == "ranked" else rest.status
    row: dict[str, object] = {"dataset": dataset, "model": whole.model, "status": status}
    if status != "ranked":
        return row
    both, a, b = (entry.fit.summary for entry in (whole, rest, alone))
    # The Bayes ratio R = Z(both) / (Z(a) Z(b)), with each likelihood's normalisation put back.
    log_g = whole.fit.log_g - rest.fit.log_g - alone.fit.log_g
    log_r = (both.log_z - a.log_z - b.log_z) + log_g
    # R depends on the prior's volume. The suspiciousness S takes that part out.
    log_s = log_r + (both.information - a.information - b.information)
    shared_dimensions = max(a.dimensionality + b.dimensionality - both.dimensionality, 1.0)
    row["log_predictive"] = both.log_z + whole.fit.log_g - a.log_z - rest.fit.log_g
    row["log_r"] = log_r
    row["log_r_err"] = math.hypot(both.log_z_err, a.log_z_err, b.log_z_err)
    row["log_suspiciousness"] = log_s
    row["shared_dimensions"] = shared_dimensions
    # Shared systematics are parameters too, which this count of dimensions would miss.
    if independent:
        # For Gaussian posteriors that agree, d - 2 ln S follows χ² with d degrees of freedom.
        row["p_value"] = float(chdtrc(shared_dimensions, max(shared_dimensions - 2 * log_s, 0)))
    return row
