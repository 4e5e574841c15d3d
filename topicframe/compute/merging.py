"""Joining topics, which every start that fits spare ones or pools several searches must do."""

from typing import Any

import numpy as np

# A pool is merged down when it would hold more topics than this, or more counts.
MOST_POOLED, POOLED_CELLS = 1024, 1 << 25


class _Profiles:
    """The overlap Σ √(n_i · n_j) of each two topics' counts, over words or over documents."""

    def __init__(self, counts: Any) -> None:
        is_dense = isinstance(counts, np.ndarray)
        roots = np.sqrt(np.maximum(counts, 0)) if is_dense else counts.sqrt()
        self.overlap = (roots.T @ roots if is_dense else (roots.T @ roots).toarray()).astype(np.float64)

    def distances(self, topics: np.ndarray) -> np.ndarray:
        """Squared Hellinger distances from each of these topics."""
        norms = np.sqrt(np.diag(self.overlap)) + 1e-15
        return np.maximum(1 - self.overlap[topics] / (norms[topics, None] * norms), 1e-6)

    def join(self, into: int, other: int) -> None:
        """The roots are added and rescaled: exact for topics that are alike, and for those that are apart."""
        overlap = self.overlap
        size = overlap[into, into] + overlap[other, other]
        row = (overlap[into] + overlap[other]) * np.sqrt(size / (size + 2 * overlap[into, other] + 1e-30))
        row[into] = size
        overlap[into] = overlap[:, into] = row


def merged(
    documents: np.ndarray, words: np.ndarray, topics: int, pinned: int = 0
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """N_dk and N_wk with only this many topics left, and where each topic went."""
    homes = merge_homes(documents, words, topics, pinned)
    joining = np.eye(homes.max() + 1, dtype=words.dtype)[homes]
    return np.maximum(documents, 0) @ joining, np.maximum(words, 0) @ joining, homes


def merge_homes(documents: Any, words: Any, topics: int, pinned: int = 0) -> np.ndarray:
    """Where each topic goes if the cheapest two are joined until this many are left. Tables may be sparse.

    To second order, the likelihood lost is their harmonic size times their distance over words times their
    distance over documents: little if they use the same words, or if they always occur together. The
    first `pinned` topics stay as they are.
    """
    by_document, by_word = _Profiles(documents), _Profiles(words)
    homes = np.arange(words.shape[1])
    kept, numbers = np.ones(len(homes), bool), homes.copy()

    def costs(topics: np.ndarray) -> np.ndarray:
        sizes, own = np.diag(by_word.overlap) + 1e-9, topics[:, None]
        rows = sizes * sizes[own] / (sizes + sizes[own])
        rows *= by_word.distances(topics) * by_document.distances(topics)
        rows[(own == numbers) | (np.minimum(own, numbers) < pinned) | ~kept] = np.inf
        return rows

    cost = np.empty((len(homes), len(homes)))
    for rows in np.array_split(numbers, len(homes) // 256 + 1):
        cost[rows] = costs(rows)
    nearest = cost.argmin(axis=1)
    for _ in range(len(homes) - topics):
        cheapest = int(cost[numbers, nearest].argmin())
        into, other = sorted((cheapest, int(nearest[cheapest])))
        by_document.join(into, other)
        by_word.join(into, other)
        kept[other], homes[homes == other] = False, into
        cost[into] = cost[:, into] = costs(numbers[into : into + 1])[0]
        cost[other] = cost[:, other] = np.inf
        stale = kept & ((nearest == into) | (nearest == other) | (numbers == into))
        nearest[stale] = cost[stale].argmin(axis=1)
    return np.unique(homes, return_inverse=True)[1]


class Pool:
    """The topics of several searches, each counting as one part in `searches`.

    A topic that all found keeps its whole size. One that few found is small, and so is merged away first.
    """

    def __init__(self, searches: int, topics: int, pinned: int) -> None:
        self.part, self.topics, self.pinned = np.float32(1 / searches), topics, pinned
        self.found: list[list[np.ndarray]] = []

    def add(self, documents: np.ndarray, words: np.ndarray) -> None:
        """One search's N_dk and N_wk."""
        room = max(min(MOST_POOLED, POOLED_CELLS // (len(documents) + len(words))), 3 * self.topics)
        if self.topics + sum(own.shape[1] for _, own in self.found) > room:
            self.found = [self.merged(max(room // 3, 2 * self.topics))]
        new = [np.maximum(table, 0) * self.part for table in (documents, words)]
        if self.found:
            for first, own in zip(self.found[0], new, strict=True):
                first[:, : self.pinned] += own[:, : self.pinned]
            new = [table[:, self.pinned :] for table in new]
        self.found.append(new)

    def merged(self, most: int) -> list[np.ndarray]:
        """N_dk and N_wk, for no more than this many topics."""
        documents, words = map(np.hstack, zip(*self.found, strict=True))
        return list(merged(documents, words, most, self.pinned)[:2])
