"""The gates that hold a real fit against the second opinion and the search for modes."""

import math

import numpy as np
from scipy.special import softmax

from ..closure.evidence_gates import mode_count_gate
from ..closure.gate import FALSE_ALARMS, Gate, agreement_gate, sigmas
from ..forms.priors import Prior
from ..inference.mapped.transport import Transport
from ..inference.modes import Modes
from ..inference.run import UNREACHED, Run
from ..inference.weights import systematic_resample
from .opinion import Opinion

WEIGHT_TOLERANCE = 0.05  # of any share of the posterior
MISSED = 0.01  # a mode is missed if the fit gives it less than this part of its weight
MOST_NAMES = 12
ROUND_TRIPS = 1024
MORE_POINTS = "more sampler.live_points, or a prior that leaves only one of the modes"


def where(prior: Prior, modes: Modes, mode: int) -> str:
    """A mode's place and χ², by the parameters in which it differs most from the others."""
    centre = modes.centres[mode]
    distance = np.abs((centre - modes.centres) @ prior.mixing.T).mean(axis=0)
    farthest = np.argsort(-distance, kind="stable")[:MOST_NAMES]
    shown = np.sort(farthest[distance[farthest] >= 0.01 * distance.max()])
    names = list(prior.free)
    theta = prior.theta(centre)
    place = ", ".join(f"{names[i]} = {theta[i]:.4g}" for i in shown)
    return f"{place} (χ² = {-2 * modes.peak_log_l[mode] + 0.0:.1f})"


def _missed_mode_gate(prior: Prior, modes: Modes, fitted: np.ndarray, due: np.ndarray) -> Gate:
    missed = np.where(fitted < MISSED * due, due, 0)
    worst = int(missed.argmax())
    meaning = "largest weight of a mode that the fit missed"
    meaning += f": it lies at {where(prior, modes, worst)}" if missed.any() else ""
    value = float(missed[worst])
    return Gate("health_missed_mode", value, 0, None, WEIGHT_TOLERANCE, meaning, MORE_POINTS)


def _mode_weights_gate(prior: Prior, modes: Modes, fitted: np.ndarray, repeats: np.ndarray) -> Gate:
    """`repeats` holds the opinion's weights [repeat, mode].

    Many light modes can be wrong together, so sets of them are compared too: all those that lie
    below some value of one parameter.
    """
    theirs = repeats.sum(axis=0)
    # A repeat's part in the error of a ratio of sums (the delta method).
    errors = repeats - repeats.sum(axis=1, keepdims=True) * theirs
    by_mode = np.vstack([fitted - theirs, errors])
    orders = np.argsort(prior.theta(modes.centres), axis=0, kind="stable").T
    by_set = np.hstack([by_mode, *(np.cumsum(by_mode[:, order], axis=1) for order in orders)])
    error = np.linalg.norm(by_set[1:], axis=0) * np.sqrt(len(repeats) / (len(repeats) - 1))
    value = float((np.abs(by_set[0]) + 2 * error).max())
    meaning = "largest difference in the weight of modes from the second opinion's, plus its 2σ"
    if value > WEIGHT_TOLERANCE:
        worst = int(np.argmax(theirs - fitted))
        meaning += (
            f": the mode at {where(prior, modes, worst)} has {fitted[worst]:.3g}"
            f" against {theirs[worst]:.3g}"
        )
    return Gate("health_mode_weights", value, 0, None, WEIGHT_TOLERANCE, meaning, MORE_POINTS)


def _posterior_gate(prior: Prior, run: Run, opinion: Opinion) -> Gate:
    """The Kolmogorov distance between the two posteriors, for the worst parameter."""
    weights = np.r_[run.weights, -opinion.weights.ravel()]
    kept = np.abs(weights) > 1e-9
    columns = (np.vstack([run.z, opinion.points])[kept] @ prior.mixing.T).T
    distances = [np.abs(np.cumsum(weights[kept][np.argsort(z)])).max() for z in columns]
    worst = int(np.argmax(distances))
    # Neither sample is independent, so their noise is allowed for on top of the tolerance.
    noise = math.sqrt(1 / run.ess + 1 / opinion.ess) / 2
    limit = WEIGHT_TOLERANCE + sigmas(FALSE_ALARMS["health_posterior"] / len(columns)) * noise
    meaning = (
        "largest difference in a parameter's cumulative posterior from the second opinion's,"
        f" here {list(prior.free)[worst]}'s"
    )
    rate = FALSE_ALARMS["health_posterior"]
    value = float(distances[worst])
    return Gate("health_posterior", value, 0, None, limit, meaning, MORE_POINTS, rate)


def reach_gate(transport: Transport, opinion: Opinion, rng: np.random.Generator) -> Gate:
    """The opinion's points owe nothing to the map, so they show what lies beyond its folds."""
    points = opinion.points[systematic_resample(opinion.weights.ravel(), ROUND_TRIPS, rng)]
    missed = float(1 - transport.reaches(points).mean())
    meaning = "share of the second opinion's posterior that the map does not reach"
    return Gate(
        "health_reach", missed, 0, None, 2 * UNREACHED, meaning, "sampler.kernel: reflective"
    )


def opinion_gates(prior: Prior, run: Run, opinion: Opinion, modes: Modes) -> list[Gate]:
    """The modes, the evidence and the posterior."""
    fitted = modes.weigh(run.z, run.weights)
    repeats = np.array(
        [modes.weigh(*repeat) for repeat in zip(opinion.z, opinion.weights, strict=True)]
    )
    # SMC can miss the same mode as the fit. The search's own rough masses then speak for it.
    due = repeats.sum(axis=0) if opinion.knows_modes else softmax(modes.log_masses)
    return [
        mode_count_gate("health", modes),
        _missed_mode_gate(prior, modes, fitted, due),
        _mode_weights_gate(prior, modes, fitted, repeats),
        agreement_gate(
            "health_second_opinion",
            run.log_z - opinion.log_z,
            math.hypot(run.log_z_err, opinion.log_z_err),
            FALSE_ALARMS["health_second_opinion"],
            f"ln Z minus that of {opinion.method}",
        ),
        _posterior_gate(prior, run, opinion),
    ]
