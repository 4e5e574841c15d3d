"""Documents as directions, and each one's nearest others."""

import numpy as np
from scipy import sparse

from topicframe.corpus import Corpus
from topicframe.state import Array, dense

CELLS = 1 << 22  # similarities that are held at a time


def sampled(rows: np.ndarray, most: int) -> np.ndarray:
    """Up to so many of these rows, in order, and the same ones every time."""
    return rows if len(rows) <= most else np.sort(np.random.default_rng(0).permutation(rows)[:most])


def unit_rows(table: Array) -> Array:
    """Dense or sparse rows at length 1, so that their products are cosines. A row of zeros stays."""
    lengths = np.sqrt((table * table.astype(np.float64)).sum(axis=1))
    scaled = table * (1 / np.where(lengths > 0, lengths, 1))[:, None]
    return (sparse.csr_array(scaled) if sparse.issparse(scaled) else scaled).astype(np.float32)


def directions(corpus: Corpus, rows: np.ndarray) -> Array:
    """These documents' vectors about their mean or, where there are none, their tf-idf weights."""
    if corpus.vectors is not None:
        vectors = corpus.vectors[rows].astype(np.float64)
        return unit_rows(vectors - vectors.mean(axis=0))
    counts = corpus.take(rows).to_matrix().astype(np.float64)
    holders = np.bincount(counts.indices, minlength=counts.shape[1])
    counts.data = np.sqrt(counts.data) * np.log1p(len(rows) / holders[counts.indices])
    return unit_rows(counts)


def nearest(count: int, *tables: Array) -> np.ndarray:
    """For each row, the `count` others that are most like it, in no order. The tables' cosines are added."""
    size = tables[0].shape[0]
    count, found = min(count, size - 1), []
    for rows in np.array_split(np.arange(size), size * size // CELLS + 1):
        products = (table[rows] @ table.T for table in tables)
        likeness = np.sum([dense(part) for part in products], axis=0)
        likeness[np.arange(len(rows)), rows] = -np.inf
        found.append(np.argpartition(-likeness, count, axis=1)[:, :count].copy())
    return np.vstack(found)
