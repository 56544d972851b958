"""`compiler: xla` on the device that JAX_PLATFORMS names, against our own code on one core."""

import time

import jax

from partonladder.inference.nested.sampling import Settings, generator, sample
from partonladder.likelihood.fast import CompiledModel, CompressedLikelihood
from partonladder.likelihood.target import Compiler

LIVE_POINTS = (1200, 10_000)


def against_one_core(model):
    """Wall time, since a GPU's work is not the CPU's. A small first run compiles."""
    print("| compiler | live points | bound s | ln Z |\n|---|---|---|---|")
    for xla in (False, True):
        name = f"xla on {jax.devices()[0].device_kind}" if xla else "simd"
        target = CompressedLikelihood(CompiledModel(model, Compiler(xla=xla)), model.problem.data)
        sample(target, Settings(live_points=160, steps=1), generator(0))
        for live_points in LIVE_POINTS:
            start = time.monotonic()
            run = sample(target, Settings(live_points=live_points, steps=4), generator(1))
            seconds = time.monotonic() - start
            log_z = f"{run.log_z:.2f} ± {run.log_z_err:.2f}"
            print(f"| {name} | {live_points} | {seconds:.1f} | {log_z} |", flush=True)
