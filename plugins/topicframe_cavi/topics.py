"""The global side of every model: expected counts of words by topic, and the weights that they give."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from topicframe.jit import compiled
from topicframe.plugin import Workers
from topicframe.simd import aligned_zeros, padded
from topicframe_cavi.dirichlet import Evidence, cells, normalised
from topicframe_cavi.special import FLOOR, ONE, TINY, digamma, f32, floored_exp, largest

ABSENT = f32(1e30)  # taken from a log weight, it rules a topic out
PIECE = 2048  # words in a thread's share of the bound: fixed, so that sums do not depend on the threads
LEAST_SCALE = 1e-6  # below it the scale is folded into the counts, lest they outgrow float32


@dataclass(eq=False)
class Topics:
    """λ = beta + scale · counts, words x topics. The scale lets a step touch only its own words."""

    counts: np.ndarray
    sizes: np.ndarray  # column sums of the counts
    scale: float = 1.0
    beneath: "Topics | None" = None  # more counts, which no step shrinks

    @classmethod
    def of(cls, counts: np.ndarray) -> "Topics":
        counts = np.ascontiguousarray(counts, f32)
        return cls(counts, counts.sum(axis=0, dtype=np.float64))

    def copy(self) -> "Topics":
        return Topics(self.counts.copy(), self.sizes.copy(), self.scale)

    def above(self, beneath: "Topics") -> "Topics":
        """The same λ, with these counts set aside."""
        return Topics(np.maximum(self.counts - beneath.counts, 0), self.sizes - beneath.sizes, 1.0, beneath)

    def add(self, words: np.ndarray, counts: np.ndarray, times: float = 1.0) -> None:
        """Add a multiple of one row of counts to each of these words."""
        self.sizes += _add_rows(self.counts, words, counts, f32(times / self.scale))

    def shrink(self, factor: float) -> None:
        self.scale *= factor
        if self.scale < LEAST_SCALE:
            self.counts *= f32(self.scale)
            self.counts[self.counts < TINY] = 0
            self.sizes *= self.scale
            self.scale = 1.0

    def weights(self, words: np.ndarray, beta: np.ndarray, means: bool, logs: bool = False) -> np.ndarray:
        """exp E log φ, or with `means` E φ, or their `logs`. Each row is scaled to a maximum of 1."""
        totals = self.scale * self.sizes + beta.sum()
        weights = aligned_zeros((len(words), padded(len(totals))), f32)
        if self.beneath is not None:
            totals += self.beneath.sizes
            weights[:, : len(totals)] = self.beneath.counts[words]
        totals = np.maximum(totals, FLOOR)
        per_topic = np.full(weights.shape[1], 0 if means else ABSENT, f32)
        per_topic[: len(totals)] = 1 / totals if means else special.digamma(totals)
        _weights(self.counts, f32(self.scale), beta, words, per_topic, means, logs, weights)
        return np.log(weights, out=weights) if means and logs else weights

    def evidence(self, beta: np.ndarray, workers: Workers) -> Evidence:
        """The topics' part of the bound. Unsmoothed, that is Σ n · log φ at φ = n / Σ n."""
        pieces = [slice(start, start + PIECE) for start in range(0, len(beta), PIECE)]
        if beta.any():
            parts = workers.map(lambda words: cells(self.counts[words], beta[words], True), pieces)
            sizes, log_ratios, logs = zip(*parts, strict=True)
            return normalised(np.sum(sizes, axis=0), sum(log_ratios), np.concatenate(logs), beta)
        entropies = workers.map(lambda words: special.entr(self.counts[words], dtype=float).sum(), pieces)
        totals = self.counts.sum(axis=0, dtype=np.float64)
        return Evidence(special.entr(totals).sum() - sum(entropies), beta, 0)


def fixed_weights(topic_word: np.ndarray, words: np.ndarray) -> np.ndarray:
    """The weights of these words under known topics."""
    known = Topics(np.ascontiguousarray(topic_word.T[words], f32), np.ones(len(topic_word)))
    return known.weights(np.arange(len(words), dtype=np.uint32), np.zeros(len(words)), means=True)


@compiled(fastmath=True)
def _weights(
    counts: np.ndarray,
    scale: np.float32,
    beta: np.ndarray,
    words: np.ndarray,
    per_topic: np.ndarray,
    means: bool,
    logs: bool,
    weights: np.ndarray,
) -> None:
    width = weights.shape[1]
    for row, word in enumerate(words):
        for k in range(counts.shape[1]):
            weights[row, k] += scale * counts[word, k]
    for row, word in enumerate(words):
        prior = f32(beta[word])
        if means:
            for k in range(width):
                weights[row, k] = (weights[row, k] + prior) * per_topic[k]
        else:
            for k in range(width):
                weights[row, k] = digamma(weights[row, k] + prior) - per_topic[k]
    for row in range(len(words)):
        top = largest(weights, row)
        if means:
            inverse = ONE / max(top, TINY)
            for k in range(width):
                weights[row, k] = max(weights[row, k] * inverse, FLOOR)
        elif logs:
            for k in range(width):
                weights[row, k] -= top
        else:
            for k in range(width):
                weights[row, k] = floored_exp(weights[row, k] - top)


@compiled
def _add_rows(table: np.ndarray, rows: np.ndarray, values: np.ndarray, times: np.float32) -> np.ndarray:
    sums = np.zeros(table.shape[1])
    for position, row in enumerate(rows):
        for k in range(table.shape[1]):
            table[row, k] += times * values[position, k]
            sums[k] += times * values[position, k]
    return sums
