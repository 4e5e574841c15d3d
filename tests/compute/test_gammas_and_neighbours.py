"""Gamma variables against their distribution, and the forest's neighbours against all pairs."""

import numpy as np
import pytest
from scipy import stats

from topicframe.compute import neighbours
from topicframe.compute.gammas import fill_log_gammas
from topicframe.state import dirichlet


@pytest.mark.parametrize("shape", [1e-6, 0.01, 0.3, 0.99, 1.0, 1.01, 7.5, 1e6])
def test_gamma_variables_follow_their_distribution(shape):
    logs = np.empty(100_000)
    fill_log_gammas(np.full(len(logs), shape), np.uint64(1), logs)
    assert stats.kstest(logs, stats.loggamma(shape).cdf).pvalue > 1e-4


def test_a_large_table_of_dirichlets_has_the_right_margins():
    shapes = np.array([0.02, 0, 0.7, 3])
    drawn = dirichlet(np.random.default_rng(0), np.tile(shapes, (300_000, 1)))
    assert not drawn[:, 1].any()
    for column in (0, 2, 3):
        margin = stats.beta(shapes[column], shapes.sum() - shapes[column])
        assert stats.kstest(drawn[:50_000, column], margin.cdf).pvalue > 1e-4


@pytest.mark.parametrize("has_twins", [False, True])
def test_the_forest_finds_nearly_all_nearest_rows(has_twins, monkeypatch):
    points = np.sqrt(np.random.default_rng(0).dirichlet(np.full(20, 0.1), 3000))
    points[: 600 * has_twins] = points[0]
    rows, products = np.arange(len(points)), points @ points.T - 9 * np.eye(len(points))
    best = -np.sort(-products, axis=1)[:, :5]
    np.testing.assert_allclose(np.take_along_axis(products, neighbours.nearest(points, rows, 5), 1), best)
    monkeypatch.setattr(neighbours, "MOST_EXACT", 100)
    monkeypatch.setattr(neighbours, "LEAF", 200)
    found = neighbours.nearest(points, rows, 5)
    assert all(len({row, *others}) == 6 for row, others in enumerate(found.tolist()))
    assert np.isclose(np.take_along_axis(products, found, 1), best).mean() > 0.95
