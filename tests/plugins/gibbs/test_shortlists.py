"""With vectors, the mixture's kernel skips the documents and groups that a bound rules out."""

import numpy as np
import pytest
from scipy.special import gammaln, softmax

from tests.plugins.gibbs.test_dmm import sampler
from topicframe import Corpus
from topicframe_gibbs.mixture.conditional import Scratch
from topicframe_gibbs.mixture.kernels import sweep
from topicframe_models import DMM

TOPICS, WORDS, DOCUMENTS, ALPHA, BETA = 37, 60, 400, 0.3, 0.05


def state(seed, lead):
    """A chain whose groups lead the others in likelihood by about `lead`, and its true conditionals."""
    rng = np.random.default_rng(seed)
    lengths, groups = np.sort(rng.integers(1, 22, DOCUMENTS)), rng.integers(TOPICS - 2, size=DOCUMENTS)
    words = (np.repeat(groups, lengths) + rng.geometric(0.3, lengths.sum())) % WORDS
    corpus = Corpus(words, np.append(0, lengths.cumsum()), [f"w{n}" for n in range(WORDS)])
    chain = sampler(DMM(topics=TOPICS, alpha=ALPHA, beta=BETA), corpus, groups)
    chain.observed.logs = observed = (1000 + 3 * rng.standard_normal((DOCUMENTS, TOPICS))).astype(np.float32)
    observed[np.arange(DOCUMENTS), groups] += lead * rng.uniform(-0.5, 1.5, DOCUMENTS)

    texts, members = corpus.to_matrix().toarray(), np.eye(TOPICS)[groups]
    others = (members.T @ texts)[None] - members[:, :, None] * texts[:, None] + BETA
    totals = others.sum(axis=2)
    logs = (gammaln(others + texts[:, None]) - gammaln(others)).sum(axis=2)
    logs += (
        gammaln(totals) - gammaln(totals + lengths[:, None]) + np.log(members.sum(axis=0) - members + ALPHA)
    )
    return chain, groups, softmax(logs + observed, axis=1)


@pytest.mark.parametrize("lead", [0, 20, 60])
def test_conditionals_match_the_formula(lead):
    chain, _, expected = state(lead, lead)
    np.testing.assert_allclose(chain._doc_topic(chain.priors, 0).toarray(), expected, atol=1e-10)
    pooled = chain._doc_topic(chain.priors).toarray()
    np.testing.assert_allclose(pooled[expected > 0.1], expected[expected > 0.1], atol=1e-6)


@pytest.mark.parametrize("lead", [0, 20, 60])
def test_a_document_leaves_exactly_when_its_uniform_is_under_its_chance(lead):
    chain, groups, expected = state(lead, lead)
    leaving = np.where(np.eye(TOPICS)[groups] > 0, 0, expected).sum(axis=1)
    checked = np.flatnonzero((leaving > 1e-9) & (leaving < 0.9))
    assert len(checked) > 30
    for document in checked:
        for factor in (0.99, 1.01):
            chain._assign(groups)
            rest = chain._smoothing(chain.priors), Scratch.of(TOPICS), leaving[[document]] * factor
            sweep(chain.documents, np.array([document]), chain.assigned, chain.counts, *rest)
            assert (chain.assigned[document] != groups[document]) == (factor < 1)
