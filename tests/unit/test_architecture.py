import ast
import re
from importlib.util import resolve_name

import pytest

from toys import ROOT

PACKAGE = ROOT / "workflow/partonladder"
ORDER = [
    "__version__",
    "errors",
    "names",
    "xla_options",
    "migrations",
    "files",
    "records",
    "config",
    "data",
    "theory",
    "forms",
    "likelihood",
    "inference",
    "closure",
    "fit",
    "posterior",
    "ranking",
    "coverage",
    "results",
    "export",
    "report",
    "preview",
    "studies",
    "provenance",
    "api",
    "figures",
    "commands",
    "cli",
    "__main__",
]


@pytest.mark.parametrize("layer", ORDER[1:])
def test_each_package_imports_only_from_those_before_it(layer):
    paths = [*PACKAGE.glob(f"{layer}.py"), *PACKAGE.glob(f"{layer}/**/*.py")]
    assert paths
    for path in paths:
        package = ".".join(path.relative_to(PACKAGE.parent).parent.parts)
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                base = (
                    resolve_name("." * node.level + (node.module or ""), package) + "."
                    if isinstance(node, ast.ImportFrom)
                    else ""
                )
                for top, below, *_ in (f"{base}{alias.name}.".split(".") for alias in node.names):
                    assert top != "snakemake" or layer == "commands", path
                    assert top != "partonladder" or ORDER.index(below) <= ORDER.index(layer), path


def test_the_conda_environment_has_the_pinned_versions():
    pinned = set((ROOT / "envs/requirements.txt").read_text().split())
    conda = re.findall(r"\S+==\S+", (ROOT / "envs/partonladder.yaml").read_text())
    assert len(conda) > 10
    assert {pin.lower().replace("_", "-") for pin in conda} <= pinned
