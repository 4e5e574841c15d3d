"""Searches of short texts, which cluster whole texts where the others weigh one word at a time.

A short text is mostly about one thing, so a mixture finds nearly the topics that LDA would. It needs one draw
for each text, and moves a text in one step. The rare long text is cut into pieces, which move apart:

    p(piece is in topic k | rest) ∝ Π_w (N_wk + β) / (N_k + β0),   over the piece's distinct words.

A draw adds up tables of logs in small integers, adds Gumbel noise and takes the largest.
"""

from typing import NamedTuple

import numpy as np
from numpy import int16, uint64
from scipy import sparse

from topicframe import stop_if_interrupted
from topicframe.jit import compiled
from topicframe.plugin import compact, ragged, seeds
from topicframe.simd import (
    SHORT_LANES,
    Lanes,
    aligned_zeros,
    inlined,
    label_of_largest,
    load_shorts,
    maximum,
    prefetch,
    short_loops,
    splat_short,
    store,
    where_at_most,
    where_equal,
    with_width,
)
from topicframe_cvb0.runs import Task
from topicframe_cvb0.sampled import Problem, SampledSearcher
from topicframe_cvb0.sampled_kernels import OFFSET_BITS, noise_offset
from topicframe_cvb0.spectral import Clustering

LONGEST_PIECE = 64  # distinct words, so that a sum of their logs fits 16 bits
ROW = 8  # words that are added up at once: as many as a processor has registers to point to
RUN = 8  # neighbouring pieces, of one length, that a pass takes in turn: that spares memory and branches
UNIT = 16  # steps to a nat, so that a byte holds the log of any count
BARRED = 500  # the size's log for a topic that only pads a vector, far above any real one
MORE_BETA = 1.5  # with far more, the clusters of texts that have several themes run together


class Pieces(NamedTuple):
    """What all searches share. A piece's last row is filled up with a word that no topic has."""

    words: np.ndarray  # in rows of ROW
    first_rows: np.ndarray  # of each piece, and then the number of rows
    lengths: np.ndarray
    count_logs: np.ndarray  # log (1 + n / β), by n
    falls: np.ndarray  # how much such a log falls if n is one less, by the log
    size_logs: np.ndarray  # log (1 + n / β0), by n

    @classmethod
    def of(cls, problem: Problem, beta: float) -> "Pieces":
        """Runs of each document's entries, in the order of the entries."""
        offsets, words, _ = problem.entries
        sizes, cuts = np.diff(offsets).astype(np.int64), _cuts(problem)
        ranks = np.arange(cuts.sum()) - np.repeat(ragged.offsets_of(cuts)[:-1], cuts)
        lengths = ((np.repeat(sizes, cuts) + ranks) // np.repeat(cuts, cuts)).astype(np.uint8)
        first_rows = ragged.offsets_of((lengths + ROW - 1) // ROW)
        table = np.full((first_rows[-1], ROW), problem.size, np.uint32)
        gaps = ROW * first_rows - ragged.offsets_of(lengths)
        table.ravel()[np.arange(len(words)) + np.repeat(gaps[:-1], lengths)] = words
        counts = np.arange(ragged.tally(words, problem.size).max() + 1)
        count_logs = np.minimum(np.rint(UNIT * np.log1p(counts / beta)), 255).astype(np.uint8)
        falls = np.zeros(256, np.uint8)
        falls[count_logs[1:]] = np.diff(count_logs)
        size_logs = np.rint(UNIT * np.log1p(np.arange(len(words) + 1) / (beta * problem.size)))
        return cls(table, first_rows.astype(np.uint32), lengths, count_logs, falls, size_logs.astype(int16))


def _cuts(problem: Problem) -> np.ndarray:
    """The number of each document's pieces."""
    return -(-np.diff(problem.entries.offsets).astype(np.int64) // LONGEST_PIECE)


class Tables(NamedTuple):
    counts: np.ndarray  # N_wk
    logs: np.ndarray
    sizes: np.ndarray  # N_k
    size_logs: np.ndarray


class Space(NamedTuple):
    topics: np.ndarray  # their numbers, in order
    noise: np.ndarray
    sums: np.ndarray


class Clusters:
    """One topic for each piece. It starts in its document's cluster, or with none joins in the first pass."""

    def __init__(
        self, problem: Problem, pieces: Pieces, alpha: np.ndarray, clusters: np.ndarray,
        rng: np.random.Generator,
    ) -> None:  # fmt: skip
        self.problem, self.pieces, self.rng = problem, pieces, rng
        count = len(pieces.lengths)
        order = RUN * rng.permutation(-(-count // RUN))[:, None] + np.arange(RUN)
        self._order = order[order < count].astype(np.uint32)
        self._assign(np.repeat(clusters[problem.order], _cuts(problem)), alpha)

    def _assign(self, topics: np.ndarray, alpha: np.ndarray) -> None:
        self.assigned = topics.astype(np.uint16)
        self.alpha, width = alpha, (len(alpha) // SHORT_LANES + 1) * SHORT_LANES
        shape, size_logs = (self.problem.size + 1, width), np.where(np.arange(width) < len(alpha), 0, BARRED)
        narrowest = np.uint16 if len(self.pieces.count_logs) <= 2**16 else np.int32
        counts, logs = aligned_zeros(shape, narrowest), aligned_zeros(shape, np.uint8)
        self._tables = Tables(counts, logs, np.zeros(width, np.uint32), size_logs.astype(int16))
        count_all(self.pieces, self.assigned, len(alpha), self._tables)

    def improve(self, passes: int) -> None:
        topics = np.arange(len(self._tables.sizes), dtype=int16)
        for seed in seeds(self.rng, passes):
            stop_if_interrupted()
            noise = np.rint(UNIT * self.rng.gumbel(size=2**OFFSET_BITS + len(topics))).astype(int16)
            space = Space(topics, noise, aligned_zeros(topics.shape, int16))
            sweep(self.pieces, self._order, self.assigned, len(self.alpha), self._tables, space, seed)

    def join(self, homes: np.ndarray, alpha: np.ndarray) -> None:
        self._assign(homes[self.assigned], alpha)

    @property
    def samples(self) -> np.ndarray:
        """Entries x 1."""
        return np.repeat(self.assigned, self.pieces.lengths)[:, None]

    def documents(self) -> sparse.csr_array:
        return self.problem.documents(self.samples, len(self.alpha))

    def words(self) -> sparse.csr_array:
        """A word that a text repeats counts once."""
        cells = compact(self._tables.counts[:-1], len(self.alpha), len(self.problem.entries.words))
        return sparse.csr_array(
            (cells.data.astype(np.float32), cells.indices.copy(), cells.indptr), cells.shape
        )


class ClusteringSearcher(SampledSearcher):
    """Only the independent searches cluster. The pooled topics go on as LDA's."""

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self.pieces = Pieces.of(self.problem, MORE_BETA * self.beta)

    def fresh(self, alpha: np.ndarray, clusters: Clustering | None, rng: np.random.Generator) -> Clusters:
        assert clusters and not clusters.is_of_words
        return Clusters(self.problem, self.pieces, alpha, clusters.labels, rng)


@compiled(_nrt=False)
def sweep(
    pieces: Pieces, order: np.ndarray, assigned: np.ndarray, nowhere: int, tables: Tables, space: Space,
    seed: uint64,
) -> None:  # fmt: skip
    """Draw the topic of each piece in `order`. `nowhere` is the first topic that only pads a vector."""
    short_loops()
    words, logs, final = with_width(pieces.words, ROW), tables.logs, len(order) - 1
    vectors = range(uint64(0), uint64(len(space.topics)), uint64(SHORT_LANES))
    for turn, piece in enumerate(order):
        prefetch(words, (pieces.first_rows[order[min(turn + 4, final)]], 0))
        upcoming = pieces.first_rows[order[min(turn + 2, final)]]
        for k in range(0, len(space.topics), 2 * SHORT_LANES):
            _fetch(logs, words[upcoming], k)
        held, length = assigned[piece], pieces.lengths[piece]
        first_row, end_row = uint64(pieces.first_rows[piece]), uint64(pieces.first_rows[piece + 1])
        # The piece is left out of its topic only on paper, since most pieces stay where they are.
        self_support = 0
        for row in range(first_row, end_row):
            for word in words[row]:
                prefetch(tables.counts, (word, held))
                self_support += pieces.falls[logs[word, held]]
        penalty, sums = splat_short(self_support), space.noise[noise_offset(seed, uint64(piece)) :]
        for row in range(first_row + uint64(1), end_row):
            for k in vectors:
                store(space.sums, k, load_shorts(sums, k) + _summed(logs, words[row], k))
            sums = space.sums
        best, leaders = splat_short(-(2**15)), splat_short(0)
        for k in vectors:
            topics = load_shorts(space.topics, k)
            scores = load_shorts(sums, k) + _summed(logs, words[first_row], k)
            scores -= load_shorts(tables.size_logs, k) * splat_short(length) + where_equal(
                topics, splat_short(held), penalty
            )
            best, leaders = maximum(best, scores), maximum(leaders, where_at_most(best, scores, topics))
        assigned[piece] = topic = label_of_largest(best, leaders)
        if topic != held:
            _fetch(tables.counts, words[first_row], topic)
            if held != nowhere:
                _count(pieces, piece, held, -1, tables)
            _count(pieces, piece, topic, 1, tables)


@inlined
def _fetch(table: np.ndarray, words: np.ndarray, k: int) -> None:
    for place in range(ROW):
        prefetch(table, (words[place], k))


@inlined
def _summed(logs: np.ndarray, words: np.ndarray, k: uint64) -> Lanes:
    return (_pair(logs, words, 0, k) + _pair(logs, words, 2, k)) + (
        _pair(logs, words, 4, k) + _pair(logs, words, 6, k)
    )


@inlined
def _pair(logs: np.ndarray, words: np.ndarray, place: int, k: uint64) -> Lanes:
    return load_shorts(logs, (words[place], k)) + load_shorts(logs, (words[place + 1], k))


@inlined
def _count(pieces: Pieces, piece: int, topic: int, change: int, tables: Tables) -> None:
    short_loops()
    first = uint64(pieces.first_rows[piece] * ROW)
    for place in range(first, first + uint64(pieces.lengths[piece])):
        word = pieces.words[place // uint64(ROW), place % uint64(ROW)]
        tables.counts[word, topic] += change
        tables.logs[word, topic] = pieces.count_logs[tables.counts[word, topic]]
    tables.sizes[topic] += change * pieces.lengths[piece]
    tables.size_logs[topic] = pieces.size_logs[tables.sizes[topic]]


@compiled(_nrt=False)
def count_all(pieces: Pieces, assigned: np.ndarray, nowhere: int, tables: Tables) -> None:
    for piece, topic in enumerate(assigned):
        if topic != nowhere:
            _count(pieces, piece, topic, 1, tables)
