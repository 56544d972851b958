"""A sampled αs and higher twists, with herapdf on the default data; and the refits at other αs."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import logsumexp, softmax

from chain import Chain, once
from partonladder.closure.pseudo_data import make_pseudo_data
from partonladder.fit.other_alpha_s import shifted_data
from partonladder.inference.search import find_modes
from partonladder.likelihood.optimise import minimise
from partonladder.posterior.draws import interpolation_error
from partonladder.theory.build import build_theory
from theories import moments
from toys import default_config, shipped

LOW, HIGH = 0.105, 0.130
# The steps are 1.4 standard deviations, which a sum over a Gaussian does not notice.
SCAN = np.array([0.110, 0.112, 0.114, 0.116, 0.118, 0.120])
TWISTS = {"higher_twist": {"nodes": [0.1, 0.3, 0.5, 0.7]}}
STEPS = 4


def herapdf_under(theories, live_points):
    changes = {"models": [{"form": "herapdf"}], "sampler": {"live_points": live_points}}
    return Chain(default_config(theories=theories, theory={"tolerance": 1}, **changes))


def alpha_s_scan(live_points=500):
    """One fit that samples αs, and the integral over fits at fixed values."""
    fixed = {str(alpha_s): {"alpha_s": alpha_s} for alpha_s in SCAN.tolist()}
    chain = herapdf_under({"sampled": {"alpha_s": [LOW, HIGH]}} | fixed, live_points)
    fitters = map(chain.fitter, chain.plan.models)
    run, *runs = (fitter.sample("real", fitter.likelihood(), STEPS) for fitter in fitters)

    model = chain.fitter().model
    mean, sd = moments(model, run, "alpha_s")
    theta = model.prior.theta(run.z[run.draws(100, np.random.default_rng(0))])
    tables = chain.coupling(chain.plan.models[0])[1]
    coupling = model.problem.coupling
    halved = replace(model.problem, coupling=replace(coupling, shapes=coupling.shapes / 2))
    yield {
        "method": "sampled",
        "log_z": run.log_z,
        "log_z_err": run.log_z_err,
        "mean": mean,
        "mean_err": sd / np.sqrt(run.ess),
        "sd": sd,
        "interpolation_error": interpolation_error(model, theta, tables),
        "if_halved": interpolation_error(replace(model, problem=halved), theta, tables),
    }

    log_z = np.array([each.log_z for each in runs])
    shares = softmax(log_z)
    errors = shares * [each.log_z_err for each in runs]
    offsets = SCAN - shares @ SCAN
    yield {
        "method": "scan",
        "log_z": logsumexp(log_z) + np.log((SCAN[1] - SCAN[0]) / (HIGH - LOW)),
        "log_z_err": np.linalg.norm(errors),
        "mean": shares @ SCAN,
        "mean_err": np.linalg.norm(errors * offsets),
        "sd": np.sqrt(shares @ offsets**2),
        "share_at_an_end": shares[[0, -1]].max(),
    }


def planted_theory(experiments=10):
    """Truths come from the prior. It pulls any other, whose coverage is then unknown."""
    fitter = herapdf_under({"both": {"alpha_s": [LOW, HIGH]} | TWISTS}, live_points=100).fitter()
    for index in range(experiments):
        pseudo = make_pseudo_data(fitter.compiled, fitter.rng(index))
        run = fitter.sample(f"planted-{index}", fitter.likelihood(pseudo.data), STEPS)
        for name, truth in zip(fitter.model.prior.free, pseudo.theta, strict=True):
            if name.startswith(("alpha_s", "ht_")):
                mean, sd = moments(fitter.model, run, name)
                yield {"experiment": index, "name": name, "truth": truth, "mean": mean, "sd": sd}


def planted_twists(experiments=3):
    """The evidence for higher twists, where the pseudo-data have them and where they do not."""
    chain = herapdf_under({"standard": {}, "twists": TWISTS}, live_points=100)
    fitters = list(map(chain.fitter, chain.plan.models))
    for twists, source in zip(("absent", "planted"), fitters, strict=True):
        for index in range(experiments):
            data = make_pseudo_data(source.compiled, source.rng(twists, index)).data
            runs = [f.sample(f"{twists}{index}", f.likelihood(data), STEPS) for f in fitters]
            yield {"twists": twists, "delta_log_z": runs[1].log_z - runs[0].log_z}


def shifted_refits(config="global"):
    """How far the mode's PDFs move at a higher αs: by shifted data, and by the tables themselves.

    Both are in standard deviations of the posterior, and the largest over flavours and x.
    """
    chain = Chain(shipped(config))
    for name, theories in chain.plan.at_other_alpha_s.items():
        fitter = chain.fitter(chain.models[name])
        model = fitter.model
        higher = theories[max(theories)]
        other = once(higher.keys["theory"], partial(build_theory, higher.config, chain.datasets))
        modes = find_modes(fitter.likelihood(), fitter.rng("modes"))
        run = fitter.sample("real", fitter.likelihood(), STEPS, modes)
        exact = replace(fitter, model=replace(model, problem=replace(model.problem, theory=other)))
        shifted = fitter.likelihood(shifted_data(model, modes.centres[0], other))
        ends = [
            minimise(likelihood, modes.centres[0], prior_weight=1.0, tolerance=1e-6)
            for likelihood in (fitter.likelihood(), exact.likelihood(), shifted)
        ]
        z = np.vstack([ends, run.z[run.draws(1000, fitter.rng())]])
        central, by_tables, by_data, *draws = model.curves(model.closure_x, model.prior.theta(z))
        sd = np.std(draws, axis=0)
        moved, error = (np.abs(each - by_tables) / sd for each in (central, by_data))
        yield {"model": name, "moved": moved.max(), "error": error.max()}


EXPERIMENTS = [shifted_refits, alpha_s_scan, planted_theory, planted_twists]
