from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import topicframe
from tests.views.made import Grouped, assigned, themed
from topicframe import Corpus, InputError
from topicframe.analysis import documents, topic_map, words
from topicframe.analysis.intervals import word_intervals
from topicframe.compute.ragged import largest
from topicframe.matching import overlaps


def test_word_intervals_of_one_state_are_the_dirichlets_marginals():
    fit = themed()
    counts = fit.states[0].tables["topic_word"].counts.toarray() + 0.01
    topics, ids = np.nonzero(counts > 1)
    marginal = stats.beta(counts[topics, ids], counts.sum(axis=1)[topics] - counts[topics, ids])
    np.testing.assert_allclose(word_intervals(fit, topics, ids), marginal.interval(0.95), rtol=1e-8)


def test_word_intervals_cover_draws_from_all_the_states():
    rng = np.random.default_rng(0)
    corpus = Corpus.from_tokens([list("ab") * 2000])
    # How word "a" is shared out varies between states far more than within one.
    chances = [np.where(corpus.words == 0, rng.beta(20, 20), 0.5) for _ in range(200)]
    fit = assigned(corpus, 2, [(rng.random(4000) < chance).astype(int) for chance in chances])
    draws = np.array([state.sample(rng)["topic_word"][0, 0] for state in fit.states for _ in range(5)])
    lower, upper = word_intervals(fit, np.array([0]), np.array([0]))
    assert np.mean((lower <= draws) & (draws <= upper)) == pytest.approx(
        0.95, abs=3 * (0.05 * 0.95 / 200) ** 0.5
    )


@given(st.integers(0, 1000), st.integers(1, 70))
def test_relevance_equals_a_full_sort(seed, n):
    topics = np.random.default_rng(seed).dirichlet(np.full(60, 0.3), 4)
    fit = topicframe.from_topics(topics, [f"w{word}" for word in range(60)])
    weights = [0, 0.3, 0.6, 1]
    for place, weight in enumerate(weights):
        scores = weight * np.log(topics) + (1 - weight) * np.log(topics / topics.mean(axis=0))
        best = words.relevant_words(fit, n, weights)[:, place]
        np.testing.assert_allclose(np.take_along_axis(scores, best, 1), -np.sort(-scores)[:, :n], atol=1e-9)


def test_a_word_that_never_occurs_is_not_distinctive():
    corpus = Corpus.from_tokens([["a", "b"] * 500, ["a"]]).reindex(["never", "a", "b"])
    fit = assigned(corpus, 2, [np.repeat([0, 1], [1000, 1])])
    assert words.relevant_words(fit, 1, [0])[1, 0, 0] == 1


def test_an_authors_documents_differ_by_their_words():
    tokens = [["cat", "dog"] * 20, ["tax", "bank"] * 20]
    corpus = Corpus.from_tokens(tokens * 3, [["Ann"], ["Ann"], ["Bo"], ["Cy"], ["Bo"], ["Cy"]])
    fit = topicframe.fit(corpus, "at", topics=2, alpha=0.1, beta=0.01, iterations=60, progress=False)
    joint = fit.doc_topic[:, :, None] * fit.topic_word
    expected = np.einsum("dkw,dw->dk", joint / joint.sum(axis=1, keepdims=True), corpus.to_matrix().toarray())
    shares = documents.content(fit)
    np.testing.assert_allclose(shares, (expected + fit.doc_topic) / 41)
    assert abs(shares[0, 0] - shares[1, 0]) > 0.9


def test_a_groups_typical_documents_are_its_members_with_the_most_telling_words():
    corpus = Corpus.from_tokens([["the"] * 19 + ["cat"], ["cat"] * 20, ["the"] * 99, []])
    fit = assigned(corpus, 3, [np.repeat([0, 1], [40, 99])], Grouped(topics=3))
    typical = documents.typical_documents(fit, fit.doc_topic, 5)
    assert [chosen.tolist() for chosen in typical] == [[1, 0], [2], []]


def test_authors_of_a_model_without_them_get_the_mean_of_their_documents():
    fit = themed()
    profiles, counts = documents.author_profiles(fit)
    np.testing.assert_allclose(profiles[0], fit.doc_topic[:3].mean(axis=0))
    np.testing.assert_allclose(profiles.sum(axis=1), 1)
    assert counts.tolist() == [3, 18, 9, 0]
    with pytest.raises(InputError, match="no authors"):
        documents.author_profiles(
            assigned(replace(fit.corpus, author_offsets=None), 1, [0 * fit.corpus.words])
        )


def circles(topics, shares=None):
    topics = np.array(topics, float)
    shares = np.ones(len(topics)) if shares is None else np.array(shares)
    centres, radii = topic_map.topic_map(overlaps(topics, topics), shares)
    assert np.all(np.abs(centres) + radii[:, None] <= 1 + 1e-9)
    return np.linalg.norm(centres[:, None] - centres, axis=2) + 9 * np.eye(len(topics)), radii


@pytest.mark.parametrize(
    ("topics", "shares"),
    [
        ([[1, 0]], None),
        ([[1, 0]] * 2, None),
        ([[1, 0]] * 9, None),
        (np.eye(3), [1e6, 1, 1]),
        (np.eye(12), None),
    ],
)
def test_no_circle_hides_another(topics, shares):
    distances, radii = circles(topics, shares)
    assert np.all(distances >= radii[:, None] + radii)


def test_topics_of_a_family_lie_together():
    rng = np.random.default_rng(0)
    families = np.arange(30) % 5
    bases = rng.dirichlet(np.full(5000, 0.05), 5)
    distances, _ = circles(0.3 * bases[families] + 0.7 * rng.dirichlet(np.full(5000, 0.05), 30))
    assert np.mean(families[distances.argmin(axis=1)] == families) >= 0.9


@given(st.integers(0, 3000), st.integers(0, 40), st.integers(1, 500))
def test_largest_equals_a_stable_sort(size, n, distinct):
    values = np.random.default_rng(size).integers(distinct, size=size)
    np.testing.assert_array_equal(largest(values, n), np.argsort(-values, kind="stable")[:n])


def test_small_topics_are_not_alike_for_their_prior():
    corpus = Corpus.from_tokens([["a"] * 100, ["a"], ["b"]]).reindex(["a", "b", *map(str, range(5000))])
    fit = assigned(corpus, 4, [np.repeat([0, 1, 2], [100, 1, 1])] * 2)
    expected = [[1, 1, 0, 0], [1, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 0]]
    np.testing.assert_allclose(topic_map.overlaps_without_prior(fit, np.arange(4)), expected, atol=1e-9)


@pytest.mark.parametrize("model", [None, Grouped(topics=2)])
def test_copies_of_a_typical_document_are_shown_once(model):
    corpus = Corpus.from_tokens([["a"] * 9] * 6 + [["a"] * 5, ["b"] * 9])
    fit = assigned(corpus, 2, [corpus.words], model)
    assert documents.typical_documents(fit, fit.doc_topic, 2)[0].tolist() == [0, 6]
