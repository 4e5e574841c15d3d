"""The samplers' bookkeeping: tables, threads, checkpoints, and the ends of every range."""

import pickle
import tracemalloc
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import topicframe
from tests.benchmarks.effects_data import World, order
from tests.plugins.gibbs.samplers import PATHS, hidden, make
from topicframe import Corpus, InputError, State
from topicframe.base.limits import MAX_PRIOR, MIN_PRIOR
from topicframe.compute.workers import Workers
from topicframe_gibbs.blocked import documents as lda
from topicframe_gibbs.blocked.layout import default_blocks
from topicframe_models import LDA, AuthorTopic

every_path = pytest.mark.parametrize("path", PATHS)


@pytest.fixture(scope="module")
def corpus():
    return AuthorTopic(topics=4, alpha=0.2, beta=0.05).simulate(120, 30, 150, authors=40, coauthors=6)[0]


def run(sampler, sweeps):
    for sweep in sweeps:
        sampler.step(np.random.default_rng(sweep))
    return hidden(sampler)


def assert_consistent(sampler):
    """The tables and the log joint are those that the model counts from the assignments."""
    model, state = sampler.job.model, (sampler.job.corpus, hidden(sampler), sampler.priors)
    drawn, expected = sampler.draw(), model.conditional(*state)
    assert drawn.keys() == expected.keys()
    for name, table in expected.items():
        np.testing.assert_allclose(drawn[name].mean(), table.mean(), rtol=1e-12)
    # With priors of 1e8, each log Γ is itself only good to about 1e-6.
    assert sampler.objective() == pytest.approx(model.log_joint(*state), rel=1e-9, abs=1e-3)


documents = st.lists(
    st.tuples(st.text("abcdefghijkl", max_size=40), st.text("uvwxyz", max_size=7)), min_size=1, max_size=12
).filter(lambda rows: any(text for text, _ in rows) and any(team for _, team in rows))
priors = st.sampled_from([MIN_PRIOR, 1e-5, 0.1, 50, MAX_PRIOR])


@every_path
@given(
    documents,
    st.sampled_from([1, 2, 16, 17, 32, 70, 257]),
    st.sampled_from([1, 3, 6, 11, 10**9]),
    priors,
    priors,
)
def test_counts_follow_the_assignments(path, rows, topics, blocks, alpha, beta):
    corpus = Corpus.from_tokens([list(text) for text, _ in rows], [list(team) for _, team in rows])
    sampler = make(path, corpus, topics, blocks, alpha, beta)
    run(sampler, range(3))
    assert_consistent(sampler)


@every_path
def test_a_batch_shares_no_block_and_no_collapsed_owner(path, corpus):
    for shard in (placed.held for placed in make(path, corpus, 3, 24).shards):
        assert sorted(shard.positions) == list(range(len(shard.tokens)))
        for cell in shard.cells:
            tokens = shard.tokens[cell]
            for batch in np.split(tokens, np.flatnonzero(tokens["batch"])[1:]):
                assert len(set(batch["block"])) == len(batch) == batch["batch"].sum()
                owners = batch["document"].tolist()
                if path == "authors":
                    quartets, first, mended = (
                        getattr(shard.authors, n) for n in ("quartets", "first_quartet", "mended")
                    )
                    seated = [a for d in owners for a in quartets[first[d] : first[d + 1]].flat]
                    owners = [a for a in seated if a < len(mended) and mended[a] == a]
                assert len(set(owners)) == len(owners)


@every_path
def test_no_token_is_skipped(path, corpus):
    sampler = make(path, corpus, 500, 13, alpha=100, beta=100)
    start = hidden(sampler)
    assert np.all(np.any([run(sampler, [sweep]) != start for sweep in range(4)], axis=0))


@every_path
def test_threads_do_not_change_the_result(path, corpus):
    alone = run(make(path, corpus, 20, 48), range(5))
    for threads in (2, 4):
        with Workers(threads) as workers:
            assert np.array_equal(run(make(path, corpus, 20, 48, workers=workers), range(5)), alone)


@every_path
def test_a_checkpoint_goes_on_bit_for_bit_under_new_priors(path, corpus):
    alpha, beta = np.linspace(0.01, 1, 20), np.linspace(0.01, 1, len(corpus.vocabulary))
    sampler = make(path, corpus, 20, 24)
    run(sampler, range(4))
    sampler.draw()
    sampler.priors = {"alpha": alpha, "beta": beta}
    assert_consistent(sampler)
    rebuilt = make(path, corpus, 20, 24, alpha, beta, saved=sampler.checkpoint())
    assert np.array_equal(run(rebuilt, range(4, 9)), run(sampler, range(4, 9)))
    # Saved assignments owe nothing to the layout.
    assert np.array_equal(hidden(make(path, corpus, 20, 1, saved=sampler.checkpoint())), hidden(sampler))


@every_path
def test_shards_and_groups_survive_pickling(path, corpus):
    sampler, travelled = make(path, corpus, 20, 24), make(path, corpus, 20, 24)
    travelled.shards, travelled.groups = pickle.loads(pickle.dumps((travelled.shards, travelled.groups)))
    assert np.array_equal(run(travelled, range(3)), run(sampler, range(3)))


@pytest.mark.parametrize("name", ["topics", "places"])
@pytest.mark.parametrize(
    "damage", [lambda a: a[1:], lambda a: a + 6, lambda a: a.astype(int) - 9, np.float64]
)
def test_damaged_assignments_are_refused(corpus, name, damage):
    saved = dict(make("authors", corpus, 3).checkpoint())
    with pytest.raises(InputError, match=f"saved {name}"):
        make("authors", corpus, 3, saved=saved | {name: damage(saved[name])})


@pytest.mark.parametrize("path", ["few", "pairs", "authors"])
def test_counts_above_65535(path):
    corpus = Corpus(np.repeat([0, 1, 0], [200_000, 3, 2]), [0, 200_003, 200_005], ["a", "b"])
    sampler = make(path, corpus.labelled([["x"], ["x", "y"]]), 2)
    run(sampler, range(2))
    assert sampler.draw()["topic_word"].counts.max() > 65_535
    assert_consistent(sampler)


def test_counts_above_2_to_the_24_lose_nothing():
    """The extra counts stand for tokens in other shards. In float32, 2^24 + 1 would not survive a move."""
    corpus = Corpus.from_tokens([["a"] * 70_000])
    sampler = make("rows", corpus, 2, 1)
    tables = sampler.groups[0].held.counts, sampler.groups[0].held.totals, sampler.shards[0].held.counts
    for table in tables:
        table[0, :2] += 2**24 + 1
    counted = np.bincount(run(sampler, range(2)))
    for table in tables:
        assert np.array_equal(table[0, :2], counted + 2**24 + 1)


@every_path
@pytest.mark.parametrize("prior", [MIN_PRIOR, 1e-5])
def test_tiny_priors_keep_a_lone_token_moving(path, prior):
    """Nothing else is in its document or block, so all its weights are products of priors."""
    corpus = Corpus.from_tokens([["a"]], [["x"]])
    sampler = make(path, corpus, 20, 1, prior, prior)
    assert len({run(sampler, [sweep])[0] for sweep in range(300)}) == 20


@every_path
def test_masses_that_underflow_leave_rows_finite(path, corpus):
    sampler = make(path, corpus.take(slice(20)), 500, 40, 1e-5, 1e-5)
    run(sampler, range(5))
    assert any((mass[:, :500] == 0).any() for *_, mass, _ in sampler.word_priors)
    assert_consistent(sampler)


def test_a_chain_starts_from_an_earlier_fit(corpus):
    old = corpus.take(slice(100))
    earlier = make("rows", old, 4)
    run(earlier, range(60))
    grown = Corpus(
        np.append(corpus.words[:-1], len(corpus.vocabulary)), corpus.offsets, [*corpus.vocabulary, "new"]
    )
    sampler = make("rows", grown, 4, start=State(earlier.draw()))
    assert np.mean(hidden(sampler)[: len(old.words)] == hidden(earlier)) > 0.7
    assert_consistent(sampler)


def test_authors_who_can_stay_in_one_shard_do():
    teams = [[f"lead{d % 4}", f"guest{d}"] for d in range(40)]
    sampler = make("authors", Corpus.from_tokens([list(map(str, range(32)))] * 40, teams), 3, 32)
    assert len(sampler.shards) == 4
    assert not len(sampler.shared)


def test_memory_is_linear_in_the_number_of_authors():
    def peak(authors):
        words, ids = np.arange(4 * authors) % 97, np.arange(authors + 1)
        corpus = Corpus(words, 4 * ids, list(map(str, range(97))), ids[:-1], ids, list(map(str, ids[:-1])))
        tracemalloc.start()
        topicframe.fit(corpus, "at", topics=10, iterations=2, progress=False)
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(10)  # loads the kernels
    assert peak(50_000) < 12 * peak(5_000)


def test_defaults_follow_the_corpus():
    assert [default_blocks(tokens, 4) for tokens in (100, 30_000, 2_000_000, 15_000_000)] == [1, 4, 32, 64]


@pytest.mark.parametrize(
    ("length", "model", "kind"),
    [
        (8, LDA(topics=1000), lda.PairShard),
        (1000, LDA(topics=1000), lda.PairShard),
        (8, LDA(topics=20), lda.RowShard),
        (1000, LDA(topics=1000, alpha=0.1), lda.RowShard),
    ],
)
def test_pairs_are_kept_where_a_document_uses_few_of_the_topics(length, model, kind, corpus):
    job = SimpleNamespace(model=model, priors=model.priors(corpus))
    assert lda.shard_class(np.full(100, length), job) is kind


def test_the_shortest_run_finds_the_shares_of_many_short_texts_whose_topics_overlap():
    corpus, topics, expected, _ = World(documents=36_000, length=8, beta=0.3).simulate(0)
    fit = topicframe.fit(corpus, topics=len(topics), progress=False)
    table = fit.table("prevalence", by="x").query("x == 'treated'").iloc[order(topics, fit.topic_word)]
    assert fit.iterations == 125
    # The estimates err by about 0.0045. With α still on its way, the largest topic's is 0.02 too low.
    np.testing.assert_allclose(table["share"], expected[1], atol=3 * 0.0045)
