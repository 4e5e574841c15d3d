"""The Dirichlet-multinomial mixture: q(θ) = Dir(γ) for the weights, and q(z_d) for each document's group."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse
from scipy.special import digamma, xlogy

from topicframe import Corpus, Dirichlet, Kernel, Point, State, plugins
from topicframe.jit import compiled
from topicframe.plugin import Workers, resolve
from topicframe.priors import RowPrior
from topicframe.state import Table, Values
from topicframe_cavi.dirichlet import Evidence
from topicframe_cavi.family import Family, counts_of
from topicframe_cavi.shards import Bags, Expected, Plan, Shard
from topicframe_cavi.topics import Topics

if TYPE_CHECKING:
    from topicframe_models.dmm import DMM

FAINT = -25.0  # a group whose log probability is this far below the best gets 0, which keeps the table sparse
START_SWEEPS = 30  # of the Gibbs sampler, whose groups are the start
START_PRIOR = 0.1  # stands in for a prior of 0, which a sampler cannot take


class GroupShard(Shard):
    """Its state is each document's group probabilities."""

    reads_logs = True

    def __init__(self, corpus: Corpus, documents: np.ndarray, topics: int, known: np.ndarray) -> None:
        super().__init__(corpus, documents)
        self.known, self.shared_rows = known[documents], np.zeros(1, np.intp)
        self.state = np.zeros((len(documents), topics), np.float32)

    def expect(self, weights: np.ndarray, shared: np.ndarray, plan: Plan) -> Expected:
        gamma = shared[0] + plan.alpha
        counts = np.zeros((len(weights), len(gamma)), np.float32)
        logs = (np.log(gamma) if plan.means else digamma(gamma))[None]
        if plan.rows is not None:
            chances = plan.rows.block(self.documents)
            with np.errstate(divide="ignore"):
                logs = np.log(chances := chances / chances.sum(axis=1, keepdims=True))
        entropy = _classify(self.bags, self.known, weights, logs, self.state, counts)
        members = self.state.sum(axis=0, dtype=np.float64, keepdims=True)
        if plan.rows is not None:  # the weights are fixed, so no Dirichlet counts the members
            members, entropy = 0 * members, entropy + xlogy(self.state, chances).sum()
        return Expected(counts, members, entropy, Evidence(0.0, np.zeros(len(gamma)), 0))


@compiled
def _classify(
    bags: Bags,
    known: np.ndarray,
    log_topics: np.ndarray,
    log_weights: np.ndarray,
    chances: np.ndarray,
    word_counts: np.ndarray,
) -> float:
    """r_dk ∝ exp(E log θ_k + Σ_w c_dw · E log φ_kw). Adds c_dw · r_dk to the counts; returns r's entropy."""
    words, counts, offsets = bags
    topics, entropy = log_weights.shape[1], 0.0
    scores = np.empty(topics)
    for document in range(len(known)):
        entries = range(offsets[document], offsets[document + 1])
        for k in range(topics):
            scores[k] = log_weights[min(document, len(log_weights) - 1), k]
        if known[document] >= 0:
            scores[:] = -np.inf
            scores[known[document]] = 0
        for i in entries:
            word, count = words[i], np.float64(counts[i])
            for k in range(topics):
                scores[k] += count * log_topics[word, k]
        top, total = scores.max(), 0.0
        for k in range(topics):
            scores[k] = np.exp(scores[k] - top) if scores[k] - top > FAINT else 0.0
            total += scores[k]
        for k in range(topics):
            chances[document, k] = chance = scores[k] / total
            if chance:
                entropy -= chance * np.log(chance)
                for i in entries:
                    word_counts[words[i], k] += chance * counts[i]
    return entropy


class MixtureFamily(Family):
    settling_passes = 0  # the sampler has settled the documents already

    def shard(self, documents: np.ndarray) -> Shard:
        return GroupShard(self.corpus, documents, self.topics, self.composition.known_groups)

    def start(self) -> tuple[Topics, np.ndarray]:
        """The better of two short Gibbs runs, since in an ascent a document's own words hold it in its group.

        One starts at random, which suits many small groups. The other starts from mixed-membership topics,
        which tell apart large groups that the first would leave joined.
        """
        job = self.job
        priors = {
            n: p if p.value.any() else replace(p, value=p.value + START_PRIOR) for n, p in job.priors.items()
        }
        starts: list[State | None] = [None]
        # Known groups and pinned topics fix the topics' numbers, and seed the first run.
        if np.all(self.composition.known_groups < 0) and not self.composition.pinned:
            mixed = self.first_topics()
            topic_word = Dirichlet(mixed.counts.T * mixed.scale, priors["beta"].value)
            given = {"weights": np.ones((1, self.topics)), **self.fitted}
            starts.append(State({"topic_word": topic_word, **self.composition.tables(given)}))

        gibbs = plugins().method("gibbs", job.model)

        def run(start: State | None, rng: np.random.Generator) -> Kernel:
            short = replace(job, options=gibbs.options(searches=1), priors=priors, warmup=START_SWEEPS)
            sampler = resolve(gibbs.kernel)(replace(short, rng=rng, start=start))
            for _ in range(START_SWEEPS):
                sampler.step(rng)
            return sampler

        samplers = job.workers.map(lambda pair: run(*pair), zip(starts, job.rng.spawn(2), strict=False))
        tables = max(samplers, key=lambda sampler: sampler.objective()).draw()
        self.fitted = {name: tables[name].mean() for name in self.fitted}
        members = self.earlier_shared() if self.fitted else counts_of(tables["weights"]).astype(np.float32)
        return Topics.of(counts_of(tables["topic_word"]).T), members

    def earlier_shared(self) -> np.ndarray:
        return np.array(
            counts_of(self.earlier["weights"]) if self.earlier and not self.fitted else [[0] * self.topics],
            np.float32,
        )

    def earlier_sizes(self) -> np.ndarray:
        return self.corpus.lengths[: self.first] @ self.earlier["doc_topic"].mean()

    def tables(self, shards: Sequence[Shard], shared: np.ndarray, alpha: RowPrior) -> dict[str, Table]:
        chances = sparse.csr_array(self.gathered(shards)[self.first :], dtype=np.float64)
        chances.data /= np.repeat(chances.sum(axis=1), np.diff(chances.indptr))
        if isinstance(earlier := self.earlier.get("doc_topic"), Point):
            chances = sparse.vstack([sparse.csr_array(earlier.values), chances], "csr")
        return {"weights": Dirichlet(shared.copy(), alpha.base, "alpha"), "doc_topic": Point(chances)}


def infer(
    model: "DMM", parameters: Values, priors: Values, corpus: Corpus, seed: int, workers: Workers
) -> np.ndarray:
    """With the parameters fixed, the variational answer is the exact one."""
    return model.classify(parameters, corpus)
