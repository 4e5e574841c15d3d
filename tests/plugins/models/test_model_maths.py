"""The plain log joints against the generative story, and simulation against its expected values."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from topicframe import Corpus, InputError
from topicframe_models import DMM, LDA, AuthorTopic

PRIORS = {"alpha": np.array([0.3, 1.1]), "beta": np.array([0.2, 0.7, 1.5])}
AUTHORS = [["ann", "bo"], None, ["bo"]]
MODELS = [LDA(topics=2), DMM(topics=2), AuthorTopic(topics=2)]


def tiny(words):
    return Corpus(np.array(words), np.array([0, 2, 3, 4]), ["a", "b", "c"]).labelled(AUTHORS)


def urns(prior, draws):
    """The log probability of (urn, colour) pairs, drawn one at a time from Pólya urns."""
    contents, total = {}, 0.0
    for urn, colour in draws:
        balls = contents.setdefault(urn, prior.copy())
        total += np.log(balls[colour] / balls.sum())
        balls[colour] += 1
    return total


def every(model, corpus):
    return product(*map(range, model.choices(corpus)))


@pytest.mark.parametrize("model", MODELS, ids=lambda model: model.name)
@given(words=st.lists(st.integers(0, 2), min_size=4, max_size=4), data=st.data())
def test_log_joint_is_the_product_of_urn_draws(model, words, data):
    corpus = tiny(words)
    hidden = np.array(data.draw(st.sampled_from(list(every(model, corpus)))))
    documents = [0, 0, 1, 2]
    if model.name == "dmm":
        topics, expected = hidden[documents], urns(PRIORS["alpha"], [(0, group) for group in hidden])
    elif model.name == "lda":
        topics, expected = hidden, urns(PRIORS["alpha"], zip(documents, hidden, strict=True))
    else:
        topics = hidden % 2
        writers = [(AUTHORS[d] or ["?"])[place] for d, place in zip(documents, hidden // 2, strict=True)]
        expected = urns(PRIORS["alpha"], zip(writers, topics, strict=True)) + 2 * np.log(1 / 2)
    expected += urns(PRIORS["beta"], zip(topics, words, strict=True))
    assert model.log_joint(corpus, hidden, PRIORS) == pytest.approx(expected)


@pytest.mark.parametrize("kind", [LDA, DMM, AuthorTopic])
def test_simulated_texts_come_as_often_as_their_evidence_says(kind):
    model = kind(topics=2, alpha=PRIORS["alpha"], beta=[0.3, 0.8])
    priors = {"alpha": PRIORS["alpha"], "beta": np.array([0.3, 0.8])}
    extra = {"authors": [["ann", "bo"], ["bo"]]} if kind is AuthorTopic else {}
    seen = np.zeros((2, 2, 2))
    for seed in range(1200):
        corpus, _ = model.simulate(2, [2, 1], 2, seed, **extra)
        seen[tuple(corpus.words)] += 1
    evidence = []
    for words in product(range(2), repeat=3):
        corpus.words[:] = words
        evidence.append(special.logsumexp([model.log_joint(corpus, z, priors) for z in every(model, corpus)]))
    assert stats.chisquare(seen.ravel(), np.exp(evidence) * 1200).pvalue > 0.001


@pytest.mark.parametrize("kind", [LDA, DMM, AuthorTopic])
def test_simulated_words_follow_the_true_parameters(kind):
    corpus, truth = kind(topics=3, alpha=0.7, beta=2.0).simulate(12, 4000, 11, seed=3)
    expected = 4000 * truth["doc_topic"] @ truth["topic_word"]
    assert stats.chisquare(corpus.to_matrix().toarray(), expected, axis=None, ddof=11).pvalue > 0.001
    assert corpus.vocabulary == sorted(corpus.vocabulary)
    assert truth["alpha"].tolist() == [0.7] * 3
    assert set(truth) == {"alpha", "beta", *kind.dims}


def test_simulation_takes_given_tables_and_their_sizes():
    corpus, truth = LDA(topics=2).simulate(
        length=[2, 0, 3], topic_word=np.eye(2), doc_topic=np.eye(2)[[1, 0, 0]]
    )
    assert corpus.tokens() == [["w1"] * 2, [], ["w0"] * 3]
    assert truth["topic_word"].tolist() == [[1, 0], [0, 1]]


def test_simulated_bylines_are_even_and_have_no_repeats():
    corpus, _ = AuthorTopic(topics=2).simulate(3000, 1, 2, authors=5, coauthors=4)
    assert all(len(set(names)) == len(names) for names in corpus.authors)
    assert set(map(len, corpus.authors)) == {1, 2, 3, 4}
    assert stats.chisquare(np.bincount(corpus.author_ids)).pvalue > 0.001


@pytest.mark.parametrize(
    "bad",
    [
        {"length": -1},
        {"length": [1, 2]},
        {"documents": 0},
        {"topic_word": [[0.5, 0.1]] * 2},
        {"length": 2**31},
    ],
)
def test_simulation_refuses_bad_input(bad):
    with pytest.raises(InputError):
        LDA(topics=2).simulate(**bad)


def test_documents_without_authors_get_anonymous_ones():
    corpus = Corpus.from_tokens([["a"]] * 4, [None, ["bo", "ann", "bo"], [], ["bo"]])
    bylines = AuthorTopic(topics=2).compose(corpus).shares
    ids, offsets, rows = bylines.ids, bylines.offsets, bylines.rows
    assert (ids.tolist(), offsets.tolist(), rows) == ([2, 1, 0, 3, 1], [0, 1, 3, 4, 5], 4)


@pytest.mark.parametrize("authors", [None, [[]]])
def test_no_authors_at_all_names_the_option(authors):
    with pytest.raises(InputError, match="authors="):
        AuthorTopic(topics=2).priors(Corpus.from_tokens([["a"]], authors))


@pytest.mark.parametrize(
    ("labels", "numbers", "names"),
    [
        (["sport", " ", "art ", None], [1, -1, 0, -1], ["art", "sport", None]),
        (np.array([2.0, np.nan, 0.0, 2.0]), [2, -1, 0, 2], ["0", None, "2"]),
        ([1999, 3, 1999, None], [1, 0, 1, -1], ["3", "1999", None]),
    ],
)
def test_labels_become_topic_numbers(labels, numbers, names):
    corpus = Corpus.from_tokens([["a"]] * 4, metadata={"kind": labels})
    for model in (DMM(topics=3, groups=labels), DMM(topics=3, groups="kind")):
        assert model.compose(corpus).shares.known.tolist() == numbers
        assert model.topic_names(corpus) == names


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        ("knd", "'kind'"),
        ([0], "3 documents"),
        (list("xyz"), "topics= must be at least"),
        ([[1], 2, 3], "one name"),
        (7, "one label"),
    ],
)
def test_bad_groups_are_refused(groups, message):
    with pytest.raises(InputError, match=message):
        DMM(topics=2, groups=groups).priors(Corpus.from_tokens([["a"]] * 3, metadata={"kind": [1, 2, 3]}))
