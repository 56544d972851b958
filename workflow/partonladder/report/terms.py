"""Plain words for the columns of the page's tables, and what each of them means."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ..results.messages import verdict
from ..results.messages.message import Message


@dataclass(frozen=True)
class Term:
    """A heading, and the explanation beneath the table. A plain one needs none."""

    words: str
    meaning: str = ""


Columns = dict[str, Term]
"""By a column's name in its CSV file, in the order in which they are shown."""

MODEL = {"model": Term("model")}
LOG_Z = Term(
    "ln Z",
    "The logarithm of the evidence: the likelihood averaged over the model's prior. It rewards a"
    " good fit, and penalises freedom that the data do not need.",
)
OCCAM = "what a model pays for the part of its prior that the data rule out"
BOUND = "A bound is an end of a parameter's allowed range"

LADDER: Columns = MODEL | {
    "parameters": Term("parameters"),
    "ln Z": LOG_Z,
    "Δln Z": Term(
        "Δln Z", "The gap to the best model, with the likelihood's normalisation if that differs."
    ),
    "evidence against": Term(
        "evidence against",
        "Inconclusive for a gap below 1, weak below 2.5, moderate below 5, and then strong."
        " Unresolved if the gap is below a bias that the checks could miss.",
    ),
    "weight": Term(
        "weight",
        "Its share in the average: Z times its prior weight, normalised. The config may keep a"
        " model out, as it should one whose form is too rigid to give an honest band.",
    ),
    "χ²/N": Term("χ²/N", "That of the best fit, with the errors as they are stated."),
    "T": Term(
        "T",
        "The tolerance: the factor on each experiment's errors, in the directions that the PDFs"
        " can follow.",
    ),
    "χ²/N with T": Term("χ²/N with T", "The lowest found, with the errors that the fit used."),
    "adequate": Term("adequate", "The fit's χ² is within 3σ of what a correct model would give."),
}
HEALTH: Columns = MODEL | {
    "chi2_min": Term("lowest χ²", "Found by minimising."),
    "chi2_best_sample": Term("best sampled χ²"),
    "chi2_mean": Term("mean χ²", "Over the posterior."),
    "complexity": Term(
        "parameters used", "The mean χ² minus the best sampled: roughly how many the data fix."
    ),
    "adequacy_p": Term("chance of so high a χ²", "If the model were correct."),
    "weight_err": Term("error of the weight", "From the sampling error of each ln Z."),
    "detectable_bias": Term(
        "detectable bias in ln Z", "The checks would catch one of this size 9 times in 10."
    ),
}
SECOND_OPINION: Columns = MODEL | {
    "log_z": Term("ln Z", "From nested sampling."),
    "log_z_second_opinion": Term("second ln Z"),
    "log_z_second_opinion_err": Term("its error"),
    "second_opinion": Term("its method", "SMC is sequential Monte Carlo."),
    "modes": Term("peaks found", "The separate peaks of the posterior."),
    "smallest_mode_volume": Term(
        "smallest peak sought", "As a share of the prior. A smaller one may have been missed."
    ),
}
GATES: Columns = {
    "gate": Term("check", "Its name in certificates.csv. Those named health test the real fit."),
    "passed": Term("passed"),
    "value": Term("value"),
    "expected": Term("expected"),
    "low": Term("least allowed"),
    "high": Term("most allowed"),
    "label": Term("remark"),
}
FIRST_STAGE: Columns = {
    "stage": Term("attempt", "A failure is tried once more, on fresh random numbers."),
    "first_value": Term("first value"),
    "first_passed": Term("passed at first"),
}
GATE_MEANING: Columns = {"meaning": Term("what the value is")}
TRUTHS: Columns = {
    "truth": Term("planted proton"),
    "realisations": Term("pseudo-experiments", "Each has new noise."),
    "coverage68": Term(
        "inside the 68% band", "The share of flavours and x at which the band held the truth."
    ),
    "coverage95": Term("inside the 95% band"),
    "bias": Term("mean miss", "From the median to the truth, in half-widths of the 68% band."),
}
HELD_OUT: Columns = {
    "experiment": Term("held out"),
    "n_data": Term("points"),
    "chi2_per_point_with_pdf": Term(
        "χ²/N", "Against a fit to the others, with its stated errors and those of that fit's band."
    ),
    "significance": Term("in σ", "How far that is above 1."),
    "pull": Term("pull", "The most that it moves any flavour at any x, in σ of that band."),
    "pull_flavour": Term("flavour"),
    "pull_x": Term("x"),
}
NUISANCES: Columns = {
    "source": Term("systematic"),
    "datasets": Term("of"),
    "pull": Term("pull", "How far the fit moves it, in its stated standard deviations."),
    "sd": Term("its error", "It was 1 before the data."),
}
OUTLIERS: Columns = {
    "dataset": Term("dataset"),
    "index": Term("row", "Before cuts, from 0."),
    "x": Term("x"),
    "q2": Term("Q²"),
    "pull": Term("pull", "In its independent error, after the correlated ones have moved."),
}
AUDIT: Columns = MODEL | {
    "log_z": Term("ln Z"),
    "log_z_laplace": Term(
        "Gaussian estimate", "ln Z if the likelihood were a Gaussian about its peak."
    ),
    "occam": Term("Occam term", f"ln Z minus the highest ln likelihood: {OCCAM}."),
    "constrained_directions": Term(
        "directions fixed", "Combinations of parameters that the data fix better than the prior."
    ),
    "parameters_on_wall": Term(
        "bounds pressed",
        f"{BOUND}. It is pressed if the posterior's mean is within 1.5σ of it.",
    ),
    "wall_gain_chi2": Term(
        "χ² gained beyond them", "If each pressed bound moved out by its prior's width."
    ),
    "laplace_flag": Term("why the estimate fails"),
    "walls": Term("which bounds"),
}
PAIRS: Columns = {
    "loser": Term("rival"),
    "label": Term(
        "the lead is",
        "Prior-dependent if the widening is below 10, or the rival's gain would close the gap."
        " Prior-proof if it is above 1000 and no bound is pressed. Otherwise audit-worthy.",
    ),
    "delta_log_z": Term("lead", "In ln Z."),
    "likelihood_gap": Term(
        "from the fit", "The gap in the highest ln likelihood: Δχ²/2, under one covariance."
    ),
    "occam_term": Term("from the priors", "The rest: the difference in the Occam terms."),
    "flip_factor": Term(
        "widening to reverse it",
        "The factor on every prior's width whose volume alone would close the gap.",
    ),
    "volume_argument_void": Term(
        "rival presses a bound",
        f"{BOUND}. Moving it could improve the fit too, which the widening leaves out.",
    ),
    "loser_wall_gain_chi2": Term("χ² it would gain", "If those bounds moved out."),
}

# Under the answers at the top of the page.
ON_UNSEEN_DATA = (
    Term("χ²/N", "is near 1 if N points are predicted within their errors."),
    Term("The tolerance T", "is measured from how far the experiments disagree."),
)
ON_THE_BAND = (
    Term("The average", "pools the models' posteriors, each weighted by its evidence."),
    Term("A band", "is the range that holds 68% or 95% of a PDF's posterior."),
    Term("The prior's band", "is the same before any data."),
)
ON_CERTIFICATES = (
    Term(
        "A closure gate",
        "is a check on fits to pseudo-data, made from a known proton of the model's own form.",
    ),
    Term("A mode", "is a peak of the posterior."),
)
ON_ADEQUACY = (Term("χ²/N", "is near 1 if a model describes the N points within their errors."),)
ON_PREFERENCE = (
    Term(
        "The evidence",
        "Z is the likelihood averaged over the prior. A number after a model is its gap in ln Z.",
    ),
    Term("A bound", "is an end of a parameter's allowed range."),
    Term(
        "A lead",
        "is prior-dependent if priors up to 10 times wider could reverse it, prior-proof if that"
        " takes over 1000 times, and audit-worthy in between.",
    ),
    Term("The effective number", "is how many equal weights would be as evenly spread."),
)
BY_QUESTION = {
    verdict.UNSEEN: ON_UNSEEN_DATA,
    verdict.BAND: ON_THE_BAND,
    verdict.CERTIFIED: ON_CERTIFICATES,
    verdict.ADEQUATE: ON_ADEQUACY,
    verdict.PREFERRED: ON_PREFERENCE,
}


def used_in(question: str, answer: Sequence[Message]) -> list[Term]:
    """Those whose last word is in one question of the verdict, or in its answer."""
    text = " ".join([question, *(message.text for message in answer)])
    used = {word.removesuffix("s") for word in re.findall(r"[\w/]+", text)}
    return [term for term in BY_QUESTION.get(question, ()) if term.words.split()[-1] in used]
