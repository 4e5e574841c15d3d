"""A corpus as the observed data of a PyMC model, with assignments summed out.

Each helper adds an ordinary `pm.Potential`, which any PyMC sampler can use. Our own methods recognise it and
run the same sum as a kernel, which needs no compiling and can take mini-batches.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from topicframe import Corpus, PluginError
from topicframe.jit import compiled
from topicframe.plugin import Tensor
from topicframe_pymc.backend import pm, pt


@dataclass(frozen=True, eq=False)
class Words:
    """The likelihood behind one potential."""

    counts: csr_array  # documents x words
    tensors: tuple[Tensor, Tensor]  # the topic shares, and topic_word
    grouped: bool

    def __call__(
        self, shares: np.ndarray, topic_word: np.ndarray, batch: int = 0, batches: int = 1
    ) -> tuple[float, np.ndarray, np.ndarray]:
        """The log-likelihood and its gradients: exact, or an unbiased estimate from one mini-batch."""
        counts, topics = self.counts, len(topic_word)
        documents, vocabulary = counts.shape
        rows = (documents, 1) if self.grouped else (documents,)
        if topic_word.shape != (topics, vocabulary) or shares.shape not in [(n, topics) for n in rows]:
            raise PluginError(
                f"The likelihood needs topic shares of shape ({documents}, K) and topic_word of shape"
                f" (K, {vocabulary}), not {shares.shape} and {topic_word.shape}."
            )
        shared = len(shares) != documents
        shares = np.ascontiguousarray(shares.repeat(documents, axis=0) if shared else shares, np.float64)
        words = np.ascontiguousarray((np.log(topic_word) if self.grouped else topic_word).T, np.float64)
        d_shares, d_words = np.zeros(shares.shape), np.zeros(words.shape)
        value = (_grouped if self.grouped else _mixed)(
            counts.indptr, counts.indices, counts.data, shares, words, d_shares, d_words, batch, batches
        )
        if batches > 1:
            d_shares *= batches
            d_words *= batches
        return (
            value * batches,
            d_shares.sum(axis=0, keepdims=True) if shared else d_shares,
            d_words.T / topic_word if self.grouped else d_words.T,
        )


def observe_words(corpus: Corpus, doc_topic: Tensor, topic_word: Tensor, name: str = "words") -> Tensor:
    """Each token draws a topic from its row of `doc_topic`, then a word: Σ_dw c_dw log Σ_k θ_dk φ_kw."""
    counts = corpus.to_matrix()
    cells = counts.tocoo()
    shares, topics = pt.as_tensor(doc_topic), pt.as_tensor(topic_word)
    probabilities = (shares[cells.row] * topics.T[cells.col]).sum(axis=1)
    return _observe(name, cells.data * pt.log(probabilities), Words(counts, (shares, topics), False))


def observe_groups(corpus: Corpus, weights: Tensor, topic_word: Tensor, name: str = "words") -> Tensor:
    """Each document draws one topic for all its tokens: Σ_d log Σ_k θ_dk Π_w φ_kw^c_dw.

    `weights` is one row for all documents, or a row for each.
    """
    counts = corpus.to_matrix()
    cells = counts.tocoo()
    shares, topics = pt.atleast_2d(pt.as_tensor(weights)), pt.as_tensor(topic_word)
    blank = pt.zeros((len(corpus), topics.shape[0]))
    by_topic = pt.inc_subtensor(blank[cells.row], cells.data[:, None] * pt.log(topics).T[cells.col])
    terms = pt.logsumexp(by_topic + pt.log(shares), axis=1)
    return _observe(name, terms, Words(counts, (shares, topics), True))


def _observe(name: str, terms: Tensor, words: Words) -> Tensor:
    potential = pm.Potential(name, terms.sum())
    potential.tag.words = words
    return potential


def word_likelihoods(model: pm.Model) -> list[Words]:
    return [term.tag.words for term in model.potentials if hasattr(term.tag, "words")]


def other_potentials(model: pm.Model) -> list[Tensor]:
    return [term for term in model.potentials if not hasattr(term.tag, "words")]


# Each kernel takes the documents x words CSR arrays, `shares` (documents x topics) and `words` (words x
# topics). It adds its gradients to `d_shares` and `d_words`, and returns its value for one mini-batch.
Array = np.ndarray


@compiled(fastmath={"reassoc", "contract"})
def _mixed(
    offsets: Array, columns: Array, counts: Array, shares: Array, words: Array,
    d_shares: Array, d_words: Array, batch: int, batches: int,
) -> float:  # fmt: skip
    """Σ_dw c_dw log Σ_k θ_dk φ_kw. A batch is a part of every document, so that every θ_d learns from it."""
    total = 0.0
    for d in range(len(offsets) - 1):
        for cell in range(offsets[d] + (batch + d) % batches, offsets[d + 1], batches):
            w, p = columns[cell], 0.0
            for k in range(shares.shape[1]):
                p += shares[d, k] * words[w, k]
            total += counts[cell] * np.log(p)
            slope = counts[cell] / p
            for k in range(shares.shape[1]):
                d_shares[d, k] += slope * words[w, k]
                d_words[w, k] += slope * shares[d, k]
    return total


@compiled
def _grouped(
    offsets: Array, columns: Array, counts: Array, shares: Array, words: Array,
    d_shares: Array, d_words: Array, batch: int, batches: int,
) -> float:  # fmt: skip
    """Σ_d log Σ_k θ_dk Π_w φ_kw^c_dw, with `words` holding log φ. A batch is some of the documents."""
    total, topics = 0.0, shares.shape[1]
    joint = np.empty(topics)
    for d in range(batch, len(offsets) - 1, batches):
        for k in range(topics):
            joint[k] = np.log(shares[d, k])
        for cell in range(offsets[d], offsets[d + 1]):
            for k in range(topics):
                joint[k] += counts[cell] * words[columns[cell], k]
        top, evidence = joint.max(), 0.0
        for k in range(topics):
            joint[k] = np.exp(joint[k] - top)
            evidence += joint[k]
        total += top + np.log(evidence)
        for k in range(topics):
            joint[k] /= evidence
            if joint[k] > 0:
                d_shares[d, k] += joint[k] / shares[d, k]
        for cell in range(offsets[d], offsets[d + 1]):
            for k in range(topics):
                d_words[columns[cell], k] += counts[cell] * joint[k]
    return total


@compiled(fastmath={"reassoc", "contract"})
def by_document(
    offsets: Array, columns: Array, counts: Array, shares: Array, words: Array, d_shares: Array
) -> Array:
    """`_mixed` for each document, with the words held fixed."""
    totals = np.zeros(len(shares))
    for d in range(len(shares)):
        for cell in range(offsets[d], offsets[d + 1]):
            w, p = columns[cell], 0.0
            for k in range(shares.shape[1]):
                p += shares[d, k] * words[w, k]
            totals[d] += counts[cell] * np.log(p)
            slope = counts[cell] / p
            for k in range(shares.shape[1]):
                d_shares[d, k] += slope * words[w, k]
    return totals
