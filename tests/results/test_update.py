import numpy as np
import pytest

import topicframe
from topicframe import Corpus, InputError
from topicframe_cavi import optimisers

FRUIT, METAL = ["apple", "pear", "plum"] * 5, ["iron", "tin", "zinc"] * 5
OLD = Corpus.from_tokens([FRUIT, METAL] * 10, [["ann"], ["bob"]] * 9 + [None, None])
NEW = [[*FRUIT, "kiwi", "kiwi"], [*METAL, "gold", "gold"], []]
NEW_AUTHORS = [["ann"], ["abe"], None]


def fit(corpus=OLD, model="lda", **options):
    return topicframe.fit(corpus, model, progress=False, **{"topics": 2, "method": "cavi"} | options)


@pytest.mark.parametrize("model", ["lda", "dmm", "at"])
@pytest.mark.parametrize(
    ("first", "then", "beta"),
    [
        ("cavi", None, "symmetric"),
        ("svi", None, 0.1),
        ("cavi", None, 0),
        ("gibbs", None, 0.1),
        ("gibbs", "svi", 0.1),
    ],
)
def test_new_words_join_the_topics_of_their_neighbours(model, first, then, beta):
    old = fit(model=model, method=first, beta=beta, alpha=0.1, iterations=60)
    before = old.topic_word.copy()
    new = old.update(NEW, NEW_AUTHORS, method=then, progress=False)
    assert new.method.name == (then or first)
    assert new.vocabulary == [*old.vocabulary, "gold", "kiwi"]
    assert new.corpus.tokens() == OLD.tokens() + NEW
    assert new.corpus.authors == [*OLD.authors, ["ann"], ["abe"], []]
    fruit, metal = old.doc_topic[:2].argmax(axis=1)
    assert list(new.topic_word[:, -2:].argmax(axis=0)) == [metal, fruit]
    assert list(new.doc_topic[:22].argmax(axis=1)) == [fruit, metal] * 11
    assert new.topic_word[fruit, -1] == pytest.approx(2 / 167, rel=0.15)
    assert np.array_equal(old.topic_word, before)


@pytest.mark.parametrize("model", ["lda", "dmm", "at"])
@pytest.mark.parametrize("method", ["cavi", "svi"])
def test_an_update_saves_resumes_and_updates_again(model, method, tmp_path):
    old = fit(model=model, method=method, topics=3, tolerance=0, iterations=5)
    whole = old.update(NEW, NEW_AUTHORS, iterations=4, progress=False)
    old.update(NEW, NEW_AUTHORS, iterations=2, progress=False).save(tmp_path / "run.nc")
    resumed = topicframe.load(tmp_path / "run.nc").resume(2, progress=False)
    for name in whole.parameters:
        assert np.array_equal(whole.parameters[name], resumed.parameters[name])
    again = resumed.update([["kiwi", "fig"]], progress=False)
    counts = again.states[0].tables["topic_word"].counts
    assert counts.sum(axis=0) == pytest.approx(again.corpus.word_counts, rel=1e-5)
    assert np.array_equal(again.alpha, old.alpha)
    assert set(again.beta) == set(old.beta)


def test_variational_passes_read_only_the_new_documents(monkeypatch):
    old, read, dispatch = fit(), set(), optimisers.dispatch

    def watched(workers, shards, *rest):
        read.update(document for shard in shards for document in shard.documents)
        dispatch(workers, shards, *rest)

    monkeypatch.setattr(optimisers, "dispatch", watched)
    assert np.array_equal(old.update(NEW, progress=False).doc_topic[:20], old.doc_topic)
    assert read == {20, 21, 22}


def test_ids_columns_and_text_rules_carry_over():
    texts = ["The apples and pears", "The iron and zinc"] * 3
    old = Corpus.from_texts(texts, ids=list("abcdef"), metadata={"year": [1] * 6}, language="en")
    new = fit(old).update(["The Apples and a KIWI"], progress=False).corpus
    assert new.tokens()[-1] == ["apples", "kiwi"]
    assert (new.ids[-2:], new.metadata["year"][-2:]) == (["f", 6], [1, None])
    assert new.excerpts[-1] == "The Apples and a KIWI"


def test_only_words_that_occur_are_added_and_a_vector_prior_grows():
    added = Corpus.from_matrix([[0, 2, 1]], ["absent", "kiwi", "apple"])
    new = fit(beta=[1, 1, 2, 2, 3, 3]).update(added, progress=False)
    assert (new.vocabulary[6:], list(new.beta)) == (["kiwi"], [1, 1, 2, 2, 3, 3, 2])


@pytest.mark.parametrize("model", ["lda", "dmm", "at"])
@pytest.mark.parametrize("method", ["cavi", "svi"])
def test_empty_documents_leave_the_topics_alone(model, method):
    old = fit(model=model, method=method)
    new = old.update([[]], progress=False)
    assert len(new.doc_topic) == 21
    assert new.topic_word == pytest.approx(old.topic_word)
    assert new.converged


def test_known_groups_keep_their_topics():
    listed = fit(model="dmm", groups=["m", "n"] * 10).update(NEW[:2], progress=False)
    assert list(listed.doc_topic.argmax(axis=1)) == [0, 1] * 11
    old = fit(OLD.labelled(metadata={"kind": ["m", "n"] * 10}), "dmm", topics=3, groups="kind")
    with pytest.raises(InputError, match="renumber"):
        old.update(Corpus.from_tokens([FRUIT], metadata={"kind": ["a"]}))


def test_refusals():
    old = fit()
    with pytest.raises(InputError, match="no documents"):
        old.update([])
    with pytest.raises(InputError, match="no alpha="):
        old.update(NEW, alpha=3)
    with pytest.raises(InputError, match="keeps the 2 topics"):
        old.update(NEW, topics=1)
    with pytest.raises(InputError, match="another tool"):
        topicframe.from_topics(old.topic_word, old.vocabulary).update(NEW)


def test_an_update_keeps_out_the_words_that_were_too_widespread(tmp_path):
    corpus = topicframe.Corpus.from_texts(["survey cats", "survey dogs", "survey mice"], max_share=0.5)
    topicframe.fit(corpus, topics=2, iterations=2, progress=False).save(tmp_path / "run.nc")
    updated = topicframe.load(tmp_path / "run.nc").update(["survey birds"], progress=False)
    assert updated.vocabulary == ["cats", "dogs", "mice", "birds"]
