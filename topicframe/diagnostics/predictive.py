"""What one draw of the parameters says about the tokens: their log-likelihood, and new ones like them."""

from collections.abc import Mapping

import numpy as np

from topicframe.compute import disk
from topicframe.corpus import Corpus


def token_log_likelihood(corpus: Corpus, doc_topic: np.ndarray, topic_word: np.ndarray) -> np.ndarray:
    """log Σ_k θ_dk φ_kw for each token."""
    documents, by_word = corpus.token_documents, np.ascontiguousarray(topic_word.T)
    probabilities = np.empty(len(documents))
    for part in disk.pieces(len(documents), 4 * len(topic_word)):
        probabilities[part] = np.einsum("nk,nk->n", doc_topic[documents[part]], by_word[corpus.words[part]])
    return _log(probabilities)


def document_log_likelihood(corpus: Corpus, parameters: Mapping[str, np.ndarray]) -> np.ndarray:
    """log Σ_k θ_k Π_w φ_kw^c_dw for each document, where all its tokens share one topic."""
    joint = corpus.to_matrix() @ _log(parameters["topic_word"]).T + _log(parameters["weights"])
    return np.logaddexp.reduce(joint, axis=1)


def replicate(
    corpus: Corpus, doc_topic: np.ndarray, topic_word: np.ndarray, one_topic: bool, rng: np.random.Generator
) -> np.ndarray:
    """A new word for each token."""
    documents = corpus.token_documents
    if one_topic:
        return _choose(topic_word, _choose(doc_topic, np.arange(len(corpus)), rng)[documents], rng)
    return _choose(topic_word, _choose(doc_topic, documents, rng), rng)


def _choose(table: np.ndarray, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A column for each of `rows`. Row r's running sums are moved to (r, r + 1], so one search serves all."""
    edges = table.cumsum(axis=1)
    edges = edges / edges[:, -1:] + np.arange(len(table))[:, None]
    points = np.minimum(rows + rng.random(len(rows)), np.nextafter(rows + 1.0, 0))
    return np.searchsorted(edges.ravel(), points, side="right") - rows * table.shape[1]


def _log(probabilities: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(probabilities, np.finfo(np.float64).tiny))
