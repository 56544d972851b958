from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, optimize, stats

from chance import confirmed
from partonladder.closure.certificate import Certificate
from partonladder.closure.gate import Gate
from partonladder.closure.two_stage import Outcome
from partonladder.config import ModelConfig
from partonladder.errors import InputError
from partonladder.fit.health import Figures, Health
from partonladder.forms.priors import Normal, Prior, Uniform
from partonladder.inference.fit import Diagnostics, Summary
from partonladder.inference.weights import apportion
from partonladder.ranking.audit import flip_factor
from partonladder.ranking.average import mixture, with_average
from partonladder.ranking.entry import Entry
from partonladder.ranking.explanation import Explanation
from partonladder.ranking.ladder import build_ladder, effective_models, model_priors
from partonladder.ranking.laplace import laplace
from partonladder.ranking.pairs import audit_pair
from partonladder.ranking.reduction import flags
from partonladder.ranking.reweight import ReductionError, reweight, savage_dickey
from partonladder.results.messages.preference import preference
from partonladder.results.tables.ladder import ladder_table
from toys import direct_fit, regression


@pytest.mark.parametrize(("box", "expected"), [([0, 4], -1.161), ([-18, 22], -3.463)])
def test_laplace_gives_the_worked_examples(box, expected):
    found = laplace(
        Prior.resolve({"a": box}), np.array([2.0]), 0.0, np.zeros(1), np.array([[-4.0]])
    )
    assert found.log_z == pytest.approx(expected, abs=6e-4)


def test_laplace_is_sound_on_a_bound_and_in_a_flat_direction():
    prior = Prior.resolve({"wall": [0, 1], "normal": {"normal": [0.2, 1]}, "flat": [-5, 5]})
    hessian, peak = -np.array([[50.0, 10, 0], [10, 6, 0], [0, 0, 0]]), np.array([1.4, 0, 0])

    def log_l(theta):
        return (theta - peak) @ hessian @ (theta - peak) / 2

    exact = integrate.dblquad(
        lambda b, a: np.exp(log_l(np.array([a, b, 0]))) * stats.norm.pdf(b, 0.2), 0, 1, -8, 8
    )[0]
    at = np.array([1.0, 0.5, 3.0])
    found = laplace(prior, at, log_l(at), hessian @ (at - peak), hessian)
    assert found.log_z == pytest.approx(np.log(exact), abs=1e-3)
    assert (found.constrained, found.costs[-1]) == (2, 0)


@given(st.integers(0, 1000))
def test_reduced_evidences_and_posteriors_equal_direct_refits(seed):
    design, data, full, gaussian = regression(seed)
    rng = np.random.default_rng(seed)
    variance, mean = rng.choice([0, 0.5, 8], 12), rng.standard_normal(12)
    change, *posterior = gaussian.reduce(variance, mean)
    for ours, direct in zip(
        (full + change, *posterior), direct_fit(design, data, mean, variance), strict=True
    ):
        assert ours == pytest.approx(direct, abs=1e-8)
    index = rng.integers(4096, size=1)
    assert full + gaussian.exhaustive()[index] == pytest.approx(
        direct_fit(design, data, 0 * mean, 8.0 * flags(index, 12)[0])[0], abs=1e-8
    )


@confirmed  # 2.7σ for each spread: 1.5% a stage
def test_the_sample_based_routes_agree_with_the_closed_form(seed):
    gaussian, pulls = regression(1)[3], []
    i = int(np.argmin(np.abs(gaussian.mean)))
    full, weights = Normal(0, np.sqrt(8)), np.full(20_000, 1 / 20_000)
    for repeat in range(30):
        samples = np.random.default_rng(30 * seed + repeat).normal(
            gaussian.mean[i], np.sqrt(gaussian.covariance[i, i]), len(weights)
        )
        estimates = {
            0.04: reweight({"a": samples}, weights, {"a": full}, {"a": Normal(0, 0.2)}),
            0.0: savage_dickey(samples, weights, full, 0.0),
        }
        exact = {v: gaussian.reduce(np.where(np.arange(12) == i, v, 8.0))[0] for v in estimates}
        pulls.append([(e.delta_log_z - exact[v]) / e.error for v, e in estimates.items()])
    assert np.abs(np.mean(pulls, axis=0)).max() < 0.6
    assert np.std(pulls, axis=0) == pytest.approx([1, 1], abs=0.35)


@pytest.mark.parametrize(
    ("reduced", "message"),
    [
        (Uniform(0.5, 1.1), "support"),
        (Normal(0.5, 0.1), "support"),
        (Uniform(0.5, 0.51), "effective samples"),
    ],
)
def test_reweighting_refuses_what_the_samples_cannot_tell(reduced, message):
    with pytest.raises(ReductionError, match=message):
        reweight(
            {"a": np.linspace(0, 1, 1000)},
            np.full(1000, 1e-3),
            {"a": Uniform(0, 1)},
            {"a": reduced},
        )


@pytest.mark.parametrize("seed", range(4))
def test_searches_and_relevance_find_what_other_methods_find(seed):
    design, data, full, gaussian = regression(seed, points=40)
    assert max(gaussian.greedy().values()) == pytest.approx(gaussian.exhaustive().max())
    best = optimize.minimize(
        lambda v: -direct_fit(design, data, 0 * v, v)[0],
        np.ones(12),
        bounds=[(0, 8)] * 12,
        tol=1e-13,
    )
    assert full + gaussian.reduce(gaussian.relevance())[0] == pytest.approx(-best.fun, abs=1e-4)
    assert gaussian.relevance() == pytest.approx(best.x, abs=0.02)


@confirmed  # the largest of many Monte Carlo errors
def test_sampled_inclusion_probabilities_match_the_exhaustive_ones(seed):
    gaussian = regression(0, points=30, irrelevant=17)[3]
    scores = gaussian.exhaustive()
    top = np.argsort(-scores)[:3000]
    exact = gaussian.average(flags(top, 21), np.exp(scores[top] - scores.max()))
    sampled = gaussian.average(gaussian.sample_models(np.random.default_rng(seed)))
    for ours, theirs in zip(sampled, exact, strict=True):
        assert ours == pytest.approx(theirs, abs=0.08)


def test_flip_factors_give_the_worked_examples():
    assert flip_factor(109, 36) == pytest.approx(21, abs=0.5)
    assert flip_factor(1453, 52) == pytest.approx(1.3e12, rel=0.06)


def entry(name, log_z, healthy=True, problem="p", chi2_min=640, chi2_mean=655, **changes):
    summary = Summary(log_z, 0.2, 645, chi2_mean, 10, 15, 30, 1000, 648, chi2_min, 0, **changes)
    diagnostics = Diagnostics(800, 1, 0, 1.0)
    fit = Figures(summary, diagnostics, 0, 2, "reflective", 4, 1, 1e-6, 1.4, "SMC", log_z, 0.1)
    outcome = Outcome([Gate("a gate", 0 if healthy else 2, 0, None, 1, "")])
    return Entry(name, 36, 648, problem, 1, 1, Certificate(True, 4, []), Health(outcome, fit))


@pytest.mark.parametrize(
    ("gap", "changes", "label"),
    [
        (1453, {}, "prior-proof"),
        (109, {}, "audit-worthy"),
        (5, {}, "prior-dependent"),
        (1453, {"walls": {"a": "low"}, "wall_gain": 2200}, "audit-worthy"),
        (1453, {"walls": {"a": "low"}, "wall_gain": 3000}, "prior-dependent"),
    ],
)
def test_a_loser_on_a_bound_is_never_prior_proof(gap, changes, label):
    loser = entry("b", -gap, walls=changes.get("walls", {}))
    assert audit_pair(entry("a", 0), loser, changes.get("wall_gain", 0)).label == label


def test_the_ladder_keeps_ranking_adequacy_and_certification_apart():
    bad = {"chi2_min": 760, "chi2_mean": 775}
    entries = [entry("x", 9, healthy=False), entry("c", -3), entry("b", -1), entry("a", 0, **bad)]
    ladder = ladder_table(build_ladder(entries))
    assert list(ladder.model) == ["a", "b", "c", "x"]
    assert list(ladder.jeffreys[:3]) == ["best", "unresolved", "moderate"]
    assert list(ladder.adequate[:3]) == [False, True, True]
    odds = np.exp([0, -1, -3, -np.inf])
    assert ladder.weight.to_numpy() == pytest.approx(odds / odds.sum())
    assert ladder.weight_err[0] == pytest.approx(0.2 * np.sqrt(2) * 0.7 * 0.3, rel=0.15)
    assert np.isnan(ladder.log_z[3])
    assert not ladder.complete.any()
    with pytest.raises(InputError, match="cannot be compared"):
        build_ladder([entry("a", 0), entry("b", 0, problem="other")])


def test_a_model_of_weight_zero_is_ranked_but_not_averaged():
    rigid = replace(entry("rigid", 0), prior_weight=0)
    refused = replace(entry("refused", 0, healthy=False), prior_weight=0)
    ladder = build_ladder([rigid, entry("a", -3), entry("b", -3 - np.log(3)), refused])
    assert ladder.weights == pytest.approx({"rigid": 0, "a": 0.75, "b": 0.25})
    assert (ladder.rows[0].jeffreys, ladder.missing) == ("best", [])
    models = [ModelConfig(name="m", form="grid", family="f", weight=w) for w in (0, 0)]
    assert model_priors([*models, ModelConfig(name="n", form="grid")], {}) == [0, 0, 1]


def test_rigid_models_never_stand_in_for_an_average_that_failed():
    ladder = build_ladder([replace(entry("rigid", 0), prior_weight=0), entry("a", 0, False)])
    assert (ladder.weights, ladder.missing) == ({"rigid": 0}, ["a"])
    assert list(with_average({"rigid": np.arange(9.0)}, ladder.weights)) == ["rigid"]


@pytest.mark.parametrize(
    ("gap", "walls", "cautions"),
    [
        (1453, {}, []),
        (3, {}, ["the lead of toy is prior-dependent"]),
        (1453, dict.fromkeys("abcd", "low"), ["toy presses on 4 bounds of its prior (a, b, c, d)"]),
    ],
)
def test_the_winner_is_announced_with_its_caveats(gap, walls, cautions):
    ladder = build_ladder([entry("toy", 0, walls=walls), entry("rival", -gap)])
    explained = dict.fromkeys(ladder.weights, Explanation(0, "", 0, 0, 7.0, [], [], [], []))
    announcement, *rest = preference(ladder, explained)
    assert announcement.startswith("toy has the highest evidence, and ")
    assert [s.removeprefix("Caution: ").split(". ")[0] for s in rest if "Caution" in s] == cautions


@pytest.mark.parametrize(("gain", "said"), [(0.02, "move its posterior"), (0.6, "χ² by 0.6.")])
def test_a_bound_that_leaves_the_best_fit_alone_is_not_made_to_look_harmless(gain, said):
    ladder = build_ladder([entry("toy", 0, walls={"a": "low"})])
    *_, caution = preference(ladder, {"toy": Explanation(0, "", 0, 0, gain, [], [], [], [])})
    assert said in caution


def test_five_near_copies_do_not_outvote_one_rival():
    copy, rival = (ModelConfig(name="m", form="grid", family=family) for family in ("f", ""))
    assert model_priors([copy] * 5 + [rival], {}) == pytest.approx([0.1] * 5 + [0.5])
    assert model_priors(
        [copy, rival.model_copy(update={"searched": 4})], {"f": 0.75}
    ) == pytest.approx([0.75, 0.25])
    assert effective_models(np.array([0.5, 0.5, 0])) == pytest.approx(2)


def test_the_average_has_the_mixtures_quantiles_and_variance():
    unit = stats.norm.ppf((np.arange(20_000) + 0.5) / 20_000)
    band = mixture({"a": unit, "b": 10 + 2 * unit[::2]}, {"a": 0.7, "b": 0.3})
    assert 0.7 * stats.norm.cdf(band["hi68"]) + 0.3 * stats.norm.cdf(
        band["hi68"], 10, 2
    ) == pytest.approx(0.84, abs=1e-3)
    assert (band["var_within"], band["var_between"]) == pytest.approx((1.9, 21), rel=2e-3)


@given(st.lists(st.floats(1e-9, 1), min_size=1, max_size=9), st.integers(0, 200))
def test_replicas_are_shared_out_by_weight(weights, total):
    counts = apportion(np.array(weights), total)
    assert counts.sum() == total
    assert np.abs(counts - np.array(weights) / sum(weights) * total).max() < 1
