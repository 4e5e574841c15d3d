"""The author-topic model: q(θ_a) = Dir(γ_a) for each author, and a joint q(author, topic) for each word."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array
from scipy.special import digamma

from topicframe import Corpus, Dirichlet, Job, Point
from topicframe.plugin import Workers, ragged
from topicframe.priors import RowPrior, Weights
from topicframe.simd import aligned_zeros
from topicframe.state import Table, Values
from topicframe_cavi.dirichlet import Evidence
from topicframe_cavi.family import Family, counts_of
from topicframe_cavi.mixing import finish, mix_authors
from topicframe_cavi.shards import Expected, Plan, Shard, cut
from topicframe_cavi.topics import ABSENT, Topics, fixed_weights

if TYPE_CHECKING:
    from topicframe_models.composed import Composed

INFER_ROUNDS = 100  # E-steps for a new author's shares: a fixed number, so that no row depends on its batch


def expected_logs(gamma: np.ndarray) -> np.ndarray:
    return digamma(gamma) - digamma(gamma.sum(axis=1, keepdims=True))


class AuthorShard(Shard):
    """Its state is the expected tokens of each author of each document. Authors' topics span shards."""

    def __init__(
        self, corpus: Corpus, documents: np.ndarray, authors: np.ndarray, offsets: np.ndarray,
        allowed: Weights | None = None,
    ) -> None:  # fmt: skip
        super().__init__(corpus, documents)
        self.allowed = np.zeros((0, 0), bool) if allowed is None else allowed.rows(documents) > 0
        listed, self.author_offsets = ragged.take(authors, offsets, documents)
        self.shared_rows, self.authors = np.unique(listed, return_inverse=True)
        self.state = np.zeros(len(listed), np.float32)

    def assign(self, weights: np.ndarray, logs: np.ndarray, scored: bool, words: bool = True) -> Expected:
        """The E-step, given each author's log weight for each topic. Without `words`, count authors only."""
        rows, topics = logs.shape
        interests = np.full((rows, weights.shape[1]), -ABSENT, np.float32)
        interests[:, :topics] = logs
        author_counts, norms = np.zeros_like(interests), np.empty_like(self.bags.counts)
        counts = aligned_zeros((len(weights) if words else 0, weights.shape[1]), np.float32)
        allowed = np.zeros((len(self.allowed), weights.shape[1]), bool)
        allowed[:, : self.allowed.shape[1]] = self.allowed
        team = self.authors, self.author_offsets, allowed
        weighted = mix_authors(self.bags, weights, *team, interests, author_counts, self.state, norms, counts)
        picks = float(self.lengths @ np.log(np.diff(self.author_offsets)))
        entropy = finish(self.bags, weights, norms, counts, scored) - weighted - picks
        return Expected(counts, author_counts[:, :topics], entropy, Evidence(0.0, np.zeros(topics), 0))

    def expect(self, weights: np.ndarray, shared: np.ndarray, plan: Plan) -> Expected:
        gamma = shared + plan.alpha
        logs = np.log(gamma / gamma.sum(axis=1, keepdims=True)) if plan.means else expected_logs(gamma)
        return self.assign(weights, logs, plan.scored)


class AuthorFamily(Family):
    settling_passes = 6  # an author's shares move once in a pass, where a document's have many rounds

    def __init__(self, job: Job["Composed", object]) -> None:
        super().__init__(job)
        shares = self.composition.authors
        self.authors, self.offsets, self.rows = shares.ids, shares.offsets, shares.rows

    def shard(self, documents: np.ndarray) -> Shard:
        return AuthorShard(self.corpus, documents, self.authors, self.offsets, self.composition.allowed)

    def start(self) -> tuple[Topics, np.ndarray]:
        topics = self.first_topics()
        if (allowed := self.composition.allowed) is not None:
            # That search knows nothing of pinned topics, so each starts as the documents that may use it.
            counts = topics.counts * topics.scale
            for topic in range(self.composition.pinned):
                documents = np.flatnonzero(allowed.values[allowed.index, topic])
                its_words = ragged.take(self.corpus.words, self.corpus.offsets, documents)[0]
                counts[:, topic] = ragged.tally(its_words, len(counts)) / 2
            topics = Topics.of(counts)
        return topics, self.earlier_shared()

    def earlier_shared(self) -> np.ndarray:
        counts = np.zeros((self.rows, self.topics), np.float32)
        if self.earlier:
            # Anonymous authors come after the named ones, so new names push them down.
            earlier, named = counts_of(self.earlier["author_topic"]), len(self.corpus.author_names)
            anonymous = np.count_nonzero(self.authors[: self.offsets[self.first]] >= named)
            was_named = len(earlier) - anonymous
            counts[:was_named], counts[named : named + anonymous] = earlier[:was_named], earlier[was_named:]
        return counts

    def tables(self, shards: Sequence[Shard], shared: np.ndarray, alpha: RowPrior) -> dict[str, Table]:
        tokens, sizes = np.zeros(len(self.authors)), np.diff(self.offsets)
        places = np.arange(len(tokens))
        for shard in shards:
            tokens[ragged.take(places, self.offsets, shard.documents)[0]] = shard.state
        tokens[np.repeat(self.corpus.lengths == 0, sizes) | (places < self.offsets[self.first])] = 1
        shares = tokens / np.repeat(np.add.reduceat(tokens, self.offsets[:-1]), sizes)
        shares = shares[self.authors < len(self.corpus.author_names)]
        if self.earlier:
            earlier = self.earlier["author_share"].mean()
            shares[: len(earlier)] = earlier
        return {"author_topic": Dirichlet(shared.copy(), alpha, "alpha"), "author_share": Point(shares)}


def infer(
    model: "Composed", parameters: Values, priors: Values, corpus: Corpus, seed: int, workers: Workers
) -> np.ndarray:
    """The mean of each document's authors' rows: the fitted one, or γ / Σγ for a new author.

    That γ comes from this document alone. A document with no authors has one new one.
    """
    alpha, fitted = priors["alpha"], parameters["author_topic"]
    given = np.zeros(len(corpus) + 1, np.int64) if corpus.author_offsets is None else corpus.author_offsets
    ids = np.insert(corpus.author_ids, given[:-1][np.diff(given) == 0], len(fitted))
    sizes = np.maximum(np.diff(given), 1)
    offsets = ragged.offsets_of(sizes)
    is_new = ids >= len(fitted)
    ids[is_new] = len(fitted) + np.arange(is_new.sum())
    rows = np.concatenate([fitted, np.zeros((is_new.sum(), model.topics))])

    def settle(documents: np.ndarray) -> None:
        shard = AuthorShard(corpus, documents, ids, offsets)
        weights = fixed_weights(parameters["topic_word"], shard.vocabulary)
        new = shard.shared_rows >= len(fitted)
        logs = np.log(np.maximum(rows[shard.shared_rows], 1e-300))
        even = np.zeros(len(logs))
        even[shard.authors] = np.repeat(shard.lengths / sizes[documents] / model.topics, sizes[documents])
        gamma = alpha + even[new, None]
        for _ in range(INFER_ROUNDS):
            logs[new] = expected_logs(gamma)
            gamma = alpha + shard.assign(weights, logs, scored=False, words=False).shared_counts[new]
        rows[shard.shared_rows[new]] = gamma / gamma.sum(axis=1, keepdims=True)

    owners = np.repeat(np.arange(len(corpus)), sizes)
    workers.map(settle, cut(corpus, np.unique(owners[is_new])))
    return csr_array((1 / sizes[owners], ids, offsets), (len(corpus), len(rows))) @ rows
