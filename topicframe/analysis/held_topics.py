"""The training documents' topics, worked out afresh on one thread while the topics are held as they are.

A topic has learnt from a document's own words, and would claim them too surely. So each document is read
under the topics less its own part of their counts, as a collapsed sampler reads it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.special import digamma, softmax

from topicframe.compute import disk
from topicframe.compute.random_bits import random_bits, seeds, uniform
from topicframe.corpus import Corpus
from topicframe.jit import compiled
from topicframe.priors import RowPrior
from topicframe.simd import inlined
from topicframe.state import Dirichlet, Point, Table, average, dense

DRAWS, SPACING, WARMUP = 20, 3, 10  # the last two in sweeps
# The prior is learnt from a sample of the documents, in rounds that each draw twice.
LEARNING_TOKENS, LEARNING_DOCUMENTS, ROUNDS, FIXED_POINT_STEPS = 100_000, 300, 12, 20
LEAST_BETA = 0.01  # for a fit without smoothing, in which a word seen once would belong to no topic
ALPHA_RANGE = 1e-4, 1e2  # as a multiple of the start's


class HeldTopics:
    """`shares` is documents x topics, as the fit has them."""

    def __init__(self, corpus: Corpus, topics: Sequence[Table], shares: np.ndarray) -> None:
        self._corpus, self._shares, self._topics = corpus, np.asarray(shares), shares.shape[1]
        self._matrix = sparse.csr_array(corpus.to_matrix())
        self._by_word = np.ascontiguousarray(average(topics).T)
        claimed, overall = np.zeros(self._by_word.shape), np.zeros(self._topics)
        for _, rows, start in self._pieces(np.arange(len(corpus))):
            _claim(*rows, start, self._by_word, claimed, overall)
        self.overall = overall / overall.sum()  # the mean over documents of their tokens' shares
        counted = [table for table in topics if isinstance(table, Dirichlet)]
        counts = (
            dense(sum(table.counts.astype(float) for table in counted)).T / len(counted)
            if counted
            else claimed
        )
        smoothing = np.full(counts.shape, LEAST_BETA)
        if counted:
            given = np.atleast_2d(counted[-1].row_prior.block()).T
            smoothing = np.where(given > 0, given, smoothing)
        # Scaled by this, the documents' claims on a word add up to the topic's count of it.
        scale = np.divide(counts, claimed, out=np.zeros(counts.shape), where=claimed > 0)
        totals = (counts + smoothing).sum(axis=0)
        self._held = (
            self._by_word,
            np.ascontiguousarray(counts),
            scale,
            np.ascontiguousarray(smoothing),
            totals,
        )

    def groups(self, prior: RowPrior) -> Point:
        """Each document's probabilities, where all its tokens have one topic."""
        pieces = []
        for documents, rows, start in self._pieces(np.arange(len(self._corpus))):
            logs = np.log(_block(prior, documents) + 1e-300)
            _add_log_likelihoods(*rows, start, *self._held, logs)
            chances = softmax(logs, axis=1)
            pieces.append(sparse.csr_array(chances * (chances > 1e-9)))
        return Point(sparse.vstack(pieces, format="csr"))

    def assignments(self, start: RowPrior, rng: np.random.Generator) -> tuple[list[Table], RowPrior]:
        """Draws of each document's counts, and their prior: `start`, with each topic's scale learnt again."""
        lengths, prior = self._corpus.lengths, start
        wanted = max(LEARNING_DOCUMENTS, round(LEARNING_TOKENS / lengths.mean()))
        sampled = np.sort(rng.permutation(np.flatnonzero(lengths))[: min(wanted, disk.PIECE // self._topics)])
        for _ in range(ROUNDS):
            counts = sparse.vstack(self._draw(sampled, prior, 2, rng), format="coo")
            for _ in range(FIXED_POINT_STEPS):
                base = prior.base * _fixed_point(counts, np.tile(_block(prior, sampled), (2, 1)))
                prior = replace(prior, base=base.clip(*np.outer(ALPHA_RANGE, start.base)))
        return [
            Dirichlet(counts, prior) for counts in self._draw(np.arange(len(lengths)), prior, DRAWS, rng)
        ], prior

    def _draw(
        self, documents: np.ndarray, prior: RowPrior, draws: int, rng: np.random.Generator
    ) -> list[sparse.csr_array]:
        pieces = []
        for run, rows, start in self._pieces(documents, draws):
            counts = np.zeros((draws, len(run), self._topics), np.int32)
            _sample(*rows, start, *self._held, _block(prior, run), seeds(rng, 1)[0], counts)
            pieces.append(list(map(sparse.csr_array, counts)))
        return [sparse.vstack(parts, format="csr") for parts in zip(*pieces, strict=True)]

    def _pieces(
        self, documents: np.ndarray, depth: int = 1
    ) -> Iterator[tuple[np.ndarray, tuple[np.ndarray, ...], np.ndarray]]:
        """Runs of the documents, with their words and counts as the kernels take them, and their shares."""
        for run in disk.pieces(len(documents), depth * self._topics):
            rows = self._matrix[documents[run]]
            parts = tuple(part.astype(np.int64) for part in (rows.indptr, rows.indices, rows.data))
            yield documents[run], parts, np.ascontiguousarray(self._shares[documents[run]], float)


def _block(prior: RowPrior, documents: np.ndarray) -> np.ndarray:
    return np.broadcast_to(prior.block(documents), (len(documents), len(prior.base))).astype(float, order="C")


def _fixed_point(counts: sparse.coo_array, alpha: np.ndarray) -> np.ndarray:
    """The factor on each topic's prior in one step of Minka's (2000) iteration."""
    cells, totals = alpha[counts.row, counts.col], alpha.sum(axis=1)
    seen = np.bincount(counts.col, cells * (digamma(cells + counts.data) - digamma(cells)), alpha.shape[1])
    return seen / ((digamma(totals + counts.sum(axis=1)) - digamma(totals)) @ alpha + 1e-300)


@inlined
def _responsibilities(shares: np.ndarray, probabilities: np.ndarray, result: np.ndarray) -> None:
    total = 1e-300
    for topic in range(len(shares)):
        result[topic] = shares[topic] * probabilities[topic]
        total += result[topic]
    for topic in range(len(shares)):
        result[topic] /= total


@compiled
def _claim(
    offsets: np.ndarray, words: np.ndarray, repeats: np.ndarray, shares: np.ndarray, by_word: np.ndarray,
    claimed: np.ndarray, overall: np.ndarray,
) -> None:  # fmt: skip
    """Add up each word's expected tokens in each topic, and each document's shares of its own."""
    parts = np.empty(len(overall))
    for document in range(len(shares)):
        length = repeats[offsets[document] : offsets[document + 1]].sum()
        for cell in range(offsets[document], offsets[document + 1]):
            _responsibilities(shares[document], by_word[words[cell]], parts)
            for topic in range(len(parts)):
                claimed[words[cell], topic] += repeats[cell] * parts[topic]
                overall[topic] += repeats[cell] * parts[topic] / length


@compiled
def _left_out(
    words: np.ndarray, repeats: np.ndarray, shares: np.ndarray, by_word: np.ndarray, counts: np.ndarray,
    scale: np.ndarray, smoothing: np.ndarray, totals: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:  # fmt: skip
    """One document's words x topics, and the topics' totals, as pseudo-counts without its own tokens."""
    left, sizes = np.empty((len(words), len(totals))), totals.copy()
    for place, word in enumerate(words):
        _responsibilities(shares, by_word[word], left[place])
        for topic in range(len(totals)):
            claim = min(repeats[place] * left[place, topic] * scale[word, topic], counts[word, topic])
            left[place, topic] = counts[word, topic] - claim + smoothing[word, topic]
            sizes[topic] -= claim
    return left, sizes


@compiled
def _add_log_likelihoods(
    offsets: np.ndarray, words: np.ndarray, repeats: np.ndarray, shares: np.ndarray, by_word: np.ndarray,
    counts: np.ndarray, scale: np.ndarray, smoothing: np.ndarray, totals: np.ndarray, logs: np.ndarray,
) -> None:  # fmt: skip
    """Of each whole document in each topic, where each token joins the counts before the next is read."""
    for document in range(len(shares)):
        cells = slice(offsets[document], offsets[document + 1])
        left, sizes = _left_out(
            words[cells], repeats[cells], shares[document], by_word, counts, scale, smoothing, totals
        )
        read = 0
        for place, times in enumerate(repeats[cells]):
            for earlier in range(times):
                for topic in range(len(totals)):
                    logs[document, topic] += np.log((left[place, topic] + earlier) / (sizes[topic] + read))
                read += 1


@compiled
def _sample(
    offsets: np.ndarray, words: np.ndarray, repeats: np.ndarray, shares: np.ndarray, by_word: np.ndarray,
    counts: np.ndarray, scale: np.ndarray, smoothing: np.ndarray, totals: np.ndarray, alpha: np.ndarray,
    seed: np.uint64, draws: np.ndarray,
) -> None:  # fmt: skip
    """Gibbs sampling of each document alone: p(z = k | rest) ∝ (n_k + α_k) φ_kw. It starts from `shares`."""
    topics, position = len(totals), 0
    running, tally = np.empty(topics), np.empty(topics, np.int32)
    for document in range(len(shares)):
        cells = slice(offsets[document], offsets[document + 1])
        left, sizes = _left_out(
            words[cells], repeats[cells], shares[document], by_word, counts, scale, smoothing, totals
        )
        for place in range(len(left)):
            for topic in range(topics):
                left[place, topic] /= sizes[topic]
        assigned = np.empty(repeats[cells].sum(), np.int32)
        tally[:] = 0
        for sweep in range(WARMUP + SPACING * len(draws)):
            token = 0
            for place, times in enumerate(repeats[cells]):
                for _ in range(times):
                    if sweep:
                        tally[assigned[token]] -= 1
                    total = 0.0
                    for topic in range(topics):
                        weight = tally[topic] + alpha[document, topic] if sweep else shares[document, topic]
                        total += weight * left[place, topic]
                        running[topic] = total
                    position += 1
                    target, chosen = uniform(random_bits(seed, position)) * total, 0
                    while running[chosen] <= target and chosen < topics - 1:
                        chosen += 1
                    assigned[token] = chosen
                    tally[chosen] += 1
                    token += 1
            if sweep >= WARMUP:
                for topic in range(topics):  # of the sweeps of one draw, the last stays
                    draws[(sweep - WARMUP) // SPACING, document, topic] = tally[topic]


@compiled
def shares_of_tokens(
    words: np.ndarray, offsets: np.ndarray, doc_topic: np.ndarray, word_topic: np.ndarray
) -> np.ndarray:
    """(θ_dk + Σ_i p(z_i = k | w_i)) / (1 + N_d), where p(z = k | w) ∝ θ_dk φ_kw.

    Counting θ as one more token gives an empty document its row.
    """
    shares = doc_topic.copy()
    for document in range(len(shares)):
        theta, row = doc_topic[document], shares[document]
        for word in words[offsets[document] : offsets[document + 1]]:
            phi = word_topic[word]
            total = 1e-300
            for topic in range(len(row)):
                total += theta[topic] * phi[topic]
            scale = 1 / total
            for topic in range(len(row)):
                row[topic] += theta[topic] * phi[topic] * scale
        size = row.sum()
        for topic in range(len(row)):
            row[topic] /= size
    return shares
