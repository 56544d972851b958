"""Sampled evidences, against closed forms, quadrature and tempered SMC."""

import shutil
from dataclasses import replace

from chain import Chain, compiled_once, first_failures
from hard_cases import CASES
from partonladder.closure.steps import FEWEST_STEPS
from partonladder.fit.smc import tempered_evidence
from partonladder.inference.search import find_modes
from toys import closed_form, default_config, dis648_config, shipped


def ranked(chain, model=None):
    """One model's row, from its certificate to its real fit's health."""
    entry = chain.entry(model)
    row = {"model": entry.model, "seed": chain.config.seed, "status": entry.status}
    row["first_failures"] = " ".join(sorted(first_failures(*entry.tests)))
    if entry.status != "ranked":
        return row
    return row | {
        "kernel": entry.fit.kernel,
        "steps": entry.certificate.steps,
        "log_z": entry.fit.summary.log_z,
        "log_z_err": entry.fit.summary.log_z_err,
        "complexity": entry.fit.summary.complexity,
        "second_opinion": entry.fit.log_z_second_opinion,
        "second_opinion_err": entry.fit.log_z_second_opinion_err,
    }


def dis648(seeds=range(1, 6)):
    with compiled_once():
        for seed in seeds:
            yield ranked(Chain(dis648_config(seed=seed)))


def single_runs(chain, model, particles, seeds=range(1, 21)):
    """Each with a map of its own, and then tempered SMC."""
    fitter = chain.fitter(chain.models[model])
    likelihood = fitter.likelihood()
    modes = find_modes(likelihood, fitter.rng("modes"))
    for seed in seeds:
        run = replace(fitter, seed=str(seed)).sample("real", likelihood, FEWEST_STEPS, modes)
        method = "map" if run.is_mapped else "reflective"
        yield {"method": method, "seed": seed, "log_z": run.log_z, "log_z_err": run.log_z_err}
    smc = tempered_evidence(likelihood, fitter.rng("smc"), particles)
    yield {"method": "SMC", "log_z": smc.log_z, "log_z_err": smc.log_z_err}


def single_runs_on_dis648():
    return single_runs(Chain(dis648_config()), "msht20", particles=1500)


def single_global_runs():
    return single_runs(Chain(shipped("global")), "gaussian_process", particles=800)


def default_ladder(seeds=range(1, 12)):
    with compiled_once():
        for seed in seeds:
            chain = Chain(default_config(seed=seed))
            for model in chain.plan.models:
                yield ranked(chain, model)
            shutil.rmtree("fits")


def grid():
    """It is linear, so its evidence has a closed form."""
    chain = Chain(default_config(models=[{"form": "grid"}], theory={"tolerance": 1}))
    yield ranked(chain) | {"exact": closed_form(chain.fitter().likelihood())[0]}


def wide_priors(widths=(1, 1.5, 2)):
    """Of msht20's Chebyshev coefficients."""
    for width in widths:
        model = {"form": "msht20", "prior": {"*_a?": [-width, width]}}
        chain = Chain(dis648_config(models=[model]))
        fitter = chain.fitter()
        smc = tempered_evidence(fitter.likelihood(), fitter.rng("smc"), 1500)
        yield {"width": width, **ranked(chain), "smc": smc.log_z, "smc_err": smc.log_z_err}


def hard_posteriors(names=tuple(CASES), seeds=range(1, 11)):
    with compiled_once():
        for name in names:
            for seed in seeds:
                entry, pull, weight_error = CASES[name].fit(seed)
                shutil.rmtree("fits")
                found = {"status": entry.status, "pull": pull, "weight_error": weight_error}
                yield {"problem": name, "seed": seed, **found}


EXPERIMENTS = [dis648, single_runs_on_dis648, single_global_runs, default_ladder, grid]
EXPERIMENTS += [wide_priors, hard_posteriors]
