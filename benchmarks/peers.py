"""Other samplers on our likelihood. Each returns ln Z.

They get batched calls. `size` counts live points or particles, and `work` is the slices for each
dimension, the networks of nautilus, or the moves at each temperature.
"""

import logging
import time
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from scipy.special import ndtri

from partonladder.inference.run import Run
from partonladder.inference.search import find_modes
from partonladder.xla_options import QUICK

LEAPS = 16  # in a trajectory of SMC
STEPS = {}  # of SMC, compiled


class OutOfTimeError(Exception):
    """A peer has used up its share."""


def capped(likelihood, seconds):
    """ln L of points in the unit cube, until the time is up."""
    deadline = time.process_time() + seconds

    def log_l(u):
        if time.process_time() > deadline:
            raise OutOfTimeError
        return np.nan_to_num(likelihood.log_l(ndtri(np.atleast_2d(u))), nan=-1e100)

    return log_l


def traced(likelihood):
    """BlackJAX traces the compressed likelihood in JAX; with hadronic data, our surrogate."""
    prior, arrays = likelihood.compiled.model.prior, likelihood.traced_arrays
    mode = find_modes(likelihood, np.random.default_rng(0)).centres[:1]
    constant = likelihood.log_l(mode)[0] - float(likelihood.traced_log_l(arrays, prior(mode[0])))

    def log_l(z):
        return jnp.nan_to_num(likelihood.traced_log_l(arrays, prior(z)), nan=-1e100) + constant

    return log_l


def log_prior(z):
    return -z @ z / 2


def blackjax_smc(likelihood, seed, seconds, size, work):
    """Adaptive tempering and Hamiltonian moves, with the particles' covariance as the metric."""
    import blackjax
    from blackjax.smc import extend_params, resampling

    deadline, d = time.process_time() + seconds, likelihood.dimension
    hmc = partial(blackjax.hmc.build_kernel(), num_integration_steps=LEAPS)

    log_l = traced(likelihood)

    def algorithm(**tuning):
        return blackjax.adaptive_tempered_smc(
            log_prior,
            log_l,
            hmc,
            blackjax.hmc.init,
            tuning,
            resampling.systematic,
            target_ess=0.8,
            num_mcmc_steps=work,
        )

    def step(key, state, step_size):
        sizes, moves = jax.random.split(key)
        covariance = jnp.cov(state.particles.T, aweights=state.weights)
        return algorithm(
            step_size=step_size * jax.random.uniform(sizes, (size,), minval=0.3, maxval=1.3),
            **extend_params({"inverse_mass_matrix": covariance}),
        ).step(moves, state)

    # XLA takes far longer to compile this step than to run it, so only the first seed pays.
    options = {key: value for key, value in QUICK.items() if "optimization" not in key}
    step = STEPS.setdefault((d, size, work), jax.jit(step, compiler_options=options))
    key = jax.random.key(seed)
    state = algorithm().init(jax.random.normal(key, (size, d)))
    state = state._replace(tempering_param=jnp.zeros(()))  # typed as later, to compile only once
    log_z, step_size = 0.0, np.float64(0.1)
    while state.tempering_param < 1:
        if time.process_time() > deadline:
            raise OutOfTimeError
        key, subkey = jax.random.split(key)
        state, info = step(subkey, state, step_size)
        log_z += float(info.log_likelihood_increment)
        step_size *= np.exp(float(info.update_info.acceptance_rate.mean()) - 0.7)
    return log_z


def blackjax_nested(likelihood, seed, seconds, size, work):
    import blackjax

    deadline, d = time.process_time() + seconds, likelihood.dimension
    algorithm = blackjax.nss(
        log_prior, traced(likelihood), num_inner_steps=work * d, num_delete=size // 4
    )
    key = jax.random.key(seed)
    state, step, dead = (
        jax.jit(algorithm.init)(jax.random.normal(key, (size, d))),
        jax.jit(algorithm.step),
        [],
    )
    while not state.integrator.logZ_live - state.integrator.logZ < -2.3:
        if time.process_time() > deadline:
            raise OutOfTimeError
        state, info = step(jax.random.fold_in(key, len(dead)), state)
        dead.append(info.particles)
    values, births = (
        np.concatenate([getattr(p, k) for p in (*dead, state.particles)])
        for k in ("loglikelihood", "loglikelihood_birth")
    )
    order = values.argsort()
    return Run(order, values[order], np.nan_to_num(births, nan=-np.inf)[order], {}).log_z


def ultranest(likelihood, seed, seconds, size, work):
    from ultranest import ReactiveNestedSampler, popstepsampler

    logging.getLogger("ultranest").addHandler(logging.NullHandler())
    np.random.seed(seed)
    names = [f"p{i}" for i in range(likelihood.dimension)]
    sampler = ReactiveNestedSampler(
        names, capped(likelihood, seconds), lambda u: u, vectorized=True, num_bootstraps=2
    )
    sampler.stepsampler = popstepsampler.PopulationSimpleSliceSampler(
        popsize=size // 4,
        nsteps=work * len(names),
        generate_direction=popstepsampler.generate_mixture_random_direction,
    )
    result = sampler.run(
        min_num_live_points=size,
        frac_remain=0.1,
        max_num_improvement_loops=0,
        show_status=False,
        viz_callback=False,
        update_interval_volume_fraction=0.2,
    )
    return result["logz"]


def nautilus(likelihood, seed, seconds, size, work):
    from nautilus import Sampler

    log_l, d = capped(likelihood, seconds), likelihood.dimension
    # Training networks is most of its time, yet with none it is slower still.
    sampler = Sampler(
        lambda u: u, log_l, d, n_live=size, n_networks=work, vectorized=True, seed=seed
    )
    sampler.run(n_eff=1000)
    return sampler.log_z


def dynesty(likelihood, seed, seconds, size, work):
    from dynesty import NestedSampler

    log_l, d = capped(likelihood, seconds), likelihood.dimension
    sampler = NestedSampler(
        lambda u: log_l(u)[0],
        lambda u: u,
        d,
        size,
        "single",
        "rslice",
        slices=work * d,
        rstate=np.random.default_rng(seed),
    )
    sampler.run_nested(dlogz=0.1, print_progress=False)
    return sampler.results.logz[-1]


# Each one's package, its function, and its sizes and work from the cheapest up.
SLICING = [(400, 3), (800, 3), (800, 8), (1600, 8), (1600, 20)]
TEMPERING = [(250, 2), (500, 2), (1000, 3), (2000, 4), (4000, 8)]
PEERS = {
    "blackjax-smc": ("blackjax", blackjax_smc, TEMPERING),
    "ultranest": ("ultranest", ultranest, SLICING),
    "blackjax": ("blackjax", blackjax_nested, SLICING),
    "nautilus": ("nautilus", nautilus, [(400, 1), (1000, 1), (2000, 4)]),
    "dynesty": ("dynesty", dynesty, SLICING),
}
