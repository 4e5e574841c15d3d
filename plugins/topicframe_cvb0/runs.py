"""What the search asks of a way to hold γ, and the way for few topics: soft counts."""

from abc import ABC, abstractmethod
from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np
from scipy import sparse

from topicframe import Corpus
from topicframe.plugin import Pool, Workers
from topicframe_cvb0.soft import SoftCounts
from topicframe_cvb0.spectral import Clustering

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
    shares_passes = False  # among the threads; if not, they share out the searches

    @abstractmethod
    def fresh(self, alpha: np.ndarray, clusters: Clustering | None, rng: np.random.Generator) -> D:
        """A search that starts from these clusters, or with none from random topics."""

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
        return self.soft.filled_documents()

    def words(self) -> sparse.csr_array:
        return self.soft.filled_words()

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


class SoftSearcher(Searcher[Run]):
    def __init__(self, task: Task, workers: Workers) -> None:
        self.soft = soft = SoftCounts(task.corpus, workers, task.has_many_documents)
        soft.weigh(task.patterns, task.weights)
        soft.boosts, soft.beta = task.boosts, np.full(len(task.corpus.vocabulary), task.beta)
        self.shares_passes = len(soft.shards) > 1

    def fresh(self, alpha: np.ndarray, clusters: Clustering | None, rng: np.random.Generator) -> Run:
        corpus, shape = self.soft.corpus, (len(self.soft.beta), len(alpha))
        if clusters is None:
            words = rng.random(shape, np.float32)
        else:
            words = np.zeros(shape, np.float32)
            cells = corpus.words * len(alpha) + clusters.spread(corpus.words, corpus.offsets)
            np.add.at(words.ravel(), cells, np.float32(1))
        soft = self.soft if self.shares_passes else self.soft.twin()
        return SoftRun(soft, alpha, [np.zeros(1), words], rng)

    def pooled(self, pool: Pool, homes: list[np.ndarray], alpha: np.ndarray, rng: np.random.Generator) -> Run:
        return SoftRun(self.soft, alpha, pool.counts(), rng)
