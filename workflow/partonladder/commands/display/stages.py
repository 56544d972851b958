"""Each rule in plain words, and how long it typically takes."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Stage:
    words: str
    # CPU seconds of one job of the default config. Only their ratios matter, since the run's own
    # pace is measured.
    cost: float


EACH_MODEL = {
    "tune": Stage("tuning the sampler", 20),
    "l0": Stage("closure test without noise (L0)", 11),
    "l1": Stage("closure tests with noise (L1)", 36),
    "coverage": Stage("checking the coverage", 5),
    "certify": Stage("judging the closure tests", 1),
    "search": Stage("searching for modes", 11),
    "fit": Stage("fitting the data", 8),
    "crosscheck": Stage("cross-checking the fit", 11),
    "health": Stage("checking the fit's health", 17),
    "analysis": Stage("analysing the posterior", 18),
    "foresee": Stage("predicting the later data", 5),
    "vary_alpha_s": Stage("refitting at another strong coupling", 6),
    "foreign": Stage("fitting the foreign truths", 28),
}
ONCE = {
    "data": Stage("reading the data", 7),
    "theory": Stage("preparing the theory", 10),
    "problem": Stage("fixing the covariance", 9),
    "tolerance": Stage("measuring the tolerance", 3),
    "coupling": Stage("interpolating the theory in the strong coupling", 45),
    "scale_variations": Stage("varying the scales", 6),
    "positivity": Stage("preparing the positivity constraints", 4),
    "ladder": Stage("ranking the models", 5),
    "tables": Stage("averaging the models, and writing the tables", 10),
    "draw": Stage("drawing the report", 46),
    "publish": Stage("writing the results", 35),
    "verdict": Stage("checking that every model is ranked", 2),
    "archive": Stage("packing the archive", 4),
    "plant": Stage("planting the foreign truths", 20),
    "promote": Stage("choosing the reductions to refit", 4),
    "refit": Stage("tabulating the refits", 4),
    "tension": Stage("tabulating the tensions", 4),
    "standard_fits": Stage("fitting by the Hessian and the replica method", 300),
    "methods": Stage("comparing the methods", 8),
    "future": Stage("tabulating the future tests", 8),
    "forecast": Stage("making the forecast", 20),
    "all": Stage("finishing", 0),
}
TYPICAL_COST = 13


def stage_of(rule: str) -> Stage:
    """A rule that is not listed goes by its name."""
    return EACH_MODEL.get(rule) or ONCE.get(rule) or Stage(rule.replace("_", " "), TYPICAL_COST)
