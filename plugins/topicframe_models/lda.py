"""Latent Dirichlet allocation (Blei, Ng and Jordan 2003)."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from topicframe import Corpus, Dirichlet
from topicframe.plugin import resolve
from topicframe_models.base import DirichletModel
from topicframe_models.counts import count, log_marginal
from topicframe_models.simulation import Lengths, Simulated, Simulation, size_of


@dataclass(frozen=True, kw_only=True, eq=False)
class LDA(DirichletModel):
    """Latent Dirichlet allocation: each document mixes topics.

    θ_d ~ Dir(α), and each token draws its topic from θ_d. The hidden variables are the tokens' topics.
    """

    name = "lda"

    def choices(self, corpus: Corpus) -> np.ndarray:
        return np.full(len(corpus.words), self.topics)

    def conditional(
        self, corpus: Corpus, assignments: Any, priors: Mapping[str, np.ndarray]
    ) -> dict[str, Dirichlet]:
        topics = np.asarray(assignments, np.int64)
        return {
            "topic_word": count(topics, corpus.words, self.topics, priors["beta"], "beta"),
            "doc_topic": count(corpus.token_documents, topics, len(corpus), priors["alpha"], "alpha"),
        }

    def log_joint(self, corpus: Corpus, assignments: Any, priors: Mapping[str, np.ndarray]) -> float:
        """p(w, z) = Π_k B(n_k + β) / B(β) · Π_d B(n_d + α) / B(α)."""
        return log_marginal(*self.conditional(corpus, assignments, priors).values())

    def simulate(
        self,
        documents: int | None = None,
        length: Lengths = 100,
        words: int | None = None,
        seed: int = 0,
        *,
        topic_word: Any = None,
        doc_topic: Any = None,
    ) -> Simulated:
        """A corpus and its true parameters. Tables that are not given are drawn from the priors."""
        documents = size_of(documents, doc_topic, 0)
        story = Simulation(self, documents, length, words, seed, topic_word)
        shares = story.table("doc_topic", doc_topic, documents, "alpha")
        return story.corpus(story.choose(shares, story.token_documents())), story.truth

    def pymc_model(self, corpus: Corpus, priors: Mapping[str, np.ndarray]) -> Any:
        return resolve("topicframe_pymc.models:lda")(self, corpus, priors)
