"""Whether the band holds published protons, and how well its flag tells a narrow band."""

import numpy as np
import pandas as pd

from chain import Chain
from partonladder.coverage.fits import DRAWS, ForeignFit
from partonladder.coverage.scores import coverage_tables, score_realisation
from partonladder.coverage.truths import PROBES, foreign_truths
from partonladder.theory.fk import FLAVOURS
from toys import default_config, reference

SETS = ("NNPDF40_nnlo_as_01180", "MSTW2008nlo90cl", "HERAPDF20_NNLO")
RIGID = ("herapdf", "msht20_order2", "msht20_order4", "msht20")
ALONE = "msht20_with_tolerance"


def published_protons(realisations=24):
    """By truth and flavour: the default average, that of the best rigid forms, and msht20 alone.

    msht20 alone has the average's tolerance, so that their widths differ only by the freedom.
    """
    sets = [str(reference(f"public/{name}")) for name in SETS]
    wanted = {"realisations": realisations, "lhapdf": sets, "built_in": False}
    config = default_config(foreign_truths=wanted)
    config["models"] = [*config["models"], {"name": ALONE, "form": "msht20", "weight": 0}]
    chain = Chain(config)
    truths = foreign_truths(chain.config, chain.problem, {})
    flexible = [model.name for model in chain.plan.models if model.config.weight]
    for band, averaged in {"average": flexible, "rigid": RIGID, ALONE: [ALONE]}.items():
        entries = [chain.entry(chain.models[name]) for name in averaged]
        table = coverage_tables(chain.foreign_scores(truths, entries))["foreign_truths_each"]
        yield from table.query("model == 'average'").assign(model=band).to_dict("records")


def narrow_flag(runs=1000, narrowed_runs=40, truths=6):
    """On a linear model, whose posterior is a Gaussian about a centre that misses by as much.

    Each flavour has three modes of its own. Every run plants new truths.
    """
    rng = np.random.default_rng(0)
    k = np.arange(3)[:, None]
    modes = np.cos(k * (1 + np.pi * np.linspace(0, 1, PROBES))) / (1 + k / 2)
    is_gluon = np.array([flavour == "g" for flavour in FLAVOURS])[:, None]

    def flags(width):
        scores = []
        for truth in range(truths):
            xf, *draws = rng.standard_normal((1 + DRAWS, len(FLAVOURS), len(modes))) @ modes
            fit = ForeignFit(0.0, width * np.array(draws))
            scores.append(score_realisation(xf, {"linear": fit}, {"linear": 0}).assign(truth=truth))
        table = coverage_tables(pd.concat(scores))["foreign_truths"].set_index("flavour")
        return table.too_narrow["all"], table.too_narrow.drop("all").any()

    bands = {"correct": 1, "0.75 as wide": 0.75, "half as wide": 0.5}
    bands["half as wide for the gluon"] = np.where(is_gluon, 0.5, 1)
    for band, width in bands.items():
        count = runs if band == "correct" else narrowed_runs
        overall, flavour = np.mean([flags(width) for _ in range(count)], axis=0)
        yield {"band": band, "runs": count, "flagged_overall": overall, "flagged_flavour": flavour}


EXPERIMENTS = [published_protons, narrow_flag]
