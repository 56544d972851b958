"""The sequential test by which the gates' false alarms are counted."""

import numpy as np
import pytest

from chance import confirmed
from failure_rate import FailureRate


@pytest.mark.parametrize(("chance", "verdict"), [(0.01, "1%"), (0.02, "2%")])
@confirmed  # 3σ below the 95% that it gets right
def test_the_count_tells_one_percent_from_two(chance, verdict, seed):
    rng, right = np.random.default_rng(seed), 0
    for _ in range(400):
        rate = FailureRate()
        while not rate.verdict:
            rate.add(rng.random() < chance)
        right += rate.verdict == verdict
    assert right > 0.92 * 400
