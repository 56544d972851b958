"""CPU time against the error in ln Z."""

import importlib.util
import os
import re
import sys
from functools import partial
from pathlib import Path

import numpy as np

from partonladder.config import SamplerConfig
from partonladder.fit.smc import tempered_evidence
from partonladder.inference.fitter import Fitter
from partonladder.inference.nested.sampling import generator
from toys import command, reference

from .peers import PEERS, OutOfTimeError
from .problems import header, likelihood, model, row, timed

BASELINE_CALLS, TIMED_CALLS = 40.3e6, 300_000
SMALLEST = 125  # live points, which must exceed 1.5 times the parameters
GOAL = 0.3  # the RMS error in ln Z
STEPS = 4  # what `steps: auto` chooses


def ours(target, seed, _, size, work):
    """With the search for the mode, and the trial of the map."""
    sampler = SamplerConfig(live_points=size)
    fitter = Fitter(target.compiled.model, sampler, str(seed), {}, {}, Path("fits"))
    return fitter.sample("real", target, work).log_z


def heat(sampler, problem, exact, seeds, cap):
    """Each seed's error and CPU seconds, until the goal is out of reach or the time is up.

    We and BlackJAX's SMC compile in the first run only. Peers get our compiled likelihood free.
    """
    target = likelihood(problem)
    if sampler.func is not ours:
        target.log_l(np.zeros((1, target.dimension)))
    errors, times = [], []
    while len(errors) < seeds and np.sum(np.square(errors)) <= seeds * GOAL**2:
        try:
            log_z, seconds = timed(sampler, target, len(errors) + 1, cap - sum(times))
        except OutOfTimeError:
            break
        errors.append(log_z - exact)
        times.append(seconds)
    return np.array(errors), np.array(times)


def race(name, sampler, settings, problem, exact, args):
    """Raise the sampler's settings until its RMS error meets the goal."""
    left = args.cap
    for size, work in settings:
        entry = partial(sampler, size=size, work=work)
        (errors, times), spent = timed(heat, entry, problem, exact, args.seeds, left)
        if not len(errors):
            row("", name, size, work, 0, f"> {left:.0f}", "", "", "")
            return
        rms = np.sqrt((errors**2).mean())
        later = f"{times[1:].mean():.1f}" if len(times) > 1 else ""
        figures = f"{times[0]:.1f}", later, f"{errors.mean():+.2f}", f"{rms:.2f}"
        row("", name, size, work, len(errors), *figures)
        left -= spent
        if left <= 0 or (len(errors) == args.seeds and rms <= GOAL):
            return


def compare(args):
    seconds = "CPU s, first run", "later runs"
    header("problem", "sampler", "size", "work", "seeds", *seconds, "mean error", "RMS error")
    for form in args.problems:
        problem = model(form)
        opinion = tempered_evidence(likelihood(problem), generator(0), args.particles)
        exact = opinion.log_z
        row(f"{form} ({problem.dimension}): {exact:.2f} ± {opinion.log_z_err:.2f}", *[""] * 8)
        our_settings = [(size, STEPS) for size in (SMALLEST, 400, 1200)]
        entrants = {"partonladder": ("partonladder", ours, our_settings)} | PEERS
        for name, (package, sampler, settings) in entrants.items():
            if name in (args.samplers or entrants) and importlib.util.find_spec(package):
                race(name, sampler, settings, problem, exact, args)


def against_baseline(args):
    """The baseline's first calls are timed, and scaled to the number that its whole run makes."""
    if not os.environ.get("PARTONLADDER_REFERENCE"):
        print("Skipped: PARTONLADDER_REFERENCE is not set.")
        return
    printed = command(
        ".", sys.executable, reference("dis648/baseline.py"), 1200, 156, 1, TIMED_CALLS
    )
    calls, seconds = map(float, re.search(r"(\d+) calls, (\d+) CPU s", printed).groups())
    baseline, problem = seconds / calls * BASELINE_CALLS, model("msht20")
    runs = [
        timed(ours, likelihood(problem), seed + 1, None, SMALLEST, STEPS)
        for seed in range(args.seeds)
    ]
    log_z, seconds = np.transpose(runs)
    header(
        "baseline, scaled",
        "ours, compiling each time",
        "ratio",
        "ln Z",
        "RMS error against -369.33",
    )
    rms = np.sqrt(((log_z + 369.33) ** 2).mean())
    row(
        f"{baseline:.0f} s",
        f"{seconds.mean():.1f} s",
        f"1/{baseline / seconds.mean():.0f}",
        log_z.round(2),
        f"{rms:.2f}",
    )
