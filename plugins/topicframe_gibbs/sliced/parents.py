"""The two steps between a node's counts and its parent's rows (Teh et al. 2006). Tables are words x topics.

Down: a node's rows are drawn from Dir(counts + τ · parent).
Up: of the n in a cell whose prior is a, the parent counts Σ_{j < n} Bernoulli(a / (a + j)).
"""

import math
from typing import NamedTuple

import numpy as np

from topicframe.jit import compiled
from topicframe.plugin import random_bits, seeds
from topicframe.simd import aligned_zeros, inlined
from topicframe.state import dirichlet
from topicframe_gibbs.elementary import log_gamma, open_uniform
from topicframe_gibbs.gammas import BATCH, draw_gammas

FAINT = 30.0  # a gamma variable under exp(−FAINT) counts as 0, in a row whose shapes add up to 1 or more
SMALL_CELL = 8  # the largest count whose trials are all made together with other cells'


class Cells(NamedTuple):
    """The counts of a node that are not 0."""

    words: np.ndarray
    topics: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, table: np.ndarray, words: np.ndarray | None = None) -> "Cells":
        """`words` has the word of each row, if that is not its number."""
        size = np.count_nonzero(table)
        cells = cls(np.empty(size, np.int32), np.empty(size, np.uint16), np.empty(size, np.int32))
        _collect(table, np.arange(len(table), dtype=np.uint32) if words is None else words, *cells)
        return cells

    def sizes(self, topics: int) -> np.ndarray:
        sizes = np.zeros(topics, np.int64)
        _add_sizes(self.topics, self.counts, sizes)
        return sizes.astype(np.float64)

    def passed_up(self, prior: np.ndarray, seed: np.uint64) -> "Cells":
        """What the parent counts of them."""
        passed = np.empty_like(self.counts)
        _pass_up(*self, prior, seed, passed)
        return self._replace(counts=passed)


def prior_below(
    cells: Cells, prior: np.ndarray, closeness: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """τ times a draw of the node's rows: the prior of its children."""
    rows, sums = aligned_zeros(prior.shape, np.float32), np.zeros((2, len(closeness)))
    add_cells(*cells, rows)
    _gammas(prior, seeds(rng, 1)[0], rows, sums)
    if len(thin := np.flatnonzero(sums[0] < 1)):  # these have no counts, and all their gammas may be faint
        with np.errstate(over="ignore"):
            drawn = dirichlet(rng, prior[:, thin].T.astype(np.float64)).T
        rows[:, thin], sums[1, thin] = np.where(drawn < math.exp(-FAINT), 0, drawn), 1
    scales = np.zeros(prior.shape[1], np.float32)
    scales[: len(closeness)] = closeness / sums[1]
    rows *= scales
    return rows


@compiled
def _gammas(prior: np.ndarray, seed: np.uint64, rows: np.ndarray, sums: np.ndarray) -> None:
    """Replace counts by Gamma(count + prior), and add up each topic's shapes and draws."""
    topics = sums.shape[1]
    step = max(8 * BATCH // topics, 1)
    values = np.empty(step * topics)
    for first in range(0, len(rows), step):
        counts, priors = rows[first : first + step], prior[first : first + step]
        table = values[: len(counts) * topics].reshape(len(counts), topics)
        for word in range(len(counts)):
            for k in range(topics):
                table[word, k] = shape = np.float64(counts[word, k]) + priors[word, k]
                sums[0, k] += shape
        draw_gammas(values[: table.size], random_bits(seed, first), FAINT)
        for word in range(len(counts)):
            for k in range(topics):
                counts[word, k] = table[word, k]
                sums[1, k] += table[word, k]


@compiled
def _pass_up(
    words: np.ndarray, topics: np.ndarray, counts: np.ndarray, prior: np.ndarray, seed: np.uint64,
    passed: np.ndarray,
) -> None:  # fmt: skip
    """Most cells are small. Their trials are vectorised across cells, and a large cell's along the cell."""
    pseudo, large, used = np.empty(len(counts)), np.empty(len(counts), np.uint32), np.uint64(0)
    for cell in range(len(counts)):
        pseudo[cell], large[used] = prior[np.uint32(words[cell]), topics[cell]], cell
        used += np.uint64(counts[cell] > SMALL_CELL)
    for cell in range(len(counts)):
        tables = 1
        for j in range(1, SMALL_CELL):
            tables += (j < counts[cell]) & _opens_table(pseudo[cell], j, seed, cell * SMALL_CELL + j)
        passed[cell] = tables
    position = len(counts) * SMALL_CELL
    for cell in large[:used]:
        tables, count, weight = 0, counts[cell], pseudo[cell]
        for j in range(SMALL_CELL, count):
            tables += _opens_table(weight, j, seed, position + j)
        passed[cell] += tables
        position += count


@inlined
def _opens_table(pseudo: float, seated: int, seed: np.uint64, position: int) -> bool:
    return open_uniform(random_bits(seed, position)) * (pseudo + seated) < pseudo


@compiled(_nrt=False)
def add_cells(words: np.ndarray, topics: np.ndarray, counts: np.ndarray, table: np.ndarray) -> None:
    for cell, count in enumerate(counts):
        table[words[cell], topics[cell]] += count


@compiled(_nrt=False)
def _add_sizes(topics: np.ndarray, counts: np.ndarray, sizes: np.ndarray) -> None:
    for cell, count in enumerate(counts):
        sizes[topics[cell]] += count


@compiled(_nrt=False)
def _collect(
    table: np.ndarray, row_words: np.ndarray, words: np.ndarray, topics: np.ndarray, counts: np.ndarray
) -> None:
    """Rows here are short and well filled. On those `compact`, which skips zeros, is the slower."""
    used = np.uint64(0)
    for row, word in enumerate(row_words):
        for k in range(table.shape[1]):
            if used < len(counts):  # written whatever the count, since a branch on it would be mispredicted
                words[used], topics[used], counts[used] = word, k, table[row, k]
                used += np.uint64(table[row, k] != 0)


@compiled
def log_risings(
    words: np.ndarray, topics: np.ndarray, counts: np.ndarray, parent: np.ndarray, closeness: np.ndarray
) -> np.ndarray:
    """log Γ(count + prior) / Γ(prior) of each cell, under a parent that is topics x words."""
    terms = np.empty(len(counts))
    for cell in range(len(terms)):
        terms[cell] = closeness[topics[cell]] * parent[topics[cell], words[cell]]
    for cell in range(len(terms)):
        terms[cell] = log_gamma(terms[cell] + counts[cell]) - log_gamma(terms[cell])
    return terms
