"""The word side of the conditional, which LDA and the author-topic model share.

For a word w in block b, topic k has the weight  q_k = π_kb · (n_kw + β_w) / (n_kb + β_b).
A block's tokens come word by word, so q is worked out once per word and then mended in two places
per token.
"""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy import float32
from scipy import sparse

from topicframe.plugin import compact
from topicframe.simd import (
    LANES,
    Lanes,
    aligned_zeros,
    inlined,
    load,
    padded_rows,
    prefetch,
    short_loops,
    splat,
    store,
    with_width,
)
from topicframe_gibbs.blocked.layout import GROUP
from topicframe_gibbs.counts import MANY, add_tokens, count_table, row_width

# Masses are scaled up so that, for any allowed priors, the weights stay well inside float32's range.
MASS_SCALE = 2.0**60
NO_WORD = 2**32 - 1

Block = Any  # a record of the `workspace`, whose fields are attributes inside compiled code


class WordCounts(NamedTuple):
    """A group's counts: all of it that travels between workers."""

    counts: np.ndarray  # n_kw, words x topics
    totals: np.ndarray  # n_kb, blocks x topics

    @classmethod
    def empty(cls, words: int, blocks: int, topics: int, commonest: int) -> "WordCounts":
        return cls(
            count_table(words, topics, commonest), aligned_zeros((blocks, row_width(topics)), np.int32)
        )

    def __reduce__(self) -> tuple[object, ...]:
        """Most counts are 0 and the rest small, so they travel sparse and narrow."""
        cells = compact(self.counts, self.counts.shape[1], int(self.totals.sum()))
        counts, topics = (a.astype(np.min_scalar_type(a.max(initial=0))) for a in (cells.data, cells.indices))
        return _arrived, (counts, topics, cells.indptr, self.counts.shape, self.counts.dtype, self.totals)

    def add(self, tokens: np.ndarray) -> None:
        add_tokens(self.counts, tokens["word"], tokens["topic"])
        add_tokens(self.totals, tokens["block"].astype(np.uint32), tokens["topic"])


def _arrived(
    counts: np.ndarray,
    topics: np.ndarray,
    offsets: np.ndarray,
    shape: tuple[int, int],
    dtype: np.dtype,
    totals: np.ndarray,
) -> WordCounts:
    cells = sparse.csr_array((counts.astype(dtype), topics.astype(np.int32), offsets), shape)
    return WordCounts(cells.toarray(out=aligned_zeros(shape, dtype)), totals)


class Boosts(NamedTuple):
    """What a model's parts add to a group's β, topic by topic. Words with nothing added share row 0."""

    rows: np.ndarray  # of each word
    cells: np.ndarray
    totals: np.ndarray  # blocks x topics

    @classmethod
    def of(cls, by_word: sparse.csr_array, block_starts: np.ndarray) -> "Boosts":
        boosted, width = np.diff(by_word.indptr) > 0, row_width(by_word.shape[1])
        cells = np.vstack([np.zeros(by_word.shape[1]), by_word[boosted].toarray()])
        totals = np.array([by_word[first:end].sum(axis=0) for first, end in pairwise(block_starts)])
        return cls(
            (boosted.cumsum() * boosted).astype(np.uint32), *(padded_rows(t, width) for t in (cells, totals))
        )


class Group(NamedTuple):
    """What a cell needs of a few blocks: their WordCounts, this sweep's priors, and a shard's `workspace`."""

    counts: np.ndarray
    totals: np.ndarray
    beta: np.ndarray  # β_w
    beta_totals: np.ndarray  # β_b
    mass: np.ndarray  # π_kb, scaled; 0 for the topics that pad a row
    boosts: Boosts | None
    blocks: np.ndarray


class WordPrior(NamedTuple):
    """The fields of a Group that are set afresh for each sweep."""

    beta: np.ndarray
    beta_totals: np.ndarray
    mass: np.ndarray
    boosts: Boosts | None


def workspace(topics: int) -> np.ndarray:
    """A record for each block of a group, with all that its tokens read and write.

    One address then leads to all of it, which saves an eighth of a sweep. Kernels are compiled for each size
    of record, so there are few sizes.
    """
    room = MANY
    while room < row_width(topics):
        room *= 4
    row = room + LANES  # the extra line keeps the rows from competing for the same sets of the cache
    fields = [
        ("weights", float32, row),  # q, for the word that the block has reached
        ("running", float32, row),  # the running sums of its token's draw
        ("totals", np.int32, row),
        ("mass", float32, row),
        # For the pair kernel: Σ_k α_k q_k, where its token's pair is, and the weight of the other pairs.
        ("smoothing", np.float64),
        ("place", np.uint64),
        ("others", float32),
        ("word", np.uint32),
        ("beta", float32),
        ("beta_total", float32),
        ("fraction", float32),  # a random number, between the two halves of a draw
        ("padding", float32, LANES - 9),
    ]
    return aligned_zeros((GROUP,), np.dtype(fields, align=True))


@inlined
def begin(group: Group, width: int) -> Group:
    """The group, with its blocks ready for a cell. Call `finish` after the cell."""
    short_loops()
    for number in range(len(group.totals)):
        block = group.blocks[number]
        block.word, block.beta_total = NO_WORD, group.beta_totals[number]
        for k in range(width):
            block.totals[k], block.mass[k] = group.totals[number, k], group.mass[number, k]
    counts, totals, beta, beta_totals, mass, boosts, blocks = group
    return Group(with_width(counts, width), totals, beta, beta_totals, mass, boosts, blocks)


@inlined
def finish(group: Group) -> None:
    short_loops()
    for number in range(len(group.totals)):
        for k in range(group.totals.shape[1]):
            group.totals[number, k] = group.blocks[number].totals[k]


@inlined
def word_weights(group: Group, word: int, block: int, beta: float32, k: int) -> Lanes:
    """One vector of q, from topic k on. `beta` is the word's."""
    state = group.blocks[block]
    counts = load(group.counts, (word, k)) + splat(beta)
    totals = load(state.totals, k) + splat(state.beta_total)
    counts, totals = _boosted_lanes(group.boosts, word, block, k, counts, totals)
    return load(state.mass, k) * (counts / totals)


# Numba compiles these apart for None, so a model without boosts pays nothing.
@inlined
def _boosted_lanes(
    boosts: Boosts | None, word: int, block: int, k: int, counts: Lanes, totals: Lanes
) -> Lanes:
    if boosts is None:
        return counts, totals
    return counts + load(boosts.cells, (boosts.rows[word], k)), totals + load(boosts.totals, (block, k))


@inlined
def _boosted_share(
    boosts: Boosts | None, word: int, block: int, k: int, count: float32, total: float32
) -> float32:
    if boosts is None:
        return count / total
    return (count + boosts.cells[boosts.rows[word], k]) / (total + boosts.totals[block, k])


@inlined
def reach_word(group: Group, word: int, block: int) -> None:
    """Work out q for a word, and start fetching the counts of the next."""
    short_loops()
    state, beta = group.blocks[block], group.beta[word]
    state.word, state.beta = word, beta
    for k in range(0, group.counts.shape[1], LANES):
        prefetch(group.counts, (word + 1, k))
        store(state.weights, k, word_weights(group, word, block, beta, k))


@inlined
def weight_with(group: Group, word: int, block: int, k: int, change: int) -> float32:
    """q_k for the word that a block has reached, were `change` added to its count in topic k."""
    state = group.blocks[block]
    count, total = np.int32(group.counts[word, k] + change), np.int32(state.totals[k] + change)
    smoothed = float32(count) + state.beta, float32(total) + state.beta_total
    return state.mass[k] * _boosted_share(group.boosts, word, block, k, smoothed[0], smoothed[1])


@inlined
def count_word(group: Group, word: int, block: int, k: int, change: int) -> None:
    """Make that change, and mend q."""
    state, weight = group.blocks[block], weight_with(group, word, block, k, change)
    count, total = group.counts[word, k] + change, state.totals[k] + change
    group.counts[word, k], state.totals[k], state.weights[k] = count, total, weight
