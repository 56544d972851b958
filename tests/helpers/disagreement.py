"""Made-up experiments that measure one smeared gluon, and may disagree about it."""

from dataclasses import replace
from functools import cache

import numpy as np

from partonladder.forms import Form, quarks
from partonladder.forms.priors import Prior
from partonladder.likelihood.model import Model
from partonladder.likelihood.problem import Problem
from partonladder.likelihood.tolerance import Tolerance, flexible_fit
from partonladder.theory.fk import FLAVOURS, Table, Theory
from toys import dataset

NODES = np.geomspace(0.01, 0.7, 16)
POINTS = 30  # of each dataset


class Cubic(Form):
    """Linear in its normal parameters, so that every fit has a closed form."""

    prior = {f"a{i}": {"normal": [0, 0.5]} for i in range(4)}
    sum_rules = ()

    def xf(self, x, p):
        g = 1.7 * x**-0.1 * (1 - x) ** 5 * (1 + sum(p[f"a{i}"] * (2 * x) ** i for i in range(4)))
        return quarks(g=g, uv=g * x, dv=g * x / 2, ubar=g / 9, dbar=g / 8, s=g / 20)


@cache
def agreeing(count=8):
    """Without noise. Each has a normalisation of its own, and the first two share another."""
    tables = []
    datasets = []
    for i in range(count):
        x = np.geomspace(0.02 + 0.005 * i, 0.5, POINTS)
        weights = np.zeros((POINTS, len(FLAVOURS), len(NODES)))
        weights[:, FLAVOURS.index("g")] = np.exp(-((np.log(x[:, None] / NODES) / 0.3) ** 2))
        value = weights.sum(axis=1) @ (1.9 * NODES**-0.12 * (1 - NODES) ** 5.3)
        sources = [f"norm {i}", "both"][: 2 if i < 2 else 1]
        errors = {
            "independent": np.outer(value, [0.01, 0]),
            "sources": sources,
            "multiplicative": np.zeros(len(sources), bool),
            "shifts": np.outer(value, [0.01, 0.02][: len(sources)]),
        }
        tables.append((Table(NODES, weights), None))
        datasets.append(dataset(x, 10, name=f"set {i}", value=value, **errors))
    return Problem(datasets, Theory.join(tables))


def with_data(problem, data):
    parts = np.split(data, len(problem.datasets))
    datasets = [replace(d, value=part) for d, part in zip(problem.datasets, parts, strict=True)]
    return replace(problem, datasets=datasets)


def tolerance_of(problem):
    return Tolerance.of(problem, flexible_fit(problem), np.zeros((len(problem.data), 0)))


def noisy(problem, rng, tolerance=1.0):
    """With noise that has this tolerance, in the directions that the true proton gives."""
    widened = replace(problem, tolerance=tolerance, tolerance_sources=tolerance_of(problem).sources)
    return with_data(problem, problem.data + widened.covariance.noise(rng))


def with_its_tolerance(problem, wanted="auto"):
    found = tolerance_of(problem)
    return replace(problem, tolerance=found.chosen(wanted), tolerance_sources=found.sources)


def cubic(problem, **prior):
    return Model(Cubic(), Prior.resolve(Cubic.prior, prior, []), problem)


def dense(problem):
    """The covariance as a matrix, built by hand from the datasets and the tolerance."""
    names = sorted({name for d in problem.datasets for name in d.sources})
    sources = np.vstack(
        [d.shifts @ (np.array(d.sources)[:, None] == names) for d in problem.datasets]
    )
    matrix = np.diag(problem.column("independent")[:, 0] ** 2) + sources @ sources.T
    if problem.tolerance > 1:
        unit = problem.tolerance_sources
        matrix += (problem.tolerance**2 - 1) * unit @ unit.T
    return matrix


def linear_parts(model):
    """The prediction at z = 0, and the slopes [point, parameter]."""
    points = np.vstack([np.zeros(model.dimension), np.eye(model.dimension)])
    centre, *others = model.evaluate(model.prior.theta(points))[1]
    return centre, (others - centre).T
