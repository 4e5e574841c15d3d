"""LDA whose topics' words vary by slice: each pass through the tree sweeps every slice's tokens."""

from collections.abc import Mapping
from functools import cached_property
from operator import methodcaller

import numpy as np
from scipy import sparse

from topicframe.plugin import disk, ragged
from topicframe.simd import padded_rows
from topicframe.state import Table
from topicframe_gibbs.blocked.documents import DocumentSampler
from topicframe_gibbs.blocked.sweeps import Shard
from topicframe_gibbs.counts import count_type, row_width, streamed
from topicframe_gibbs.sliced.parents import Cells
from topicframe_gibbs.sliced.slice import Slice
from topicframe_gibbs.sliced.tree import Tree


class SlicedSampler(DocumentSampler):
    def place_documents(self, assigned: np.ndarray) -> list[np.ndarray]:
        job, self.tree = self.job, Tree(self.job, self.composition)
        index = self.tree.of_documents
        filled = np.unique(index[job.corpus.lengths > 0]).tolist()

        def built(number: int) -> Slice:
            return Slice(job, np.flatnonzero(index == number), assigned, self.composition.is_weighted)

        # One at a time on disk, where building a shard takes more memory than keeping it.
        slices = list((map if job.corpus.folder else job.workers.map)(built, filled))
        self.slices = dict(zip(filled, slices, strict=True))
        self.shards = [shard for part in slices for shard in part.shards]
        self.tree.begin(self._cells(job.rng), self.composition.word_prior(self.values))
        return [documents for part in slices for documents in part.documents]

    def _cells(self, rng: np.random.Generator) -> dict[int, Cells]:
        return {number: part.swept(0, np.zeros(0), np.zeros(0), rng) for number, part in self.slices.items()}

    def token_words(self) -> sparse.csr_array:
        return sum(self.tree.counts(self.tree.first_slice + n).astype(np.int64) for n in self.slices)

    def hand_back(self, parts: sparse.csr_array, rng: np.random.Generator) -> None:
        for part in self.slices.values():
            part.hand_back(parts, rng)
        self.tree.suit(self._cells(rng), self.composition.word_prior(self.values), rng)

    def step(self, rng: np.random.Generator) -> None:
        self.draw_parameters(rng)
        self._counts = None
        alpha = padded_rows(self.priors["alpha"], row_width(self.topics))
        self.begin_sweep(rng, alpha)
        # The tree costs more than a sweep. But parameters, drawn between passes, need many passes.
        sweeps = 1 if self.drawn else 2

        def swept(number: int, parent: np.ndarray, rng: np.random.Generator) -> Cells | None:
            return self.slices[number].swept(sweeps, parent, alpha, rng) if number in self.slices else None

        self.tree.go_through(self.composition.word_prior(self.values), rng, swept)
        self.tree.draw_closeness(rng)

    def learns_priors_after(self, iteration: int) -> bool:
        return iteration % 10 == 0 or super().learns_priors_after(iteration)

    @cached_property
    def _rows(self) -> np.ndarray:
        """Each document's place in the shards. Those of a slice with no tokens share a last, empty row."""
        order = np.concatenate(self.documents)
        rows = np.full(len(self.job.corpus), len(order))
        rows[order] = np.arange(len(order))
        return rows

    def owner_counts(self) -> Mapping[str, sparse.csr_array]:
        corpus = self.job.corpus
        narrowest = count_type(corpus.lengths.max())
        empty = sparse.csr_array((1, self.topics), dtype=narrowest)
        parts = (part for tables in (self.from_shards(methodcaller("doc_topic")), [empty]) for part in tables)
        by_slice = streamed(parts, self.topics, narrowest, corpus.folder)
        runs = (by_slice[self._rows[run]] for run in disk.pieces(len(corpus), self.topics))
        return {"doc_topic": streamed(runs, self.topics, narrowest, corpus.folder)}

    def word_counts(self) -> sparse.csr_array:
        return self.tree.counts()

    def draw(self) -> Mapping[str, Table]:
        return {**super().draw(), **self.tree.tables(self.composition.word_prior(self.values))}

    def objective(self) -> float:
        """log p(words, assignments), with each slice's parent at its mean given the counts."""
        tables = self.dirichlets()
        total = tables["doc_topic"].log_evidence() + self.composition.log_prior(self.values)
        return total + self.tree.log_evidence(tables["topic_word"].mean())

    def checkpoint(self) -> Mapping[str, np.ndarray]:
        """Each token's topic, in the order of the corpus."""
        corpus = self.job.corpus
        topics = disk.zeros(len(corpus.words), np.uint16, corpus.folder)
        for documents, assigned in zip(self.documents, self.from_shards(Shard.assignments), strict=True):
            topics[ragged.spans(corpus.offsets, np.asarray(documents))[0]] = assigned
        return {"topics": topics, **self.tree.checkpoint(), **self.drawn}
