"""θ_a ~ Dir(α). Each token picks one of its document's authors evenly, then a topic from that author's θ.

Its hidden variable is (the author's place in the document's list) · K + topic.
"""

from typing import Any

import numpy as np

from topicframe import Corpus, Dirichlet, InputError, Point
from topicframe.errors import whole_number
from topicframe.plugin import disk, limits, ragged
from topicframe.priors import RowPrior
from topicframe.state import Table
from topicframe_models.composition import Composition
from topicframe_models.parts.shares import Shares, count
from topicframe_models.simulation import Simulation


class ByAuthor(Shares):
    """Document d has the authors `ids[offsets[d]:offsets[d + 1]]`, among the `rows` of "author_topic".

    A document with no authors gets an anonymous one of its own, numbered after the named ones.
    """

    kind = "authors"

    def __init__(self, model: Any, corpus: Corpus) -> None:
        super().__init__(model, corpus)
        if corpus.author_offsets is None or not len(corpus.author_ids):
            raise InputError(
                "The author-topic model needs authors, and no document has any."
                " Give authors= when making the corpus (--authors COLUMN on the command line)."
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

    def doc_topic(self, table: np.ndarray) -> np.ndarray:
        """The mean of each document's authors' rows."""
        from scipy.sparse import csr_array

        corpus, parts = self.corpus, np.repeat(1 / self.sizes, self.sizes)
        evenly = csr_array((parts, self.ids, self.offsets), shape=(len(corpus), self.rows))
        return disk.by_rows(lambda run: evenly[run] @ table, (len(corpus), table.shape[1]), corpus.folder)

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

    def counted(self, assignments: np.ndarray, prior: RowPrior) -> tuple[np.ndarray, dict[str, Dirichlet]]:
        places, topics = np.divmod(assignments, self.topics)
        return topics, {
            "author_topic": count(self.ids[self._writers(places)], topics, self.rows, prior, "alpha")
        }

    def summaries(self, assignments: np.ndarray, tables: dict[str, Dirichlet]) -> dict[str, Table]:
        written = ragged.tally(self._writers(assignments // self.topics), len(self.ids))
        return {"author_share": Point(self.author_shares(written))}

    def log_picks(self) -> float:
        return -float(self.corpus.lengths @ np.log(self.sizes))

    def generate(self, story: Simulation, whole: Composition) -> np.ndarray:
        interests = story.table("author_topic", self.rows, whole.share_prior(story.truth))
        writers = self._writers(story.rng.integers(self.sizes[self.corpus.token_documents]))
        story.truth["author_share"] = self.author_shares(ragged.tally(writers, len(self.ids)))
        story.truth["doc_topic"] = self.doc_topic(interests)
        return story.choose(interests, self.ids[writers])

    def observe(self, alpha: np.ndarray, weights: Any, topic_word: Any) -> None:
        import pymc as pm
        import pytensor.tensor as pt

        from topicframe_pymc import observe_words

        pm.modelcontext(None).add_coord("author", range(self.rows))
        theta, documents = (
            pm.Dirichlet("author_topic", alpha, shape=(self.rows, self.topics), dims=("author", "topic")),
            ragged.row_of_each(self.offsets),
        )
        blank = pt.zeros((len(self.corpus), self.topics))
        mean = pt.inc_subtensor(blank[documents], theta[self.ids] / self.sizes[documents, None])
        allowed = self.model.compose(self.corpus).allowed
        observe_words(self.corpus, mean if allowed is None else mean * allowed.rows(), topic_word)
