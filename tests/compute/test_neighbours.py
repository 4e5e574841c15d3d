"""The forest's neighbours against all pairs."""

import numpy as np
import pytest

from topicframe.compute import neighbours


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
