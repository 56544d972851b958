"""The studies find what is planted, and not what is absent."""

import pytest

from chain import Chain
from partonladder.studies.tension import tension_row
from toys import second_dataset, tiny_project

FREE = {"name": "free", "form": "forms.py:Power"}


@pytest.mark.parametrize(("scale", "tense"), [(1.0, False), (1.1, True)])
def test_tension_is_seen_where_it_is_planted(here, scale, tense):
    config = tiny_project(here, models=[FREE])
    config["datasets"].append(second_dataset(here, scale))
    chain = Chain(config)
    parts = map(chain.entry, chain.plan.left_out[:2])
    row = tension_row("toy", chain.entry(), *parts, independent=True)
    assert (row["p_value"] < 0.003) == tense
