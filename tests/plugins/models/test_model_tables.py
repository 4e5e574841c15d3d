import tracemalloc

import numpy as np
import pytest
from scipy import special

import topicframe
from topicframe import Corpus, InputError
from topicframe_models.author_tables import _expected_shares

SEA, SKY = ["fish", "boat", "wave"] * 10, ["star", "moon", "comet"] * 10


@pytest.fixture(scope="module")
def fit():
    texts = [SEA, SEA, SKY, SKY, SEA * 3 + SKY, SKY, [], []]
    authors = [["ann"], ["abe"], ["bo"], ["bo"], ["bo", "ann"], None, ["mute"], ["ann", "bo"]]
    corpus = Corpus.from_tokens(texts, authors, ids=list("pqrstuvw"))
    return topicframe.fit(corpus, "at", topics=2, alpha=0.05, beta=0.05, iterations=200, progress=False)


def test_each_coauthor_gets_the_words_of_their_topics(fit):
    shares = fit.table("author_shares").set_index(["document", "author"])
    assert shares.loc[("t", "ann"), "share"] == pytest.approx(0.75, abs=0.03)
    assert shares.loc[("w", "ann"), "share"] == 0.5
    assert shares.loc["t", "tokens"].sum() == pytest.approx(120)
    assert _expected_shares(fit) == pytest.approx(shares["share"].to_numpy(), abs=0.03)


def test_an_author_with_no_tokens_has_the_prior_mean(fit):
    assert fit.author_topic[fit.authors.index("mute")] == pytest.approx([0.5, 0.5])
    assert len(fit.author_topic) == len(fit.authors) == 4


def test_similar_authors(fit):
    table = fit.table("similar_authors", author="ann")
    assert table["similar"].tolist() == ["abe", "bo"]
    assert table["similarity"][0] == pytest.approx(np.sqrt(fit.author_topic[0] * fit.author_topic[1]).sum())
    assert fit.table("similar_authors", n=1)["author"].tolist() == ["abe", "ann", "bo"]


def test_attribution_is_bayes_rule(fit):
    assert fit.table("attribution", n=1)[["document", "author"]].to_numpy().tolist() == [["u", "bo"]]
    table = fit.table("attribution", documents=[["fish", "fish", "star", "new"], []], candidates="bo; ann")
    chances = fit.author_topic[[1, 2]] @ fit.topic_word
    scores = np.log(chances[:, [fit.vocabulary.index(word) for word in ("fish", "fish", "star")]]).sum(axis=1)
    assert table["author"][:2].tolist() == ["ann", "bo"]
    assert table["probability"].tolist() == pytest.approx([*special.softmax(scores), 0.5, 0.5])


def test_tables_are_the_same_in_pieces(fit, monkeypatch):
    asked = {"similar_authors": {}, "attribution": {"documents": [SEA, SKY, SEA + SKY]}}
    whole = {name: fit.table(name, **options) for name, options in asked.items()}
    monkeypatch.setattr("topicframe.compute.disk.PIECE", 1)
    for name, options in asked.items():
        assert fit.table(name, **options).round(9).equals(whole[name].round(9))


@pytest.mark.parametrize(
    ("name", "message"), [("anne", "Did you mean 'ann'"), ("mute", "no words"), ([], "a name")]
)
def test_bad_names_are_refused(fit, name, message):
    with pytest.raises(InputError, match=message):
        fit.table("attribution", candidates=name)


def test_memory_does_not_grow_with_authors_squared():
    def peak(count):
        corpus = Corpus.from_tokens([SEA[:3], SKY[:3]] * (count // 2), [[str(n)] for n in range(count)])
        tracemalloc.start()
        fit = topicframe.fit(corpus, "at", topics=2, iterations=2, progress=False)
        assert fit.doc_topic.shape == fit.transform(corpus.take([0] * count), threads=1).shape
        assert len(fit.table("similar_authors", author="7")) == 5
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    assert peak(50_000) < 1000 * 50_000


def test_groups_table_and_evidence():
    corpus = Corpus.from_tokens([["a", "a"], ["b"], ["a", "a", "a"]])
    options = {"topics": 2, "alpha": 1, "beta": 1, "progress": False}
    partly = topicframe.fit(corpus, "dmm", groups=["x", "y", None], **options)
    table = partly.table("groups")
    assert table["name"].tolist() == ["x", "y", "x"]
    assert table["known"].tolist() == [True, True, False]
    # Three more a's have probability 3/4 · 4/5 · 5/6 in x and 1/3 · 2/4 · 3/5 in y.
    assert table["probability"].tolist() == pytest.approx([1, 1, 0.5 / 0.6])
    with pytest.raises(InputError, match="1 lack one"):
        partly.table("evidence")

    known = topicframe.fit(corpus, "dmm", groups=["x", "y", "x"], **options)
    groups, words = 1 / 2 * 1 / 3 * 2 / 4, 1 / 6 * 1 / 2
    assert known.table("evidence")["log_evidence"][0] == pytest.approx(np.log(groups * words))
    assert known.trace["log_joint"][-1] == pytest.approx(np.log(groups * words))
    assert known.topic_word == pytest.approx(np.array([[6 / 7, 1 / 7], [1 / 3, 2 / 3]]))
    assert known.parameters["weights"] == pytest.approx(np.array([[3 / 5, 2 / 5]]))
