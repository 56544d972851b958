"""The keys of `theory`, and of a rung's own changes to it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    PlainValidator,
    TypeAdapter,
    ValidationError,
    model_validator,
)

from ..names import folded
from .section import Section, mistakes
from .values import AnyCase, Fraction, Positive, Real, Whole

STANDARD = "standard"  # what tables call the config's own theory, unless `theories` names it
ALL = "all"  # and the average over theories
# One input scale and one folder serve every rung, and αs and the partons mean the same in all.
SHARED_KEYS = ("q0", "alpha_s_scale", "max_flavours", "tables", "mix_evolutions")
# How many numbers each kind of prior takes. The last two are its bounds.
BOUNDED_PRIORS = {"uniform": 2, "log_uniform": 2, "truncated_normal": 4}

_COUPLING: TypeAdapter[float] = TypeAdapter(Annotated[Real, Field(gt=0.05, lt=0.5)])
_FACTOR: TypeAdapter[float] = TypeAdapter(Annotated[Real, Field(ge=1, le=100)])


def _coupling(given: Any) -> float | dict[str, list[float]]:
    """A number, or a prior with bounds, since the tables are interpolated between those."""
    if not isinstance(given, Mapping | list | tuple):
        return _COUPLING.validate_python(given)
    spec = given if isinstance(given, Mapping) else {"uniform": given}
    for kind, numbers in spec.items():
        wanted = BOUNDED_PRIORS.get(folded(str(kind)))
        if len(spec) == 1 and isinstance(numbers, list | tuple) and len(numbers) == wanted:
            low, high = map(_COUPLING.validate_python, numbers[-2:])
            if low >= high:
                raise ValueError(f"the bounds [{low:g}, {high:g}] are reversed or equal")
            others = TypeAdapter(list[Real]).validate_python(numbers[:-2])
            return {folded(kind): [*others, low, high]}
    raise ValueError("give a number, [low, high] or {truncated_normal: [mean, sd, low, high]}")


def _tolerance(given: Any) -> float | str:
    """One message, in place of one for each kind of value."""
    if given == "auto":
        return "auto"
    try:
        return _FACTOR.validate_python(given)
    except ValidationError:
        raise ValueError(
            "give auto, or a number from 1 to 100, where 1 is the errors as stated"
        ) from None


Tolerance = Annotated[float | str, PlainValidator(_tolerance)]
Coupling = Annotated[float | dict[str, list[float]], PlainValidator(_coupling)]


def in_words(changes: Mapping[str, Any]) -> str:
    """A label for a theory that has no name. The ladder has a column for the tolerance."""
    words = [f"{key}: {value}" for key, value in sorted(changes.items()) if key != "tolerance"]
    return ", ".join(words) or STANDARD


class HigherTwist(Section):
    """Sampled terms H(x)/Q² for fixed-target data; `sd` is the prior's width in GeV²."""

    nodes: Annotated[
        list[Fraction], Field(max_length=20), AfterValidator(lambda v: sorted(set(v)))
    ] = []
    sd: Positive = 1.0


class Deuteron(HigherTwist):
    """A sampled ratio 1 + D(x) of the deuteron to a free nucleon; `sd` is the prior's width."""

    sd: Annotated[Positive, Field(le=0.3)] = 0.02


class TheoryConfig(Section):
    """Scales and pole masses in GeV."""

    q0: Annotated[Real, Field(ge=1, le=1000)] = 1.65
    order: Annotated[Literal["nlo", "nnlo"], AnyCase] = "nnlo"
    alpha_s: Coupling = 0.118
    alpha_s_scale: Annotated[Real, Field(ge=1)] = 91.2
    masses: tuple[Positive, Positive, Positive] = (1.51, 4.92, 172.5)
    max_flavours: Annotated[Whole, Field(ge=5, le=6)] = 5
    heavy_quarks: Annotated[Literal["massless", "fonll"], AnyCase] = "fonll"
    sin2_theta_w: Annotated[Real, Field(ge=0.1, le=0.4)] = 0.23126  # the effective angle
    target_mass: Annotated[Real, Field(ge=0, le=2)] = 0.938
    covariance: str | None = None
    higher_twist: HigherTwist = HigherTwist()
    deuteron: Deuteron = Deuteron()
    error_scale: Annotated[Literal["none", "overall", "by_dataset"], AnyCase] = "none"
    tolerance: Annotated[Tolerance, AnyCase] = "auto"
    tables: str | None = None
    mix_evolutions: bool = False
    scale_variations: bool = False

    @property
    def folder(self) -> Path | None:
        """That of `tables`."""
        return Path(self.tables).expanduser() if self.tables else None

    @property
    def alpha_s_range(self) -> tuple[float, float] | None:
        """The bounds of its prior, if αs is sampled."""
        if not isinstance(self.alpha_s, dict):
            return None
        ((*_, low, high),) = self.alpha_s.values()
        return low, high

    @property
    def central_alpha_s(self) -> float:
        """The fixed value, or the middle of that range."""
        if isinstance(self.alpha_s, dict):
            return sum(self.alpha_s_range or ()) / 2
        return self.alpha_s

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """A rung's own theory. Each key that it gives replaces this one's."""
        if shared := [key for key in SHARED_KEYS if key in changes]:
            raise ValueError(f"every model has the same {shared[0]}: set it in the config's theory")
        try:
            return self.model_validate(self.model_dump() | dict(changes))
        except ValidationError as error:
            raise ValueError(mistakes(error, whole="theory")) from None

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.error_scale == "by_dataset" and self.covariance:
            raise ValueError("`covariance` ties the datasets together: use error_scale: overall")
        if not self.masses[0] < self.masses[1] < self.masses[2] or self.q0 >= self.masses[1]:
            raise ValueError("masses must be [charm, bottom, top], with q0 below the bottom's")
        if self.heavy_quarks == "fonll" and self.masses[0] < 1:
            raise ValueError("FONLL evolves down to the charm mass, which must be at least 1 GeV")
        return self
