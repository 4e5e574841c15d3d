"""Soft topic assignments for a corpus, and the passes of CVB0 that improve them."""

from collections.abc import Iterator
from copy import copy
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from topicframe import Corpus, stop_if_interrupted
from topicframe.plugin import Workers, compact, disk, ragged, seeds, turns
from topicframe.simd import LANES, aligned_zeros, padded, padded_rows
from topicframe_cvb0.kernels import PARTS, Cell, Priors, Space, Tables, draw, sweep

SMALLEST_CELL = 25_000  # fewer tokens do not repay handing them to a thread
LEAST_GROUPS = 4  # a document's counts are brought up to date this many times a pass


class SoftCounts:
    """Runs of documents (shards) meet runs of words (groups) in turns, so no two threads share a count.

    `alpha` has a value for each topic, and `beta` one for each word. Call `restart` first.

    `weigh` makes α differ by document. `boosts` are sparse additions to β for the first topics.
    """

    alpha: np.ndarray
    beta: np.ndarray
    boosts: sparse.sparray | None = None

    def __init__(self, corpus: Corpus, workers: Workers, repeats: bool = False) -> None:
        self.corpus, self.workers, self.repeats = corpus, workers, repeats
        shards = ragged.shard_count(len(corpus.words), SMALLEST_CELL)
        self.shards = [run for run in ragged.even_runs(corpus.offsets, shards) if run.stop > run.start]
        groups = ragged.even_runs(ragged.offsets_of(corpus.word_counts), max(shards, LEAST_GROUPS))

        def cells(shard: slice) -> list[Cell]:
            offsets = corpus.offsets[shard.start : shard.stop + 1]
            words = corpus.words[offsets[0] : offsets[-1]].copy()
            shape = len(offsets) - 1, len(corpus.vocabulary)
            table = sparse.csr_array((np.ones(len(words), np.float32), words, offsets - offsets[0]), shape)
            table.sum_duplicates()
            return workers.overflow.keep([_cell(table[:, group], group.start) for group in groups])

        self.cells = workers.map(cells, self.shards)
        self.weigh(np.zeros(len(corpus), np.int64), np.ones((1, 0)))

    def twin(self) -> "SoftCounts":
        """The same corpus and priors, with assignments of its own."""
        twin = copy(self)
        twin.cells = [[cell._replace(gamma=_gamma(len(cell.words))) for cell in row] for row in self.cells]
        return twin

    def weigh(self, patterns: np.ndarray, weights: np.ndarray) -> None:
        """Multiply document d's α, in the first topics, by row `patterns[d]` of `weights`."""
        self.patterns, self.weights = patterns, weights

    @property
    def alphas(self) -> np.ndarray:
        """α for each pattern."""
        rows = np.tile(self.alpha, (len(self.weights), 1))
        rows[:, : self.weights.shape[1]] *= self.weights
        return rows

    @property
    def topics(self) -> int:
        return len(self.alpha)

    @property
    def documents(self) -> np.ndarray:
        """N_dk. Rounding can leave a count a little below 0."""
        return self._tables.documents[:, : self.topics]

    @property
    def words(self) -> np.ndarray:
        """N_wk."""
        words = self._tables.words[:, : self.topics]
        return words if self.boosts is None else self._boosted(words.copy(), -1)

    def filled_documents(self) -> sparse.csr_array:
        return compact(self._tables.documents, self.topics, least=1 / PARTS).copy()

    def filled_words(self) -> sparse.csr_array:
        words = self._tables.words if self.boosts is None else self._boosted(self._tables.words.copy(), -1)
        return compact(words, self.topics, least=1 / PARTS).copy()

    def _boosted(self, words: np.ndarray, sign: int = 1) -> np.ndarray:
        """The kernel reads boosts as tokens that never move."""
        if self.boosts is not None:
            cells = self.boosts.tocoo()
            words[cells.col, cells.row] += sign * cells.data
        return words

    def blank(self, dtype: DTypeLike = np.float32) -> tuple[np.ndarray, np.ndarray]:
        """Zeros for N_dk and N_wk, in rows of whole vectors."""
        width, corpus = padded(self.topics), self.corpus
        documents = _zeros((len(corpus), width), dtype, corpus.folder)
        return documents, aligned_zeros((len(corpus.vocabulary), width), dtype)

    def restart(self, documents: np.ndarray, words: np.ndarray, rng: np.random.Generator) -> None:
        """Start afresh, with each γ worked out from these counts, which are laid out as in `blank`."""
        for row in self.cells:
            for cell in row:
                cell.gamma[:] = 0
        new_documents, new_words = self.blank()
        self._tables = Tables(new_documents, self._boosted(new_words), new_words.sum(axis=0))
        self._pass(Tables(documents, self._boosted(words), np.ones(len(words), np.float32) @ words), rng)

    def improve(self, passes: int, rng: np.random.Generator) -> float:
        """Returns the last pass's Σ log p(word | document), each worked out with its token left out."""
        for _ in range(passes - 1):
            self._pass(self._tables, rng)
        lengths = self.corpus.lengths
        others = np.maximum(lengths - 1, 0) + self.alphas.sum(axis=1)[self.patterns]
        return self._pass(self._tables, rng, scored=True) - float(lengths @ np.log(others))

    def drawn(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Whole counts n_dk and n_wk, from one draw of every token's topic."""
        documents, words = self.blank(np.int32)
        for tasks in self._turns(rng):
            self.workers.map(lambda task: draw(task[0], documents[task[1]], words, task[2]), tasks)
        return documents[:, : self.topics], words[:, : self.topics]

    def _pass(self, given: Tables, rng: np.random.Generator, scored: bool = False) -> float:
        stop_if_interrupted()
        tables, alphas = self._tables, padded_rows(self.alphas)
        beta = self.beta.astype(np.float32), np.float32(self.beta.sum())

        def work(cell: Cell, shard: slice, seed: np.uint64) -> tuple[np.ndarray, float]:
            # Each cell has its own copy of N_k, and the others hear of its changes after the turn.
            old = Tables(given.documents[shard], given.words, given.totals.copy())
            new = (
                old
                if given is tables
                else Tables(tables.documents[shard], tables.words, tables.totals.copy())
            )
            space = Space.of(cell, alphas.shape[1])
            sweep(cell, old, new, Priors(alphas, self.patterns[shard], *beta), self.repeats, seed, space)
            return new.totals - tables.totals, float(np.log(space.norms) @ cell.counts) if scored else 0.0

        score = 0.0
        for tasks in self._turns(rng):
            for change, logs in self.workers.map(lambda task: work(*task), tasks):
                tables.totals[:] += change
                score += logs
        return score

    def _turns(self, rng: np.random.Generator) -> Iterator[list[tuple[Cell, slice, np.uint64]]]:
        """Cells that share no count, each with its documents and a random stream."""
        shards, groups = len(self.cells), len(self.cells[0])
        streams = seeds(rng, shards * groups).reshape(shards, groups)
        for pairs in turns(shards, groups):
            yield [(self.cells[row][column], self.shards[row], streams[row, column]) for row, column in pairs]


def _cell(table: sparse.csr_array, first_word: int) -> Cell:
    words = (table.indices + first_word).astype(np.uint32)
    return Cell(table.indptr.astype(np.uint32), words, table.data, _gamma(table.nnz))


def _gamma(entries: int) -> np.ndarray:
    return aligned_zeros((entries, 2 * LANES), np.uint16)


def _zeros(shape: tuple[int, int], dtype: DTypeLike, folder: Path | None) -> np.ndarray:
    return aligned_zeros(shape, dtype) if folder is None else disk.zeros(shape, dtype, folder)
