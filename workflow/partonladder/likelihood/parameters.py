"""The theory's own parameters: their names, and their default priors."""

import sys
from typing import Any

from ..config import TheoryConfig
from ..errors import InputError
from ..forms.priors import LogNormal, LogUniform, Normal, Prior
from ..theory.coupling import ALPHA_S

ERROR_SCALE = LogUniform(0.5, 2.0)


def higher_twist_prior(nodes: int, sd: float) -> dict[str, Normal]:
    """The parameters H(x) at each node, in GeV²."""
    return {f"ht_{target}_{i + 1}": Normal(0.0, sd) for target in "pd" for i in range(nodes)}


def deuteron_prior(nodes: int, sd: float) -> dict[str, Normal]:
    """The deuteron's structure functions over a free nucleon's, less 1, at each node."""
    return {f"deuteron_{i + 1}": Normal(0.0, sd) for i in range(nodes)}


def error_scale_names(theory: TheoryConfig, datasets: int) -> list[str]:
    """For each dataset, the parameter that multiplies its uncertainties. Empty if none does."""
    if theory.error_scale == "by_dataset":
        return [f"error_scale_{i + 1}" for i in range(datasets)]
    return ["error_scale"] * datasets if theory.error_scale == "overall" else []


def theory_prior(theory: TheoryConfig, datasets: int) -> dict[str, Any]:
    """All of them. A model's `prior` may change these like a form's."""
    twist = theory.higher_twist
    return {
        **higher_twist_prior(len(twist.nodes), twist.sd),
        **deuteron_prior(len(theory.deuteron.nodes), theory.deuteron.sd),
        **({ALPHA_S: theory.alpha_s} if theory.alpha_s_range else {}),
        **dict.fromkeys(error_scale_names(theory, datasets), ERROR_SCALE),
    }


def support(prior: Prior, name: str) -> tuple[float, float]:
    """The least and the greatest value of a parameter, free or fixed."""
    if name in prior.fixed:
        return prior.fixed[name], prior.fixed[name]
    marginal = prior.free[name]
    if isinstance(marginal, Normal):
        return -float("inf"), float("inf")
    if isinstance(marginal, LogNormal):
        return sys.float_info.min, float("inf")
    return marginal.low, marginal.high


def check_theory_prior(prior: Prior, theory: TheoryConfig, datasets: int) -> None:
    """Refuse a model's changes that take a parameter to where it has no meaning."""
    if bounds := theory.alpha_s_range:
        low, high = support(prior, ALPHA_S)
        if low < bounds[0] or high > bounds[1]:
            raise InputError(
                f"prior of {ALPHA_S}: it must stay between {bounds[0]:g} and {bounds[1]:g}, where"
                " theory.alpha_s has the tables interpolated"
            )
    for name in error_scale_names(theory, datasets):
        if support(prior, name)[0] <= 0:
            raise InputError(f"prior of {name}: it needs a positive lower bound")
