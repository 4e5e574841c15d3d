"""Models made of parts that no kernel was written for."""

import itertools
from dataclasses import dataclass, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats
from scipy.special import gammaln, logsumexp

import topicframe
from topicframe import Corpus, Dirichlet, InputError, Part, PluginError
from topicframe.contracts.registry import registered
from topicframe.priors import RowPrior, Weights
from topicframe.state import average
from topicframe.testing import check_contract, check_enumeration, check_nuts, exact_posterior, small_corpus
from topicframe_models import DMM, LDA, AuthorTopic

pytestmark = pytest.mark.filterwarnings("ignore:No word|The fit knows|.*is not learnt")
model_class = dataclass(frozen=True, kw_only=True, eq=False)


class Tilted(Part):
    """Even documents favour topic 0, and every third may not use topic 1. Ids keep that with a document."""

    def weights(self, values):
        numbers = np.array([int(id_) for id_ in self.corpus.ids])
        weights = np.ones((len(numbers), self.topics))
        weights[numbers % 2 == 0, 0], weights[numbers % 3 == 2, 1] = 3.5, 0
        return weights


class Leaning(Part):
    """Topic 0 leans to the first word, and topic 1 to the third."""

    def boosts(self):
        return sparse.coo_array(([2.3, 0.6], ([0, 1], [0, 2])), (self.topics, len(self.corpus.vocabulary)))


def composed(base, *parts):
    name = "-".join([base.name, *(part.__name__ for part in parts)])
    return model_class(type(name, (base,), {"name": name, "parts": lambda self: list(parts)}))


BOTH, MIXTURE, AUTHORS = (
    composed(LDA, Tilted, Leaning),
    composed(DMM, Tilted, Leaning),
    composed(AuthorTopic, Leaning),
)
LEANING_MIXTURE = composed(DMM, Leaning)
TINY = Corpus.from_tokens([["a", "a", "b"], ["c", "b"], ["c", "a"]])


@pytest.fixture(autouse=True)
def announced():
    class Models:
        @topicframe.hookimpl
        def topicframe_models(self):
            return [BOTH, MIXTURE, AUTHORS, LEANING_MIXTURE]

    with registered(Models()):
        yield


def log_beta(shapes):
    shapes = shapes[shapes > 0]
    return gammaln(shapes).sum() - gammaln(shapes.sum())


def test_the_log_joint_follows_from_the_parts():
    alpha = np.array([[3.5 * 0.3, 0.8], [0.3, 0.8], [3.5 * 0.3, 0]])
    beta = np.array([[2.7, 0.4, 0.4], [0.4, 0.4, 1.0]])
    exact = exact_posterior(BOTH(topics=2, alpha=[0.3, 0.8], beta=0.4), TINY)
    assert len(exact.assignments) == 2**5  # the last document has no choice
    for topics, found in zip(exact.assignments, exact.log_joints, strict=True):
        by_document, by_word = np.zeros((3, 2)), np.zeros((2, 3))
        np.add.at(by_document, (TINY.token_documents, topics), 1)
        np.add.at(by_word, (topics, TINY.words), 1)
        rows = zip([*by_document, *by_word], [*alpha, *beta], strict=True)
        assert found == pytest.approx(sum(log_beta(n + prior) - log_beta(prior) for n, prior in rows))


@pytest.mark.parametrize(
    ("model", "options"),
    [(BOTH, {"blocks": 1}), (BOTH, {"blocks": 3}), (AUTHORS, {"blocks": 3}), (LEANING_MIXTURE, {})],
)
def test_gibbs_matches_enumeration(model, options):
    assert check_enumeration(model, "gibbs", draws=1200, **options).passed


def test_the_kernel_for_many_topics_matches_enumeration(monkeypatch):
    monkeypatch.setattr("topicframe_gibbs.blocked.documents.FEW", 0)
    assert check_enumeration(BOTH, "gibbs", blocks=2, draws=1200).passed


def test_a_weighted_mixture_matches_quadrature():
    """With two groups its weights are one number, which is integrated on a grid of the prior's quantiles."""
    model = MIXTURE(topics=2, alpha=[0.7, 1.2], beta=0.4)
    share = stats.beta(0.7, 1.2).ppf((np.arange(4000) + 0.5) / 4000)
    chances = np.stack([share, 1 - share], axis=1)[:, None] * [[3.5, 1], [1, 1], [3.5, 0]]
    chances /= chances.sum(axis=2, keepdims=True)
    beta, counts = np.array([[2.7, 0.4, 0.4], [0.4, 0.4, 1.0]]), TINY.to_matrix().toarray()
    states = np.array([(*pair, 0) for pair in itertools.product(range(2), repeat=2)])
    logs = np.array(
        [
            np.log(chances[:, range(3), z]).sum(axis=1)
            + sum(log_beta(counts[z == k].sum(axis=0) + beta[k]) for k in range(2))
            for z in states
        ]
    )
    posterior = np.exp(logs - logsumexp(logs))
    fit = topicframe.fit(TINY, model, iterations=8100, warmup=100, draws=4000, progress=False)
    assert fit.doc_topic[:, 1] == pytest.approx(posterior.sum(axis=1) @ states, abs=0.02)
    assert fit.parameters["weights"][0, 0] == pytest.approx(posterior.sum(axis=0) @ share, abs=0.025)


@pytest.mark.parametrize("model", [BOTH, MIXTURE])
def test_the_pymc_form_is_the_same_model(model):
    corpus, run = small_corpus(documents=6, length=5, words=4), {"draws": 700, "warmup": 150}
    run["reference_options"] = {"draws": 450, "warmup": 100, "target_accept": 0.8}
    assert check_nuts(model, "gibbs", corpus, topics=2, alpha=1.5, beta=1.5, **run).passed


@pytest.mark.parametrize(
    ("model", "method"),
    [(m, way) for m in (BOTH, MIXTURE, AUTHORS) for way in ("gibbs", "cavi", "svi")] + [(BOTH, "cvb0")],
)
def test_every_method_keeps_the_contract(model, method):
    check_contract(model, method)


@pytest.mark.parametrize("model", [BOTH, MIXTURE])
@pytest.mark.parametrize("method", ["gibbs", "cavi", "svi", "advi"])
def test_every_method_heeds_the_weights_and_finds_the_topics(model, method):
    topics = np.kron(np.eye(3), np.ones(13))[:, np.r_[0, 26, 13, 1:13, 14:26, 27:39]] + 0.02
    corpus, truth = model(topics=3, alpha=0.5 if model is BOTH else 20, beta=0.1).simulate(
        150, 30, topic_word=topics / topics.sum(axis=1, keepdims=True)
    )
    fit = topicframe.fit(corpus, model, topics=3, method=method, progress=False)
    assert not fit.doc_topic[2::3, 1].any() and fit.doc_topic[1::3, 1].any()
    assert not fit.transform(corpus)[2::3, 1].any()
    assert topicframe.matching.match_topics(truth["topic_word"], fit.topic_word)[1].min() > 0.9


def test_the_bound_is_the_evidence_where_nothing_is_hidden():
    class Forced(Part):
        def weights(self, values):
            return np.eye(2)[[0, 1, 0]] * 2.0

    model = composed(LDA, Forced, Leaning)(topics=2, alpha=0.5, beta=0.4)
    bound = topicframe.fit(TINY, model, method="cavi", progress=False).trace["elbo"][-1]
    assert bound == pytest.approx(exact_posterior(model, TINY).log_evidence, abs=1e-4)


def test_alpha_is_learnt_under_the_weights():
    model, alpha = composed(LDA, Tilted), np.array([0.2, 0.6, 0.4])
    topics = np.kron(np.eye(3), np.full(5, 0.2))  # no word is shared, so each token's topic is plain
    corpus, _ = model(topics=3, alpha=alpha).simulate(documents=3000, length=20, topic_word=topics)
    fit = topicframe.fit(corpus, model, topics=3, iterations=400, progress=False)
    assert fit.alpha == pytest.approx(alpha, rel=0.1)


def test_a_method_that_cannot_serve_a_part_refuses():
    with pytest.raises(InputError, match="does not serve"):
        topicframe.fit(TINY.labelled([["x"]] * 3), composed(AuthorTopic, Tilted), topics=2, method="cavi")


@pytest.mark.parametrize("wrong", [np.ones((3, 3)), -np.ones((3, 2)), np.full((3, 2), np.nan)])
def test_malformed_weights_are_refused(wrong):
    part = type("Wrong", (Part,), {"weights": lambda self, values: wrong})
    with pytest.raises(PluginError, match=r"Wrong\.weights"):
        topicframe.fit(TINY, composed(LDA, part), topics=2)


def test_a_document_with_no_topic_is_refused():
    part = type("Barred", (Part,), {"weights": lambda self, values: np.array([[1, 1], [0, 0], [1, 1.0]])})
    with pytest.raises(InputError, match="Document 1 may use no topic"):
        topicframe.fit(TINY, composed(LDA, part), topics=2)


@given(st.integers(0, 2**32), st.sampled_from([np.asarray, sparse.csr_array, sparse.csc_array]))
def test_a_prior_by_row_acts_as_the_table_that_it_stands_for(seed, form):
    rng = np.random.default_rng(seed)
    counts, base, boosts = rng.poisson(0.8, (5, 4)), rng.gamma(1, size=4), rng.poisson(0.3, (5, 4)) * 1.5
    index, design, coefficients = rng.integers(2, size=5), rng.normal(size=(2, 3)), rng.normal(size=(3, 4))
    whole = base * np.exp(design @ coefficients)[index] + boosts
    table = Dirichlet(
        form(counts), RowPrior(base, [Weights(index, design, coefficients)], sparse.csr_array(boosts))
    )
    means = (counts + whole) / (counts + whole).sum(axis=1, keepdims=True)
    rows, columns = np.array([3, 0]), np.array([2, 1])
    for same in (table, replace(table, prior=whole)):
        assert same.mean() == pytest.approx(means)
        assert average([same, same]) == pytest.approx(means)
        assert same.take(rows).mean(columns=columns) == pytest.approx(means[rows][:, columns])
        assert same.log_evidence() == pytest.approx(
            sum(map(log_beta, counts + whole)) - sum(map(log_beta, whole))
        )


def test_a_prior_of_another_shape_is_refused():
    with pytest.raises(PluginError, match="does not suit"):
        Dirichlet(np.zeros((3, 2)), np.ones(3))
