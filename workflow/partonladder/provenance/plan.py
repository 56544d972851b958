"""The content key of every result, known from the config and its files before any job runs."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..config import Config, FormConfig, ModelConfig
from ..coverage.truths import outside_families
from ..data.experiments import earlier_parts, experiment_numbers, experiments
from ..data.nnpdf import variants
from ..errors import InputError, unknown
from ..files import digest
from ..forms.form import Form
from ..forms.priors import Prior, describe
from ..likelihood.parameters import check_theory_prior, higher_twist_prior, theory_prior
from ..names import match
from ..theory.build import check_providers
from ..theory.checks import can_vary_alpha_s, check_own_theory
from ..theory.lhapdf_set import labelled
from .code import code, installed_versions
from .inputs import Inputs, plain
from .theories import TheoryPlan, plan_theory, table_settings


def _with_known_variants(config: Config) -> Config:
    """Variants as nnpdf-data spells them, which is in mixed case."""
    datasets = []
    for dataset in config.datasets:
        known = variants(dataset.nnpdf) if dataset.nnpdf else []
        variant = match(dataset.variant, known) or dataset.variant
        datasets.append(dataset.model_copy(update={"variant": variant}))
    return config.model_copy(update={"datasets": datasets})


@dataclass(frozen=True)
class ModelPlan:
    """One model's keys. Its name is in none of them."""

    config: ModelConfig
    form: Form
    prior: Prior
    theory: TheoryPlan
    recipe: dict[str, Any]  # what every fit of this model depends on
    seed: str  # what its random streams derive from
    key: str  # the recipe's digest. The keys below add the settings of later steps.
    certificate: str
    fit: str
    health: str
    analysis: str
    subset: list[int] | None  # the datasets that it meets, if not all
    tolerance: str | None  # the key of what the data say about T, unless its errors are as stated

    @property
    def name(self) -> str:
        """What tables and plots call it."""
        return self.config.name

    @property
    def form_key(self) -> str:
        """The same for two models that differ only in their theory."""
        of_theory = theory_prior(self.theory.config.theory, len(self.theory.config.datasets))
        priors = self.prior.free | self.prior.fixed
        of_form = {name: describe(spec) for name, spec in priors.items() if name not in of_theory}
        correlations = [group.model_dump() for group in self.config.correlations]
        return digest([self.recipe["form"], of_form, correlations])

    @property
    def keys(self) -> dict[str, str]:
        """By their wildcards' names."""
        names = ("key", "certificate", "fit", "health", "analysis")
        own = {name: getattr(self, name) for name in names} | self.theory.keys
        return own | {"tolerance": self.tolerance} if self.tolerance else own


class Plan:
    """Paths are relative to the working directory. `versions` are the libraries' in the jobs."""

    def __init__(self, config: Config, versions: Mapping[str, str] | None = None) -> None:
        config = _with_known_variants(config)
        check_providers(config)
        self.config = config
        self.versions = dict(versions or installed_versions())
        self.inputs = Inputs(config)
        self._theories: dict[str, TheoryPlan] = {}
        self.keys: dict[str, str] = {}  # of what no one model owns, by their wildcards' names
        self.families: dict[str, tuple[Form, Prior]] = {}  # the forms that give foreign truths
        self._plan_problem()
        self.models = [self.model(model) for model in config.models]
        self._plan_results()

    def _code(self, *stages: str) -> dict[str, str]:
        return code(stages, self.versions)

    def _plan_problem(self) -> None:
        config = self.config
        data = {
            "datasets": [self.inputs.dataset(dataset) for dataset in config.datasets],
            "cuts": config.cuts.model_dump(),
            "reader": self._code("data"),
        }
        theory = table_settings(config.theory) | self._code("theory")
        self._problem = {
            "data": data,
            "theory": theory,
            "t0": self._t0(),
            "theory covariance": self.inputs.file(config.theory.covariance, "theory.covariance"),
            "scale variations": config.theory.scale_variations,
            "likelihood": self._code("forms", "likelihood"),
        }
        constrained = config.positivity.flavours or config.positivity.structure_functions
        self._positivity = config.positivity.model_dump() if constrained else None
        self.keys["data"] = digest(data)
        self.keys["theory"] = digest([data, theory])
        self.keys["problem"] = digest(self._problem)
        self.keys["tolerance"] = self.tolerance_key()
        self.keys["positivity"] = digest([self._positivity, theory])

    def tolerance_key(self, subset: list[int] | None = None) -> str:
        """That of the tolerance which these datasets measure, or else all."""
        corrections = self.config.theory.model_dump(include={"higher_twist", "deuteron"})
        groups = experiment_numbers(self.config.datasets)
        return digest([self._problem, corrections, groups, subset])

    def _plan_results(self) -> None:
        config = self.config
        studies = config.studies
        shown = {"name", "weight", "family", "searched"}
        ladder = [
            [(m.certificate, m.analysis, m.config.model_dump(include=shown)) for m in self.models],
            config.families,
        ]
        self.keys["ladder"] = digest(ladder)
        self.keys["alpha_s_step"] = digest(
            [config.lhapdf.alpha_s_step * bool(config.lhapdf.replicas)]
        )
        self.keys["truths"] = digest(self._planted())
        tables = [
            [ladder, self.keys["truths"], self._code("coverage", "results")],
            self.keys["alpha_s_step"],
            [m.config.theory_label for m in self.models],
            [dataset.label for dataset in config.datasets],
            [list(experiments(config.datasets)), self.keys["tolerance"], config.theory.tolerance],
            [
                (label, self.inputs.lhapdf(folder, "bands.compare", with_errors=True))
                for label, folder in labelled(config.bands.compare).items()
            ],
        ]
        self.keys["tables"] = digest(tables)
        self.keys["report"] = digest([tables, self._code("report")])
        studying = [config.seed, self._code("studies")]
        self.keys["promotions"] = digest([self.studied.analysis, studies.refits, studying])
        standard = [self.studied.certificate, self.studied.analysis, self.keys["truths"]]
        self.keys["methods"] = digest([standard, studies.tolerances, studies.replicas, studying])
        for entry in studies.forecast:  # only published files depend on them
            self.inputs.dataset(entry)
        # The manifest holds the whole config and every input's digest, comments and all.
        manifest = [plain(config.model_dump(mode="json")), self.inputs.files]
        self.keys["publish"] = digest([self.keys, manifest, self._code("export")])

    def _planted(self) -> Any:
        """What the foreign truths, and every model's fits to them, depend on."""
        config = self.config
        wanted = config.foreign_truths
        if not wanted.realisations:
            return None
        twist = config.theory.higher_twist
        families = []
        for name in outside_families(config) if wanted.built_in else ():
            spec = FormConfig(form=name)
            form, prior, content = self.inputs.form(
                spec, higher_twist_prior(len(twist.nodes), twist.sd)
            )
            self.families[name] = form, prior
            families.append(content)
        where = "foreign_truths.lhapdf"
        return [
            [self.keys["tolerance"], config.theory.tolerance, config.seed, config.sampler.compiler],
            [wanted.realisations, wanted.built_in, families],
            [
                (label, self.inputs.lhapdf(folder, where))
                for label, folder in labelled(wanted.lhapdf).items()
            ],
            self._code("inference", "coverage"),
        ]

    @property
    def t0_form(self) -> tuple[Form, Prior] | None:
        """The one that t0 is fitted with, if any is."""
        return self.inputs.form(self.config.t0, {})[:2] if self.config.t0.from_a_form else None

    def _t0(self) -> Any:
        t0 = self.config.t0
        if not t0.from_a_form:
            return self.inputs.lhapdf(t0.lhapdf, "t0.lhapdf")
        try:
            return self.inputs.form(t0, {})[2] | {"compiler": self.config.sampler.compiler}
        except InputError as error:
            raise InputError(f"t0: {error}") from error

    def _theory(self, model: ModelConfig) -> TheoryPlan:
        own = self.config.under(model.theory)
        if (spelling := own.theory.model_dump_json()) not in self._theories:
            check_own_theory(own, self.config)
            covariance = self.inputs.file(own.theory.covariance, "theory.covariance")
            self._theories[spelling] = plan_theory(own, self._problem, covariance)
        return self._theories[spelling]

    def model(
        self, model: ModelConfig, subset: list[int] | None = None, own_tolerance: bool = False
    ) -> ModelPlan:
        """A model of the config, or one that a study derives from it.

        It may meet only a `subset` of the datasets, which may then measure their own tolerance.
        """
        config = self.config
        try:
            planned = self._theory(model)
            theory = planned.config.theory
            form, prior, content = self.inputs.form(
                model, theory_prior(theory, len(config.datasets)), theory
            )
            check_theory_prior(prior, theory, len(config.datasets))
            if config.sampler.live_points <= 1.5 * len(prior.free):
                raise InputError(
                    f"sampler.live_points must exceed 1.5 times its {len(prior.free)} parameters"
                )
            for name, value in model.truth.items():
                if name not in prior.free:
                    raise unknown("free parameter in `truth`:", name, prior.free)
                if not 0 < prior.free[name].stated().cdf(value) < 1:
                    raise InputError(f"the truth {name} = {value:g} is not inside its prior")
        except InputError as error:
            raise InputError(f"model {model.name}: {error}") from error
        tolerance = None
        if theory.tolerance != 1:
            tolerance = self.tolerance_key(subset if own_tolerance else None)
        recipe = {
            "problem": self._problem,
            "tolerance": {"wanted": theory.tolerance, "directions": tolerance},
            "datasets used": subset,
            "higher twist": theory.higher_twist.nodes,
            "own theory": planned.recipe,
            "positivity": self._positivity,
            **content,
            "parameter order": list(prior.free),
            "seed": config.seed,
            "sampler": config.sampler.model_dump(exclude={"checkpoint_seconds"}),
            "closure": {"absurd": config.closure.absurd},
            "numerical": self._code("inference", "closure"),
        }
        # Without the code's digest, so that a new release repeats the same pseudo-experiments.
        seed = digest(
            [config.seed, content["form"]["class"], content["form"]["options"], content["prior"]]
        )
        if planned.recipe:  # so that one form's errors under two theories are independent
            seed = digest([seed, planned.recipe])
        key = digest(recipe)
        ensemble = [config.closure.realisations, model.truth]
        # A certificate only admits a model to the real data, so no real fit's key holds it.
        fit = digest([key, self._code("fit")])
        health = digest([fit, config.health.model_dump()])
        drawing = [health, theory.model_dump(mode="json"), self._code("posterior", "ranking")]
        held_out = experiment_numbers(config.datasets)
        return ModelPlan(
            config=model,
            form=form,
            prior=prior,
            theory=planned,
            recipe=recipe,
            seed=seed,
            key=key,
            certificate=digest([key, ensemble]),
            fit=fit,
            health=health,
            analysis=digest([drawing, held_out, config.bands.model_dump(exclude={"compare"})]),
            subset=subset,
            tolerance=tolerance,
        )

    @property
    def names(self) -> dict[str, str]:
        """The models' names by their keys. Of models that share a key, the first gives its name."""
        names: dict[str, str] = {}
        for model in self.models:
            names.setdefault(model.key, model.name)
        return names

    @property
    def studied(self) -> ModelPlan:
        """The model that the studies start from."""
        named = [model for model in self.models if model.name == self.config.studies.model]
        rigid = [model for model in self.models if not model.config.freedom]
        return max(named or rigid or self.models, key=lambda model: len(model.prior.free))

    def _derived(self, model: ModelConfig, name: str, **theory: Any) -> ModelConfig:
        """With changes to its theory. A study weighs its own models, so none has `weight: 0`."""
        own = model.theory
        changes = (self.config.theories[own] if isinstance(own, str) else own) or {}
        update = {"name": name, "theory": changes | theory, "weight": model.weight or 1}
        return model.model_copy(update=update)

    def _as_stated(self, model: ModelConfig, name: str) -> ModelConfig:
        return self._derived(model, name, tolerance=1)

    @cached_property
    def at_other_alpha_s(self) -> dict[str, dict[float, TheoryPlan]]:
        """For the exported sets: each averaged model's theory at a lower and a higher αs."""
        wanted = self.config.lhapdf
        averaged = [model for model in self.models if model.config.weight]
        configs = [model.theory.config for model in averaged]
        if not (wanted.replicas and wanted.alpha_s_step and can_vary_alpha_s(configs)):
            return {}
        centre = configs[0].theory.central_alpha_s
        values = [round(centre + sign * wanted.alpha_s_step, 12) for sign in (-1, 1)]
        return {
            model.name: {
                value: self._theory(self._derived(model.config, model.name, alpha_s=value))
                for value in values
            }
            for model in averaged
        }

    def refit_theories(self, model: ModelPlan) -> dict[float, TheoryPlan]:
        """Those of a job's model, which may share its key with the averaged one."""
        twins = (each for each in self.models if each.key == model.key and each.config.weight)
        return self.at_other_alpha_s[next(twins).name]

    @cached_property
    def earlier(self) -> dict[tuple[str, bool], list[ModelPlan]]:
        """For the future tests: the averaged models on each earlier part of the data.

        They are by the part's name, and by whether the errors are as stated.
        """
        config = self.config
        fits: dict[tuple[str, bool], list[ModelPlan]] = {}
        for number, (part, subset) in enumerate(earlier_parts(config).items(), start=1):
            for model in filter(lambda model: model.weight, config.models):
                tolerant = model.model_copy(update={"name": f"{model.name}_part_{number}"})
                stated = self._as_stated(model, f"{tolerant.name}_stated")
                for as_stated, its in enumerate([tolerant, stated]):
                    planned = self.model(its, subset, own_tolerance=True)
                    fits.setdefault((part, bool(as_stated)), []).append(planned)
        return fits

    @cached_property
    def in_tension(self) -> ModelPlan:
        """The studied model at the stated errors, since a tolerance would take up any tension."""
        return self.model(self._as_stated(self.studied.config, self.studied.name))

    @cached_property
    def left_out(self) -> list[ModelPlan]:
        """For the tension study: that model without each dataset, and then on it alone."""
        studied = self.studied.config
        everything = range(len(self.config.datasets))
        models = []
        for index in everything if len(everything) > 1 else ():
            rest = [i for i in everything if i != index]
            for word, subset in (("without", rest), ("only", [index])):
                named = self._as_stated(studied, f"{studied.name}_{word}_{index + 1}")
                models.append(self.model(named, subset))
        return models
