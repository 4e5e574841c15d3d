"""q(θ_d) = Dir(γ_d) for each document, and q(z) for each of its distinct words."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from topicframe import Corpus, Dirichlet
from topicframe.plugin import Workers
from topicframe.priors import RowPrior
from topicframe.simd import aligned_zeros
from topicframe.state import Table, Values, layered
from topicframe_cavi.dirichlet import Evidence, evidence
from topicframe_cavi.family import Family, counts_of
from topicframe_cavi.mixing import finish, mix_documents
from topicframe_cavi.shards import Expected, Plan, Shard, cut
from topicframe_cavi.topics import fixed_weights

if TYPE_CHECKING:
    from topicframe_models.composed import Composed

INFER_ROUNDS, INFER_SETTLED = 1000, 1e-5  # no later pass goes on with a new document, so it must converge


class DocumentFamily(Family):
    settling_passes = 1  # the search has placed the words, and only the documents' shares are missing

    def shard(self, documents: np.ndarray) -> Shard:
        return DocumentShard(self.corpus, documents, self.topics)

    def earlier_shared(self) -> np.ndarray:
        return np.zeros((0, self.topics), np.float32)

    def tables(self, shards: Sequence[Shard], shared: np.ndarray, alpha: RowPrior) -> dict[str, Table]:
        counts = self.gathered(shards)
        if self.earlier:
            counts[: self.first] = counts_of(self.earlier["doc_topic"])
        return {"doc_topic": Dirichlet(counts, alpha, "alpha")}


def infer(
    model: "Composed", parameters: Values, priors: Values, corpus: Corpus, seed: int, workers: Workers
) -> np.ndarray:
    """γ / Σγ, by coordinate ascent from γ = α + N / K with the topics fixed."""
    prior = model.compose(corpus, new=True).share_prior(layered(priors, parameters))
    plan = Plan(
        prior.base, np.zeros(0), False, INFER_ROUNDS, INFER_SETTLED, False, None if prior.is_even else prior
    )
    gamma = prior.block() + np.zeros((len(corpus), 1))

    def settle(documents: np.ndarray) -> None:
        shard = DocumentShard(corpus, documents, model.topics)
        shard.expect(fixed_weights(parameters["topic_word"], shard.vocabulary), np.zeros(0), plan)
        gamma[documents] += shard.state

    workers.map(settle, cut(corpus, np.arange(len(corpus))))
    return gamma / gamma.sum(axis=1, keepdims=True)


class DocumentShard(Shard):
    """Its state is γ − α, documents x topics. Each E-step goes on from the last, so the bound cannot fall."""

    def __init__(self, corpus: Corpus, documents: np.ndarray, topics: int) -> None:
        super().__init__(corpus, documents)
        self.state = np.repeat((self.lengths / topics).astype(np.float32)[:, None], topics, axis=1)

    def expect(self, weights: np.ndarray, shared: np.ndarray, plan: Plan) -> Expected:
        norms, counts = np.empty_like(self.bags.counts), aligned_zeros(weights.shape, np.float32)
        settled = plan.tolerance * self.lengths
        alphas = plan.alpha[None] if plan.rows is None else plan.rows.block(self.documents)
        logs = mix_documents(
            self.bags, weights, alphas, plan.means, plan.rounds, settled, self.state, norms, counts
        )
        entropy = finish(self.bags, weights, norms, counts, plan.scored) - logs
        if plan.rows is None or not plan.scored:
            return Expected(
                counts, shared, entropy, evidence(self.state[: None if plan.scored else 0], plan.alpha)
            )
        of_rows = Dirichlet(self.state, plan.rows.take(self.documents)).log_evidence()
        return Expected(counts, shared, entropy, Evidence(of_rows, np.zeros(len(plan.alpha)), 0))
