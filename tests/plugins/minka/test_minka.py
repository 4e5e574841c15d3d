import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, sparse, stats
from scipy.special import digamma

import topicframe
from topicframe_minka.fixed_point import estimate
from topicframe_minka.histogram import Histogram
from topicframe_models import DMM, LDA, AuthorTopic


def evidence(counts, prior):
    return stats.dirichlet_multinomial.logpmf(counts, prior, counts.sum(axis=1)).sum()


def optimum(counts, shape):
    width = counts.shape[1]
    start = np.zeros(width if shape == "asymmetric" else 1)
    found = optimize.minimize(
        lambda logs: -evidence(counts, np.full(width, np.exp(logs))), start, jac="3-point"
    )
    return np.full(width, np.exp(found.x))


def rows(seed, prior, number=150, length=40):
    rng = np.random.default_rng(seed)
    return rng.multinomial(rng.integers(length // 2, length * 2, number), rng.dirichlet(prior, number))


@given(
    seed=st.integers(0, 999),
    total=st.sampled_from([0.3, 3, 20]),
    start=st.sampled_from([1e-4, 0.1, 50]),
    shape=st.sampled_from(["symmetric", "asymmetric"]),
)
def test_matches_a_numerical_optimiser(seed, total, start, shape):
    counts = rows(seed, total * np.array([0.5, 0.3, 0.15, 0.05]))
    assert estimate(counts, np.full(4, start), shape) == pytest.approx(optimum(counts, shape), rel=1e-3)


@pytest.mark.parametrize("shape", ["symmetric", "asymmetric"])
def test_counts_too_large_for_the_histogram(shape):
    counts = rows(0, [2.0, 0.5, 1.0], number=40, length=300_000)
    assert estimate(counts, np.ones(3), shape) == pytest.approx(optimum(counts, shape), rel=1e-3)


@pytest.mark.parametrize("shape", ["symmetric", "asymmetric"])
@pytest.mark.parametrize(
    "form", [sparse.csr_array, sparse.csc_array, np.asfortranarray, np.float32, np.uint16]
)
def test_the_form_of_the_table_and_empty_rows_change_nothing(form, shape):
    counts = rows(1, [0.5, 0.2, 0.1])
    table = form(np.vstack([counts, np.zeros((9, 3), int)]))
    assert estimate(table, np.ones(3), shape) == pytest.approx(estimate(counts, np.ones(3), shape))
    assert table.sum() == counts.sum()


def test_an_unused_topic_keeps_a_small_share():
    counts = rows(2, [0.5, 0.2, 0.1])
    prior = estimate(np.column_stack([counts, np.zeros(len(counts), int)]), np.ones(4), "asymmetric")
    assert prior[:3] == pytest.approx(optimum(counts, "asymmetric"), rel=0.01)
    assert 1e-4 < prior[3] / prior.sum() < 0.01


def test_one_row_learns_only_the_concentration():
    counts = np.array([[400, 30, 2, 0, 0, 90]])
    assert estimate(counts, np.ones(6), "asymmetric") == pytest.approx(optimum(counts, "symmetric"), rel=1e-3)


@pytest.mark.parametrize("shape", ["symmetric", "asymmetric"])
def test_maxima_at_zero_and_infinity_stop_at_the_bounds(shape):
    assert estimate(np.full((3, 4), 250), np.ones(4), shape).sum() == pytest.approx(1000, rel=1e-3)
    assert estimate(np.eye(4) * 250, np.ones(4), shape).sum() == pytest.approx(1e-3, rel=1e-3)


@given(
    st.lists(st.lists(st.sampled_from([0, 0, 1, 2, 70_000]), min_size=3, max_size=3), min_size=1, max_size=4),
    st.sampled_from(["symmetric", "asymmetric"]),
)
def test_any_counts_give_a_usable_prior(counts, shape):
    prior = estimate(np.array(counts), np.full(3, 0.1), shape)
    assert prior.shape == (3,)
    assert np.all((prior >= 1e-10) & (prior <= 1e8))


@pytest.mark.parametrize("model", [LDA, DMM, AuthorTopic])
def test_a_default_fit_learns_beta_and_records_its_path(model):
    corpus, _ = model(topics=4, alpha=0.5, beta=0.2).simulate(200, 60, 300, seed=1)
    fits = [
        topicframe.fit(corpus, model, topics=4, iterations=200, threads=n, progress=False) for n in (1, 2)
    ]
    # 1,200 cells of topic_word pin β down to about 5%.
    assert fits[0].beta == pytest.approx(np.full(300, 0.2), rel=0.2)
    assert fits[0].trace["beta_sum"][-1] == fits[0].beta.sum()
    assert len(set(fits[0].trace["alpha_sum"])) > 1
    assert np.array_equal(fits[0].alpha, fits[1].alpha)


@pytest.mark.parametrize("model", [LDA, DMM, AuthorTopic])
def test_each_prior_is_fixed_or_learnt_in_the_shape_asked_for(model):
    corpus, _ = model(topics=10).simulate(60, 20, 30)
    fit = topicframe.fit(
        corpus, model, topics=10, alpha=0.1, beta="asymmetric", iterations=50, progress=False
    )
    assert fit.alpha.tolist() == [0.1] * 10
    assert len(set(fit.beta)) > 10


@pytest.mark.parametrize("prior", [1e-8, 0.01, 3.5, 1e4])
def test_slopes_match_scipys_digamma(prior):
    counts = np.array([1, 2, 15, 16, 17, 40, 10**6])
    slopes = Histogram(np.arange(7), counts.astype(float), np.full(7, 2.0)).slope(np.full(7, prior))
    np.testing.assert_allclose(slopes, 2 * (digamma(counts + prior) - digamma(prior)), rtol=1e-9)
