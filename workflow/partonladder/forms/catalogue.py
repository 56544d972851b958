"""Find a form by its name or by path/to/file.py:Name, and identify its code."""

import ast
import inspect
import sys
import traceback
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from ..errors import InputError, unknown
from ..files import digest, file_digest
from .bernstein import Bernstein
from .form import Form
from .grid import Grid
from .herapdf import Herapdf
from .les_houches import LesHouches
from .linear import Linear
from .msht20 import Msht20
from .neural import Neural

FORMS: dict[str, type[Form]] = {
    "les_houches": LesHouches,
    "herapdf": Herapdf,
    "grid": Grid,
    "msht20": Msht20,
    "bernstein": Bernstein,
    "neural": Neural,
    "linear": Linear,
}


def code_digest(path: Path) -> str:
    """Identifies a Python file by what it does: comments, docstrings and layout do not count."""
    return _code_digest(path.read_bytes())


@cache
def _code_digest(source: bytes) -> str:
    def canonical(node: Any) -> Any:
        if isinstance(node, list):
            statements = (
                n
                for n in node
                if not (isinstance(n, ast.Expr) and isinstance(n.value, ast.Constant))
            )
            return [canonical(n) for n in statements]
        if not isinstance(node, ast.AST):
            return repr(node)
        # Empty fields are left out, since each Python version adds some.
        parts = {k: canonical(v) for k, v in ast.iter_fields(node) if v is not None and v != []}
        return [type(node).__name__, parts]

    return digest(canonical(ast.parse(source)))


def blame(error: Exception, path: Path) -> str:
    """An error in a user's file, in one line with its line number."""
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)]
    line = f", line {frames[-1].lineno}" if frames else ""
    first = str(error).strip().partition("\n")[0]
    return f"{path}{line}: {type(error).__name__}: {first}"


def source_of(name: str) -> Path:
    """The file that defines a form."""
    return Path(inspect.getfile(FORMS[name]) if name in FORMS else name.rpartition(":")[0])


def _from_file(name: str) -> type[Form]:
    path, wanted = source_of(name), name.rpartition(":")[2]
    if not path.is_file():
        raise InputError(f"the form's file {path} does not exist")
    module = ModuleType(f"partonladder_form_{file_digest(path)}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module  # dataclasses look their module up
    try:
        # Compiled afresh: Python's bytecode cache would miss an edit that keeps size and time.
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except Exception as error:
        raise InputError(blame(error, path)) from error
    classes = {k: v for k, v in vars(module).items() if isinstance(v, type) and issubclass(v, Form)}
    classes.pop("Form", None)
    if wanted not in classes:
        raise unknown(f"subclass of Form in {path}:", wanted, classes)
    return classes[wanted]


def load_form(name: str, options: Mapping[str, Any] | None = None) -> Form:
    """Construct a form with these options."""
    if name not in FORMS and ".py:" not in name:
        raise unknown("form", name, [*FORMS, "path/to/file.py:Name"])
    cls = FORMS.get(name) or _from_file(name)
    accepted = inspect.signature(cls).parameters
    for option in options or {}:
        if option not in accepted:
            raise unknown(f"option of {name}:", option, accepted)
    try:
        form = cls(**options or {})
    except Exception as error:
        where = f"form {name}: {error}" if name in FORMS else blame(error, source_of(name))
        raise InputError(where) from error
    if not isinstance(getattr(form, "prior", None), Mapping):
        raise InputError(
            f"form {name} needs `prior`: a dict from each parameter's name to its prior"
        )
    return form


def fingerprint(name: str, options: Mapping[str, Any], form: Form) -> dict[str, Any]:
    """What identifies a form: its code, its options and the files that it reads, but no path."""
    files = {str(Path(file)): file_digest(Path(file)) for file in form.files}
    defaults = {k: p.default for k, p in inspect.signature(type(form)).parameters.items()}
    chosen = {k: v for k, v in options.items() if v != defaults[k]}
    # A user's form may build on one of ours.
    inherited = [code_digest(source_of(key)) for key, cls in FORMS.items() if isinstance(form, cls)]
    return {
        "class": type(form).__name__,
        "code": digest([code_digest(source_of(name)), inherited]),
        "options": {
            k: files.get(str(Path(v)), v) if isinstance(v, str) else v for k, v in chosen.items()
        },
        "files": list(files.values()),
    }
