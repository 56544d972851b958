"""The tables that explain the ranking: Occam terms, bounds, and each gap's hold on the priors."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from itertools import combinations

import pandas as pd

from ...inference.quantiles import LEVELS
from ...posterior.record import Posterior
from ...ranking.entry import Entry
from ...ranking.explanation import Explanation
from ...ranking.ladder import Ladder
from ...ranking.pairs import audit_pair

COLUMNS = ["model", "log_z", "log_z_laplace", "laplace_flag", "occam", "constrained_directions"]
COLUMNS += ["parameters_on_wall", "walls", "wall_gain_chi2"]


def _audit_row(entry: Entry, found: Explanation) -> tuple[object, ...]:
    walls = entry.fit.summary.walls
    return (
        entry.model,
        entry.fit.summary.log_z,
        found.log_z_laplace,
        found.laplace_flag,
        found.occam,
        found.constrained_directions,
        len(walls),
        " ".join(f"{name}:{side}" for name, side in walls.items()),
        found.wall_gain,
    )


def _parameter_rows(entry: Entry, posterior: Posterior) -> Iterator[dict[str, object]]:
    for i, name in enumerate(posterior.parameters):
        yield {
            "model": entry.model,
            "parameter": name,
            **dict(zip(LEVELS, posterior.quantiles[:, i], strict=True)),
            "wall": entry.fit.summary.walls.get(name, ""),
            "histogram": " ".join(f"{share:.4f}" for share in posterior.histograms[i]),
        }


def audit_tables(
    ladder: Ladder, explained: Mapping[str, Explanation], posteriors: Mapping[str, Posterior]
) -> dict[str, pd.DataFrame]:
    """The mappings hold the ranked models. A table with no rows is left out, but for `audit`."""
    ranked = ladder.ranked
    rows: dict[str, list[dict[str, object]]] = {
        name: [] for name in ("parameters", "directions", "shrinkage", "inclusion", "reductions")
    }
    for entry in ranked:
        found = explained[entry.model]
        model = {"model": entry.model}
        rows["parameters"] += _parameter_rows(entry, posteriors[entry.model])
        rows["directions"] += [model | asdict(row) for row in found.directions]
        rows["shrinkage"] += [{**model, **row} for row in found.shrinkage]
        rows["inclusion"] += [model | asdict(row) for row in found.inclusion]
        rows["reductions"] += [
            model | asdict(row) | {"fixed": " ".join(row.fixed), "kind": "predicted, not sampled"}
            for row in found.reductions
        ]
    rows["pairs"] = [
        asdict(audit_pair(winner, loser, explained[loser.model].wall_gain))
        for winner, loser in combinations(ranked, 2)
    ]
    audit = pd.DataFrame([_audit_row(e, explained[e.model]) for e in ranked], columns=COLUMNS)
    return {"audit": audit} | {name: pd.DataFrame(table) for name, table in rows.items() if table}
