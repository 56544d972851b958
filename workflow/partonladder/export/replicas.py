"""Posterior draws as the members of an LHAPDF set of replicas."""

from dataclasses import replace
from statistics import mode

import numpy as np

from ..inference.weights import apportion
from ..posterior.evolved import Q_MAX, X_MIN
from ..posterior.pdf import Pdf
from ..theory import evolution
from . import lhapdf
from .lhapdf import Member


def _mean(replicas: list[Member]) -> Member:
    """It states the order and the masses that most replicas have."""
    xf = sum(replica.xf.astype(float) for replica in replicas) / len(replicas)
    # As a shift from the first, so that replicas with one αs give its very digits.
    couplings = np.array([replica.alpha_s for replica in replicas])
    alpha_s = couplings[0] + (couplings - couplings[0]).mean(axis=0)
    return Member(np.asarray(xf), alpha_s, mode(replica.settings for replica in replicas))


def replica_members(pdf: Pdf, count: int) -> list[Member]:
    """The mean, and then so many draws, each evolved with its own αs and its model's theory.

    Each model gives its first draws, in proportion to its weight. They are shuffled, so that the
    first few members are a fair sample too.
    """
    theories = lhapdf.theories_of(pdf)
    scales = lhapdf.inner_scales(*theories)
    counts = apportion(np.array(pdf.counts), count)
    replicas = []
    started = None
    for posterior, settings, share in zip(pdf.posteriors, theories, counts, strict=True):
        if share and started != (settings.masses, settings.order):  # a start takes seconds
            evolution.start(settings, X_MIN, Q_MAX)
            started = settings.masses, settings.order
        for alpha_s in np.unique(posterior.alpha_s[:share]).tolist():
            evolution.set_input_scale(replace(settings, alpha_s=alpha_s), settings.q0)
            couplings = lhapdf.couplings(*theories)
            x = evolution.input_x()
            at_nodes = posterior.xf[:share][posterior.alpha_s[:share] == alpha_s]
            for at_q0 in at_nodes @ posterior.spline.weights(x).T:
                evolution.evolve(x, at_q0)
                xf = evolution.evolved(lhapdf.X, scales).astype(np.float32)
                replicas.append(Member(xf, couplings, settings))
    order = np.random.default_rng(0).permutation(count)
    return [_mean(replicas), *(replicas[i] for i in order)]
