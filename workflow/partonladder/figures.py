"""The report's figures, for a notebook. docs/outputs.md has examples.

Each function takes `api.Results`, and returns matplotlib axes on a figure one column wide.
"""

from .report.band_figures import between_share, foreign_coverage, prior_share, tolerance
from .report.data_figures import data, kinematics, totals
from .report.derived_figures import flavour_ratio, luminosities, momentum
from .report.model_figures import certificate, ladder
from .report.parameter_figures import corner, inclusion, parameters
from .report.pdf_figures import pdf, pdfs, prior_and_posterior, proton
from .report.pull_figures import pulls, sensitivities
from .report.style import STYLE
from .report.theory_figures import theories, theory_parameter

__all__ = [
    "STYLE",
    "between_share",
    "certificate",
    "corner",
    "data",
    "flavour_ratio",
    "foreign_coverage",
    "inclusion",
    "kinematics",
    "ladder",
    "luminosities",
    "momentum",
    "parameters",
    "pdf",
    "pdfs",
    "prior_and_posterior",
    "prior_share",
    "proton",
    "pulls",
    "sensitivities",
    "theories",
    "theory_parameter",
    "tolerance",
    "totals",
]
