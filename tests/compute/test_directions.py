import numpy as np
import pytest
from scipy.spatial.distance import cdist

from topicframe.compute import directions


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_step_of_k_means_agrees_with_cosine_distances(dtype):
    rng = np.random.default_rng(0)
    points, first = (rng.normal(size=(rows, 6)).astype(dtype) for rows in (5000, 70))
    clusters = directions.nearest(points, directions.unit_length(first))
    assert np.array_equal(clusters, cdist(points, first, "cosine").argmin(axis=1))
    centres = directions.centres(points, clusters, 71)
    sums = np.array([points[clusters == cluster].sum(axis=0) for cluster in range(70)])
    np.testing.assert_allclose(centres[:70], sums / np.linalg.norm(sums, axis=1)[:, None], atol=1e-5)
    assert centres.dtype == dtype
    assert not centres[70].any()
