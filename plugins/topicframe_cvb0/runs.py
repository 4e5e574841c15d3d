"""What the search asks of a way to hold γ, and the way for few topics: soft counts."""

from abc import ABC, abstractmethod
from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np
from scipy import sparse

from topicframe import Corpus
from topicframe.plugin import Outline, Pool, Workers
from topicframe_cvb0.soft import SoftCounts

LARGE = 1_200_000  # tokens, past which searches differ so little that half as many do
MANY_TOPICS = 32  # with fewer, soft counts are as quick as sampled ones, and better at parting close topics
D = TypeVar("D", bound="Draft")


class Task(NamedTuple):
    """Document d's α is multiplied, in the first topics, by row `patterns[d]` of `weights`."""

    corpus: Corpus
    topics: int
    patterns: np.ndarray
    weights: np.ndarray
    boosts: sparse.coo_array | None  # additions to β, for the first topics
    beta: float

    @property
    def has_many_documents(self) -> bool:
        """If not, leaving out a document's repeats of a word would leave too little of it."""
        return len(self.corpus) > self.topics


class Draft(Protocol):
    """The topic assignments of one independent search. `alpha` has a value for each topic."""

    alpha: np.ndarray

    def improve(self, passes: int) -> None: ...

    def documents(self) -> sparse.csr_array:
        """N_dk."""

    def words(self) -> sparse.csr_array:
        """N_wk."""

    def join(self, homes: np.ndarray, alpha: np.ndarray) -> None:
        """Topic k becomes part of topic `homes[k]`."""


class Run(Draft, Protocol):
    """The assignments that go on from the pooled topics."""

    def score(self) -> float:
        """Make a pass, and give the mean log p(word | document) of a token that is left out."""

    def drawn_documents(self) -> np.ndarray | sparse.csr_array:
        """Whole counts n_dk, from one draw of the assignments."""

    def split(self, parents: np.ndarray, is_moved: np.ndarray) -> None:
        """Give each of these topics a twin, which takes the words that are marked."""


class Searcher(ABC, Generic[D]):
    """`python -m tests.benchmarks.stability seeds larger` measures what its numbers give."""

    shares_passes = False  # among the threads; if not, they share out the searches
    first_passes = 17  # from the random start, whose symmetry takes about ten to break
    alpha_updates = 1  # of the pooled topics, each followed by passes
    quorum = Outline._field_defaults["quorum"]

    def __init__(self, task: Task) -> None:
        # Fewer on a large corpus, or for few topics, where searches differ less and cost more beside sweeps.
        tokens, topics = len(task.corpus.words), task.topics
        self.searches = 6 if tokens > LARGE else 9 if tokens > 800_000 or topics <= 20 else 12
        if topics >= MANY_TOPICS and tokens < 300_000:
            self.searches = 16  # the samples' noise tells most on little text

    @abstractmethod
    def fresh(self, alpha: np.ndarray, rng: np.random.Generator) -> D:
        """A search from a random start."""

    def remember(self, run: D, turn: slice) -> None:
        """Keep what `pooled` needs of a search beside its counts. Its turn is its share of any sequence."""

    @abstractmethod
    def pooled(self, pool: Pool, homes: list[np.ndarray], alpha: np.ndarray, rng: np.random.Generator) -> Run:
        """A run from the pooled topics."""


class SoftRun:
    def __init__(
        self, soft: SoftCounts, alpha: np.ndarray, counts: list[np.ndarray], rng: np.random.Generator
    ) -> None:
        self.soft, self.rng = soft, rng
        self._restart(alpha, *counts)

    def _restart(self, alpha: np.ndarray, documents: np.ndarray, words: np.ndarray) -> None:
        self.alpha = self.soft.alpha = alpha
        tables = self.soft.blank()
        tables[0][:, : len(alpha)], tables[1][:, : len(alpha)] = documents, words
        self.soft.restart(*tables, self.rng)

    def _tables(self) -> list[np.ndarray]:
        return [np.maximum(table, 0) for table in (self.soft.documents, self.soft.words)]

    def improve(self, passes: int) -> None:
        self.soft.alpha = self.alpha
        self.soft.improve(passes, self.rng)

    def score(self) -> float:
        return self.soft.improve(1, self.rng) / len(self.soft.corpus.words)

    def documents(self) -> sparse.csr_array:
        return _filled(self.soft.documents)

    def words(self) -> sparse.csr_array:
        return _filled(self.soft.words)

    def drawn_documents(self) -> np.ndarray:
        return self.soft.drawn(self.rng)[0]

    def join(self, homes: np.ndarray, alpha: np.ndarray) -> None:
        joining = np.eye(len(alpha), dtype=np.float32)[homes]
        self._restart(alpha, *(table @ joining for table in self._tables()))

    def split(self, parents: np.ndarray, is_moved: np.ndarray) -> None:
        documents, words = self._tables()
        documents[:, parents] /= 2
        moved = words[:, parents] * is_moved[:, None]
        words[:, parents] -= moved
        tables = np.hstack([documents, documents[:, parents]]), np.hstack([words, moved])
        self._restart(np.append(self.alpha, self.alpha[parents]), *tables)


def _filled(table: np.ndarray) -> sparse.csr_array:
    """The cells above 0, several times sooner than SciPy finds them."""
    is_filled = table > 0
    columns = np.broadcast_to(np.arange(table.shape[1], dtype=np.int32), table.shape)[is_filled]
    offsets = np.append(0, is_filled.sum(axis=1).cumsum()).astype(np.int32)
    return sparse.csr_array((table[is_filled], columns, offsets), table.shape)


class SoftSearcher(Searcher[Run]):
    def __init__(self, task: Task, workers: Workers) -> None:
        super().__init__(task)
        self.soft = soft = SoftCounts(task.corpus, workers, task.has_many_documents)
        soft.weigh(task.patterns, task.weights)
        soft.boosts, soft.beta = task.boosts, np.full(len(task.corpus.vocabulary), task.beta)
        self.shares_passes = len(soft.shards) > 1

    def fresh(self, alpha: np.ndarray, rng: np.random.Generator) -> Run:
        noise = rng.random((len(self.soft.beta), len(alpha)), np.float32)
        return SoftRun(
            self.soft if self.shares_passes else self.soft.twin(), alpha, [np.zeros(1), noise], rng
        )

    def pooled(self, pool: Pool, homes: list[np.ndarray], alpha: np.ndarray, rng: np.random.Generator) -> Run:
        return SoftRun(self.soft, alpha, pool.counts(), rng)
