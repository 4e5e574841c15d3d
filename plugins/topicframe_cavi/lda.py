"""LDA: q(θ_d) = Dir(γ_d) for each document, and q(z) for each of its distinct words."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from topicframe import Corpus, Dirichlet
from topicframe.plugin import Workers
from topicframe.state import Table
from topicframe_cavi.documents import DocumentShard
from topicframe_cavi.family import Family
from topicframe_cavi.shards import Plan, Shard, cut
from topicframe_cavi.start import first_topics
from topicframe_cavi.topics import Topics, fixed_weights


class LDAFamily(Family):
    settling_passes = 1

    def shard(self, documents: np.ndarray) -> Shard:
        return DocumentShard(self.corpus, documents, self.topics)

    def start(self) -> tuple[Topics, np.ndarray]:
        return first_topics(self.corpus, self.topics, self.job.rng, self.job.workers), self.earlier_shared()

    def earlier_shared(self) -> np.ndarray:
        return np.zeros((0, self.topics), np.float32)

    def earlier_sizes(self) -> np.ndarray:
        return self.earlier_counts("doc_topic").sum(axis=0, dtype=np.float64)

    def tables(self, shards: Sequence[Shard], shared: np.ndarray, alpha: np.ndarray) -> dict[str, Table]:
        counts = self.gathered(shards)
        if self.earlier:
            counts[: self.first] = self.earlier_counts("doc_topic")
        return {"doc_topic": Dirichlet(counts, alpha, "alpha")}


def infer(
    model: Any,
    parameters: Mapping[str, np.ndarray],
    priors: Mapping[str, np.ndarray],
    corpus: Corpus,
    seed: int,
    workers: Workers,
) -> np.ndarray:
    """γ / Σγ, by coordinate ascent from γ = α + N / K with the topics fixed."""
    plan = Plan(priors["alpha"], np.zeros(0), rounds=1000, tolerance=1e-5, scored=False)
    gamma = np.tile(plan.alpha, (len(corpus), 1))

    def settle(documents: np.ndarray) -> None:
        shard = DocumentShard(corpus, documents, model.topics)
        shard.expect(fixed_weights(parameters["topic_word"], shard.vocabulary), np.zeros(0), plan)
        gamma[documents] += shard.state

    workers.map(settle, cut(corpus, np.arange(len(corpus))))
    return gamma / gamma.sum(axis=1, keepdims=True)
