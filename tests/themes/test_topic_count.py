import numpy as np
import pytest

import topicframe
from tests.messages import purity, vectors_of
from topicframe import Corpus, InputError
from topicframe.results.topic_count import supported_count

QUICK = {"iterations": 20, "threads": 1, "progress": False}


def simulated(topics, documents, length, alpha, seed):
    rng = np.random.default_rng(seed)
    chances = rng.dirichlet(np.full(topics, alpha), documents) @ rng.dirichlet(np.full(1500, 0.02), topics)
    return Corpus.from_matrix(rng.multinomial(length, chances), map(str, range(1500)))


@pytest.mark.parametrize(
    ("topics", "documents", "length", "alpha"),
    [(2, 100, 30, 0.3), (7, 400, 60, 0.1), (40, 2000, 80, 0.1), (15, 1500, 8, 0.001), (10, 80, 1000, 0.2)],
)
def test_planted_topics_are_counted_and_shuffled_words_have_none(topics, documents, length, alpha):
    corpus = simulated(topics, documents, length, alpha, seed=topics)
    assert supported_count(corpus, False, 0)[0] == pytest.approx(topics, rel=0.1)
    shuffled = Corpus(np.random.default_rng(1).permutation(corpus.words), corpus.offsets, corpus.vocabulary)
    count, reason = supported_count(shuffled, False, 0)
    assert (count, "no topics to find" in reason) == (1, True)


@pytest.mark.parametrize(("groups", "documents"), [(1, 600), (3, 200), (25, 1500)])
def test_planted_groups_of_vectors_are_counted(groups, documents):
    rng = np.random.default_rng(groups)
    vectors = rng.normal(size=(groups, 64))[rng.integers(groups, size=documents)]
    vectors += rng.normal(size=vectors.shape)
    fit = topicframe.fit(Corpus.from_tokens([["word"]] * documents), embeddings=vectors, **QUICK)
    assert fit.model.name == "dmm"
    assert fit.model.topics == pytest.approx(groups, rel=0.1)


@pytest.mark.parametrize("options", [{}, {"model": "dmm"}, {"embeddings": vectors_of}])
def test_the_default_chooses_says_why_and_remembers(planted, options, tmp_path, capsys):
    corpus, subjects = planted
    fit = topicframe.fit(corpus, **options, threads=1)
    assert fit.choice.startswith("Chose 6 ")
    assert fit.choice in capsys.readouterr().err
    assert purity(fit.doc_topic.argmax(axis=1), subjects) > 0.95
    told = topicframe.fit(corpus, **options, topics=6, threads=1, progress=False)
    assert told.choice is None
    assert np.array_equal(told.topic_word, fit.topic_word)
    for documents in (True, False):
        fit.save(tmp_path / "run.nc", documents=documents)
        assert topicframe.load(tmp_path / "run.nc").choice == fit.choice
    assert fit.resume(10, progress=False).choice == fit.choice


def test_keywords_and_labels_have_room(planted):
    corpus, subjects = planted
    assert topicframe.fit(corpus, keywords={"Post": ["parcel"]}, **QUICK).model.topics == 6
    codes = [f"code {row % 9}" if row < 90 else None for row in range(len(subjects))]
    coded = corpus.labelled(metadata={"code": codes})
    for model, option in (("lda", "labels"), ("dmm", "labels"), ("dmm", "groups")):
        fit = topicframe.fit(coded, model, **{option: "code"}, **QUICK)
        assert (fit.model.topics, sum(map(bool, fit.names))) == (10, 9)
        assert "ask for 9" in fit.choice
    with pytest.raises(InputError, match="give their number"):
        topicframe.fit(corpus, alpha=[0.1, 0.2], **QUICK)


@pytest.mark.parametrize("tokens", [[["a"]], [["a"], ["b"], []], [["a", "b"]] * 3])
def test_a_tiny_corpus_has_one_topic(tokens):
    assert topicframe.fit(Corpus.from_tokens(tokens), **QUICK).model.topics == 1


def test_select_follows_the_vectors_where_there_are_some(planted):
    selection = topicframe.select(planted[0], topics=[2, 7, 30], embeddings=vectors_of, **QUICK)
    assert (selection.model.name, selection.topics) == ("dmm", 7)
    assert "vectors support 6 groups" in selection.reason
