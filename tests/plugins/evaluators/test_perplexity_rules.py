"""What perplexity may and may not look at, unknown words, and the known traps."""

import runpy
import sys
import tracemalloc
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest
from scipy.sparse import random_array

import topicframe
from tests.plugins.evaluators.built_fits import TRAIN, WORDS, built
from topicframe import Corpus, Dirichlet, InputError, Point, State, splits
from topicframe.results.record import setup_of
from topicframe_models import DMM, LDA, AuthorTopic

CORPUS, _ = LDA(topics=3, alpha=0.2, beta=0.1).simulate(200, 60, 60, seed=1)


def fitted(corpus, model="lda", **options):
    return topicframe.fit(corpus, model, progress=False, **{"topics": 3, "iterations": 60} | options)


def test_perplexity_falls_to_the_planted_number_then_is_flat():
    train, test = CORPUS.split(0.25)
    one, two, three, six = (
        fitted(train, topics=k, iterations=200).evaluate("perplexity", test).value for k in (1, 2, 3, 6)
    )
    assert one > 1.05 * two > 1.05**2 * three
    assert six == pytest.approx(three, rel=0.015)


@pytest.mark.parametrize("level", ["word", "document"])
@pytest.mark.parametrize("model", ["lda", "dmm"])
def test_one_topic_is_the_smoothed_unigram(model, level):
    train, test = CORPUS.split(0.2, by="tokens")
    unigram = (train.word_counts + 0.5) / (len(train.words) + 0.5 * 60)
    score = fitted(train, model, topics=1, beta=0.5).evaluate(
        "perplexity", test, level=level, unknown="prior"
    )
    assert score.value == pytest.approx(np.exp(-np.log(unigram[test.words]).mean()))


@pytest.mark.parametrize("method", ["completion", "left-to-right"])
def test_uniform_topics_score_the_size_of_the_vocabulary(method):
    fit = topicframe.from_topics(np.ones((4, 60)), CORPUS.vocabulary)
    assert fit.evaluate("perplexity", CORPUS, method=method).value == pytest.approx(60)


def test_the_three_models_predict_the_same_tokens():
    corpus, _ = AuthorTopic(topics=3, alpha=0.5, beta=0.1).simulate(120, 40, 50, seed=0)
    train, test = corpus.split(0.3)
    lda, dmm, at = (fitted(train, model).evaluate("perplexity", test) for model in ("lda", "dmm", "at"))
    assert at.compare(dmm).better == "first"
    assert at.compare(lda).stderr < at.stderr


def test_a_token_half_uses_the_training_documents_even_after_reloading(tmp_path):
    train, test = CORPUS.split(0.2, by="tokens")
    fitted(train).save(tmp_path / "run.nc")
    fit = topicframe.load(tmp_path / "run.nc")
    score = fit.evaluate("perplexity", test)
    assert (score.method, score.held_out, score.observed) == ("tokens", True, 0)
    part = fit.evaluate("perplexity", test.take([7, 2]))
    np.testing.assert_allclose(part.per_document, score.per_document[[7, 2]])
    assert fit.evaluate("perplexity", test.tokens()).method == "completion"


def test_a_token_half_of_another_split_is_refused():
    _, test = CORPUS.split(0.2, by="tokens")
    whole = fitted(CORPUS)
    for fit in (whole, fitted(CORPUS.split(0.2, seed=1, by="tokens")[0])):
        with pytest.raises(InputError, match="may have seen them"):
            fit.evaluate("perplexity", test)
    assert "may hold these tokens" in fit.evaluate("perplexity", test, method="tokens").notes[-1]
    with pytest.warns(UserWarning, match="not a held-out score"):
        assert whole.evaluate("perplexity", test, method="tokens").held_out is False


def test_tokens_must_line_up_with_the_training_documents():
    fit = built("lda")
    with pytest.raises(InputError, match="each of the 3 training documents"):
        fit.evaluate("perplexity", [["a"]], method="tokens")
    with pytest.raises(InputError, match="other ids"):
        fit.evaluate("perplexity", Corpus.from_tokens([["a"]] * 3, ids=[2, 1, 0]), method="tokens")


def test_training_documents_do_not_pass_as_held_out():
    train, test = CORPUS.split(0.2)
    fit = fitted(train)
    honest = fit.evaluate("perplexity", test)
    assert honest.held_out is True
    for seen in (train, CORPUS, [train.tokens()[3][::-1]]):
        with pytest.warns(UserWarning, match="not a held-out score"):
            assert "NOT held out" in str(fit.evaluate("perplexity", seen))
    with pytest.warns(UserWarning), pytest.raises(InputError, match="trained on these"):
        honest.compare(fitted(CORPUS).evaluate("perplexity", test))
    with pytest.warns(UserWarning):
        assert built("lda").evaluate("perplexity", TRAIN).held_out is False
    assert fit.evaluate("perplexity", method="training").held_out is False


@pytest.mark.parametrize("unknown", ["drop", "stand-in"])
def test_a_stand_in_does_not_hide_training_documents(unknown):
    texts = [[*words, f"rare{number}"] for number, words in enumerate(CORPUS.tokens())]
    fit = fitted(splits.with_stand_in(Corpus.from_tokens(texts)))
    with pytest.warns(UserWarning, match="not a held-out score"):
        assert fit.evaluate("perplexity", texts[5:9], unknown=unknown).held_out is False


def test_documents_that_repeat_by_chance_are_held_out():
    train, test = DMM(topics=2).simulate(400, 2, 4, seed=0)[0].split(0.25)
    score = fitted(train, "dmm", topics=2).evaluate("perplexity", test.tokens())
    assert score.held_out is True
    assert "also among the training" in score.notes[0]


def test_dmm_does_not_see_the_groups_of_test_documents():
    model = DMM(topics=3, beta=2.0, groups="group")
    train, test = model.simulate(150, 6, 30, seed=0)[0].split(0.3)
    fit = fitted(train, model)
    terms = [
        fit.evaluate("perplexity", replace(test, metadata=columns)).per_document
        for columns in (test.metadata, {"group": [0] * len(test)}, {})
    ]
    np.testing.assert_array_equal(terms[0], terms[1])
    np.testing.assert_array_equal(terms[0], terms[2])


def test_the_three_policies():
    train = Corpus.from_tokens([list("aaabbcd")])
    test = Corpus.from_tokens([list("acxx")])

    def score(corpus, unknown):
        fit = fitted(corpus, topics=1, beta=1.0)
        return fit.evaluate("perplexity", test, method="left-to-right", unknown=unknown)

    listed = splits.with_words_of(train, test)
    dropped, prior = score(listed, "drop"), score(listed, "prior")
    stand_in = score(splits.with_stand_in(train), "stand-in")
    assert [(s.tokens, s.left_out) for s in (dropped, prior, stand_in)] == [(2, 2), (4, 0), (4, 0)]
    assert dropped.log_likelihood == pytest.approx(np.log(4 * 2 / 12**2))
    assert prior.log_likelihood == pytest.approx(np.log(4 * 2 * 1 * 1 / 12**4))
    assert stand_in.log_likelihood == pytest.approx(np.log(4 * 3**3 / 10**4))
    for policy, remedy in (("prior", "with_words_of"), ("stand-in", "with_stand_in")):
        with pytest.raises(InputError, match=remedy):
            score(train, policy)
    with pytest.raises(InputError, match="different tokens"):
        dropped.compare(prior)


def test_policies_cover_words_that_a_frequency_filter_dropped():
    texts = ["apple pear plum", "apple pear quince", "apple pear pear"]
    train = Corpus.from_texts(texts, min_documents=2)
    test = Corpus.from_texts(["apple plum mango", "apple pear"], min_documents=2)
    assert splits.with_stand_in(train).word_counts.tolist() == [3, 4, 2]
    for corpus, policy in (
        (splits.with_stand_in(train), "stand-in"),
        (splits.with_words_of(train, test), "prior"),
    ):
        score = fitted(corpus).evaluate("perplexity", test, unknown=policy)
        assert (score.tokens + score.observed, score.left_out) == (5, 0)


def test_exact_zeros_in_topics_from_another_tool():
    fit = topicframe.from_topics([[0.5, 0.5, 0, 0], [0, 0.2, 0.8, 0]], list("abcd"), alpha=1e-5)
    for method in ("completion", "left-to-right"):
        score = fit.evaluate("perplexity", [list("aacd"), list("ac"), []], method=method, level="document")
        assert np.isfinite([score.value, score.stderr]).all()
        assert (score.left_out, score.per_document[2]) == (1, 0)
    with pytest.raises(InputError, match="no probability"):
        fit.evaluate("perplexity", [list("ad")], unknown="prior")


@pytest.mark.parametrize("test", [[["new", "words"]], [[]], [], Corpus.from_matrix([[0, 2]], ["a", "new"])])
@pytest.mark.parametrize("unknown", ["drop", "prior", "stand-in"])
def test_no_known_word(test, unknown):
    with pytest.raises(InputError, match="no known word"):
        built("lda").evaluate("perplexity", test, unknown=unknown)


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("lda", {"level": "doc"}, "level"),
        ("lda", {"unknown": "standin"}, "Did you mean 'stand-in'"),
        ("lda", {"states": 0}, "at least 1"),
        ("lda", {"method": "authors"}, "model with authors"),
        ("lda", {"method": "training"}, "no corpus"),
        ("lda", {"method": "left-to-right", "level": "word"}, "whole documents"),
        ("at", {"method": "left-to-right"}, "serves plain LDA"),
        ("at", {"method": "authors"}, "test documents' authors"),
    ],
)
def test_bad_options(model, options, message):
    with pytest.raises(InputError, match=message):
        built(model).evaluate("perplexity", [WORDS], **options)


def test_memory_does_not_grow_with_the_states():
    words, topics = [f"w{number}" for number in range(5000)], 40
    train = Corpus.from_tokens([words])
    one = built("lda", states=1, topics=topics, train=train)
    (state,) = one.states
    counts = random_array((topics, len(words)), density=0.01, format="csr", rng=0)
    state = replace(state, tables={**state.tables, "topic_word": Dirichlet(counts, state.priors["beta"])})

    def peak(states):
        fit = topicframe.Fit(setup_of(one), [replace(one.chains[0], states=[state] * states)])
        tracemalloc.start()
        fit.evaluate("perplexity", [words[:1000]], threads=1)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(30)  # loads the kernels
    assert peak(30) < peak(2) + topics * len(words) * 8


def test_the_document_length_example(tmp_path, monkeypatch, capsys):
    plot = tmp_path / "plot.png"
    monkeypatch.setattr(sys, "argv", ["", "--lengths", "5", "200", "--repeats", "2", "--out", str(plot)])
    runpy.run_path(Path(__file__).parents[3] / "examples" / "document_length.py", run_name="__main__")
    rows = capsys.readouterr().out.splitlines()[1:]
    short, long = ([float(cell.split()[0]) for cell in row.split("\t")[1:]] for row in rows)
    assert short[0] < long[0] < long[2] < long[1] < 1.05 * long[2] < short[1]
    assert plot.stat().st_size


@pytest.mark.parametrize("method", ["cavi", "svi"])
def test_variational_fits_score_near_the_sampler(method):
    train, test = CORPUS.split(0.25)
    scores = (fitted(train, method=name).evaluate("perplexity", test) for name in (method, "gibbs"))
    assert next(scores).value == pytest.approx(next(scores).value, rel=0.05)


@dataclass(frozen=True, kw_only=True, eq=False)
class Outsider(topicframe.Model):
    """A model that states its words and its new documents, and nothing else."""

    name = "outsider"

    def word_mixture(self, parameters, corpus):
        return parameters["doc_topic"] @ parameters["topic_word"], None

    def transform(self, parameters, priors, corpus, seed):
        return topicframe.from_topics(parameters["topic_word"], corpus.vocabulary, 0.2).transform(corpus)


@pytest.mark.parametrize("by", ["documents", "tokens"])
def test_a_third_party_model_with_point_estimates(by):
    train, test = CORPUS.split(0.25, by=by)
    lda = fitted(train)
    state = State({"topic_word": Point(lda.topic_word), "doc_topic": Point(lda.doc_topic)})
    setup = replace(setup_of(lda), model=Outsider(topics=3))
    outsider = topicframe.Fit(setup, [replace(lda.chains[0], states=[state])])
    ours, theirs = (fit.evaluate("perplexity", test) for fit in (lda, outsider))
    assert abs(theirs.compare(ours).difference) < 0.01 * ours.value
    assert outsider.evaluate("coherence").value == lda.evaluate("coherence").value
