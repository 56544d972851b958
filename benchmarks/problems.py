"""The real problems: the frozen dis648 tables if they are at hand, or else the default data."""

import os
import time
from dataclasses import replace

import pandas as pd
import yaml

from chain import Chain
from partonladder.likelihood.fast import CompiledModel, CompressedLikelihood
from partonladder.likelihood.target import Compiler
from toys import ROOT, default_config, dis648_config


def model(form):
    """`global` is the first model of config/global.yaml."""
    if form == "global":
        chain = Chain(yaml.safe_load((ROOT / "config/global.yaml").read_text()))
        return chain.fitter(chain.models["gaussian_process"]).model
    frozen = os.environ.get("PARTONLADDER_REFERENCE")
    config = (
        dis648_config()
        if frozen
        else default_config(models=[{"form": "msht20", "prior": {"*_a?": [-0.3, 0.3]}}])
    )
    chain = Chain(config if form == "msht20" else config | {"models": [{"form": form}]})
    return chain.fitter().model


def likelihood(model, xla=False):
    """With nothing compiled yet."""
    return CompressedLikelihood(CompiledModel(model, Compiler(xla=xla)), model.problem.data)


def timed(function, *args, **options):
    start = time.process_time()
    result = function(*args, **options)
    return result, time.process_time() - start


def fastest(repeats, function, *args):
    """The least CPU time of several calls, which is the least disturbed."""
    return min(timed(function, *args)[1] for _ in range(repeats))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*cells):
    row(*cells)
    row(*["---"] * len(cells))


def global_models(form):
    """On global DIS with the reference tables of E605, E866, CDF and D0's Z, and with all 26."""
    if not (folder := os.environ.get("PARTONLADDER_REFERENCE")):
        return []
    config = yaml.safe_load((ROOT / "config/global-dis.yaml").read_text())
    listed = pd.read_csv(f"{folder}/tables/datasets.csv", keep_default_na=False)
    config["datasets"] += [
        {"nnpdf": row.dataset, "variant": row.variant or None, "cfac": row.cfac.split()}
        for row in listed.itertuples()
    ]
    config["theory"] = config.get("theory", {}) | {"tables": f"{folder}/tables"}
    whole = Chain(config | {"models": [{"form": form}], "t0": {"form": "none"}}).fitter().model
    fewer = [
        i
        for i, dataset in enumerate(whole.problem.datasets)
        if not dataset.is_hadronic or dataset.name.startswith(("DYE605", "DYE866", "CDF", "D0_Z"))
    ]
    return [replace(whole, problem=whole.problem.only(fewer)), whole]
