"""When a number's spread is not what the data say about it."""

import inspect
import warnings
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

import numpy as np

from ..config import Cuts
from ..data.dataset import Dataset
from ..theory.evolution import PARTONS
from ..theory.partons import FLAVOURS
from .evolved import X_MIN
from .record import Posterior, Quantity

EXTRAPOLATED = 0.1  # the share of a value that may come from outside the data's reach
FIXED = 3e-4  # a smaller relative spread is the integrals' own error, since no data are so precise
SMALLEST_MOMENT = 0.01  # one that is zero, as the number of s - s̄ is, counts as this large
ROUGH = 0.1  # the spline's error, in standard deviations
PACKAGE = Path(__file__).parent.parent


class PdfWarning(UserWarning):
    """The numbers are returned, but must be read with care."""


def warn(message: str) -> None:
    """As from the line of the user's that asked."""
    level = 1
    frame = inspect.currentframe()
    while frame and Path(frame.f_code.co_filename).is_relative_to(PACKAGE):
        frame = frame.f_back
        level += 1
    warnings.warn(message, PdfWarning, stacklevel=level)


def silenced() -> AbstractContextManager[None]:
    """For the project's own use of the draws, whose tables say where the data are."""
    return warnings.catch_warnings(action="ignore", category=PdfWarning)


def _reach(posterior: Posterior) -> str:
    return "the data's reach ({:g} ≤ x ≤ {:g})".format(*posterior.x_range)


def fault_of(name: str, posterior: Posterior) -> str:
    """Why the stored draws do not stand for the form, if they do not."""
    if not np.isfinite(posterior.xf).all():
        where = posterior.x[~np.isfinite(posterior.xf).all(axis=(0, 1))]
        return f"some draws of {name} are not finite at x = {where[-1]:g}"
    if not posterior.spline_error <= ROUGH:
        return (
            f"{name} is too rough for the stored nodes: x·f between them is off by up to"
            f" {posterior.spline_error:.2g} standard deviations"
        )
    return ""


def on_the_draws(posteriors: Mapping[str, Posterior]) -> None:
    """What holds for every quantity."""
    for name, posterior in posteriors.items():
        if fault := fault_of(name, posterior):
            warn(fault)


def on_missing(models: Sequence[str]) -> None:
    """Those that should be in the average, but are not ranked."""
    if models:
        warn(f"the average is incomplete: it lacks {', '.join(models)}")


def on_x(what: str, x: np.ndarray, posterior: Posterior) -> None:
    """For a quantity that is tied to these x."""
    low, high = posterior.x_range
    if len(outside := x[(x < low) | (x > high)]):
        more = f" and {len(outside) - 1} more points" if len(outside) > 1 else ""
        warn(
            f"{what} at x = {outside[0]:g}{more} lies outside {_reach(posterior)}, where the"
            " forms and their priors decide"
        )


def on_integral(what: str, quantity: Quantity, values: np.ndarray, posterior: Posterior) -> None:
    """For a quantity that sums over x: how much of it goes if x·f at q0 is cut to the reach?"""
    low, high = posterior.x_range
    inside = (low <= posterior.x) & (posterior.x <= high)
    whole = posterior.of_mean(quantity, np.ones_like(inside))
    lost = np.abs(whole - posterior.of_mean(quantity, inside))
    size = np.maximum(np.abs(whole), values.std(axis=0))
    share = (lost / size.clip(1e-300)).max()
    if share > EXTRAPOLATED:
        amount = f"{min(share, 1):.0%}" if len(whole) == 1 else f"up to {min(share, 1):.0%}"
        warn(
            f"{amount} of {what} comes from PDFs outside {_reach(posterior)}, where the forms and"
            " their priors decide"
        )


def vanishes_at_q0(partons: np.ndarray, posterior: Posterior) -> bool:
    """Is this sum of light partons zero in every draw, as d̄ - ū is in some forms?"""
    at_q0 = partons[[PARTONS.index(flavour) for flavour in FLAVOURS]]
    if np.abs(at_q0).sum() < np.abs(partons).sum():  # no form has bottom or top
        return False
    terms = at_q0[:, None] * posterior.xf[:100]
    return bool((np.abs(terms.sum(axis=1)) <= 1e-12 * np.abs(terms).sum(axis=1)).all())


def has_no_spread(values: np.ndarray) -> bool:
    """At any point where it is not simply zero."""
    return bool((values.std(axis=0) < FIXED * np.abs(values.mean(axis=0))).any())


def on_fixed(what: str, shares: Mapping[str, float]) -> None:
    """`shares` holds the models that fix it, each with its share of the draws."""
    if shares:
        warn(
            f"{what} is fixed by construction in {', '.join(shares)}"
            f" ({sum(shares.values()):.0%} of the draws), so its spread is not a measurement"
        )


def on_divergence(what: str, growth: np.ndarray, values: np.ndarray) -> None:
    """`growth` is what each further e-fold in x would add to each draw of a moment."""
    size = np.maximum(np.abs(np.median(values, axis=0)), SMALLEST_MOMENT)
    if share := (growth > FIXED * size).any(axis=1).mean():
        warn(
            f"{what} does not converge at small x in {share:.1%} of the draws, and is cut off at"
            f" x = {X_MIN:g} there. Give x_min"
        )


def on_cuts(points: Dataset, posterior: Posterior) -> None:
    """The fit left such points out, since its theory lacks their power corrections."""
    cuts = Cuts.model_validate(posterior.cuts)
    w2 = points.q2 * (1 - points.x) / points.x
    if count := ((points.q2 <= cuts.q2_min) | (w2 <= cuts.w2_min)).sum():
        warn(f"{count} of the points of {points.name} would not pass the fit's cuts, {cuts}")
