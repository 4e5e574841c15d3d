"""Corpora whose topics go together and predict an outcome, by known amounts."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, softmax

from topicframe import Corpus

TOPICS = 5
SLOPES = np.array([2.0, -2, 0, 1, -1])  # the two topics that go together pull in opposite ways
KINDS = np.array([[3, 3, 0.3, 0.3, 0.3], [0.3, 0.3, 2, 0.5, 0.5], [0.3, 0.3, 0.4, 1.5, 1.5]])


@dataclass(frozen=True)
class World:
    law: str = "logistic-normal"  # or "kinds", "dirichlet" or "heavy tails"
    outcome: str = "normal"  # or "skewed", whose noise also grows with the first topic; or "yes or no"
    documents: int = 1500
    length: int = 20
    words: int = 400
    beta: float = 0.05

    def shares(self, rng, count):
        if self.law in ("dirichlet", "kinds"):
            alpha = (
                KINDS[rng.integers(3, size=count)] if self.law == "kinds" else np.full((count, TOPICS), 0.4)
            )
            weights = rng.standard_gamma(alpha)
            return weights / weights.sum(axis=1, keepdims=True)
        covariance = 2.0 * np.eye(TOPICS)
        covariance[0, 1] = covariance[1, 0] = 1.5
        logs = rng.multivariate_normal(np.zeros(TOPICS), covariance, count)
        if self.law == "heavy tails":
            logs /= np.sqrt(rng.chisquare(4, (count, 1)) / 4)
        return softmax(logs, axis=1)

    def simulate(self, seed):
        """A corpus with the column y, its topics, their shares' correlations and their expected outcomes."""
        rng = np.random.default_rng(seed)
        topics, shares = (
            rng.dirichlet(np.full(self.words, self.beta), TOPICS),
            self.shares(rng, self.documents),
        )
        counts, y = rng.multinomial(self.length, shares @ topics), shares @ SLOPES
        if self.outcome == "yes or no":
            y = rng.random(len(y)) < expit(y)
        elif self.outcome == "skewed":
            y = y + (rng.exponential(size=len(y)) - 1) * (0.4 + 0.6 * shares[:, 0])
        else:
            y = y + rng.normal(0, 0.5, len(y))
        used = np.flatnonzero(counts.sum(axis=0))
        corpus = Corpus.from_matrix(counts[:, used], map(str, used), metadata={"y": y.tolist()})
        expected = expit(SLOPES) if self.outcome == "yes or no" else SLOPES
        return corpus, topics[:, used], np.corrcoef(self.shares(rng, 200_000).T), expected
