"""One slice's sweep. Given its parent it is LDA whose β differs by topic, so the blocked kernels serve."""

from itertools import pairwise

import numpy as np
from scipy import sparse

from topicframe import Job
from topicframe.jit import compiled
from topicframe.plugin import Placed, ragged, seeds
from topicframe.simd import LANES, load, store, widen
from topicframe_gibbs.blocked.documents import DocumentShard, RowShard, shard_class
from topicframe_gibbs.blocked.layout import Layout, default_blocks, group_size
from topicframe_gibbs.blocked.sweeps import MOST_SHARDS, count_cell, drawn_masses, hand_back_cell, sweep_cell
from topicframe_gibbs.blocked.word_groups import Boosts, WordCounts, WordPrior
from topicframe_gibbs.counts import row_width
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
        runs = ragged.even_runs(offsets, min(-(-blocks // size), MOST_SHARDS))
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
        # The words that the slice lacks are one more block, which takes its share of the mass.
        self.block_of_word = np.full(len(frequencies), len(layout.block_starts) - 1, np.uint32)
        self.block_of_word[self.words] = ragged.row_of_each(layout.block_starts)
        self.floor = np.full(len(self.words), FLOOR, np.float32)

        def shard(members: np.ndarray) -> Placed[DocumentShard]:
            positions, offsets = ragged.spans(corpus.offsets, members)
            build = RowShard if weighted else shard_class(np.diff(offsets), job)
            words = np.searchsorted(present, corpus.words[positions]).astype(np.int32)
            return job.workers.place(build, layout, words, offsets, assigned[positions], self.topics)

        runs = ragged.even_runs(offsets, min(layout.groups, MOST_SHARDS))
        self.documents = [documents[run] for run in runs if run.stop > run.start]  # of each shard
        self.shards = list(map(shard, self.documents))

    def _counted(self) -> list[WordCounts]:
        sizes = ((rows.stop - rows.start, blocks.stop - blocks.start) for blocks, rows in self.groups)
        groups = [WordCounts.empty(*size, self.topics, self.commonest) for size in sizes]
        self.workers.rotate(self.shards, list(map(Placed, groups)), count_cell)
        return groups

    def hand_back(self, parts: sparse.csr_array, rng: np.random.Generator) -> None:
        groups = list(map(Placed, self._counted()))
        self.workers.rotate(self.shards, groups, hand_back_cell, parts, seeds(rng, 1)[0])

    def swept(self, sweeps: int, prior: np.ndarray, alpha: np.ndarray, rng: np.random.Generator) -> Cells:
        """Its counts after this many sweeps under a words x topics prior."""
        groups = self._counted()
        placed = list(map(Placed, groups))
        prior_sums = np.zeros((len(self.layout.block_starts), row_width(self.topics)))
        if sweeps:
            _add_rows(prior, self.block_of_word, prior_sums)
        for streams in seeds(rng, sweeps * len(groups) * len(self.shards)).reshape(
            sweeps, len(groups), len(self.shards)
        ):
            priors = self._word_priors(
                prior, prior_sums, np.concatenate([group.totals for group in groups]), rng
            )
            self.workers.rotate(self.shards, placed, sweep_cell, priors, alpha, streams)
        table = np.concatenate([group.counts[:, : self.topics] for group in groups])
        rows = self.layout.rows  # in the words' order, which spares each kept state a sort
        return Cells.of(table.take(rows, axis=0), self.words.take(rows))

    def _word_priors(
        self, prior: np.ndarray, prior_sums: np.ndarray, counts: np.ndarray, rng: np.random.Generator
    ) -> list[WordPrior]:
        """`prior_sums` and `counts` are blocks x topics."""
        shapes, totals, floor = prior_sums + FLOOR, prior_sums.astype(np.float32), self.floor
        shapes[:-1] += counts
        mass = drawn_masses(rng, shapes[:, : self.topics].T)
        return [
            WordPrior(
                floor[rows], floor[blocks], mass[blocks], Boosts(self.words[rows], prior, totals[blocks])
            )
            for blocks, rows in self.groups
        ]


@compiled(_nrt=False)
def _add_rows(table: np.ndarray, blocks: np.ndarray, sums: np.ndarray) -> None:
    for word, block in enumerate(blocks):
        for k in range(0, table.shape[1], LANES):
            store(sums, (block, k), load(sums, (block, k)) + widen(load(table, (word, k))))
