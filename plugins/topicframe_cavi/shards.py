"""Documents in self-contained pieces, and the one place that sets those pieces to work."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from operator import attrgetter, methodcaller
from typing import NamedTuple

import numpy as np

from topicframe import Corpus
from topicframe.jit import compiled
from topicframe.plugin import Workers, ragged
from topicframe.priors import RowPrior
from topicframe_cavi.dirichlet import Evidence
from topicframe_cavi.topics import Topics

GROUP = 4  # kernels take this many words at once, so each document is padded with counts of 0
# In a shard. A smaller one spends its time copying its words' rows, and a larger one holds too much memory.
LEAST_TOKENS, MOST_TOKENS = 1 << 14, 1 << 19
# `python -m tests.benchmarks.constants cavi` varies these, as it does those of the other files here.
ROUNDS = 20  # at most, of coordinate ascent within a document. The next pass goes on from there
SETTLED = 2e-3  # a document is settled when a round moves less than this share of its tokens


class Bags(NamedTuple):
    """Document d has `counts[i]` of `words[i]`, for i from offsets[d] to offsets[d + 1]."""

    words: np.ndarray
    counts: np.ndarray
    offsets: np.ndarray


class Plan(NamedTuple):
    """How to do an E-step."""

    alpha: np.ndarray
    beta: np.ndarray
    means: bool = False  # weigh by E θ and E φ, not exp E log: no longer an ascent, but slow to lock in
    rounds: int = ROUNDS
    tolerance: float = SETTLED
    scored: bool = True
    rows: RowPrior | None = None  # each document's α, where that is not `alpha`


class Expected(NamedTuple):
    """What one shard's E-step gives."""

    word_counts: np.ndarray  # a row for each word in the shard's vocabulary
    shared_counts: np.ndarray  # a row for each of its `shared_rows`
    entropy: float  # of the assignments, with any constant of the log joint
    evidence: Evidence  # of the Dirichlets that belong to the shard alone


class Shard(ABC):
    """Some documents, with their own numbering of words and their own variational `state`."""

    reads_logs = False
    state: np.ndarray

    def __init__(self, corpus: Corpus, documents: np.ndarray) -> None:
        self.documents = documents
        self.lengths = corpus.lengths[documents]
        met, words, counts, offsets = _bag(corpus.words, corpus.offsets, documents, len(corpus.vocabulary))
        # In rising order, so that the topics' rows are read and written in order.
        self.vocabulary, ranks = np.unique(met, return_inverse=True)
        self.bags = Bags(ranks.astype(np.uint32)[words], counts, offsets)
        # The rows that it uses of the table of topic counts that spans shards.
        self.shared_rows = np.zeros(0, np.intp)

    @abstractmethod
    def expect(self, weights: np.ndarray, shared: np.ndarray, plan: Plan) -> Expected:
        """Update `state`, given the weights of its words and the counts in its shared rows."""


def cut(corpus: Corpus, documents: np.ndarray) -> list[np.ndarray]:
    """Runs of the documents with about equal numbers of tokens. They depend on the data alone."""
    offsets = ragged.offsets_of(corpus.lengths[documents])
    tokens = int(offsets[-1])
    pieces = max(ragged.shard_count(tokens, LEAST_TOKENS // 2), -(-tokens // MOST_TOKENS))
    return [documents[run] for run in ragged.even_runs(offsets, pieces) if run.stop > run.start]


def dispatch(
    workers: Workers,
    shards: Sequence[Shard],
    topics: Topics,
    shared: np.ndarray,
    plan: Plan,
    absorb: Callable[[Shard, Expected], None],
) -> None:
    """Run each shard's E-step and `absorb` the results in order. Each thread holds one expected at a time."""
    absorbed = [threading.Event() for _ in shards]
    means = plan.means or not plan.beta.any()

    def work(number: int) -> None:
        shard = shards[number]
        try:
            weights = topics.weights(shard.vocabulary, plan.beta, means, shard.reads_logs)
            expected = shard.expect(weights, shared[shard.shared_rows], plan)
            if number:
                absorbed[number - 1].wait()
            absorb(shard, expected)
        except BaseException:
            for event in absorbed:
                event.set()
            raise
        absorbed[number].set()

    workers.map(work, range(len(shards)))


@compiled
def _bag(
    tokens: np.ndarray, starts: np.ndarray, documents: np.ndarray, size: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The words that these documents use, then their Bags with words numbered by that list."""
    room = 0
    for document in documents:
        room += starts[document + 1] - starts[document] + GROUP
    words, counts = np.zeros(room, np.uint32), np.zeros(room, np.int32)
    offsets, vocabulary = np.zeros(len(documents) + 1, np.int64), np.empty(room, np.uint32)
    after_latest = np.zeros(size, np.int64)  # one past each word's latest entry, or 0
    known = end = 0
    for position, document in enumerate(documents):
        first = end
        for word in tokens[starts[document] : starts[document + 1]]:
            if after_latest[word] <= first:
                if after_latest[word]:
                    words[end] = words[after_latest[word] - 1]
                else:
                    words[end], vocabulary[known] = known, word
                    known += 1
                end += 1
                after_latest[word] = end
            counts[after_latest[word] - 1] += 1
        end += -end % GROUP
        offsets[position + 1] = end
    return vocabulary[:known].copy(), words[:end].copy(), counts[:end].astype(np.float32), offsets


class PlacedShard(Shard):
    """A shard that lives wherever the workers keep it. Only what `dispatch` needs stays here."""

    def __init__(self, workers: Workers, shard: Shard) -> None:
        self.documents, self.lengths, self.vocabulary = shard.documents, shard.lengths, shard.vocabulary
        self.shared_rows, self.reads_logs = shard.shared_rows, shard.reads_logs
        self._placed = workers.place(lambda built: built, shard)

    @property
    def state(self) -> np.ndarray:
        return self._placed.call(attrgetter("state"))

    @state.setter
    def state(self, value: np.ndarray) -> None:
        self._placed.call(lambda shard, saved: np.copyto(shard.state, saved), value)

    def expect(self, weights: np.ndarray, shared: np.ndarray, plan: Plan) -> Expected:
        return self._placed.call(methodcaller("expect", weights, shared, plan))
