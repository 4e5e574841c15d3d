"""Intervals on a large corpus that the model does not fit, where sampling error is the lesser part."""

import numpy as np
import pytest

from tests.benchmarks.effects import CELLS, ours


@pytest.mark.slow
def test_intervals_cover_on_many_logistic_normal_texts():
    cell, effects, shares = CELLS["most-overlap"], 0, 0
    for seed in range(2000, 2012):
        corpus, topics, expected, _ = cell.world.simulate(seed)
        _, lower, upper, _, least, most = ours(cell, corpus, topics, seed)
        effect = expected[1] - expected[0]
        effects += np.sum((lower <= effect) & (effect <= upper))
        shares += np.sum((least <= expected[1]) & (expected[1] <= most))
    # Of 60. Three misses are expected, with a standard error of 2.3 as a corpus's misses come in pairs.
    assert min(effects, shares) >= 52, (effects, shares)
