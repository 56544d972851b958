"""Every source file that can affect a result is in its key, and the wording of errors is not."""

import ast

import pytest

from partonladder.forms.catalogue import FORMS, code_digest, source_of
from partonladder.provenance import code
from toys import ROOT

# These compute no number: they find, check, store or show those of the stages.
NO_EFFECT = {"config", "commands", "preview", "provenance", "bundle"}
NO_EFFECT |= {"__init__", "__main__", "errors", "files", "records", "api", "cli", "figures"}
NO_EFFECT |= {"migrations"}


def test_every_file_is_in_a_key_or_known_to_affect_nothing():
    keyed = {path for stage in code.STAGES for path in code.files_of(stage)}
    assert set(code.SCRIPTS.glob("*.py")) <= keyed
    sources = {*code.PACKAGE.rglob("*.py"), *code.PACKAGE.rglob("*.html")}
    others = sources - keyed - set(map(source_of, FORMS))  # a form is in its own models' keys
    assert {p.relative_to(code.PACKAGE).parts[0].removesuffix(".py") for p in others} <= NO_EFFECT


@pytest.mark.parametrize("stage", code.STAGES)
def test_a_script_uses_no_stage_after_its_own(stage):
    """test_architecture.py shows the same of the packages."""
    stages = list(code.STAGES)
    for script in code.SCRIPTS.glob(f"{stage}_*.py"):
        nodes = ast.walk(ast.parse(script.read_text()))
        used = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
        packages = {name.split(".")[1] for name in used if name.startswith("partonladder.")}
        assert not packages & set(stages[stages.index(stage) + 1 :]), script.name


@pytest.mark.parametrize(
    ("old", "new", "same"),
    [
        ("too small", "not positive", True),
        ("halving", "dividing", True),
        ("ValueError", "KeyError", False),
        ("x < 0", "x < 1", False),
        ("x / 2", "x / 3", False),
    ],
)
def test_only_what_a_file_computes_identifies_it(here, old, new, same):
    text = 'if x < 0:\n    raise ValueError(f"{x} is too small")\nlog.info("halving")\ny = x / 2\n'
    (here / "a.py").write_text(text)
    (here / "b.py").write_text(text.replace(old, new))
    assert (code_digest(here / "a.py") == code_digest(here / "b.py")) == same


def test_under_conda_the_keys_hold_the_environments_versions(monkeypatch):
    pinned = code.conda_versions()
    assert list(pinned) == list(code.installed_versions())
    assert f"numpy=={pinned['numpy']}" in (ROOT / "envs/partonladder.yaml").read_text()
