"""Moves that change many tokens at once: a topic splits in two, or two topics merge."""

from collections.abc import Sequence

import numpy as np

from topicframe.plugin import merged
from topicframe_cvb0.soft import SoftCounts

SEED_SHARE = 0.3  # of a new topic's words come from its seed document, and the rest from its parent


def split(soft: SoftCounts, count: int, pinned: int, rng: np.random.Generator) -> None:
    """Add topics. Each copies the topic of a random token, and leans towards that token's document.

    A pinned topic is never copied, since the copy could not be merged back.
    """
    corpus, topics = soft.corpus, soft.topics
    documents, words = np.maximum(soft.documents, 0), np.maximum(soft.words, 0)
    sizes = documents.sum(axis=0, dtype=np.float64) + 1e-9
    places = rng.integers(len(corpus.words), size=count)
    parents, leanings = [], []
    for document in np.searchsorted(corpus.offsets, places, side="right") - 1:
        shares = documents[document].astype(np.float64)
        if pinned:
            shares[pinned:] += 1e-9
        parent = pinned + rng.choice(topics - pinned, p=shares[pinned:] / shares[pinned:].sum())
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


def merge(soft: SoftCounts, topics: int, pinned: int, rng: np.random.Generator) -> None:
    *counts, homes = merged(soft.documents, soft.words, topics, pinned)
    alpha = np.zeros(topics)
    np.maximum.at(alpha, homes, soft.alpha)
    soft.alpha = alpha
    restart_from(soft, counts, rng)


def restart_from(soft: SoftCounts, counts: Sequence[np.ndarray], rng: np.random.Generator) -> None:
    """Start afresh from N_dk and N_wk, which have a column for each value of `soft.alpha`."""
    documents, words = soft.blank()
    documents[:, : soft.topics], words[:, : soft.topics] = counts
    soft.restart(documents, words, rng)
