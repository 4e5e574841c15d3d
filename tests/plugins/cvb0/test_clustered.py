"""The search that clusters short texts whole."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import softmax

import topicframe
from topicframe import Corpus
from topicframe.matching import match_topics
from topicframe_cvb0.clustered import LONGEST_PIECE, UNIT, Clusters, Pieces, Space, sweep
from topicframe_cvb0.sampled import Problem
from topicframe_models import DMM, LDA


def clusters(texts, words, topics, beta, seed=0):
    corpus = Corpus(np.concatenate(texts), np.cumsum([0, *map(len, texts)]), [f"w{n}" for n in range(words)])
    problem = Problem(corpus, 4, 4, np.zeros(len(texts), np.int64), np.ones((1, 0)))
    rng = np.random.default_rng(seed)
    start = rng.integers(topics + 1, size=len(texts))  # the last number leaves a text out
    return corpus, Clusters(problem, Pieces.of(problem, beta), np.ones(topics), start, rng)


@settings(max_examples=25, deadline=None)
@given(st.integers(0, 999), st.sampled_from([2, 31, 32, 33, 70]), st.sampled_from([3, 9, 400]))
def test_every_token_stays_counted_once(seed, topics, longest):
    rng = np.random.default_rng(seed)
    texts = [rng.integers(300, size=rng.integers(1, longest)) for _ in range(40)]
    corpus, run = clusters(texts, 300, topics, 0.05, seed)
    run.improve(3)
    run.join(np.arange(topics) // 2, np.ones((topics + 1) // 2))
    run.improve(1)
    assert run.pieces.lengths.max() <= LONGEST_PIECE and run.assigned.max() < len(run.alpha)
    np.testing.assert_allclose(run.documents().sum(axis=1), corpus.lengths)
    counts = np.zeros_like(run._tables.counts)
    np.add.at(counts, (run.problem.entries.words, run.samples[:, 0]), 1)
    np.testing.assert_array_equal(run._tables.counts, counts)
    np.testing.assert_array_equal(run.words().toarray(), counts[:-1, : len(run.alpha)])
    np.testing.assert_allclose(run._tables.logs, UNIT * np.log1p(counts / 0.05), atol=0.5)


@pytest.mark.parametrize("length", [3, 11])
def test_a_text_joins_each_topic_as_often_as_the_formula_says(length):
    rng, words, topics, beta, draws = np.random.default_rng(1), 40, 35, 2.0, 20_000
    texts = [rng.choice(words, length, replace=False) for _ in range(300)]
    _, run = clusters(texts, words, topics, beta)
    run.improve(1)
    start, tables = run.assigned.copy(), [table.copy() for table in run._tables]
    counts = tables[0][:, :topics].astype(float)
    sizes = counts.sum(axis=0)
    counts[texts[0], start[0]] -= 1
    expected = softmax(np.log((counts[texts[0]] + beta) / (sizes + words * beta)).sum(axis=0))

    found, numbers = np.zeros(topics), np.arange(len(tables[2]), dtype=np.int16)
    for seed in range(draws):
        if seed % 50 == 0:
            noise = np.rint(UNIT * rng.gumbel(size=2048)).astype(np.int16)
        run.assigned[:] = start
        for table, kept in zip(run._tables, tables, strict=True):
            table[:] = kept
        space, order = Space(numbers, noise, np.zeros_like(numbers)), np.zeros(1, np.uint32)
        sweep(run.pieces, order, run.assigned, topics, run._tables, space, np.uint64(seed))
        found[run.assigned[0]] += 1
    # Each word's log and each size's is rounded to a step, and a size's error counts once for every word.
    rounding = np.expm1((length + length**0.5) / (2 * UNIT))
    assert (abs(found / draws - expected) < rounding * expected + 4 * np.sqrt(expected / draws)).all()
    assert np.corrcoef(found, expected)[0, 1] > 0.95


@pytest.mark.parametrize("model", [DMM(topics=25, alpha=20, beta=0.02), LDA(topics=25, alpha=0.1, beta=0.02)])
def test_planted_topics_are_found_and_marked_on_any_number_of_threads(model):
    corpus, truth = model.simulate(4500, 8, 800, 3)
    one, two = (topicframe.fit(corpus, topics=25, iterations=10, threads=n, progress=False) for n in (1, 2))
    np.testing.assert_array_equal(one.topic_word, two.topic_word)
    assert match_topics(truth["topic_word"], one.topic_word)[1].min() > 0.8  # a missed topic scores far less
    assert one.stability.needed[0] == 5 and one.stability.stable.all()


def test_no_topic_of_shuffled_short_texts_is_marked():
    corpus, _ = LDA(topics=25, alpha=0.1, beta=0.02).simulate(4500, 8, 800, 3)
    shuffled = Corpus(np.random.default_rng(0).permutation(corpus.words), corpus.offsets, corpus.vocabulary)
    assert not topicframe.fit(shuffled, topics=25, iterations=10, progress=False).stability.stable.any()
