"""Joining topics, which every start that fits spare ones or pools several searches must do."""

from typing import TypeAlias

import numpy as np
from numpy import float32
from scipy import sparse

from topicframe.compute import disk
from topicframe.jit import compiled

# A pool is merged down when it would hold more topics than this, or more counts. Both bound its memory.
MOST_POOLED, POOLED_CELLS = 3000, 1 << 25
FULL = 1 / 6  # a row with more of its cells filled is multiplied sooner by BLAS than cell by cell

Counts: TypeAlias = np.ndarray | sparse.sparray


def merged(
    documents: Counts, words: Counts, topics: int, pinned: int = 0
) -> tuple[Counts, Counts, np.ndarray]:
    """N_dk and N_wk with only this many topics left, and where each topic went."""
    homes = merge_homes(documents, words, topics, pinned)
    return _joined(documents, homes), _joined(words, homes), homes


def merge_homes(documents: Counts, words: Counts, topics: int, pinned: int = 0) -> np.ndarray:
    """Where each topic of N_dk and N_wk goes, if the cheapest two are joined until this many are left.

    To second order, the likelihood lost is their harmonic size times their distance over words times their
    distance over documents: little if they use the same words, or if they always occur together. The
    first `pinned` topics stay as they are.
    """
    count = words.shape[1]
    homes = np.arange(count)
    if (joins := min(count - topics, count - pinned - 1)) > 0:
        overlaps = np.zeros((2, count - pinned, count - pinned), float32)
        for table, sums in zip((words, documents), overlaps, strict=True):
            _add_overlaps(table[:, pinned:] if pinned else table, sums)
        free = np.arange(count - pinned)
        _join_cheapest(overlaps, joins, free, np.zeros_like(free), np.zeros((6, len(free)), float32))
        homes[pinned:] = pinned + free
    return np.unique(homes, return_inverse=True)[1]


def _joined(counts: Counts, homes: np.ndarray) -> Counts:
    """The table with each column added to its home."""
    return counts @ sparse.csr_array((np.ones(len(homes), counts.dtype), homes, np.arange(len(homes) + 1)))


def _add_overlaps(counts: Counts, overlaps: np.ndarray) -> None:
    """Σ √(n_i · n_j) over the rows, for each two columns."""
    table = counts if isinstance(counts, sparse.csr_array) else sparse.csr_array(counts)
    width, roots = table.shape[1], np.sqrt(np.maximum(table.data, 0), dtype=float32)
    columns, offsets = table.indices.astype(np.uint32), table.indptr.astype(np.int64)
    is_full = np.diff(offsets) > FULL * width
    _add_products(roots, columns, offsets, np.flatnonzero(~is_full), overlaps)
    table, full = sparse.csr_array((roots, table.indices, table.indptr), table.shape), np.flatnonzero(is_full)
    for run in disk.pieces(len(full), width):
        rows = table[full[run]].toarray()
        overlaps += rows.T @ rows


@compiled(_nrt=False)
def _add_products(
    values: np.ndarray, columns: np.ndarray, offsets: np.ndarray, rows: np.ndarray, sums: np.ndarray
) -> None:
    """Add the product of each two cells of these rows to `sums`, which start at 0."""
    for row in rows:
        end = np.uint64(offsets[row + 1])
        for first in range(np.uint64(offsets[row]), end):
            value, target = values[first], sums[columns[first]]
            for second in range(first, end):
                target[columns[second]] += value * values[second]
    for first_column in range(len(sums)):  # each product is on only one side of the diagonal so far
        for other in range(first_column):
            sums[first_column, other] = sums[other, first_column] = (
                sums[first_column, other] + sums[other, first_column]
            )


# The rows of the working space: each topic's size, its inverse norms over words and over documents, ∞ once it
# is gone, its cost of joining its nearest, and its cost of joining the topic in hand.
_SIZE, _WORD_SCALE, _DOCUMENT_SCALE, _GONE, _LEAST, _COST = range(6)


@compiled(_nrt=False)
def _join_cheapest(
    overlaps: np.ndarray, joins: int, homes: np.ndarray, nearest: np.ndarray, space: np.ndarray
) -> None:
    """`overlaps` has the table over words, then that over documents."""
    count = len(homes)
    for topic in range(count):
        _measure(overlaps, topic, space)
    for topic in range(count):
        nearest[topic] = _nearest(overlaps, topic, space)
    for _ in range(joins):
        # A topic whose nearest has changed keeps its old cost, and looks again only when that is the least.
        cheapest = _first_least(space[_LEAST])
        while nearest[cheapest] < 0:
            nearest[cheapest] = _nearest(overlaps, cheapest, space)
            cheapest = _first_least(space[_LEAST])
        into, other = min(cheapest, nearest[cheapest]), max(cheapest, nearest[cheapest])
        for which in range(2):
            table = overlaps[which]
            # The roots are added and rescaled: exact for topics that are alike, and for those that are apart.
            size = table[into, into] + table[other, other]
            scale = np.sqrt(size / (size + 2 * table[into, other] + 1e-30))
            for topic in range(count):
                table[into, topic] = (table[into, topic] + table[other, topic]) * scale
            for topic in range(count):
                if not space[_GONE, topic]:
                    table[topic, into] = table[into, topic]
            table[into, into] = size
        space[_GONE, other] = space[_LEAST, other] = np.inf
        _measure(overlaps, into, space)
        for topic in range(count):
            if homes[topic] == other:
                homes[topic] = into
            if nearest[topic] == into or nearest[topic] == other:
                nearest[topic] = -1
        nearest[into] = _nearest(overlaps, into, space)


@compiled(_nrt=False)
def _measure(overlaps: np.ndarray, topic: int, space: np.ndarray) -> None:
    space[_SIZE, topic] = overlaps[0, topic, topic] + 1e-9
    space[_WORD_SCALE, topic] = 1 / np.sqrt(space[_SIZE, topic])
    space[_DOCUMENT_SCALE, topic] = 1 / np.sqrt(overlaps[1, topic, topic] + 1e-9)


@compiled(_nrt=False)
def _nearest(overlaps: np.ndarray, topic: int, space: np.ndarray) -> int:
    """The topic that is cheapest to join with this one. The distances are squared Hellinger distances."""
    size, word_scale, document_scale = (
        space[_SIZE, topic],
        space[_WORD_SCALE, topic],
        space[_DOCUMENT_SCALE, topic],
    )
    for other in range(space.shape[1]):
        words = float32(1) - overlaps[0, topic, other] * word_scale * space[_WORD_SCALE, other]
        documents = float32(1) - overlaps[1, topic, other] * document_scale * space[_DOCUMENT_SCALE, other]
        harmonic = size * space[_SIZE, other] / (size + space[_SIZE, other])
        space[_COST, other] = (
            harmonic * max(words, float32(1e-6)) * max(documents, float32(1e-6)) + space[_GONE, other]
        )
    space[_COST, topic] = np.inf
    nearest = _first_least(space[_COST])
    space[_LEAST, topic] = space[_COST, nearest]
    return nearest


@compiled(_nrt=False)
def _first_least(values: np.ndarray) -> int:
    place, least = 0, values[0]
    for other in range(len(values)):
        if values[other] < least:
            place, least = other, values[other]
    return place


class Pool:
    """The topics of several searches, which share their first `pinned` ones and have at most `topics` each.

    A topic that all found is large once its copies are joined. One that few found is small, and goes first.
    """

    def __init__(self, topics: int, pinned: int) -> None:
        self.topics, self.pinned = topics, pinned
        self._tables: list[list[sparse.csr_array]] = []  # N_dk and N_wk of the topics that are not pinned
        self._pinned_sums: list[sparse.csr_array] = []
        self._columns: list[np.ndarray] = []  # where each search's topics now are

    def add(self, documents: sparse.csr_array, words: sparse.csr_array) -> None:
        """One search's N_dk and N_wk."""
        cells = sum(table.nnz for pair in self._tables for table in pair)
        if self._width + self.topics > max(MOST_POOLED, 3 * self.topics) or cells > POOLED_CELLS:
            self.homes(2 * self.topics)
        tables, pinned = [documents, words], self.pinned
        self._columns.append(np.append(np.arange(pinned), self._width + np.arange(words.shape[1] - pinned)))
        if pinned:
            sums = zip(tables, self._pinned_sums or [0, 0], strict=True)
            self._pinned_sums = [table[:, :pinned] + before for table, before in sums]
            tables = [table[:, pinned:] for table in tables]
        self._tables.append(tables)

    @property
    def _width(self) -> int:
        return self.pinned + sum(words.shape[1] for _, words in self._tables)

    def homes(self, most: int) -> list[np.ndarray]:
        """Merge down to no more than this many topics. Returns where each search's topics have gone."""
        documents, words = (sparse.hstack(tables, "csr") for tables in zip(*self._tables, strict=True))
        self._tables = [[documents, words]]
        if words.shape[1]:
            *self._tables[0], homes = merged(documents, words, max(most - self.pinned, 1))
            moved = np.append(np.arange(self.pinned), self.pinned + homes)
            self._columns = [moved[columns] for columns in self._columns]
        return self._columns

    def counts(self) -> list[np.ndarray]:
        """The mean of the searches' N_dk and N_wk, for the topics that `homes` left."""
        parts = [self._pinned_sums] * bool(self.pinned) + self._tables
        return [sparse.hstack(tables).toarray() / len(self._columns) for tables in zip(*parts, strict=True)]
