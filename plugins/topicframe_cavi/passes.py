"""One pass over some documents: all at once, or in mini-batches with a stochastic step after each."""

from collections.abc import Iterable, Sequence

import numpy as np

from topicframe import stop_if_interrupted
from topicframe.plugin import Workers
from topicframe_cavi.dirichlet import Evidence
from topicframe_cavi.shards import Expected, Plan, Shard, dispatch
from topicframe_cavi.topics import Topics

Batch = Sequence[Shard]


class Sums:
    """What the E-steps of a pass add up to, on top of the counts of earlier documents."""

    def __init__(self, topics: Topics, shared: np.ndarray) -> None:
        self.topics, self.shared = topics.copy(), shared.copy()
        self.entropy = 0.0
        self.evidence = Evidence(0.0, np.zeros(shared.shape[1]), 0)

    def absorb(self, shard: Shard, expected: Expected) -> None:
        self.topics.add(shard.vocabulary, expected.word_counts)
        self.shared[shard.shared_rows] += expected.shared_counts
        self.entropy += expected.entropy
        self.evidence = self.evidence.plus(expected.evidence)


def deal(documents: np.ndarray, size: int) -> list[np.ndarray]:
    """Mini-batches of at most `size` documents, mixed in case the corpus is sorted. No seed is used."""
    mixed = np.random.default_rng(0).permutation(documents)
    return [np.sort(batch) for batch in np.array_split(mixed, -(-len(documents) // size))]


def stream(
    workers: Workers,
    steps: Iterable[tuple[Batch, float]],
    tokens: int,
    topics: Topics,
    shared: np.ndarray,
    plan: Plan,
    sums: Sums,
) -> None:
    """After each batch, counts ← (1 − ρ) · counts + ρ · (the batch's counts, scaled up to `tokens`)."""
    found: list[tuple[np.ndarray, np.ndarray]] = []

    def absorb(shard: Shard, expected: Expected) -> None:
        found.append((shard.vocabulary, expected.word_counts))
        sums.absorb(shard, expected)

    for batch, rate in steps:
        stop_if_interrupted()
        dispatch(workers, batch, topics, shared, plan, absorb)
        if seen := sum(int(shard.lengths.sum()) for shard in batch):
            topics.shrink(1 - rate)
            for words, counts in found:
                topics.add(words, counts, rate * tokens / seen)
        found.clear()
