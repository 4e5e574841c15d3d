"""Sparse copies of the dense tables that kernels count in."""

import numpy as np
from scipy import sparse

from topicframe.jit import compiled
from topicframe.simd import LANES, at_most, load, lowest_bit, splat


def compact(table: np.ndarray, columns: int, most: int | None = None, least: float = 1) -> sparse.csr_array:
    """The cells that hold `least` or more, of which there are at `most` so many.

    The table's rows are whole vectors, and have no such cell past the first `columns`.
    """
    room = len(table) * columns if most is None else min(most, len(table) * columns)
    counts, places = np.empty(room, table.dtype), np.empty(room, np.int32)
    offsets = np.zeros(len(table) + 1, np.int32)
    used = _collect(table, np.float32(least), counts, places, offsets)
    return sparse.csr_array((counts[:used], places[:used], offsets), shape=(len(table), columns))


@compiled(_nrt=False)
def _collect(
    table: np.ndarray, least: np.float32, counts: np.ndarray, places: np.ndarray, offsets: np.ndarray
) -> int:
    used, width = np.uint64(0), table.shape[1]
    for row in range(len(table)):
        # Sixty-four columns at a time, since each visit to the inner loop costs a mispredicted branch.
        for first in range(0, width, 64):
            occupied = np.uint64(0)
            for column in range(first, min(first + 64, width), LANES):
                occupied |= at_most(splat(least), load(table, (row, column))) << np.uint64(column - first)
            while occupied:
                found = np.uint64(first) + lowest_bit(occupied)
                counts[used], places[used] = table[row, found], found
                used += np.uint64(1)
                occupied &= occupied - np.uint64(1)
        offsets[row + 1] = used
    return int(used)
