"""The code in each stage's key: its package, the scripts named after it, and its libraries.

A result's key holds that of its own stage, and the keys of its inputs.
"""

import re
import sys
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path

from ..files import digest, file_digest, remembered
from ..forms import catalogue
from .layout import bundle

PACKAGE = Path(__file__).parent.parent
SCRIPTS = bundle() / "workflow/scripts"

# The packages that compute, in the workflow's order, with the libraries that they bring in.
STAGES = {
    "data": ["nnpdf_data", "numpy", "scipy"],
    "theory": ["hoppet", "leprohq", "pineappl"],
    "forms": ["jax", "jaxlib"],
    "likelihood": ["llvmlite"],
    "inference": ["dynesty"],
    "closure": [],
    "fit": [],
    "posterior": [],
    "ranking": [],
    "coverage": [],
    "results": ["pandas"],
    "export": [],
    "report": ["jinja2", "matplotlib", "fonttools", "pillow"],
    "studies": [],
}
LIBRARIES = [name for libraries in STAGES.values() for name in libraries]


def files_of(stage: str) -> list[Path]:
    """A shipped form is not among them: it is in the keys of its own models."""
    of_forms = set(map(catalogue.source_of, catalogue.FORMS))
    sources = (PACKAGE / stage).rglob("*")
    own = [path for path in sources if path.suffix in (".py", ".html") and path not in of_forms]
    scripts = list(SCRIPTS.glob(f"{stage}_*.py"))
    if stage == "data":  # the first stage's key is in all the others, so it holds what they share
        own += [PACKAGE / "names.py", PACKAGE / "xla_options.py"]
        scripts += SCRIPTS.glob("*job.py")
    # Sorted apart: a wheel has its scripts elsewhere, but must give a checkout's keys.
    return sorted(own) + sorted(scripts)


@cache
def _source_digest(stage: str) -> str:
    """Parsing would cost every job half a second, so it is remembered by the files' bytes."""
    sources = [(path.suffix, path.read_bytes()) for path in files_of(stage)]

    def parsed() -> bytes:
        parts = [catalogue.source_digest(s) if kind == ".py" else digest(s) for kind, s in sources]
        return digest(parts).encode()

    method = [sys.version, file_digest(Path(__file__)), file_digest(Path(catalogue.__file__))]
    content = digest([method, [(kind, digest(source)) for kind, source in sources]])
    return remembered(PACKAGE / "__pycache__" / f"{stage}-{content}.digest", parsed).decode()


def code(stages: Sequence[str], versions: Mapping[str, str]) -> dict[str, str]:
    """These stages' part of a key."""
    libraries = {f"version of {name}": versions[name] for stage in stages for name in STAGES[stage]}
    return {"code": digest([_source_digest(stage) for stage in stages]), **libraries}


@cache
def installed_versions() -> dict[str, str]:
    """Those of this Python."""
    return {name: version(name) for name in LIBRARIES}


def conda_versions() -> dict[str, str]:
    """Those that jobs have under `--sdm conda`, whatever the Python that schedules them has."""
    pins = re.findall(r"(\S+)==(\S+)", (bundle() / "envs/partonladder.yaml").read_text())
    pinned = {name.lower(): number for name, number in pins}
    return {name: pinned[name] for name in LIBRARIES}
