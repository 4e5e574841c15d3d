import numpy as np
import pytest
from scipy import stats

from topicframe_gibbs.sliced.parents import FAINT, _gammas


@pytest.mark.parametrize("shape", [0.002, 0.3, 1, 7.5])
def test_gammas_that_are_not_faint_follow_scipy(shape):
    rows = np.zeros((100_000, 1))
    _gammas(np.full(rows.shape, shape), np.uint64(5), rows, np.zeros((2, 1)))
    law, kept = stats.gamma(shape), rows[rows > 0]
    faint = law.cdf(np.exp(-FAINT))
    assert abs(len(kept) / len(rows) - (1 - faint)) <= 4 * np.sqrt(faint * (1 - faint) / len(rows)) + 1e-9
    assert stats.kstest((law.cdf(kept) - faint) / (1 - faint), "uniform").pvalue > 1e-3
