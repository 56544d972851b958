"""One run of dynesty (Speagle, arXiv:1904.02180) on the weights, through its public interface.

The weights vary so little that a new live point is simply the next draw above the threshold. So
there is no bound, no chain and nothing to mix.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from dynesty import NestedSampler
from dynesty.internal_samplers import InternalSampler, SamplerArgument, SamplerReturn
from scipy.special import ndtri

from ..run import Run
from ..weights import pareto_k
from .proposal import Proposal, efficiency

BATCH = 256  # draws that are solved together
# For each live point and step. The 4 usual steps then reach ln X = -2, where half of Z is behind.
# dynesty's dlogz is no use here: it trusts the highest weight, and a long tail keeps raising that.
DRAWS_A_STEP = 2
WEIGHTLESS = -1e6  # below the mode's ln L. dynesty wants finite values, and no ties


class NextAbove(InternalSampler):  # type: ignore[misc]
    """dynesty's own rejection sampling solves one point at a time, at 30 times the cost."""

    def prepare_sampler(self, **arguments: Any) -> list[SamplerArgument]:
        """Hand the stream of draws on to `sample`."""
        self.sampler_kwargs["next_draw"] = self.input_kwargs["next_draw"]
        return list(super().prepare_sampler(**arguments))

    @staticmethod
    def sample(args: SamplerArgument) -> SamplerReturn:
        """The next draw above the threshold."""
        calls = 0
        while True:
            calls += 1
            u, v, log_weight = args.kwargs["next_draw"]()
            if log_weight > args.loglstar:
                return SamplerReturn(u, v, log_weight, calls, [], None, {})


class Weights:
    """ln(weight) as a function of a standard normal v, which remembers where each v led."""

    def __init__(self, proposal: Proposal) -> None:
        self.proposal = proposal
        self.floor = proposal.transport.target.log_l(proposal.transport.mode[None])[0] + WEIGHTLESS
        self.found: dict[bytes, tuple[np.ndarray, float]] = {}  # z, and the data's ln L
        self.log_weights: list[float] = []
        self.failed = 0

    def of(self, v: np.ndarray) -> np.ndarray:
        """Of each row."""
        draws = self.proposal.draws(v)
        self.found |= {
            row.tobytes(): (z, log_l) for row, z, log_l in zip(v, draws.z, draws.log_l, strict=True)
        }
        self.log_weights += draws.log_weights.tolist()
        self.failed += int(draws.failed.sum())
        return np.asarray(np.maximum(draws.log_weights, self.floor + v[:, 0]))

    def stream(self, rng: np.random.Generator) -> Iterator[tuple[np.ndarray, np.ndarray, float]]:
        """Points of the unit cube, each with its v and its ln(weight), without end."""
        while True:
            u = rng.random((BATCH, len(self.proposal.centre)))
            v = ndtri(u)
            yield from zip(u, v, self.of(v).tolist(), strict=True)


def sample(proposal: Proposal, live_points: int, steps: int, rng: np.random.Generator) -> Run:
    """Runs of one proposal have one likelihood, and so can be merged."""
    weights = Weights(proposal)
    stream = weights.stream(rng)
    first = [
        np.array(part) for part in zip(*(next(stream) for _ in range(live_points)), strict=True)
    ]
    sampler = NestedSampler(
        lambda v: weights.of(v[None])[0],
        ndtri,
        len(proposal.centre),
        nlive=live_points,
        bound="none",
        sample=NextAbove(next_draw=lambda: next(stream)),
        first_update={"min_ncall": 0, "min_eff": 100},  # from the start
        live_points=first,
        rstate=rng,
    )
    # n ln(N/n) deaths take about N draws.
    deaths = int(live_points * np.log(DRAWS_A_STEP * steps))
    for _ in sampler.sample(maxiter=deaths, dlogz=None, save_bounds=False):
        pass
    for _ in sampler.add_live_points():
        pass
    results = sampler.results
    z, data_log_l = zip(*(weights.found[v.tobytes()] for v in results.samples), strict=True)
    log_weights = np.array(weights.log_weights)
    diagnostics = {
        "live_points": live_points,
        "calls": len(log_weights),
        "non_finite": int(np.isinf(log_weights).sum()) - weights.failed,
        "prior_fraction": proposal.prior_fraction,
        "failed_solves": weights.failed / len(log_weights),
        "efficiency": efficiency(log_weights),
        "tail": pareto_k(log_weights),
    }
    # A point of iteration i was born above the i-th dead point. Those of 0 are the prior's.
    log_l_birth = np.r_[-np.inf, results.logl][results.samples_it]
    return Run(np.array(z), results.logl, log_l_birth, diagnostics, -2 * np.array(data_log_l))
