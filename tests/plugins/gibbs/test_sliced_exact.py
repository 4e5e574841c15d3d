"""The sampler for words that vary, against a posterior worked out with no table counts and no draws."""

import itertools
from functools import cache

import numpy as np
import pytest
from numpy.polynomial import Polynomial
from numpy.polynomial.hermite_e import hermegauss
from scipy import sparse
from scipy.special import poch

import topicframe
from topicframe import Corpus, Part
from topicframe.contracts.registry import registered
from topicframe_gibbs.sliced import parents
from topicframe_models import LDA
from topicframe_models.parts.content import SPREAD

TEXTS, YEARS = ["aaa", "ab", "bb", "b"], [1, 2, 3, 1]
CORPUS = Corpus.from_tokens(map(list, TEXTS), metadata={"year": YEARS})
ALPHA, BETA = np.array([0.4, 0.9]), 0.15
WEIGHTS, BOOSTS = np.array([[3.0, 1], [1, 1], [1, 0.5], [1, 1]]), np.array([[0.8, 0], [0, 0]])
TREES = {"year": ((0, 1), (2,)), "C(year)": (0, 1, 2)}
NODES, NODE_WEIGHTS = hermegauss(7)
X = Polynomial([0, 1])


class Steered(Part):
    def weights(self, values):
        return WEIGHTS

    def boosts(self):
        return sparse.csr_array(BOOSTS)


class SteeredLDA(LDA):
    name = "steered"

    def parts(self):
        return [*super().parts(), Steered]


def rising(start, count):
    return np.prod([Polynomial([1]), *(start + j for j in range(count))])


@cache
def likelihood(tree, counts, closeness):
    """p(the words under a node | its probability x of "a"), a polynomial in x."""
    if isinstance(tree, int):
        return X ** counts[tree][0] * (1 - X) ** counts[tree][1]
    total, own = Polynomial([1]), closeness[0]
    for child in tree:  # if y ~ Beta(τx, τ(1 − x)), then E[y^j] = (τx)_j / (τ)_j
        terms = enumerate(likelihood(child, counts, closeness[1:]).coef)
        total *= sum(factor * moment(own, j) for j, factor in terms)
    return total


@cache
def moment(closeness, power):
    return Polynomial(np.polynomial.polynomial.polyfromroots(-np.arange(power) / closeness)) * (
        closeness**power / poch(closeness, power)
    )


@cache
def evidence(content, counts, first, second):
    """p(a topic's words), and that times the mean of its last log τ and of its pooled x."""
    found = np.zeros(3)
    for places in itertools.product(range(len(NODES)), repeat=1 + (content == "year")):
        logs = np.log(2) + SPREAD * NODES[list(places)]
        factors = likelihood(TREES[content], counts, tuple(np.exp(logs))).coef
        powers = np.arange(len(factors) + 1)
        moments = poch(first, powers) / poch(first + second, powers)
        value = factors @ moments[:-1]
        found += np.prod(NODE_WEIGHTS[list(places)]) * np.array(
            [value, value * logs[-1], factors @ moments[1:]]
        )
    return found


@cache
def exact(content, steered):
    """Posterior means: each document's tokens in topic 0, each topic's log τ, and its pooled x."""
    alpha, beta = ALPHA * WEIGHTS**steered, BETA + BOOSTS * steered
    documents, total, sums = CORPUS.token_documents, 0.0, 0.0
    for topics in itertools.product(range(2), repeat=len(documents)):
        by_document, by_slice = np.zeros((4, 2), int), np.zeros((2, 3, 2), int)
        np.add.at(by_document, (documents, topics), 1)
        np.add.at(by_slice, (topics, np.array(YEARS)[documents] - 1, CORPUS.words), 1)
        own = np.array(
            [evidence(content, tuple(map(tuple, by_slice[k].tolist())), *beta[k]) for k in range(2)]
        )
        weight = poch(alpha, by_document).prod() * own[:, 0].prod()
        total += weight
        sums += weight * np.concatenate([by_document[:, 0], own[:, 1] / own[:, 0], own[:, 2] / own[:, 0]])
    return sums / total


def worst_error(content, steered, sweeps=2400, **options):
    """In standard errors, from batch means."""

    class Models:
        @topicframe.hookimpl
        def topicframe_models(self):
            return [SteeredLDA]

    model = (SteeredLDA if steered else LDA)(topics=2, alpha=ALPHA, beta=BETA, content=content)
    with registered(Models()):
        run = {"iterations": sweeps + 50, "warmup": 50, "draws": sweeps // 4, "threads": 1, "progress": False}
        fit = topicframe.fit(CORPUS, model, start="random", **run, **options)
    drawn = [
        [
            *t["doc_topic"].counts.toarray()[:, 0],
            *np.log(t["closeness"].values[-1]),
            *t["topic_word"].mean()[:, 0],
        ]
        for t in (state.tables for state in fit.states)
    ]
    batches = np.reshape(drawn, (25, -1, 8)).mean(axis=1)
    return np.abs((batches.mean(axis=0) - exact(content, steered)) / batches.std(axis=0, ddof=1) * 5).max()


@pytest.mark.parametrize(("content", "steered", "blocks"), [("year", True, 2), ("C(year)", False, 1)])
def test_gibbs_matches_quadrature(content, steered, blocks):
    assert worst_error(content, steered, blocks=blocks) < 4


def test_passing_up_every_token_is_caught(monkeypatch):
    monkeypatch.setattr(parents.Cells, "passed_up", lambda self, prior, seed: self)
    assert worst_error("C(year)", False, sweeps=1200) > 6


@pytest.mark.parametrize("shapes", [[0.01, 0.3, 2.5], [0.002, 0.01, 0.004]])
def test_a_parent_is_drawn_from_its_dirichlet(shapes):
    """Each topic is one draw. The second prior is so thin that all of a row's gammas are often faint."""
    count, total = 40_000, sum(shapes)
    prior = np.tile(np.float32(shapes)[:, None], count)
    rows = parents.prior_below(
        parents.Cells.of(np.zeros((3, 0), np.int32)), prior, np.ones(count), np.random.default_rng(0)
    )
    for power in (0.2, 1, 2):
        error = (rows**power).mean(axis=1) - poch(shapes, power) / poch(total, power)
        assert np.all(np.abs(error) < 4 * (rows**power).std(axis=1) / np.sqrt(count) + 0.003 * (power < 1))
