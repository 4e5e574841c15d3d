"""A shard of documents that each mix topics in their own proportions, as in LDA."""

import numpy as np

from topicframe import Corpus, Dirichlet
from topicframe.simd import aligned_zeros
from topicframe_cavi.dirichlet import Evidence, evidence
from topicframe_cavi.mixing import finish, mix_documents
from topicframe_cavi.shards import Outcome, Plan, Shard


class DocumentShard(Shard):
    """Its state is γ − α, documents x topics. Each E-step goes on from the last, so the bound cannot fall."""

    def __init__(self, corpus: Corpus, documents: np.ndarray, topics: int) -> None:
        super().__init__(corpus, documents)
        self.state = np.repeat((self.lengths / topics).astype(np.float32)[:, None], topics, axis=1)

    def expect(self, weights: np.ndarray, shared: np.ndarray, plan: Plan) -> Outcome:
        norms, counts = np.empty_like(self.bags.counts), aligned_zeros(weights.shape, np.float32)
        settled = plan.tolerance * self.lengths
        alphas = plan.alpha[None] if plan.rows is None else plan.rows.block(self.documents)
        logs = mix_documents(
            self.bags, weights, alphas, plan.means, plan.rounds, settled, self.state, norms, counts
        )
        entropy = finish(self.bags, weights, norms, counts, plan.scored) - logs
        if plan.rows is None or not plan.scored:
            return Outcome(
                counts, shared, entropy, evidence(self.state[: None if plan.scored else 0], plan.alpha)
            )
        own = Dirichlet(self.state, plan.rows.take(self.documents)).log_evidence()
        return Outcome(counts, shared, entropy, Evidence(own, np.zeros(len(plan.alpha)), 0))
