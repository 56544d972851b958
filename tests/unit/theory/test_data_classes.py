"""What each class of config/global-lhc.yaml's data does to the bands.

`pytest -m long -s` prints the table of docs/results.md.
"""

from dataclasses import replace

import numpy as np
import pytest
import yaml

from chain import Chain, uncertified_run
from partonladder.theory.fk import FLAVOURS
from toys import ROOT, reference

pytestmark = pytest.mark.long

# Each is added to those before it. They go by the start of a dataset's name in nnpdf-data.
CLASSES = {
    "fixed-target DIS": ("SLAC", "BCDMS", "NMC"),
    "HERA": ("HERA",),
    "neutrinos": ("CHORUS", "NUTEV"),
    "fixed-target Drell-Yan": ("DYE",),
    "Tevatron and LHC": ("CDF", "D0", "ATLAS", "CMS", "LHCB"),
}
PROBES = {
    "g(0.001)": (0.001, {"g": 1}),
    "g(0.3)": (0.3, {"g": 1}),
    "u_v(0.1)": (0.1, {"u": 1, "ubar": -1}),
    "d_v(0.1)": (0.1, {"d": 1, "dbar": -1}),
    "dbar - ubar(0.2)": (0.2, {"dbar": 1, "ubar": -1}),
    "s + sbar(0.02)": (0.02, {"s": 1, "sbar": 1}),
}
STEPS = 4  # what tuning chooses for this form on all the data


def half_widths(fitter):
    """Of the 68% bands from one run."""
    run, summary = uncertified_run(fitter, STEPS)
    theta = fitter.model.prior.theta(run.z[run.draws(2000, np.random.default_rng(0))])
    xf = fitter.model.curves(np.array([x for x, _ in PROBES.values()]), theta)
    print(f"N = {summary.n_data}, χ²/N = {summary.chi2_min / summary.n_data:.3f}")
    widths = {}
    for place, (name, (_, parts)) in enumerate(PROBES.items()):
        draws = sum(sign * xf[:, FLAVOURS.index(part), place] for part, sign in parts.items())
        low, median, high = np.quantile(draws, [0.16, 0.5, 0.84])
        widths[name] = (high - low) / 2
        print(f"  {name}: {median:.4f} ± {widths[name]:.4f}", flush=True)
    return widths


def test_each_class_narrows_what_it_is_known_to_measure(here):
    config = yaml.safe_load((ROOT / "config/global-lhc.yaml").read_text())
    config["theory"]["tables"] = str(reference("tables"))
    chain = Chain(config)
    whole = chain.fitter(chain.models["msht20_order2_free"])
    widths = {}
    starts = ()
    for name, more in CLASSES.items():
        starts += more
        chosen = [i for i, d in enumerate(config["datasets"]) if d["nnpdf"].startswith(starts)]
        model = replace(whole.model, problem=whole.model.problem.only(chosen))
        print(name, end=": ")
        widths[name] = half_widths(replace(whole, model=model, folder=here / name))
    assert len(chosen) == len(config["datasets"])

    fixed_target, hera, neutrinos, drell_yan, colliders = widths.values()
    assert hera["g(0.001)"] < fixed_target["g(0.001)"] / 2
    assert neutrinos["s + sbar(0.02)"] < hera["s + sbar(0.02)"]
    assert drell_yan["dbar - ubar(0.2)"] < neutrinos["dbar - ubar(0.2)"] / 2
    assert colliders["d_v(0.1)"] < drell_yan["d_v(0.1)"]
