"""Whether words occur together more than chance would have them, without which a corpus has no topics."""

import numpy as np

from topicframe.compute import ragged
from topicframe.corpus import Corpus

DOCUMENTS, WORDS = (
    4000,
    300,
)  # the most that the test looks at, so that its time does not grow with the corpus
# Standard errors. A normal sum passes the first about once in 4,000 times, and by Chebyshev's inequality any
# sum passes the second at most once in 900.
CLEAR, CERTAIN = 3.5, 30


def words_go_together(corpus: Corpus) -> bool:
    """Whether the pairs of common words that are in excess in half of the documents are so in the rest."""
    chosen = np.random.default_rng(0).permutation(np.flatnonzero(corpus.lengths > 1))[:DOCUMENTS]
    if len(chosen) < 2:
        return False
    words = np.argsort(-corpus.word_counts, kind="stable")[:WORDS]
    first, second = (_excess(corpus, np.sort(half), words) for half in np.array_split(chosen, 2))
    products = (first * second)[np.triu_indices(len(words), 1)]
    # A few pairs cannot reach the first limit, however strong they are.
    return bool(products.sum() > min(CLEAR * np.linalg.norm(products), CERTAIN * np.sqrt(len(products))))


def _excess(corpus: Corpus, documents: np.ndarray, words: np.ndarray) -> np.ndarray:
    """Words x words, each with mean 0 and variance about 1 if tokens fall into documents at random.

    These are the cross-products of Pearson's residuals, (count - length * p) / sqrt(length * p).
    """
    tokens, offsets = ragged.take(corpus.words, corpus.offsets, documents)
    ranks = np.full(len(corpus.vocabulary), -1)
    ranks[words] = np.arange(len(words))
    places = ranks[tokens]
    rows, places = ragged.row_of_each(offsets)[places >= 0], places[places >= 0]
    scaled = np.zeros((len(documents), len(words)), np.float32)  # each count over the root of its length
    np.add.at(
        scaled.reshape(-1), rows * len(words) + places, np.diff(offsets).astype(np.float32)[rows] ** -0.5
    )
    roots = np.sqrt(np.bincount(places, minlength=len(words)) / len(tokens))
    usual = np.outer(roots, roots)
    products = scaled.T @ scaled / np.where(usual > 0, usual, 1) - len(tokens) * usual
    # A document's length is fixed, so any two words are slightly at odds.
    return (products + len(documents) * usual) / np.sqrt(len(documents))
