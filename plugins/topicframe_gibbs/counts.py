"""Count tables: dense and narrow while sampling, sparse when kept."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from topicframe.jit import compiled
from topicframe.plugin import disk, ragged
from topicframe.simd import aligned_zeros, padded

MANY = 256  # topics, past which a batch's running sums would crowd the nearest cache


def row_width(topics: int) -> int:
    """The length of every row over topics: whole vectors, and past MANY topics whole fours of them."""
    return padded(topics) if topics <= MANY else 4 * padded(-(-topics // 4))


def count_type(largest: int) -> type[np.integer]:
    """The narrowest type that the kernels read and that holds `largest`."""
    return np.uint16 if largest < 2**16 else np.int32


def count_table(rows: int, topics: int, largest: int) -> np.ndarray:
    return aligned_zeros((rows, row_width(topics)), count_type(largest))


@compiled
def add_tokens(table: np.ndarray, rows: np.ndarray, topics: np.ndarray) -> None:
    for token in range(len(rows)):
        table[rows[token], topics[token]] += 1


def stacked(parts: Sequence[sparse.csr_array]) -> sparse.csr_array:
    """The parts' rows, one part after another, in arrays of their own."""
    return streamed(parts, parts[0].shape[1], np.result_type(*{part.dtype for part in parts}), None)


def streamed(
    parts: Iterable[sparse.csr_array], width: int, dtype: DTypeLike, folder: Path | None
) -> sparse.csr_array:
    """As `stacked`, taking one part at a time. With a folder, a large result is on disk."""
    counts, columns, lengths = disk.GrowingArray(folder, dtype), disk.GrowingArray(folder, np.int32), []
    for part in parts:
        counts.extend(part.data)
        columns.extend(part.indices)
        lengths.append(np.diff(part.indptr))
    offsets = ragged.offsets_of(np.concatenate(lengths)).astype(np.int32)
    return sparse.csr_array((counts.finish(), columns.finish(), offsets), shape=(len(offsets) - 1, width))
