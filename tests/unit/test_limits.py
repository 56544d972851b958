"""docs/limits.md states the limits that the code has."""

import ast
import re
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

from partonladder.config import Config, parse_config
from partonladder.data.load import check_data_files
from partonladder.errors import InputError
from partonladder.forms.catalogue import load_form
from partonladder.provenance.plan import Plan
from toys import ROOT, default_config

PACKAGE = ROOT / "workflow/partonladder"
ROWS = re.findall(r"^\| (.+?) \| (.+) \|$", (ROOT / "docs/limits.md").read_text(), re.MULTILINE)
BOUNDS = ("ge", "le", "minimum", "maximum", "maxItems", "maxProperties")
# Each limit in the code, and the words that start its row.
CONSTANTS = {
    "config.files.LARGEST_FILE_MB": "a config file",
    "config.values.MOST_VALUES": "a config file",
    "config.text.DEEPEST": "nesting",
    "config.models.MOST_MODELS": "models",
    "forms.priors.MOST_PARAMETERS": "parameters",
    "forms.catalogue.LARGEST_SOURCE_MB": "a form's source",
    "forms.linear.LARGEST_FILE_MB": "a form's source",
    "forms.freedom.GREATEST_HEIGHT": "the typical height",
    "data.dataset.MOST_POINTS": "points",
    "data.spreadsheet.LARGEST_FILE_MB": "your table",
    "data.hepdata.yaml_file.LARGEST_FILE_MB": "a file of HEPData",
    "data.hepdata.yaml_file.MOST_VALUES": "a file of HEPData",
    "data.cells.MOST_LINES": "the layout",
    "data.cells.LONGEST_LINE": "the layout",
    "data.cells.LINES_BEFORE_ROWS": "the layout",
    "data.cells.MOST_COLUMNS": "columns",
    "data.cells.MOST_CELLS": "columns",
    "data.cells.LARGEST_NUMBER": "a number",
    "data.matrix.MOST_BYTES_PER_ENTRY": "a matrix",
    "theory.c_factors.LARGEST_FILE_MB": "a C-factor",
    "theory.providers.tables.hdf5_file.LARGEST_ARRAY": "an array",
    "theory.lhapdf_set.MOST_MEMBERS": "an LHAPDF set",
    "theory.lhapdf_set.LARGEST_SET_GB": "an LHAPDF set",
    "theory.lhapdf.LARGEST_MEMBER_MB": "one member",
    "theory.lhapdf.LONGEST_METADATA": "one member",
    "provenance.inputs.LARGEST_INPUT_GB": "any other file",
    "commands.fetch.MOST_INDEX_BYTES": "what `fetch`",
    "commands.download.MOST_BYTES": "what `fetch`",
    "commands.download.MOST_MEMBERS": "what `fetch`",
    "commands.download.MOST_UNPACKED_BYTES": "what `fetch`",
    "posterior.evolved.MOST_POINTS": "one call",
    "posterior.evolved.Q_MAX": "one call",
}
# These end a search or judge a result, and are no limits on the size of an input.
NOT_SIZES = {"MOST_ATTEMPTS", "MOST_EXHAUSTIVE", "LARGEST_ERROR", "LARGEST_UNCERTAINTY"}


def numbers_in(text):
    """A size counts in its unit, and in bytes too."""
    found = re.findall(r"(\d[\d,]*\.?\d*(?:e-?\d+)?)(?: ([MG]B))?", text)
    scales = {"": 1, "MB": 1e6, "GB": 1e9}
    return {float(n.replace(",", "")) * by for n, unit in found for by in (1, scales[unit])}


def bounds_of(schema, definitions, key=""):
    """Each key's bounds, other than the 0 below a size."""
    if "$ref" in schema:
        schema = definitions[schema["$ref"].rpartition("/")[2]]
    if "prefixItems" not in schema:
        yield from ((key, schema[word]) for word in BOUNDS if schema.get(word))
    for inner in (*schema.get("anyOf", ()), *filter(None, [schema.get("items")])):
        yield from bounds_of(inner, definitions, key)
    for name, inner in schema.get("properties", {}).items():
        # These take the keys of `datasets` and of `models`.
        if key not in ("studies.forecast", "t0"):
            yield from bounds_of(inner, definitions, f"{key}.{name}".lstrip("."))


def test_every_bound_of_a_key_is_stated():
    schema = Config.model_json_schema()
    bounds = set(bounds_of(schema, schema["$defs"]))
    assert ("sampler.live_points", 20_000) in bounds
    stated = {
        (key, number)
        for keys, most in ROWS
        for key in re.findall("`(.+?)`", keys)
        for number in numbers_in(most)
    }
    assert bounds - stated == set()
    own_validators = {"sampler.steps", "theory.alpha_s", "theory.tolerance"}
    assert {key for key, _ in stated if "." in key} <= {key for key, _ in bounds} | own_validators


def test_every_limit_that_a_refusal_names_is_listed():
    named = set()
    for path in PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Raise):
                named |= set(re.findall(r"\{((?:MOST|LARGEST|LONGEST)_\w+)", ast.unparse(node)))
    assert len(named) > 8
    assert named - {constant.rpartition(".")[2] for constant in CONSTANTS} <= NOT_SIZES


@pytest.mark.parametrize(("constant", "words"), CONSTANTS.items(), ids=CONSTANTS)
def test_a_limit_has_the_stated_value(constant, words):
    module, _, name = constant.rpartition(".")
    (most,) = (most for what, most in ROWS if what.startswith(words))
    assert getattr(import_module(f"partonladder.{module}"), name) in numbers_in(most)


def test_a_forms_files_have_limits(here, monkeypatch):
    with Path("form.py").open("wb") as file:
        file.truncate(6_000_000)
    with pytest.raises(InputError, match="form.py is larger than the limit of 5 MB"):
        load_form("form.py:Mine")
    monkeypatch.setattr("partonladder.forms.linear.LARGEST_FILE_MB", 1)
    np.savez_compressed("basis.npz", xf=np.zeros(200_000))
    with pytest.raises(InputError, match="basis.npz unpacks to more than the limit"):
        load_form("linear", {"file": "basis.npz"})


def test_the_points_of_all_tables_are_counted_before_any_job(here, monkeypatch):
    monkeypatch.setattr("partonladder.data.load.MOST_POINTS", 1)
    for q2 in (10, 20):
        Path(f"{q2}.csv").write_text(f"x,q2,value,stat\n0.1,{q2},0.4,0.01")
    tables = [{"table": f"{q2}.csv", "observable": "f2_proton"} for q2 in (10, 20)]
    with pytest.raises(InputError, match="up to 20.csv hold 2 points; the limit is 1"):
        check_data_files(parse_config(default_config(datasets=tables)))


def test_a_huge_file_is_refused_before_it_is_hashed(here, monkeypatch):
    monkeypatch.setattr("partonladder.provenance.inputs.LARGEST_INPUT_GB", 1e-6)
    np.save("huge.npy", np.eye(20))
    with pytest.raises(InputError, match="huge.npy is larger than the limit of 1e-06 GB"):
        Plan(parse_config(default_config(theory={"covariance": "huge.npy"})))
