"""The kernels and the bound, against SciPy, textbook float64 code and enumeration."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import digamma, entr, gammaln, logsumexp, polygamma, softmax
from scipy.stats import dirichlet

import topicframe
from topicframe import Corpus, Job
from topicframe.compute.workers import Workers
from topicframe_cavi import StochasticOptions
from topicframe_cavi.dirichlet import Evidence, evidence, learn, newton_step
from topicframe_cavi.optimisers import BatchOptimiser, StochasticOptimiser
from topicframe_cavi.shards import Plan
from topicframe_cavi.topics import Topics
from topicframe_models import DMM, LDA, AuthorTopic

MODELS = [LDA, DMM, AuthorTopic]
ROUNDS = 3


def fit(corpus, model, **options):
    return topicframe.fit(corpus, model, progress=False, threads=1, **{"method": "cavi"} | options)


def expected_log(shapes):
    return digamma(shapes) - digamma(shapes.sum(axis=-1, keepdims=True))


def log_beta(shapes):
    return gammaln(shapes).sum(axis=-1) - gammaln(shapes.sum(axis=-1))


def divergence(shapes, prior):
    """Σ_rows KL(Dir(shapes) ‖ Dir(prior))."""
    return (log_beta(prior) - log_beta(shapes)).sum() + ((shapes - prior) * expected_log(shapes)).sum()


def textbook_e_step(model, corpus, documents, log_phi, gamma, alpha):
    """Counts of words by topic, counts for γ, and the entropy less the cost of picking authors."""
    matrix = corpus.to_matrix().toarray().astype(float)
    words, topics, entropy = np.zeros_like(log_phi), np.zeros_like(gamma), 0.0
    for d in documents:
        counts = matrix[d]
        if model.name == "lda":
            own = gamma[d]
            for _ in range(ROUNDS):
                r = softmax(expected_log(own)[:, None] + log_phi, axis=0)
                own = alpha + r @ counts
            topics[d] = r @ counts
            entropy += entr(r).sum(axis=0) @ counts
        elif model.name == "dmm":
            r = softmax(expected_log(gamma[0]) + log_phi @ counts)[:, None]
            topics[0] += r[:, 0]
            entropy += entr(r).sum()
        else:
            ids, offsets = (bylines := model.compose(corpus).shares).ids, bylines.offsets
            team = ids[offsets[d] : offsets[d + 1]]
            joint = softmax(expected_log(gamma[team])[:, :, None] + log_phi, axis=(0, 1))
            topics[team] += joint @ counts
            entropy += (entr(joint).sum(axis=(0, 1)) - np.log(len(team))) @ counts
            r = joint.sum(axis=0)
        words += r * counts
    return words, topics, entropy


def kernel_of(optimiser, model, corpus, options=None):
    """An optimiser in a random state, which makes a fixed number of rounds in each document."""

    class Fixed(optimiser):
        def _plan(self):
            return Plan(self.priors["alpha"], self.priors["beta"], rounds=ROUNDS, tolerance=-1.0)

    rng = np.random.default_rng(0)
    kernel = Fixed(Job(model, corpus, options, model.priors(corpus), rng, Workers(1)))
    counts = rng.dirichlet(np.full(model.topics, 2.0), len(corpus.vocabulary)) * corpus.word_counts[:, None]
    kernel.topics = Topics.of(counts)
    kernel.shared = rng.uniform(0.5, 5, kernel.shared.shape).astype(np.float32)
    return kernel


def gamma_of(kernel):
    name = {"lda": "doc_topic", "dmm": "weights", "at": "author_topic"}[kernel.job.model.name]
    table = kernel.draw()[name]
    return table.counts + table.prior


def test_the_known_gamma():
    topics = topicframe.from_topics([[0.5, 0.4, 0.05, 0.05], [0.05, 0.05, 0.45, 0.45]], list("abcd"), 0.5)
    assert topics.transform([list("ababc")], method="cavi")[0] * 6 == pytest.approx([4.83, 1.17], abs=0.005)


@given(st.integers(0, 1000), st.integers(2, 12))
def test_the_newton_step_equals_a_dense_solve(seed, size):
    rng = np.random.default_rng(seed)
    alpha, logs = rng.gamma(1, 1, size) + 0.01, expected_log(rng.gamma(2, 1, (9, size))).mean(axis=0)
    for prior, symmetric in ((alpha, False), (np.full(size, alpha[0]), True)):
        gradient = digamma(prior.sum()) - digamma(prior) + logs
        hessian = polygamma(1, prior.sum()) - np.diag(polygamma(1, prior))
        dense = gradient.sum() / hessian.sum() if symmetric else np.linalg.solve(hessian, gradient)
        assert newton_step(prior, logs, symmetric) == pytest.approx(dense, rel=1e-7)


@pytest.mark.parametrize("start", [1e-4, 0.1, 100])
def test_newton_finds_the_prior_with_the_given_expected_logs(start):
    truth = np.array([0.02, 0.5, 3, 20])
    seen = Evidence(0, 50 * expected_log(truth), 50)
    assert learn(learn(np.full(4, start), seen, "asymmetric"), seen, "asymmetric") == pytest.approx(
        truth, 1e-3
    )


@given(st.integers(0, 1000), st.sampled_from([1e-10, 1e-5, 0.05, 3, 1e4]))
def test_evidence_agrees_with_scipy(seed, scale):
    rng = np.random.default_rng(seed)
    prior, counts = scale * rng.uniform(1, 2, 7), (10 ** rng.uniform(-14, 4, (5, 7))).astype(np.float32)
    seen = evidence(counts, prior)
    assert seen.log_ratio == pytest.approx((log_beta(counts + prior) - log_beta(prior)).sum(), abs=1e-6)
    assert seen.logs == pytest.approx(expected_log(counts + prior).sum(axis=0), rel=1e-5)


def test_the_oracles_divergence_is_scipys():
    shapes = np.array([0.7, 2.0, 5.0])
    assert divergence(shapes, np.ones(3)) == pytest.approx(-dirichlet(shapes).entropy() - np.log(2))


@pytest.mark.parametrize("kind", MODELS)
@pytest.mark.parametrize(
    ("topics", "alpha", "beta", "length"),
    [(3, [0.2, 0.5, 2], 0.3, 9), (17, 0.1, 0.01, 60), (4, 1e-5, 1e-5, 30), (33, 0.5, 0.1, 300_000)],
)
def test_a_step_and_its_bound_agree_with_the_textbook(kind, topics, alpha, beta, length):
    corpus, _ = kind(topics=topics, alpha=1, beta=1).simulate(6, [length] * 5 + [0], 25, seed=1)
    model = kind(topics=topics, alpha=alpha, beta=beta)
    kernel = kernel_of(BatchOptimiser, model, corpus)
    alpha, beta = kernel.priors["alpha"], kernel.priors["beta"]
    log_phi = expected_log(kernel.topics.counts.T + beta)
    words, counts, entropy = textbook_e_step(model, corpus, range(6), log_phi, gamma_of(kernel), alpha)
    kernel.step(None)
    assert kernel.draw()["topic_word"].counts == pytest.approx(words, rel=2e-4, abs=1e-5)
    assert gamma_of(kernel) == pytest.approx(counts + alpha, rel=2e-4, abs=1e-5)
    expected = (words * expected_log(words + beta)).sum() + (counts * expected_log(counts + alpha)).sum()
    bound = expected + entropy - divergence(words + beta, beta) - divergence(counts + alpha, alpha)
    assert kernel.objective() == pytest.approx(bound, rel=2e-6)


@pytest.mark.parametrize("kind", MODELS)
@pytest.mark.parametrize("delay", [0, 3])
def test_a_stochastic_pass_agrees_with_the_textbook(kind, delay):
    model = kind(topics=3, alpha=0.4, beta=0.2)
    corpus, _ = model.simulate(12, 10, 15, seed=2)
    kernel = kernel_of(
        StochasticOptimiser, model, corpus, StochasticOptions(batch_size=4, decay=0.7, delay=delay)
    )
    moving, gamma, total = kernel.topics.counts.T.astype(float), gamma_of(kernel), 0
    for t, turn in enumerate(np.random.default_rng(5).permutation(3), 1):
        (shard,) = kernel.batches[turn]
        words, _, _ = textbook_e_step(model, corpus, shard.documents, expected_log(moving + 0.2), gamma, 0.4)
        rate = (delay + t) ** -0.7
        moving, total = (1 - rate) * moving + rate * 3 * words, total + words
    kernel.step(np.random.default_rng(5))
    assert kernel.draw()["topic_word"].counts == pytest.approx(total, rel=1e-4, abs=1e-5)


def test_the_unsmoothed_step_is_the_textbooks():
    model = LDA(topics=3, alpha=0.4, beta=0)
    corpus, _ = LDA(topics=3, alpha=1, beta=5).simulate(8, 20, 6)
    kernel = kernel_of(BatchOptimiser, model, corpus)
    log_phi, alpha = np.log(kernel.topics.counts / kernel.topics.sizes).T, kernel.priors["alpha"]
    words, counts, entropy = textbook_e_step(model, corpus, range(8), log_phi, gamma_of(kernel), alpha)
    kernel.step(None)
    phi = words / words.sum(axis=1, keepdims=True)
    assert kernel.draw()["topic_word"].mean() == pytest.approx(phi, abs=1e-6)
    expected = (words * np.log(phi)).sum() + (counts * expected_log(counts + alpha)).sum()
    assert kernel.objective() == pytest.approx(
        expected + entropy - divergence(counts + alpha, alpha), rel=1e-6
    )


@given(
    st.sampled_from(MODELS),
    st.integers(0, 1000),
    st.sampled_from(["asymmetric", "symmetric", 1e-5, 0.5]),
    st.sampled_from(["asymmetric", "symmetric", 1e-5, 0.1, 0]),
)
def test_the_batch_bound_never_falls(kind, seed, alpha, beta):
    corpus, _ = kind(topics=3, alpha=0.5, beta=0.3).simulate(25, 12, 20, seed)
    bound = fit(corpus, kind(topics=4, alpha=alpha, beta=beta), iterations=15, tolerance=0).trace["elbo"]
    assert np.all(np.diff(bound) >= 1e-6 * bound[1:])  # float32 rounding


def log_evidence(model, corpus, priors):
    every = itertools.product(*map(range, model.choices(corpus)))
    return logsumexp([model.log_joint(corpus, np.array(z), priors) for z in every])


@pytest.mark.parametrize("kind", MODELS)
@pytest.mark.parametrize("method", ["cavi", "svi"])
@pytest.mark.parametrize("priors", [{"alpha": [0.3, 1.5], "beta": 0.4}, {}])
def test_the_bound_is_below_the_evidence_and_meets_it_with_one_topic(kind, method, priors):
    corpus = Corpus.from_tokens([list("aab"), list("cc"), list("ab")], [["x"], ["x", "y"], ["y"]])
    result = fit(corpus, kind(topics=2, **priors), method=method, iterations=10)
    assert result.trace["elbo"][-1] <= log_evidence(result.model, corpus, result.priors) + 1e-5
    single = fit(corpus, kind(topics=1, beta=0.4), method=method, iterations=2)
    assert single.trace["elbo"][-1] == pytest.approx(log_evidence(single.model, corpus, single.priors), 1e-6)


def test_known_groups_give_the_exact_posterior_and_evidence():
    corpus = Corpus.from_tokens([list("aab"), list("cc"), list("ab")])
    model = DMM(topics=2, alpha=0.7, beta=0.4, groups=[1, 0, 1])
    result = fit(corpus, model)
    assert result.trace["elbo"][-1] == pytest.approx(model.log_evidence(corpus, result.priors))
    assert result.topic_word == pytest.approx(model.posterior(corpus, result.priors)["topic_word"].mean())


def test_with_one_topic_an_update_scores_the_new_documents_given_the_old():
    old, new = [list("aab"), list("cc")], [list("abc"), list("b")]
    first, both = (fit(Corpus.from_tokens(tokens), "lda", topics=1, beta=0.4) for tokens in (old, old + new))
    updated = first.update(new, progress=False)
    assert updated.topic_word == pytest.approx(both.topic_word)
    assert updated.trace["elbo"][-1] == pytest.approx(both.trace["elbo"][-1] - first.trace["elbo"][-1])


def test_a_learnt_beta_maximises_the_evidence_of_one_topic():
    corpus, _ = LDA(topics=1, beta=0.3).simulate(5, 40, 100)
    result = fit(corpus, "lda", topics=1, iterations=60, tolerance=0)
    grid = np.geomspace(0.05, 2, 2000)[:, None] * np.ones(100)
    best = grid[np.argmax(log_beta(grid + corpus.word_counts) - log_beta(grid)), 0]
    assert result.beta[0] == pytest.approx(best, rel=0.01)
