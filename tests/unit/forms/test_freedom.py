"""`freedom` and `charm` widen any form, and keep its sum rules."""

from functools import cache

import jax
import numpy as np
import pytest
from scipy.integrate import trapezoid
from scipy.special import gamma, kv

from chain import Chain
from partonladder.errors import InputError
from partonladder.forms.catalogue import extended, load_form
from partonladder.forms.priors import Prior
from partonladder.forms.process import bumps
from partonladder.provenance import preflight
from partonladder.provenance.preflight import check_files
from toys import FORMS, default_config, tiny_project

# The trapezoid rule in ln(x / (1-x)), which the product does not use.
T = np.linspace(-45, 12, 4000)
X = 1 / (1 + np.exp(-T))


@cache
def curves_of(name, size=0.6):
    form, _ = extended(load_form(name), freedom=size, charm=True)
    prior = Prior.resolve(form.prior)
    return jax.jit(lambda z: form.xf(X, prior(z))), len(prior.free)


@pytest.mark.parametrize(
    ("name", "size"), [("herapdf", 0.6), ("bernstein", 1.2), ("msht20", 0.6), ("grid", 0.6)]
)
def test_the_sum_rules_are_restored(name, size):
    curves, dimension = curves_of(name, size)
    errors = []
    for z in np.random.default_rng(0).standard_normal((100, dimension)):
        xf = {flavour: np.asarray(values) for flavour, values in curves(z).items()}
        sums = [X * sum(xf.values()), *(xf[q] - xf[f"{q}bar"] for q in "udsc")]
        errors.append(np.abs(trapezoid(np.array(sums) * (1 - X), T) - [1, 2, 1, 0, 0]).max())
    assert np.quantile(errors, 0.9) < 1e-3


def test_with_its_new_parameters_at_zero_a_form_is_as_it_was():
    rigid = load_form("msht20", {"order": 2})
    form, _ = extended(rigid, freedom=0.6, charm=True)
    p = dict.fromkeys(form.prior, 0.0) | Prior.resolve(rigid.prior)(np.full(30, 0.3))
    before, after = rigid.xf(X[::50], p), form.xf(X[::50], p)
    for flavour, curve in after.items():
        np.testing.assert_allclose(curve, before.get(flavour, 0 * curve), rtol=1e-6, atol=1e-10)


def test_every_flavour_is_flexible_over_and_beyond_any_data(here):
    """The toy form has no sum rules, so ln(flexible / rigid) is the factor itself."""
    (here / "forms.py").write_text(FORMS)
    rigid = load_form("forms.py:Power")
    form, _ = extended(rigid, freedom=0.6, charm=False)
    prior = Prior.resolve(form.prior)
    x = np.array([5e-5, 1e-3, 0.05, 0.3, 0.7, 0.9])
    z = np.random.default_rng(0).standard_normal((4000, len(prior.free)))
    before, after = (jax.vmap(lambda at, f=f: f.xf(x, prior(at)))(z) for f in (rigid, form))
    for xf in (before, after):
        xf["splus"] = xf["s"] + xf["sbar"]
    g, ubar, dbar, splus = np.log([after[k] / before[k] for k in ("g", "ubar", "dbar", "splus")])
    logs = np.array([g, ubar, 2 * (dbar - ubar), 2 * (splus - ubar)])
    assert logs.std(axis=1) == pytest.approx(np.ones((4, len(x))), abs=0.07)
    assert np.abs(np.corrcoef(logs[:, :, 3]) - np.eye(4)).max() < 0.07  # 4.4σ


def test_more_knots_approach_the_matern_covariance():
    """Its general form, with a Bessel function, is not the one that the product uses."""
    u = np.linspace(0.4, 3, 57)
    r = np.sqrt(5) * np.abs(u[:, None] - u).clip(1e-9) / 0.6
    exact = 2**-1.5 / gamma(2.5) * r**2.5 * kv(2.5, r)
    errors = []
    for size in (5, 10, 20, 40):
        basis = bumps(np.linspace(0.3, 3.1, size), np.exp(-(u**2)))
        errors.append(np.abs(basis.T @ basis - exact).max())
    assert errors[0] > 0.1
    assert errors[-1] < 1e-4
    assert errors == sorted(errors, reverse=True)


def test_the_gaussian_process_has_freedom_unasked_and_a_size():
    changes = [{}, {"freedom": 0.6}, {"options": {"size": 14}}, {"freedom": 0}]
    models = [{"name": f"m{i}", "form": "Gaussian_Process"} | c for i, c in enumerate(changes)]
    plain, spelt, larger, bare = Chain(default_config(models=models)).plan.models
    assert plain.key == spelt.key
    assert [len(model.prior.free) for model in (plain, larger, bare)] == [82, 110, 12]


@pytest.mark.parametrize("place", range(3))
def test_a_flexible_model_keeps_its_sum_rules_and_no_flavour_changes_sign(place):
    """A rigid form's quarks can leave the gluon no momentum, but the data rule that out."""
    model = Chain(default_config()).plan.models[place]
    z = np.random.default_rng(0).standard_normal((200, len(model.prior.free)))
    xf = jax.jit(jax.vmap(lambda at: model.form.xf(X, model.prior(at))))(z)
    sums = np.array([X * sum(xf.values()), *(xf[q] - xf[f"{q}bar"] for q in "uds")])
    assert np.quantile(np.abs(trapezoid(sums * (1 - X), T).T - [1, 2, 1, 0]), 0.99) < 1e-3
    has_gluons = trapezoid(xf["g"] * X * (1 - X), T) > 0.2
    assert has_gluons.mean() > 0.5
    for flavour, curves in xf.items():
        inside = ((0.3 if flavour.startswith("c") else 1e-4) < X) & (X < 0.9)
        floor = -1e-3 if flavour == "g" else 0  # what it gives to charm is subtracted
        assert (curves[has_gluons][:, inside] > floor).all(axis=1).mean() > 0.98, flavour
    assert np.abs(np.log(xf["s"] / xf["sbar"])[has_gluons, np.searchsorted(X, 0.3)]).mean() > 0.3


def test_each_option_makes_another_model_and_zero_freedom_does_not(here):
    changes = [{}, {"freedom": 0}, {"freedom": 0.3}, {"freedom": 0.6}, {"charm": True}]
    models = [{"name": f"m{i}", "form": "forms.py:Power"} | c for i, c in enumerate(changes)]
    plan = Chain(tiny_project(here, models=models, sampler={"live_points": 120})).plan
    plain, zero, *others = (model.key for model in plan.models)
    assert plain == zero
    assert len({plain, *others}) == 4
    assert [len(model.prior.free) for model in plan.models] == [3, 3, 73, 73, 6]
    assert plan.studied.name == "m4"
    check_files(plan)


def test_there_is_no_charm_to_fit_below_its_threshold():
    (model, *_) = Chain(default_config(theory={"q0": 1.3})).plan.models
    assert model.config.charm
    assert not [name for name in model.prior.free if "charm" in name]


def test_freedom_does_not_hide_a_users_broken_sum_rule(here):
    config = tiny_project(here, models=[{"form": "forms.py:Power", "freedom": 0.6}])
    config["sampler"]["live_points"] = 120
    (here / "forms.py").write_text(FORMS.replace("sum_rules = ()", "pass"))
    with pytest.raises(InputError, match="breaks the valence sum rule"):
        check_files(Chain(config).plan)


def flexible_bernstein(*priors):
    models = [
        {"name": f"m{i}", "form": "bernstein", "freedom": 0.6, "prior": prior}
        for i, prior in enumerate(priors)
    ]
    return Chain(default_config(models=models)).plan


def sum_rule_errors(form, prior):
    z = np.random.default_rng(0).standard_normal((100, len(prior.free)))
    xf = jax.jit(jax.vmap(lambda at: form.xf(X, prior(at))))(z)
    sums = np.array([X * sum(xf.values()), xf["u"] - xf["ubar"], xf["d"] - xf["dbar"]])
    return np.abs(trapezoid(sums * (1 - X), T).T - [1, 2, 1]).max(axis=1)


@pytest.mark.parametrize("heights", [{"normal": [0, 3]}, [-8, 8]])
def test_the_sum_rules_hold_when_prior_widens_the_factor(heights):
    usual, wide = flexible_bernstein({}, {"free_*": heights}).models
    assert np.quantile(sum_rule_errors(wide.form, wide.prior), 0.75) < 1e-3
    # The control: the usual nodes miss that limit.
    assert np.quantile(sum_rule_errors(usual.form, wide.prior), 0.75) > 1e-3


@pytest.mark.parametrize(
    ("prior", "message"),
    [
        ({"free_g_3": {"normal": [0, 1e6]}}, "prior of free_g_3.*over the limit of 7"),
        ({"free_uv_2": -30}, "prior of free_uv_2.*over the limit of 7"),
    ],
)
def test_a_factor_too_large_for_the_sum_rules_is_refused(prior, message):
    """A sound model of the same form comes first, and must not stand in for it."""
    with pytest.raises(InputError, match=message):
        check_files(flexible_bernstein({"free_*": {"normal": [0, 1.5]}}, prior))


@pytest.mark.parametrize(
    "prior", [{"?v_eta": [0, 1]}, pytest.param({"*_a?": [-2, 2]}, marks=pytest.mark.long)], ids=str
)
def test_priors_of_the_form_itself_that_defeat_the_nodes_are_refused(prior):
    """Again a sound model of the same form comes first."""
    models = [
        {"name": f"m{i}", "form": "msht20", "freedom": 0.6, "prior": each}
        for i, each in enumerate([{}, prior])
    ]
    plan = Chain(default_config(models=models)).plan
    assert np.quantile(sum_rule_errors(plan.models[1].form, plan.models[1].prior), 0.75) > 2e-3
    with pytest.raises(InputError, match="sum rule once it has freedom.*Lower its `freedom`"):
        check_files(plan)


def test_the_sum_rules_are_checked_once_for_each_prior_whatever_the_theory(monkeypatch):
    rungs = [(1.0, {}), (1.0, {"alpha_s": [0.11, 0.124]}), (1.1, {})]
    models = [
        {"name": f"m{i}", "form": "bernstein", "freedom": 0.6, "theory": theory}
        | {"prior": {"free_*": {"normal": [0, width]}}}
        for i, (width, theory) in enumerate(rungs)
    ]
    plan, checked = Chain(default_config(models=models)).plan, []
    monkeypatch.setattr(preflight, "check_form", lambda name, form, prior: checked.append(prior))
    monkeypatch.setattr(preflight, "check_finite", lambda *_: None)
    check_files(plan)
    assert checked == [plan.models[0].prior, plan.models[2].prior]


@pytest.mark.parametrize("value", [-0.1, 60, True, "wide"])
def test_a_size_that_makes_no_sense_is_refused(here, value):
    with pytest.raises(InputError, match=r"models\[0\].freedom"):
        Chain(tiny_project(here, models=[{"form": "herapdf", "freedom": value}]))
