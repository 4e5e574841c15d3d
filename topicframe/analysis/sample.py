"""Documents as a statistical sample: which count as one, and which are not independent of each other."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from topicframe.analysis.naming import column_name
from topicframe.compute import ragged
from topicframe.corpus import Corpus
from topicframe.corpus.covariates import Covariate
from topicframe.errors import InputError


@dataclass(frozen=True)
class Sample:
    """Units in order of their cluster. A unit is a document, or those of its parts that are alike."""

    joining: Any  # sparse units x documents, whose rows sum to 1
    first: np.ndarray  # for each unit, the place of one of its documents among those it was made of
    clusters: np.ndarray

    @classmethod
    def of(cls, corpus: Corpus, documents: np.ndarray, keys: np.ndarray, clusters: np.ndarray) -> "Sample":
        """Parts of one document are alike where their `keys` are equal, and then weigh by their lengths."""
        own = clusters[documents]
        first, units = distinct_rows(own, corpus.wholes[documents], keys)
        lengths = corpus.lengths[documents]
        entries = lengths / np.bincount(units, lengths)[units], (units, documents)
        joining = sparse.csr_array(entries, shape=(len(first), len(corpus)))
        return cls(joining, first, np.unique(own[first], return_inverse=True)[1])


def clusters_of(corpus: Corpus, column: str | None) -> np.ndarray:
    """Each document's cluster: by default its whole, which is also never divided between two.

    With "authors" for the column, documents are in one cluster if a chain of shared authors joins them.
    """
    if column is None:
        return corpus.wholes
    try:
        name = column_name(corpus, column)
    except InputError as error:
        if not corpus.author_names:
            raise
        if str(column).strip().casefold() not in ("author", "authors"):
            raise InputError(f'{error} For the documents\' authors, give "authors".') from None
        documents, codes = ragged.row_of_each(np.asarray(corpus.author_offsets)), corpus.author_ids
    else:
        documents, cells = np.flatnonzero(corpus.lengths), corpus.metadata[name]
        found = Covariate.of(name, [cells[document] for document in documents.tolist()])
        codes = found.positions(found.levels())
    ends = corpus.wholes[documents], corpus.whole_count + codes.astype(np.int64)
    links = sparse.coo_array((np.ones(len(codes)), ends), shape=(ends[1].max(initial=len(corpus)) + 1,) * 2)
    return connected_components(links, directed=False)[1][corpus.wholes]


def distinct_rows(*columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The place of one of each distinct row, in sorted order, and each row's number among those."""
    order = np.lexsort(columns[::-1])
    new = np.ones(len(order), bool)
    new[1:] = np.any([np.diff(column[order]) != 0 for column in columns], axis=0)
    numbers = np.empty(len(order), np.int64)
    numbers[order] = np.cumsum(new) - 1
    return order[new], numbers


def joined(joining: Any, values: np.ndarray) -> np.ndarray:
    """`joining @ values`, which would otherwise copy all the values to the wider type."""
    return np.asarray(joining.astype(values.dtype, copy=False) @ values, np.float64)
