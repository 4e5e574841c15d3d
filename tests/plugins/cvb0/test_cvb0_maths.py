"""CVB0's passes against the equation, written plainly."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from topicframe import Corpus
from topicframe.base.limits import MAX_PRIOR, MIN_PRIOR
from topicframe.compute.workers import Workers
from topicframe_cvb0 import soft as soft_module
from topicframe_cvb0.kernels import PARTS
from topicframe_cvb0.soft import SoftCounts
from topicframe_models import LDA

CORPUS = LDA(topics=3, alpha=0.2, beta=0.1).simulate(12, 25, 15, seed=2)[0]
COUNTS = CORPUS.to_matrix().toarray()
LEVEL = 1e-4


def seated(topics, seed=0, corpus=CORPUS, repeats=False, workers=None, alpha=None, beta=None):
    """SoftCounts from a fixed start, and that start's γ as documents x words x topics."""
    soft, rng = SoftCounts(corpus, workers or Workers(1), repeats), np.random.default_rng(0)
    soft.alpha = rng.uniform(0.1, 0.6, topics) if alpha is None else np.full(topics, alpha)
    words = len(corpus.vocabulary)
    soft.beta = rng.uniform(0.1, 0.4, words) if beta is None else np.full(words, beta)
    tables = soft.blank()
    for table in tables:
        table[:, :topics] = rng.gamma(0.5, 4, (len(table), topics))
    soft.restart(*tables, np.random.default_rng(seed))
    n_dk, n_wk = (table[:, :topics].astype(np.float64) for table in tables)
    gamma = (n_dk + soft.alpha)[:, None] * (n_wk + soft.beta[:, None]) / (n_wk.sum(axis=0) + soft.beta.sum())
    return soft, gamma / gamma.sum(axis=2, keepdims=True)


def expected_counts(gamma):
    return np.einsum("dw,dwk->dk", COUNTS, gamma), np.einsum("dw,dwk->wk", COUNTS, gamma)


def plain_pass(gamma, alpha, beta, repeats):
    """One entry at a time. Returns the log probability of each token given the others, summed."""
    score = 0.0
    for d, w in zip(*COUNTS.nonzero(), strict=True):
        (n_dk, n_wk), own = expected_counts(gamma), gamma[d, w]
        phi = (n_wk[w] - own * (COUNTS[d, w] if repeats else 1) + beta[w]) / (n_wk.sum(axis=0) + beta.sum())
        weights = (n_dk[d] - own + alpha) / (COUNTS[d].sum() - 1 + alpha.sum()) * phi
        gamma[d, w], score = weights / weights.sum(), score + COUNTS[d, w] * np.log(weights.sum())
    return score


@pytest.mark.parametrize("repeats", [False, True])
@pytest.mark.parametrize("cell", [10**6, 20], ids=["one shard", "several"])
def test_passes_settle_where_the_plain_equation_does(repeats, cell, monkeypatch):
    monkeypatch.setattr(soft_module, "SMALLEST_CELL", cell)
    soft, gamma = seated(3, repeats=repeats)
    assert (len(soft.shards) > 1) == (cell == 20)
    score = soft.improve(300, np.random.default_rng(0))
    plain = [plain_pass(gamma, soft.alpha, soft.beta, repeats) for _ in range(150)][-1]
    # Each γ is within a part of its value, and an entry has up to 25 tokens.
    for found, expected in zip((soft.documents, soft.words), expected_counts(gamma), strict=True):
        np.testing.assert_allclose(found, expected, atol=100 / PARTS)
    assert score == pytest.approx(plain, abs=len(CORPUS.words) / PARTS)


def assert_centred(draws, expected):
    common = np.array(draws)[:, expected > 0.2]  # rarer counts are far from normal
    errors = (common.mean(axis=0) - expected[expected > 0.2]) / stats.sem(common)
    assert np.abs(errors).max() < stats.norm.isf(LEVEL / errors.size)


def test_one_topic_to_a_lane_is_unbiased():
    runs = [seated(40, seed) for seed in range(400)]
    n_dk, n_wk = expected_counts(runs[0][1])
    assert_centred([soft.documents for soft, _ in runs], n_dk)
    assert_centred([soft.words for soft, _ in runs], n_wk)


@pytest.mark.parametrize("scale", [1, 0.01])  # beside a small α, a token that was not left out would show
def test_a_pass_with_many_topics_is_right_on_average(scale):
    """With one entry in each document and word, nothing is left once a token is left out: γ ∝ α / N_k."""
    corpus = Corpus.from_tokens([[f"w{n}"] for n in range(400)])
    soft, _ = seated(40, corpus=corpus, beta=10.0)
    sizes, soft.alpha = soft.words.sum(axis=0), soft.alpha * scale
    soft.improve(1, np.random.default_rng(1))
    gamma = soft.alpha / ((sizes + soft.words.sum(axis=0)) / 2 + soft.beta.sum())
    errors = (soft.documents.mean(axis=0) - gamma / gamma.sum()) / (stats.sem(soft.documents) + 1e-5)
    assert np.abs(errors).max() < stats.norm.isf(LEVEL / 40)


def test_drawn_counts_average_to_the_soft_ones():
    soft, rng = seated(40)[0], np.random.default_rng(0)
    documents, words = zip(*(soft.drawn(rng) for _ in range(2000)), strict=True)
    assert all(table.sum(axis=1).tolist() == CORPUS.lengths.tolist() for table in documents)
    assert_centred(documents, soft.documents)
    assert_centred(words, soft.words)


priors = st.sampled_from([MIN_PRIOR, 1e-5, 0.1, MAX_PRIOR])


@given(
    st.lists(st.text("abcdefghijklmnopqrstuvwxyz", max_size=90), min_size=1, max_size=8).filter(any),
    st.sampled_from([1, 2, 16, 17, 70]),
    priors,
    priors,
)
def test_counts_add_up_to_the_tokens(texts, topics, alpha, beta):
    corpus = Corpus.from_tokens(map(list, texts))
    soft, _ = seated(topics, corpus=corpus, alpha=alpha, beta=beta)
    assert np.isfinite(soft.improve(3, np.random.default_rng(0)))
    np.testing.assert_allclose(soft.documents.sum(axis=1), corpus.lengths, rtol=2 / PARTS)
    np.testing.assert_allclose(soft.words.sum(axis=1), corpus.word_counts, rtol=2 / PARTS)
    assert min(soft.documents.min(), soft.words.min()) >= 0


def test_threads_do_not_change_the_result(monkeypatch):
    monkeypatch.setattr(soft_module, "SMALLEST_CELL", 5)

    def run(threads):
        with Workers(threads) as workers:
            soft, _ = seated(20, workers=workers)
            return soft.improve(4, np.random.default_rng(0)), soft.words.tolist()

    assert run(1) == run(2) == run(3)
