"""How far a fit's topics are blends of each other.

A prior under which topics are unrelated, given two that go together, finds two blends of them whose shares
look unrelated. Blends explain the words just as well. But they show: topic j then holds about the same part
ε_jk of each of topic k's leading words.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

LEADING_WORDS = 200  # `python -m tests.benchmarks.constants unmixing` varies it
LEAST_PART = 1e-4  # under which an ε is too small to matter


def blended_parts(words: sparse.csr_array, quantiles: Sequence[float]) -> np.ndarray:
    """Readings of ε from topics x words counts: these quantiles of n_jw / n_kw, over topic k's tokens.

    In a blend they are close together. Where topics only share words, the lower ones are far smaller.
    """
    parts, by_word = np.zeros((len(quantiles), words.shape[0], words.shape[0])), words.tocsc()
    for k in np.flatnonzero(words.sum(axis=1)):
        cells = slice(*words.indptr[k : k + 2])
        counts = words.data[cells].astype(np.float64)
        leading = np.argsort(-counts, kind="stable")[: min(LEADING_WORDS, np.count_nonzero(counts))]
        ratios = by_word[:, words.indices[cells][leading]].toarray() / counts[leading]
        ratios[k], weights = 0, counts[leading] / counts[leading].sum()
        # Most topics lack most of k's words, and need no sorting.
        holders = np.flatnonzero((ratios > LEAST_PART) @ weights >= 1 - max(quantiles))
        order = np.argsort(ratios[holders], axis=1, kind="stable")
        for reading, quantile in zip(parts, quantiles, strict=True):
            places = (weights[order].cumsum(axis=1) < quantile).sum(axis=1)
            reading[holders, k] = ratios[holders, order[np.arange(len(holders)), places]]
    return parts
