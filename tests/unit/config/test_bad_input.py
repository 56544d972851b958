"""Whatever is wrong with a config, a form or a command, the user gets a message."""

import copy
import datetime
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from partonladder import cli
from partonladder.commands.startup import start
from partonladder.config import parse_config
from partonladder.errors import InputError
from partonladder.files import write_json
from partonladder.provenance import resources
from partonladder.provenance.plan import Plan
from partonladder.theory.checks import check_coupling
from partonladder.theory.settings import Settings
from toys import FORMS, default_config, tiny_project

ODD = [
    *(None, True, 0, -1, 2, 2.5, 1e-320, 1e308, 10**400, np.inf, np.nan),
    *("", " ", "a", "*[", "a\0", "\ud83d", "n" * 300, "/", "a.py:", b"\xff"),
    *([], [[]], [None], [0.1], [0.1, np.nan], [-1e308, 1e308], ["g", 1], [[0.1, 0.2], [0.3, 0.4]]),
    *({}, {1: 2}, {"a": None}, {"normal": 1}, {"g"}, datetime.date(2020, 1, 1)),
]
NORMAL = {"normal": [0, 1]}
MODELS = [
    {"form": "grid", "options": {"nodes": [0.1, 0.5], "flavours": ["g"]}, "truth": {"g_1": 1}},
    {"form": "neural", "options": {"hidden": 1}, "prior": {"w1": {"log_uniform": [1, 2]}}},
    {"form": "bernstein", "order": [1], "prior": {"g_*": {"truncated_normal": [1, 1, 0, 2]}}},
    {"form": "msht20", "options": {"order": 1}, "prior": {"uv_eta": [2, 4], "g_eta": 5}},
    {
        "form": "herapdf",
        "prior": {"uv_b": NORMAL, "dv_b": NORMAL},
        "correlations": [{"parameters": ["uv_b", "dv_b"], "matrix": [[1, 0.5], [0.5, 1]]}],
    },
]


def places(value, path=()):
    """The path to every value in a config."""
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[key], (*path, key))


def replaced(config, path, value):
    holder = {"root": copy.deepcopy(config)}
    *parents, last = ("root", *path)
    inner = holder
    for key in parents:
        inner = inner[key]
    inner[last] = value
    return holder["root"]


@settings(max_examples=300)
@given(st.data())
def test_a_config_is_planned_or_refused_with_a_message(data):
    model = data.draw(st.sampled_from(MODELS))
    changes = {"models": [model], "datasets": default_config()["datasets"][:1]}
    config = parse_config(default_config(**changes)).model_dump(mode="json")
    config["models"] = [config["models"][0] | model]
    everywhere = list(places(config))
    in_model = [path for path in everywhere if path[:1] == ("models",)]
    path = data.draw(st.sampled_from(everywhere) | st.sampled_from(in_model))
    try:
        plan = Plan(parse_config(replaced(config, path, data.draw(st.sampled_from(ODD)))))
    except InputError as error:
        message = str(error)
    else:
        message = plan.studied.name
        assert resources.megabytes(plan, plan.studied, 1) > 0
    assert message.strip()


def grid(**options):
    return {"models": [{"form": "grid", "options": options}]}


def prior(spec):
    return {"models": [{"form": "herapdf", "prior": {"uv_b": spec}}]}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (grid(nodes=np.linspace(0.01, 0.9, 5000).tolist()), "5000 nodes are over the limit of 300"),
        (grid(nodes=np.linspace(0.01, 0.9, 100).tolist()), "400 parameters are over the limit"),
        (grid(nodes=9), "nodes must be a list"),
        (grid(nodes=[0.1, np.nan]), "nodes must be a list"),
        (grid(flavours=["gluon"]), "unknown entry of flavours: 'gluon'"),
        (grid(nodes=datetime.date(2020, 1, 1)), r"options.nodes: YAML reads 2020-01-01 as a date"),
        (grid(nodes=[0.1, 0.2], NODES=[0.1, 0.3]), "'nodes' is given twice"),
        ({"models": [{"form": "neural", "options": {"hidden": True}}]}, "hidden must be between"),
        ({"models": [{"form": "msht20", "options": {"order": 2.5}}]}, "and whole; it is 2.5"),
        ({"models": [{"form": "linear", "options": {"file": 1}}]}, "file must be the path"),
        ({"models": [{"form": "linear", "options": {"file": "fk.h5"}}]}, "not a .npz file"),
        (prior([-1e308, 1e308]), "too wide"),
        (prior({"log_normal": [0, 1]}), "positive median"),
        (prior({"log_normal": [1, 100]}), "too wide"),
        (prior({"truncated_normal": [0, 0.01, 1, 2]}), "over 30 standard deviations"),
        (prior(10**400), "fixed takes a number"),
        ({"theory": {"alpha_s": 0.35}}, "0.35 at 91.2 GeV runs to more than 1"),
        ({"t0": {"form": "herapdf", "prior": {"uv_b": [-2, -1]}}}, "t0 is not finite"),
        ({"t0": {"lhapdf": "set"}}, "set_0000.dat is not an LHAPDF6 grid"),
        ({"bands": {"compare": "set"}}, "set_0000.dat is not an LHAPDF6 grid"),
    ],
    ids=range(20),
)
def test_a_mistake_is_named_before_any_job(here, caplog, changes, message):
    config = tiny_project(here, models=[{"form": "herapdf"}]) | changes
    Path("set").mkdir()
    Path("set/set_0000.dat").write_text("Not found")
    with pytest.raises(SystemExit):
        start(config, [], main=True, conda=False, results=Path("results"))
    assert re.search(message, caplog.text)


@pytest.mark.parametrize(
    "usual",
    [Settings(), Settings(q0=1, alpha_s=0.125), Settings(alpha_s=0.35, alpha_s_scale=2**0.5)],
)
def test_the_couplings_that_fits_use_pass_and_one_at_the_wrong_scale_does_not(usual):
    check_coupling(usual)
    with pytest.raises(InputError, match="alpha_s_scale"):
        check_coupling(Settings(usual.q0, usual.alpha_s, 1e5))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("class Power", "raise SystemExit(3)\nclass Power", "line 5: SystemExit: 3"),
        ("class Power", "import absent\nclass Power", "line 5: ModuleNotFoundError"),
        ("class Power", "import broken\nclass Power", "SyntaxError.*broken.py, line 1"),
        ("class Power", "\0class Power", "null bytes"),
        ("sum_rules = ()", "sum_rules = None", "`sum_rules` must be a tuple of names"),
        ("sum_rules = ()", "sum_rules = 'Momentum'", "breaks the momentum sum rule"),
        ("sum_rules = ()", "files = [1]", "`files` must be a tuple of names"),
        ("sum_rules = ()", "files = ('absent.npy')", "absent.npy does not exist"),
        ("sum_rules = ()", "prior = {1: [0, 1]}", "needs `prior`"),
        ("sum_rules = ()", "prior = property(lambda self: 1 / 0)", "line 7: ZeroDivisionError"),
        ("sum_rules = ()", "prior = {f'w{i}': [0, 1] for i in range(20000)}", "over the limit"),
        ("sum_rules = ()", "def __init__(self, n): pass", "missing 1 required"),
        ("def xf", "def fx", "NotImplementedError"),
        ("def xf(self, x, p)", "def xf(self, x)", "TypeError"),
        ("return quarks", "quarks", "must return a dict"),
        ("s=g / 20", "s=g * 1j", "must be an array of real numbers"),
        ("s=g / 20", "s=[g, g]", "must be an array of real numbers"),
        ("s=g / 20", "s='g'", "TypeError"),
    ],
)
def test_a_faulty_form_gets_a_message(here, caplog, old, new, message):
    config = tiny_project(here, models=[{"form": "forms.py:Power"}])
    Path("forms.py").write_text(FORMS.replace(old, new))
    Path("broken.py").write_text("def (")
    with pytest.raises(SystemExit):
        start(config, [], main=True, conda=False, results=Path("results"))
    assert re.search(message, caplog.text)


def test_an_option_may_have_an_array_as_its_default(here):
    config = tiny_project(here, models=[{"form": "forms.py:Power", "options": {"at": [1, 2]}}])
    init = "def __init__(self, at=jnp.ones(3)): pass"
    Path("forms.py").write_text(FORMS.replace("sum_rules = ()", init))
    assert Plan(parse_config(config)).models[0].recipe["form"]["options"] == {"at": [1, 2]}


@pytest.mark.parametrize("command", ["run", "status", "clean"])
@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("c.yaml", b"# nothing", "is empty"),
        ("c.yaml", b"- seed: 1", "does not hold keys"),
        ("c.yaml", "seed: 1".encode("utf-16"), "cannot be read"),
        ("c.yaml", b"seed: !!bool maybe", "cannot be read"),
        ("c.yaml", b"cuts: &a {q2_min: *a}", "contains itself"),
        ("c.json", b"[" * 100_000, "cannot be read"),
        ("c.json", b'{"seed": 1, "seed": 2}', "'seed' is given twice"),
    ],
    ids=range(7),
)
def test_a_broken_config_file_gets_a_message(here, capsys, command, name, content, message):
    Path(name).write_bytes(content)
    assert cli.main([command, "--configfile", name]) == 1
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["verify"], "results/manifest.json"),
        (["verify", "list.json"], "is not a manifest"),
        (["verify", "record.json"], "is not a manifest"),
        (["init", "list.json"], "Not a directory"),
        (["run", "-d", "list.json"], "Not a directory"),
        (["status", "--configfile", "."], "Is a directory"),
    ],
)
def test_a_wrong_argument_gets_a_message(here, capsys, words, message):
    Path("list.json").write_text("[1]")
    write_json(Path("record.json"), {"passed": True})
    assert cli.main(words) == 1
    assert message in capsys.readouterr().err
