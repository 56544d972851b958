"""αs and adequacy on config/global.yaml. `pytest -m long -rP` prints the figures."""

import numpy as np
import pytest
import yaml
from scipy.special import softmax

from chain import Chain, uncertified_run
from partonladder.closure.ensemble import l1_pull
from partonladder.posterior.draws import interpolation_error
from partonladder.results.messages.theory import NOTABLE_ERROR
from theories import moments
from toys import ROOT, default_config

pytestmark = pytest.mark.long

ALPHA_S = [0.110, 0.124]  # with these data, 0.105 to 0.130 is refused as too wide to interpolate
STEPS = 6  # the most that tuning chooses for these forms with a fixed αs


def single_runs(theory, names=None):
    """One run of each model."""
    config = default_config(**yaml.safe_load((ROOT / "config/global.yaml").read_text()))
    models = [m | {"theory": theory} for m in config["models"] if not names or m["name"] in names]
    chain = Chain(config | {"models": models})
    for planned in chain.plan.models:
        fitter = chain.fitter(planned)
        run, summary = uncertified_run(fitter, STEPS)
        pull = l1_pull(summary.chi2_min, summary.n_data, summary.d_eff)
        print(
            f"{planned.name}: ln Z {run.log_z:.2f} ± {run.log_z_err:.2f},"
            f" ln G {fitter.model.problem.log_g:.2f}, χ² {summary.chi2_min:.1f}, pull {pull:.1f}",
            flush=True,
        )
        yield chain, planned, run, summary


def test_the_forms_agree_on_alpha_s(here):
    found = []
    errors = []
    for chain, planned, run, _ in single_runs({"alpha_s": ALPHA_S}):
        model = chain.fitter(planned).model
        theta = model.prior.theta(run.z[run.draws(100, np.random.default_rng(0))])
        errors.append(interpolation_error(model, theta, chain.coupling(planned)[1]))
        found.append((run.log_z, *moments(model, run, "alpha_s")))
        print("αs {1:.5f} ± {2:.5f};".format(*found[-1]), f"interpolation {errors[-1]:.2f}σ")
    log_z, means, sds = np.transpose(found)
    weights = softmax(log_z)
    between = weights @ (means - weights @ means) ** 2
    variance = weights @ sds**2 + between
    print(f"average {weights @ means:.5f} ± {variance**0.5:.5f}; form {between / variance:.0%}")
    assert (np.abs(means - weights @ means) < 3 * sds).all()
    assert max(errors) < NOTABLE_ERROR


def test_missing_orders_lower_the_best_chi2(here):
    (plain,), (varied,) = (
        [summary for *_, summary in single_runs(theory, ["bernstein_free"])]
        for theory in ({}, {"scale_variations": True})
    )
    assert varied.chi2_min < plain.chi2_min
