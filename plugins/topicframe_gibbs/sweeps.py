"""A sweep over cells, exact on any number of threads: what LDA and the author-topic model share.

Each topic's mass on each vocabulary block is drawn, π_k ~ Dir(n_kb + β_b), and all else stays
integrated out. Cells that share no shard and no group are then independent, and run side by side.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
from scipy import sparse

from topicframe import Dirichlet, Job, Kernel
from topicframe.ragged import tally
from topicframe.state import dirichlet
from topicframe_gibbs.counts import compact, log_evidence, row_width, stacked
from topicframe_gibbs.groups import MASS_SCALE, Group
from topicframe_gibbs.layout import MOST_SHARDS, Layout, default_blocks
from topicframe_gibbs.simd import aligned_zeros
from topicframe_gibbs.streams import seeds

# A smaller mass counts as 0. It could only give subnormal weights, which are slow and never drawn.
SMALLEST_MASS = 1e-36


class Shard(ABC):
    """Some documents' tokens, cell by cell, and the counts that belong to those documents alone."""

    def __init__(self, cells: tuple[np.ndarray, np.ndarray, np.ndarray], topics: np.ndarray) -> None:
        self.tokens, self.positions, cell_starts = cells
        self.cells = [slice(*ends) for ends in pairwise(cell_starts.tolist())]
        self.tokens["topic"] = topics[self.positions]

    def in_text_order(self, values: np.ndarray) -> np.ndarray:
        """Values that are in sampling order, put in the order of the documents' text."""
        ordered = np.empty(len(values), values.dtype)
        ordered[self.positions] = values
        return ordered

    def assignments(self) -> np.ndarray:
        return self.in_text_order(self.tokens["topic"])

    @abstractmethod
    def sweep(self, cell: slice, group: Group, alpha: np.ndarray, seed: np.uint64) -> None:
        """Resample a cell's tokens. Touches nothing but this shard and that group."""


class BlockedSampler(Kernel):
    """A subclass builds its shards and hands them to `count_words`."""

    trace_every = 10
    shards: Sequence[Shard]

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        corpus = job.corpus
        self.topics: int = job.model.topics
        self.frequencies = tally(corpus.words, len(corpus.vocabulary))
        self.layout = Layout.balanced(
            self.frequencies, job.options.blocks or default_blocks(len(corpus.words))
        )
        self.groups: list[Group] = []
        self._counts: dict[str, sparse.csr_array | sparse.csc_array] | None = None

    def shard_ranges(self, offsets: np.ndarray) -> list[tuple[int, int]]:
        """Runs of documents with about equal numbers of tokens, at most one run for each group."""
        count = min(self.layout.groups, 4 * MOST_SHARDS)
        cuts = np.searchsorted(offsets, np.arange(1, count) * offsets[-1] // count)
        return list(pairwise(np.unique([0, *cuts, len(offsets) - 1]).tolist()))

    def count_words(self) -> None:
        block_starts, commonest = self.layout.block_starts, int(self.frequencies.max())

        def counted(number: int) -> Group:
            first, end = self.layout.group_starts[number : number + 2]
            group = Group.empty(block_starts[end] - block_starts[first], end - first, self.topics, commonest)
            for shard in self.shards:
                group.add(shard.tokens[shard.cells[number]])
            return group

        self.groups = self.job.workers.map(counted, range(self.layout.groups))

    def step(self, rng: np.random.Generator) -> None:
        self._counts = None
        self._draw_masses(rng)
        alpha = aligned_zeros((row_width(self.topics),), np.float32)
        alpha[: self.topics] = self.priors["alpha"]
        self.begin_sweep(rng, alpha)
        streams = seeds(rng, len(self.groups) * len(self.shards)).reshape(len(self.groups), -1)
        for turn in range(len(self.groups)):
            tasks = []
            for number, shard in enumerate(self.shards):
                group = (number + turn) % len(self.groups)
                if (cell := shard.cells[group]).stop > cell.start:
                    tasks.append((shard, cell, self.groups[group], alpha, streams[group, number]))
            # Back and forth, so that a turn starts with the counts that are still in the cache.
            self.job.workers.map(lambda task: task[0].sweep(*task[1:]), tasks[:: -1 if turn % 2 else 1])

    def begin_sweep(self, rng: np.random.Generator, alpha: np.ndarray) -> None:
        """Draw whatever else the shards would share."""

    def _draw_masses(self, rng: np.random.Generator) -> None:
        layout = self.layout
        beta = self.priors["beta"][layout.words]
        beta_totals = np.add.reduceat(beta, layout.block_starts[:-1])
        totals = np.concatenate([group.totals[:, : self.topics] for group in self.groups])
        mass = dirichlet(rng, totals.T + beta_totals).T
        mass[mass < SMALLEST_MASS] = 0
        for group, (first, end) in zip(self.groups, pairwise(layout.group_starts.tolist()), strict=True):
            group.beta[:] = beta[layout.block_starts[first] : layout.block_starts[end]]
            group.beta_totals[:] = beta_totals[first:end]
            group.mass[:, : self.topics] = mass[first:end] * MASS_SCALE

    @abstractmethod
    def owner_counts(self) -> Mapping[str, sparse.csr_array]:
        """The counts whose prior is α, by the name of their table."""

    def dirichlets(self) -> dict[str, Dirichlet]:
        """The posterior given the assignments. The counts are gathered once for each state."""
        if self._counts is None:
            parts = self.job.workers.map(
                lambda group: compact(group.counts, self.topics, int(group.totals.sum())), self.groups
            )
            self._counts = {"topic_word": stacked(parts)[self.layout.rows].T, **self.owner_counts()}
        priors = {name: "beta" if name == "topic_word" else "alpha" for name in self._counts}
        return {
            name: Dirichlet(self._counts[name], self.priors[prior], prior) for name, prior in priors.items()
        }

    def objective(self) -> float:
        tables = self.dirichlets().values()
        return sum(self.job.workers.map(lambda table: log_evidence(table.counts, table.prior), tables))
