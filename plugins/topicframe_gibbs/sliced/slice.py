"""One slice's sweep. Given its parent it is LDA whose β differs by topic, so the blocked kernels serve."""

from itertools import pairwise
from typing import Any

import numpy as np

from topicframe import Job
from topicframe.jit import compiled
from topicframe.plugin import Placed, ragged, seeds
from topicframe.simd import aligned_zeros
from topicframe_gibbs.blocked.documents import RowShard, shard_kind
from topicframe_gibbs.blocked.layout import Layout, default_blocks, group_size
from topicframe_gibbs.blocked.sweeps import count_cell, drawn_masses, sweep_cell
from topicframe_gibbs.blocked.word_groups import Boosts, WordCounts
from topicframe_gibbs.sliced.parents import Cells

# Stands in for β, whose place the parent takes. It keeps 0 / 0 out of the kernels, and is never drawn.
FLOOR = 1e-20


class Slice:
    """Some documents' tokens. Its table of counts has only its own words, and lasts only for a pass."""

    def __init__(self, job: Job, documents: np.ndarray, assigned: np.ndarray, weighted: bool) -> None:
        corpus, self.topics, self.workers = job.corpus, job.model.topics, job.workers
        offsets = ragged.offsets_of(corpus.lengths[documents])
        size = group_size(self.topics)
        blocks = job.options.blocks or default_blocks(int(offsets[-1]), size)
        runs = ragged.even_runs(offsets, min(-(-blocks // size), 4 * ragged.MOST_SHARDS))
        tallies = (
            ragged.tally(ragged.take(corpus.words, corpus.offsets, documents[run])[0], len(corpus.vocabulary))
            for run in runs
        )
        frequencies = np.asarray(sum(tallies))
        present = np.flatnonzero(frequencies)
        self.commonest = int(frequencies.max())
        self.layout = layout = Layout.balanced(frequencies[present], blocks, size)
        self.words = present[layout.words].astype(np.uint32)  # the word in each row
        self.groups = [
            (slice(first, end), slice(*layout.block_starts[[first, end]].tolist()))
            for first, end in pairwise(layout.group_starts.tolist())
        ]  # the blocks and the rows of each

        def shard(own: np.ndarray) -> Placed[Any]:
            positions, offsets = ragged.spans(corpus.offsets, own)
            kind = RowShard if weighted else shard_kind(np.diff(offsets), job)
            words = np.searchsorted(present, corpus.words[positions]).astype(np.int32)
            return job.workers.place(kind, layout, words, offsets, assigned[positions], self.topics)

        runs = ragged.even_runs(offsets, min(layout.groups, 4 * ragged.MOST_SHARDS))
        self.documents = [documents[run] for run in runs if run.stop > run.start]  # of each shard
        self.shards = list(map(shard, self.documents))

    def swept(self, sweeps: int, prior: np.ndarray, alpha: np.ndarray, rng: np.random.Generator) -> Cells:
        """Its counts after this many sweeps under a words x topics prior."""
        sizes = ((rows.stop - rows.start, blocks.stop - blocks.start) for blocks, rows in self.groups)
        groups = [WordCounts.empty(*size, self.topics, self.commonest) for size in sizes]
        placed = list(map(Placed, groups))
        self.workers.rotate(self.shards, placed, count_cell)
        for _ in range(sweeps):
            streams = seeds(rng, len(groups) * len(self.shards)).reshape(len(groups), -1)
            priors = self._word_priors(prior, np.concatenate([group.totals for group in groups]), rng)
            self.workers.rotate(self.shards, placed, sweep_cell, priors, alpha, streams)
        cells = Cells.of(np.concatenate([group.counts[:, : self.topics] for group in groups]))
        return cells._replace(words=self.words[cells.words].astype(np.int32))

    def _word_priors(self, prior: np.ndarray, counts: np.ndarray, rng: Any) -> list[tuple[Any, ...]]:
        """The words that the slice lacks are one more block, which takes its share of the mass."""
        sums = np.zeros((len(counts) + 1, prior.shape[1]))
        blocks = np.full(len(prior), len(counts))
        blocks[self.words] = np.repeat(np.arange(len(counts)), np.diff(self.layout.block_starts))
        _add_rows(prior, blocks, sums)
        totals = aligned_zeros(counts.shape, np.float32)
        totals[:] = sums[:-1]
        sums[:-1] += counts
        mass = drawn_masses(rng, sums[:, : self.topics].T + FLOOR)
        floor = np.full(len(self.words), FLOOR, np.float32)
        return [
            (floor[rows], floor[members], mass[members], Boosts(self.words[rows], prior, totals[members]))
            for members, rows in self.groups
        ]


@compiled
def _add_rows(table: np.ndarray, blocks: np.ndarray, sums: np.ndarray) -> None:
    for word, block in enumerate(blocks):
        for k in range(table.shape[1]):
            sums[block, k] += table[word, k]
