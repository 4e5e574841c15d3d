"""What the optimisers need to know of a model, beyond the topics that all models have."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from topicframe import Dirichlet, Job
from topicframe.plugin import Guess, StartOptions, disk
from topicframe.priors import RowPrior
from topicframe.state import Table, dense
from topicframe_cavi.shards import Shard
from topicframe_cavi.topics import Topics

if TYPE_CHECKING:
    from topicframe_models.composed import Composed

SEARCHES = 2  # the fewest that can show which topics are stable


def counts_of(table: Table) -> np.ndarray:
    assert isinstance(table, Dirichlet)
    return dense(table.counts)


class Family(ABC):
    """A model's variational family. In an update, the earlier fit's documents stay as that fit left them."""

    settling_passes: int  # by plain means, between the first topics and the first ascent

    def __init__(self, job: Job["Composed", object]) -> None:
        self.job, self.corpus, self.topics = job, job.corpus, job.model.topics
        self.composition = job.model.compose(job.corpus)
        # The parts' parameters are fitted during the start, and then stay as they are.
        self.fitted = self.composition.start(job.saved, job.start.means() if job.start else None)
        self.earlier = {} if job.start is None else job.start.tables

    @property
    def first(self) -> int:
        """The number of earlier documents."""
        return self.earlier["doc_topic"].shape[0] if self.earlier else 0

    @abstractmethod
    def shard(self, documents: np.ndarray) -> Shard: ...

    def start(self) -> tuple[Topics, np.ndarray]:
        """First counts of words by topic, and of topics in the table that spans shards."""
        return self.first_topics(), self.earlier_shared()

    @abstractmethod
    def earlier_shared(self) -> np.ndarray:
        """The earlier documents' counts in the table that spans shards: zeros if there are none."""

    def earlier_sizes(self) -> np.ndarray:
        """The earlier documents' tokens in each topic, which unsmoothed topics do not record."""
        return counts_of(self.earlier[self.composition.shares.table]).sum(axis=0, dtype=np.float64)

    @abstractmethod
    def tables(self, shards: Sequence[Shard], shared: np.ndarray, alpha: RowPrior) -> dict[str, Table]:
        """Every table but "topic_word"."""

    def first_topics(self) -> Topics:
        """Counts from the search that also starts the samplers.

        exp E log θ all but rules out whatever is rare, so coordinate ascent stays near where it starts.
        """
        corpus = self.corpus
        shape = len(corpus.vocabulary), self.topics
        guess = Guess.found(self.job, StartOptions(searches=SEARCHES))
        if guess is None:  # one topic, or too many to search for
            counts = corpus.word_counts[:, None].astype(np.float32) * self.job.rng.random(shape, np.float32)
        else:
            counts = np.zeros(shape, np.float32)
            counts[guess.words] = guess.word_counts
        return Topics.of(counts * np.float32(len(corpus.words) / counts.sum()))

    def gathered(self, shards: Sequence[Shard]) -> np.ndarray:
        """The shards' states in one documents x topics table, with zeros for the earlier documents."""
        table = disk.zeros((len(self.corpus), self.topics), np.float32, self.corpus.folder)
        for shard in shards:
            table[shard.documents] = shard.state
        return table
