"""The searches' passes against the equation, written plainly."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats

from topicframe import Corpus
from topicframe_cvb0.sampled import Problem, SampledCounts
from topicframe_models import LDA

LEVEL = 1e-4


def problem_of(corpus, samples, largest=4):
    return Problem(corpus, samples, largest, np.zeros(len(corpus), int), np.ones((1, 0)))


@pytest.mark.parametrize("samples", [2, 4])
@pytest.mark.parametrize("topics", [3, 40])
def test_an_entry_draws_from_the_conditional_with_its_tokens_left_out(samples, topics):
    """The first entry of a pass sees the counts as they were set. It is the second document's "a"."""
    corpus = Corpus.from_tokens(map(list, ["aaaab", "aabbbcd"]))
    rng = np.random.default_rng(0)
    weights, boosts = (
        np.array([[1.0, 1.0], [3.0, 0.0]]),
        sparse.coo_array([[0, 0, 0, 0], [0, 1, 0, 0], [2, 0, 0, 0]]),
    )
    problem = Problem(corpus, samples, 4, np.arange(2), weights, boosts)
    alpha, start = rng.uniform(0.1, 0.6, topics), rng.integers(topics, size=(6, samples))
    gamma = np.eye(topics)[start].mean(axis=1) * np.array([2, 3, 1, 1, 4, 1])[:, None]
    added = np.zeros((topics, 4))
    added[:3] = boosts.toarray()
    # The other document's "a" is in the same batch, and so is left out too. N_k hears of neither.
    theta = gamma[1:4].sum(axis=0) + alpha * np.append(weights[1], np.ones(topics - 2))
    chances = theta * (0.3 + added[:, 0]) / (gamma.sum(axis=0) + 4 * 0.3 + added.sum(axis=1))
    chances /= chances.sum()
    drawn = []
    for _ in range(1500):
        counts = SampledCounts(problem, alpha, 0.3, rng, start.copy())
        counts.improve(1)
        drawn.append(counts.samples[0, rng.integers(samples)])
    seen, possible = np.bincount(drawn, minlength=topics), chances > 0
    assert not seen[~possible].any()
    assert stats.chisquare(seen[possible], chances[possible] * len(drawn)).pvalue > LEVEL


def test_the_score_is_that_of_the_words_in_one_topic():
    corpus = Corpus.from_tokens(map(list, ["aab", "bcd"]))
    counts = SampledCounts(problem_of(corpus, 4), np.ones(1), 0.5, np.random.default_rng(0))
    counts.improve(1)
    # Each word's other tokens and β, over all tokens and β0. Only "b" is in two documents.
    assert counts.score() == pytest.approx(np.log(np.array([0.5, 0.5, 1.5, 1.5, 0.5, 0.5]) / 8).mean())


@given(
    st.lists(st.text("abcdefghijklmnopqrstuvwxyz", min_size=1, max_size=90), min_size=1, max_size=20),
    st.sampled_from([1, 2, 16, 17, 70]),
    st.sampled_from([2, 4]),
    st.sampled_from([1, 4]),
    st.sampled_from([1e-8, 0.1, 50]),
)
def test_counts_add_up_to_the_tokens(texts, topics, samples, largest, prior):
    corpus = Corpus.from_tokens(map(list, texts))
    problem = problem_of(corpus, samples, largest)
    counts = SampledCounts(problem, np.full(topics, prior), prior, np.random.default_rng(0))
    counts.improve(3)
    for table in (counts.documents(), counts.drawn_documents()):
        assert table.sum(axis=1).tolist() == corpus.lengths.tolist()
    assert counts.words().sum(axis=1).tolist() == corpus.word_counts.tolist()


@pytest.mark.parametrize("length", [5, 400])
def test_the_running_tables_keep_up_with_the_samples(length):
    corpus = LDA(topics=5, alpha=0.2, beta=0.1).simulate(37, length, 300)[0]
    counts = SampledCounts(problem_of(corpus, 4), np.full(20, 0.3), 0.1, np.random.default_rng(0))
    counts.improve(5)
    words = counts.words().toarray() + 0.1
    np.testing.assert_allclose(counts._table[:, :20], words, atol=1e-3)
    np.testing.assert_allclose(counts._totals[:20], words.sum(axis=0), rtol=1e-3)
