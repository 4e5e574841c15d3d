"""θ_a ~ Dir(α). Each token picks one of its document's authors evenly, then a topic from that author's θ.

An author's weights are the mean of their documents', so a column that describes authors acts as it would on
documents. A token's hidden variable is (the author's place in the document's list) · K + topic.
"""

from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from topicframe import Corpus, Dirichlet, InputError, Point, State
from topicframe.errors import whole_number
from topicframe.plugin import Doubt, Tally, Tensor, disk, limits, ragged
from topicframe.priors import RowPrior, Weights
from topicframe.state import Table
from topicframe_models.composition import Composition
from topicframe_models.parts.shares import Shares, count
from topicframe_models.simulation import Simulation

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from topicframe_models.composed import Composed


class ByAuthor(Shares):
    """Document d has the authors `ids[offsets[d]:offsets[d + 1]]`, among the `rows` of "author_topic".

    A document with no authors gets an anonymous one of its own, numbered after the named ones.
    """

    table = "author_topic"
    dims: ClassVar = {"author_topic": ("author", "topic"), "author_share": ("authorship",)}
    are_documents = False

    def __init__(self, model: "Composed", corpus: Corpus) -> None:
        super().__init__(model, corpus)
        if corpus.author_offsets is None or not len(corpus.author_ids):
            raise InputError(
                "The author-topic model needs authors, and no document has any."
                " Give authors= when making the corpus."
            )
        named, sizes = len(corpus.author_names), np.diff(corpus.author_offsets)
        gaps = corpus.author_offsets[:-1][sizes == 0]
        self.ids = np.insert(corpus.author_ids, gaps, named + np.arange(len(gaps)))
        self.sizes, self.rows = np.maximum(sizes, 1), named + len(gaps)
        self.offsets = ragged.offsets_of(self.sizes)
        whole_number("topics x authors", self.topics * self.rows, most=limits.MAX_CELLS)

    def teams(self) -> np.ndarray:
        """A number for each document, the same for those with the same authors."""
        badges = np.random.default_rng(0).integers(2**63, size=self.rows, dtype=np.uint64)
        return np.add.reduceat(badges[self.ids], self.offsets[:-1])

    @cached_property
    def _evenly(self) -> "csr_array":
        """Documents x authors, with rows that sum to 1."""
        from scipy.sparse import csr_array

        parts = np.repeat(1 / self.sizes, self.sizes)
        return csr_array((parts, self.ids, self.offsets), shape=(len(self.corpus), self.rows))

    def doc_topic(self, table: np.ndarray) -> np.ndarray:
        """The mean of each document's authors' rows."""
        shape = len(self.corpus), table.shape[1]
        return disk.by_rows(lambda run: self._evenly[run] @ table, shape, self.corpus.folder)

    def doubt(self, state: State) -> Doubt | None:
        table = state.tables.get(self.table)
        if isinstance(table, Dirichlet) and np.isclose(table.sizes().sum(), len(self.corpus.words)):
            return Doubt(table, table.row_prior, self._evenly)
        return None

    @cached_property
    def _works(self) -> np.ndarray:
        return np.bincount(self.ids, minlength=self.rows)

    def _pooling(self, index: np.ndarray, rows: int) -> "csr_array":
        """Authors x rows: the share of each author's documents that have each row."""
        from scipy.sparse import csr_array

        cells = 1 / self._works[self.ids], (self.ids, np.repeat(index, self.sizes))
        return csr_array(cells, shape=(self.rows, rows))

    def pooled(self, weights: Weights) -> Weights:
        means = self._pooling(weights.index, len(weights.values)) @ _distinct_rows(weights)
        means[self._works == 0] = 1
        return Weights(np.arange(self.rows), means)

    def pymc_pooled(self, weights: Tensor) -> Tensor:
        import pytensor.tensor as pt

        blank = pt.as_tensor(np.outer(self._works == 0, np.ones(self.topics)))
        parts = weights[ragged.row_of_each(self.offsets)] / self._works[self.ids, None]
        return pt.inc_subtensor(blank[self.ids], parts)

    def unpooled(self, tally: Tally, weights: Weights, rng: np.random.Generator | None) -> Tally:
        """A sum of Poisson rates: each of an author's tables is credited to a row in proportion."""
        pooling = self._pooling(weights.index, len(weights.values))
        authors, rows = ragged.row_of_each(pooling.indptr), pooling.indices
        parts = pooling.data[:, None] * _distinct_rows(weights)[rows]
        totals = self.pooled(weights).values[authors]
        parts = np.divide(parts, totals, out=parts, where=totals > 0)
        seen, expected = np.zeros((2, len(weights.values), self.topics))
        np.add.at(expected, rows, parts * tally.expected[authors])
        if rng is None:
            np.add.at(seen, rows, parts * tally.seen[authors])
            return Tally(seen, expected)
        # One running sum over all topics and authors, in which an author's parts of a topic span 1.
        running = np.concatenate([[0], parts.T.cumsum()])
        whose, topics = np.divmod(
            np.repeat(np.arange(tally.seen.size), tally.seen.astype(int).ravel()), self.topics
        )
        first, end = (topics * len(rows) + pooling.indptr[whose + step] for step in (0, 1))
        picked = np.searchsorted(running, rng.uniform(running[first], running[end]), "right") - 1
        np.add.at(seen, (rows[np.clip(picked, first, end - 1) % len(rows)], topics), 1)
        return Tally(seen, expected)

    def author_shares(self, written: np.ndarray) -> np.ndarray:
        """From the tokens of each of `ids`, each named author's part of a document. Equal in an empty one."""
        lengths, evenly = (np.repeat(values, self.sizes) for values in (self.corpus.lengths, 1 / self.sizes))
        shares = np.divide(written, lengths, out=evenly, where=lengths > 0)
        return shares[self.ids < len(self.corpus.author_names)]

    def _writers(self, places: np.ndarray) -> np.ndarray:
        """Where each token's author stands in `ids`."""
        return self.offsets[self.corpus.token_documents] + places

    def choices(self) -> np.ndarray:
        return np.repeat(self.sizes * self.topics, self.corpus.lengths)

    def counted(self, assignments: np.ndarray, prior: RowPrior) -> tuple[np.ndarray, Dirichlet]:
        places, topics = np.divmod(assignments, self.topics)
        return topics, count(self.ids[self._writers(places)], topics, self.rows, prior, "alpha")

    def summaries(self, assignments: np.ndarray, tables: dict[str, Dirichlet]) -> dict[str, Table]:
        written = ragged.tally(self._writers(assignments // self.topics), len(self.ids))
        return {"author_share": Point(self.author_shares(written))}

    def log_picks(self) -> float:
        return -float(self.corpus.lengths @ np.log(self.sizes))

    def generate(self, story: Simulation, composition: Composition) -> np.ndarray:
        interests = story.table("author_topic", self.rows, composition.share_prior(story.truth))
        writers = self._writers(story.rng.integers(self.sizes[self.corpus.token_documents]))
        story.truth["author_share"] = self.author_shares(ragged.tally(writers, len(self.ids)))
        story.truth["doc_topic"] = self.doc_topic(interests)
        return story.choose(interests, self.ids[writers])

    def pymc_shares(self, alpha: np.ndarray, weights: Tensor | None, allowed: np.ndarray | None) -> Tensor:
        import pymc as pm
        import pytensor.tensor as pt

        pm.modelcontext(None).add_coord("author", range(self.rows))
        theta, documents = (
            self._pymc_table("author", alpha, weights, allowed),
            ragged.row_of_each(self.offsets),
        )
        blank = pt.zeros((len(self.corpus), self.topics))
        return pt.inc_subtensor(blank[documents], theta[self.ids] / self.sizes[documents, None])


def _distinct_rows(weights: Weights) -> np.ndarray:
    return weights.values if weights.coefficients is None else np.exp(weights.values @ weights.coefficients)
