"""Who won, and what a reader must know before quoting that."""

from collections.abc import Mapping

from ...ranking.entry import Entry
from ...ranking.explanation import Explanation
from ...ranking.ladder import Ladder
from ...ranking.pairs import audit_pair

NOTABLE_WEIGHT = 0.1
NOTABLE_GAIN = 1.0  # in χ²
MOST_BOUNDS_NAMED = 4


def _on_the_winner(ladder: Ladder) -> list[str]:
    best = ladder.ranked[0]
    if len(ladder.ranked) == 1:
        return [f"Only {best.model} is ranked, so there is nothing to compare it with."]
    weights = ladder.weights
    if best.prior_weight:
        share = weights[best.model]
        return [f"{best.model} has the highest evidence, and {share:.0%} of the weight."]
    sentences = [f"{best.model} has the highest evidence, but `weight: 0`, so it is not averaged."]
    if averaged := [f"{name} ({weight:.0%})" for name, weight in weights.items() if weight >= 0.01]:
        sentences.append(f"The average is of {', '.join(averaged)}.")
    return sentences


def _on_the_lead(ladder: Ladder, explained: Mapping[str, Explanation]) -> list[str]:
    best, *rivals = ladder.ranked
    pairs = [audit_pair(best, rival, explained[rival.model].wall_gain) for rival in rivals]
    if not pairs:
        return []
    fragile = [pair for pair in pairs if pair.label == "prior-dependent"]
    if not fragile:
        return [f"The lead of {best.model} over {pairs[0].loser} is {pairs[0].label}."]
    over = f" over {len(fragile)} of its {len(pairs)} rivals" if len(pairs) > 1 else ""
    return [
        f"Caution: the lead of {best.model} is prior-dependent{over}."
        f" Other reasonable priors could put {fragile[0].loser} first."
    ]


def _on_the_bounds(entry: Entry, found: Explanation) -> list[str]:
    names = list(entry.fit.summary.walls)
    if not names:
        return []
    listed = ", ".join(names[:MOST_BOUNDS_NAMED]) + (", ..." if names[MOST_BOUNDS_NAMED:] else "")
    bounds = "a bound" if len(names) == 1 else f"{len(names)} bounds"
    # The best fit can lie far from the posterior, in the tails of normal priors and off the bounds.
    if gain := round(found.wall_gain, 1):
        effect = f"Moving out by one width would lower χ² by {gain:.1f}."
    else:
        effect = "Moving out would move its posterior, though it would not lower its best χ²."
    return [f"Caution: {entry.model} presses on {bounds} of its prior ({listed}). {effect}"]


def preference(ladder: Ladder, explained: Mapping[str, Explanation]) -> list[str]:
    """Bounds are told for the winner, and where they hold back a model that shapes the average."""
    sentences = _on_the_winner(ladder) + _on_the_lead(ladder, explained)
    for entry in ladder.ranked:
        found = explained[entry.model]
        matters = ladder.weights[entry.model] >= NOTABLE_WEIGHT and found.wall_gain >= NOTABLE_GAIN
        if entry is ladder.ranked[0] or matters:
            sentences += _on_the_bounds(entry, found)
    return sentences
