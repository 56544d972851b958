"""Find a form by its name or by path/to/file.py:Name, and identify its code."""

import ast
import inspect
import os
import sys
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from jax.errors import JAXTypeError

from ..errors import InputError, unknown
from ..files import digest, file_digest
from ..names import choose, match
from .abmp import Abmp
from .bernstein import Bernstein
from .charm import WithCharm
from .form import SUM_RULES, Flavours, Form, Parameters
from .freedom import Flexible
from .gaussian_process import GaussianProcess
from .grid import Grid
from .herapdf import Herapdf
from .les_houches import LesHouches
from .linear import Linear
from .msht20 import Msht20
from .neural import Neural
from .priors import Prior
from .reads import Reads

LARGEST_SOURCE_MB = 5
FORMS: dict[str, type[Form]] = {
    "les_houches": LesHouches,
    "herapdf": Herapdf,
    "grid": Grid,
    "msht20": Msht20,
    "bernstein": Bernstein,
    "abmp": Abmp,
    "gaussian_process": GaussianProcess,
    "neural": Neural,
    "linear": Linear,
}


def code_digest(path: Path) -> str:
    """Identifies a Python file by what it computes.

    Comments, docstrings, layout, log lines and the wording of errors do not count.
    """
    return source_digest(path.read_bytes())


def _computes(node: Any) -> bool:
    match node:
        case ast.Expr(ast.Constant()):
            return False
        case ast.Expr(ast.Call(ast.Attribute(ast.Name("log"), "info" | "warning"))):
            return False
    return True


@cache
def source_digest(source: bytes) -> str:
    """The `code_digest` of a file with these bytes."""

    def canonical(node: Any) -> Any:
        if isinstance(node, list):
            return [canonical(item) for item in node if _computes(item)]
        if isinstance(node, ast.Raise) and isinstance(node.exc, ast.Call):
            return ["Raise", canonical(node.exc.func)]
        if not isinstance(node, ast.AST):
            return repr(node)
        # Empty fields are left out, since each Python version adds some.
        parts = {k: canonical(v) for k, v in ast.iter_fields(node) if v is not None and v != []}
        return [type(node).__name__, parts]

    return digest(canonical(ast.parse(source)))


def source_of(name: str) -> Path:
    """The file that defines a form."""
    return Path(inspect.getfile(FORMS[name]) if name in FORMS else name.rpartition(":")[0])


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Turn whatever a form's code raises into one line, with the line number in a user's file."""
    try:
        yield
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        message = str(error).strip().partition("\n")[0]
        if name in FORMS:
            raise InputError(f"form {name}: {message}") from error
        path = source_of(name)
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)]
        line = f", line {frames[-1].lineno}" if frames else ""
        if isinstance(error, JAXTypeError):
            message += " (use jax.numpy on parameters, and jnp.where for an `if`)"
        raise InputError(f"{path}{line}: {type(error).__name__}: {message}") from error


def _from_file(name: str, reads: Reads) -> type[Form]:
    path = source_of(name)
    wanted = name.rpartition(":")[2]
    if not os.path.isfile(path):
        raise InputError(f"the form's file {path} does not exist")
    if path.stat().st_size > LARGEST_SOURCE_MB * 1e6:
        raise InputError(f"{path} is larger than the limit of {LARGEST_SOURCE_MB} MB")
    module = ModuleType(f"partonladder_form_{file_digest(path)}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module  # dataclasses look their module up
    # Compiled afresh: Python's bytecode cache would miss an edit that keeps size and time.
    compiled = compile(path.read_bytes(), path, "exec")
    with reads.running():
        exec(compiled, vars(module))
    classes = {k: v for k, v in vars(module).items() if isinstance(v, type) and issubclass(v, Form)}
    classes.pop("Form", None)
    if wanted not in classes:
        raise unknown(f"subclass of Form in {path}:", wanted, classes)
    return classes[wanted]


def _several(name: str, form: Form, attribute: str) -> tuple[Any, ...]:
    """An attribute that lists names. A single one is taken as meant: ("a") lacks only a comma."""
    value = getattr(form, attribute)
    single = (str, os.PathLike)
    items = (value,) if isinstance(value, single) or not np.iterable(value) else tuple(value)
    if not all(isinstance(item, single) for item in items):
        raise InputError(f"form {name}: `{attribute}` must be a tuple of names, not {value!r}")
    return items


def _check_attributes(name: str, form: Form) -> None:
    prior = getattr(form, "prior", None)
    if not isinstance(prior, Mapping) or not all(isinstance(key, str) for key in prior):
        raise InputError(
            f"form {name} needs `prior`: a dict from each parameter's name to its prior"
        )
    rules = _several(name, form, "sum_rules")
    # Set past any `frozen=True`. A property's value stays as the form gives it.
    vars(form).update(
        sum_rules=tuple(choose(f"sum rule in {name}:", rule, SUM_RULES) for rule in rules),
        files=tuple(map(Path, _several(name, form, "files"))),
    )


class _Watched:
    """Stands in for the `xf` of a user's form, so that what it reads is seen at every call."""

    def __init__(self, form: Form, reads: Reads) -> None:
        self.xf = form.xf
        self.reads = reads

    def __call__(self, x: np.ndarray, p: Parameters) -> Flavours:
        with self.reads.running():
            return self.xf(x, p)


def reads_of(form: Form) -> Reads | None:
    """What a user's form has been seen to read. A shipped form declares all that it reads."""
    xf: object = form.xf
    return xf.reads if isinstance(xf, _Watched) else None


def load_form(name: str, options: Mapping[str, Any] | None = None) -> Form:
    """Construct a form with these options."""
    name = match(name, FORMS) or name
    if name not in FORMS and ".py:" not in name:
        raise unknown("form", name, [*FORMS, "path/to/file.py:Name"])
    with blaming(name):
        reads = None if name in FORMS else Reads(source_of(name), options or {})
        cls = _from_file(name, reads) if reads else FORMS[name]
        accepted = inspect.signature(cls).parameters
        for option in options or {}:
            if option not in accepted:
                raise unknown(f"option of {name}:", option, accepted)
        with reads.running() if reads else nullcontext():
            form = cls(**options or {})
            _check_attributes(name, form)
        if reads:
            reads.declared = tuple(map(Path, form.files))
            vars(form)["xf"] = _Watched(form, reads)
    return form


def extended(
    form: Form, freedom: float, charm: bool, prior: Prior | None = None
) -> tuple[Form, dict[str, str]]:
    """The form with what any model may ask for, and the digests of the code that this adds."""
    code = {}
    if freedom:
        form = Flexible(form, freedom, prior)
        code["freedom"] = code_digest(Path(inspect.getfile(Flexible)))
    if charm:
        form = WithCharm(form)
        code["charm"] = code_digest(Path(inspect.getfile(WithCharm)))
    return form, code


def inputs(form: Form) -> list[Path]:
    """Every file of the user's that a form depends on, its own source included."""
    reads = reads_of(form)
    found = [reads.source, *reads.modules, *reads.undeclared] if reads else []
    return [*map(Path, form.files), *found]


def _without_defaults(options: Mapping[str, Any], form: Form) -> dict[str, Any]:
    """Spelling out an option's default value must not make another model."""
    accepted = inspect.signature(type(form)).parameters
    chosen = {}
    for option, value in options.items():
        default = accepted[option].default
        # An array has no single answer to !=, so an option is never taken to repeat one.
        if getattr(default, "ndim", 0) or value != default:
            chosen[option] = value
    return chosen


def fingerprint(name: str, options: Mapping[str, Any], form: Form) -> dict[str, Any]:
    """What identifies a form: its code, its options and the files that it reads, but no path."""
    files = {str(Path(file)): file_digest(Path(file)) for file in form.files}
    # An option that names one of those files counts by the file's content.
    chosen = {
        option: files.get(str(Path(value)), value) if isinstance(value, str) else value
        for option, value in _without_defaults(options, form).items()
    }
    # A user's form may build on one of ours.
    inherited = [code_digest(source_of(key)) for key, cls in FORMS.items() if isinstance(form, cls)]
    reads = reads_of(form)
    helpers = [code_digest(path) for path in reads.modules] if reads else []
    undeclared = [file_digest(path) for path in reads.undeclared] if reads else []
    libraries = reads.libraries if reads else {}
    return {
        "class": type(form).__name__,
        "code": digest([code_digest(source_of(name)), inherited, *helpers]),
        "options": chosen,
        "files": [*files.values(), *undeclared],
        **{f"version of {library}": version for library, version in libraries.items()},
    }
