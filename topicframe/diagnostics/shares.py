"""Each topic's share of the tokens: its interval, and how far the run is still moving it."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from topicframe.matching import MatchedChain
from topicframe.results.fit import Fit

Z = 1.96
MOST_DOCUMENTS = 20_000  # that the spread between documents is measured on
LEAST_DRAWS = 8


class ShareMargins(NamedTuple):
    margin: np.ndarray  # half of the 95% interval, over draws and over documents
    drift: np.ndarray | None  # from the first half of the draws to the second; None if they are too few


def share_margins(fit: Fit, best: MatchedChain) -> ShareMargins:
    draws = best.shares(fit)
    margin = Z * np.sqrt(draws.var(axis=0) + _variance_over_documents(fit))
    if len(draws) < LEAST_DRAWS:
        return ShareMargins(margin, None)
    early, late = np.array_split(draws, 2)
    return ShareMargins(margin, late.mean(axis=0) - early.mean(axis=0))


def _variance_over_documents(fit: Fit) -> np.ndarray:
    """Of a share, were as many whole documents drawn again from the same source."""
    corpus, step = fit.corpus, -(-fit.corpus.whole_count // MOST_DOCUMENTS)
    rows = np.flatnonzero(corpus.wholes % step == 0)
    cells = corpus.lengths[rows].astype(np.float64), (corpus.wholes[rows] // step, np.arange(len(rows)))
    tokens = sparse.csr_array(cells) @ np.asarray(fit.doc_topic[rows])
    sizes, total = tokens.sum(axis=1, keepdims=True), tokens.sum() + 1e-30
    return np.square(tokens - sizes * tokens.sum(axis=0) / total).sum(axis=0) / total**2 / step
