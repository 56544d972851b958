"""Nested sampling in the map's coordinates, against closed forms and with negative controls."""

from dataclasses import replace

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from chain import Chain
from chance import confirmed
from hard_cases import CASES
from partonladder.closure.evidence_gates import mixing_gates
from partonladder.closure.twin import Twin
from partonladder.fit.opinion import Opinion
from partonladder.fit.opinion_gates import reach_gate
from partonladder.inference.fit import Diagnostics, Fit
from partonladder.inference.mapped.proposal import Proposal
from partonladder.inference.mapped.sampling import sample
from partonladder.inference.mapped.transport import Transport
from partonladder.inference.nested.sampling import generator
from partonladder.inference.run import Run
from partonladder.inference.search import find_modes
from partonladder.inference.weights import pareto_k
from toys import tiny_project

STIFFNESS = np.array([100, 30, 5, 1, 0.3, 0, 0, 0, 0])


@pytest.fixture(scope="module")
def twin():
    return Twin(STIFFNESS, np.eye(9), np.full(3, 0.2), generator("twin"))


@pytest.fixture(scope="module")
def transport(twin):
    return Transport.at(twin, twin.modes.centres[0])


def test_every_weight_of_a_linear_model_is_its_evidence():
    straight = Twin(STIFFNESS, np.eye(9), np.zeros(3), generator("twin"))
    proposal = Proposal(Transport.at(straight, straight.modes.centres[0]), np.zeros(9), 1.0)
    draws = proposal.draws(generator(0).standard_normal((50, 9)))
    assert draws.log_weights == pytest.approx(straight.log_z, abs=0.02)


@pytest.fixture(scope="module")
def slopes(twin, transport):
    def straightened(z):
        of_data = twin.projected_residuals(transport.shared, z)[: len(transport.axes)]
        return z + (transport.axes @ z * (transport.widths - 1) + of_data) @ transport.axes

    return jax.jit(jax.jacfwd(straightened))


@given(seed=st.integers(0, 10**6))
def test_a_solve_inverts_the_map_and_has_the_determinant_that_jax_finds(transport, slopes, seed):
    e = generator(seed).standard_normal((1, 9))
    (z,), (log_det,) = transport.solve(e)
    assert transport.straightened(z[None]) == pytest.approx(e, abs=1e-3)
    assert log_det == pytest.approx(np.linalg.slogdet(slopes(z))[1], abs=1e-3)


def test_secant_steps_find_what_newton_finds_with_one_jacobian_a_draw(transport, monkeypatch):
    e = generator(0).standard_normal((200, 9))
    slopes, jacobians = Transport._slopes, []
    monkeypatch.setattr(Transport, "_slopes", lambda *a: jacobians.append(len(a[1])) or slopes(*a))
    z, log_det = transport.solve(e)
    assert sum(jacobians) < 1.2 * len(e)

    jacobians.clear()
    monkeypatch.setattr("partonladder.inference.mapped.transport.SECANT_STEPS", 0)
    by_newton = transport.solve(e)
    assert sum(jacobians) > 1.8 * len(e)
    assert z == pytest.approx(by_newton[0], abs=1e-3)
    assert log_det == pytest.approx(by_newton[1], abs=1e-3)


@confirmed  # 3σ for each of the two means
def test_the_evidence_and_the_mean_chi2_are_right_on_a_curved_problem(twin, seed):
    proposal = Proposal.tried(twin, twin.modes, generator(seed))
    runs = [sample(proposal, 100, 4, generator(seed, i)) for i in range(20)]
    errors = np.array([run.log_z - twin.log_z for run in runs])
    assert abs(errors.mean()) < 3 * errors.std() / np.sqrt(len(runs)) + 1 / 100  # the quadrature's
    assert np.mean((errors / [run.log_z_err for run in runs]) ** 2) < 1.3**2
    whole = Run.merge(runs)
    assert whole.live[0] == 2000
    # The twist moves the posterior along the likelihood's contours, so χ² is the Gaussian's.
    exact = (STIFFNESS**2 / (1 + STIFFNESS**2) + (twin.data / (1 + STIFFNESS**2)) ** 2).sum()
    found = whole.summary()
    assert abs(found["chi2_mean"] - exact) < 3 * np.sqrt(2 * 5 / whole.ess)


@pytest.mark.parametrize("recurs", [False, True])
def test_a_heavy_draw_rules_out_the_map_only_if_it_recurs(twin, monkeypatch, recurs):
    """Each holds a fifth of its own 640 draws' weight, which leaves under 4% of them effective."""
    honest = Proposal.draws

    def spoilt(proposal, normal):
        draws = honest(proposal, normal)
        if len(normal) == 640 or (len(normal) > 640 and recurs):
            draws.log_weights[::640] = twin.log_z + np.log(160)
        return draws

    monkeypatch.setattr("partonladder.inference.mapped.proposal.ROUNDS", (640,))
    monkeypatch.setattr(Proposal, "draws", spoilt)
    assert bool(Proposal.tried(twin, twin.modes, generator(0))) != recurs


@pytest.mark.parametrize("shape", [0.1, 0.5, 1.2])
def test_the_tail_of_a_pareto_law_is_its_shape(shape):
    evenly = (np.arange(20_000) + 0.5) / 20_000
    assert pareto_k(np.log(stats.genpareto(shape).ppf(evenly))) == pytest.approx(shape, abs=0.03)


@pytest.mark.parametrize(
    ("fault", "gate"),
    [
        ({}, None),
        ({"failed_solves": 0.25}, "evidence_failed_solves"),
        ({"efficiency": 0.004}, "evidence_effective_draws"),
        ({"tail": 1.3}, "evidence_tail"),
    ],
)
def test_each_fault_of_the_weights_fails_its_own_gate(fault, gate):
    good = Diagnostics(400, 3200, 0, 1.0, failed_solves=0.01, efficiency=0.2, tail=0.5)
    gates = mixing_gates("evidence", [good, replace(good, **fault)])
    assert [each.gate for each in gates if not each.passed] == [gate] * bool(gate)


def test_a_posterior_beyond_a_fold_is_noticed(here):
    """The data fix θ², so the map about one sign never reaches the other."""
    likelihood = Chain(CASES["mirror_in_twenty"].config()).fitter().likelihood()
    modes = find_modes(likelihood, generator(0))
    assert len(modes) == 2
    assert Proposal.tried(likelihood, modes, generator(0)) is None
    transport = Transport.at(likelihood, modes.centres[0])
    for centres, missed in ((modes.centres[:1], 0), (modes.centres, 0.5)):
        opinion = Opinion("", centres[None], np.zeros((1, len(centres))))
        gate = reach_gate(transport, opinion, generator(0))
        assert (gate.value, gate.passed) == (pytest.approx(missed, abs=0.01), not missed)


@confirmed
def test_the_reflective_kernel_takes_over_from_the_map_where_there_are_several_modes(here, seed):
    entry, pull, worst_weight = CASES["signs"].fit(seed + 1)
    assert (entry.certificate.kernel, entry.fit.kernel) == ("reflective", "reflective")
    assert abs(pull) < 3.5
    assert worst_weight < 0.05


def test_a_map_with_a_wrong_determinant_is_not_chosen(here, monkeypatch):
    solve = Transport.solve
    monkeypatch.setattr(Transport, "solve", lambda *a: (solve(*a)[0], solve(*a)[1] + 1))
    chain = Chain(tiny_project(here, sampler={"live_points": 80}))
    assert chain.tuning(chain.plan.models[0]).kernel == "reflective"


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"theory": {"error_scale": "overall"}},
        {"positivity": {"flavours": ["g"]}, "prior": {"c": {"normal": [0, 2]}, "a": [0.9, 1.1]}},
    ],
    ids=["plain", "error scale", "positivity"],
)
@confirmed  # 3.5σ, and a pilot that may by chance prefer the chains
def test_a_fit_by_the_map_agrees_with_one_by_chains_and_with_anesthetic(here, changes, seed):
    changes = dict(changes)
    models = [{"form": "forms.py:Power", "prior": changes.pop("prior", {})}]
    fits = {}
    for kernel in ("map", "reflective"):
        sampler = {"kernel": kernel.replace("map", "auto"), "live_points": 200, "steps": 4}
        chain = Chain(tiny_project(here, models=models, sampler=sampler, seed=seed, **changes))
        health, fit = chain.real_fit() if kernel == "map" else chain.fit_as_if_certified(4)
        assert (health.outcome.passed, health.fit.kernel) == (True, kernel)
        fit.with_samples(chain.plan.models[0].prior).write(here / "fit.h5")
        fits[kernel] = Fit.read(here / "fit.h5")
    mapped, chains = (fit.summary for fit in fits.values())
    assert abs(mapped.log_z - chains.log_z) < 3.5 * np.hypot(mapped.log_z_err, chains.log_z_err)
    assert mapped.chi2_mean == pytest.approx(chains.chi2_mean, abs=0.6)
    assert fits["map"].to_anesthetic().logZ() == pytest.approx(mapped.log_z, abs=0.02)
    samples = fits["map"].to_pandas()
    assert fits["map"].to_getdist().mean("b") == pytest.approx(samples.weight @ samples.b)
    if not changes:
        assert samples.weight @ samples.chi2 == pytest.approx(mapped.chi2_mean)
