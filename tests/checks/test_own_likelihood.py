"""Scores, transform and update follow a model's own mathematics, or refuse."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import softmax

import topicframe
from tests.checks import outside
from topicframe import Corpus, InputError
from topicframe.checks.contract import check_likelihood
from topicframe.contracts.registry import registered
from topicframe.matching import match_topics
from topicframe.results.record import setup_of
from topicframe_models import DMM, LDA

QUIET = {"threads": 1, "progress": False}
TOPICS = np.kron(np.eye(3), np.full(4, 0.24)) + 0.04 / 12
TRAIN, _ = LDA(topics=3, alpha=0.3).simulate(40, 30, topic_word=TOPICS)
TEST, _ = LDA(topics=3, alpha=0.3).simulate(12, 20, seed=1, topic_word=TOPICS)


@pytest.fixture(autouse=True)
def plugin():
    with registered(outside):
        yield


def as_built_in(fit, model):
    return topicframe.Fit(replace(setup_of(fit), model=model), fit.chains)


def test_a_model_that_predicts_like_lda_gives_ldas_answers(tmp_path):
    fit = topicframe.fit(TRAIN, "written", topics=3, iterations=60, **QUIET)
    lda = as_built_in(fit, LDA(topics=3, alpha=0.5, beta=0.5))
    np.testing.assert_array_equal(fit.transform(TEST), lda.transform(TEST))
    assert fit.evaluate("perplexity", TEST).value == lda.evaluate("perplexity", TEST).value
    fit.save(tmp_path / "bare.nc", documents=False)
    np.testing.assert_array_equal(topicframe.load(tmp_path / "bare.nc").transform(TEST), lda.transform(TEST))


def test_a_model_that_says_too_little_is_refused():
    fit = topicframe.fit(TRAIN, "sticky", topics=3, iterations=60, **QUIET)
    with pytest.raises(InputError, match=r"Give the model `transform\("):
        fit.transform(TEST)
    with pytest.raises(InputError, match=r"Give the model `word_mixture\("):
        fit.evaluate("perplexity", method="training")
    assert "word_fit" not in [quantity.name for quantity in fit.diagnose().quantities]


def test_opposite_covariates_give_the_rows_that_the_graph_implies():
    x, rng = np.tile([-1.0, 1.0], 30), np.random.default_rng(0)
    shares = softmax(x[:, None] * [1.5, -1.5] + rng.normal(size=(60, 2)), axis=1)
    topics = np.kron(np.eye(2), np.full(3, 1 / 3))
    corpus = (
        LDA(topics=2).simulate(length=30, doc_topic=shares, topic_word=topics)[0].labelled(metadata={"x": x})
    )
    fit = topicframe.fit(corpus, "covariate", topics=2, iterations=300, **QUIET)
    texts, given = [["w0", "w5"]] * 2 + [["w0"] * 9], [-1.0, 1.0, -1.0]
    rows = fit.transform(texts, metadata={"x": given})
    assert abs(rows[0, 0] - rows[1, 0]) > 0.25
    noise = rng.normal(size=(100_000, 2))
    for row, text, own in zip(rows, texts, given, strict=True):
        theta = softmax(fit.parameters["hidden_base"] + own * fit.parameters["slopes"] + noise, axis=1)
        weights = (theta @ fit.topic_word[:, [int(word[1]) for word in text]]).prod(axis=1)
        assert row == pytest.approx(weights @ theta / weights.sum(), abs=0.04)
    with pytest.raises(InputError, match="reads the column 'x'"):
        fit.transform(texts)

    @outside.model
    class Centred(outside.Covariate):
        def pymc_model(self, corpus, priors):
            x = np.array(corpus.metadata["x"], float)
            return super().pymc_model(corpus.labelled(metadata={"x": x - x.mean()}), priors)

    alike = as_built_in(fit, Centred(topics=2)).transform(texts[:1] * 5, metadata={"x": [-1.0] * 5})
    assert alike[0] == pytest.approx(rows[0], abs=0.01)


def test_a_subclass_is_scored_by_its_own_graph(tmp_path):
    fit = topicframe.fit(TRAIN, "diluted", topics=3, alpha=0.2, beta=0.5, iterations=200, **QUIET)
    words = (fit.topic_word + TRAIN.word_counts / len(TRAIN.words)) / 2
    logs = np.log((fit.doc_topic @ words)[TRAIN.token_documents, TRAIN.words])
    assert fit.evaluate("perplexity", method="training").value == pytest.approx(np.exp(-logs.mean()))
    same = topicframe.from_topics(words, TRAIN.vocabulary, alpha=0.2)
    assert np.abs(fit.transform(TEST) - same.transform(TEST)).mean() < 0.025
    ours, theirs = (one.evaluate("perplexity", TEST).value for one in (fit, same))
    assert ours == pytest.approx(theirs, rel=0.02)
    fit.save(tmp_path / "bare.nc", documents=False)
    with pytest.raises(InputError, match="takes from the corpus"):
        topicframe.load(tmp_path / "bare.nc").transform(TEST)


def test_a_mixtures_graph_gives_the_exact_groups():
    @outside.model
    class Same(DMM):
        def pymc_model(self, corpus, priors):
            return super().pymc_model(corpus, priors)

    fit = topicframe.fit(TRAIN, "dmm", topics=3, iterations=10, draws=2, **QUIET)
    own, short = as_built_in(fit, Same(topics=3)), Corpus.from_tokens([["w00"], ["w00", "w11"]])
    np.testing.assert_allclose(own.transform(short), fit.transform(short))
    ours, theirs = (one.evaluate("perplexity", TEST, level="document").value for one in (own, fit))
    assert ours == pytest.approx(theirs)


@pytest.mark.parametrize("seed", range(1, 4))
def test_an_update_keeps_the_numbers_of_a_kernel_that_starts_afresh(seed):
    fit = topicframe.fit(TRAIN, "written", topics=3, alpha="asymmetric", iterations=100, **QUIET)
    updated = fit.update(TEST, seed=seed, **QUIET)
    for later in (updated, updated.resume(10, **QUIET)):
        assert match_topics(fit.topic_word, later.topic_word)[0].tolist() == [0, 1, 2]
        assert np.abs(later.doc_topic[:40] - fit.doc_topic).mean() < 0.05
        np.testing.assert_array_equal(later.states[-1].tables["doc_topic"].prior, later.alpha)


def test_the_kit_notices_a_false_likelihood_and_a_false_transform():
    @outside.model
    class Flat(outside.Written):
        def transform(self, parameters, priors, corpus, seed):
            return np.full((len(corpus), self.topics), 1 / self.topics)

    @outside.model
    class Blurred(outside.Written):
        def word_mixture(self, parameters, corpus):
            return parameters["doc_topic"], (parameters["topic_word"] + 1 / len(corpus.vocabulary)) / 2

    fit = topicframe.fit(TRAIN, "written", topics=3, iterations=20, draws=2, **QUIET)
    check_likelihood(fit)
    for model, message in ((Flat, "transform is"), (Blurred, "word_mixture disagrees")):
        with pytest.raises(AssertionError, match=message):
            check_likelihood(as_built_in(fit, model(topics=3)))


def test_a_multinomial_is_read_as_the_likelihood_of_words():
    @outside.model
    class Counted(LDA):
        def pymc_model(self, corpus, priors):
            import pymc as pm

            with pm.Model() as built:
                topic_word = pm.Dirichlet("topic_word", priors["beta"], size=self.topics)
                words = pm.Dirichlet("doc_topic", priors["alpha"], size=len(corpus)) @ topic_word
                pm.Multinomial("words", corpus.lengths, words, observed=corpus.to_matrix().toarray())
            return built

    fit = topicframe.fit(TRAIN, topics=3, alpha=0.5, iterations=20, draws=1, **QUIET)
    own = as_built_in(fit, Counted(topics=3))
    for options in ({"method": "training"}, {"corpus": TEST}):
        assert own.evaluate(**options).value == pytest.approx(fit.evaluate(**options).value, rel=0.02)
