from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, special, stats

import topicframe
from tests.benchmarks.effects_data import World
from topicframe import Corpus, Job
from topicframe.compute.workers import Workers
from topicframe.plugin import PoolOptions
from topicframe.state import dense
from topicframe_gibbs.mixture.conditional import Scratch, log_rising
from topicframe_gibbs.mixture.kernels import sweep
from topicframe_gibbs.mixture.moves import doubt, merge
from topicframe_gibbs.mixture.sampler import MixtureSampler
from topicframe_models import DMM


def sampler(model, corpus, groups=None, **job):
    saved = None if groups is None else {"groups": np.array(groups)}
    rng = np.random.default_rng(0)
    options = PoolOptions(searches=1)
    return MixtureSampler(
        Job(model, corpus, options, model.priors(corpus), rng, Workers(1), saved=saved, **job)
    )


def fit(corpus, **options):
    return topicframe.fit(corpus, "dmm", progress=False, **options)


@pytest.mark.parametrize("known", [None, [None, 2, None, None]])
def test_states_come_as_often_as_enumeration_says(known):
    corpus = Corpus.from_tokens([["a", "a", "b"], ["b", "c"], ["a", "a", "a", "c"], []])
    model = DMM(topics=3, alpha=[0.4, 0.9, 1.6], beta=[0.3, 0.6, 1.2], groups=known)
    chain, rng = sampler(model, corpus), np.random.default_rng(1)
    states = list(product(*map(range, model.choices(corpus))))
    exact = special.softmax([model.log_joint(corpus, state, chain.priors) for state in states])
    seen = np.zeros(model.choices(corpus))
    for _ in range(6000):
        for _ in range(3):  # thinned until next to independent
            chain.step(rng)
        groups = chain.checkpoint()["groups"]
        assert known is None or groups[1] == 2
        seen[tuple(groups % seen.shape)] += 1
    assert stats.chisquare(seen.ravel(), exact * 6000).pvalue > 0.001


@given(
    seed=st.integers(0, 9999),
    words=st.sampled_from([1, 4, 300]),
    length=st.sampled_from([2, 30, 1500]),
    scale=st.sampled_from([1e-8, 0.1, 500]),
    sweeps=st.integers(0, 2),
)
def test_tables_and_log_joint_match_the_plain_formulas(seed, words, length, scale, sweeps):
    rng = np.random.default_rng(seed)
    corpus, _ = DMM(topics=1, beta=1).simulate(
        7, rng.integers(length, size=7) + np.eye(7, dtype=int)[0], words, seed
    )
    model = DMM(topics=4, alpha=rng.uniform(0.1, 2, 4), beta=scale * rng.uniform(0.5, 2, words))
    chain = sampler(model, corpus)
    for _ in range(sweeps):
        chain.step(rng)
    groups, drawn = chain.checkpoint()["groups"], chain.draw()
    expected = model.conditional(corpus, groups, chain.priors)
    assert drawn["doc_topic"].mean() == pytest.approx(expected["doc_topic"].mean(), rel=1e-6, abs=1e-200)
    for name in ("topic_word", "weights"):
        assert np.array_equal(dense(drawn[name].counts), expected[name].counts)
    assert chain.objective() == pytest.approx(model.log_joint(corpus, groups, chain.priors), abs=1e-6)


def test_pooling_faint_probabilities_leaves_their_mean():
    corpus, model = Corpus.from_tokens([["a", "a"], ["a", "b"]]), DMM(topics=70, alpha=0.004, beta=1)
    rows = np.array(
        [sampler(model, corpus, [0, 69], iteration=n).draw()["doc_topic"].mean()[0] for n in range(700)]
    )
    exact = model.conditional(corpus, [0, 69], {"alpha": np.full(70, 0.004), "beta": np.ones(2)})
    exact = exact["doc_topic"].mean()[0]
    assert np.all(np.count_nonzero(rows, axis=1) == 2)
    assert rows[:, 69] == pytest.approx(exact[69])
    assert rows.sum(axis=1) == pytest.approx(1)
    assert stats.chisquare(np.count_nonzero(rows[:, :69], axis=0)).pvalue > 0.001


@pytest.mark.parametrize("x", [1e-10, 0.5, 99.9, 100, 1e4, 1e15])
def test_log_rising(x):
    for n in (0, 1, 5000):
        assert log_rising(float(x), n) == pytest.approx(np.log(x + np.arange(n)).sum(), rel=1e-12, abs=1e-11)


@pytest.mark.parametrize("uniform", [0.0, np.nextafter(1, 0)])
def test_extreme_uniforms_pick_a_group_with_weight(uniform):
    corpus = Corpus.from_tokens([[str(n) for n in range(200)]] * 2)
    chain = sampler(DMM(topics=40, alpha=1, beta=1e-9), corpus, [3, 17])
    state = chain.assigned, chain.counts, chain._smoothing(chain.priors), Scratch.of(chain.topics)
    sweep(chain.documents, chain.free, *state, np.full(2, uniform))
    assert chain.assigned.tolist() == [17, 17]


@pytest.mark.parametrize(
    ("texts", "options"),
    [
        ([["a"] * 1_000_000, ["a", "b"], []], {"topics": 2, "alpha": 1e-5, "beta": 1e-5}),
        ([[str(n), "a"] for n in range(20)], {"topics": 500}),
        ([["a"]], {"topics": 1}),
        ([["a"]], {"topics": 5}),
    ],
)
def test_extremes_give_distributions(texts, options):
    result = fit(Corpus.from_tokens(texts), iterations=40, **options)
    for rows in (result.topic_word, result.doc_topic, result.transform(texts)):
        assert rows.min() >= 0
        assert rows.sum(axis=1) == pytest.approx(1)


@pytest.fixture(scope="module")
def planted():
    corpus, truth = DMM(topics=12, alpha=20, beta=0.05).simulate(360, 25, 200, seed=2)
    return corpus, truth["doc_topic"].argmax(axis=1)


def test_defaults_find_planted_groups_and_leave_the_rest_empty(planted):
    corpus, groups = planted
    result = fit(corpus, topics=20)
    assert len(set(zip(groups, result.doc_topic.argmax(axis=1), strict=True))) == 12
    assert np.count_nonzero(~result.unused) == 12


def test_warm_up_parts_groups_that_plain_sweeps_cannot(planted):
    corpus, groups = planted
    found = {}
    for warmup in (0, 40):
        chain, rng = sampler(DMM(topics=20), corpus, groups // 2, warmup=warmup), np.random.default_rng(0)
        for _ in range(41):
            chain.step(rng)
        found[warmup] = np.count_nonzero(chain.counts.members)
    assert found[0] < found[40] == 12


def test_doubt_is_the_entropy_of_the_choice_within_a_pair():
    rows = np.random.default_rng(0).dirichlet(np.ones(4), 30) * (np.arange(120).reshape(30, 4) % 7 > 0)
    pairs = np.array([[0, 1], [1, 3]])
    expected = [rows[:, pair].sum(axis=1) @ stats.entropy(rows[:, pair], axis=1) for pair in pairs]
    assert doubt(sparse.csr_array(rows), *pairs.T) == pytest.approx(expected)


@pytest.mark.parametrize("seed", [4, 6])
def test_groups_of_very_short_texts_are_not_merged_away(seed):
    corpus = World(law="one topic", length=4, beta=0.2, effect=1.5).simulate(seed)[0]
    assert topicframe.fit(corpus, "dmm", topics=5, progress=False).topic_shares.min() > 0.03


def test_only_likelier_merges_happen_and_anchored_groups_stay():
    counts = sparse.csr_array(np.array([[50, 0], [9, 0], [0, 40], [0, 30], [0, 0]]))
    priors = {"alpha": np.full(5, 0.1), "beta": np.full(2, 0.1)}
    anchored = np.array([False, True, True, True, False])
    assert merge(counts, np.array([5, 1, 4, 3, 0]), anchored, priors).tolist() == [1, 1, 2, 3, 4]


def test_one_known_document_draws_its_group_to_it(planted):
    corpus, groups = planted
    known = [group if group not in groups[:n] else None for n, group in enumerate(groups)]
    assert np.array_equal(fit(corpus, topics=12, groups=known).doc_topic.argmax(axis=1), groups)


@pytest.mark.parametrize("priors", [{}, {"alpha": 0.1, "beta": 0.1}])
@pytest.mark.parametrize("more", [4, 60])
def test_resuming_a_saved_fit_equals_one_longer_run(priors, more, tmp_path):
    corpus, _ = DMM(topics=5).simulate(80, 3, 30)
    options = {"topics": 20, "groups": ["x", "y"] + [None] * 78, **priors}
    fit(corpus, iterations=16, threads=1, **options).save(tmp_path / "run.nc")
    resumed = topicframe.load(tmp_path / "run.nc").resume(more, progress=False)
    whole = fit(corpus, iterations=16 + more, threads=2, **options)
    assert np.array_equal(resumed.doc_topic, whole.doc_topic)
    assert np.array_equal(resumed.topic_word, whole.topic_word)


def test_a_chain_can_start_from_an_earlier_fit(planted):
    corpus, _ = planted
    earlier = fit(corpus, topics=20, iterations=40)
    grown = Corpus.from_tokens([*corpus.tokens(), ["new"]]).reindex([*corpus.vocabulary, "new"])
    chain = sampler(DMM(topics=20), grown, start=earlier.states[-1])
    assert np.array_equal(chain.checkpoint()["groups"][:-1], earlier.doc_topic.argmax(axis=1))


@pytest.mark.parametrize("seed", range(3))
def test_an_update_keeps_the_numbers_of_groups(seed):
    corpus = Corpus.from_tokens([[f"{letter}{row % 3}" for letter in "abc"] for row in range(120)])
    fit = topicframe.fit(corpus, "dmm", topics=8, seed=seed, progress=False)
    later = fit.update([["a0"]], progress=False)
    assert np.array_equal(later.doc_topic[:120].argmax(axis=1), fit.doc_topic.argmax(axis=1))
