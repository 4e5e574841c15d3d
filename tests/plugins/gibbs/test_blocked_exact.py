"""Every path of the LDA and author-topic samplers against the model's own mathematics."""

import numpy as np
import pytest
from scipy import stats

from tests.plugins.gibbs.samplers import PATHS, hidden, make
from topicframe import Corpus
from topicframe.testing import check_enumeration, exact_posterior
from topicframe_gibbs.blocked import sweeps
from topicframe_gibbs.blocked.layout import group_size
from topicframe_models import LDA, AuthorTopic

ALPHA, BETA = [0.3, 1.1], [0.2, 0.7, 0.4, 1.3, 0.5]
DOCUMENTS = Corpus.from_tokens(map(list, ["abb", "ce", "", "da"]))
# With two shards x writes in both. The last document has no authors.
PAPERS = Corpus.from_tokens(map(list, ["aa", "bc", "d", "e"]), [["x"], ["x", "y"], ["y"], []])
LEVEL = 1e-4


@pytest.fixture
def small_groups(monkeypatch):
    """So that five words are enough for two shards."""
    monkeypatch.setattr(sweeps, "group_size", lambda _: 4)


def visits_p_value(sampler, draws=2500, thinning=3):
    """Pearson's test of how often the chain is in each state, the rare states pooled by probability."""
    exact = exact_posterior(sampler.job.model, sampler.job.corpus)
    index = {tuple(row): number for number, row in enumerate(exact.assignments.tolist())}
    rng, seen = np.random.default_rng(1), np.zeros(len(index))
    for _ in range(draws):
        for _ in range(thinning):
            sampler.step(rng)
        seen[index[tuple(hidden(sampler).tolist())]] += 1
    order = np.argsort(exact.probabilities, kind="stable")
    pools = np.unique((np.cumsum(exact.probabilities[order]) * 20 - 1e-9).astype(int), return_inverse=True)[1]
    expected = np.bincount(pools, exact.probabilities[order]) * draws
    return stats.chisquare(np.bincount(pools, seen[order]), expected).pvalue


@pytest.mark.parametrize("blocks", [1, 4, 5], ids=["collapsed", "lock step", "two shards"])
@pytest.mark.parametrize("path", PATHS)
def test_states_are_visited_as_often_as_enumeration_says(path, blocks, small_groups):
    sampler = make(path, PAPERS if path == "authors" else DOCUMENTS, 2, blocks, ALPHA, BETA)
    assert len(sampler.shards) == (2 if blocks == 5 else 1)
    if path == "authors":
        assert len(sampler.shared) == (blocks == 5)
    assert visits_p_value(sampler) > LEVEL


def test_enumeration_notices_masses_that_are_not_drawn(monkeypatch, small_groups):
    monkeypatch.setattr(sweeps, "dirichlet", lambda rng, shapes: shapes / shapes.sum(axis=1, keepdims=True))
    assert visits_p_value(make("rows", DOCUMENTS, 2, 5, ALPHA, BETA)) < LEVEL


@pytest.mark.parametrize(("model", "corpus"), [(LDA, DOCUMENTS), (AuthorTopic, PAPERS)])
def test_the_whole_fit_matches_enumeration(model, corpus, small_groups):
    check_enumeration(model(topics=2, alpha=ALPHA, beta=BETA), corpus=corpus, blocks=5, draws=500, warmup=50)


@pytest.mark.parametrize(
    ("path", "topics", "longest"),
    [
        ("few", 27, 60),
        ("rows", 75, 60),
        ("rows", 300, 60),
        ("pairs", 75, 60),
        ("pairs", 75, 250),  # most documents then use more than one vector of topics
        ("pairs", 60, 60),
        ("pairs", 1100, 60),
        ("authors", 37, 60),
    ],
)
def test_each_draw_follows_the_conditional_with_many_topics(path, topics, longest):
    """Sizes that cannot be enumerated: several vectors of topics, long lists, and two quartets of authors.

    Each token's conditional is worked out afresh. Under it the randomised rank of the value drawn is
    uniform, and any feature of that value has a known mean and variance. The features are those that a
    wrong count or prior would shift.
    """
    rng, words = np.random.default_rng(0), 3 * group_size(topics)
    texts = [rng.integers(words, size=length).astype(str) for length in rng.integers(1, longest, 25)]
    teams = [rng.choice(30, rng.integers(1, 7), replace=False).astype(str) for _ in texts]
    corpus = Corpus.from_tokens(texts, teams if path == "authors" else [[str(d)] for d in range(len(texts))])
    alpha, beta = rng.uniform(1, 20, topics) / topics, rng.uniform(0.02, 0.6, words)
    if path == "pairs" and topics != 75:  # for words of one β, rows of whole fours are mended only in part
        beta[2:] = 0.1
    sampler = make(path, corpus, topics, group_size(topics), alpha, beta)
    (shard,) = (placed.held for placed in sampler.shards)
    layout = sampler.layout
    block_of = np.searchsorted(layout.block_starts, layout.rows, side="right") - 1
    documents = np.repeat(np.arange(len(corpus)), corpus.lengths)
    bylines = np.split(corpus.author_ids, corpus.author_offsets[1:-1])
    n_wk, v_ak = np.zeros((words, topics)), np.zeros((30, topics))

    def count(token, value, change):
        n_wk[corpus.words[token], value % topics] += change
        v_ak[bylines[documents[token]][value // topics], value % topics] += change

    for token, value in enumerate(hidden(sampler)):
        count(token, value, 1)
    ranks, errors, variances = [], 0, 0
    for _ in range(10):
        before = hidden(sampler)
        sampler.step(rng)
        after, ((_, _, mass, _),) = hidden(sampler), sampler.word_priors
        for token in shard.positions:
            count(token, before[token], -1)
            word, drawn = corpus.words[token], after[token]
            block = block_of == block_of[word]
            phi = mass[block_of[word], :topics] * (n_wk[word] + beta[word])
            phi /= n_wk[block].sum(axis=0) + beta[block].sum()
            theta = v_ak[bylines[documents[token]]] + alpha
            p = (theta / theta.sum(axis=1, keepdims=True) * phi).ravel()
            p /= p.sum()
            ranks.append(p[:drawn].sum() + rng.random() * p[drawn])
            stays = np.arange(len(p)).reshape(theta.shape) == before[token]
            features = (
                alpha / theta,
                alpha / theta * np.log(alpha),
                beta[word] / (n_wk[word] + beta[word]),
                np.log(theta),
                np.log(phi),
                stays,
            )
            features = np.reshape(np.broadcast_arrays(*features), (-1, len(p)))
            features -= (features @ p)[:, None]
            errors, variances = errors + features[:, drawn], variances + features**2 @ p
            count(token, drawn, 1)
    assert stats.kstest(ranks, "uniform").pvalue > LEVEL
    assert np.abs(errors / np.sqrt(variances)).max() < stats.norm.isf(LEVEL / 2)
