"""The Gaussian part and its sampler, against SciPy's densities and enumeration."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import logsumexp, softmax

import topicframe
from topicframe import Corpus, Job
from topicframe.compute.workers import Workers
from topicframe.testing import small_corpus
from topicframe_embeddings import Embeddings, gaussians
from topicframe_embeddings.gaussians import Gaussians, squares_of
from topicframe_gibbs.mixture.conditional import Scratch, _shortlist
from topicframe_gibbs.mixture.sampler import MixtureSampler
from topicframe_models import DMM

TOKENS = [["a", "a", "b"], ["b"], [], ["c", "a"], ["c", "c"]]
VECTORS = np.array([[0.0, 0.2], [0.5, 0.1], [0.7, 0.9], [1.6, 1.0], [1.1, 0.2]])
PRIORS = {"alpha": np.array([0.5, 1.5]), "beta": np.array([0.6, 1.0, 1.4])}


def evidence(points, groups):
    """With the parameters integrated out, points in a row are each Student's t given those before."""
    width, total = points.shape[1], 0.0
    scatter, means, weights = np.eye(width), {}, {}
    for seen, (point, group) in enumerate(zip(points.astype(float), groups, strict=True)):
        mean, weight, freedom = (
            means.get(group, np.zeros(width)),
            weights.get(group, gaussians.KAPPA),
            seen + 3,
        )
        total += stats.multivariate_t(mean, scatter * (1 + 1 / weight) / freedom, freedom).logpdf(point)
        scatter = scatter + np.outer(point - mean, point - mean) * weight / (weight + 1)
        means[group], weights[group] = mean + (point - mean) / (weight + 1), weight + 1
    return total


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.integers(1, 4))
def test_evidence_and_merge_gains_match_a_chain_of_t_densities(seed, width):
    rng = np.random.default_rng(seed)
    points, groups = rng.normal(size=(12, width)), rng.integers(4, size=12)
    posterior = Gaussians(points, squares_of(points), groups, 5)
    assert posterior.log_evidence() == pytest.approx(apart := evidence(points, groups))
    first, second = np.array([0, 1, 2]), np.array([1, 3, 4])
    joined = [evidence(points, np.where(groups == a, b, groups)) for a, b in zip(first, second, strict=True)]
    assert posterior.merge_gains(first, second) == pytest.approx(np.array(joined) - apart, abs=1e-8)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.sampled_from([1, 30, 600]))
def test_weights_are_right_over_the_whole_range(seed, spread):
    rng = np.random.default_rng(seed)
    weights, logs = np.exp(rng.uniform(-spread, spread, 40)), rng.normal(0, spread, 40)
    observed = (rng.normal(0, 5, 40) - np.log(weights) - logs + 900).astype(np.float32)
    wanted = softmax(np.log(weights[1:]) + logs[1:] + observed[1:])
    weights[0], observed[0] = 0, 1e6  # a group that is ruled out stays so
    scratch, found = Scratch.of(40)._replace(weights=weights, logs=logs + observed), np.zeros(40)
    count = _shortlist(scratch)
    found[scratch.shortlist[:count]] = weights[:count]
    assert found / found.sum() == pytest.approx([0, *wanted], abs=1e-12)
    assert not scratch.logs.any()


@pytest.fixture
def cheap_groups(monkeypatch):
    """Under the real κ five documents would nearly always share a group, which would test little."""
    monkeypatch.setattr(gaussians, "KAPPA", 0.3)


def errors(sweeps, **options):
    """Standard errors between the sampler and enumeration, for each document and each pair."""
    plain = Corpus.from_tokens(TOKENS, metadata={"x": [0, 1, 0, 1, 1]})
    model, corpus = DMM(topics=2, embeddings=VECTORS, **PRIORS, **options).gathered(plain)
    model = model.adapted(corpus)
    whole = model.compose(corpus)
    states, points = np.array(list(product(range(2), repeat=len(TOKENS)))), whole.observing[0].points
    logs = np.array([DMM(topics=2).log_joint(plain, z, PRIORS) + evidence(points, z) for z in states])
    if whole.is_weighted:  # the prior of the groups then comes from many draws of the regression's prior
        rng, count = np.random.default_rng(1), 100_000
        slopes = rng.normal(size=(count, 1, 2)) / np.sqrt(rng.gamma(3, 1 / 3, (count, 1, 2)))
        weights = rng.dirichlet(PRIORS["alpha"], count)[:, None]
        rows = whole.at_start.weights[0]
        own = weights * np.exp(rows.values[rows.index][None] * slopes)
        own /= own.sum(axis=2, keepdims=True)
        for number, z in enumerate(states):
            shared = weights[:, 0, z].prod(axis=1).mean()
            logs[number] += np.log(own[:, range(len(z)), z].prod(axis=1).mean() / shared)

    def features(z):
        first, second = np.triu_indices(len(TOKENS), 1)
        return np.hstack([z[:, first] == z[:, second], z])

    rng, drawn = np.random.default_rng(0), []
    sampler = MixtureSampler(Job(model, corpus, None, model.priors(corpus), rng, Workers(1)))
    for _ in range(sweeps):
        sampler.step(rng)
        drawn.append(sampler.checkpoint()["groups"])
    if not whole.is_weighted:
        assert sampler.objective() == pytest.approx(logs[(states == drawn[-1]).all(axis=1)][0])
    batches = features(np.array(drawn)).reshape(25, sweeps // 25, -1).mean(axis=1)
    exact = np.exp(logs - logsumexp(logs)) @ features(states)
    return np.abs(batches.mean(axis=0) - exact) / stats.sem(batches)


@pytest.mark.parametrize("options", [{}, {"prevalence": "x"}], ids=["alone", "with a formula"])
def test_the_sampler_matches_enumeration(options, cheap_groups):
    assert errors(5000, **options).max() < 4


def test_that_check_convicts_means_that_are_not_drawn(monkeypatch, cheap_groups):
    draw = gaussians.Gaussians.draw
    monkeypatch.setattr(Gaussians, "draw", lambda self, rng: {**draw(self, rng), "vector_means": self.means})
    assert errors(15_000).max() > 6  # well clear of the 4 that a right sampler stays under


def crosschecked():
    corpus, vectors = small_corpus(documents=100), np.random.default_rng(0).normal(size=(100, 8))
    options = {"topics": 2, "embeddings": vectors, "reference": "exact", "progress": False}
    return topicframe.crosscheck(corpus, "dmm", draws=1000, iterations=2100, warmup=100, **options)


@pytest.mark.slow
def test_crosscheck_tells_a_right_sampler_from_one_that_half_heeds_the_vectors(monkeypatch):
    assert crosschecked().verdict == "pass"
    likelihoods = Embeddings.likelihoods
    monkeypatch.setattr(Embeddings, "likelihoods", lambda self, values: likelihoods(self, values) / 2)
    assert crosschecked().verdict == "fail"


def test_simulated_vectors_lie_about_their_groups_means():
    corpus, truth = DMM(topics=3, alpha=50, embeddings=True).simulate(6000, 1, 5)
    away = corpus.vectors - truth["doc_topic"] @ truth["vector_means"]
    whitened = np.linalg.solve(np.linalg.cholesky(truth["vector_covariance"]), away.T)
    assert whitened @ whitened.T / len(away) == pytest.approx(np.eye(4), abs=0.07)


def test_draws_have_the_posterior_moments():
    rng = np.random.default_rng(0)
    points, groups = rng.normal(size=(14, 3)) @ rng.normal(size=(3, 3)), np.arange(14) % 2
    posterior = Gaussians(points, squares_of(points), groups, 3)
    draws = [posterior.draw(rng) for _ in range(3000)]
    wanted = stats.invwishart(3 + 2 + 14, posterior.root @ posterior.root.T).mean()
    covariances = np.array([draw["vector_covariance"] for draw in draws])
    assert np.all(np.abs(covariances.mean(axis=0) - wanted) < 4 * stats.sem(covariances))
    for group, members in enumerate([7, 7, 0]):
        centre = points[groups == group].sum(axis=0) / (members + gaussians.KAPPA)
        away = np.array([draw["vector_means"][group] for draw in draws]) - centre
        squares = away[:, :, None] * away[:, None] * (members + gaussians.KAPPA)
        assert np.all(np.abs(squares.mean(axis=0) - wanted) < 4 * stats.sem(squares))


def test_transform_is_bayes_rule():
    corpus = Corpus.from_tokens(TOKENS)
    fit = topicframe.fit(corpus, "dmm", topics=2, embeddings=VECTORS, iterations=20, progress=False)
    (part,), new = fit.model.compose(fit.corpus).observing, np.array([0.8, 0.5])
    point = (new - part.encoding["centre"]) @ np.array(part.encoding["basis"])
    means, covariance = (fit.parameters[f"vector_{name}"] for name in ("means", "covariance"))
    joint = [stats.multivariate_normal(mean, covariance).pdf(point) for mean in means]
    joint *= fit.parameters["weights"][0] * fit.topic_word[:, 0] * fit.topic_word[:, 2]
    assert fit.transform([["a", "c"]], embeddings=[new])[0] == pytest.approx(joint / joint.sum(), abs=1e-5)
