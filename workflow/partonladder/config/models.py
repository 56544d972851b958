"""The keys of `models` and `t0`."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)

from ..names import folded, tidy
from . import values
from .section import Section
from .theory import in_words
from .values import FormName, Name, Real, Tidy, Whole

MOST_MODELS = 200
USUAL_FREEDOM = 0.6
# The word `flexible` in a list of models stands for these, which the shipped configs average. Their
# light quarks and their gluon are products of positive factors.
FLEXIBLE_MODELS: list[dict[str, Any]] = [
    {"form": "gaussian_process", "charm": True},
    {
        "name": "herapdf_free",
        "form": "herapdf",
        "freedom": USUAL_FREEDOM,
        "charm": True,
        # No negative gluon, and a sea as soft as the other forms'.
        "prior": {"gminus_*": 0, "?bar_c": [5, 12], "ubar_d": [0, 5]},
    },
    {"name": "abmp_free", "form": "abmp", "freedom": USUAL_FREEDOM, "charm": True},
]


class Correlation(Section):
    """A correlation matrix among parameters that have normal priors."""

    parameters: list[Tidy]
    matrix: list[list[Real]]


class FormConfig(Section):
    """A form, its options and changes to its prior."""

    form: FormName
    order: Whole | None = None
    options: dict[str, Any] = {}
    prior: Annotated[dict[str, Any], AfterValidator(values.prior_changes)] = {}
    correlations: list[Correlation] = []
    freedom: Annotated[Real, Field(ge=0, le=3)] = 0.0
    charm: bool = False

    @model_validator(mode="before")
    @classmethod
    def _a_process_has_freedom(cls, given: Any) -> Any:
        form = given.get("form") if isinstance(given, Mapping) else None
        if isinstance(form, str) and values.form_name(form) == "gaussian_process":
            return {**given, "freedom": USUAL_FREEDOM} if given.get("freedom") is None else given
        return given

    @field_validator("options")
    @classmethod
    def _spelling(cls, options: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
        own = ".py:" in info.data.get("form", "")
        return values.tidy_keys(options) if own else values.shipped_options(options)

    @model_validator(mode="after")
    def _one_order(self) -> Self:
        if self.order is not None and self.options.get("order", self.order) != self.order:
            raise ValueError("`order` and `options.order` differ. Give one of them")
        return self


class T0(FormConfig):
    """Where the t0 prediction comes from: an LHAPDF set if one is named, or else this form."""

    form: FormName = "herapdf"
    lhapdf: str | None = None

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        unused = self.model_dump(exclude_defaults=True, exclude={"lhapdf"})
        if self.lhapdf and unused:
            raise ValueError(f"give either `lhapdf` or `{next(iter(unused))}`, but not both")
        return self

    @property
    def from_a_form(self) -> bool:
        """Otherwise it comes from the set, or from the data themselves."""
        return not self.lhapdf and self.form != "none"


class ModelConfig(FormConfig):
    """One rung of the ladder."""

    name: Name
    truth: Annotated[dict[str, Real], BeforeValidator(values.tidy_keys)] = {}
    weight: Annotated[Real, Field(ge=0)] = 1.0
    family: Tidy = ""
    searched: Annotated[Real, Field(ge=1)] = 1.0
    theory: Tidy | dict[str, Any] | None = None  # a name in `theories`, or the changes themselves

    @property
    def theory_label(self) -> str:
        """What tables and plots call its theory."""
        return self.theory if isinstance(self.theory, str) else in_words(self.theory or {})


def _spelt_out(models: list[Any]) -> Iterator[Any]:
    for given in models:
        is_word = isinstance(given, str) and folded(given) == "flexible"
        yield from FLEXIBLE_MODELS if is_word else [given]


def _one_per_order(given: Any) -> Iterator[Any]:
    """A missing name is the form's."""
    if not isinstance(given, Mapping):
        yield given
        return
    form = values.form_name(str(given.get("form", "model")))
    model = {"name": form.rpartition(":")[2], **given}
    if isinstance(orders := model.get("order"), list) and orders:
        stem = tidy(str(model["name"]))
        yield from (model | {"name": f"{stem}_order{n}", "order": n} for n in orders)
    else:
        yield model


def _one_per_theory(model: Any, theories: Mapping[str, Any]) -> Iterator[Any]:
    """No `theory` stands for all of them."""
    names = model.get("theory") if isinstance(model, Mapping) else {}
    if names is None:
        names = list(theories)
    if names and isinstance(names, list) and all(isinstance(name, str) for name in names):
        stem = tidy(str(model["name"]))
        yield from ({**model, "name": f"{stem}_{tidy(n)}", "theory": n} for n in names)
    else:
        yield model


def expand_lists(models: Any, info: ValidationInfo) -> Any:
    """`flexible` stands for three models, and a list of orders or of theories for one each."""
    if not isinstance(models, list):
        return models
    theories = info.data.get("theories", {})
    every_model = (
        model
        for given in _spelt_out(models)
        for of_one_order in _one_per_order(given)
        for model in _one_per_theory(of_one_order, theories)
    )
    expanded = list(islice(every_model, MOST_MODELS + 1))
    if len(expanded) > MOST_MODELS:
        raise ValueError(
            f"counting each order and theory, there are more than the limit of {MOST_MODELS}"
        )
    return expanded
