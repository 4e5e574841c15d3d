"""θ_d ~ Dir(α_d), and each token draws its topic from θ_d. The hidden variables are the tokens' topics."""

from typing import Any

import numpy as np

from topicframe import Dirichlet
from topicframe.priors import RowPrior
from topicframe_models.composition import Composition
from topicframe_models.parts.shares import Shares, count
from topicframe_models.simulation import Simulation


class ByDocument(Shares):
    kind = "documents"

    def choices(self) -> np.ndarray:
        return np.full(len(self.corpus.words), self.topics)

    def counted(self, assignments: np.ndarray, prior: RowPrior) -> tuple[np.ndarray, dict[str, Dirichlet]]:
        table = count(self.corpus.token_documents, assignments, len(self.corpus), prior, "alpha")
        return assignments, {"doc_topic": table}

    def generate(self, story: Simulation, whole: Composition) -> np.ndarray:
        shares = story.table("doc_topic", len(self.corpus), whole.share_prior(story.truth))
        return story.choose(shares, self.corpus.token_documents)

    def observe(self, alpha: np.ndarray, weights: Any, topic_word: Any) -> None:
        import pymc as pm

        from topicframe_pymc import observe_words

        dims, prior = ("document", "topic"), alpha if weights is None else alpha * weights.positive
        shape = len(self.corpus), self.topics
        if weights is None or weights.allowed.all():
            shares = pm.Dirichlet("doc_topic", prior, shape=shape, dims=dims)
        else:  # part of a Dirichlet vector, rescaled, is a Dirichlet over that part
            shares = pm.Dirichlet("open_shares", prior, shape=shape, dims=dims) * weights.allowed
            shares = pm.Deterministic("doc_topic", shares / shares.sum(axis=1, keepdims=True), dims=dims)
        observe_words(self.corpus, shares, topic_word)
