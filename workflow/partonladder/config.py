"""The config's keys, defaults and limits. config/README.md describes them for users."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from .errors import InputError, unknown

FEWEST_REALISATIONS = 3


def _no_flag(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("a number is needed, not true or false")
    return value


def _label(text: str) -> str:
    if not text.strip() or not text.isprintable() or len(text) > 100:
        raise ValueError("a name needs 1 to 100 printable characters")
    return text


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _steps(value: Any) -> Any:
    if value != "auto" and (not re.fullmatch(r"\d{1,4}(\.0)?", str(value)) or not float(value)):
        raise ValueError("must be auto, or a whole number from 1 to 9999")
    return value


Whole = Annotated[int, BeforeValidator(_no_flag)]
Real = Annotated[float, BeforeValidator(_no_flag), AfterValidator(lambda value: value + 0.0)]
Positive = Annotated[Real, Field(gt=0)]
Fraction = Annotated[Real, Field(gt=0, lt=1)]
Name = Annotated[str, AfterValidator(_label)]
Texts = Annotated[list[str], BeforeValidator(_listed)]


class Section(BaseModel):
    """Refuses keys that it does not know, naming those that it does."""

    model_config = ConfigDict(
        frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True, extra="forbid"
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if given is None:  # a heading with every line under it commented out
            return {}
        for key in given if isinstance(given, Mapping) else ():
            if key not in cls.model_fields:
                raise unknown("key", key, cls.model_fields)
        return given


class DatasetConfig(Section):
    """One dataset, from nnpdf-data or from the user's table."""

    name: Name | None = None
    nnpdf: str | None = None
    variant: str | None = None
    table: str | None = None
    covariance: str | None = None
    observable: str | None = None
    ignore: Texts = []
    shared: Texts = []
    fk: Texts = []
    fk_denominator: Texts = []
    fk_combine: Literal["concatenate", "add"] = "concatenate"
    c_factors: Texts = []

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if bool(self.nnpdf) == bool(self.table):
            raise ValueError("give either `nnpdf` or `table`")
        if self.table and not (self.fk or self.observable):
            raise ValueError("a table needs `fk`, or an `observable` such as f2_proton")
        needs = dict.fromkeys(("covariance", "observable", "ignore", "shared"), "table")
        needs |= {"variant": "nnpdf", "fk_denominator": "fk", "c_factors": "fk"}
        for key, needed in needs.items():
            if getattr(self, key) and not getattr(self, needed):
                raise ValueError(f"`{key}` only goes with `{needed}`")
        return self

    @property
    def label(self) -> str:
        """What tables and plots call it."""
        return str(self.name or self.nnpdf or self.table)


class Cuts(Section):
    """In GeV². W² is taken as Q²(1 - x)/x."""

    q2_min: Annotated[Real, Field(ge=0)] = 3.49
    w2_min: Annotated[Real, Field(ge=0)] = 12.5


class HigherTwist(Section):
    """Sampled terms H(x)/Q² for fixed-target data; `sd` is the prior's width in GeV²."""

    nodes: Annotated[
        list[Fraction], Field(max_length=20), AfterValidator(lambda v: sorted(set(v)))
    ] = []
    sd: Positive = 1.0


class TheoryConfig(Section):
    """Scales and pole masses in GeV."""

    q0: Annotated[Real, Field(ge=1)] = 1.65
    alpha_s: Annotated[Real, Field(gt=0.05, lt=0.5)] = 0.118
    alpha_s_scale: Annotated[Real, Field(ge=1)] = 91.2
    masses: tuple[Positive, Positive, Positive] = (1.51, 4.92, 172.5)
    target_mass: Annotated[Real, Field(ge=0, le=2)] = 0.938
    covariance: str | None = None
    higher_twist: HigherTwist = HigherTwist()

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if not self.masses[0] < self.masses[1] < self.masses[2] or self.q0 >= self.masses[1]:
            raise ValueError("masses must be [charm, bottom, top], with q0 below the bottom's")
        return self


class Correlation(Section):
    """A correlation matrix among parameters that have normal priors."""

    parameters: list[str]
    matrix: list[list[Real]]


class FormConfig(Section):
    """A form, its options and changes to its prior."""

    form: str
    order: Whole | None = None
    options: dict[str, Any] = {}
    prior: dict[str, Any] = {}
    correlations: list[Correlation] = []


class T0(FormConfig):
    """Where the t0 prediction comes from: an LHAPDF set if one is named, or else this form."""

    form: str = "herapdf"
    lhapdf: str | None = None


class ModelConfig(FormConfig):
    """One rung of the ladder."""

    name: Name
    truth: dict[str, Real] = {}
    weight: Positive = 1.0
    family: str = ""
    searched: Annotated[Real, Field(ge=1)] = 1.0


def _one_per_order(models: Any) -> Any:
    """A list of orders stands for one model each. A missing name is the form's."""
    expanded = []
    for given in models if isinstance(models, list) else ():
        model = given
        if isinstance(given, Mapping):
            model = {"name": str(given.get("form", "model")).rpartition(":")[2], **given}
            if isinstance(orders := model.get("order"), list) and orders:
                expanded += [
                    model | {"name": f"{model['name']}_order{n}", "order": n} for n in orders
                ]
                continue
        expanded.append(model)
    return expanded or models


class PositivityConfig(Section):
    """What the prior keeps positive at each x: flavours at q0, structure functions at q2."""

    flavours: list[Literal["g", "u", "ubar", "d", "dbar", "s", "sbar", "c", "cbar"]] = []
    structure_functions: list[Literal["f2_proton", "f2_deuteron", "fl_proton"]] = []
    x: Annotated[list[Fraction], Field(min_length=1, max_length=50)] = [0.01, 0.1, 0.3, 0.5, 0.7]
    q2: Positive = 5.0


class SamplerConfig(Section):
    """The same settings serve closure fits and real ones."""

    kernel: Literal["reflective", "rslice", "slice", "rwalk"] = "reflective"
    live_points: Annotated[Whole, Field(ge=25, le=20_000)] = 400
    steps: Annotated[int | Literal["auto"], BeforeValidator(_steps)] = "auto"
    dlogz: Annotated[Real, Field(ge=1e-3, le=1)] = 0.1
    compiler: Literal["simd", "xla"] = "simd"
    checkpoint_seconds: Positive = 60.0


class Closure(Section):
    """The battery of L1 fits."""

    realisations: Annotated[Whole, Field(ge=FEWEST_REALISATIONS, le=2000)] = 8
    absurd: Positive | None = None


class Health(Section):
    """A real fit merges `runs` independent runs, and more while its error is over the budget."""

    runs: Annotated[Whole, Field(ge=2, le=64)] = 2
    most_runs: Annotated[Whole, Field(ge=2, le=64)] = 8
    error_budget: Positive = 0.5


class Bands(Section):
    """`q` lists scales besides q0; `compare` lists LHAPDF sets to draw beside the bands."""

    q: Annotated[
        list[Annotated[Real, Field(le=1e4)]], BeforeValidator(_listed), Field(max_length=10)
    ] = []
    draws: Annotated[Whole, Field(ge=100, le=20_000)] = 2000
    compare: Texts = []


class Lhapdf(Section):
    """The exported sets."""

    replicas: Annotated[Whole, Field(ge=0, le=1000)] = 100
    prefix: Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_]{0,40}$")] = "partonladder"


class Studies(Section):
    """The targets out_of_family, refit and tension. `model` defaults to the largest."""

    model: str | None = None
    truth_lhapdf: str | None = None
    realisations: Annotated[Whole, Field(ge=1, le=200)] = 8
    refits: Annotated[Whole, Field(ge=1, le=10)] = 3


class Config(Section):
    """The whole config."""

    seed: Whole = 1
    datasets: Annotated[list[DatasetConfig], Field(min_length=1, max_length=200)]
    models: Annotated[
        list[ModelConfig], BeforeValidator(_one_per_order), Field(min_length=1, max_length=200)
    ]
    families: dict[str, Positive] = {}
    cuts: Cuts = Cuts()
    theory: TheoryConfig = TheoryConfig()
    t0: T0 = T0()
    positivity: PositivityConfig = PositivityConfig()
    sampler: SamplerConfig = SamplerConfig()
    closure: Closure = Closure()
    health: Health = Health()
    bands: Bands = Bands()
    lhapdf: Lhapdf = Lhapdf()
    studies: Studies = Studies()

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        names = [model.name for model in self.models]
        sources = [source for d in self.datasets if (source := d.nnpdf or d.table)]
        labels = [dataset.label for dataset in self.datasets]
        for kind, values in (("model name", names), ("dataset", sources), ("dataset name", labels)):
            if twice := [value for value in values if values.count(value) > 1]:
                raise ValueError(f"duplicate {kind} {twice[0]!r}")
        if "average" in names:
            raise ValueError("the model name 'average' is kept for the evidence-weighted mixture")
        for family in self.families:
            if family not in (known := {model.family for model in self.models} - {""}):
                raise unknown("family", family, sorted(known))
        if self.studies.model not in (None, *names):
            raise unknown("model in studies:", self.studies.model, names)
        if any(q < self.theory.q0 for q in self.bands.q):
            raise ValueError("bands.q must not be below theory.q0")
        return self


def parse_config(raw: Mapping[str, Any]) -> Config:
    """Validate, or raise an InputError that says where each mistake is."""
    try:
        return Config.model_validate(raw)
    except ValidationError as error:
        lines = []
        for item in error.errors()[:10]:
            where = "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in item["loc"])
            message = item["msg"].removeprefix("Value error, ")
            if not isinstance(item["input"], Mapping | list):
                message += f" (it is {item['input']!r})"
            lines.append(f"{where.lstrip('.') or 'config'}: {message}")
        raise InputError("\n".join(dict.fromkeys(lines))) from None
