"""A sampled αs and higher twists on the default data. `pytest -m long -rP` prints the figures."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logsumexp, softmax

from chain import Chain
from partonladder.closure.pseudo_data import make_pseudo_data
from partonladder.posterior.draws import interpolation_error
from theories import moments
from toys import default_config

pytestmark = pytest.mark.long

LOW, HIGH = 0.105, 0.130
TWISTS = {"higher_twist": {"nodes": [0.1, 0.3, 0.5, 0.7]}}
STEPS = 4


def herapdf_under(theories, live_points):
    changes = {"models": [{"form": "herapdf"}], "sampler": {"live_points": live_points}}
    return Chain(default_config(theories=theories, **changes))


def test_a_sampled_alpha_s_agrees_with_a_scan_of_fixed_ones(here):
    # The steps are 1.4 standard deviations, which a sum over a Gaussian does not notice.
    scan = np.array([0.110, 0.112, 0.114, 0.116, 0.118, 0.120])
    fixed = {str(alpha_s): {"alpha_s": alpha_s} for alpha_s in scan.tolist()}
    chain = herapdf_under({"sampled": {"alpha_s": [LOW, HIGH]}} | fixed, live_points=500)
    fitters = map(chain.fitter, chain.plan.models)
    run, *runs = (fitter.sample("real", fitter.likelihood(), STEPS) for fitter in fitters)
    log_z = np.array([each.log_z for each in runs])
    shares = softmax(log_z)
    errors = shares * [each.log_z_err for each in runs]
    integral = logsumexp(log_z) + np.log(0.002 / (HIGH - LOW))
    mean = shares @ scan
    mean_error = np.linalg.norm(errors * (scan - mean))

    model = chain.fitter().model
    found, sd = moments(model, run, "alpha_s")
    theta = model.prior.theta(run.z[run.draws(100, np.random.default_rng(0))])
    error = interpolation_error(model, theta, chain.coupling(chain.plan.models[0])[1])
    print(f"sampled: ln Z {run.log_z:.2f} ± {run.log_z_err:.2f}, αs {found:.5f}, sd {sd:.5f}")
    print(f"scan: {integral:.2f} ± {np.linalg.norm(errors):.2f}, {mean:.5f} ± {mean_error:.5f}")
    print(f"its sd {np.sqrt(shares @ (scan - mean) ** 2):.5f}; interpolation {error:.3f}σ")
    assert shares[[0, -1]].max() < 0.02
    assert run.log_z == pytest.approx(integral, abs=3 * np.linalg.norm([run.log_z_err, *errors]))
    assert found == pytest.approx(mean, abs=3 * np.hypot(mean_error, sd / np.sqrt(run.ess)))
    assert error < 0.1
    coupling = model.problem.coupling
    halved = replace(model.problem, coupling=replace(coupling, shapes=coupling.shapes / 2))
    check = chain.coupling(chain.plan.models[0])[1]
    assert interpolation_error(replace(model, problem=halved), theta, check) > 1


def test_planted_values_are_covered(here):
    """Truths come from the prior. It pulls any other, whose coverage is then unknown."""
    chain = herapdf_under({"both": {"alpha_s": [LOW, HIGH]} | TWISTS}, live_points=100)
    fitter = chain.fitter()
    parameters = list(fitter.model.prior.free)
    names = ["alpha_s", *(name for name in parameters if name.startswith("ht_"))]
    truths = []
    found = []
    for index in range(10):
        pseudo = make_pseudo_data(fitter.compiled, fitter.rng(index))
        run = fitter.sample(f"planted-{index}", fitter.likelihood(pseudo.data), STEPS)
        truths.append([pseudo.theta[parameters.index(name)] for name in names])
        found.append([moments(fitter.model, run, name) for name in names])
    means, sds = np.moveaxis(found, -1, 0)
    pulls = np.abs(means - truths) / sds
    for name, own in (("αs", pulls[:, :1]), ("higher twists", pulls[:, 1:])):
        print(f"{name}: {(own < 1).sum()} within 1σ and {(own < 2).sum()} within 2σ, of {own.size}")
        assert (own < 2).mean() > 0.75
        assert (own < 1).mean() > 0.35
    # The control: another experiment's truth is not covered.
    assert (np.abs(means - np.roll(truths, 1, axis=0)) / sds < 2).mean() < 0.75


def test_the_ladder_finds_a_planted_correction_and_no_absent_one(here):
    chain = herapdf_under({"standard": {}, "twists": TWISTS}, live_points=100)
    fitters = list(map(chain.fitter, chain.plan.models))
    gaps = {"absent": [], "planted": []}
    for name, source in zip(gaps, fitters, strict=True):
        for index in range(3):
            data = make_pseudo_data(source.compiled, source.rng(name, index)).data
            runs = [each.sample(f"{name}{index}", each.likelihood(data), STEPS) for each in fitters]
            gaps[name].append(round(runs[1].log_z - runs[0].log_z, 1))
    print(gaps)
    assert min(gaps["planted"]) > 2.5
    assert max(gaps["absent"]) < 0
