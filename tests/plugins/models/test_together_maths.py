"""The steps behind `correlated=` and `outcome=`, against SciPy and importance sampling."""

import numpy as np
import pytest
from scipy import sparse, stats
from scipy.special import expit, gammaln, softmax

from topicframe import Corpus
from topicframe.plugin import Workers, drawn_rows
from topicframe_gibbs.fold_in.inference import infer_documents
from topicframe_gibbs.gammas import carried, drawn_dirichlets
from topicframe_models import LDA
from topicframe_models.chain_intervals import interval
from topicframe_models.parts import correlated, outcome

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
DRAWS = 20_000
ROWS, CHANCES = np.array([[4, 3, 0.1], [0.2, 0.3, 2], [1, 0.1, 0.1]]), np.array([0.5, 0.3, 0.2])


@pytest.mark.parametrize(
    ("counts", "rows"),
    [
        ([0, 0, 0], ROWS),
        ([2, 0, 1], ROWS),
        ([40, 3, 25], ROWS),
        ([3000, 0, 3000], np.array([[300, 1, 3], [3, 1, 300], [301, 1, 3]])),  # the lead changes hands
    ],
)
def test_a_kind_is_drawn_by_its_evidence(counts, rows):
    alpha, table = np.array([1, 0.5, 1.0]), sparse.csr_array(np.tile(counts, (2000, 1)))
    drawn = drawn_rows(table, slice(0, 2000), alpha, 1.0 * rows, CHANCES, np.random.default_rng(0))
    shapes = alpha * rows
    logs = (gammaln(shapes + counts) - gammaln(shapes)).sum(axis=1)
    logs += gammaln(shapes.sum(axis=1)) - gammaln(shapes.sum(axis=1) + sum(counts))
    assert np.bincount(drawn, minlength=3) / 2000 == pytest.approx(softmax(logs + np.log(CHANCES)), abs=0.045)


@pytest.mark.parametrize("old", [[0.05, 0.6, 7, 0], [0.1, 0.2, 0.3, 0]])
def test_drawn_and_carried_shares_are_dirichlet(old):
    rng, new = np.random.default_rng(0), np.array([0.4, 0.1, 2.5, 0])
    counts = np.array([0, 1, 0, 0]) * (sum(old) > 1)
    counts_, old_, new_ = (np.tile(row, (DRAWS, 1)) for row in (counts, old, new))
    drawn = drawn_dirichlets(counts_ + old_, rng)
    moved = carried(drawn, sparse.csr_array(counts_), old_, new_, rng)
    for shares, shapes in ((drawn, counts + old), (moved, counts + new)):
        assert not shares[:, 3].any()
        for k in range(3):
            assert (
                stats.kstest(shares[:, k], stats.beta(shapes[k], shapes.sum() - shapes[k]).cdf).pvalue > 1e-4
            )


def test_a_new_documents_kind_is_summed_out():
    rng, topics = np.random.default_rng(0), np.array([[0.7, 0.2, 0.1], [0.2, 0.6, 0.2], [0.1, 0.2, 0.7]])
    corpus, alpha = Corpus.from_tokens([list("abbc"), list("a"), [], list("cccb")]), np.array([1, 0.5, 1.5])
    parameters = {"topic_word": topics, correlated.ROWS: ROWS, correlated.CHANCES: CHANCES}
    with Workers(1) as workers:
        found = infer_documents(
            LDA(topics=3, correlated=True), parameters, {"alpha": alpha}, corpus, 0, workers, 100
        )
    shares = np.vstack(
        [rng.dirichlet(alpha * row, int(2e5 * p)) for row, p in zip(ROWS, CHANCES, strict=True)]
    )
    weights = np.exp(np.log(shares @ topics) @ corpus.to_matrix().toarray().T)
    assert found == pytest.approx((weights / weights.sum(axis=0)).T @ shares, abs=0.015)


@pytest.mark.parametrize("y", [[0.5, 2.0, None, -1.0, 0.1], [True, True, None, False, True]])
def test_the_slopes_posterior(y):
    rng = np.random.default_rng(0)
    corpus = Corpus.from_tokens([["a"]] * 5, metadata={"y": y, "x": [1.0, 3, None, 2, 0]})
    part = outcome.Outcome(LDA(topics=2, outcome="y ~ x").for_checks(corpus), corpus)
    shares, values, draws = rng.dirichlet([1, 1], 5), part.start(), []
    for _ in range(1500):
        values = part.draw(shares, values, rng)
        draws.append([*values[outcome.SLOPES], *values[outcome.CONTROLS]])
    known, x = [0, 1, 3, 4], stats.zscore([1.0, 3, 2, 0])
    prior, seen = rng.normal(size=(10 * DRAWS, 3)), np.array([y[d] for d in known], float)
    linear = prior @ np.column_stack([shares[known], x]).T
    if part.scale.is_binary:
        weights = stats.bernoulli.pmf(seen, expit(linear + np.log(3))).prod(axis=1)
    else:
        noise = rng.gamma(6, 1 / 4, (len(prior), 1)) ** -0.5
        weights = stats.norm.pdf((seen - part.scale.centre) / part.scale.spread, linear, noise).prod(axis=1)
    for power in (1, 2):
        assert np.mean(np.power(draws, power), 0) == pytest.approx(
            weights @ prior**power / weights.sum(), abs=0.15
        )


@pytest.mark.parametrize("memory", [0, 0.5, 0.8])
def test_an_interval_from_twenty_draws_holds_one_more(memory):
    rng, lags = np.random.default_rng(0), np.abs(np.subtract.outer(range(20), range(20)))
    lower, upper = interval(rng.multivariate_normal(np.zeros(20), memory**lags, 4000).T, 0.95)
    assert 0.91 < np.mean(stats.norm.cdf(upper) - stats.norm.cdf(lower)) < 0.97
