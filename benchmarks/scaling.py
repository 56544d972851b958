"""The cost of one call, of model reduction and of planning."""

import resource
import time
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import jax.numpy as jnp
import numpy as np

from chain import Chain
from partonladder.config.models import FLEXIBLE_MODELS
from partonladder.inference.nested.points import Points
from partonladder.inference.nested.reflective import (
    HEAD,
    POINTS_LEFT,
    STEPS_LEFT,
    Frame,
    Reflective,
)
from partonladder.inference.nested.sampling import Settings, generator, sample
from partonladder.likelihood.optimise import jacobian, minimise
from partonladder.likelihood.simd import compile_rows, emit
from partonladder.likelihood.simd.graph import Graph
from partonladder.likelihood.simd.schedule import in_order
from partonladder.theory.fk import Theory
from toys import default_config, regression, snakemake, write_config

from .problems import fastest, global_models, header, likelihood, model, row, timed


def calls(_):
    """Ten copies of the data, each with ten times the variance, so that the posterior stays."""
    small = model("msht20")
    problem, wide = small.problem, np.sqrt(10)
    copies = [
        replace(
            d,
            covariance=10 * d.covariance,
            independent=wide * d.independent,
            shifts=wide * d.shifts,
            sources=[f"{name} {i}" for name in d.sources],
        )
        for i in range(10)
        for d in problem.datasets
    ]
    theory = problem.theory
    tiled = Theory(
        theory.x, np.tile(theory.weights, (10, 1, 1)), theory.ratios, theory.denominators
    )
    large = replace(
        small, problem=replace(problem, datasets=copies, theory=tiled, t0=np.tile(problem.t0, 10))
    )
    header(
        "points",
        "compiler",
        "exact value, µs",
        "whole fit, µs per call",
        "calls",
        "peak memory, MB",
    )
    z = generator(0).standard_normal((240, 52))
    for case, xla in ((small, False), (large, False), (small, True)):
        target = likelihood(case, xla)
        settings = Settings(live_points=160 if xla else 400, steps=4)
        sample(target, settings, generator(0))
        run, seconds = timed(sample, target, settings, generator(1))
        exact = fastest(200, target.log_l, z) / len(z)
        count, peak = (
            run.diagnostics["calls"],
            resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3,
        )
        row(
            len(case.problem.data),
            "xla" if xla else "simd",
            f"{1e6 * exact:.2f}",
            f"{1e6 * seconds / count:.2f}",
            count,
            f"{peak:.0f}",
        )


def multiply_add_rate():
    """FLOP/s of products that stay in the first cache."""
    size, products, steps, chains = 48, 16, 1000, 64
    shared = {"matrix": np.full((size, size), 1 / size)}

    def step(arrays, state):
        vector = state[1:]
        for _ in range(products):
            vector = arrays["matrix"] @ vector
        return jnp.concatenate([state[:1] - 1, vector])

    program = compile_rows(step, shared, 1 + size, double=False)
    rows = np.full((chains, 1 + size), float(steps))
    seconds = fastest(20, program, shared, rows)
    return 2 * size**2 * products * steps * chains / seconds


def operations(outputs):
    """The arithmetic of a graph in single precision, with its calls written out."""

    def cost(node):
        if node.op == "matvec":
            return 2 * node.detail.rows * len(node.args)
        if node.op == "call":
            return operations([node.detail(Graph(False, written_out=True).node("input"))])
        return node.op not in ("shared", "input", "row")

    return sum(map(cost, in_order(outputs)))


def limit(_):
    """One leapfrog step (value, gradient and reflection) against the core's fastest products."""
    counts, module = [], emit.Emitter.module

    def counting(self, inputs, outputs):
        counts.append(operations(outputs))
        return module(self, inputs, outputs)

    kernel = Reflective(likelihood(model("msht20")), 1, 1)
    z = generator(0).standard_normal((64, 52))
    with patch.object(emit.Emitter, "module", counting):
        kernel._probe(z)
    rows = np.zeros((64, HEAD + 3 * 52))
    rows[:, [POINTS_LEFT, STEPS_LEFT]] = 500
    rows[:, HEAD : HEAD + 52] = z
    seconds = fastest(20, kernel._integrate, Frame.at_rest(52), rows) / (64 * 500)
    square = np.ones((1024, 1024), np.float32)
    blas = 2 * 1024**3 / fastest(20, np.matmul, square, square)
    alone = multiply_add_rate()  # which of the two is faster depends on the processor
    peak = max(blas, alone)
    print(f"GFLOP/s of BLAS: {blas / 1e9:.0f}; of multiply-adds alone: {alone / 1e9:.0f}\n")
    # A whole fit is credited with one step's operations for each call, and none for the rest.
    run, whole = timed(sample, kernel.target, Settings(live_points=1200, steps=4), generator(1))
    header("msht20", "operations a call", "µs a call", "GFLOP/s", "share")
    for name, each in (("a step", seconds), ("a whole fit", whole / run.diagnostics["calls"])):
        rate = counts[-1] / each
        row(name, counts[-1], f"{1e6 * each:.2f}", f"{rate / 1e9:.0f}", f"{rate / peak:.0%}")


def reduction(_):
    header("models", "CPU s")
    for irrelevant in (8, 16):
        row(
            f"2^{4 + irrelevant}",
            f"{timed(regression(0, irrelevant=irrelevant)[3].exhaustive)[1]:.4f}",
        )
    true = 2**12 - 2**4
    wins = [regression(seed)[3].exhaustive().argmax() == true for seed in range(1000)]
    print(f"\nThe true model wins for {np.mean(wins):.1%} of {len(wins)} seeds.")


def planning(_):
    models = [
        {"name": f"m{i}", "form": "msht20", "prior": {"uv_eta": [2, 5 + i]}} for i in range(20)
    ]
    Path("dry").mkdir()
    write_config(Path("dry"), default_config(models=models, closure={"realisations": 100}))
    start = time.monotonic()
    snakemake("dry", "--dry-run")
    print(
        f"A dry run of 20 models with 100 realisations each takes {time.monotonic() - start:.1f} s."
    )


def call_costs(target):
    """µs for one exact value, and for one of the sampler's calls, mostly of the surrogate.

    Also the share of trajectories that are accepted, since a poor surrogate's calls are wasted.
    The chains move in the posterior's bulk, in batches as large as those of 400 live points.
    """
    rng = generator(0)
    drawn, log_l, _ = target.draw(1000, rng)
    mode = minimise(target, drawn[log_l.argmax()], 1.0)
    slope = jacobian(target, mode)
    root = np.linalg.cholesky(np.linalg.inv(slope.T @ slope + np.eye(len(mode))))
    z = mode + 0.1 * rng.standard_normal((80, len(mode))) @ root.T
    chains = Points(z, target.log_l(z))
    # Half of a Gaussian posterior lies above this: each measured direction lowers ln L by ½.
    measured = len(mode) - (root**2).sum()
    threshold = min(target.log_l(mode[None])[0] - measured / 2, chains.log_l.min() - 1)
    kernel = Reflective(target, 4, 400)
    per_call = []
    accepted = []
    for _ in range(20):
        before = kernel.calls
        dead = Points(chains.z, np.r_[chains.log_l[:-1], threshold])
        chains, seconds = timed(kernel.move, chains, dead, 1.0, rng)
        per_call.append(seconds / (kernel.calls - before))
        accepted.append(kernel.acceptance)
    exact = fastest(20, target.log_l, chains.z) / len(chains.z)
    return 1e6 * np.array([exact, min(per_call[10:])]), np.mean(accepted[10:])


def global_calls(_):
    """msht20 on the default data, and on global DIS with hadronic data, side by side."""
    costs_and_ratios = ("exact value, µs", "ratio", "sampler's call, µs", "ratio")
    header("points", "hadronic", *costs_and_ratios, "trajectories accepted")
    default = None
    for case in (model("msht20"), *global_models("msht20")):
        costs, accepted = call_costs(likelihood(case))
        default = costs if default is None else default
        cells = [f"{value:.1f}" for value in np.column_stack([costs, costs / default]).ravel()]
        sizes = len(case.problem.data), len(case.problem.theory.hadronic_points)
        row(*sizes, *cells, f"{accepted:.0%}")


def alpha_s_calls(_):
    """A fixed and a sampled αs on the default data, side by side."""
    header("model", "exact value, µs", "ratio", "sampler's call, µs", "ratio")
    forms = [{"form": "herapdf"}, {"form": "msht20"}, FLEXIBLE_MODELS[1]]
    theories = {"fixed": {}, "sampled": {"alpha_s": [0.105, 0.130]}}
    chain = Chain(default_config(models=forms, theories=theories))
    for planned in chain.plan.models:
        costs, _ = call_costs(likelihood(chain.fitter(planned).model))
        if planned.config.theory == "fixed":
            fixed = costs
        row(planned.name, *(f"{v:.2f}" for v in np.column_stack([costs, costs / fixed]).ravel()))
