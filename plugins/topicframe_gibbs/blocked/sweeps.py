"""A sweep over cells, exact on any number of threads: what LDA and the author-topic model share.

Each topic's mass on each vocabulary block is drawn, π_k ~ Dir(n_kb + β_b), and all else stays
integrated out. Cells that share no shard and no group are then independent, and run side by side.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise, repeat
from operator import attrgetter, methodcaller
from typing import Generic, TypeVar

import numpy as np
from scipy import sparse

from topicframe import Dirichlet, Job
from topicframe.plugin import Guess, Placed, compact, ragged, seeds
from topicframe.simd import padded_rows
from topicframe.state import dirichlet
from topicframe_gibbs import BlockOptions
from topicframe_gibbs.blocked import unmixing
from topicframe_gibbs.blocked.layout import Layout, default_blocks, group_size
from topicframe_gibbs.blocked.word_groups import MASS_SCALE, Boosts, Group, WordCounts, WordPrior, workspace
from topicframe_gibbs.composed import ComposedSampler
from topicframe_gibbs.counts import row_width, stacked

# A smaller mass counts as 0. It could only give subnormal weights, which are slow and never drawn.
SMALLEST_MASS = 1e-36
FIRST_IMPROVEMENTS = (
    3  # of the parts' parameters, to suit the topics that a search found; warm-up does the rest
)
WAVE = (
    4  # shards of a corpus on disk that are built, or read out, at once: that takes more memory than a sweep
)
MOST_SHARDS = 4 * ragged.MOST_SHARDS  # for a user who asks for more `blocks`, to fill a cluster


class Shard(ABC):
    """Some documents' tokens, cell by cell, and the counts that belong to those documents alone."""

    def __init__(
        self, cells: tuple[np.ndarray, np.ndarray, np.ndarray], assigned: np.ndarray, topics: int
    ) -> None:
        self.topics, self.workspace = topics, workspace(topics)
        self.tokens, self.positions, cell_starts = cells
        self.cells = [slice(*ends) for ends in pairwise(cell_starts.tolist())]
        self.tokens["topic"] = assigned[self.positions]

    def in_text_order(self, values: np.ndarray) -> np.ndarray:
        """Values that are in sampling order, put in the order of the documents' text."""
        ordered = np.empty(len(values), values.dtype)
        ordered[self.positions] = values
        return ordered

    def assignments(self) -> np.ndarray:
        return self.in_text_order(self.tokens["topic"])

    def recount(self) -> None:
        """Bring its own counts up to date with its tokens' topics."""
        raise NotImplementedError

    @abstractmethod
    def sweep(self, cell: slice, group: Group, alpha: np.ndarray, seed: np.uint64) -> None:
        """Resample a cell's tokens. Touches nothing but this shard and that group."""


AnyShard = TypeVar("AnyShard", bound=Shard)
Read = TypeVar("Read")


class BlockedSampler(ComposedSampler[BlockOptions], Generic[AnyShard]):
    """A subclass calls `place_shards`. On a cluster, only the groups travel."""

    trace_every = 10
    shards: Sequence[Placed[AnyShard]]

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        corpus = job.corpus
        self.frequencies = ragged.tally(corpus.words, len(corpus.vocabulary))
        size = group_size(self.topics)
        blocks = job.options.blocks or default_blocks(len(corpus.words), size)
        self.layout = Layout.balanced(self.frequencies, blocks, size)
        self.boosts = self._boosts_by_group()
        self.groups: list[Placed[WordCounts]] = []
        self._counts: dict[str, sparse.csr_array | sparse.csc_array] | None = None

    def search(self) -> Guess | None:
        """What the chosen start finds, if this chain needs one. Learnt priors begin at its values."""
        job = self.job
        guess = Guess.found(job, job.options) if job.saved is None and job.start is None else None
        if guess:
            self.priors, self.searches = self.priors | guess.learnt(job.priors), guess.searches
        return guess

    def suit_parameters_to(self, guess: Guess | None) -> None:
        """Once the shards are built. A search knows nothing of the parts' parameters."""
        for _ in range(FIRST_IMPROVEMENTS if guess and (self.composition.is_weighted or self.drawn) else 0):
            self.improve_parameters()

    def shard_ranges(self, offsets: np.ndarray) -> list[tuple[int, int]]:
        """Runs of documents with about equal numbers of tokens, at most one run for each group."""
        runs = ragged.even_runs(offsets, min(self.layout.groups, MOST_SHARDS))
        return [(run.start, run.stop) for run in runs if run.stop > run.start]

    def _waves(self, shards: int) -> list[slice]:
        size = WAVE if self.job.corpus.folder else shards
        return [slice(first, first + size) for first in range(0, shards, size)]

    def place_shards(self, place: Callable[[int], Placed[AnyShard]], shards: int) -> None:
        """Build the shards, and count their words."""
        numbers = (range(shards)[wave] for wave in self._waves(shards))
        self.shards = [shard for wave in numbers for shard in self.job.workers.map(place, wave)]
        self._count_words()

    def from_shards(self, function: Callable[[AnyShard], Read]) -> Iterator[Read]:
        """`function` of each shard in turn."""
        for wave in self._waves(len(self.shards)):
            yield from self.job.workers.call_each(self.shards[wave], function)

    def _count_words(self) -> None:
        block_starts, commonest = self.layout.block_starts, int(self.frequencies.max())

        def empty(number: int) -> Placed[WordCounts]:
            first, end = self.layout.group_starts[number : number + 2]
            sizes = block_starts[end] - block_starts[first], end - first, self.topics, commonest
            return self.job.workers.place(WordCounts.empty, *sizes, seat=number / self.layout.groups)

        self.groups = self.job.workers.map(empty, range(self.layout.groups))
        self._rotate(count_cell)

    def _rotate(self, meet: Callable[..., None], *common: object) -> None:
        totals = self.job.workers.rotate(self.shards, self.groups, meet, *common, report=attrgetter("totals"))
        self.totals = np.concatenate(totals)

    def draw_parameters(self, rng: np.random.Generator) -> None:
        is_due = self.iteration in unmixing.UNMIXED_AT and self.iteration < self.job.warmup
        if is_due and self.composition.mixed:
            self._unmix(rng)
        super().draw_parameters(rng)

    def _unmix(self, rng: np.random.Generator) -> None:
        parts = unmixing.owed_parts(self.prior_counts(), self.token_words(), self.pinned)
        if not parts.nnz:
            return
        self.hand_back(parts, rng)
        self.job.workers.call_each(self.shards, methodcaller("recount"))
        self._counts = None
        counts, updates = self.prior_counts(), self.composition.updates(self.values, rng, tunes=True)
        for _ in range(unmixing.PRIOR_DRAWS):
            updates.of_index(counts)
            updates.of_rows(counts)
        self.drawn = self.drawn | updates.changed

    def token_words(self) -> sparse.csr_array:
        """Topics x words: all the tokens, whatever their prior."""
        return self.word_counts().tocsr()

    def hand_back(self, parts: sparse.csr_array, rng: np.random.Generator) -> None:
        """Move the tokens as `unmixing` says, and count their words again."""
        self._rotate(hand_back_cell, parts, seeds(rng, 1)[0])
        self._count_words()

    def step(self, rng: np.random.Generator) -> None:
        self.draw_parameters(rng)
        self._counts = None
        if self.composition.draws_boosts:
            self.boosts = self._boosts_by_group()
        self.word_priors = self._word_priors(rng)
        alpha = padded_rows(self.priors["alpha"], row_width(self.topics))
        self.begin_sweep(rng, alpha)
        streams = seeds(rng, len(self.groups) * len(self.shards)).reshape(len(self.groups), -1)
        self._rotate(sweep_cell, self.word_priors, alpha, streams)

    def begin_sweep(self, rng: np.random.Generator, alpha: np.ndarray) -> None:
        """Draw whatever else the shards would share."""

    def _boosts_by_group(self) -> Sequence[Boosts | None]:
        layout, boosts = self.layout, self.composition.word_prior(self.values).boosts
        if boosts is None:
            return [None] * layout.groups
        by_word = boosts.T.tocsr()[layout.words]
        starts = (layout.block_starts[first : end + 1] for first, end in pairwise(layout.group_starts))
        return [Boosts.of(by_word[bounds[0] : bounds[-1]], bounds - bounds[0]) for bounds in starts]

    def _word_priors(self, rng: np.random.Generator) -> list[WordPrior]:
        """Each group's β_w and β_b, and a fresh draw of its masses."""
        layout = self.layout
        beta = self.priors["beta"][layout.words]
        beta_totals = np.add.reduceat(beta, layout.block_starts[:-1])
        shapes = self.totals[:, : self.topics].T + beta_totals
        if self.composition.boosts is not None:
            shapes += np.concatenate([of_group.totals for of_group in self.boosts if of_group])[
                :, : self.topics
            ].T
        mass = drawn_masses(rng, shapes)
        beta, beta_totals, rows = beta.astype(np.float32), beta_totals.astype(np.float32), layout.block_starts
        return [
            WordPrior(beta[rows[first] : rows[end]], beta_totals[first:end], mass[first:end], boosts)
            for (first, end), boosts in zip(pairwise(layout.group_starts.tolist()), self.boosts, strict=True)
        ]

    @abstractmethod
    def owner_counts(self) -> Mapping[str, sparse.csr_array]:
        """The counts whose prior is α, by the name of their table."""

    def prior_counts(self) -> sparse.csr_array:
        return (self._counts or self.owner_counts())[self.composition.shares.table]

    def learn_priors(self, estimate: Callable[..., np.ndarray]) -> None:
        for table in self.dirichlets().values():
            prior = self.job.priors[name := str(table.prior_name)]
            if prior.learn and table.row_prior.weights:
                self.improve_weights()
            elif prior.learn:
                self.priors = self.priors | {name: estimate(table.counts, self.priors[name], prior.learn)}

    def word_counts(self) -> sparse.csr_array | sparse.csc_array:
        parts = self.job.workers.call_each(self.groups, _word_counts, repeat(self.topics))
        return (stacked(parts) if len(parts) > 1 else parts[0])[self.layout.rows].T

    def dirichlets(self) -> dict[str, Dirichlet]:
        """The posterior given the assignments. The counts are gathered once for each state."""
        if self._counts is None:
            self._counts = {"topic_word": self.word_counts(), **self.owner_counts()}
        shares, words = self.composition.share_prior(self.values), self.composition.word_prior(self.values)
        return {
            name: Dirichlet(counts, words, "beta")
            if name == "topic_word"
            else Dirichlet(counts, shares, "alpha")
            for name, counts in self._counts.items()
        }

    def objective(self) -> float:
        evidence = sum(self.job.workers.map(Dirichlet.log_evidence, self.dirichlets().values()))
        return evidence + self.composition.shares.log_picks() + self.composition.log_prior(self.values)


def drawn_masses(rng: np.random.Generator, shapes: np.ndarray) -> np.ndarray:
    """Blocks x topics as the kernels read them, from the topics x blocks shapes of their Dirichlets."""
    drawn = dirichlet(rng, shapes).T
    return padded_rows(np.where(drawn < SMALLEST_MASS, 0, drawn * MASS_SCALE), row_width(len(shapes)))


def count_cell(shard: Shard, group: WordCounts, _: int, column: int) -> None:
    group.add(shard.tokens[shard.cells[column]])


def hand_back_cell(
    shard: Shard, group: WordCounts, row: int, column: int, parts: sparse.csr_array, seed: np.uint64
) -> None:
    stream = seeds(np.random.default_rng([int(seed), row, column]), 1)[0]
    unmixing.hand_back(shard.tokens[shard.cells[column]], group.counts, parts, stream)


def sweep_cell(
    shard: Shard,
    group: WordCounts,
    row: int,
    column: int,
    priors: Sequence[WordPrior],
    alpha: np.ndarray,
    streams: np.ndarray,
) -> None:
    if (cell := shard.cells[column]).stop > cell.start:
        shard.sweep(
            cell, Group._make([*group, *priors[column], shard.workspace]), alpha, streams[column, row]
        )


def _word_counts(group: WordCounts, topics: int) -> sparse.csr_array:
    return compact(group.counts, topics, int(group.totals.sum()))
