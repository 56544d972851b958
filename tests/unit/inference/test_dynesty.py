"""Our samplers against dynesty as it comes."""

import re
from itertools import islice

import dynesty
import numpy as np
import pytest
from dynesty.utils import compute_integrals
from scipy.special import ndtr, ndtri

from partonladder.inference.nested.evidence import RunningEvidence
from partonladder.inference.nested.samplers import BatchSampler, StockSampler
from partonladder.inference.nested.sampling import Settings, generator, sample
from toys import ROOT, Function

LIVE, STEPS, DLOGZ = 50, 3, 0.1
ROUNDING = 1e-10
PEAK = Function(lambda xp, z: -50 * ((z - 0.5) ** 2).sum(axis=-1), 2)
PLATEAU = Function(lambda xp, z: xp.maximum(-50 * ((z - 0.5) ** 2).sum(axis=-1), -100), 2)
CASES = [
    pytest.param(PEAK, "reflective", id="reflective"),
    pytest.param(PLATEAU, "reflective", id="reflective on a plateau"),
    pytest.param(PEAK, "rslice", id="rslice"),
    pytest.param(PEAK, "slice", id="slice"),
    pytest.param(PEAK, "rwalk", id="rwalk"),
    pytest.param(PLATEAU, "rslice", id="rslice on a plateau"),
]


def our_sampler(target, kernel):
    if kernel == "reflective":
        return BatchSampler(target, LIVE, STEPS, generator(0), None)
    return StockSampler(target, kernel, LIVE, STEPS, generator(0))


def their_results(target, kernel):
    """dynesty's loop, stopping rule and evidence. With its own kernels, none of our sampler."""
    if kernel == "reflective":
        sampler = our_sampler(target, kernel)
    else:
        rng = generator(0)
        z, log_l, _ = target.draw(LIVE, rng)
        sampler = dynesty.NestedSampler(
            target.log_l,
            ndtri,
            target.dimension,
            nlive=LIVE,
            bound="single",
            sample=kernel,
            live_points=[ndtr(z), z.copy(), log_l.copy()],
            rstate=rng,
            **{"walks" if kernel == "rwalk" else "slices": STEPS},
        )
    sampler.run_nested(dlogz=DLOGZ, print_progress=False)
    return sampler.results


def running_difference(target, kernel):
    """The largest difference between our ln Z so far and dynesty's, over all iterations."""
    theirs = their_results(target, kernel)
    ours = [so_far.log_z for so_far in islice(our_sampler(target, kernel).iterate(), theirs.niter)]
    return np.abs(ours - theirs.logz[: theirs.niter]).max()


@pytest.mark.parametrize(("target", "kernel"), CASES)
def test_a_run_has_dynestys_points_and_births(target, kernel):
    ours = sample(target, Settings(kernel, LIVE, STEPS, DLOGZ), generator(0))
    theirs = their_results(target, kernel)
    np.testing.assert_array_equal(ours.z, theirs.samples)
    np.testing.assert_array_equal(ours.log_l, theirs.logl)
    np.testing.assert_array_equal(ours.log_l_birth, np.r_[-np.inf, theirs.logl][theirs.samples_it])


@pytest.mark.parametrize(("target", "kernel"), CASES)
def test_the_running_evidence_is_dynestys(target, kernel):
    assert running_difference(target, kernel) < ROUNDING


def test_a_running_evidence_that_ignores_ties_is_not_dynestys(monkeypatch):
    add = RunningEvidence.add
    monkeypatch.setattr(RunningEvidence, "add", lambda self, log_l, ties: add(self, log_l, 1))
    assert running_difference(PLATEAU, "rslice") > 0.01


@pytest.mark.parametrize("kernel", ["reflective", "rslice"])
def test_the_reported_evidence_is_dynestys_integral_of_the_same_points(kernel):
    """dynesty shrinks X by n/(n + 1) and we by e^(-1/n), so it is handed our volumes."""
    ours = sample(PEAK, Settings(kernel, LIVE, STEPS, DLOGZ), generator(0))
    theirs = their_results(PEAK, kernel)
    live = np.r_[np.full(theirs.niter, LIVE), np.arange(LIVE, 0, -1)]

    def integral(live):
        # One more point, with no likelihood and no volume, closes the last trapezoid as we do.
        log_volumes = np.r_[-np.cumsum(1 / live), -1e3]
        return compute_integrals(logl=np.r_[theirs.logl, -1e300], logvol=log_volumes)[1][-1]

    assert ours.log_z == pytest.approx(integral(live), abs=ROUNDING)
    assert ours.log_z != pytest.approx(integral(live + 1), abs=0.01)
    # With its own volumes, ln X is less deep by a share 1/2n, and the posterior lies at ln X ≈ -H.
    convention = theirs.information[-1] / (2 * LIVE)
    assert theirs.logz[-1] - ours.log_z == pytest.approx(convention, rel=0.2)


def test_one_file_of_each_method_imports_dynesty():
    importers = [
        f"{path.parent.name}/{path.name}"
        for path in (ROOT / "workflow").rglob("*.py")
        if re.search(r"^\s*(from|import) dynesty", path.read_text(), re.MULTILINE)
    ]
    assert sorted(importers) == ["mapped/sampling.py", "nested/samplers.py"]
