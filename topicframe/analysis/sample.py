"""Documents as a statistical sample: which count as one, and how much each counts."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from topicframe.corpus import Corpus


@dataclass(frozen=True)
class Sample:
    """Units in order of their cluster. A unit is a document, or those of its parts that are alike."""

    joining: sparse.csr_array  # units x documents, whose rows sum to 1
    first: np.ndarray  # for each unit, the place of one of its documents among those it was made of
    clusters: np.ndarray
    weights: np.ndarray  # whose mean is 1

    @classmethod
    def of(
        cls, corpus: Corpus, documents: np.ndarray, keys: list[np.ndarray], clusters: np.ndarray,
        weights: np.ndarray | None = None,
    ) -> "Sample":  # fmt: skip
        """Parts of one document are alike where all their `keys` are equal, and then weigh by their lengths.

        Each key has a value for each of `documents`. The clusters and weights are of the whole corpus.
        """
        clusters = clusters[documents]
        weights = np.ones(len(documents)) if weights is None else weights[documents]
        first, units = distinct_rows(clusters, corpus.wholes[documents], weights, *keys)
        lengths = corpus.lengths[documents]
        entries = lengths / np.bincount(units, lengths)[units], (units, documents)
        joining = sparse.csr_array(entries, shape=(len(first), len(corpus)))
        numbers = np.unique(clusters[first], return_inverse=True)[1]
        return cls(joining, first, numbers, weights[first] / weights[first].mean())


def distinct_rows(*columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The place of one of each distinct row, in sorted order, and each row's number among those."""
    if (columns[0][1:] > columns[0][:-1]).all():  # as when each document is its own cluster
        return np.arange(len(columns[0])), np.arange(len(columns[0]))
    order = np.lexsort(columns[::-1])
    new = np.ones(len(order), bool)
    new[1:] = np.any([np.diff(column[order]) != 0 for column in columns], axis=0)
    numbers = np.empty(len(order), np.int64)
    numbers[order] = np.cumsum(new) - 1
    return order[new], numbers


def joined(joining: sparse.csr_array, values: np.ndarray) -> np.ndarray:
    """`joining @ values`, which would otherwise copy all the values to the wider type."""
    return np.asarray(joining.astype(values.dtype, copy=False) @ values, np.float64)
