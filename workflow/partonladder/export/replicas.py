"""Posterior draws at the input scale, and the LHAPDF sets that are made of them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import mode

import numpy as np

from .. import __version__
from ..config import Config
from ..files import slug
from ..inference.fitter import Fitter
from ..inference.run import Run
from ..inference.weights import apportion
from ..posterior.evolved import Q_MAX, X_MIN
from ..ranking.average import AVERAGE
from ..ranking.ladder import Ladder
from ..records import ArrayRecord
from ..theory import evolution
from ..theory.ensemble import evolve_each
from ..theory.settings import Settings
from . import lhapdf


@dataclass(frozen=True)
class Replicas(ArrayRecord):
    """Of one model, at q0. They are evolved when the sets are written.

    hoppet takes as long to start as to evolve 200 replicas, so one start serves all models.
    """

    x: np.ndarray  # where hoppet asks for them
    xf: np.ndarray  # [replica, flavour, x]
    alpha_s: np.ndarray  # [replica]


def draw_replicas(fitter: Fitter, run: Run, count: int, settings: Settings) -> Replicas:
    """From a merged run."""
    model = fitter.model
    theta = model.prior.theta(run.z[run.draws(count, fitter.rng("replicas"))])
    # hoppet's grid is the same at every order, and at the leading one it starts at once.
    evolution.start(settings, X_MIN, Q_MAX, loops=1)
    x = evolution.input_x()
    alpha_s = model.alpha_s(theta)
    if alpha_s is None:
        alpha_s = np.full(count, settings.alpha_s)
    return Replicas(x, model.curves(x, theta), alpha_s)


def _evolved(
    replicas: Replicas, settings: Settings, grid: Sequence[Settings]
) -> tuple[np.ndarray, list[lhapdf.OwnTheory]]:
    """x·f [replica, parton, x, Q], each at its own αs, with hoppet as last started."""
    x = evolution.input_x()
    np.testing.assert_allclose(replicas.x, x, rtol=1e-12, err_msg="hoppet has another grid")
    q = lhapdf.inner_scales(*grid)
    xf = np.empty((len(replicas.xf), len(evolution.PARTONS), len(lhapdf.X), len(q)), np.float32)
    theories = {}
    for alpha_s in np.unique(replicas.alpha_s).tolist():
        own = replace(settings, alpha_s=alpha_s)
        evolution.set_input_scale(own, own.q0)
        alike = replicas.alpha_s == alpha_s
        xf[alike] = evolve_each(x, replicas.xf[alike], lhapdf.X, q)
        theories[alpha_s] = lhapdf.OwnTheory(own, lhapdf.couplings(*grid))
    return xf, [theories[alpha_s] for alpha_s in replicas.alpha_s.tolist()]


def _mean_coupling(theories: Sequence[lhapdf.OwnTheory]) -> np.ndarray:
    """As a shift from the first, so that replicas with one αs give its very digits."""
    couplings = np.array([theory.alpha_s for theory in theories])
    return np.asarray(couplings[0] + (couplings - couplings[0]).mean(axis=0))


def write_sets(
    folder: Path, ladder: Ladder, replicas: Iterable[Replicas], config: Config, reference: str
) -> None:
    """A set for each ranked model, whose `replicas` come best first, and one for the average."""
    if not ladder.ranked:
        return
    by_model = {
        model.name: Settings.of(config.under(model.theory).theory) for model in config.models
    }
    grid = [by_model[name] for name in ladder.weights]

    def write(name: str, xf: np.ndarray, own: Sequence[lhapdf.OwnTheory], what: str) -> None:
        orders = " and ".join(sorted({theory.settings.order.upper() for theory in own}))
        description = f"{what}, {orders}. Member 0 is the mean of the posterior replicas."
        if len({(t.settings.alpha_s, t.settings.masses, t.settings.order) for t in own}) > 1:
            description += " Each replica has its own alpha_s and theory."
        about = {
            "SetDesc": description,
            "Authors": f"partonladder {__version__}",
            "Reference": reference,
        }
        path = folder / f"{config.lhapdf.prefix}_{slug(name)}"
        # The set states the order and the masses that most of its replicas have.
        usual = mode(replace(theory.settings, alpha_s=0.0) for theory in own)
        lhapdf.write_set(path, xf, _mean_coupling(own), usual, about, own, grid)

    weights = np.array(list(ladder.weights.values()))
    counts = apportion(weights, config.lhapdf.replicas) if weights.any() else weights.astype(int)
    shares = []
    theories = []
    started = None
    for name, count, at_q0 in zip(ladder.weights, counts, replicas, strict=True):
        settings = by_model[name]
        if started != (settings.masses, settings.order):
            evolution.start(settings, X_MIN, Q_MAX)
            started = settings.masses, settings.order
        members, own = _evolved(at_q0, settings, grid)
        write(name, members, own, f"The model {name}")
        shares.append(members[:count].copy())
        theories += own[:count]
    if not weights.any():
        return
    # Shuffled, so that the first few members are a fair sample too.
    order = np.random.default_rng(config.seed % 2**32).permutation(len(theories))
    what = "The evidence-weighted average"
    if ladder.missing:
        what += " (INCOMPLETE: a configured model is missing)"
    write(AVERAGE, np.concatenate(shares)[order], [theories[i] for i in order], what)
