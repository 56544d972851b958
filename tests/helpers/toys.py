"""Small problems with known answers, and a tiny project for workflow tests."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
import yaml
from scipy import stats

from partonladder.data.dataset import Dataset
from partonladder.inference.modes import DISTANCES, Modes
from partonladder.likelihood.target import Compiler, Target
from partonladder.ranking.reduction import Gaussian

ROOT = Path(__file__).parents[2]
TABLES = ("ladder", "certificates", "bands", "audit")
FORMS = """
import jax.numpy as jnp
from partonladder.forms import Form, quarks

class Power(Form):
    prior = {"a": [0.5, 1.5], "b": [2, 4], "c": {"normal": [0, 0.3]}}
    sum_rules = ()

    def xf(self, x, p):
        g = p["a"] * (1 - x) ** p["b"] * (1 + p["c"] * jnp.sqrt(x))
        return quarks(g=g, uv=g * x, dv=g * x / 2, ubar=g / 9, dbar=g / 8, s=g / 20)
"""


def reference(name):
    """A file in the folder of reference values, which is not part of the project."""
    if not (folder := os.environ.get("PARTONLADDER_REFERENCE")):
        pytest.skip("PARTONLADDER_REFERENCE is not set")
    return Path(folder).resolve() / name


def with_lhapdf(script, sets, given):
    """Run a script in the Python that has the LHAPDF library. JSON goes in and comes out."""
    if not (python := shutil.which(os.environ.get("PARTONLADDER_LHAPDF_PYTHON", ""))):
        pytest.skip("PARTONLADDER_LHAPDF_PYTHON does not name a Python that has lhapdf")
    start = "import json, sys, lhapdf\nlhapdf.setVerbosity(0)\ngiven = json.load(sys.stdin)\n"
    printed = subprocess.check_output(
        [python, "-c", start + script],
        input=json.dumps(given),
        env={"LHAPDF_DATA_PATH": str(sets)},
        text=True,
    )
    return json.loads(printed.splitlines()[0])


def dataset(x, q2, observable="f2_proton", y=np.nan, **changes):
    x = np.array(x, float)
    fields = {
        "name": observable,
        "observable": observable,
        "x": x,
        "q2": np.broadcast_to(q2, x.shape).astype(float),
        "y": np.broadcast_to(y, x.shape).astype(float),
        "value": np.ones(len(x)),
        "independent": np.tile([0.1, 0.0], (len(x), 1)),
        "sources": [],
        "multiplicative": np.zeros(0, bool),
        "shifts": np.zeros((len(x), 0)),
        "covariance": np.zeros((0, 0)),
        "kept": np.ones(len(x), bool),
    }
    return Dataset(**fields | changes)


def benchmark_pdf(x):
    """The Les Houches benchmark's input (hep-ph/0204316), in the order of FLAVOURS."""
    dbar = 0.1939875 * x**-0.1 * (1 - x) ** 6
    ubar = dbar * (1 - x)
    s, g = 0.2 * (ubar + dbar), 1.7 * x**-0.1 * (1 - x) ** 5
    d, u = 3.06432 * x**0.8 * (1 - x) ** 4 + dbar, 5.1072 * x**0.8 * (1 - x) ** 3 + ubar
    return np.array([0 * x, s, ubar, dbar, g, d, u, s, 0 * x])


class Function(Target):
    """A target from ln L(xp, z), where xp is NumPy or jax.numpy."""

    def __init__(self, function, dimension):
        self.function, self.dimension, self.shared, self.compiler = (
            function,
            dimension,
            {},
            Compiler(),
        )

    def log_l(self, z):
        with np.errstate(all="ignore"):
            return self.function(np, z)

    def surrogate(self, shared, z):
        return self.function(jnp, z), jnp.zeros(0)


def write_fk(path, x, nodes=None, q0=1.65):
    """A smearing of the gluon around each point's x. Returns the table."""
    nodes = np.linspace(0.04, 0.8, 12) if nodes is None else nodes
    fk = np.exp(-(((np.array(x)[:, None] - nodes) / 0.08) ** 2))[:, None]
    with h5py.File(path, "w") as file:
        file["fk"], file["x"], file["pids"], file.attrs["q0"] = fk, nodes, [21], q0
    return fk[:, 0], nodes


def tiny_project(folder, **changes):
    """Thirty points and two small models. Returns the config, which is also written."""
    folder.mkdir(parents=True, exist_ok=True)
    x = np.linspace(0.05, 0.7, 30)
    fk, nodes = write_fk(folder / "fk.h5", x)
    truth = fk @ (1 - nodes) ** 3
    value = truth * (1 + 0.03 * np.random.default_rng(0).standard_normal(len(x)))
    rows = [
        f"{a:.4f},{40 + i},{v:.6f},{0.03 * t:.6f},{0.02 * v:.6f}"
        for i, (a, v, t) in enumerate(zip(x, value, truth, strict=True))
    ]
    (folder / "data.csv").write_text("\n".join(["x,q2,value,stat,add_norm", *rows]) + "\n")
    (folder / "forms.py").write_text(FORMS)
    config = {
        "datasets": [{"name": "toy", "table": "data.csv", "fk": "fk.h5"}],
        "models": [
            {"name": "free", "form": "forms.py:Power"},
            {"name": "pinned", "form": "forms.py:Power", "prior": {"c": 0}},
        ],
        "t0": {"form": "none"},
        "sampler": {"live_points": 80, "steps": 4},
        "closure": {"realisations": 3},
        "bands": {"draws": 200},
        "lhapdf": {"replicas": 0},
        "foreign_truths": {"realisations": 0},
    } | changes
    config["sampler"] = {"search_draws": 2**14} | config["sampler"]
    write_config(folder, config)
    return config


def second_dataset(folder, scale=1.0):
    """Twenty more points of the same truth, times `scale`. Returns their entry for the config."""
    x = np.linspace(0.1, 0.6, 20)
    fk, nodes = write_fk(folder / "other.h5", x)
    value = scale * fk @ (1 - nodes) ** 3
    table = pd.DataFrame({"x": x, "q2": 50, "value": value, "stat": 0.02 * value})
    table.to_csv(folder / "other.csv", index=False)
    return {"table": "other.csv", "fk": "other.h5"}


def covers(row, realisations):
    """Within 3σ, if each realisation counts as one trial. E|z| = 0.8, with a spread of 0.6."""
    expected = np.array([0.68, 0.95, 0.8])
    errors = np.sqrt(np.array([0.68 * 0.32, 0.95 * 0.05, 0.6**2]) / realisations)
    return (np.abs(row[["coverage68", "coverage95", "bias"]] - expected) < 3 * errors).all()


def write_config(folder, config):
    (folder / "config").mkdir(exist_ok=True)
    (folder / "config/config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))


def default_config(**changes):
    return yaml.safe_load((ROOT / "config/config.yaml").read_text()) | changes


def shipped(name):
    """One of the configs in config/. Any tables that it needs are the reference's."""
    config = default_config(**yaml.safe_load((ROOT / f"config/{name}.yaml").read_text()))
    if "tables" in config.get("theory", {}):
        config["theory"]["tables"] = str(reference("tables"))
    return config


def dis648_config(**changes):
    folder = reference("dis648")
    rows = [line.split(",") for line in (folder / "prior.csv").read_text().split()[1:]]
    files = {"table": "data.csv", "covariance": "covariance.npy", "fk": "fk.h5"}
    return {
        "datasets": [{"name": "dis648"} | {key: str(folder / name) for key, name in files.items()}],
        "models": [{"form": "msht20", "prior": {n: [float(a), float(b)] for n, a, b in rows}}],
    } | changes


def environment():
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return os.environ | {"PATH": path, "PYTHONPATH": str(ROOT / "workflow")}


def command(folder, *words, succeeds=True):
    """Run a command in the folder. Returns all that it printed."""
    done = subprocess.run(
        [*map(str, words)],
        cwd=folder,
        env=environment(),
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    assert (done.returncode == 0) == succeeds, done.stdout[-6000:]
    return done.stdout


def snakemake(folder, *flags, cores=2, succeeds=True):
    return command(
        folder, "snakemake", *flags, "-s", ROOT / "Snakefile", "--cores", cores, succeeds=succeeds
    )


def partonladder(folder, *words, succeeds=True):
    assert words[:1] != ("fetch",), "it could reach NNPDF's server: see test_fetch.py"
    return command(folder, sys.executable, "-m", "partonladder", *words, succeeds=succeeds)


def table_bytes(folder):
    found = {
        p.name: p.read_bytes() for p in (folder / "results").glob("*.csv") if p.stem != "timings"
    }
    assert {f"{name}.csv" for name in TABLES} <= set(found)
    return found


def closed_form(likelihood):
    """ln Z and the posterior of z, for a model that is linear in it."""
    model = likelihood.compiled.model
    points = np.vstack([np.zeros(model.dimension), np.eye(model.dimension)])
    white = model.problem.covariance.whiten(
        (model.evaluate(model.prior.theta(points))[1] - model.problem.data).T
    )
    residual, slope = white[:, 0], white[:, 1:] - white[:, :1]
    covariance = np.linalg.inv(np.eye(model.dimension) + slope.T @ slope)
    mean = -covariance @ slope.T @ residual
    return (
        (np.linalg.slogdet(covariance)[1] - residual @ (residual + slope @ mean)) / 2,
        mean,
        covariance,
    )


def direct_fit(design, data, mean, variance):
    """Evidence and posterior of a linear model with unit noise, in data space."""
    marginal = design * variance @ design.T + np.eye(len(data))
    gain = (design * variance).T @ np.linalg.inv(marginal)
    log_z = stats.multivariate_normal(design @ mean, marginal).logpdf(data)
    return log_z, mean + gain @ (data - design @ mean), np.diag(variance) - gain @ design * variance


def regression(seed, points=16, true=4, irrelevant=8):
    """Friston and Penny's second example."""
    rng = np.random.default_rng(seed)
    design = rng.standard_normal((points, true + irrelevant))
    data = design[:, :true] @ rng.normal(0, np.sqrt(8), true) + rng.standard_normal(points)
    prior = np.zeros(true + irrelevant), np.full(true + irrelevant, 8.0)
    log_z, mean, covariance = direct_fit(design, data, *prior)
    return design, data, log_z, Gaussian(mean, covariance, *prior)


def modes_at(target, centres, curvatures):
    """Modes at known places, with the coordinates as their axes."""
    axes = np.eye(target.dimension)
    offsets = np.einsum("ia,s,t->asti", axes, [-1, 1], DISTANCES)
    curvatures = np.full(target.dimension, curvatures, dtype=float)
    return Modes.join(
        [Modes.scanned(c, axes, curvatures, target.log_l(c + offsets)) for c in centres]
    )
