"""A corpus as the observed data of a PyMC model, with assignments summed out.

Each helper adds an ordinary `pm.Potential`, which any PyMC sampler can use. Our own methods recognise it and
run the same sum as a kernel, which needs no compiling and can take mini-batches.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from topicframe import Corpus, PluginError
from topicframe_pymc import gradients
from topicframe_pymc.backend import pm, pt


@dataclass(frozen=True, eq=False)
class Words:
    """The likelihood behind one potential."""

    counts: Any  # documents x words, CSR
    tensors: tuple[Any, Any]  # the topic shares, and topic_word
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
        value = (gradients.grouped if self.grouped else gradients.mixed)(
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


def observe_words(corpus: Corpus, doc_topic: Any, topic_word: Any, name: str = "words") -> Any:
    """Each token draws a topic from its row of `doc_topic`, then a word: Σ_dw c_dw log Σ_k θ_dk φ_kw."""
    counts = corpus.to_matrix()
    cells = counts.tocoo()
    shares, topics = pt.as_tensor(doc_topic), pt.as_tensor(topic_word)
    probabilities = (shares[cells.row] * topics.T[cells.col]).sum(axis=1)
    return _observe(name, cells.data * pt.log(probabilities), Words(counts, (shares, topics), False))


def observe_groups(corpus: Corpus, weights: Any, topic_word: Any, name: str = "words") -> Any:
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


def _observe(name: str, terms: Any, words: Words) -> Any:
    potential = pm.Potential(name, terms.sum())
    potential.tag.words = words
    return potential
