"""Negative controls. Each breaks the machine, and returns config changes and the gates to watch."""

from dataclasses import replace

import numpy as np

from partonladder.closure import experiments, recheck, score
from partonladder.data.covariance import Covariance
from partonladder.forms import priors
from partonladder.inference.fitter import Fitter

CALIBRATION = {
    "l1_pull",
    "l1_paired_mean",
    "l1_rank",
    "coverage68",
    "coverage95",
    "bias_to_variance",
}


def spoil_runs(monkeypatch, spoil):
    """The recheck would see the tampering at once, so it is switched off."""
    sample = Fitter.sample
    monkeypatch.setattr(recheck, "LARGEST_RECHECK", np.inf)
    monkeypatch.setattr(Fitter, "sample", lambda *arguments: spoil(sample(*arguments)))


def loud_noise(monkeypatch):
    noise = Covariance.noise
    monkeypatch.setattr(Covariance, "noise", lambda self, rng: 1.3 * noise(self, rng))
    return {}, {"l1_pull"}


def no_correlations(monkeypatch):
    monkeypatch.setattr(Covariance, "whiten", lambda self, array: (array.T / self.sigma).T)
    return {}, CALIBRATION


def narrow_bands(monkeypatch):
    bands = score.bands

    def narrowed(draws):
        band = bands(draws)
        return {key: (value + band["median"]) / 2 for key, value in band.items()}

    monkeypatch.setattr(score, "bands", narrowed)
    return {}, {"coverage68", "coverage95"}


def narrow_posterior(monkeypatch):
    def narrowed(likelihood, pseudo, run, rng):
        centre = np.average(run.z, 0, run.weights)
        return score.score(likelihood, pseudo, replace(run, z=(run.z + centre) / 2), rng)

    monkeypatch.setattr(experiments, "score", narrowed)
    return {}, CALIBRATION


def one_step(_):
    return {"sampler": {"kernel": "reflective", "steps": 1}}, {
        "evidence_rank_memory",
        "evidence_never_moved",
    }


def wrong_transform(monkeypatch):
    uniform = priors.Uniform.__call__
    monkeypatch.setattr(priors.Uniform, "__call__", lambda self, z: uniform(self, 0.9 * z))
    return {}, {"prior_transform"}


CONTROLS = {
    f.__name__: f
    for f in (
        loud_noise,
        no_correlations,
        narrow_bands,
        narrow_posterior,
        one_step,
        wrong_transform,
    )
}
