"""How config files and `--config` are read, and how one changes another."""

import json
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from partonladder.config import parse_config
from partonladder.config.files import read_assignment, read_files
from partonladder.config.overlay import overlaid
from partonladder.config.text import check_yaml
from partonladder.errors import InputError
from toys import ROOT, command, default_config


def read(*texts, assignments=()):
    paths = [Path(f"{i}.yaml") for i in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.write_text(text)
    return parse_config(read_files([ROOT / "config/config.yaml", *paths], assignments))


@pytest.fixture(params=["file", "--config"])
def by_each_route(request, here):
    if request.param == "file":
        return lambda key, value: read(f"{key}: {value}")
    return lambda key, value: read(assignments=[f"{key}={value}"])


@pytest.mark.parametrize("typed", ["1000", "1_000", "1e3", "1.0e+3", "+1000", "0x3e8", "'01000'"])
def test_a_number_is_what_it_looks_like(by_each_route, typed):
    assert by_each_route("sampler", f"{{live_points: {typed}}}").sampler.live_points == 1000


@pytest.mark.parametrize("typed", ["0400", "-010", "1:30", "1:30.5"])
def test_a_number_with_two_meanings_is_refused(by_each_route, typed):
    with pytest.raises(InputError, match=f"line 1: {typed} has two meanings"):
        by_each_route("sampler", f"{{live_points: {typed}}}")


@pytest.mark.parametrize("name", ["0.110", "007", "0400", "1e3", "no", "true", "2020-01-01", "1_0"])
def test_a_name_stays_as_it_was_typed(here, name):
    models = f"[{{form: grid, name: {name}, family: {name}, theory: {name}}}]"
    config = read(f"theories: {{{name}: {{}}}}\nmodels: {models}\nfamilies: {{{name}: 2}}")
    (model,) = config.models
    assert {model.name, model.family, model.theory, *config.theories, *config.families} == {name}


def test_a_forms_options_get_the_types_that_they_look_like(by_each_route):
    options = "{a: 1e-3, b: false, c: 'no', name: 3, d: [1, 2.5], e: {1: null}}"
    (model,) = by_each_route("models", f"[{{form: 'f.py:F', options: {options}}}]").models
    assert model.options == {"a": 1e-3, "b": False, "c": "no", "name": 3, "d": [1, 2.5]} | {
        "e": {1: None}
    }
    with pytest.raises(InputError, match="no has two meanings.*Write true or false"):
        by_each_route("models", "[{form: 'f.py:F', options: {damped: no}}]")
    assert by_each_route("models", "[{form: grid, charm: on}]").models[0].charm is True


@pytest.mark.parametrize("path", sorted((ROOT / "config").glob("*.yaml")), ids=lambda p: p.name)
def test_a_shipped_config_means_the_same_to_snakemakes_parser(path):
    assert json.dumps(read_files([path])) == json.dumps(yaml.safe_load(path.read_text()))


NORMAL = {"normal": [1, 1]}
WALLS = {"uniform": [0.11, 0.12]}
TRUNCATED = {"truncated_normal": [0.118, 0.001, 0.11, 0.12]}


@pytest.mark.parametrize(
    ("key", "base", "change", "result"),
    [
        ("t0", {"lhapdf": "set"}, {"form": "none"}, None),
        ("t0", {"lhapdf": "set"}, {"form": "herapdf"}, None),
        ("t0", {"lhapdf": "set"}, {"prior": {"uv_b": 1}}, None),
        ("t0", {"form": "msht20", "order": 2}, {"lhapdf": "set"}, None),
        ("t0", {"form": "msht20", "order": 2, "prior": {"a": 1}}, {"form": "bernstein"}, None),
        ("t0", {"form": "grid", "charm": True}, {"form": "Grid"}, {"form": "Grid", "charm": True}),
        ("t0", {"prior": {"a": NORMAL}}, {"prior": {"a": WALLS}}, None),
        ("t0", {"prior": {"a1": 1, "b": 2}}, {"prior": {"a*": 3}}, {"prior": {"b": 2, "a*": 3}}),
        ("theory", {"alpha_s": WALLS}, {"alpha_s": TRUNCATED}, None),
        ("theory", {"higher_twist": {"nodes": [0.1]}}, {"higher_twist": {}}, None),
        ("theory", {"q0": 2}, {"order": "nlo"}, {"q0": 2, "order": "nlo"}),
        ("theory", {"q0": 2}, {}, {"q0": 2}),
        ("theories", {"a": {"alpha_s": WALLS}}, {"a": {"alpha_s": TRUNCATED}}, None),
        ("theories", {"a": {"order": "nlo"}}, {"a": {}}, None),
        ("theories", {"a": {}}, {"b": {}}, {"a": {}, "b": {}}),
        ("theories", {"a": {}}, {}, None),
    ],
)
def test_a_merge_keeps_nothing_that_undoes_the_change(key, base, change, result):
    assert overlaid({key: base, "seed": 2}, {key: change}) == {key: result or change, "seed": 2}


@pytest.mark.parametrize(
    ("t0", "message"),
    [
        ({"lhapdf": "set", "form": "none"}, "t0: give either `lhapdf` or `form`"),
        ({"form": "msht20", "order": 2, "options": {"order": 3}}, "`options.order` differ"),
    ],
)
def test_two_keys_that_contradict_each_other_are_refused(t0, message):
    with pytest.raises(InputError, match=message):
        parse_config(default_config(t0=t0))


def test_plain_snakemake_meets_the_same_config(here):
    (here / "config").mkdir()
    (here / "config/config.yaml").write_text("t0: {lhapdf: set}\nseed: 2")
    (here / "none.yaml").write_text("t0: {form: none}")
    start = (ROOT / "Snakefile").read_text().partition("include:")[0]
    (here / "Snakefile").write_text(start + 'print("met", config)\n')
    flags = ["--configfile", "none.yaml", "--config", "bands={q: [1e2]}", "--list-rules"]
    met = {"t0": {"form": "none"}, "seed": 2, "bands": {"q": [100.0]}}
    assert f"met {met}" in command(here, "snakemake", *flags)


def repeated(first, brackets):
    """Twelve levels of ten aliases each."""
    levels = [f"a{i + 1}: &a{i + 1} " + brackets % ", ".join([f"*a{i}"] * 10) for i in range(12)]
    return "{" + ", ".join([f"a0: &a0 {first}", *levels]) + "}"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (repeated("[]", "[%s]"), "limit of 100,000 values"),
        (repeated("{b: 1}", "{<<: [%s]}"), "limit of 100,000 values"),
        (f"[&a {'x' * 10_000}{', *a' * 300}]", "or 2 MB"),
        ("[" * 50, "limit of 30 levels"),
        ("{<<: {a: 1}, b: 1, b: 2}", "'b' is given twice"),
    ],
    ids=["lists", "merges", "text", "depth", "twice"],
)
def test_aliases_and_nesting_count_towards_the_limits(by_each_route, text, message):
    with pytest.raises(InputError, match=message):
        by_each_route("theories", text)


@given(st.recursive(st.integers(), lambda inner: st.lists(inner, max_size=3)), st.integers(1, 4))
def test_an_alias_counts_as_what_it_stands_for(part, copies):
    def count(value):
        return 1 + sum(map(count, value)) if isinstance(value, list) else 1

    text = yaml.safe_dump([part] * copies)
    check_yaml("text", text, count([part] * copies), 1)
    with pytest.raises(InputError, match="passes the limit"):
        check_yaml("text", text, count([part] * copies) - 1, 1)


def test_a_config_from_python_has_the_same_limit():
    nodes = [1]
    for _ in range(12):
        nodes = [nodes] * 10
    with pytest.raises(InputError, match="limit of 100,000 values"):
        parse_config(default_config(models=[{"form": "grid", "options": {"nodes": nodes}}]))


def test_models_are_counted_before_orders_and_theories_are_crossed():
    theories = {f"t{i}": {} for i in range(200)}
    models = [{"form": "msht20", "order": list(range(300))}] * 100
    with pytest.raises(InputError, match="models: counting each order.*limit of 200"):
        parse_config(default_config(theories=theories, models=models))
    assert len(parse_config(default_config(theories=theories, models=[{"form": "grid"}])).models)


def test_an_assignment_may_be_empty_or_in_quotes():
    assert read_assignment("cuts=") == {"cuts": None}
    assert read_assignment("seed='3'") == {"seed": 3}
