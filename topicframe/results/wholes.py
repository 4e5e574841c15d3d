"""The rows of a corpus as whole documents, where long ones were split into parts."""

import numpy as np
from scipy import sparse

from topicframe.corpus import Corpus
from topicframe.corpus.corpus import SOURCE, is_blank


def by_whole(corpus: Corpus, weights: np.ndarray | None = None) -> sparse.csr_array:
    """Whole documents x rows, which adds up each one's parts with these weights."""
    cells = np.ones(len(corpus)) if weights is None else weights.astype(np.float64)
    return sparse.csr_array(
        (cells, (corpus.wholes, np.arange(len(corpus)))), (corpus.whole_count, len(corpus))
    )


def whole_means(corpus: Corpus, values: np.ndarray) -> np.ndarray:
    """For each whole document, the mean of its parts' values. Parts weigh by their known tokens."""
    if corpus.whole_count == len(corpus):
        return values
    weights = by_whole(corpus, corpus.lengths + 1e-6)  # so that a document with no token has a mean too
    return sparse.csr_array(weights / weights.sum(axis=1)[:, None]) @ values


def whole_ids(corpus: Corpus) -> list[object]:
    """The id of the document that each was cut from, or else its own."""
    ids = corpus.ids
    sources = corpus.metadata.get(SOURCE, ids)
    return [ids[row] if is_blank(sources[row]) else sources[row] for row in corpus.first_parts.tolist()]
