"""Documents as compact arrays."""

from collections.abc import Hashable, Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from topicframe.base.limits import MAX_DOCUMENTS, MAX_TOKENS, MAX_WORDS
from topicframe.base.types import Authors, Ids, Matrix, Metadata
from topicframe.calls.corpus import CorpusCalls
from topicframe.compute import disk, ragged
from topicframe.corpus import columns
from topicframe.corpus.recipe import Recipe
from topicframe.corpus.stored import StoredTexts
from topicframe.errors import InputError, whole_number

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from topicframe.corpus.text import TextRules

EXCERPT_LENGTH = 300  # characters: a whole post, or enough of a longer text to tell its subject
SOURCE = "source_document"  # the column that names the document of which a row is a part


@dataclass(frozen=True, eq=False, repr=False)
class Corpus(CorpusCalls):
    """Document d is `words[offsets[d]:offsets[d + 1]]`, as positions in `vocabulary`. Authors likewise."""

    words: np.ndarray
    offsets: np.ndarray
    vocabulary: list[str]
    author_ids: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int32))
    author_offsets: np.ndarray | None = None
    author_names: list[str] = field(default_factory=list)
    given_ids: Sequence[Any] | None = None  # JSON values
    metadata: Mapping[str, Sequence[Any]] = field(default_factory=dict)  # columns of JSON values
    rules: "TextRules | None" = None  # how the text became tokens
    # The raw text, so that a Fit can tokenise it by its own rules. Only excerpts of it are ever saved.
    texts: Sequence[str] | None = None
    saved_excerpts: Sequence[str] | None = None
    notes: Sequence[str] = ()  # what preparation kept and dropped
    # For tokens held out of training documents: the position and fingerprint of each document's other part.
    twins: np.ndarray | None = None
    # Once documents are split: a number that the parts of each share. Ids cannot serve, as they may repeat.
    whole_numbers: np.ndarray | None = None
    read_for_fit: bool = False  # by `read(source, fit=fit)`, so a Fit takes its tokens as they are
    vectors: np.ndarray | None = None  # a row for each document, which describes its whole text
    recipe: Recipe | None = None  # how `read` took the documents from their file

    def __post_init__(self) -> None:
        whole_number("The number of tokens", len(self.words), 0, MAX_TOKENS)
        whole_number("The number of documents", len(self.offsets) - 1, 0, MAX_DOCUMENTS)
        whole_number("The size of the vocabulary", len(self.vocabulary), 0, MAX_WORDS)
        checked: dict[str, object] = {"vocabulary": ragged.distinct_names("vocabulary", self.vocabulary)}
        checked["words"], checked["offsets"] = ragged.validate(
            "words", self.words, self.offsets, len(self.vocabulary)
        )
        listed: dict[str, Sized | None] = {
            f"the column {name!r}": self.metadata[name] for name in self.metadata
        }
        listed |= {"ids": self.given_ids, "texts": self.texts, "excerpts": self.saved_excerpts}
        listed |= {"twins": self.twins, "whole_numbers": self.whole_numbers, "vectors": self.vectors}
        if self.whole_numbers is not None:
            checked["whole_numbers"] = np.asarray(self.whole_numbers, np.int64)
        if self.author_offsets is not None:
            checked["author_ids"], checked["author_offsets"] = ragged.validate(
                "authors", self.author_ids, self.author_offsets, len(self.author_names)
            )
            listed["authors"] = self.author_offsets[1:]
        for name, column in listed.items():
            if column is not None and len(column) != len(self):
                raise InputError(
                    f"There are {len(self):,} documents, but {name} has {len(column):,} entries."
                )
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    @classmethod
    def from_tokens(
        cls,
        token_lists: Iterable[Iterable[str]],
        authors: Authors = None,
        ids: Ids = None,
        metadata: Metadata = None,
    ) -> "Corpus":
        """Take tokens as given: nothing is filtered.

        Parameters
        ----------
        token_lists
            A list of words for each document.
        authors
            A list of names for each document.
        ids
            An id for each document.
        metadata
            A frame or a dictionary of columns, with a value for each document.
        """
        return cls(*ragged.encode("tokens", token_lists)).labelled(authors, ids, metadata)

    @classmethod
    def from_matrix(
        cls,
        counts: Matrix,
        vocabulary: Iterable[str],
        authors: Authors = None,
        ids: Ids = None,
        metadata: Metadata = None,
    ) -> "Corpus":
        """Take a dense or sparse documents x words table of counts.

        Parameters
        ----------
        counts
            How often each document has each word.
        vocabulary
            The word of each column.
        authors
            A list of names for each document.
        ids
            An id for each document.
        metadata
            A frame or a dictionary of columns, with a value for each document.
        """
        names = ragged.distinct_names("vocabulary", vocabulary)
        return cls(*ragged.from_counts(counts, len(names)), names).labelled(authors, ids, metadata)

    def labelled(self, authors: Authors = None, ids: Ids = None, metadata: Metadata = None) -> "Corpus":
        """A copy with other authors or ids, or with more columns.

        Parameters
        ----------
        authors
            A list of names for each document.
        ids
            An id for each document.
        metadata
            A frame or a dictionary of columns, with a value for each document.
        """
        changes: dict[str, Any] = {}
        if authors is not None:
            ids_, offsets, names = ragged.encode("authors", authors, once=True)
            changes |= {"author_ids": ids_, "author_offsets": offsets, "author_names": names}
        if ids is not None:
            changes["given_ids"] = columns.plain_values("ids", ids)
        if metadata is not None:
            given = {str(name): columns.plain_values(name, column) for name, column in metadata.items()}
            clean, *_ = columns.cleaned({name: column for name, column in given.items() if name != SOURCE})
            changes["metadata"] = {**self.metadata, **given, **clean}
            if self.whole_numbers is not None and len(given.get(SOURCE, ())) == len(self):
                changes["whole_numbers"] = _by_source(given[SOURCE], self.whole_numbers.tolist())
        return replace(self, **changes) if changes else self

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __repr__(self) -> str:
        return f"<Corpus: {self.summary()}>"

    def _repr_html_(self) -> str:
        from topicframe.corpus.notebook import corpus_html

        return corpus_html(self)

    def summary(self) -> str:
        """Its numbers of documents, tokens and words, on one line."""
        parts = [f"{len(self):,} documents", f"{len(self.words):,} tokens", f"{len(self.vocabulary):,} words"]
        if self.author_offsets is not None:
            parts.append(f"{len(self.author_names):,} authors")
        if empty := np.count_nonzero(self.lengths == 0):
            parts.append(f"{empty:,} empty")
        return ", ".join(parts)

    @property
    def folder(self) -> Path | None:
        """For a corpus whose tokens are on disk, the folder that takes large working arrays too."""
        return disk.folder_of(self.words)

    @cached_property
    def lengths(self) -> np.ndarray:
        """The number of tokens in each document."""
        return np.diff(self.offsets)

    @property
    def token_documents(self) -> np.ndarray:
        """The document of each token."""
        return ragged.row_of_each(self.offsets)

    @cached_property
    def word_counts(self) -> np.ndarray:
        """How often each word occurs."""
        return ragged.tally(self.words, len(self.vocabulary))

    @cached_property
    def wholes(self) -> np.ndarray:
        """For each row, the number of its whole document: from 0, without gaps, and equal for its parts.

        Parts come from `split_words`, or share a value in the user's own column `source_document`.
        """
        if self.whole_numbers is not None:
            return np.unique(self.whole_numbers, return_inverse=True)[1]
        if SOURCE in self.metadata:
            return _by_source(self.metadata[SOURCE], range(len(self)))
        return np.arange(len(self))

    @property
    def first_parts(self) -> np.ndarray:
        """The first row of each whole document."""
        return np.unique(self.wholes, return_index=True)[1]

    @property
    def has_content(self) -> np.ndarray:
        """Whether each document has anything to go by: a token, or a vector."""
        return (self.lengths > 0) | (self.vectors is not None)

    @property
    def whole_count(self) -> int:
        """The number of documents, where the parts of one count once."""
        return int(self.wholes.max(initial=-1)) + 1

    @property
    def ids(self) -> list[Any]:
        """The given ids, or else positions from 0."""
        return list(range(len(self)) if self.given_ids is None else self.given_ids)

    @property
    def authors(self) -> list[list[str]] | None:
        """One list of names per document."""
        if self.author_offsets is None:
            return None
        return ragged.decode(self.author_ids, self.author_offsets, self.author_names)

    @cached_property
    def excerpts(self) -> Sequence[str] | None:
        """The start of each document's text."""
        if self.saved_excerpts is not None or self.texts is None:
            return self.saved_excerpts
        if isinstance(self.texts, StoredTexts) and self.texts.folder:
            return self.texts.beginnings(EXCERPT_LENGTH)
        return [text[:EXCERPT_LENGTH] for text in self.texts]

    def tokens(self) -> list[list[str]]:
        """A list of words for each document."""
        return ragged.decode(self.words, self.offsets, self.vocabulary)

    def to_matrix(self) -> "csr_array":
        """Documents x words counts, as a SciPy CSR array with sorted columns."""
        from scipy.sparse import csr_array

        size = len(self.vocabulary)
        return csr_array(ragged.counted(self.words, self.offsets, size), shape=(len(self), size))

    def take(self, documents: np.ndarray | Sequence[int] | slice) -> "Corpus":
        """The documents at these positions, with the same vocabulary and author names."""
        chosen = np.arange(len(self))[documents]
        rows = chosen.tolist()

        def pick(column: Sequence[object] | None) -> Sequence[object] | None:
            if isinstance(column, StoredTexts):  # which need not be decoded
                return column.subset(chosen)
            return None if column is None else [column[row] for row in rows]

        changes: dict[str, Any] = {name: pick(getattr(self, name)) for name in ("texts", "saved_excerpts")}
        changes["given_ids"] = rows if self.given_ids is None else pick(self.given_ids)
        changes["metadata"] = {name: pick(column) for name, column in self.metadata.items()}
        changes["words"], changes["offsets"] = ragged.take(self.words, self.offsets, chosen)
        if self.author_offsets is not None:
            changes["author_ids"], changes["author_offsets"] = ragged.take(
                self.author_ids, self.author_offsets, chosen
            )
        for name in ("twins", "whole_numbers", "vectors"):
            if (array := getattr(self, name)) is not None:
                changes[name] = array[chosen]
        return replace(self, **changes)

    def keep_tokens(self, kept: np.ndarray) -> "Corpus":
        """Every document, with only the tokens that the mask keeps. Raw text and vectors no longer apply."""
        words, offsets = ragged.rewritten(self.words, self.offsets, lambda run: (self.words[run], kept[run]))
        return replace(
            self, words=words, offsets=offsets, texts=None, saved_excerpts=self.excerpts, vectors=None
        )

    def reindex(self, vocabulary: list[str], author_names: Sequence[str] = ()) -> "Corpus":
        """Number words by another vocabulary, dropping the rest. New authors follow `author_names`."""
        changes: dict[str, Any] = {}
        if vocabulary != self.vocabulary:
            numbers = ragged.positions(self.vocabulary, vocabulary)
            changes["words"], changes["offsets"] = ragged.renumber(self.words, self.offsets, numbers)
            changes["vocabulary"] = vocabulary
        names = list(dict.fromkeys([*author_names, *self.author_names]))
        if self.author_offsets is not None and names != self.author_names:
            changes["author_ids"] = ragged.positions(self.author_names, names)[self.author_ids]
            changes["author_names"] = names
        return replace(self, **changes) if changes else self

    def split(self, fraction: float = 0.1, seed: int = 0, by: str = "documents") -> tuple["Corpus", "Corpus"]:
        """Training and test corpora.

        Parameters
        ----------
        fraction
            The share to hold out.
        seed
            The seed of the choice.
        by
            Hold out whole "documents", or that share of every document's "tokens".
        """
        from topicframe.splits import split

        return split(self, fraction, seed, by)


def is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def numbered(keys: Iterable[Hashable]) -> np.ndarray:
    """Numbers from 0 in order of first appearance, equal for equal keys."""
    numbers: dict[Hashable, int] = {}
    return np.fromiter((numbers.setdefault(key, len(numbers)) for key in keys), np.int64)


def _by_source(sources: Iterable[object], otherwise: Iterable[int]) -> np.ndarray:
    pairs = zip(sources, otherwise, strict=True)
    return numbered(number if is_blank(source) else str(source) for source, number in pairs)
