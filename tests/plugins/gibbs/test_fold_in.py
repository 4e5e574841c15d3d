import json
from itertools import product

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import gammaln, softmax

import topicframe
from topicframe import Corpus, Point, State
from topicframe.cli import main
from topicframe.compute.workers import Workers
from topicframe.results import transform as unseen
from topicframe_gibbs.fold_in.inference import infer_author_topic, infer_documents, rough_documents
from topicframe_models import DMM, LDA, AuthorTopic

TOPICS = np.array([[0.5, 0.4, 0.1, 0.0, 0], [0.1, 0.2, 0.3, 0.4, 0], [0.3, 0.0, 0.1, 0.6, 0]])
ALPHA = np.array([0.2, 0.6, 1.1])
WORDS = list("abcde")
pytestmark = pytest.mark.filterwarnings("ignore:No word that the fit knows", "ignore:The fit knows no text")


def enumerated(words, known=(), new=1):
    """The posterior mean of the authors' mean row, summing over each token's author and topic."""
    logs, means = [], []
    for hidden in product(product(range(len(known) + new), range(3)), repeat=len(words)):
        counts = np.zeros((len(known) + new, 3))
        np.add.at(counts, tuple(np.transpose(hidden)), 1)
        shapes = counts[len(known) :] + ALPHA
        chances = [
            TOPICS[k, w] * (known[a][k] if a < len(known) else 1)
            for (a, k), w in zip(hidden, words, strict=True)
        ]
        if all(chances):
            logs.append(np.log(chances).sum() + gammaln(shapes).sum() - gammaln(shapes.sum(axis=1)).sum())
            means.append(np.mean([*known, *(shapes / shapes.sum(axis=1, keepdims=True))], axis=0))
    return softmax(logs) @ means


def assert_centred_on(expected, infer, corpus, noise, **tables):
    """Seeds agree to within `noise`, and their mean is within Monte Carlo error of the truth."""
    parameters, workers = {"topic_word": TOPICS, **tables}, Workers(1)
    rows = np.array(
        [
            infer(LDA(topics=len(ALPHA)), parameters, {"alpha": ALPHA}, corpus, seed, workers)[0]
            for seed in range(100)
        ]
    )
    assert np.all(np.abs(rows.mean(axis=0) - expected) < 4 * rows.std(axis=0) / 10 + 1e-6)
    assert rows.std(axis=0).max() < noise


@pytest.mark.parametrize("words", [[2], [0, 0, 3], [0, 1, 0, 1, 2, 3, 3]])
@pytest.mark.parametrize(("infer", "noise"), [(infer_documents, 0.02), (rough_documents, 0.02 * 10**0.5)])
def test_lda_matches_enumeration(words, infer, noise):
    assert_centred_on(enumerated(words), infer, Corpus(np.array(words), [0, len(words)], WORDS), noise)


@pytest.mark.parametrize(
    ("byline", "known", "new"), [([0, 1, 3], 2, 1), ([3, 4], 0, 2), ([0, 2, 4], 1, 2), ([], 0, 1)]
)
def test_new_authors_match_enumeration(byline, known, new):
    fitted = np.array([[0.7, 0.2, 0.1], [0.1, 0.1, 0.8]])
    words, ids = [0, 0, 1, 3], np.array(byline, int)
    corpus = Corpus(np.array(words), [0, 4], WORDS, ids, np.array([0, len(ids)]), list("vwxyz"))
    expected = enumerated(words, list(fitted[:known]), new)
    assert_centred_on(expected, infer_author_topic, corpus, 0.02, author_topic=fitted)


@pytest.mark.parametrize("method", ["gibbs", "cavi"])
def test_an_author_is_known_by_their_tokens_whatever_their_row(method):
    corpus = Corpus.from_tokens([list("aabb"), []], [["even"], ["silent"]])
    fit = topicframe.fit(corpus, "at", topics=2, alpha=1, beta=0.01, iterations=2, progress=False)
    tables = {"topic_word": Point(np.array([[0.99, 0.01], [0.01, 0.99]]))}
    state = State(tables | {"author_topic": Point(np.full((2, 2), 0.5))}, fit.priors)
    asked = unseen.align(fit, [["a"] * 30] * 3, [["even"], ["silent"], ["new"]])
    even, silent, new = unseen.infer(fit, asked, method, state=state)
    assert even.tolist() == [0.5, 0.5]
    assert silent.tolist() == new.tolist()
    assert new[0] > 0.9


def test_topics_in_every_vector_lane_and_a_long_document():
    fit = topicframe.from_topics(np.eye(37), [str(n) for n in range(37)], alpha=1e-5)
    counts = np.arange(37) + 1_000 * (np.arange(37) == 20)
    row = fit.transform(Corpus.from_matrix([counts], fit.vocabulary))[0]
    assert row == pytest.approx((counts + 1e-5) / (counts + 1e-5).sum(), rel=1e-5)


def test_a_word_that_no_topic_has_is_like_an_unknown_one():
    rows = topicframe.from_topics(TOPICS, WORDS, ALPHA).transform([["a", "e"], ["a", "?"], ["e"], []])
    assert np.array_equal(rows[0], rows[1])
    assert rows[2].tolist() == rows[3].tolist() == (ALPHA / ALPHA.sum()).tolist()


@pytest.fixture(scope="module", params=[LDA, DMM, AuthorTopic], ids=lambda model: model.name)
def fit(request):
    corpus, _ = AuthorTopic(topics=3).simulate(30, 20, 8, authors=4)
    corpus = corpus.labelled([None, *corpus.authors[1:]])
    return topicframe.fit(corpus, request.param, topics=3, iterations=40, progress=False)


documents = st.tuples(
    st.lists(st.sampled_from(["w0", "w1", "w5", "w7", "?", "zz"]), max_size=12),
    st.lists(st.sampled_from(["a0", "a1", "a3", "!", "new", "other"]), max_size=4),
)


@given(st.lists(documents, min_size=1, max_size=4))
def test_a_row_depends_on_its_document_alone(fit, batch):
    texts, authors = zip(*batch, strict=True)
    rows = fit.transform([["w2"], *texts], [["zed"], *authors])[1:]
    assert rows.sum(axis=1) == pytest.approx(1)
    for row, (text, names) in zip(rows, batch, strict=True):
        corpus = Corpus.from_tokens([text[::-1]], [names[::-1]]).reindex(fit.vocabulary)
        assert np.array_equal(
            topicframe.results.transform.infer(fit, corpus.reindex(fit.vocabulary, fit.authors))[0], row
        )


def test_threads_change_nothing(fit):
    corpus, _ = AuthorTopic(topics=3).simulate(60, 300, 8, seed=1, authors=7)
    assert np.array_equal(fit.transform(corpus, threads=1), fit.transform(corpus, threads=3))
    assert fit.transform([]).shape == (0, 3)


def test_what_each_model_does_with_words_and_authors(fit):
    text = ["w0", "w0", "w5"]
    empty, known, new, nameless = fit.transform(
        [[], text, text, text], [["x", "y"], ["a0", "a2"], ["x"], None]
    )
    assert np.array_equal(new, nameless)
    if fit.model.name == "dmm":
        weights = fit.parameters["weights"][0]
        joint = weights * fit.topic_word[:, [0, 0, 5]].prod(axis=1)
        assert known == pytest.approx(joint / joint.sum())
        assert empty == pytest.approx(weights)
        return
    assert empty == pytest.approx(fit.alpha / fit.alpha.sum())
    assert known == pytest.approx(fit.author_topic[[0, 2]].mean(axis=0) if fit.model.name == "at" else new)


def test_the_command_reads_new_text_as_the_fit_did(tmp_path):
    texts = ["Fish boat wave fish", "star moon comet star"] * 10
    corpus = Corpus.from_texts(texts)
    fit = topicframe.fit(corpus, "lda", topics=2, iterations=20, progress=False)
    run, source, out = (str(tmp_path / name) for name in ("run.nc", "new.csv", "out.csv"))
    fit.save(run)
    new = ["FISH, and a boat", "nothing familiar", "moon"]
    pd.DataFrame({"name": ["=1+1", "b", "c"], "text": new}).to_csv(source, index=False)

    def transform(*flags):
        return CliRunner().invoke(main, ["transform", run, source, "--text", "text", "--id", "name", *flags])

    assert "3 documents, 1 with no known word" in transform("--out", out).stderr
    written = pd.read_csv(out)
    assert written["document"].tolist() == ["'=1+1", "b", "c"]
    assert written[["topic_0", "topic_1"]].to_numpy() == pytest.approx(fit.transform(new))
    rows = json.loads(transform("--json").stdout)
    assert [(row["tokens"], row["topic"] is None) for row in rows] == [(2, False), (0, True), (1, False)]
    assert len(transform().stdout.splitlines()) == 4
    assert "already in use" in transform("--out", source).stderr
