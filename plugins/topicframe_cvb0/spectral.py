"""Clusters of documents for a search to start from, by spectral clustering.

From random topics, a search spends most of its passes breaking their symmetry, and what grows in those passes
is the leading singular vectors of the counts. So these are found once, for all the searches. Each search then
clusters the documents in that space, from random centres of its own.

`python -m tests.benchmarks.stability starts` measures the gain. No number here is delicate: those that were
halved or doubled moved the perplexity by under half a percent.
"""

import numpy as np
from numpy import float32, uint64
from scipy import sparse

from topicframe import Corpus, stop_if_interrupted
from topicframe.jit import compiled
from topicframe.plugin import disk, ragged
from topicframe.simd import LANES, aligned_zeros, load, padded, prefetch, short_loops, splat, store

SPARE_AXES, MOST_AXES = 4, 256  # beyond one for each topic; and in all, past which they cost more than passes
POWER_STEPS, SHIFT = 4, 0.5
FAINT_AXIS = 1e-6  # of the first axis's square: what single precision cannot tell from none
CLUSTER_STEPS, BATCH = 4, 12  # of k-means, each on so many documents for each cluster


class Spectrum:
    """A point of length 1 for each document. No document may be empty."""

    def __init__(self, corpus: Corpus, topics: int, rng: np.random.Generator) -> None:
        table, count = _scaled_counts(corpus), min(padded(topics + SPARE_AXES), MOST_AXES)
        axes = aligned_zeros((len(corpus.vocabulary), count), float32)
        points, product = aligned_zeros((len(corpus), count), float32), aligned_zeros(axes.shape, float32)
        used = min(topics + SPARE_AXES, count)
        axes[:, -used:] = rng.random((len(axes), used), float32) - float32(0.5)
        shift = 0.0
        for step in range(POWER_STEPS):
            stop_if_interrupted()
            np.multiply(axes, float32(-shift), out=product)
            _project(*table, axes, points, product)
            squares, turn = np.linalg.eigh((product.T @ product).astype(np.float64))
            np.matmul(product, _whitening(squares, turn), out=axes)
            shift = SHIFT * (np.sqrt(max(squares[-used], 0)) + shift) if step else 0.0
        _project(*table, axes, points, product[:0])
        self.order = rng.permutation(len(corpus))  # shuffled, so that any run of the points is a fair sample
        self.points = _unit(points[self.order, -used:])

    def clusters(self, count: int, most: int | None, rng: np.random.Generator) -> np.ndarray:
        """Each document's cluster, by spherical k-means on batches. There must be `count` documents.

        At `most` so many are placed for each cluster, and the others get the number `count`.
        """
        points, size = self.points, min(BATCH * count, len(self.points))
        centres = points[rng.choice(len(points), count, replace=False)]
        for first in rng.integers(len(points) - size + 1, size=CLUSTER_STEPS):
            batch = points[first : first + size]
            members = np.ones(size, float32), _nearest(batch, centres), np.arange(size + 1)
            sums = sparse.csc_array(members, (count, size)) @ batch
            centres = np.where(sums.any(axis=1, keepdims=True), _unit(sums), centres)
        found, size = np.full(len(points), count, np.uint16), min(count * (most or len(points)), len(points))
        first = rng.integers(len(points) - size + 1)
        found[self.order[first : first + size]] = _nearest(points[first : first + size], centres)
        return found


def _scaled_counts(corpus: Corpus) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The offsets, words and values of a CSR table, in which long documents and common words weigh less.

    The root damps a document's repeats. Adding the mean keeps rare words from having axes to themselves.
    """
    counts, words, offsets = ragged.counted(corpus.words, corpus.offsets, len(corpus.vocabulary))
    values = np.sqrt(counts, dtype=float32)
    by_word, by_document = np.bincount(words, values).astype(float32), np.add.reduceat(values, offsets[:-1])
    values /= np.sqrt(by_word + by_word.mean()).take(words)
    values /= np.repeat(np.sqrt(by_document + by_document.mean() / 3), np.diff(offsets))
    return offsets.astype(np.uint32), words.view(np.uint32), values


def _whitening(squares: np.ndarray, turn: np.ndarray) -> np.ndarray:
    """What makes the columns orthonormal, the strongest last. Those that depend on the others become 0."""
    floor = FAINT_AXIS * squares[-1]
    return (turn * (squares > floor) / np.sqrt(np.maximum(squares, floor))).astype(float32)


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.sqrt(np.einsum("ij,ij->i", rows, rows) + float32(1e-30))[:, None]


def _nearest(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    stop_if_interrupted()
    runs = disk.pieces(len(points), 16 * len(centres))  # small enough to stay in the cache
    return np.concatenate([(points[run] @ centres.T).argmax(axis=1) for run in runs])


@compiled(_nrt=False)
def _project(
    offsets: np.ndarray, words: np.ndarray, values: np.ndarray, axes: np.ndarray, points: np.ndarray,
    product: np.ndarray,
) -> None:  # fmt: skip
    """For the table X, points = X · axes. Xᵀ · points is added to `product`, unless that is empty."""
    short_loops()
    vectors, final = range(0, axes.shape[1], LANES), uint64(len(words) - 1)
    for document in range(len(points)):
        point, entries = points[document], range(uint64(offsets[document]), uint64(offsets[document + 1]))
        for k in vectors:
            store(point, k, splat(0))
        for i in entries:
            value, row, upcoming = splat(values[i]), axes[words[i]], words[min(i + uint64(4), final)]
            for k in vectors:
                prefetch(axes, (upcoming, k))
                store(point, k, load(point, k) + value * load(row, k))
        if len(product):
            for i in entries:
                value, row, upcoming = splat(values[i]), product[words[i]], words[min(i + uint64(4), final)]
                for k in vectors:
                    prefetch(product, (upcoming, k))
                    store(row, k, load(row, k) + value * load(point, k))
