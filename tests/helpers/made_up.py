"""A finished run of any size, with tables that no fit made."""

import numpy as np
import pandas as pd

from partonladder.config import parse_config
from partonladder.files import file_digest, write_json, write_text
from partonladder.likelihood.problem import Problem
from partonladder.likelihood.tolerance import Tolerance
from partonladder.posterior.draws import band_x
from partonladder.report import terms
from partonladder.results.formats import as_csv
from partonladder.results.messages.fitted import what_was_fitted
from partonladder.results.messages.message import (
    MESSAGES,
    SUMMARY,
    VERDICT,
    Message,
    write_messages,
)
from partonladder.results.reader import MANIFEST, VARIATIONS, Results, posterior_file
from partonladder.results.tables.held_out import tolerance_table
from partonladder.results.tables.points import with_kinematics, with_reach
from posteriors import posterior
from toys import dataset

FLAVOURS = ["g", "u", "ubar", "d", "dbar", "s", "sbar", "uv", "dv"]
PRIOR = {"a": {"uniform": [0, 1]}, "b": {"normal": [0, 0.3]}}
NO_TOLERANCE = Tolerance(np.zeros((0, 0)), np.zeros(0), np.zeros(0), 1)


def crossed(first, second):
    return [grid.ravel() for grid in np.meshgrid(first, second, indexing="ij")]


def fixed_target(name="F2"):
    x, q2 = crossed([0.07, 0.1, 0.25, 0.45, 0.75], np.geomspace(8, 200, 6))
    return dataset(x, q2, name=name, value=0.4 * (1 - x) ** 3 * q2 ** (0.05 - 0.3 * x))


def collider(name="NC"):
    q2, y = crossed(np.geomspace(4, 20_000, 21).round(), [0.3, 0.5, 0.8])
    x = q2 / (318**2 * y)
    return dataset(x, q2, "nc_positron", y, name=name, value=0.3 * x**-0.15 * (1 - x))


def hadronic(name, mass, rapidity, value, sqrt_s=7000.0):
    mass, rapidity, value = np.broadcast_arrays(*map(np.atleast_1d, (mass, rapidity, value)))
    x = mass / sqrt_s * np.exp(-np.abs(rapidity))
    energies = np.full(len(x), sqrt_s)
    return dataset(x, mass**2, "CMS_A", name=name, value=value, rapidity=rapidity, sqrt_s=energies)


def w_and_z(name="W and Z"):
    rapidity = np.tile([0.2, 0.6, 1.0, 1.4], 3)
    value = np.repeat([600.0, 400, 130], 4) * (1 - 0.1 * rapidity**2)
    return hadronic(name, np.repeat([80.4, 80.4, 91.2], 4), rapidity, value)


def total(name="top pairs"):
    return hadronic(name, 172.5, 0.0, 180.0)


def prediction_tables(datasets, models):
    """The data lie 2% above the theory, whose band is ±1%."""
    problem = Problem(datasets, None)
    theory = problem.data / 1.02
    points = pd.DataFrame({name: problem.column(name) for name in ("x", "q2", "value")}).assign(
        dataset=[each.name for each in datasets for _ in each.x],
        sigma=0.03 * np.abs(problem.data),
        theory=theory,
        lo68=theory - 0.01 * np.abs(theory),
        hi68=theory + 0.01 * np.abs(theory),
        shift=0.005 * theory,
        pull=np.sin(np.arange(len(theory))),
    )
    chi2s = [(model, d.name, len(d), 1.1 * len(d)) for model in models for d in datasets]
    chi2s = pd.DataFrame(chi2s, columns=["model", "dataset", "n_data", "chi2"])
    predictions = pd.concat([points.assign(model=model) for model in models])
    return with_kinematics(predictions, datasets), with_reach(chi2s, problem)


def _bands(models):
    """They widen at large x until they hold zero."""
    x = band_x(1e-4)
    rows = []
    for place, model in enumerate(models):
        for power, flavour in enumerate(FLAVOURS, 3):
            median = x**-0.1 * (1 - x) ** power * (1 + 0.01 * place)
            width = median * (0.05 + 4 * x**4)
            band = {"median": median, "lo68": median - width, "hi68": median + width}
            rows.append(pd.DataFrame({"model": model, "flavour": flavour, "x": x, **band}))
    return pd.concat(rows).assign(q=1.65, var_within=1.0, var_between=0.2, prior_share=0.4)


def _each(models, **columns):
    return pd.concat([pd.DataFrame({"model": model, **columns}) for model in models])


def _ones(columns):
    return {name: [1.0] for name in columns if name != "model"}


def results_in(
    folder, tables, datasets=(), messages=(), posteriors=None, variations=None, **settings
):
    """A results folder with these contents. Its models are the ladder's."""
    names = list(tables["ladder"].model)
    entries = [
        {"name": d.name, "table": f"{d.name}.csv", "observable": "f2_proton"}
        for d in datasets or [total()]
    ]
    models = [{"name": name, "form": "herapdf"} for name in names]
    config = parse_config({"datasets": entries, "models": models} | settings)
    for name, table in tables.items():
        write_text(folder / f"{name}.csv", as_csv(table))
    for name, draws in (posteriors or {}).items():
        draws.write(folder / posterior_file(name))
    write_messages(
        folder / MESSAGES,
        [*(what_was_fitted(config, datasets, NO_TOLERANCE) if datasets else []), *messages],
    )
    files = [MESSAGES]
    if variations:
        variations.write(folder / VARIATIONS)
        files.append(VARIATIONS)
    manifest = {
        "config": config.model_dump(mode="json"),
        "versions": {"partonladder": "0"},
        "tables": {f"{name}.csv": file_digest(folder / f"{name}.csv") for name in tables},
        "files": {name: file_digest(folder / name) for name in files},
        "key": "0",
        "models": dict.fromkeys(names, {"recipe": {"prior": PRIOR}}),
    }
    write_json(folder / MANIFEST, manifest)
    return Results(folder)


def of_posteriors(folder, posteriors, weights=None, **settings):
    """Results with these draws, and no table but the ladder."""
    weights = weights or dict.fromkeys(posteriors, 1 / len(posteriors))
    ladder = pd.DataFrame({"model": list(weights), "weight": list(weights.values())})
    status = ["ranked" if name in posteriors else "uncertified" for name in weights]
    ladder = ladder.assign(status=status, prior_weight=1.0, adequate=True, n_data=1)
    ladder = ladder.assign(chi2_min=1.0, chi2_judged=1.0, tolerance=1.0)
    return results_in(folder, {"ladder": ladder}, posteriors=posteriors, **settings)


def tables_of(names, datasets):
    """All that the report draws."""
    gaps = -(np.arange(len(names)) ** 2.5) / 20
    ladder = _each(names, **_ones(terms.HEALTH | terms.SECOND_OPINION)).assign(
        **dict.fromkeys(("certified", "adequate"), True),
        **dict.fromkeys(("prior_weight", "searched", "adequacy_pull"), 1.0),
        status="ranked",
        jeffreys="weak",
        kernel="map",
        n_params=14 + 3 * np.arange(len(names)),
        n_data=sum(map(len, datasets)),
        log_z=gaps - 400,
        delta_log_z=gaps,
        log_z_err=0.2,
        log_g=0.0,
        chi2_min=700 - gaps,
        chi2_judged=650 - gaps,
        tolerance=2.15,
        log_l_max=gaps / 2 - 350,
        weight=np.exp(gaps) / np.exp(gaps).sum(),
    )
    everything = ["average", *names]
    gates = [f"coverage{level}{f}" for level in (68, 95) for f in ("", "_g", "_dbar")]
    limits = {"value": 0.7, "expected": 0.68, "low": 0.4, "high": 1.0, "error": 0.1}
    spread = {"lo95": 0.01, "lo68": 0.05, "median": 0.3, "hi68": 0.6, "hi95": 0.9}
    coverage = {"coverage68": 0.7, "coverage68_err": 0.1, "coverage95": 0.9, "coverage95_err": 0.05}
    tables = {
        "ladder": ladder,
        "bands": _bands(everything),
        "prior_bands": _bands(names),
        "audit": _each(names, **_ones(terms.AUDIT)),
        "tolerance": tolerance_table(Tolerance(None, np.ones(9), np.full(9, 3.0), 2), "auto"),
        "held_out": pd.DataFrame(_ones(terms.HELD_OUT)),
        "pairs": pd.DataFrame(_ones(terms.PAIRS)).assign(winner=names[0], loser=names[-1]),
        "certificates": _each(
            names, gate=gates, passed=True, label="", meaning="", first_value=np.nan, **limits
        ),
        "parameters": _each(names, parameter=["a", "b"], wall=["low", ""], **spread),
        "foreign_truths": _each(
            everything, flavour=["all", *FLAVOURS], weight=1.0, too_narrow=False, **coverage
        ),
        "foreign_truths_each": _each(
            everything, truth=["CT18"], flavour="all", realisations=2, bias=1.0, **coverage
        ),
    }
    tables["predictions"], tables["datasets"] = prediction_tables(datasets, everything)
    x = np.geomspace(1e-4, 0.7, 9)
    tables["sensitivities"] = pd.concat(
        pd.DataFrame(
            {"dataset": d.name, "flavour": f, "q": 1.65, "x": x, "sensitivity": np.sin(i * x)}
        )
        for i, d in enumerate(datasets)
        for f in FLAVOURS
    )
    tables["calibration"] = _each(names, pull=[0.3, -1.2], rank=[0.2, 0.7], tarp=[0.4, 0.9])
    return tables


def made_up(folder, names, datasets, **changed):
    """Results with those tables, but for any that are `changed`."""
    posteriors = dict.fromkeys(names, posterior().first(100))
    said = [Message(section, "Is all well?", "Yes.") for section in (SUMMARY, VERDICT)]
    return results_in(folder, tables_of(names, datasets) | changed, datasets, said, posteriors)
