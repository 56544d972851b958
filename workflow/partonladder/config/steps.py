"""The keys of each step after the theory: sampling, closure, health, bands and studies."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from . import values
from .datasets import DatasetConfig
from .section import Section
from .values import AnyCase, Fraction, Name, Positive, Real, Texts, Tidy, Whole

FEWEST_REALISATIONS = 3


class PositivityConfig(Section):
    """What the prior keeps positive at each x: flavours at q0, structure functions at q2."""

    flavours: Annotated[
        list[Literal["g", "u", "ubar", "d", "dbar", "s", "sbar", "c", "cbar"]], AnyCase
    ] = []
    structure_functions: Annotated[
        list[Literal["f2_proton", "f2_deuteron", "fl_proton"]], AnyCase
    ] = []
    x: Annotated[list[Annotated[Fraction, Field(ge=1e-9)]], Field(min_length=1, max_length=50)] = [
        0.01,
        0.1,
        0.3,
        0.5,
        0.7,
    ]
    q2: Annotated[Positive, Field(le=1e8)] = 5.0


class SamplerConfig(Section):
    """The same settings serve closure fits and real ones."""

    kernel: Annotated[Literal["auto", "reflective", "rslice", "slice", "rwalk"], AnyCase] = "auto"
    live_points: Annotated[Whole, Field(ge=25, le=20_000)] = 400
    steps: Annotated[int | Literal["auto"], BeforeValidator(values.steps)] = "auto"
    dlogz: Annotated[Real, Field(ge=1e-3, le=1)] = 0.1
    compiler: Annotated[Literal["simd", "xla"], AnyCase] = "simd"
    search_draws: Annotated[
        Annotated[Whole, Field(ge=1000, le=10**10)] | Literal["auto"], AnyCase
    ] = "auto"
    checkpoint_seconds: Positive = 60.0


class Closure(Section):
    """The ensemble of L1 fits."""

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
        list[Annotated[Real, Field(le=1e5)]], BeforeValidator(values.listed), Field(max_length=10)
    ] = []
    draws: Annotated[Whole, Field(ge=100, le=20_000)] = 2000
    compare: Annotated[Texts, Field(max_length=50)] = []


class Lhapdf(Section):
    """The exported sets. `models` holds their names, `average` or `all`."""

    HESSIAN: ClassVar[str] = "average_hessian"  # the name of that set, after the prefix
    WITH_ALPHA_S: ClassVar[str] = "_pdfas"  # ends the name of a set with the variations of αs
    MOST_MEMBERS: ClassVar[int] = 1000  # besides member 0

    models: Annotated[list[Tidy], BeforeValidator(values.listed)] = ["average"]
    replicas: Annotated[Whole, Field(ge=0, le=MOST_MEMBERS)] = 100
    prefix: Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_]{0,40}$")] = "partonladder"
    eigenvectors: Annotated[Whole, Field(ge=0, le=MOST_MEMBERS)] = 200
    alpha_s_step: Annotated[Real, Field(ge=0, le=0.01)] = 0.001


class ForeignTruths(Section):
    """`realisations` pseudo-experiments are shared among the truths. 0 switches the stage off."""

    realisations: Annotated[Whole, Field(ge=0, le=500)] = 8
    lhapdf: Annotated[Texts, Field(max_length=50)] = []
    built_in: bool = True

    @model_validator(mode="after")
    def _has_a_truth(self) -> Self:
        if self.realisations and not (self.built_in or self.lhapdf):
            raise ValueError("without the built-in truths, `lhapdf` must name a set")
        return self


class Studies(Section):
    """The targets that study a ladder. `model` defaults to the largest rigid one."""

    model: Tidy | None = None
    refits: Annotated[Whole, Field(ge=1, le=10)] = 3
    tolerances: Annotated[
        list[Positive], BeforeValidator(values.listed), Field(min_length=1, max_length=5)
    ] = [1.0, 3.0]
    replicas: Annotated[Whole, Field(ge=20, le=10_000)] = 100
    future: Annotated[
        dict[Name, Annotated[Texts, Field(min_length=1)]],
        Field(max_length=10),
        BeforeValidator(values.tidy_keys),
    ] = {}
    forecast: Annotated[
        list[DatasetConfig], BeforeValidator(values.listed), Field(max_length=20)
    ] = []

    @field_validator("forecast")
    @classmethod
    def _tables(cls, forecast: list[DatasetConfig]) -> list[DatasetConfig]:
        if not all(entry.table and not entry.grid for entry in forecast):
            raise ValueError("each needs a `table` of deep-inelastic kinematics and uncertainties")
        return forecast
