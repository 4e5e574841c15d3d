import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats

from topicframe import Dirichlet, Point
from topicframe.state import average

FORMS = [np.asarray, sparse.csr_array, sparse.csc_array]


@given(st.integers(0, 1000), st.sampled_from(FORMS))
def test_means_follow_the_closed_form(seed, form):
    rng = np.random.default_rng(seed)
    counts = (rng.integers(0, 2, (3, 4, 5)) * rng.integers(60_000, 65_535, (3, 4, 5))).astype(np.uint16)
    priors = rng.uniform(0.01, 9000, (2, 5))[[0, 1, 0]]
    tables = [Dirichlet(form(table), prior) for table, prior in zip(counts, priors, strict=True)]
    expected = np.array(
        [[stats.dirichlet.mean(row + p) for row in c] for c, p in zip(counts, priors, strict=True)]
    )
    np.testing.assert_allclose(average(tables), expected.mean(axis=0))
    np.testing.assert_allclose(average([Point(form(mean)) for mean in expected]), expected.mean(axis=0))
    rows, columns = np.array([2, 0]), np.array([4, 1])
    np.testing.assert_allclose(tables[1].mean(rows, columns), expected[1][rows][:, columns])


@pytest.mark.parametrize("form", FORMS)
def test_draws_of_some_columns_have_the_beta_marginal(form):
    table = Dirichlet(form(np.tile([3, 0, 5, 1], (20_000, 1))), np.array([0.5, 0.2, 1.0, 2.0]))
    draws = table.sample(np.random.default_rng(0), columns=np.array([1, 0]))
    assert stats.kstest(draws[:, 0], stats.beta(0.2, 12.5).cdf).pvalue > 0.001
    assert stats.kstest(draws[:, 1], stats.beta(3.5, 9.2).cdf).pvalue > 0.001


def test_tiny_priors_still_give_rows_that_sum_to_one():
    draws = Dirichlet(np.zeros((1000, 4)), np.full(4, 1e-8)).sample(np.random.default_rng(0))
    np.testing.assert_allclose(draws.sum(axis=1), 1)
    assert stats.chisquare(np.bincount(draws.argmax(axis=1))).pvalue > 0.001
