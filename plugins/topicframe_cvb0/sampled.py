"""Searches for many topics, which keep a few sampled topics for each distinct word of each document."""

from typing import Protocol

import numpy as np
from scipy import sparse

from topicframe import Corpus, stop_if_interrupted
from topicframe.plugin import Pool, compact, disk, ragged, seeds
from topicframe.simd import LANES, aligned_zeros, padded, padded_rows
from topicframe_cvb0.runs import Draft, Run, Searcher, Task
from topicframe_cvb0.sampled_kernels import (
    BATCH,
    OFFSET_BITS,
    ROWS,
    Entries,
    Space,
    State,
    count_words,
    sweep,
    tally,
)
from topicframe_cvb0.spectral import Clustering

# `python -m tests.benchmarks.stability seeds larger` measures what these give.
PLENTY = 15_000  # tokens for each topic, past which two samples of an entry serve as well as four
LARGEST_ENTRY = 4  # tokens: a few samples of a larger one are so coarse that small topics get lost
MORE_ALPHA, MORE_BETA = 1.4, 2.0  # in the independent searches, to smooth over the samples' noise
NO_NORMS = np.zeros(0, np.float32)


class Problem:
    """What all searches of a corpus share. No document may be empty.

    Document d's α is multiplied, in the first topics, by row `patterns[d]` of `weights`. `boosts` are sparse
    additions to β for the first topics. An entry keeps 2 or 4 `samples`. It is a document's tokens of one
    word, up to the `largest` number of them.
    """

    def __init__(
        self, corpus: Corpus, samples: int, largest: int, patterns: np.ndarray, weights: np.ndarray,
        boosts: sparse.coo_array | None = None,
    ) -> None:  # fmt: skip
        self.size, self.weights, self.boosts = len(corpus.vocabulary), weights, boosts
        self.samples = samples
        self.entries, self.order = _entries(corpus, samples, largest)
        self.patterns, self.lengths = patterns[self.order].astype(np.uint32), corpus.lengths[self.order]
        self._places = np.argsort(self.order).astype(np.uint32)

    def documents(self, samples: np.ndarray, topics: int) -> sparse.csr_array:
        """N_dk in the corpus's order, given any number of samples of each entry."""
        shape = len(self.order), topics
        room = min(samples.size, shape[0] * topics) + 1
        counts, columns = np.empty(room, np.float32), np.empty(room, np.int32)
        row, ends = np.zeros(topics, np.float32), np.zeros(shape[0] + 1, np.int32)
        tally(self.entries, self._places, samples, row, counts, columns, ends)
        scale = self.samples // samples.shape[1]
        return sparse.csr_array((counts[: ends[-1]] * scale, columns[: ends[-1]].copy(), ends), shape)


def _entries(corpus: Corpus, samples: int, largest: int) -> tuple[Entries, np.ndarray]:
    """The entries, and the order of their documents."""
    counts, words, offsets = ragged.counted(corpus.words, corpus.offsets, len(corpus.vocabulary))
    pieces = -(-counts // largest)
    ends = ragged.offsets_of(pieces)
    parts = np.full(ends[-1], largest / samples, np.float32)
    parts[ends[1:] - 1] = (counts - largest * (pieces - 1)).astype(np.float32) / samples
    words, offsets = np.repeat(words, pieces), ends[offsets]
    del counts, pieces, ends
    order = np.argsort(-np.diff(offsets), kind="stable")
    words, (parts, offsets) = ragged.take(words, offsets, order)[0], ragged.take(parts, offsets, order)
    return Entries(offsets.astype(np.uint32), words.view(np.uint32), parts), order


class SampledCounts:
    """With no `samples` it starts empty, and documents join in the first pass. `alpha` is by topic."""

    def __init__(
        self, problem: Problem, alpha: np.ndarray, beta: float, rng: np.random.Generator,
        samples: np.ndarray | None = None,
    ) -> None:  # fmt: skip
        self.problem, self.beta, self.rng = problem, beta, rng
        self._batches = rng.permutation(-(-len(problem.lengths) // BATCH))
        self.assign(samples, alpha)

    @property
    def topics(self) -> int:
        return len(self.alpha)

    def assign(self, samples: np.ndarray | None, alpha: np.ndarray) -> None:
        """Go on from these samples, perhaps with another number of topics."""
        problem, self.alpha, self._is_empty = self.problem, alpha, samples is None
        table = aligned_zeros((problem.size, padded(self.topics)), np.float32)
        if samples is None:
            self.samples = np.zeros((len(problem.entries.words), problem.samples), np.uint16)
        else:
            self.samples = samples.astype(np.uint16, copy=False)
            count_words(problem.entries, self.samples, table)
        table += np.float32(self.beta)
        if problem.boosts is not None:
            table[problem.boosts.col, problem.boosts.row] += problem.boosts.data
        self._table, self._totals = table, np.ones(len(table), np.float32) @ table

    def join(self, homes: np.ndarray, alpha: np.ndarray) -> None:
        _renumber(self.samples.ravel(), homes)
        self.assign(self.samples, alpha)

    def split(self, parents: np.ndarray, is_moved: np.ndarray) -> None:
        twins = np.arange(self.topics)
        twins[parents] = self.topics + np.arange(len(parents))
        samples = np.where(is_moved[self.problem.entries.words, None], twins[self.samples], self.samples)
        self.assign(samples, np.append(self.alpha, self.alpha[parents]))

    def _alphas(self) -> np.ndarray:
        weights = self.problem.weights
        rows = np.ones((len(weights), 1)) * self.alpha
        rows[:, : weights.shape[1]] *= weights
        return rows

    def improve(self, passes: int, norms: np.ndarray = NO_NORMS) -> None:
        problem, alphas, width = self.problem, padded_rows(self._alphas()), padded(self.topics)
        state = State(self.samples, self._table, self._totals, norms)
        rows, lanes = aligned_zeros((ROWS, width), np.float32), aligned_zeros((BATCH, 2 * LANES), np.float32)
        for seed in seeds(self.rng, passes):
            stop_if_interrupted()
            uniforms = 1 - self.rng.random(2**OFFSET_BITS + width, np.float32)
            space = Space(rows, lanes, np.arange(LANES, dtype=np.float32), uniforms)
            priors = alphas, problem.patterns, self.topics
            sweep(problem.entries, self._batches, self._is_empty, state, *priors, seed, space)
            self._is_empty = False

    def score(self) -> float:
        """Make a pass, and give the mean log p(word | document) of a token with its entry left out."""
        self.improve(1, norms := np.zeros(len(self.samples), np.float32))
        problem, counts = self.problem, self.problem.entries.parts * self.problem.samples
        totals = problem.lengths + self._alphas().sum(axis=1)[problem.patterns]
        others = np.repeat(totals, np.diff(problem.entries.offsets)) - counts
        return float(np.average(np.log(norms / others), weights=counts))

    def documents(self) -> sparse.csr_array:
        """N_dk."""
        return self.problem.documents(self.samples, self.topics)

    def words(self) -> sparse.csr_array:
        """N_wk, without β and its rounding errors."""
        table, samples = self._table, self.problem.samples
        if (boosts := self.problem.boosts) is not None:
            table = table.copy()
            table[boosts.col, boosts.row] -= boosts.data
        cells = compact(table, self.topics, least=self.beta + 0.5 / samples)
        counts = np.rint((cells.data - np.float32(self.beta)) * samples) / samples
        return sparse.csr_array((counts, cells.indices.copy(), cells.indptr), cells.shape)

    def drawn_documents(self) -> sparse.csr_array:
        """Whole counts n_dk, from one of the samples of each entry."""
        count, chosen = self.problem.samples, np.empty((len(self.samples), 1), np.uint16)
        for turn in range(count):  # in turns, since an entry's samples come in the order of their lanes
            chosen[turn::count, 0] = self.samples[turn::count, turn]
        return self.problem.documents(chosen, self.topics)


def _renumber(samples: np.ndarray, homes: np.ndarray) -> None:
    """In place, and in pieces, since indexing makes a 64-bit copy."""
    for run in disk.pieces(len(samples), 64):
        samples[run] = homes.astype(np.uint16).take(samples[run])


class Sampled(Draft, Protocol):
    @property
    def samples(self) -> np.ndarray:
        """A few topics for each entry."""


class SampledSearcher(Searcher[Sampled]):
    """The searches take turns to supply the samples that the pooled topics start from."""

    def __init__(self, task: Task) -> None:
        samples = 2 if len(task.corpus.words) > PLENTY * task.topics else 4
        largest = LARGEST_ENTRY if task.has_many_documents else 1
        self.problem = Problem(task.corpus, samples, largest, task.patterns, task.weights, task.boosts)
        self.beta, self.samples = task.beta, np.empty((len(self.problem.entries.words), samples), np.uint16)

    def fresh(self, alpha: np.ndarray, clusters: Clustering | None, rng: np.random.Generator) -> Sampled:
        problem, samples = self.problem, None
        if clusters is not None:
            topics = clusters.spread(problem.entries.words, problem.entries.offsets, problem.order)
            samples = np.repeat(topics, problem.samples).reshape(-1, problem.samples)
        return SampledCounts(problem, MORE_ALPHA * alpha, MORE_BETA * self.beta, rng, samples)

    def remember(self, run: Sampled, turn: slice) -> None:
        kept, found = self.samples.ravel(), run.samples.ravel()
        kept[turn] = found[np.arange(*turn.indices(len(kept))) // (len(kept) // len(found))]

    def pooled(self, pool: Pool, homes: list[np.ndarray], alpha: np.ndarray, rng: np.random.Generator) -> Run:
        for number, of_search in enumerate(homes):
            _renumber(self.samples.ravel()[number :: len(homes)], of_search)
        return SampledCounts(self.problem, alpha, self.beta, rng, self.samples)
