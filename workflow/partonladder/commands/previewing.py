"""From a config and a form's name to that form's trial."""

import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import numpy as np

from ..config import Config, FormConfig, parse_config
from ..coverage.truths import from_sets, from_tables
from ..data.dataset import read_datasets, write_datasets
from ..data.load import load_datasets
from ..errors import InputError
from ..forms.check import check_form
from ..likelihood.assembly import T0, build_problem, positivity_constraints
from ..likelihood.model import Model
from ..names import match
from ..preview.page import PAGE
from ..preview.trial import Trial, try_form
from ..provenance import layout
from ..provenance.owned import OwnedFiles
from ..provenance.plan import Plan
from ..provenance.store import Store
from ..theory.build import build_theory, positivity_theory
from ..theory.checks import check_coupling
from ..theory.fk import Theory
from ..theory.review import review
from ..theory.settings import Settings

CACHE = "tables"  # in the preview's folder
# A preview finds no t0, and samples nothing but the form's own parameters.
WITHOUT_A_FIT = {
    "families": {},
    "studies": {},
    "bands": {},
    "lhapdf": {},
    "sampler": {"live_points": 20_000},
}
ONLY_IN_A_FIT = {"higher_twist", "deuteron", "error_scale", "scale_variations"}  # of `theory`

Made = TypeVar("Made")


def one_model_config(raw: Mapping[str, Any], name: str, freedom: float | None) -> Config:
    """The config with only this model. A name that no model has is that of a form."""
    raw = {**raw, **WITHOUT_A_FIT}
    models = {model.name: model for model in parse_config(raw).models} if raw.get("models") else {}
    model: dict[str, Any] = {"form": name}
    own = None
    if known := match(name, models):
        model = models[known].model_dump(include={"name", *FormConfig.model_fields})
        own = models[known].theory
    if freedom is not None:
        model["freedom"] = freedom
    raw["models"] = [model | {"theory": {}}]
    in_a_fit = parse_config(raw).under(own).theory
    theory = in_a_fit.model_dump(exclude=ONLY_IN_A_FIT) | {"alpha_s": in_a_fit.central_alpha_s}
    return parse_config(raw | {"theory": theory, "t0": {"form": "none"}})


def _reused(
    stored: Path,
    folder: Path,
    read: Callable[[Path], Made],
    make: Callable[[], Made],
    write: Callable[[Path, Made], None],
) -> Made:
    """From a run's store, or from an earlier preview. The file's name is its content key."""
    cached = folder / CACHE / f"{stored.parent.name}-{stored.name}"
    for path in filter(Path.is_file, (stored, cached)):
        with suppress(OSError):  # a damaged file is made again
            return read(path)
    made = make()
    with TemporaryDirectory() as finished:
        write(Path(finished) / cached.relative_to(folder), made)
        OwnedFiles(folder).replace(f"preview-{stored.parent.name}", Path(finished))
    return made


def _model(plan: Plan, folder: Path) -> Model:
    """Its t0 is still the data."""
    config = plan.config
    store = Store(plan)
    labels = [entry.label for entry in config.datasets]
    datasets = _reused(
        store.file(layout.DATA),
        folder,
        lambda path: read_datasets(path, labels),
        lambda: load_datasets(config),
        write_datasets,
    )

    def tables(pattern: str, make: Callable[[], Theory]) -> Theory:
        return _reused(store.file(pattern), folder, Theory.read, make, lambda to, t: t.write(to))

    for warning in review(config, datasets):
        print(f"Warning: {warning}", file=sys.stderr)
    theory = tables(layout.THEORY, lambda: build_theory(config, datasets))
    positive = None
    if config.positivity.structure_functions:
        positive = tables(layout.POSITIVITY, lambda: positivity_theory(config))
    values = np.concatenate([dataset.value for dataset in datasets])
    problem = build_problem(config, datasets, theory, T0(values))
    (model,) = plan.models
    return Model(model.form, model.prior, problem, positivity_constraints(config, positive))


def trial_of(config: Config, folder: Path) -> Trial:
    """Of the config's one model. A fault in the form is found before any table is made."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"--into {folder} is not a folder")
    if (folder / layout.MANIFEST.name).exists():
        raise InputError(f"--into {folder} holds a run's results, and a preview is not certified")
    plan = Plan(config)
    owned = OwnedFiles(folder)
    owned.refuse_to_overwrite([PAGE])
    owned.refuse_as_inputs(plan.inputs.files)
    (planned,) = plan.models
    check_form(planned.config.form, planned.form, planned.prior)
    check_coupling(Settings.of(config.theory))

    model = _model(plan, folder)
    q0 = config.theory.q0
    wanted = config.foreign_truths
    protons = from_tables(model.problem, q0) if wanted.built_in or not wanted.lhapdf else []
    protons += from_sets(wanted.lhapdf, model.problem, config)
    return try_form(model, protons, abs(config.seed))
