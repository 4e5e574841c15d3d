"""A pass goes down the tree of slices, drawing each parent's rows, and passes the new counts back up.

Given their parents the slices are independent, and their own rows stay integrated out. Dense tables exist
only along the paths that threads are on. Between passes the state is the closeness τ and sparse counts.
"""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse
from scipy.special import gammaln

from topicframe import InputError, Job, Point
from topicframe.nested import Nested
from topicframe.plugin import ragged, seeds
from topicframe.priors import RowPrior
from topicframe.simd import padded_rows
from topicframe_gibbs.counts import count_type, row_width, streamed
from topicframe_gibbs.sliced.parents import Cells, add_cells, log_risings, prior_below

if TYPE_CHECKING:
    from topicframe_models.composition import Composition

FIRST_PASSES = 20  # through the tree alone, so that the first sweep does not undo the start
NOTHING = Cells(np.zeros(0, np.int32), np.zeros(0, np.uint16), np.zeros(0, np.int32))

# A slice's number, its words x topics prior and a generator → its new counts, or None if they stand.
Sweep = Callable[[int, np.ndarray, np.random.Generator], Cells | None]


class Tree:
    """The counts of each node: the pooled topics first, then level by level, and the slices last."""

    def __init__(self, job: Job, composition: "Composition") -> None:
        assert composition.sliced is not None
        self.job, self.topics = job, job.model.topics
        self.part = part = composition.sliced
        self.of_documents, levels = part.slices()
        self.starts = np.cumsum([0, 1, *map(len, levels)])  # the first node of each level
        below = (parents + first for parents, first in zip(levels, self.starts, strict=False))
        self.parents, self.depths = np.concatenate([[-1], *below]), ragged.row_of_each(self.starts)
        self.first_slice = int(self.starts[-2])
        self.closeness, self.cells = part.first_closeness(), [NOTHING] * len(self.parents)

    def begin(self, slices: Mapping[int, Cells], beta: RowPrior) -> None:
        """Take the slices' counts, and restore the rest or draw it to suit them."""
        if self.job.saved is None:
            self.suit(slices, beta, self.job.rng)
        else:
            self._take(slices)
            self._restore(self.job.saved)

    def suit(self, slices: Mapping[int, Cells], beta: RowPrior, rng: np.random.Generator) -> None:
        """Take the slices' counts, and draw the rest afresh."""
        self.cells = [NOTHING] * len(self.parents)
        self._take(slices)
        self.go_through(beta, rng)  # with no counts above them, cells pass up about one each
        for _ in range(FIRST_PASSES):
            self.go_through(beta, rng)
            self.draw_closeness(rng)

    def _take(self, slices: Mapping[int, Cells]) -> None:
        for number, cells in slices.items():
            self.cells[self.first_slice + number] = cells

    def draw_closeness(self, rng: np.random.Generator) -> None:
        sizes = np.split(np.array([cells.sizes(self.topics) for cells in self.cells]), self.starts[1:-1])
        self.closeness = self.part.draw_closeness(self.closeness, sizes, rng)

    def go_through(
        self, beta: RowPrior, rng: np.random.Generator, sweep: Sweep | None = None, in_turn: bool = False
    ) -> None:
        """Down the tree and up again. Slices that share anything else must be swept `in_turn`."""
        streams, each = (
            seeds(rng, 2 * len(self.parents)).reshape(2, -1),
            map if in_turn else self.job.workers.map,
        )

        def visit(node: int, prior: np.ndarray) -> Cells:
            node_rng, children = np.random.default_rng(streams[0, node]), np.flatnonzero(self.parents == node)
            if len(children):
                below = prior_below(self.cells[node], prior, self.closeness[self.depths[node]], node_rng)
                table = np.zeros((len(prior), self.topics), np.int32)
                for cells in each(lambda child: visit(child, below), children.tolist()):
                    add_cells(*cells, table)
                self.cells[node] = Cells.of(table)
            elif sweep is not None:
                self.cells[node] = sweep(node - self.first_slice, prior, node_rng) or self.cells[node]
            return self.cells[node].passed_up(prior, streams[1, node]) if node else NOTHING

        shape = self.topics, len(self.job.corpus.vocabulary)
        visit(0, padded_rows(np.broadcast_to(beta.block(), shape).T, row_width(self.topics)))

    def counts(self, node: int = 0) -> sparse.csr_array:
        """Topics x words; by default, what the slices have passed up to the pooled topics."""
        words, topics, counts = self.cells[node]
        counts = counts.astype(count_type(counts.max(initial=0)))
        return sparse.csr_array((counts, (topics, words)), (self.topics, len(self.job.corpus.vocabulary)))

    def tables(self, beta: RowPrior) -> dict[str, Any]:
        tables = list(map(self.counts, range(len(self.parents))))
        width, dtype = tables[0].shape[1], np.result_type(*{table.dtype for table in tables})
        strengths = np.vstack([np.ones(self.topics), self.closeness])[self.depths]
        nested = Nested(streamed(tables, width, dtype, self.job.corpus.folder), beta, self.parents, strengths)
        return {"slice_word": nested, "closeness": Point(self.closeness)}

    def log_evidence(self, mean: np.ndarray, node: int = 0) -> float:
        """log p(words | assignments) below a node with these mean rows, each parent being at its mean."""
        total, strengths = 0.0, self.closeness[self.depths[node]]
        for child in np.flatnonzero(self.parents == node).tolist():
            cells = self.cells[child]
            sizes = cells.sizes(self.topics)
            if child < self.first_slice:
                prior = mean * strengths[:, None]
                prior[cells.topics, cells.words] += cells.counts
                total += self.log_evidence(prior / (sizes + strengths)[:, None], child)
            else:
                rising = log_risings(*cells, mean, strengths).sum()
                total += rising - (gammaln(strengths + sizes) - gammaln(strengths)).sum()
        return total

    def checkpoint(self) -> dict[str, np.ndarray]:
        """The counts of every node but the slices, whose counts follow from the assignments."""
        inner = self.cells[: self.first_slice]
        nodes = np.repeat(np.arange(len(inner)), [len(cells.counts) for cells in inner])
        passed = np.array([nodes, *map(np.concatenate, zip(*inner, strict=True))], np.int32)
        return {"passed": passed, "closeness": self.closeness}

    def _restore(self, saved: Mapping[str, np.ndarray]) -> None:
        """The arrays come from a file, and will index tables without a bounds check."""
        passed, closeness = (np.asarray(saved.get(name, ())) for name in ("passed", "closeness"))
        corpus = self.job.corpus
        bounds = np.array([self.first_slice, len(corpus.vocabulary), self.topics, len(corpus.words) + 1])
        if (
            (passed.shape[:-1], passed.dtype, closeness.shape) != ((4,), np.int32, self.closeness.shape)
            or not np.all((passed >= 0) & (passed < bounds[:, None]))
            or not np.all(np.isfinite(closeness) & (closeness > 0))
        ):
            raise InputError("The saved slices do not fit the corpus, so the file is damaged. Fit again.")
        self.closeness = closeness
        for node in range(self.first_slice):
            _, words, topics, counts = np.ascontiguousarray(passed[:, passed[0] == node])
            self.cells[node] = Cells(words, topics.astype(np.uint16), counts)
