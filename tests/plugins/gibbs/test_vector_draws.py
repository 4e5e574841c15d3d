"""The vector operations, the random streams, and the draw that every kernel ends with."""

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from topicframe.compute.random_bits import pick, random_bits, uniform
from topicframe.simd import LANES, aligned_zeros, gather, load, padded, running_sum, store

ONES = 2**64 - 1


@numba.njit
def _picks(running, bits):
    totals = load(running, len(running) - LANES)
    return [pick(running, totals, len(running) // LANES, each) for each in bits]


def picks(weights, bits):
    table = np.zeros(padded(len(weights)), np.float32)
    table[: len(weights)] = weights
    return np.array(_picks(table.reshape(-1, LANES).cumsum(axis=0).ravel(), np.array(bits, np.uint64)), int)


@numba.njit
def stream(seed, length):
    return [random_bits(seed, position) for position in range(length)]


def test_the_stream_is_splitmix64():
    """The first outputs of the reference generator from the state 0."""
    assert stream(np.uint64(0), 4)[1:] == [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4, 0x06C45D188009454F]


def test_uniform_uses_53_bits_and_stays_below_1():
    assert [uniform(np.uint64(bits)) for bits in (0, 2**11, ONES)] == [0, 2.0**-53, 1 - 2.0**-53]


@pytest.mark.parametrize("size", [2, 16, 17, 100, 500])
def test_draws_are_in_proportion_to_the_weights(size):
    weights = np.random.default_rng(size).uniform(0.1, 1, size)
    seen = np.bincount(picks(weights, stream(np.uint64(size), 100_000)), minlength=size)
    assert stats.chisquare(seen, weights / weights.sum() * seen.sum()).pvalue > 1e-4


weight = st.one_of(st.just(0), st.floats(-25, 25).map(lambda power: 10**power))


@given(st.lists(weight, min_size=1, max_size=80).filter(any), st.integers(0, ONES))
def test_a_draw_never_lands_on_zero_weight(weights, bits):
    ends = [0, ONES, 2**24 - 1, ONES - (2**24 - 1), bits]
    assert np.all(np.array(weights)[picks(weights, ends)] > 0)


def test_a_light_lane_is_resolved_as_finely_as_a_heavy_one():
    weights = np.zeros(2 * LANES)
    weights[[0, LANES, 1]] = 1e-10, 1e-10, 1
    assert picks(weights, [0, 2**23 + 8, 2**32]).tolist() == [0, LANES, 1]


def test_vector_operations_match_numpy():
    @numba.njit
    def work(table, columns, out):
        store(out, (0, 0), running_sum(load(columns, 1)))
        store(out, (1, 0), gather(table[1], columns, 1))

    table = np.arange(2 * 2**16, dtype=np.float32).reshape(2, -1)
    columns, out = np.arange(65_535, 0, -3000, np.uint16), aligned_zeros((2, LANES), np.float32)
    work(table, columns, out)
    assert np.array_equal(out[0], columns[1:17].cumsum())
    assert np.array_equal(out[1], table[1, columns[1:17]])
    assert out.ctypes.data % 64 == 0
