"""Moves that change many tokens at once: a topic splits in two, or two topics merge."""

import numpy as np

from topicframe_cvb0.soft import SoftCounts

SEED_SHARE = 0.3  # of a new topic's words come from its seed document, and the rest from its parent


def split(soft: SoftCounts, count: int, rng: np.random.Generator) -> None:
    """Add topics. Each copies the topic of a random token, and leans towards that token's document."""
    corpus, topics = soft.corpus, soft.topics
    documents, words = np.maximum(soft.documents, 0), np.maximum(soft.words, 0)
    sizes = documents.sum(axis=0, dtype=np.float64) + 1e-9
    places = rng.integers(len(corpus.words), size=count)
    parents, leanings = [], []
    for document in np.searchsorted(corpus.offsets, places, side="right") - 1:
        shares = documents[document].astype(np.float64)
        parent = rng.choice(topics, p=shares / shares.sum())
        tokens = corpus.words[corpus.offsets[document] : corpus.offsets[document + 1]]
        used, repeats = np.unique(tokens, return_counts=True)
        weights = (words[used] + soft.beta[used, None]) / (sizes + soft.beta.sum()) * shares
        held = repeats * weights[:, parent] / weights.sum(axis=1)
        parents.append(parent)
        leanings.append((used, held / held.sum() * sizes[parent]))
    soft.alpha = np.append(soft.alpha, soft.alpha[parents])
    new_documents, new_words = soft.blank()
    new_documents[:, :topics], new_documents[:, topics : soft.topics] = documents, documents[:, parents] / 2
    new_words[:, :topics], new_words[:, topics : soft.topics] = words, words[:, parents] * (1 - SEED_SHARE)
    for topic, (used, counts) in enumerate(leanings, topics):
        new_words[used, topic] += SEED_SHARE * counts
    soft.restart(new_documents, new_words, rng)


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
    documents: np.ndarray, words: np.ndarray, topics: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Join the cheapest two topics until this many are left. Returns N_dk, N_wk and where each topic went.

    To second order, the likelihood lost is their harmonic size times their distance over words times their
    distance over documents: little if they use the same words, or if they always occur together.
    """
    by_document, by_word = _Profiles(documents), _Profiles(words)
    homes = np.arange(words.shape[1])
    kept = np.ones(len(homes), bool)

    def costs(topic: int) -> np.ndarray:
        sizes = np.diag(by_word.overlap) + 1e-9
        row = sizes * sizes[topic] / (sizes + sizes[topic])
        row *= by_word.distances(topic) * by_document.distances(topic)
        row[topic] = row[~kept] = np.inf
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


def merge(soft: SoftCounts, topics: int, rng: np.random.Generator) -> None:
    *counts, homes = merged(soft.documents, soft.words, topics)
    alpha = np.zeros(topics)
    np.maximum.at(alpha, homes, soft.alpha)
    soft.alpha = alpha
    documents, words = soft.blank()
    documents[:, :topics], words[:, :topics] = counts
    soft.restart(documents, words, rng)
