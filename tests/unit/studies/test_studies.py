"""The studies find what is planted, and not what is absent."""

import pytest

from chain import Chain
from partonladder.ranking.ladder import model_priors
from partonladder.studies.tension import tension_row
from toys import default_config, second_dataset, tiny_project

FREE = {"name": "free", "form": "forms.py:Power"}


@pytest.mark.parametrize(("scale", "tense"), [(1.0, False), (1.1, True)])
def test_tension_is_seen_where_it_is_planted(here, scale, tense):
    config = tiny_project(here, models=[FREE])
    config["datasets"].append(second_dataset(here, scale))
    chain = Chain(config)
    entries = map(chain.entry, [chain.plan.in_tension, *chain.plan.left_out[:2]])
    row = tension_row("toy", *entries, independent=True)
    assert (row["p_value"] < 0.003) == tense


def test_a_studied_model_of_weight_zero_is_not_fitted_again_and_its_parts_can_be_weighed():
    plan = Chain(default_config()).plan
    assert (plan.studied.config.weight, plan.in_tension.key) == (0, plan.studied.key)
    assert sum(model_priors([model.config for model in plan.left_out], {})) == pytest.approx(1)
