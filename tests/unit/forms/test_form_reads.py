"""What a user's form reads counts in its identity, whether or not it is declared."""

import os
import py_compile
import shutil
import sys
from importlib.metadata import version
from pathlib import Path

import h5py
import numpy as np
import pytest

from partonladder import cli
from partonladder.closure.certificate import Certificate
from partonladder.closure.gate import Gate
from partonladder.closure.two_stage import Outcome
from partonladder.commands import startup
from partonladder.commands.verify import prepare
from partonladder.config import parse_config
from partonladder.errors import InputError
from partonladder.files import write_json
from partonladder.provenance.layout import CERTIFICATE
from partonladder.provenance.plan import Plan
from partonladder.provenance.store import Store
from toys import partonladder, tiny_project

FORM = """
from pathlib import Path
import numpy as np
from partonladder.forms import Form, quarks
HERE = Path(__file__).resolve().parent
{at_import}

class Scaled(Form):
    prior = dict(a=[0.5, 1.5], b=[2, 4])
    sum_rules = ()

    def __init__(self, table="none"):
        {in_init}

    def xf(self, x, p):
        {in_xf}
        g = factor * p["a"] * (1 - x) ** p["b"]
        return quarks(g=g, uv=g, dv=g, ubar=g, dbar=g, s=g)
"""
READERS = {
    "factor.npy": "np.load('factor.npy')",
    "factor.txt": "float(open('factor.txt').read())",
    "forms/factor.txt": "float((HERE / 'factor.txt').read_text())",
    "forms/factor.csv": "__import__('pandas').read_csv(HERE / 'factor.csv').f[0]",
    "factor.h5": "__import__('h5py').File('factor.h5')['f'][()]",
    "forms/helper.py": "__import__('helper').F",
    "top.py": "__import__('top').F",
    "forms/package/inner.py": "__import__('package.inner').inner.F",
    "forms/plain/inner.py": "__import__('plain.inner').inner.F",
    "behind.txt": "__import__('reader').F",
}


def write_factor(name, value):
    path = Path(name)
    path.parent.mkdir(exist_ok=True)
    if path.suffix == ".npy":
        np.save(path, value)
    elif path.suffix == ".h5":
        with h5py.File(path, "w") as file:
            file["f"] = value
    else:
        path.write_text({".py": "F = ", ".csv": "f\n", ".txt": ""}[path.suffix] + f"{value}\n")


def write_form(path="forms/scaled.py", **parts):
    Path(path).parent.mkdir(exist_ok=True)
    parts = {"at_import": "factor = 1", "in_init": "pass", "in_xf": "pass"} | parts
    Path(path).write_text(FORM.format(**parts))


def gluon(model, points=1):
    return float(model.form.xf(np.zeros(points), {"a": 1.0, "b": 3.0})["g"][0])


@pytest.fixture
def config(here):
    """Two models of one form, since Python imports a module only once in a process."""
    model = {"form": "forms/scaled.py:Scaled"}
    models = [model | {"name": "one"}, model | {"name": "two", "prior": {"b": 3}}]
    settings = tiny_project(here, models=models)
    (here / "forms.py").unlink()
    for name in READERS:
        write_factor(name, 2.0)
    Path("forms/package/__init__.py").touch()
    Path("forms/reader.py").write_text("F = float(open('behind.txt').read())")
    return parse_config(settings)


@pytest.mark.filterwarnings("ignore::ResourceWarning")
@pytest.mark.parametrize("when", ["at_import", "in_init", "in_xf"])
@pytest.mark.parametrize("name", READERS)
def test_a_file_that_is_read_counts_and_no_other(config, name, when):
    prefix = "global factor; " * (when == "in_init")
    write_form(**{when: f"{prefix}factor = {READERS[name]}"})
    old = Plan(config)
    write_factor(name, 3.0)
    new = Plan(config)
    for before, after in zip(old.models, new.models, strict=True):
        assert (before.key != after.key, before.seed == after.seed) == (True, True)
        assert gluon(after) == 3
    carriers = {"forms/package/__init__.py", "forms/reader.py"}
    assert set(new.inputs.files) - carriers == {"data.csv", "fk.h5", "forms/scaled.py", name}


def test_a_helpers_comments_do_not_count_and_its_stale_bytecode_is_not_run(config):
    write_form(at_import="from helper import F as factor")
    helper, first = Path("forms/helper.py"), Plan(config).models[0]
    helper.write_text("F = 2.0  # a remark\n")
    assert Plan(config).models[0].key == first.key
    py_compile.compile(helper)
    stamp = helper.stat().st_mtime_ns
    helper.write_text("F = 4.0  # a remark\n")
    os.utime(helper, ns=(stamp, stamp))
    assert gluon(Plan(config).models[0]) == 4


def test_two_forms_may_each_have_a_helper_of_the_same_name(here):
    models = [{"name": name, "form": f"{name}/scaled.py:Scaled"} for name in "ab"]
    for folder, value in (("a", 2.0), ("b", 5.0)):
        write_form(f"{folder}/scaled.py", in_xf="from helper import F as factor")
        write_factor(f"{folder}/helper.py", value)
    search_path = list(sys.path)
    plan = Plan(parse_config(tiny_project(here, models=models)))
    assert [gluon(model) for model in plan.models] == [2, 5]
    assert ("helper" in sys.modules, sys.path) == (False, search_path)


def test_a_file_that_a_form_only_writes_does_not_count(config):
    write_form(in_xf="with open('calls.log', 'a') as log: log.write('.')")
    assert Plan(config).models[0].key == Plan(config).models[0].key


def test_another_librarys_version_counts_and_so_do_the_files_that_it_may_open(here):
    write_form(at_import="import pineappl; factor = 1; NAME = 'factor.txt'")
    for name in ("factor.txt", "factor.npy"):
        write_factor(name, 2.0)
    models = [{"form": "forms/scaled.py:Scaled", "options": {"table": "factor.npy"}}]
    plan = Plan(parse_config(tiny_project(here, models=models)))
    assert plan.models[0].recipe["form"]["version of pineappl"] == version("pineappl")
    assert {"factor.txt", "factor.npy"} <= set(plan.inputs.files)


def test_a_read_that_planning_did_not_see_is_refused_until_it_is_declared(config):
    rarely = "factor = np.load('factor.npy') if len(x) == 7 else 1"
    write_form(in_xf=rarely)
    with pytest.raises(InputError, match="reads factor.npy only at some x"):
        gluon(Plan(config).models[0], points=7)
    write_form(in_xf=rarely, in_init="self.files = 'factor.npy'")
    model = Plan(config).models[0]
    assert gluon(model, points=7) == 2
    write_factor("factor.npy", 3.0)
    with pytest.raises(InputError, match="factor.npy changed after the run started"):
        gluon(model, points=7)


def test_a_form_that_starts_a_program_must_declare_its_files(config):
    write_form(at_import="import os; factor = float(os.popen('cat factor.txt').read())")
    with pytest.raises(InputError, match="starts another program"):
        Plan(config)


@pytest.mark.parametrize(
    ("parts", "suspect"),
    [
        ({"at_import": "import os; factor = float(os.environ['SCALE'])"}, "SCALE"),
        ({"at_import": "from os import getenv; factor = float(getenv('SCALE', 1))"}, "SCALE"),
        ({"in_init": "import os; global factor; factor = 1 + ('SCALE' in os.environ)"}, "SCALE"),
        ({"in_init": "import os; self.smooth = b'SCALE' in os.environb"}, "SCALE"),
        ({"in_xf": "import os; factor = len(os.path.expandvars('$SCALE')) ** x"}, "SCALE"),
        ({"in_xf": "import ctypes; factor = bool(ctypes.CDLL(None).getenv(b'SCALE'))"}, "SCALE"),
        ({"in_xf": "from settings import factor"}, "SCALE"),
        ({"at_import": "factor = 1 + 1e-9 * np.random.default_rng().random()"}, "random numbers"),
        ({"at_import": "import time; factor = time.perf_counter()"}, "the clock"),
    ],
)
def test_numbers_that_no_key_holds_are_refused(config, monkeypatch, parts, suspect):
    monkeypatch.setenv("SCALE", "2")
    Path("forms/settings.py").write_text("import os; factor = float(os.getenv('SCALE', 1))")
    write_form(**parts)
    before = dict(os.environ)
    with pytest.raises(InputError, match=f"scaled.py:Scaled does not give the same .* {suspect}"):
        Plan(config).inputs.check_nothing_else_counts()
    assert dict(os.environ) == before


def test_a_run_checks_that_although_all_is_published(config, here, monkeypatch, caplog):
    write_form(at_import="import os; factor = float(os.getenv('SCALE', 1))")
    monkeypatch.setattr(startup, "is_published", lambda store: True)
    arguments = config.model_dump(mode="json"), [], True, False, here / "results"
    startup.start(*arguments)
    monkeypatch.setenv("SCALE", "2")
    with pytest.raises(SystemExit):
        startup.start(*arguments)
    assert "the environment variable SCALE" in caplog.text


@pytest.mark.parametrize(
    "in_xf",
    [
        "import os; factor = np.load(os.environ['TABLES'] + '/factor.npy')",
        "import os; factor = float(os.environ.setdefault('SCALE', '2'))",
        "factor = np.random.default_rng(0).integers(2, 3)",
        "import jax; a = jax.numpy.ones(()); factor = jax.pure_callback(lambda a: 2 * a, a, a)",
    ],
)
def test_a_variable_that_finds_a_file_or_changes_nothing_is_accepted(
    config, here, monkeypatch, in_xf
):
    monkeypatch.setenv("TABLES", str(here))
    monkeypatch.setenv("SCALE", "2")
    write_form(in_xf=in_xf)
    plan = Plan(config)
    plan.inputs.check_nothing_else_counts()
    assert gluon(plan.models[0]) == 2


@pytest.mark.parametrize("folder", ["forms", "../beside"])
def test_the_manifests_files_are_enough_for_a_rerun(here, monkeypatch, folder):
    models = [{"form": f"{folder}/scaled.py:Scaled"}]
    config = parse_config(tiny_project(here / "first/run", models=models))
    monkeypatch.chdir(here / "first/run")
    in_xf = f"factor = F * {READERS['forms/factor.txt']} * {READERS['factor.npy']}"
    write_form(f"{folder}/scaled.py", at_import="from helper import F", in_xf=in_xf)
    for name in (f"{folder}/helper.py", f"{folder}/factor.txt", "factor.npy"):
        write_factor(name, 2.0)
    plan = Plan(config)
    manifest = {"config": config.model_dump(mode="json"), "inputs": plan.inputs.files}
    write_json(Path("results/manifest.json"), manifest | {"versions": {}, "tables": {}})
    monkeypatch.chdir(prepare(Path("results/manifest.json"), here / "second"))
    shutil.rmtree(here / "first")
    again = Plan(config)
    assert (again.keys["publish"], gluon(again.models[0])) == (plan.keys["publish"], 8)


def test_status_loads_a_form_with_a_helper(config, capsys):
    write_form(at_import="from helper import F as factor")
    assert cli.main(["status"]) == 0
    assert "one: needs a certificate" in capsys.readouterr().out


def test_what_libraries_read_when_first_imported_does_not_count(config, here):
    """In a new process they are imported, and here they have been already."""
    import matplotlib  # noqa: F401

    Path("matplotlibrc").write_text("lines.linewidth: 2\n")
    write_form(in_xf="import matplotlib, warnings, scipy.interpolate; warnings.warn('mind')")
    with pytest.warns(UserWarning, match="mind"):
        plan = Plan(config)
    refusal = Outcome([Gate("a gate", 2, 0, None, 1, "Found under the same key.")])
    Certificate(False, 0, [refusal]).write(Store(plan).file(CERTIFICATE, plan.models[0]))
    assert "Found under the same key." in partonladder(here, "status")
