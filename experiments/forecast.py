"""A forecast by reweighting, against refits to its simulated outcomes."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from chain import Chain
from partonladder.config.models import FLEXIBLE_MODELS
from partonladder.data.covariance import Covariance
from partonladder.likelihood.problem import Problem
from partonladder.posterior.draws import draw
from partonladder.studies.forecast import Sample, half_widths
from partonladder.studies.forecasting import Forecast
from partonladder.theory.build import build_theory
from partonladder.theory.fk import FLAVOURS
from posteriors import ladder_of
from toys import default_config

# At 3%, too few draws would be left for a forecast to be given.
PLANNED = "x,q2,stat (%)\n0.01,5,15\n0.02,10,15\n0.04,15,15\n"
PROBES = [("u", 0.01), ("ubar", 0.01), ("g", 0.01), ("d", 0.3)]
STEPS = 4  # as both models are certified with
DRAWS = 2000


def forecast_refits(outcomes=3):
    """F2 of the proton below the default data's reach, for two of the default's averaged models.

    The rows give each model's change in ln Z, and then each 68% band after over that before.
    """
    Path("planned.csv").write_text(PLANNED)
    studies = {"forecast": {"table": "planned.csv", "observable": "f2_proton"}}
    models = FLEXIBLE_MODELS[:2]
    chain = Chain(default_config(models=models, studies=studies))
    config, problem = chain.config, chain.problem
    fitters = {name: chain.fitter(model) for name, model in chain.models.items()}
    before = {
        n: chain.fit_as_if_certified(STEPS, model)[1].run for n, model in chain.models.items()
    }
    ladder = ladder_of({name: run.log_z for name, run in before.items()})
    drawn = {name: draw(fitters[name], run, config) for name, run in before.items()}
    forecast = Forecast.of(config, ladder, drawn)

    new = forecast.planned[0].dataset
    mixed = Sample.mixed(forecast.samples, ladder.weights)
    truths, whitened = mixed.simulate(outcomes, np.random.default_rng(0))
    more = config.model_copy(update={"datasets": [*config.datasets, *config.studies.forecast]})
    datasets = [*problem.datasets, new]
    larger = Problem(datasets, build_theory(more, datasets), np.r_[problem.t0, new.value])
    sources = np.pad(problem.tolerance_sources, ((0, len(new)), (0, 0)))  # the new points have none
    larger = replace(larger, tolerance=problem.tolerance, tolerance_sources=sources)
    refitters = {n: replace(f, model=replace(f.model, problem=larger)) for n, f in fitters.items()}

    x = next(iter(drawn.values())).band_x
    at = np.array([(FLAVOURS.index(name), list(x).index(value)) for name, value in PROBES]).T
    refitted = []
    for i, outcome in enumerate(whitened * Covariance([new]).sigma):  # its points are independent
        data = np.r_[problem.data, outcome]
        runs = {name: each.fit(f"after-{i}", STEPS, data).run for name, each in refitters.items()}
        shares = ladder_of({name: run.log_z for name, run in runs.items()}).weights
        curves, weights = [], []
        for name, run in runs.items():
            model = fitters[name].model
            theta = model.prior.theta(run.z[run.draws(DRAWS, np.random.default_rng(i))])
            curves.append(model.curves(x, theta)[:, *at])
            weights.append(np.full(DRAWS, shares[name] / DRAWS))
            yield {
                "quantity": f"ln Z of {name}",
                "reweighted": forecast.samples[name].reweighted(whitened[[i]])[1][0],
                "refitted": run.log_z - before[name].log_z,
                "error": np.hypot(run.log_z_err, before[name].log_z_err),
            }
        refitted.append(half_widths(np.vstack(curves), np.concatenate(weights)[None])[0])

    now = half_widths(mixed.curves[:, 0, *at], mixed.weights[None])[0]
    reweighted = half_widths(mixed.curves[:, 0, *at], mixed.reweighted(whitened, truths)[0])
    expected = forecast.bands.set_index(["flavour", "x"]).filter(regex="width_ratio|draws|status")
    for i, probe in enumerate(PROBES):
        yield {
            "quantity": "{}({})".format(*probe),
            "reweighted": reweighted[:, i].mean() / now[i],
            "refitted": np.mean(refitted, axis=0)[i] / now[i],
            **expected.loc[[probe]].iloc[0],
        }


EXPERIMENTS = [forecast_refits]
