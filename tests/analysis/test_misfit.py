"""The allowance that intervals make for a model that does not fit."""

import numpy as np
import pytest

import topicframe
from tests.benchmarks.effects import CELLS, ours


@pytest.mark.parametrize("chains", [1, 2])
def test_naming_some_topics_leaves_the_intervals_of_the_others(chains):
    corpus, *_ = CELLS["overlap"].world.simulate(0)
    fit = topicframe.fit(corpus, topics=5, iterations=60, chains=chains, progress=False)
    plain, named = (
        one.table("effects", of="x").set_index("topic").loc[[2, 3, 4], ["estimate", "lower", "upper"]]
        for one in (fit, fit.named({"both": [0, 1]}))
    )
    np.testing.assert_allclose(named, plain, atol=1e-9)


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
