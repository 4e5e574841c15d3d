"""A sweep goes down the tree of slices, drawing each parent's rows, and passes the new counts back up.

Given their parents the slices are independent, and their own rows stay integrated out. Dense tables exist
only along the paths that threads are on. Between sweeps the state is the tokens' topics, τ and sparse counts.
"""

from collections.abc import Mapping
from functools import cached_property
from operator import methodcaller
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import gammaln

from topicframe import InputError, Point
from topicframe.nested import Nested
from topicframe.plugin import disk, ragged, seeds
from topicframe.simd import padded_rows
from topicframe_gibbs.blocked.documents import DocumentSampler
from topicframe_gibbs.blocked.sweeps import Shard
from topicframe_gibbs.counts import count_type, row_width, streamed
from topicframe_gibbs.sliced.parents import Cells, add_cells, prior_below
from topicframe_gibbs.sliced.slice import Slice

FIRST_PASSES = 20  # through the tree alone, so that the first sweep does not undo the start
NOTHING = Cells(np.zeros(0, np.int32), np.zeros(0, np.uint16), np.zeros(0, np.int32))


class SlicedSampler(DocumentSampler):
    def place_documents(self, assigned: np.ndarray) -> list[Any]:
        job, self.part = self.job, self.whole.sliced
        index, levels = self.part.slices()
        self.starts = np.cumsum([0, 1, *map(len, levels)])  # the first node of each level
        self.parents = np.concatenate(
            [[-1], *(own + first for own, first in zip(levels, self.starts, strict=False))]
        )
        self.depths = ragged.row_of_each(self.starts)
        filled = np.unique(index[job.corpus.lengths > 0])

        def built(number: int) -> Slice:
            return Slice(job, np.flatnonzero(index == number), assigned, self.whole.is_weighted)

        # One at a time on disk, where building a shard takes more memory than keeping it.
        slices = list((map if job.corpus.folder else job.workers.map)(built, filled))
        self.slices = dict(zip((filled + self.starts[-2]).tolist(), slices, strict=True))
        self.shards = [shard for own in slices for shard in own.shards]
        self.documents = [documents for own in slices for documents in own.documents]
        self.closeness, self.cells = self.part.first_closeness(), [NOTHING] * len(self.parents)
        for node, own in self.slices.items():
            self.cells[node] = own.swept(None, np.zeros(0), job.rng)
        if job.saved is not None:
            self._restore(job.saved)
        else:
            self._pass(job.rng, None)  # with no counts above them, cells pass up about one each
            for _ in range(FIRST_PASSES):
                self._pass(job.rng, None)
                self._draw_closeness(job.rng)
        return self.documents

    def step(self, rng: np.random.Generator) -> None:
        self.draw_parameters(rng)
        self._counts = None
        alpha = padded_rows(self.priors["alpha"], row_width(self.topics))
        self.begin_sweep(rng, alpha)
        self._pass(rng, alpha)
        self._draw_closeness(rng)

    def _draw_closeness(self, rng: np.random.Generator) -> None:
        sizes = np.split(np.array([cells.sizes(self.topics) for cells in self.cells]), self.starts[1:-1])
        self.closeness = self.part.draw_closeness(self.closeness, sizes, rng)

    def _pass(self, rng: np.random.Generator, alpha: np.ndarray | None) -> None:
        """Down the tree and up again. With no α the tokens keep their topics."""
        streams = seeds(rng, 2 * len(self.parents)).reshape(2, -1)

        def visit(node: int, prior: np.ndarray) -> Cells:
            own_rng, children = np.random.default_rng(streams[0, node]), np.flatnonzero(self.parents == node)
            if len(children):
                below = prior_below(self.cells[node], prior, self.closeness[self.depths[node]], own_rng)
                passed = self.job.workers.map(lambda child: visit(child, below), children.tolist())
                table = np.zeros((len(prior), self.topics), np.int32)
                for cells in passed:
                    add_cells(*cells, table)
                self.cells[node] = Cells.of(table)
            elif node in self.slices and alpha is not None:
                self.cells[node] = self.slices[node].swept(prior, alpha, own_rng)
            return self.cells[node].passed_up(prior, streams[1, node]) if node else NOTHING

        beta = self.whole.word_prior(self.values).block()
        shape = self.topics, len(self.job.corpus.vocabulary)
        visit(0, padded_rows(np.broadcast_to(beta, shape).T, row_width(self.topics)))

    def _table(self, node: int) -> sparse.csr_array:
        words, topics, counts = self.cells[node]
        counts = counts.astype(count_type(counts.max(initial=0)))
        return sparse.csr_array((counts, (topics, words)), (self.topics, len(self.job.corpus.vocabulary)))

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
        parts = (part for own in (self.from_shards(methodcaller("doc_topic")), [empty]) for part in own)
        by_slice = streamed(parts, self.topics, narrowest, corpus.folder)
        runs = (by_slice[self._rows[run]] for run in disk.pieces(len(corpus), self.topics))
        return {"doc_topic": streamed(runs, self.topics, narrowest, corpus.folder)}

    def word_counts(self) -> sparse.csr_array:
        """What the slices have passed up to the pooled topics."""
        return self._table(0)

    def _nested(self) -> Nested:
        tables = list(map(self._table, range(len(self.parents))))
        width, dtype = tables[0].shape[1], np.result_type(*{table.dtype for table in tables})
        strengths = np.vstack([np.ones(self.topics), self.closeness])[self.depths]
        prior = self.whole.word_prior(self.values)
        return Nested(streamed(tables, width, dtype, self.job.corpus.folder), prior, self.parents, strengths)

    def draw(self) -> Mapping[str, Any]:
        return {**super().draw(), "slice_word": self._nested(), "closeness": Point(self.closeness)}

    def objective(self) -> float:
        """log p(words, assignments), with each slice's parent at its mean given the counts."""
        total = self.dirichlets()["doc_topic"].log_evidence() + self.whole.log_prior(self.values)

        def evidence(node: int, mean: np.ndarray) -> float:
            prior, (words, topics, counts) = (
                mean * self.closeness[self.depths[node] - 1, :, None],
                self.cells[node],
            )
            sizes, strengths = self.cells[node].sizes(self.topics), self.closeness[self.depths[node] - 1]
            if node >= self.starts[-2]:
                own = prior[topics, words]
                return (gammaln(own + counts) - gammaln(own)).sum() - (
                    gammaln(strengths + sizes) - gammaln(strengths)
                ).sum()
            prior[topics, words] += counts
            return below(node, prior / (sizes + strengths)[:, None])

        def below(node: int, mean: np.ndarray) -> float:
            return sum(evidence(child, mean) for child in np.flatnonzero(self.parents == node).tolist())

        return total + below(0, self.dirichlets()["topic_word"].mean())

    def checkpoint(self) -> Mapping[str, np.ndarray]:
        """Each token's topic in the order of the corpus, and the counts of every node but the slices."""
        corpus, inner = self.job.corpus, self.cells[: self.starts[-2]]
        topics = disk.zeros(len(corpus.words), np.uint16, corpus.folder)
        for documents, own in zip(self.documents, self.from_shards(Shard.assignments), strict=True):
            topics[ragged.spans(corpus.offsets, documents)[0]] = own
        nodes = np.repeat(np.arange(len(inner)), [len(cells.counts) for cells in inner])
        passed = np.array([nodes, *map(np.concatenate, zip(*inner, strict=True))], np.int32)
        return {"topics": topics, "passed": passed, "closeness": self.closeness, **self.drawn}

    def _restore(self, saved: Mapping[str, np.ndarray]) -> None:
        """The arrays come from a file, and will index tables without a bounds check."""
        passed, closeness = (np.asarray(saved.get(name, ())) for name in ("passed", "closeness"))
        corpus = self.job.corpus
        bounds = np.array([self.starts[-2], len(corpus.vocabulary), self.topics, len(corpus.words) + 1])
        if (
            (passed.shape[:-1], passed.dtype, closeness.shape) != ((4,), np.int32, self.closeness.shape)
            or not np.all((passed >= 0) & (passed < bounds[:, None]))
            or not np.all(np.isfinite(closeness) & (closeness > 0))
        ):
            raise InputError("The saved slices do not fit the corpus, so the file is damaged. Fit again.")
        self.closeness = closeness
        for node in range(self.starts[-2]):
            _, words, topics, counts = np.ascontiguousarray(passed[:, passed[0] == node])
            self.cells[node] = Cells(words, topics.astype(np.uint16), counts)
