"""The clusters that searches start from."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import linalg, sparse

import topicframe
from topicframe import Corpus
from topicframe.matching import match_topics
from topicframe.plugin import Workers
from topicframe_cvb0 import plans, spectral
from topicframe_cvb0.runs import Task
from topicframe_models import DMM, LDA


def used(corpus):
    return Corpus.from_tokens(corpus.tokens())


def in_order(points):
    return points.rows[np.argsort(points.order)]


def test_the_points_lie_as_in_the_singular_value_decomposition(monkeypatch):
    monkeypatch.setattr(spectral, "SPARE_AXES", 0)  # so that a wide gap follows the last axis
    monkeypatch.setattr(spectral, "POWER_STEPS", 20)  # the default stops well short of the limit
    corpus = used(LDA(topics=6, alpha=0.1, beta=0.05).simulate(400, 80, 200, 1)[0])
    offsets, words, values = spectral._scaled_counts(corpus)
    table = sparse.csr_array((values, words.astype(int), offsets.astype(int))).toarray()
    axes = linalg.svd(table, full_matrices=False)[2][:6].T
    for points, rows in zip(
        spectral.placed(corpus, 6, np.random.default_rng(0)), (table @ axes, axes), strict=True
    ):
        rows = rows / np.linalg.norm(rows, axis=1, keepdims=True)
        errors = np.abs(in_order(points) @ in_order(points).T - rows @ rows.T)
        assert errors.max() < 1e-3


def test_clusters_keep_planted_groups_apart():
    corpus, truth = DMM(topics=8, alpha=50, beta=0.02).simulate(900, 20, 500, 2)
    groups, rng = truth["doc_topic"].argmax(axis=1), np.random.default_rng(0)
    found = spectral.placed(used(corpus), 8, rng)[0].clusters(30, None, rng)
    table = sparse.coo_array((np.ones(900), (found, groups))).toarray()
    assert table.max(axis=1).sum() > 0.95 * 900


@settings(max_examples=30, deadline=None)
@given(
    st.lists(st.text("abcdefgh", min_size=1, max_size=12), min_size=1, max_size=6),
    st.integers(1, 9),
    st.sampled_from([1, 2, 20, 300]),
    st.sampled_from([None, 1]),
)
def test_a_table_of_low_rank_gives_finite_points_and_whole_clusters(texts, copies, topics, most):
    corpus, rng = Corpus.from_tokens(map(list, texts * copies)), np.random.default_rng(0)
    for points in spectral.placed(corpus, topics, rng):
        count = min(3, len(points.rows))
        found = points.clusters(count, most, rng)
        assert np.isfinite(points.rows).all() and found.max() <= count
        assert (found < count).sum() == (count if most else len(points.rows))


@pytest.mark.parametrize("topics", [12, 40])  # with soft counts, and with sampled ones
def test_planted_topics_are_found_alike_on_any_number_of_threads(topics):
    corpus, truth = LDA(topics=topics, alpha=0.1, beta=0.02).simulate(900, 60, 1500, 3)
    run = {"topics": topics, "iterations": 10, "progress": False}
    one, two = (topicframe.fit(corpus, threads=threads, **run) for threads in (1, 2))
    np.testing.assert_array_equal(one.topic_word, two.topic_word)
    assert match_topics(truth["topic_word"], one.topic_word)[1].min() > 0.8  # a missed topic scores far less


@pytest.mark.parametrize(
    ("documents", "pinned", "starts"), [(200, 0, ("words", "documents")), (200, 1, ()), (30, 0, ())]
)
def test_searches_start_at_random_with_pinned_topics_or_few_documents(documents, pinned, starts):
    corpus = used(LDA(topics=5, beta=1).simulate(documents, 30, 100)[0])
    task = Task(corpus, 5, np.zeros(documents, int), np.ones((1, 0)), None, 0.1)
    assert plans.chosen(task, 12, pinned, Workers(1))[1].starts == starts
