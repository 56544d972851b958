"""What the user's files and forms put into the keys: their content, and never their time."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..config import Config, DatasetConfig, FormConfig, TheoryConfig
from ..data.dataset import MOST_POINTS
from ..data.nnpdf import chosen_variant, count_points, is_hadronic
from ..data.spreadsheet import LARGEST_FILE_MB
from ..errors import InputError
from ..files import digest, file_digest
from ..forms.catalogue import extended, fingerprint, inputs, load_form
from ..forms.check import find_reads
from ..forms.form import Form
from ..forms.priors import Prior
from ..forms.repeatable import check_repeatable
from ..theory.layout import named_files
from ..theory.lhapdf_set import LhapdfSet

LARGEST_INPUT_GB = 20  # the largest covariance, as text


def plain(value: Any) -> Any:
    """So that 0 and 0.0 give one key."""
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


class Inputs:
    """Each file is read once, and each form is traced once."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.files: dict[str, str] = {}  # the digest of each of the user's files
        self.most_points = 0
        self.hadronic_points = 0  # before cuts
        self._forms: dict[str, tuple[Form, dict[str, Any]]] = {}
        self._loaded: list[tuple[str, Form, Prior]] = []

    def file(self, name: str | None, where: str) -> str | None:
        """A file's content digest. It is also noted, for the manifest."""
        if name is None:
            return None
        if not os.path.isfile(name):
            raise InputError(f"{where}: the file {name} does not exist in {Path.cwd()}")
        if os.path.getsize(name) > LARGEST_INPUT_GB * 1e9:
            raise InputError(f"{where}: {name} is larger than the limit of {LARGEST_INPUT_GB} GB")
        if name not in self.files:
            self.files[name] = file_digest(Path(name))
        return self.files[name]

    def lhapdf(self, folder: str | None, where: str, with_errors: bool = False) -> Any:
        """The digests of all that is read of a set: for its centre, or `with_errors` too."""
        if not folder:
            return None
        try:
            found = LhapdfSet.open(folder)
        except InputError as error:
            raise InputError(f"{where}: {error}") from error
        members = found.members if with_errors else found.central_members
        paths = dict.fromkeys([*found.info, found.first, *members])
        return [with_errors and found.lack, [self.file(str(path), where) for path in paths]]

    def dataset(self, dataset: DatasetConfig) -> dict[str, Any]:
        where = f"dataset {dataset.label}"
        points_before = self.most_points
        if dataset.nnpdf:
            self.most_points += count_points(dataset.nnpdf)
            if is_hadronic(dataset.nnpdf):
                self.hadronic_points += count_points(dataset.nnpdf)
        for table in filter(Path.is_file, map(Path, dataset.data_files)):
            if table.stat().st_size > LARGEST_FILE_MB * 1e6:
                raise InputError(f"{table} is larger than the limit of {LARGEST_FILE_MB} MB")
            self.most_points += min(table.read_bytes().count(b"\n") + 1, MOST_POINTS)
        recipe = dataset.model_dump(exclude={"name", "experiment"})
        recipe["cuts"] = self.config.cuts.of(dataset).model_dump()
        if dataset.nnpdf:
            recipe["variant"] = chosen_variant(dataset.nnpdf, dataset.variant)
        for key in ("table", "covariance"):
            recipe[key] = self.file(recipe[key], where)
        for key in ("hepdata", "fk", "fk_denominator"):
            recipe[key] = [self.file(name, where) for name in recipe[key]]
        for grid in recipe["grid"]:
            grid["file"] = self.file(grid["file"], where)
            grid["cfac"] = [self.file(name, where) for name in grid["cfac"]]
        if dataset.grid:
            self.hadronic_points += self.most_points - points_before
        if dataset.cfac:
            own = [self.file(name, where) for name in dataset.factor_files]
            recipe["cfac"] = [*dataset.factor_kinds, *own]
        # With their names, which nnpdf-data sets, and which say what each file is for.
        named = named_files(dataset, self.config.theory.folder)
        recipe["named files"] = {path.name: self.file(str(path), where) for path in named}
        return recipe

    def form(
        self, spec: FormConfig, nuisance: Mapping[str, Any], theory: TheoryConfig | None = None
    ) -> tuple[Form, Prior, dict[str, Any]]:
        """A form, its prior, and their part of a recipe."""
        options = plain(spec.options | ({} if spec.order is None else {"order": spec.order}))
        form = load_form(spec.form, options)
        # Up to its threshold there is no charm to fit.
        theory = theory or self.config.theory
        charm = spec.charm and theory.q0 > theory.masses[0]
        defaults = extended(form, spec.freedom, charm)[0].prior
        if clash := set(defaults) & set(nuisance):
            raise InputError(
                f"the parameter name {min(clash)} is kept for higher twist or the theory"
            )
        correlations = [group.model_dump() for group in spec.correlations]
        prior = Prior.resolve({**defaults, **nuisance}, spec.prior, correlations)
        # Every job plans, so models that differ only in their free priors share one tracing.
        use = digest([spec.form, options, prior.fixed])
        if use not in self._forms:
            for path in form.files:
                self.file(str(path), f"form {spec.form}")
            find_reads(spec.form, form, prior)
            self._loaded.append((spec.form, form, prior))
            for path in inputs(form):
                self.file(str(path), f"form {spec.form}")
            self._forms[use] = form, fingerprint(spec.form, options, form)
        form, identity = self._forms[use]
        form, added_code = extended(form, spec.freedom, charm, prior)
        return form, prior, {"form": identity | added_code, "prior": prior.describe()}

    def check_nothing_else_counts(self) -> None:
        """Refuse a form whose numbers depend on something that no key holds."""
        for name, form, prior in self._loaded:
            check_repeatable(name, form, prior)
