"""Whether words occur together more than chance would have them, without which a corpus has no topics."""

import numpy as np

from topicframe.corpus import Corpus

DOCUMENTS, WORDS = 4000, 300  # that the test looks at
CLEAR, CERTAIN = 3.5, 30  # standard errors, by the pairs' own spread and by Chebyshev's bound


def words_go_together(corpus: Corpus) -> bool:
    """Whether the pairs of common words that are in excess in half of the documents are so in the rest."""
    chosen = np.random.default_rng(0).permutation(np.flatnonzero(corpus.lengths > 1))[:DOCUMENTS]
    if len(chosen) < 2:
        return False
    words = np.argsort(-corpus.word_counts, kind="stable")[:WORDS]
    first, second = (_excess(corpus.take(np.sort(half)), words) for half in np.array_split(chosen, 2))
    products = (first * second)[np.triu_indices(len(words), 1)]
    # A few pairs cannot reach the first limit, however strong they are.
    return bool(products.sum() > min(CLEAR * np.linalg.norm(products), CERTAIN * np.sqrt(len(products))))


def _excess(corpus: Corpus, words: np.ndarray) -> np.ndarray:
    """Words x words, each with mean 0 and variance about 1 if tokens fall into documents at random."""
    counts, lengths = corpus.to_matrix()[:, words].toarray(), corpus.lengths[:, None]
    usual = counts.sum(axis=0) / lengths.sum()
    residuals = (counts - lengths * usual) / np.sqrt(np.maximum(lengths * usual, 1e-30))
    # A document's length is fixed, so any two words are slightly at odds.
    return (residuals.T @ residuals + len(corpus) * np.sqrt(np.outer(usual, usual))) / np.sqrt(len(corpus))
