import pytest

from partonladder.commands.startup import read_config, start
from partonladder.config import parse_config
from partonladder.errors import InputError
from partonladder.provenance import resources
from partonladder.provenance.changes import differences
from partonladder.provenance.code import installed_versions
from partonladder.provenance.plan import Plan
from partonladder.provenance.store import Store
from partonladder.studies.planned import read_planned
from toys import ROOT, default_config, reference, tiny_project


def plan(**changes):
    return Plan(parse_config(default_config(**changes)))


def msht20(**entry):
    return {"models": [{"form": "msht20", **entry}]}


@pytest.mark.parametrize("path", sorted((ROOT / "config").glob("*.yaml")), ids=lambda p: p.name)
def test_each_shipped_config_plans(path, here):
    if path.name == "global-lhc.yaml":  # its tables are not part of the project
        with pytest.raises(InputError, match="partonladder fetch"):
            Plan(read_config([path]))
        (here / "tables").symlink_to(reference("tables"))
    planned = Plan(read_config([path]))
    assert read_planned(planned.config) == []  # as every run does before its first job
    models = planned.models
    assert len(models) >= 2
    averaged = [model.config for model in models if model.config.weight]
    if path.name not in ("quick.yaml", "theory.yaml"):  # these say that their bands are too narrow
        assert all(model.freedom for model in averaged)
        assert len({model.form for model in averaged}) >= 3


def test_flexible_stands_for_three_models_under_each_theory():
    theories = {"standard": {}, "low": {"alpha_s": 0.114}}
    names = [model.name for model in plan(models=["Flexible"], theories=theories).models]
    assert (len(names), names[:2]) == (6, ["gaussian_process_standard", "gaussian_process_low"])


def test_only_averaged_models_with_one_fixed_coupling_are_refitted_at_others():
    varied = plan().at_other_alpha_s
    assert list(varied) == ["gaussian_process", "herapdf_free", "abmp_free"]
    assert [each.config.theory.alpha_s for each in varied["abmp_free"].values()] == [0.117, 0.119]
    for changes in (
        {"lhapdf": {"alpha_s_step": 0}},
        {"lhapdf": {"replicas": 0}},
        {"theory": {"alpha_s": [0.11, 0.12]}},
        {"theories": {"standard": {}, "low": {"alpha_s": 0.114}}},
    ):
        assert plan(**changes).at_other_alpha_s == {}


def test_a_twin_with_no_weight_stands_for_the_averaged_model_in_its_refits():
    twins = plan(models=[{"name": "idle", "form": "herapdf", "weight": 0}, {"form": "herapdf"}])
    idle, averaged = twins.models
    assert idle.key == averaged.key
    assert list(twins.refit_theories(idle)) == [0.117, 0.119]


def test_a_list_of_orders_gives_one_model_each():
    counts = {model.name: len(model.prior.free) for model in plan().models}
    assert counts == {
        "gaussian_process": 85,
        "herapdf_free": 85,
        "abmp_free": 98,
        "les_houches": 13,
        "herapdf": 14,
        "grid": 36,
        "msht20": 52,
        "msht20_order2": 30,
        "msht20_order4": 42,
    }


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"sede": 2}, "unknown key 'sede'. Did you mean 'seed'"),
        (
            {"sampler": {"livepoints": 9}},
            "sampler: unknown key 'livepoints'.*Valid choices: kernel",
        ),
        ({"sampler": {"steps": 0}}, "sampler.steps: must be auto, or a whole number"),
        (
            {"sampler": {"live_points": 60}},
            "model gaussian_process: sampler.live_points must exceed",
        ),
        ({"sampler": {"kernel": "hmc"}}, "'reflective', 'rslice'"),
        ({"seed": True}, "seed: a number is needed"),
        ({"closure": {"realisations": 1}}, "closure.realisations.*greater than or equal to 3"),
        ({"models": []}, "models.*at least 1"),
        ({"models": {"a": 1}}, "models.*valid list"),
        ({"models": [{"form": "msht"}]}, "unknown form 'msht'. Did you mean 'msht20'"),
        ({"models": [{"form": "grid"}] * 2}, "duplicate model name 'grid'"),
        ({"models": [{"form": "grid", "order": 2}]}, "unknown option of grid: 'order'"),
        (msht20(name="average"), "kept for the evidence-weighted mixture"),
        (msht20(order=99), "order must be between"),
        (
            msht20(prior={"uv_detla": [0, 1]}),
            "model msht20: unknown parameter 'uv_detla'. Did you mean 'uv_delta'",
        ),
        (
            msht20(prior={"uv_delta": [1, 0.3]}),
            r"prior of uv_delta: the bounds \[1, 0.3\] are reversed",
        ),
        (msht20(prior={"uv_delta": [1, 2, 3]}), r"uniform takes \[low, high\]"),
        (msht20(prior={"uv_delta": {"normal": [1, 0]}}), "must be positive"),
        (msht20(prior={"uv_delta": {"gauss": [1, 1]}}), "unknown kind of prior"),
        (msht20(prior={"*": 1}), "every parameter is fixed"),
        (msht20(prior={"uv_*": 1, "*_eta": 3}), "patterns .* disagree"),
        (msht20(truth={"uv_delta": 5}), "not inside its prior"),
        ({"families": {"a": 1}}, "unknown family 'a'"),
        ({"datasets": [{"nnpdf": "SLAC_P"}]}, "unknown dataset 'SLAC_P'.*SLAC_NC_NOTFIXED_P_EM-F2"),
        ({"datasets": [{"nnpdf": "SLAC_NC_NOTFIXED_P_EM-F2"}]}, "F2: legacy, legacy_dw"),
        (
            {"datasets": [{"nnpdf": "EMC_NC_250GEV_EM-F2C", "variant": "rzero"}]},
            "lacks: give `fk`",
        ),
        ({"datasets": [{"table": "no.csv", "observable": "f2_proton"}]}, "no.csv does not exist"),
        ({"datasets": [{"table": "no.csv"}]}, "a table needs `fk`, `grid`, or an `observable`"),
        ({"datasets": default_config()["datasets"] * 2}, "duplicate dataset"),
    ],
)
def test_a_mistake_is_named(changes, message):
    with pytest.raises(InputError, match=message):
        plan(**changes)


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        (msht20(prior={"uv_eta": [2, 5]}), "prior of uv_eta changed"),
        (msht20(prior={"uv_eta": 3}), "prior of uv_eta changed"),
        (
            msht20(prior={"sea_delta": [-0.3, 0.2], "gminus_delta": [-0.3, 0.1]}),
            "prior of sea_delta changed",
        ),
        (msht20(order=5), "prior of uv_a6 removed"),
        ({"cuts": {"q2_min": 5}}, "cuts q2_min 3.49 → 5.0"),
        ({"datasets": default_config()["datasets"][1:]}, "datasets changed"),
        ({"theory": {"alpha_s": 0.119}}, "theory alpha_s 0.118 → 0.119"),
        ({"t0": {"form": "none"}}, "t0 changed"),
        ({"seed": 2}, "seed 1 → 2"),
        ({"sampler": {"live_points": 500}}, "sampler live_points 400 → 500"),
        ({"closure": {"absurd": 2}}, "closure absurd changed"),
        ({"positivity": {"flavours": ["g"]}}, "positivity changed"),
    ],
)
def test_these_changes_need_a_new_certificate_and_say_why(changes, reason):
    (old,), (new,) = plan(**msht20()).models, plan(**msht20() | changes).models
    assert old.key != new.key
    assert reason in differences(old.recipe, new.recipe)


@pytest.mark.parametrize(
    "changes",
    [
        msht20(name="other", weight=3, family="f"),
        msht20(order=6),
        msht20(prior={"rho_eta": [-0.0, "3e0"], "uv_a*": {"normal": [0, 0.17]}}),
        {"models": [{"form": "grid"}, {"form": "msht20"}]},
        {"datasets": [d | {"name": d["nnpdf"].lower()} for d in default_config()["datasets"]]},
        {"sampler": {"checkpoint_seconds": 5, "live_points": 400.0}},
        {"bands": {"q": 100}, "lhapdf": {"replicas": 5}, "health": {"runs": 3}, "cuts": None},
    ],
)
def test_these_changes_do_not(changes):
    assert (
        plan(**msht20()).models[0].certificate == plan(**msht20() | changes).models[-1].certificate
    )


def test_a_new_library_version_needs_a_new_certificate():
    old = plan().models[0]
    new = Plan(plan().config, installed_versions() | {"dynesty": "99"}).models[0]
    assert (old.key != new.key, old.seed == new.seed) == (True, True)
    assert differences(old.recipe, new.recipe) == [
        f"numerical version of dynesty {installed_versions()['dynesty']} → 99"
    ]


def test_a_job_whose_input_changed_while_it_waited_is_refused(here):
    config = parse_config(tiny_project(here))
    queued = Plan(config).models[0].key
    (here / "data.csv").write_text((here / "data.csv").read_text().replace(",40,", ",41,"))
    with pytest.raises(InputError, match="changed after the run started"):
        Store(Plan(config)).refuse_other_keys(f"tune.free.{queued}.json")


def test_resources_grow_with_the_problem_and_on_retry():
    small, large = (plan(sampler={"live_points": n}) for n in (400, 4000))
    for estimate, fits in ((resources.minutes, [15]), (resources.megabytes, [])):
        first, second, bigger = (
            estimate(p, p.studied, *fits, attempt)
            for p, attempt in ((small, 1), (small, 2), (large, 1))
        )
        assert second == pytest.approx(2 * first, abs=1)
        assert bigger > first


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seed: 2\ncuts: {}\nseed: 3", "line 3: the key 'seed' is given twice"),
        ("models:\n- form: grid\n  prior: {}\n  prior: {}", "line 4: the key 'prior' is given"),
        ("models: [{form: msht20, prior: {*_a1: 0}}]", "line 1: .*Put quotes around a pattern"),
        ("cuts:\n\tq2_min: 4", "line 2"),
    ],
)
def test_a_mistake_in_a_config_file_is_named_by_line(here, text, message):
    (here / "mine.yaml").write_text(text)
    with pytest.raises(InputError, match=f"mine.yaml, {message}"):
        read_config([here / "mine.yaml"])


def test_overriding_a_merged_key_is_no_repeat(here):
    (here / "mine.yaml").write_text("models: [&a {form: grid, name: a}, {<<: *a, name: b}]")
    assert [model.name for model in read_config([here / "mine.yaml"]).models] == ["a", "b"]


def test_a_suggestion_ignores_letter_case():
    with pytest.raises(InputError, match="Did you mean 'uv_b'"):
        plan(models=[{"form": "herapdf", "prior": {"uv_B": [0.3, 1]}}])


def test_a_prior_where_a_shipped_form_diverges_is_refused_before_any_job(here, caplog):
    def config(low, high):
        return default_config(models=[{"form": "herapdf", "prior": {"uv_b": [low, high]}}])

    assert start(config(-2, 0.1), [], True, False, here / "results")
    with pytest.raises(SystemExit):
        start(config(-2, -1), [], True, False, here / "results")
    assert "model herapdf is not finite" in caplog.text


def spelt(respell):
    """A config in which each built-in name is respelt, and each name of the user's is pasted."""
    pasted = (lambda name: name) if respell is str else lambda name: name.replace(" ", "\u00a0")
    nmc = {"nnpdf": respell("NMC_NC_NOTFIXED_D_EM-F2-HEPDATA"), "name": pasted("NMC d")}
    slac = {"nnpdf": respell("SLAC_NC_NOTFIXED_P_EM-F2"), "variant": respell("legacy_dw")}
    table = {"table": "data.csv", "observable": respell("f2_proton")}
    changes = {pasted("uv_eta "): {respell("normal"): [3, 0.5]}}
    return {
        "datasets": [nmc, slac, table | {"fk": "fk.h5", "fk_combine": respell("add")}],
        "models": [
            {"form": respell("msht20"), "order": [1], "prior": changes, "family": pasted("a b")},
            {"form": respell("grid"), "options": {respell("flavours"): [respell("uv")]}},
            {"form": pasted("forms.py:Power "), "name": pasted("My fit")},
        ],
        "families": {"a b": 2},
        "studies": {"model": "My fit"},
        "t0": {"form": respell("les_houches")},
        "positivity": {"flavours": [respell("g")], "structure_functions": [respell("fl_proton")]},
        "sampler": {
            "kernel": respell("rwalk"),
            "steps": respell("auto"),
            "compiler": respell("xla"),
        },
    }


@pytest.mark.parametrize("respell", [str.swapcase, str.title, "\u200b{}\u00a0".format])
def test_another_spelling_gives_the_same_config_keys_and_seeds(here, respell):
    tiny_project(here)
    clean, other = (Plan(parse_config(spelt(way))) for way in (str, respell))
    assert [model.name for model in other.models] == ["msht20_order1", "grid", "My fit"]
    assert other.config == clean.config
    assert other.keys["publish"] == clean.keys["publish"]
    assert [model.seed for model in other.models] == [model.seed for model in clean.models]
