"""The author-topic model (Rosen-Zvi, Griffiths, Steyvers and Smyth 2004)."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from topicframe import Corpus
from topicframe.errors import whole_number
from topicframe.plugin import Simulated, Values, Wording, limits, ragged
from topicframe.state import Parameters
from topicframe_models.composed import Composed
from topicframe_models.parts.by_author import ByAuthor
from topicframe_models.parts.keywords import KeywordLimits, Keywords
from topicframe_models.parts.labels import Labels
from topicframe_models.parts.regression import Regression
from topicframe_models.simulation import Lengths, Simulation, numbered

if TYPE_CHECKING:
    from topicframe.base.types import Authors, Metadata


@dataclass(frozen=True, kw_only=True, eq=False)
class AuthorTopic(Composed):
    """Author-topic model: each author mixes topics, and each token is one co-author's."""

    name = "at"
    wording = Wording(
        "the author-topic model (Rosen-Zvi, Griffiths, Steyvers and Smyth 2004) with {topics} topics",
        (
            "Rosen-Zvi, Griffiths, Steyvers and Smyth (2004). The author-topic model for"
            " authors and documents. UAI.",
        ),
    )
    share_owner, shares = "authors", ByAuthor
    holds_merged = True
    optional_parts = (Regression, Keywords, KeywordLimits, Labels)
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
        """Learnt from above, the priors let topics form slowly, and fewer end up as halves of one.

        But so much smoothing would drown a small keyword topic. A search brings its own values.
        """
        return min(1.0, 25 / self.topics), 0.5 if self.keywords is None else 0.02

    def doc_topic(self, parameters: Values, corpus: Corpus) -> np.ndarray:
        return ByAuthor(self, corpus).doc_topic(parameters["author_topic"])

    def for_new_documents(self, parameters: Values, trained: Corpus, corpus: Corpus) -> tuple[Values, Corpus]:
        """New authors are numbered after the named ones, and an author with no token in training is new."""
        named = parameters["author_topic"][: len(trained.author_names)]
        kept = Parameters(
            list(parameters), lambda name: named if name == "author_topic" else parameters[name]
        )
        return kept, _with_silent_authors_as_new(trained, corpus)

    def warnings_for(self, trained: Corpus, corpus: Corpus) -> list[str]:
        corpus = _with_silent_authors_as_new(trained, corpus)
        used = np.unique(corpus.author_ids)
        if not len(new := used[used >= len(trained.author_names)]):
            return []
        examples = ", ".join(f"{corpus.author_names[at]!r:.60}" for at in new[:3]) + ", ..." * (len(new) > 3)
        return [
            f"The fit knows no text by {len(new):,} of the {len(used):,} authors ({examples}), so each is"
            " judged by one document at a time."
        ]

    def part_wordings(self) -> list[Wording]:
        pooled = Wording("An author's prior was the mean of those that their documents would have had.")
        return [*super().part_wordings(), *[pooled] * ("weights" in self.kinds())]

    def simulate(
        self, documents: int | None = None, length: Lengths = 100, words: int | None = None, seed: int = 0,
        *, like: Corpus | None = None, metadata: "Metadata" = None, authors: "Authors | int" = None,
        coauthors: int = 3, **given: Any,
    ) -> Simulated:  # fmt: skip
        """A corpus and its true parameters.

        `authors` is one list of names per document, or how many there are (by default one for every five
        documents). In that case each document gets from 1 to `coauthors` of them.
        """
        story = Simulation(self, seed, given)
        if like is not None:
            return story.told(like)
        if not (authors is None or isinstance(authors, int | np.integer)):
            authors = list(authors)
            blank = story.blank(len(authors) if documents is None else documents, length, words, metadata)
            return story.told(blank.labelled(authors))

        def with_bylines(blank: Corpus) -> Corpus:
            number = story.size(authors, "author_topic", 0, max(len(blank) // 5, 2))
            ids, offsets, names = _bylines(story.rng, len(blank), number, coauthors)
            return replace(blank, author_ids=ids, author_offsets=offsets, author_names=names)

        return story.told(story.blank(documents, length, words, metadata), with_bylines)


def _with_silent_authors_as_new(trained: Corpus, corpus: Corpus) -> Corpus:
    if trained.author_offsets is None or corpus.author_offsets is None:
        return corpus
    names, ids = corpus.author_names, corpus.author_ids
    silent = np.arange(len(names)) < len(trained.author_names)
    silent[trained.author_ids[np.repeat(trained.lengths > 0, np.diff(trained.author_offsets))]] = False
    if not silent[ids].any():
        return corpus
    return replace(corpus, author_ids=ids + len(names) * silent[ids], author_names=[*names, *names])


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
