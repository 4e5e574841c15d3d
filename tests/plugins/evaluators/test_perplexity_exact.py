"""Perplexity against sums written out in full."""

from itertools import combinations, product
from math import log, prod

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import dirichlet_multinomial

import topicframe
from tests.plugins.evaluators.built_fits import TRAIN, WORDS, all_states, built
from topicframe import Corpus
from topicframe.corpus import fingerprints
from topicframe_evaluators import left_to_right

LEVELS = ("word", "document")
TEST = Corpus.from_tokens([list("abbe"), list("cdd"), list("eadcb")], [["x"], ["x", "y"], ["z"]])


def by_definition(pairs, words, level, one_topic=False):
    """`pairs` holds each state's θ and φ."""
    words = [WORDS.index(word) for word in words]
    if level == "word":
        return sum(log(np.mean([theta @ phi[:, word] for theta, phi in pairs])) for word in words)
    if one_topic:
        return log(np.mean([theta @ phi[:, words].prod(axis=1) for theta, phi in pairs]))
    return log(np.mean([prod(theta @ phi[:, word] for word in words) for theta, phi in pairs]))


def assignments(words, phi, alpha):
    """p(w, z) and E[θ | z] for every z."""
    for topics in product(range(len(alpha)), repeat=len(words)):
        counts, weight = np.zeros(len(alpha)), 1.0
        for topic, word in zip(topics, words, strict=True):
            weight *= (counts + alpha)[topic] / (counts + alpha).sum() * phi[topic, WORDS.index(word)]
            counts[topic] += 1
        yield weight, (counts + alpha) / (counts + alpha).sum()


def exact_theta(model, state, words, authors):
    means = state.means()
    if model == "at":
        return means["author_topic"][["xyz".index(name) for name in authors]].mean(axis=0)
    if model == "dmm":
        joint = means["weights"][0] * means["topic_word"][:, [WORDS.index(w) for w in words]].prod(axis=1)
        return joint / joint.sum()
    weights, thetas = zip(*assignments(words, means["topic_word"], state.priors["alpha"]), strict=True)
    return np.average(thetas, axis=0, weights=weights)


def halves(words, target):
    """The observed and scored words, found from the fingerprint of the scored ones."""
    for places in combinations(range(len(words)), len(words) - len(words) // 2):
        scored = [words[place] for place in places]
        if fingerprints.of_documents(Corpus.from_tokens([scored]))[0] == target:
            return [word for place, word in enumerate(words) if place not in places], scored
    raise AssertionError("The scored tokens are not half of the document.")


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("model", ["lda", "dmm", "at"])
def test_held_out_tokens_over_all_chains(model, level):
    fit = built(model, chains=2)
    expected = []
    for d, words in enumerate(TEST.tokens()):
        pairs = [
            (
                s.means()["doc_topic"][d]
                if model == "lda"
                else exact_theta(model, s, TRAIN.tokens()[d], TRAIN.authors[d]),
                s.means()["topic_word"],
            )
            for s in all_states(fit)
        ]
        expected.append(by_definition(pairs, words, level, model == "dmm"))
    score = fit.evaluate("perplexity", TEST, method="tokens", level=level)
    np.testing.assert_allclose(score.per_document, expected, rtol=1e-12)
    assert score.value == pytest.approx(np.exp(-sum(expected) / 12))


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize(("model", "tolerance"), [("lda", 0.01), ("dmm", 1e-12), ("at", 1e-12)])
def test_completion(model, tolerance, level):
    fit = built(model)
    score = fit.evaluate("perplexity", TEST, level=level)
    assert (score.method, score.tokens, score.observed) == ("completion", 7, 5)
    for d, words in enumerate(TEST.tokens()):
        observed, scored = halves(words, score.targets[d])
        pairs = [
            (exact_theta(model, s, observed, TEST.authors[d]), s.means()["topic_word"]) for s in fit.states
        ]
        expected = by_definition(pairs, scored, level, model == "dmm")
        assert score.per_document[d] == pytest.approx(expected, abs=tolerance)


@pytest.mark.parametrize("level", LEVELS)
def test_authors(level):
    fit = built("at")
    test = TEST.labelled([["y"], ["z", "x"], ["x", "newcomer"]])
    score = fit.evaluate("perplexity", test, method="authors", level=level)
    for d, rows in enumerate([[1], [2, 0], [0, 3]]):
        pairs = [
            (np.vstack([s.means()["author_topic"], [0.25, 0.75]])[rows].mean(axis=0), s.means()["topic_word"])
            for s in fit.states
        ]
        assert score.per_document[d] == pytest.approx(by_definition(pairs, test.tokens()[d], level))


def test_left_to_right_agrees_with_enumeration():
    fit = built("lda", topics=3)
    score = fit.evaluate("perplexity", TEST, method="left-to-right", particles=20_000)
    for words, found in zip(TEST.tokens(), score.per_document, strict=True):
        exact = [
            sum(p for p, _ in assignments(words, s.means()["topic_word"], s.priors["alpha"]))
            for s in fit.states
        ]
        assert found == pytest.approx(log(np.mean(exact)), abs=0.01)


def test_left_to_right_is_unbiased_with_few_particles():
    phi, alpha = np.array([[0.8, 0.1, 0.05, 0.03, 0.02], [0.01, 0.04, 0.05, 0.3, 0.6]]), np.array([0.05, 0.2])
    words = list("aaeedabce")
    exact = sum(p for p, _ in assignments(words, phi, alpha))
    numbers = np.array([WORDS.index(word) for word in words], np.int32)
    streams = np.random.default_rng(0).integers(2**64, size=40_000, dtype=np.uint64)
    ratios = (
        np.exp([left_to_right._filter(numbers.copy(), phi.T.copy(), alpha, 4, 3, s) for s in streams]) / exact
    )
    error = ratios.std() / np.sqrt(len(ratios))
    assert abs(ratios.mean() - 1) < 4 * error < 0.04


def test_left_to_right_on_a_long_document_with_disjoint_topics():
    # Each word names its topic, so p(w) is a Dirichlet-multinomial times the words' probabilities.
    fit = topicframe.from_topics([[0.25, 0.75, 0], [0, 0, 1]], list("abc"), alpha=[0.4, 0.7])
    score = fit.evaluate("perplexity", [list("a" * 300 + "b" * 700 + "c" * 500)], method="left-to-right")
    orders = sum(map(log, range(1001, 1501))) - sum(map(log, range(1, 501)))
    topics = dirichlet_multinomial.logpmf([1000, 500], [0.4, 0.7], 1500) - orders
    assert score.log_likelihood == pytest.approx(topics + 300 * log(0.25) + 700 * log(0.75))


def test_whole_documents_under_dmm_are_exact():
    fit = built("dmm")
    pairs = [(s.means()["weights"][0], s.means()["topic_word"]) for s in fit.states]
    expected = [by_definition(pairs, words, "document", True) for words in TEST.tokens()]
    np.testing.assert_allclose(
        fit.evaluate("perplexity", TEST, method="left-to-right").per_document, expected
    )


@pytest.mark.parametrize("model", ["lda", "at"])
def test_levels_agree_in_one_state(model):
    fit = built(model)
    word, document = (fit.evaluate("perplexity", TEST, level=level, states=1).value for level in LEVELS)
    assert word == pytest.approx(document)
    assert word != pytest.approx(fit.evaluate("perplexity", TEST).value)


@pytest.mark.parametrize(
    ("model", "method"), [("lda", None), ("dmm", None), ("at", None), ("lda", "left-to-right")]
)
def test_a_document_of_100_000_tokens(model, method):
    test = Corpus.from_tokens([WORDS * 20_000], [["x"]])
    score = built(model, states=2).evaluate("perplexity", test, level="document", method=method)
    assert 4.99 < score.value < 20  # no model beats the five equally common words' own entropy


documents = st.lists(st.lists(st.sampled_from([*WORDS, "new"]), max_size=12), max_size=4)


@given(
    documents,
    documents,
    st.sampled_from(
        [*product(["lda", "dmm", "at"], ["completion"], LEVELS), ("lda", "left-to-right", "document")]
    ),
)
def test_a_document_scores_the_same_in_any_batch_and_order(first, second, case):
    first, second = [*first, ["a"]], [*second, ["e", "b"]]
    fit = built(case[0])

    def score(token_lists, threads=1):
        return fit.evaluate("perplexity", token_lists, method=case[1], level=case[2], threads=threads)

    a, b, both = score(first), score(second), score([words[::-1] for words in second + first], threads=3)
    np.testing.assert_allclose(both.per_document, [*b.per_document, *a.per_document], rtol=1e-12)
    assert both.log_likelihood == pytest.approx(a.log_likelihood + b.log_likelihood)
    assert both.tokens + both.observed + both.left_out == sum(map(len, first + second))


def test_the_half_is_unbiased_for_sorted_input():
    # With one topic, the log-likelihood tells how many of the scored tokens are "a".
    fit = topicframe.from_topics([[0.9, 0.1]], ["a", "b"])
    test = Corpus.from_matrix([[6, 4]], ["a", "b"])
    logs = np.array([fit.evaluate("perplexity", test, seed=seed).log_likelihood for seed in range(300)])
    scored = (logs - 5 * log(0.1)) / log(9)
    variance = 5 * 0.6 * 0.4 * 5 / 9  # hypergeometric
    assert scored.mean() == pytest.approx(3, abs=4 * np.sqrt(variance / 300))
    assert scored.var() == pytest.approx(variance, rel=0.3)
