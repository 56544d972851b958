"""Files of earlier formats, brought to today's as they are read. No other module knows of them.

Format 1 is that of release 0.1.0, which exists as two commits: aabb267, and the earlier 1dc5321.
The earlier one stored no draws of x·f, and fewer columns.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import h5py
import numpy as np

if TYPE_CHECKING:  # every job imports this file, and few need pandas
    import pandas as pd

FORMAT_VERSION = 2

Record = dict[str, Any]

# What format 1 assumed where it did not say.
ON_SHELL_ANGLE = 1 - (80.398 / 91.1876) ** 2
THEORY_OF_FORMAT_1 = {
    "heavy_quarks": "massless",
    "sin2_theta_w": ON_SHELL_ANGLE,
    "max_flavours": 6,
    "tolerance": 1.0,
}
# What 1dc5321 did not record.
COLUMNS_ADDED = {
    "ladder": [
        *("modes", "smallest_mode_volume", "second_opinion"),
        *("log_z_second_opinion", "log_z_second_opinion_err", "chi2_scaled"),
    ],
    "certificates": ["first_value", "first_low", "first_high", "first_passed"],
    "bands": ["prior_share"],
    "datasets": ["theory", "factors"],  # nor did aabb267
    "predictions": ["y", "rapidity", "sqrt_s"],
    "comparison": ["lo68", "hi68", "lo95", "hi95", "sd", "error_type", "confidence_level"],
}


def never_had_a_checksum(version: int, file: h5py.File) -> bool:
    """1dc5321 relied on HDF5's own Fletcher-32, which no later file has."""
    arrays = [array for array in file.values() if array.size]
    return version == 1 and bool(arrays) and all(array.fletcher32 for array in arrays)


def _changes_of_format_1(changes: Any) -> Any:
    """A rung's own theory, or a name that stands for one."""
    if isinstance(changes, dict) and changes.get("sin2_theta_w", 0) is None:
        return changes | {"sin2_theta_w": ON_SHELL_ANGLE}
    return changes


def _theory_of_format_1(theory: Record) -> Record:
    return THEORY_OF_FORMAT_1 | _changes_of_format_1(theory)


def _form_of_format_1(form: Record) -> Record:
    """`order` won over `options.order`."""
    if form["order"] is None:
        return form
    return form | {"options": {k: v for k, v in form["options"].items() if k != "order"}}


def _t0_of_format_1(t0: Record) -> Record:
    """A set won over a form."""
    return {"lhapdf": t0["lhapdf"]} if t0["lhapdf"] else _form_of_format_1(t0)


def _config_of_format_1(config: Record) -> Record:
    """It says today what it meant then."""
    named = config.get("theories", {})
    gone = ("truth_lhapdf", "realisations")  # of the study out_of_family
    return config | {
        "theory": _theory_of_format_1(config["theory"]),
        "theories": {name: _changes_of_format_1(changes) for name, changes in named.items()},
        "models": [
            _form_of_format_1(model) | {"theory": _changes_of_format_1(model.get("theory"))}
            for model in config["models"]
        ],
        "t0": _t0_of_format_1(config["t0"]),
        "foreign_truths": config.get("foreign_truths", {"realisations": 0}),
        "studies": {key: value for key, value in config["studies"].items() if key not in gone},
    }


def _manifest_of_format_1(manifest: Record) -> Record:
    """It held the digests of the tables alone."""
    config = _config_of_format_1(manifest["config"])
    return {"files": {}, "key": "", **manifest, "config": config, "upgraded_from": 1}


def _posterior_of_format_1(record: Record) -> Record:
    """The arrays behind the tables were in another file, which was not published."""
    gone = ("model", "weight", "missing", "datasets", "xf")
    xf = record["xf"].copy()
    xf[:, 5:] -= xf[:, 3::-1]  # the flavours were c̄, s̄, ū, d̄, g, d, u, s, c
    draws, flavours, _ = xf.shape
    return {key: value for key, value in record.items() if key not in gone} | {
        "sea_and_valence": xf,
        "theory": _theory_of_format_1(record["theory"]),
        "dataset_sizes": list(record["datasets"].values()),
        "band_x": np.zeros(0),
        "band_q": np.zeros(0),
        "band_xf": np.zeros((draws, 0, flavours, 0)),
        "prior_xf": np.zeros((0, flavours, 0)),
        "momentum": np.zeros((0, flavours)),
        "parameters": [],
        "quantiles": np.zeros((0, 0)),
        "histograms": np.zeros((0, 0)),
        "interpolation_error": np.nan,
    }


def upgraded_record(record: Record, version: int) -> Record:
    """What a JSON or an HDF5 file holds. Its kind is told by a key that no other kind has."""
    if version == 1 and {"config", "tables"} <= record.keys():
        return _manifest_of_format_1(record)
    if version == 1 and "spline_error" in record:
        return _posterior_of_format_1(record)
    return record


def upgraded_table(
    name: str, table: "pd.DataFrame", manifest: Record, read: Callable[[str], "pd.DataFrame"]
) -> "pd.DataFrame":
    """With today's columns, which are empty if they cannot be known. `read` gives another table."""
    if manifest.get("upgraded_from") != 1:
        return table
    known: Record = dict.fromkeys(COLUMNS_ADDED.get(name, []), np.nan)
    if name == "ladder":
        known["log_l_max"] = -table.chi2_min / 2  # there was no error scale
        known["kernel"] = manifest["config"]["sampler"]["kernel"]
        known |= {"tolerance": 1.0, "tolerance_delta_log_z": 0.0, "chi2_judged": table.chi2_min}
        if "chi2_scaled" in table:
            known["chi2_judged"] = (table.chi2_scaled - table.d_eff).fillna(table.chi2_min)
    elif name == "certificates":
        known["stage"] = 1  # there was no confirmation
    elif name == "datasets":  # all were deep-inelastic, and so feel their own x
        x = read("predictions").groupby("dataset").x
        known["observable"] = ""
        known["x_min"] = table.dataset.map(x.min())
        known["x_max"] = table.dataset.map(x.max())
    return table.assign(**{column: known[column] for column in known if column not in table})
