"""Variational fits as users meet them."""

import pickle
import tracemalloc

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

import topicframe
from topicframe import Corpus, InputError
from topicframe.compute.workers import Workers
from topicframe_cavi import shards
from topicframe_cavi.by_document import DocumentShard
from topicframe_cavi.topics import Topics
from topicframe_models import DMM, LDA, AuthorTopic

every_model = pytest.mark.parametrize("kind", [LDA, DMM, AuthorTopic])
both_methods = pytest.mark.parametrize("method", ["cavi", "svi"])


def fit(corpus, model, **options):
    return topicframe.fit(corpus, model, progress=False, **{"method": "cavi"} | options)


def assert_same(one, other):
    for name in one.parameters:
        assert np.array_equal(one.parameters[name], other.parameters[name]), name
    for name in one.trace:
        assert np.array_equal(one.trace[name], other.trace[name]), name


def assert_distributions(*tables):
    for table in tables:
        assert np.all(table >= 0)
        assert table.sum(axis=1) == pytest.approx(1, abs=1e-9)


@every_model
@pytest.mark.parametrize(("method", "seed"), [("cavi", 0), ("cavi", 1), ("cavi", 2), ("svi", 3)])
def test_defaults_recover_planted_topics_and_converge(kind, method, seed):
    corpus, truth = kind(topics=10, alpha=5 if kind is DMM else 0.2, beta=0.05).simulate(400, 80, 200, seed)
    result = fit(corpus, kind.name, topics=10, method=method, seed=seed)
    distances = np.abs(result.topic_word[:, None] - truth["topic_word"]).sum(axis=2) / 2
    # Unrelated topics are 0.9 apart, and a blend of two is 0.45 from each.
    assert distances[linear_sum_assignment(distances)].max() < 0.2
    assert result.converged is True
    assert 0.025 < result.beta[0] < 0.1


@pytest.mark.parametrize("alpha", [0.2, 1.0])
def test_alpha_is_learnt(alpha):
    corpus, _ = LDA(topics=5, alpha=alpha, beta=0.05).simulate(300, 200, 200)
    assert fit(corpus, "lda", topics=5).alpha == pytest.approx(alpha, rel=0.35)


def test_a_run_cut_short_says_so_and_keeps_fixed_priors():
    result = fit(LDA(topics=3).simulate(30, 30, 30)[0], "lda", topics=3, alpha=0.1, beta=0.2, iterations=1)
    assert result.converged is False
    assert (set(result.alpha), set(result.beta)) == ({0.1}, {0.2})


@every_model
@both_methods
def test_threads_and_interruptions_change_nothing(kind, method, monkeypatch, tmp_path):
    monkeypatch.setattr(shards, "LEAST_TOKENS", 40)
    corpus, _ = kind(topics=4).simulate(120, 30, 50)
    options = {"topics": 5, "method": method, "tolerance": 0}
    whole = fit(corpus, kind.name, iterations=6, threads=1, **options)
    fit(corpus, kind.name, iterations=3, threads=4, **options).save(tmp_path / "run.nc")
    assert_same(whole, topicframe.load(tmp_path / "run.nc").resume(3, threads=2, progress=False))


def test_chains_start_apart():
    result = fit(LDA(topics=4).simulate(40, 30, 50)[0], "lda", topics=6, chains=2, iterations=2)
    assert result.chains[0].trace != result.chains[1].trace


def test_a_damaged_checkpoint_is_refused():
    result = fit(LDA(topics=2).simulate(9, 9, 9)[0], "lda", topics=2, iterations=1)
    saved = result.chains[0].checkpoints[0].arrays
    saved["word_counts"] = saved["word_counts"][:3]
    with pytest.raises(InputError, match="damaged"):
        result.resume(1, progress=False)


@every_model
@both_methods
@pytest.mark.parametrize(
    ("tokens", "options"),
    [
        ([["a"]], {"topics": 1}),
        ([["a", "b"]], {"topics": 7}),
        ([[], ["a", "a"], []], {"topics": 2, "beta": 0}),
        ([["a"] * 1_000_000, ["a", "b"]], {"topics": 3, "alpha": 1e-5, "beta": 1e-5}),
        ([list("abc"), list("cd")], {"topics": 3, "alpha": 1e-10, "beta": 1e-10}),
        ([list("abc"), list("cd")], {"topics": 3, "alpha": 1e8, "beta": 1e8}),
        ([[f"w{d}", f"w{d + 1}"] for d in range(20)], {"topics": 500}),
    ],
)
def test_extremes_give_distributions(kind, method, tokens, options):
    corpus = Corpus.from_tokens(tokens, [["x", "y"]] + [None] * (len(tokens) - 1))
    result = fit(corpus, kind.name, method=method, iterations=4, **options)
    assert_distributions(result.topic_word, result.doc_topic, result.transform(corpus, method="cavi"))
    assert np.isfinite(result.trace["elbo"]).all()


def test_a_count_above_two_to_the_24_is_kept():
    result = fit(Corpus.from_matrix([[2**24 + 100, 1]], ["a", "b"]), "lda", topics=2, iterations=1)
    assert result.states[0].tables["topic_word"].counts.sum(axis=0) == pytest.approx([2**24 + 100, 1], 1e-6)


def test_an_empty_document_gets_the_prior_mean():
    result = fit(Corpus.from_tokens([list("aab"), []]), "lda", topics=2, alpha=[1, 3])
    assert result.doc_topic[1] == pytest.approx([0.25, 0.75])
    assert result.transform([["a"], ["unknown"]], method="cavi")[1] == pytest.approx([0.25, 0.75])


def test_author_shares_follow_the_words():
    tokens = [list("ab") * 50, list("cd") * 50, list("ab") * 30 + list("cd") * 10, []]
    result = fit(Corpus.from_tokens(tokens, [["x"], ["y"], ["x", "y"], ["x", "y"]]), "at", topics=2)
    assert result.parameters["author_share"] == pytest.approx([1, 1, 0.75, 0.25, 0.5, 0.5], abs=0.01)
    rows = result.transform(
        [list("cd") * 9, list("cd") * 9, list("abcd") * 9], [["x"], None, ["x", "z"]], method="cavi"
    )
    x, y = result.author_topic
    assert rows == pytest.approx(np.array([x, y, (x + y) / 2]), abs=0.02)


@every_model
def test_transform_works_on_a_gibbs_fit_alone_or_in_a_batch(kind):
    corpus, _ = kind(topics=3, alpha=1, beta=0.1).simulate(60, 150, 40)
    result = topicframe.fit(corpus, kind.name, topics=3, iterations=40, progress=False)
    assert result.method.name == "gibbs"
    new = corpus.tokens()[:8]
    rows = result.transform(new, method="cavi")
    assert np.array_equal(rows[5], result.transform([new[5]], method="cavi", threads=1)[0])
    assert rows == pytest.approx(result.transform(new), abs=0.06)


def test_from_topics_matches_words_by_spelling():
    table = np.array([[5.0, 4, 1, 0], [0, 1, 4, 5]])
    one, other = (
        topicframe.from_topics(table, list("abcd")),
        topicframe.from_topics(table[:, ::-1], list("dcba")),
    )
    rows = one.transform([list("aabd")], method="cavi")
    assert rows == pytest.approx(other.transform([list("aabd")], method="cavi"), abs=1e-5)
    assert rows[0, 0] > 0.7


@pytest.mark.parametrize(
    "bad", [{"decay": 0.2}, {"decay": "x"}, {"delay": -1}, {"delay": np.inf}, {"batch_size": 0}]
)
def test_bad_step_sizes_are_refused(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        fit(Corpus.from_tokens([["a"]]), "lda", topics=2, method="svi", **bad)


def test_memory_holds_no_table_of_tokens_by_topics():
    words, topics = 2000, 64
    corpus = Corpus.from_matrix(np.ones((200, words)), [f"w{n}" for n in range(words)])
    fit(corpus.take([0]), "lda", topics=2, iterations=1)
    tracemalloc.start()
    fit(corpus, "lda", topics=topics, iterations=1, threads=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(corpus.words) * topics * 4 / 3  # the search takes about 65 bytes a token


def test_a_pickled_shard_works_alone_and_an_error_strands_no_thread():
    corpus, _ = LDA(topics=2).simulate(12, 10, 8)
    pieces = [DocumentShard(corpus, np.array([d]), 2) for d in range(12)]
    topics, plan = Topics.of(np.arange(16).reshape(8, 2)), shards.Plan(np.ones(2), np.ones(8))
    twin, weights = (
        pickle.loads(pickle.dumps(pieces[0])),
        topics.weights(pieces[0].vocabulary, plan.beta, False),
    )
    assert twin.expect(weights, None, plan).entropy == pieces[0].expect(weights, None, plan).entropy
    pieces[1].expect = lambda *_: 1 / 0
    with Workers(4) as workers, pytest.raises(ZeroDivisionError):
        shards.dispatch(workers, pieces, topics, np.zeros((0, 2)), plan, lambda *_: None)
