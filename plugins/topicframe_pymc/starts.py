"""Where topics start."""

from typing import Any

import numpy as np

TRIES = 4  # candidates for each seed document


def seed_documents(counts: Any, topics: int, rng: np.random.Generator) -> np.ndarray:
    """Documents unlike each other and like many of the rest: greedy k-means++ in Hellinger distance."""
    lengths = counts.sum(axis=1)
    roots = counts.multiply(1 / np.maximum(lengths, 1)[:, None]).sqrt().tocsr()
    distances, seeds = (lengths > 0).astype(np.float64), []
    for _ in range(topics):
        weights = distances**2 + 1e-12
        candidates = rng.choice(len(weights), TRIES, p=weights / weights.sum())
        after = np.minimum(distances[:, None], 1 - roots @ roots[candidates].toarray().T)
        best = np.argmin((after**2).sum(axis=0))
        seeds.append(candidates[best])
        distances = after[:, best]
    return np.array(seeds)


def starting_counts(counts: Any, topics: int, seeded: bool, rng: np.random.Generator) -> np.ndarray:
    """Topics x words: the corpus shared out with some noise, and leaning to a seed document if asked."""
    frequencies = counts.sum(axis=0) / topics
    start = frequencies * rng.gamma(10.0, 0.1, (topics, len(frequencies)))
    if seeded:
        seeds = counts[seed_documents(counts, topics, rng)].toarray()
        start = (start + seeds * (frequencies.sum() / np.maximum(seeds.sum(axis=1, keepdims=True), 1))) / 2
    return start
