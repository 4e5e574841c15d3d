"""The allowance that intervals make for a model that does not fit."""

import numpy as np
import pytest
from scipy import sparse

import topicframe
from tests.benchmarks.effects import CELLS, ours
from tests.benchmarks.effects_data import World, order
from topicframe import Dirichlet
from topicframe.analysis import shrinkage
from topicframe.analysis.shrinkage import Drift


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


@pytest.mark.parametrize("options", [{}, {"prevalence": "x"}, {"correlated": True}], ids=str)
def test_effects_on_two_topics_that_go_together_hold_the_truth(options):
    """Plain LDA blends the two, which makes their effects a fifth too large."""
    world = World(documents=3000, length=150, law="logistic-normal", paired=0.75)
    corpus, topics, expected, _ = world.simulate(11)
    fit = topicframe.fit(corpus, topics=5, threads=1, progress=False, **options)
    rows = fit.table("effects", of="x").iloc[order(topics, fit.topic_word)[:2]]
    truth = (expected[1] - expected[0])[:2]
    assert ((rows.lower < truth) & (truth < rows.upper) & (rows.p < 0.001)).all()


def test_topics_that_all_share_their_words_are_not_taken_for_blends():
    own, common = np.kron(np.eye(5), np.full(4, 50)), np.full((5, 40), 100)
    drift, documents = Drift(np.full(5, 0.2), *np.zeros((3, 5))), Dirichlet(np.ones((3, 5)), np.ones(5))

    def stretch(counts):
        topics = Dirichlet(counts, np.ones(counts.shape[1]))
        return np.sqrt(shrinkage._blended(drift, documents, topics, sparse.eye_array(5).tocsr()).stretch)

    assert not stretch(np.hstack([own, common])).any()
    own[0] = 0.8 * own[0] + 0.2 * own[1]
    assert stretch(own) == pytest.approx(shrinkage.BLENDED * np.array([0.2, 0.2, 0, 0, 0]))
