"""A linear model on made-up tables that depend on αs, so that every evidence has a closed form."""

import numpy as np
import pandas as pd
from scipy import stats

import chain
from partonladder.likelihood import assembly
from partonladder.theory.fk import FLAVOURS, Table, Theory

NODES = np.linspace(0.04, 0.8, 12)
FORM = """
from partonladder.forms import Form, quarks

class Line(Form):
    prior = {"a": {"normal": [1, 0.3]}, "b": {"normal": [0, 0.3]}}
    sum_rules = ()

    def xf(self, x, p):
        g = (p["a"] + p["b"] * x) * (1 - x) ** 3
        return quarks(g=g, uv=g * x, dv=g * x / 2, ubar=g / 9, dbar=g / 8, s=g / 20)
"""


def weights(x, q2, alpha_s):
    """[point, node]: a smeared gluon, which softens with Q² the faster the larger αs is."""
    smearing = np.exp(-(((x[:, None] - NODES) / 0.08) ** 2))
    return smearing * (q2[:, None] / 10) ** (alpha_s * (1 - 4 * NODES))


def made_up_theory(config, datasets):
    fractions = []
    for dataset in datasets:
        table = np.zeros((len(dataset), len(FLAVOURS), len(NODES)))
        table[:, FLAVOURS.index("g")] = weights(
            dataset.x, dataset.q2, config.theory.central_alpha_s
        )
        fractions.append((Table(NODES, table), None))
    return Theory.join(fractions)


def project(monkeypatch, scatter=(1, 1), twist=0.0, **changes):
    """Two datasets, whose errors are understated by these factors. Returns their chain."""
    for module in (chain, assembly):
        monkeypatch.setattr(module, "build_theory", made_up_theory)
    monkeypatch.setattr(chain, "PROBLEMS", {})
    rng = np.random.default_rng(1)
    x, q2 = (grid.ravel() for grid in np.meshgrid(np.linspace(0.1, 0.6, 6), [5, 10, 30, 90, 200]))
    truth = weights(x, q2, 0.114) @ (1 - NODES) ** 3 * (1 + twist / q2)
    for name, factor in zip("pd", scatter, strict=True):
        value = truth * (1 + 0.01 * (factor * rng.standard_normal(len(x))))
        columns = {"x": x, "q2": q2, "value": value, "stat": 0.01 * truth}
        pd.DataFrame(columns | {"add_norm": 0.01 * truth}).to_csv(f"{name}.csv", index=False)
    with open("forms.py", "w") as file:
        file.write(FORM)
    config = {
        "datasets": [
            {"table": "p.csv", "observable": "f2_proton"},
            {"table": "d.csv", "observable": "f2_deuteron"},
        ],
        "cuts": {"w2_min": 0},
        "models": [{"name": "line", "form": "forms.py:Line"}],
        "t0": {"form": "forms.py:Line"},
        "sampler": {"live_points": 200, "steps": 4, "search_draws": 2**12},
        "closure": {"realisations": 3},
        "bands": {"draws": 400},
        "foreign_truths": {"realisations": 0},
    }
    return chain.Chain(config | changes)


def _design(problem, alpha_s):
    table = weights(problem.column("x"), problem.column("q2"), alpha_s) * (1 - NODES) ** 3
    return np.column_stack([table.sum(axis=1), table @ NODES])


def least_chi2(problem, alpha_s):
    whiten = problem.covariance.whiten
    return np.linalg.lstsq(whiten(_design(problem, alpha_s)), whiten(problem.data))[1][0]


def exact_log_z(problem, alpha_s=0.118, scales=(1, 1)):
    """ln Z + ln G of the form Line, from the data's own Gaussian distribution."""
    design = _design(problem, alpha_s)
    covariance = np.diag(problem.covariance.independent)
    covariance += problem.covariance.sources @ problem.covariance.sources.T
    factors = np.repeat(scales, list(map(len, problem.datasets)))
    total = covariance * np.outer(factors, factors) + 0.3**2 * design @ design.T
    return stats.multivariate_normal(design[:, 0], total).logpdf(problem.data)


def moments(model, run, name):
    """A parameter's posterior mean and standard deviation."""
    values = model.column(name, model.prior.theta(run.z))
    mean = run.weights @ values
    return mean, np.sqrt(run.weights @ (values - mean) ** 2)
