from functools import reduce

import numpy as np
import pytest
from numba import njit
from scipy import stats
from scipy.special import gammaln

from topicframe_gibbs import elementary
from topicframe_gibbs.gammas import BATCH, draw_gammas
from topicframe_gibbs.sliced.parents import FAINT, SMALL_CELL, Cells, _gammas


@pytest.mark.parametrize("shape", [0.002, 0.3, 1, 7.5])
def test_gammas_that_are_not_faint_follow_scipy(shape):
    rows = np.zeros((100_000, 1))
    _gammas(np.full(rows.shape, shape), np.uint64(5), rows, np.zeros((2, 1)))
    law, kept = stats.gamma(shape), rows[rows > 0]
    faint = law.cdf(np.exp(-FAINT))
    assert abs(len(kept) / len(rows) - (1 - faint)) <= 4 * np.sqrt(faint * (1 - faint) / len(rows)) + 1e-9
    assert stats.kstest((law.cdf(kept) - faint) / (1 - faint), "uniform").pvalue > 1e-3


def test_gammas_of_mixed_shapes_follow_scipy_and_are_independent():
    """A batch is thinned and retried, which must not move a value to another place or tie two together."""
    rng = np.random.default_rng(0)
    shapes = np.exp(rng.uniform(np.log(0.05), np.log(1e9), 200_003)) * (rng.random(200_003) < 0.8)
    values = shapes.copy()
    draw_gammas(values, np.uint64(1), 600.0)
    assert not values[shapes == 0].any()
    ranks = stats.gamma(shapes[shapes > 0]).cdf(values[shapes > 0])
    assert stats.kstest(ranks, "uniform").pvalue > 1e-3
    for lag in (1, 2, round(0.8 * BATCH)):
        assert abs(np.corrcoef(ranks[lag:], ranks[:-lag])[0, 1]) < 4 / np.sqrt(len(ranks))


@pytest.mark.parametrize(
    ("ours", "oracle", "points"),
    [
        (elementary.log, np.log, np.geomspace(1e-300, 1e300, 5001)),
        (elementary.log, np.log, 1 + np.linspace(-0.6, 1.1, 5001) ** 9),
        (elementary.exp, np.exp, np.linspace(-700, 700, 5001)),
    ],
)
def test_logarithms_and_powers_match_numpy(ours, oracle, points):
    kernel = njit(lambda x: ours(x))
    np.testing.assert_allclose([kernel(x) for x in points], oracle(points), rtol=2e-13)


def test_log_gamma_matches_scipy():
    points = np.append(np.geomspace(1e-300, 1e25, 3001), np.linspace(0.01, 30, 3001))
    kernel = njit(lambda x: elementary.log_gamma(x))
    np.testing.assert_allclose([kernel(x) for x in points], gammaln(points), rtol=1e-13, atol=1e-13)


def test_an_open_uniform_is_never_0_or_1():
    kernel = njit(lambda bits: elementary.open_uniform(bits))
    assert (kernel(np.uint64(0)), kernel(np.uint64(2**64 - 1))) == (2.0**-53, 1 - 2.0**-53)


@pytest.mark.parametrize("count", [1, 2, SMALL_CELL, SMALL_CELL + 1, 70])
def test_what_a_cell_passes_up_is_a_sum_of_independent_trials(count):
    size, pseudo = 40_000, 1.75
    cells = Cells.of(np.tile(np.int32([[count, 3]]), (size, 1)))
    passed = cells.passed_up(np.full((size, 2), pseudo, np.float32), np.uint64(3)).counts[::2]
    law = reduce(np.convolve, ([j / (pseudo + j), pseudo / (pseudo + j)] for j in range(count)), [1.0])
    found = np.bincount(passed, minlength=count + 1) / size
    assert np.all(np.abs(found - law) <= 4 * np.sqrt(law * (1 - law) / size) + 1 / size)
