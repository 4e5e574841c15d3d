"""The author-topic model (Rosen-Zvi, Griffiths, Steyvers and Smyth 2004)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from topicframe import Corpus, Dirichlet, InputError, Point, Prior
from topicframe.errors import whole_number
from topicframe.plugin import disk, limits, ragged, resolve
from topicframe.state import Table
from topicframe_models.base import DirichletModel
from topicframe_models.counts import count, log_marginal
from topicframe_models.simulation import Lengths, Simulated, Simulation, numbered, size_of

Priors = Mapping[str, np.ndarray]


@dataclass(frozen=True, kw_only=True, eq=False)
class AuthorTopic(DirichletModel):
    """Author-topic model: each author mixes topics, and each token is one co-author's.

    θ_a ~ Dir(α). Each token picks one of its document's authors evenly, then a topic from that author's θ.
    Its hidden variable is (the author's place in the document's list) · K + topic.
    """

    name = "at"
    dims: ClassVar = {
        "topic_word": ("topic", "word"),
        "author_topic": ("author", "topic"),
        "author_share": ("authorship",),
        "doc_topic": ("document", "topic"),
    }
    tables: ClassVar = {
        name: f"topicframe_models.author_tables:{name}"
        for name in ("author_shares", "similar_authors", "attribution")
    }

    def starts(self) -> tuple[float, float]:
        """Learnt from above, the priors let topics form slowly, and fewer end up as halves of one."""
        return min(1.0, 25 / self.topics), 0.5

    def priors(self, corpus: Corpus) -> dict[str, Prior]:
        whole_number("topics x authors", self.topics * self.authorship(corpus)[2], most=limits.MAX_CELLS)
        return super().priors(corpus)

    def authorship(self, corpus: Corpus) -> tuple[np.ndarray, np.ndarray, int]:
        """Author ids, their offsets by document, and the number of rows of "author_topic".

        A document with no authors gets an anonymous one of its own, numbered after the named ones.
        """
        if corpus.author_offsets is None or not len(corpus.author_ids):
            raise InputError(
                "The author-topic model needs authors, and no document has any."
                " Give authors= when making the corpus (--authors COLUMN on the command line)."
            )
        named, sizes = len(corpus.author_names), np.diff(corpus.author_offsets)
        gaps = corpus.author_offsets[:-1][sizes == 0]
        ids = np.insert(corpus.author_ids, gaps, named + np.arange(len(gaps)))
        return ids, ragged.offsets_of(np.maximum(sizes, 1)), named + len(gaps)

    def doc_topic(self, parameters: Mapping[str, np.ndarray], corpus: Corpus) -> np.ndarray:
        """The mean of each document's authors' rows."""
        from scipy.sparse import csr_array

        ids, offsets, rows = self.authorship(corpus)
        sizes = np.diff(offsets)
        evenly = csr_array((np.repeat(1 / sizes, sizes), ids, offsets), shape=(len(corpus), rows))
        table = parameters["author_topic"]
        return disk.by_rows(lambda run: evenly[run] @ table, (len(corpus), table.shape[1]), corpus.folder)

    def choices(self, corpus: Corpus) -> np.ndarray:
        return np.repeat(np.diff(self.authorship(corpus)[1]) * self.topics, corpus.lengths)

    def _counts(self, corpus: Corpus, assignments: Any, priors: Priors) -> dict[str, Dirichlet]:
        ids, offsets, rows = self.authorship(corpus)
        places, topics = np.divmod(np.asarray(assignments, np.int64), self.topics)
        authors = ids[offsets[corpus.token_documents] + places]
        return {
            "topic_word": count(topics, corpus.words, self.topics, priors["beta"], "beta"),
            "author_topic": count(authors, topics, rows, priors["alpha"], "alpha"),
        }

    def _shares(self, corpus: Corpus, places: np.ndarray) -> np.ndarray:
        """Each named author's part of a document, beside `corpus.author_ids`. Equal in an empty one."""
        ids, offsets, _ = self.authorship(corpus)
        sizes = np.diff(offsets)
        tokens = np.bincount(offsets[corpus.token_documents] + places, minlength=len(ids))
        lengths = np.repeat(corpus.lengths, sizes)
        shares = np.where(lengths > 0, tokens / np.maximum(lengths, 1), np.repeat(1 / sizes, sizes))
        return shares[ids < len(corpus.author_names)]

    def conditional(self, corpus: Corpus, assignments: Any, priors: Priors) -> dict[str, Table]:
        shares = self._shares(corpus, np.asarray(assignments, np.int64) // self.topics)
        return {**self._counts(corpus, assignments, priors), "author_share": Point(shares)}

    def log_joint(self, corpus: Corpus, assignments: Any, priors: Priors) -> float:
        """p(w, z, x) = Π_k B(n_k + β) / B(β) · Π_a B(v_a + α) / B(α) · Π_d |A_d|^(−N_d)."""
        picks = corpus.lengths @ np.log(np.diff(self.authorship(corpus)[1]))
        return log_marginal(*self._counts(corpus, assignments, priors).values()) - float(picks)

    def simulate(
        self,
        documents: int | None = None,
        length: Lengths = 100,
        words: int | None = None,
        seed: int = 0,
        *,
        authors: int | Sequence[Sequence[str]] | None = None,
        coauthors: int = 3,
        topic_word: Any = None,
        author_topic: Any = None,
    ) -> Simulated:
        """A corpus and its true parameters.

        `authors` is one list of names per document, or how many there are (by default one for every five
        documents). In that case each document gets from 1 to `coauthors` of them.
        """
        if authors is None or isinstance(authors, int | np.integer):
            story = Simulation(self, size_of(documents, None, 0), length, words, seed, topic_word)
            documents = len(story.lengths)
            number = size_of(authors, author_topic, 0, max(documents // 5, 2))
            bylines = _bylines(story.rng, documents, number, coauthors)
        else:
            bylines = ragged.encode("authors", authors, once=True)
            documents = len(bylines[1]) - 1 if documents is None else documents
            story = Simulation(self, documents, length, words, seed, topic_word)
        lengths = ragged.offsets_of(story.lengths)
        blank = Corpus(np.zeros(lengths[-1], np.int32), lengths, [""], *bylines)
        ids, offsets, rows = self.authorship(blank)
        interests = story.table("author_topic", author_topic, rows, "alpha")
        owners = story.token_documents()
        places = story.rng.integers(np.diff(offsets)[owners])
        text = story.corpus(story.choose(interests, ids[offsets[owners] + places]))
        story.truth["author_share"] = self._shares(blank, places)
        story.truth["doc_topic"] = self.doc_topic(story.truth, blank)
        return Corpus(text.words, text.offsets, text.vocabulary, *bylines), story.truth

    def pymc_model(self, corpus: Corpus, priors: Priors) -> Any:
        return resolve("topicframe_pymc.models:author_topic")(self, corpus, priors)


def _bylines(
    rng: np.random.Generator, documents: int, authors: int, coauthors: int
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """From 1 to `coauthors` different authors for each document, as ids, offsets and names."""
    authors = whole_number("authors", authors, most=limits.MAX_DOCUMENTS)
    most = min(whole_number("coauthors", coauthors), authors)
    # Floyd's sampling without replacement, one place in every list at a time.
    teams = np.empty((documents, most), np.int32)
    for place, top in enumerate(range(authors - most, authors)):
        drawn = rng.integers(top + 1, size=documents)
        teams[:, place] = np.where((teams[:, :place] == drawn[:, None]).any(axis=1), top, drawn)
    sizes = rng.integers(1, most + 1, size=documents)
    ids = rng.permuted(teams, axis=1)[np.arange(most) < sizes[:, None]]
    return ids, ragged.offsets_of(sizes), numbered("a", authors)
