"""Corpora in which a treatment moves two of five topics by a known amount."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from topicframe import Corpus
from topicframe.matching import match_topics

TOPICS = 5
MOVES = np.array([0.7, -0.7, 0, 0, 0])  # of the log weights


@dataclass(frozen=True)
class World:
    documents: int = 2000
    length: int = 10
    words: int = 400
    beta: float = 0.05
    law: str = "dirichlet"  # or "logistic-normal", or "one topic"
    effect: float = 1.0
    clusters: int = 0  # of unequal sizes, each with its own leanings, and treated as a whole
    confounded: bool = False  # by a number, `z`, that moves both the treatment and the topics
    signed: bool = False  # whether each cluster is its documents' author
    paired: float = 0.0  # the correlation of the two moved topics' logs, in place of the usual weak ones

    def simulate(self, seed):
        """A corpus, its topics, the expected shares without and with the treatment, and each document's."""
        rng = np.random.default_rng(seed)
        topics = rng.dirichlet(np.full(self.words, self.beta), TOPICS)
        base = np.log(0.4) + rng.normal(0, 0.2, TOPICS)
        count = self.clusters or self.documents
        sizes = rng.uniform(0.3, 1.7, count)
        cluster = (
            rng.choice(count, self.documents, p=sizes / sizes.sum()) if self.clusters else np.arange(count)
        )
        logs, z = self._leanings(rng, base, count)
        treated = rng.random(count) < 1 / (1 + np.exp(-z)) if self.confounded else np.arange(count) % 2 == 1
        shares = self._shares(rng, (logs + np.outer(treated, self.effect * MOVES))[cluster])
        counts = rng.multinomial(self.length, shares @ topics)
        used = np.flatnonzero(counts.sum(axis=0))
        metadata = {
            "x": np.where(treated, "treated", "control")[cluster],
            "cluster": cluster,
            "z": z[cluster],
        }
        corpus = Corpus.from_matrix(
            counts[:, used], map(str, used), metadata={name: own.tolist() for name, own in metadata.items()}
        )
        corpus = corpus.labelled([[f"author {own}"] for own in cluster]) if self.signed else corpus
        logs, _ = self._leanings(rng, base, 40_000)
        if self.law == "logistic-normal":
            logs = logs + self._noise(rng, len(logs))
        expected = [softmax(logs + x * self.effect * MOVES, axis=1).mean(axis=0) for x in (0, 1)]
        return corpus, topics[:, used], np.array(expected), shares

    def _leanings(self, rng, base, count):
        z = rng.normal(size=count)
        logs = base + np.outer(z, [0.4, 0, -0.4, 0, 0]) * self.confounded
        return logs + rng.normal(0, 0.4, (count, TOPICS)) * bool(self.clusters), z

    def _noise(self, rng, count):
        """Correlated, which no Dirichlet can be."""
        if self.paired:
            covariance = 2 * np.eye(TOPICS)
            covariance[0, 1] = covariance[1, 0] = 2 * self.paired
            return rng.multivariate_normal(np.zeros(TOPICS), covariance, count)
        shared = rng.normal(size=(count, 2))[:, [0, 1, 0, 1, 1]]
        return 1.5 * (np.sqrt(0.7) * rng.normal(size=(count, TOPICS)) + np.sqrt(0.3) * shared)

    def _shares(self, rng, logs):
        if self.law == "logistic-normal":
            return softmax(logs + self._noise(rng, len(logs)), axis=1)
        if self.law == "one topic":
            return rng.multinomial(1, softmax(logs, axis=1))
        weights = rng.standard_gamma(np.exp(logs)) + 1e-300
        return weights / weights.sum(axis=1, keepdims=True)


def order(topics, found):
    """The positions in `found` of the true topics."""
    return match_topics(topics, found)[0]
