"""Collapsed Gibbs sampling for latent Dirichlet allocation."""

from abc import abstractmethod
from collections.abc import Mapping
from operator import methodcaller

import numpy as np
from scipy import sparse

from topicframe import Job
from topicframe.plugin import Placed, disk
from topicframe.simd import LANES, aligned_zeros
from topicframe.state import Table
from topicframe_cvb0.search import Guess, search_for
from topicframe_gibbs.blocked.document_kernels import FEW, sweep_few, sweep_lists, sweep_rows
from topicframe_gibbs.blocked.layout import GROUP, Layout
from topicframe_gibbs.blocked.start import starting_topics
from topicframe_gibbs.blocked.sweeps import BlockedSampler, Shard
from topicframe_gibbs.blocked.word_groups import Group
from topicframe_gibbs.counts import add_tokens, compact, count_table, row_width, streamed

LEAST_SEARCHED = 1000  # tokens: with fewer, a chain moves between modes by itself
MOST_SEARCHED = 2000  # topics: with more, the search's sample would have too few documents for each


class DocumentShard(Shard):
    """A run of documents. `offsets` start from 0, and `assigned` has a topic for each of `words`."""

    def __init__(
        self, layout: Layout, words: np.ndarray, offsets: np.ndarray, assigned: np.ndarray, topics: int
    ) -> None:
        documents = np.arange(len(offsets))
        super().__init__(layout.cells(words, offsets, documents, documents), assigned, topics)
        self.offsets = offsets

    @abstractmethod
    def doc_topic(self) -> sparse.csr_array:
        """n_dk."""


class RowShard(DocumentShard):
    """Keeps a row of counts for each document."""

    def __init__(
        self, layout: Layout, words: np.ndarray, offsets: np.ndarray, assigned: np.ndarray, topics: int
    ) -> None:
        super().__init__(layout, words, offsets, assigned, topics)
        self.has_few_topics = topics <= FEW
        self.counts = count_table(len(offsets) - 1, topics, np.diff(offsets).max())
        add_tokens(self.counts, self.tokens["document"], self.tokens["topic"])

    def sweep(self, cell: slice, group: Group, alpha: np.ndarray, seed: np.uint64) -> None:
        kernel = sweep_few if self.has_few_topics else sweep_rows
        kernel(self.tokens[cell], group, self.counts, alpha, seed)

    def doc_topic(self) -> sparse.csr_array:
        return compact(self.counts, self.topics, len(self.tokens))


class ListShard(DocumentShard):
    """Keeps only each document's list of topics: quicker when documents are short and topics many."""

    def __init__(
        self, layout: Layout, words: np.ndarray, offsets: np.ndarray, assigned: np.ndarray, topics: int
    ) -> None:
        super().__init__(layout, words, offsets, assigned, topics)
        # The kernel reads whole vectors, past the end of the last document.
        self.lists = np.append(assigned.astype(np.uint16), np.zeros(LANES, np.uint16))
        self.longest = int(np.diff(offsets).max())
        self.running = aligned_zeros((GROUP, row_width(max(self.longest, topics))), np.float32)

    def sweep(self, cell: slice, group: Group, alpha: np.ndarray, seed: np.uint64) -> None:
        tokens, positions = self.tokens[cell], self.positions[cell]
        sweep_lists(tokens, positions, group, self.lists, self.offsets, self.running, alpha, seed)

    def doc_topic(self) -> sparse.csr_array:
        ones = np.ones(len(self.tokens), np.uint16 if self.longest < 2**16 else np.int32)
        cells = ones, self.lists[:-LANES].astype(np.int32), self.offsets.astype(np.int32)
        counts = sparse.csr_array(cells, shape=(len(self.offsets) - 1, self.topics))
        counts.sum_duplicates()
        return counts


def shard_kind(lengths: np.ndarray, topics: int) -> type[DocumentShard]:
    """The quicker kind, going by the length of the average token's document."""
    typical = np.square(lengths, dtype=np.float64).sum() / max(lengths.sum(), 1)
    return ListShard if 8 * typical + 200 < topics else RowShard


class LDASampler(BlockedSampler):
    def __init__(self, job: Job) -> None:
        super().__init__(job)
        words, offsets, assigned = job.corpus.words, job.corpus.offsets, starting_topics(job, self._guess())
        ranges = self.shard_ranges(offsets)

        def shard(number: int) -> Placed[DocumentShard]:
            own = offsets[ranges[number][0] : ranges[number][1] + 1]
            tokens = slice(own[0], own[-1])
            parts = self.layout, words[tokens], own - own[0], assigned[tokens], self.topics
            return job.workers.place(shard_kind(np.diff(own), self.topics), *parts, seat=number / len(ranges))

        self.place_shards(shard, len(ranges))

    def _guess(self) -> Guess | None:
        """What the search finds, where it is wanted and can help. Learnt priors start from its own."""
        job = self.job
        is_fresh = job.saved is None and job.start is None and job.options.start == "cvb0"
        if not (is_fresh and len(job.corpus.words) >= LEAST_SEARCHED and 1 < self.topics <= MOST_SEARCHED):
            return None
        guess = search_for(job, job.options.rounds)
        self.priors |= guess.learnt(job.priors)
        return guess

    def owner_counts(self) -> Mapping[str, sparse.csr_array]:
        corpus, parts = self.job.corpus, self.from_shards(methodcaller("doc_topic"))
        narrowest = np.uint16 if corpus.lengths.max() < 2**16 else np.int32
        return {"doc_topic": streamed(parts, self.topics, narrowest, corpus.folder)}

    def draw(self) -> Mapping[str, Table]:
        return self.dirichlets()

    def checkpoint(self) -> Mapping[str, np.ndarray]:
        """Each token's topic, in the order of the corpus."""
        return {"topics": disk.joined(self.from_shards(Shard.assignments), np.uint16, self.job.corpus.folder)}
