"""The search, as the sampler's start and as a method."""

import tracemalloc
from functools import cache

import numpy as np
import pytest
from scipy.special import softmax

import topicframe
from topicframe import Corpus, InputError
from topicframe.matching import match_topics
from topicframe_cvb0 import plans, search
from topicframe_models import LDA

METHODS = {"gibbs": {"iterations": 40}, "cvb0": {}}
every_method = pytest.mark.parametrize("method", METHODS)


@cache
def planted(seed):
    """Twenty topics of very different sizes, which a chain from a random start seldom all finds."""
    return LDA(topics=20, alpha=np.geomspace(0.01, 0.15, 20), beta=0.02).simulate(600, 60, 500, seed=seed)


def fit(corpus, method="gibbs", **options):
    return topicframe.fit(corpus, method=method, progress=False, **METHODS[method] | options)


def worst_overlap(seed, method="gibbs", **options):
    corpus, truth = planted(seed)
    return match_topics(truth["topic_word"], fit(corpus, method, topics=20, **options).topic_word)[1].min()


@every_method
@pytest.mark.parametrize("seed", range(3))
def test_every_planted_topic_is_found(method, seed):
    assert worst_overlap(seed, method) > 0.8


@pytest.mark.parametrize("many_topics", [1, 99], ids=["sampled", "soft"])
@pytest.mark.parametrize("rounds", [0, 2])
def test_either_way_of_holding_gamma_finds_them(many_topics, rounds, monkeypatch):
    monkeypatch.setattr(plans, "MANY_TOPICS", many_topics)
    assert worst_overlap(0, rounds=rounds, searches=4) > 0.8


@pytest.mark.parametrize("seed", range(3))
def test_topics_that_occur_together_are_told_apart(seed):
    rng = np.random.default_rng(seed)
    topics, logs = rng.dirichlet(np.full(400, 0.05), 5), rng.normal(0, 1.4, (3000, 5))
    logs[:, 1] = 0.75 * logs[:, 0] + 0.66 * logs[:, 1]
    corpus = Corpus.from_matrix(rng.multinomial(20, softmax(logs, axis=1) @ topics), map(str, range(400)))
    assert match_topics(topics, fit(corpus, topics=5, seed=seed).topic_word)[1].min() > 0.7


def test_a_random_start_misses_some():
    assert min(worst_overlap(seed, start="random", iterations=200) for seed in range(3)) < 0.5


@every_method
@pytest.mark.parametrize(("limit", "value"), [("SAMPLE_TOKENS", 25_000), ("SAMPLE_CELLS", 42 * 300)])
def test_a_sample_serves_a_larger_corpus(method, limit, value, monkeypatch):
    monkeypatch.setattr(search, limit, value)
    corpus, truth = LDA(topics=20, alpha=0.05, beta=0.02).simulate(900, 60, 400)
    documents, _, sample = search._sample(corpus, 42, np.random.default_rng(0))
    assert len(documents) < len(corpus) / 2
    assert len(sample.vocabulary) * 42 <= search.SAMPLE_CELLS
    found = fit(corpus, method, topics=20)
    order, overlap = match_topics(truth["topic_word"], found.topic_word)
    assert overlap.min() > 0.9
    assert np.abs(found.doc_topic[:, order] - truth["doc_topic"]).sum(axis=1).mean() < 0.3


@every_method
def test_a_sample_of_long_documents_takes_a_little_of_many(method, monkeypatch):
    monkeypatch.setattr(search, "SAMPLE_TOKENS", 12_000)
    corpus, truth = LDA(topics=10, alpha=0.05, beta=0.02).simulate(150, 2000, 300)
    documents, _, sample = search._sample(corpus, 22, np.random.default_rng(0))
    assert len(documents) == 150
    assert len(sample.words) == 12_000
    assert match_topics(truth["topic_word"], fit(corpus, method, topics=10).topic_word)[1].min() > 0.95


@every_method
def test_a_fixed_uneven_alpha_gets_its_own_topics(method):
    alpha = [0.05, 0.8, 0.2]
    corpus, truth = LDA(topics=3, alpha=alpha, beta=0.05).simulate(200, 50, 60)
    for seed in range(4):
        found = fit(corpus, method, topics=3, alpha=alpha, seed=seed)
        assert match_topics(truth["topic_word"], found.topic_word)[0].tolist() == [0, 1, 2]
        assert found.alpha.tolist() == alpha


def test_cvb0_learns_the_priors_and_converges():
    corpus, _ = LDA(topics=10, alpha=0.2, beta=0.05).simulate(1000, 80, 400)
    found = fit(corpus, "cvb0", topics=10, alpha="symmetric")
    assert found.converged
    assert np.ptp(found.alpha) == 0
    assert found.alpha[0] == pytest.approx(0.2, rel=0.25)
    # Independent draws scatter a rare word over more topics than the posterior does, which raises β.
    assert 0.05 < found.beta[0] < 0.1


def test_chains_start_apart():
    first, second = fit(planted(0)[0], topics=20, chains=2, iterations=1).chains
    assert np.mean(first.checkpoints[0].arrays["topics"] == second.checkpoints[0].arrays["topics"]) < 0.5


@every_method
@pytest.mark.parametrize(
    "texts",
    [[["a"] * 1200], [["a", "b"]] * 600, [[], list("abc") * 400, []], [[str(n)] for n in range(1100)]],
)
@pytest.mark.parametrize("topics", [1, 2, 40])
def test_corpora_with_nothing_to_find(method, texts, topics):
    found = fit(Corpus.from_tokens(texts), method, topics=topics, iterations=4, rounds=1)
    assert found.topic_word.sum(axis=1) == pytest.approx(1)
    assert found.doc_topic.sum(axis=1) == pytest.approx(1)


def test_an_update_keeps_the_topics_numbers():
    corpus, _ = planted(0)
    earlier = fit(corpus.take(slice(500)), "cvb0", topics=20)
    later = earlier.update([*corpus.take(slice(500, None)).tokens(), ["new"]], progress=False)
    assert match_topics(earlier.topic_word, later.topic_word[:, :-1])[0].tolist() == list(range(20))


def test_memory_holds_no_table_of_tokens_by_topics():
    words, topics = 1000, 400
    corpus = Corpus.from_matrix(np.ones((200, words)), [f"w{n}" for n in range(words)])
    fit(corpus.take([0]), "cvb0", topics=2, iterations=1)
    tracemalloc.start()
    fit(corpus, "cvb0", topics=topics, iterations=1, searches=1, threads=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(corpus.words) * topics * 4 / 8


@pytest.mark.parametrize("options", [{"start": "cvb"}, {"rounds": -1}, {"rounds": 1.5}])
def test_bad_options_are_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        fit(planted(0)[0], topics=2, **options)
