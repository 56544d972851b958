"""Single runs on the global data, with no certificate and no second opinion."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from chain import Chain, uncertified_run
from partonladder.theory.fk import FLAVOURS
from toys import shipped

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


def data_classes():
    """What each class of global-lhc.yaml's data does to the 68% bands."""
    chain = Chain(shipped("global-lhc"))
    whole = chain.fitter(chain.models["gaussian_process"])
    starts = ()
    for name, more in CLASSES.items():
        starts += more
        chosen = [i for i, d in enumerate(chain.config.datasets) if d.nnpdf.startswith(starts)]
        model = replace(whole.model, problem=whole.model.problem.only(chosen))
        fitter = replace(whole, model=model, folder=Path(name).absolute())
        run, summary = uncertified_run(fitter, steps=4)  # as tuning chooses on all the data
        theta = model.prior.theta(run.z[run.draws(2000, np.random.default_rng(0))])
        xf = model.curves(np.array([x for x, _ in PROBES.values()]), theta)
        fit = {"data": name, "datasets_left": len(chain.config.datasets) - len(chosen)}
        fit |= {"n_data": summary.n_data, "chi2_per_point": summary.chi2_min / summary.n_data}
        for place, (probe, (_, parts)) in enumerate(PROBES.items()):
            draws = sum(sign * xf[:, FLAVOURS.index(part), place] for part, sign in parts.items())
            low, median, high = np.quantile(draws, [0.16, 0.5, 0.84])
            yield fit | {"probe": probe, "median": median, "half_width": (high - low) / 2}


EXPERIMENTS = [data_classes]
