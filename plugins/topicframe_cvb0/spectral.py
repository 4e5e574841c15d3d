"""Clusters of documents or of words for a search to start from, by spectral clustering.

From random topics, a search spends most of its passes breaking their symmetry, and what grows in those passes
is the leading singular vectors of the counts. So these are found once, for all the searches. Each search then
clusters in that space, from random centres of its own.

`python -m tests.benchmarks.stability starts` measures the gain. No number here is delicate: those that were
halved or doubled moved the perplexity by under half a percent.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32, uint64

from topicframe import Corpus, stop_if_interrupted
from topicframe.jit import compiled
from topicframe.plugin import directions, ragged
from topicframe.simd import LANES, aligned_zeros, load, padded, prefetch, short_loops, splat, store
from topicframe.state import ALL

SPARE_AXES, MOST_AXES = 4, 256  # beyond one for each topic; and in all, past which they cost more than passes
POWER_STEPS = 4
SHIFT = 0.4  # from a half on, the smallest eigenvalues would no longer fade
FAINT_AXIS = 1e-6  # of the first axis's square: what single precision cannot tell from none
CLUSTER_STEPS, BATCH = 4, 12  # of k-means, each on so many points for each cluster
COMMON = 60  # words for each topic that may shape the clusters. The place of a rarer one is mostly chance


class Clustering(NamedTuple):
    labels: np.ndarray
    is_of_words: bool  # or of documents

    def spread(self, words: np.ndarray, offsets: np.ndarray, order: np.ndarray | slice = ALL) -> np.ndarray:
        """The cluster of each of the words of the documents in this order."""
        return (
            self.labels.take(words) if self.is_of_words else np.repeat(self.labels[order], np.diff(offsets))
        )


class Points(NamedTuple):
    """Rows of length 1, for the items in `order`. Any run of the first `shaping` is a fair sample of them."""

    rows: np.ndarray
    order: np.ndarray
    shaping: int

    def clusters(self, count: int, most: int | None, rng: np.random.Generator) -> np.ndarray:
        """Each item's cluster, by spherical k-means on batches.

        At `most` so many are placed for each cluster, and the others get the number `count`.
        """
        rows, size = self.rows, min(BATCH * count, self.shaping)
        centres = rows[rng.choice(self.shaping, count, replace=False)]
        for first in rng.integers(self.shaping - size + 1, size=CLUSTER_STEPS):
            batch = rows[first : first + size]
            moved = directions.centres(batch, directions.nearest(batch, centres), count)
            centres = np.where(moved.any(axis=1, keepdims=True), moved, centres)
            stop_if_interrupted()
        found, size = np.full(len(rows), count, np.uint16), min(count * (most or len(rows)), len(rows))
        first = rng.integers(len(rows) - size + 1)
        found[self.order[first : first + size]] = directions.nearest(rows[first : first + size], centres)
        return found


def placed(corpus: Corpus, topics: int, rng: np.random.Generator) -> tuple[Points, Points]:
    """The documents and the words, by subspace iteration. No document may be empty."""
    table, used = _scaled_counts(corpus), min(topics + SPARE_AXES, MOST_AXES)
    axes, product = (aligned_zeros((len(corpus.vocabulary), padded(used)), float32) for _ in range(2))
    points, shift = aligned_zeros((len(corpus), padded(used)), float32), 0.0
    axes[:, -used:] = rng.random((len(axes), used), float32) - float32(0.5)
    for step in range(POWER_STEPS):
        stop_if_interrupted()
        np.multiply(axes, float32(-shift), out=product)
        _project(*table, axes, points, product)
        squares, turn = np.linalg.eigh((product.T @ product).astype(np.float64))
        floor = FAINT_AXIS * squares[-1]
        np.matmul(
            product, (turn * (squares > floor) / np.sqrt(squares.clip(floor))).astype(float32), out=axes
        )
        # Taking off part of the weakest eigenvalue that is kept makes those just below it fade sooner.
        shift = SHIFT * (np.sqrt(squares[-used].clip(0)) + shift) if step else 0.0
    _project(*table, axes, points, product[:0])
    documents, words = rng.permutation(len(corpus)), np.argsort(-corpus.word_counts, kind="stable")
    rng.shuffle(common := words[: COMMON * topics])
    return (
        Points(directions.unit_length(points[documents, -used:]), documents, len(documents)),
        Points(directions.unit_length(axes[words, -used:]), words, len(common)),
    )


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
