"""What one fit says about its own evidence. explain.py finds it."""

from dataclasses import dataclass, field

from ..records import JsonRecord


@dataclass(frozen=True)
class Direction:
    """One eigenvector of the posterior, and what constraining it costs in ln Z."""

    direction: int
    information: float
    cost: float
    led_by: str


@dataclass(frozen=True)
class Inclusion:
    """How much the data need one parameter, over all the reduced models."""

    parameter: str
    inclusion: float
    averaged_mean: float
    averaged_sd: float
    ard_prior_sd: float  # the width of prior that would give the highest evidence


@dataclass(frozen=True)
class Reduction:
    """The model with some parameters fixed. Its evidence is predicted, not sampled."""

    predicted_delta_log_z: float
    fixed: dict[str, float]
    searched: float  # the number of reduced models that it was picked from


@dataclass(frozen=True)
class HeldOut:
    """One experiment against a fit to the others. held_out.py finds it."""

    n_data: int
    chi2: float  # with its stated errors, and those of the PDFs
    pull: float  # how far it moves the PDFs at most, in σ
    flavour: str  # and where
    x: float
    log_predictive: float  # ln p(its data, given the others), under the fit's own covariance


@dataclass(frozen=True)
class Explanation(JsonRecord):
    """The Laplace cross-check, the Occam ledger, the prior audit, reductions and predictions."""

    log_z_laplace: float
    laplace_flag: str
    occam: float  # ln Z minus the best ln L
    constrained_directions: int
    wall_gain: float  # in χ², from moving out the bounds that the posterior presses on
    directions: list[Direction]
    shrinkage: list[dict[str, float | str]]  # rows of shrinkage.csv
    inclusion: list[Inclusion]
    reductions: list[Reduction]
    held_out: list[HeldOut] = field(default_factory=list)  # by experiment, if there are several
