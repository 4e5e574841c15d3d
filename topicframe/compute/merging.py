"""Joining topics, which every start that fits spare ones must do."""

import numpy as np


class _Profiles:
    """Each topic's counts over words or over documents, with the overlap Σ √(n_i · n_j) of each two."""

    def __init__(self, counts: np.ndarray) -> None:
        self.roots = np.sqrt(np.maximum(counts, 0).T, order="C")
        self.overlap = (self.roots @ self.roots.T).astype(np.float64)

    def distances(self, topic: int) -> np.ndarray:
        """Squared Hellinger distances from this topic."""
        norms = np.sqrt(np.diag(self.overlap)) + 1e-15
        return np.maximum(1 - self.overlap[topic] / (norms[topic] * norms), 1e-6)

    def join(self, into: int, other: int) -> None:
        self.roots[into] = np.hypot(self.roots[into], self.roots[other])
        self.overlap[into] = self.overlap[:, into] = self.roots @ self.roots[into]

    def counts(self, kept: np.ndarray) -> np.ndarray:
        return np.square(self.roots[kept]).T


def merged(
    documents: np.ndarray, words: np.ndarray, topics: int, pinned: int = 0
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Join the cheapest two topics until this many are left. Returns N_dk, N_wk and where each topic went.

    To second order, the likelihood lost is their harmonic size times their distance over words times their
    distance over documents: little if they use the same words, or if they always occur together. The
    first `pinned` topics stay as they are.
    """
    by_document, by_word = _Profiles(documents), _Profiles(words)
    homes = np.arange(words.shape[1])
    kept = np.ones(len(homes), bool)

    def costs(topic: int) -> np.ndarray:
        sizes = np.diag(by_word.overlap) + 1e-9
        row = sizes * sizes[topic] / (sizes + sizes[topic])
        row *= by_word.distances(topic) * by_document.distances(topic)
        row[topic] = row[~kept] = row[: len(row) if topic < pinned else pinned] = np.inf
        return row

    cost = np.array([costs(topic) for topic in range(len(homes))])
    for _ in range(len(homes) - topics):
        into, other = divmod(int(cost.argmin()), len(homes))
        by_document.join(into, other)
        by_word.join(into, other)
        kept[other], homes[homes == other] = False, into
        cost[into] = cost[:, into] = costs(into)
        cost[other] = cost[:, other] = np.inf
    return by_document.counts(kept), by_word.counts(kept), np.unique(homes, return_inverse=True)[1]
