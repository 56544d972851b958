"""The whole config, and the checks that span its parts."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import (
    BeforeValidator,
    Field,
    ValidationError,
    model_validator,
)

from ..errors import InputError, unknown
from ..names import choose
from . import values
from .datasets import Cuts, DatasetConfig
from .models import MOST_MODELS, T0, ModelConfig, expand_lists
from .section import Section, mistakes
from .steps import (
    Bands,
    Closure,
    ForeignTruths,
    Health,
    Lhapdf,
    PositivityConfig,
    SamplerConfig,
    Studies,
)
from .theory import ALL, STANDARD, TheoryConfig
from .values import Name, Positive, Whole


class Config(Section):
    """The whole config."""

    seed: Whole = 1
    datasets: Annotated[list[DatasetConfig], Field(min_length=1, max_length=200)]
    theories: Annotated[
        dict[Name, dict[str, Any] | None],
        Field(max_length=MOST_MODELS),
        BeforeValidator(values.tidy_keys),
    ] = {}
    models: Annotated[list[ModelConfig], BeforeValidator(expand_lists), Field(min_length=1)]
    families: Annotated[dict[str, Positive], BeforeValidator(values.tidy_keys)] = {}
    cuts: Cuts = Cuts()
    theory: TheoryConfig = TheoryConfig()
    t0: T0 = T0()
    positivity: PositivityConfig = PositivityConfig()
    sampler: SamplerConfig = SamplerConfig()
    closure: Closure = Closure()
    health: Health = Health()
    bands: Bands = Bands()
    lhapdf: Lhapdf = Lhapdf()
    foreign_truths: ForeignTruths = ForeignTruths()
    studies: Studies = Studies()

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        names = [model.name for model in self.models]
        sources = [source for d in self.datasets if (source := d.nnpdf or d.table)]
        labels = [dataset.label for dataset in (*self.datasets, *self.studies.forecast)]
        for kind, given in (("model name", names), ("dataset", sources), ("dataset name", labels)):
            if twice := [value for value in given if given.count(value) > 1]:
                raise ValueError(f"duplicate {kind} {twice[0]!r}")
        if "average" in names:
            raise ValueError("the model name 'average' is kept for the evidence-weighted mixture")
        if not any(model.weight for model in self.models):
            raise ValueError("every model has `weight: 0`, so there is nothing to average")
        for family in self.families:
            if family not in (known := {model.family for model in self.models} - {""}):
                raise unknown("family", family, sorted(known))
        if self.studies.model not in (None, *names):
            raise unknown("model in studies:", self.studies.model, names)
        if any(q < self.theory.q0 for q in self.bands.q):
            raise ValueError("bands.q must not be below theory.q0")
        return self

    @model_validator(mode="after")
    def _theories_are_valid(self) -> Self:
        if ALL in self.theories or self.theories.get(STANDARD):
            raise ValueError(
                f"theories: {ALL!r} is kept for their average, and {STANDARD!r} for no changes"
            )
        named = [(f"theories.{name}", name) for name in self.theories]
        own = [(f"model {model.name}", model.theory) for model in self.models]
        for where, theory in named + own:
            try:
                self.under(theory)
            except ValueError as error:
                raise ValueError(f"{where}: {error}") from None
        return self

    @model_validator(mode="after")
    def _exports_are_known(self) -> Self:
        varied = [name + Lhapdf.WITH_ALPHA_S for name in ("average", Lhapdf.HESSIAN)]
        if taken := {Lhapdf.HESSIAN, *varied} & {*self.exported}:
            raise ValueError(f"lhapdf.models: the name {min(taken)!r} is kept for that set")
        return self

    @property
    def exported(self) -> list[str]:
        """The models that get an LHAPDF set if they are ranked, with "average" among them."""
        names = ["average", *(model.name for model in self.models)]
        asked = [choose("model in lhapdf.models:", n, [*names, ALL]) for n in self.lhapdf.models]
        return [name for name in names if self.lhapdf.replicas and (name in asked or ALL in asked)]

    def under(self, theory: str | Mapping[str, Any] | None) -> Self:
        """This config as a model with this `theory` meets it."""
        if isinstance(theory, str) and theory not in self.theories:
            raise unknown("theory", theory, self.theories)
        changes = self.theories[theory] if isinstance(theory, str) else theory
        return self.model_copy(update={"theory": self.theory.changed(changes or {})})


def parse_config(raw: Mapping[str, Any]) -> Config:
    """Validate, or raise an InputError that says where each mistake is."""
    values.check_plain(raw)
    try:
        return Config.model_validate(raw)
    except ValidationError as error:
        raise InputError(mistakes(error)) from None
