"""Whole documents in place of their parts, which are not independent and must not count as several."""

import numpy as np
from scipy import sparse

from topicframe.corpus import Corpus


def rejoined(
    corpus: Corpus, members: sparse.csr_array, shares: np.ndarray
) -> tuple[sparse.csr_array, np.ndarray]:
    """From sets x rows and the rows' shares, sets x whole documents and theirs. Parts weigh by length."""
    if corpus.whole_count == len(corpus):
        return members, shares
    sets, parts = members.nonzero()
    keys, wholes = np.unique(sets.astype(np.int64) * len(corpus) + corpus.wholes[parts], return_inverse=True)
    weights = corpus.lengths[parts] / np.bincount(wholes, corpus.lengths[parts])[wholes]
    joining = sparse.csr_array((weights, (wholes, parts)), shape=(len(keys), len(corpus)))
    entries = np.ones(len(keys)), (keys // len(corpus), np.arange(len(keys)))
    return sparse.csr_array(entries, shape=(members.shape[0], len(keys))), joining @ shares


def documents_in_groups(corpus: Corpus, groups: np.ndarray, count: int) -> np.ndarray:
    """The number of whole documents that have tokens in each of `count` groups, given each row's group."""
    filled = corpus.lengths > 0
    return np.bincount(np.unique(corpus.wholes[filled] * count + groups[filled]) % count, minlength=count)
