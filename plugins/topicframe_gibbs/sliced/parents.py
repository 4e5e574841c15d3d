"""The two steps between a node's counts and its parent's rows (Teh et al. 2006). Tables are words x topics.

Down: a node's rows are drawn from Dir(counts + τ · parent).
Up: of the n in a cell whose prior is a, the parent counts Σ_{j < n} Bernoulli(a / (a + j)).
"""

import math
from typing import NamedTuple

import numpy as np

from topicframe.jit import compiled
from topicframe.plugin import random_bits, seeds, uniform
from topicframe.simd import aligned_zeros
from topicframe.state import dirichlet
from topicframe_gibbs.gammas import gamma

FAINT = 30.0  # a gamma variable under exp(−FAINT) counts as 0, in a row whose shapes add up to 1 or more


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
        return np.bincount(self.topics, self.counts, topics)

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


@compiled(_nrt=False)
def _gammas(prior: np.ndarray, seed: np.uint64, rows: np.ndarray, sums: np.ndarray) -> None:
    """Replace counts by Gamma(count + prior), and add up each topic's shapes and draws."""
    for word in range(len(rows)):
        for k in range(sums.shape[1]):
            shape = np.float64(rows[word, k]) + prior[word, k]
            value = gamma(shape, random_bits(seed, word * sums.shape[1] + k), FAINT)
            rows[word, k] = value
            sums[0, k] += shape
            sums[1, k] += value


@compiled(_nrt=False)
def _pass_up(
    words: np.ndarray, topics: np.ndarray, counts: np.ndarray, prior: np.ndarray, seed: np.uint64,
    passed: np.ndarray,
) -> None:  # fmt: skip
    used = 0
    for cell, count in enumerate(counts):
        pseudo, tables = np.float64(prior[words[cell], topics[cell]]), 1
        for j in range(1, count):
            tables += uniform(random_bits(seed, used + j)) * (pseudo + j) < pseudo
        used += count
        passed[cell] = tables


@compiled(_nrt=False)
def add_cells(words: np.ndarray, topics: np.ndarray, counts: np.ndarray, table: np.ndarray) -> None:
    for cell, count in enumerate(counts):
        table[words[cell], topics[cell]] += count


@compiled(_nrt=False)
def _collect(
    table: np.ndarray, row_words: np.ndarray, words: np.ndarray, topics: np.ndarray, counts: np.ndarray
) -> None:
    used = np.uint64(0)
    for row, word in enumerate(row_words):
        for k in range(table.shape[1]):
            if used < len(counts):  # written whatever the count, since a branch on it would be mispredicted
                words[used], topics[used], counts[used] = word, k, table[row, k]
                used += np.uint64(table[row, k] != 0)
