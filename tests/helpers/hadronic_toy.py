"""Four parameters, and made-up tables that are bilinear in the PDFs."""

from dataclasses import replace
from functools import cache

import numpy as np

from partonladder.forms import Form, quarks
from partonladder.forms.priors import Prior
from partonladder.likelihood.fast import CompiledModel, CompressedLikelihood
from partonladder.likelihood.model import Model
from partonladder.likelihood.problem import Problem
from partonladder.likelihood.target import Compiler
from partonladder.theory.bilinear import BilinearTable
from partonladder.theory.fk import Table, Theory
from toys import dataset

NODES = np.linspace(0.05, 0.7, 7)


class Powers(Form):
    """Its sea can be negative, so that denominators pass through zero."""

    prior = {"a": [0.5, 1.5], "b": [2, 6], "c": [0.3, 0.9], "sea": {"normal": [0.1, 0.1]}}
    sum_rules = ()

    def xf(self, x, p):
        g = p["a"] * (1 - x) ** p["b"]
        sea = p["sea"] * (1 - x) ** 7
        return quarks(g=g, uv=g * x ** p["c"], dv=g * x / 2, ubar=sea, dbar=sea + g / 30, s=sea / 2)


def smooth_table(rng, points, x):
    """Quarks annihilating near two values of x that move from point to point."""
    centres = rng.uniform(0.1, 0.5, (2, points, 1))
    first, second = np.exp(-(((x - centres) / 0.15) ** 2))
    return BilinearTable.of(
        x,
        np.einsum("fg,pn,pm->pfngm", np.eye(9)[::-1] * (np.arange(9) > 4)[:, None], first, second),
    )


@cache
def toy_model(with_dis=True):
    """Cross sections, asymmetries and a normalised distribution on two grids, and DIS ratios."""
    rng = np.random.default_rng(0)
    other = np.linspace(0.07, 0.6, 6)
    fractions = [
        (smooth_table(rng, 12, NODES), None),
        (smooth_table(rng, 6, other), smooth_table(rng, 6, other)),
        (smooth_table(rng, 5, NODES), smooth_table(rng, 1, NODES)),
    ]
    if with_dis:
        x = np.linspace(0.1, 0.6, 5)
        fractions.insert(1, (Table(x, rng.random((8, 9, 5))), None))
        fractions.append((Table(x, rng.random((4, 9, 5))), Table(x, rng.random((4, 9, 5)))))
    theory = Theory.join(fractions)
    prior = Prior.resolve(Powers.prior, {}, [])
    sizes = [len(numerator.weights) for numerator, _ in fractions]
    model = Model(Powers(), prior, Problem([dataset(np.full(sum(sizes), 0.3), 10)], theory))
    truth = model.evaluate(prior.theta(np.zeros((1, 4))))[1][0]
    datasets = [
        dataset(
            np.full(len(value), 0.3),
            10,
            name=str(i),
            value=value,
            independent=np.outer(np.abs(value), [0.01, 0]),
            sources=["shared" if i < 2 else str(i)],
            multiplicative=np.zeros(1, bool),
            shifts=0.02 * value[:, None],
        )
        for i, value in enumerate(np.split(truth, np.cumsum(sizes)[:-1]))
    ]
    return replace(model, problem=Problem(datasets, theory))


COMPILER = Compiler()


def likelihood_of(model, compiler=COMPILER):
    return CompressedLikelihood(CompiledModel(model, compiler), model.problem.data)
