"""The rule for all that leaves in a shared fit or an anonymous report: five documents stand behind it.

A word, a value of a column, a topic's words or a figure about fewer documents could point to one of them.
The parts of a split document count once, and a document that says nothing does not count.
"""

import itertools
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from topicframe.compute import ragged
from topicframe.corpus import Corpus
from topicframe.state import State, Table

FEWEST = 5  # documents behind any word or value that is shown: a usual least cell in published statistics
RARE_WORD = "<rare word "  # how each name starts that a shared fit has in place of a word
MOST_CHARACTERS = 20_000_000  # of text that are searched for a word. Stopping early can only withhold more
_WORD = re.compile(r"[^\W_]+")


class Shared(NamedTuple):
    """What a part has in a fit that is saved without its documents, where that differs from the full fit.

    `options` replace the model's, and `encoding` the part's. `tables` gives those that a state gains, or has
    in place of its own. `columns` are the metadata columns that the part reads of new documents.
    """

    options: Mapping[str, object] = {}
    encoding: Any = None
    tables: Callable[[State], Mapping[str, Table]] = lambda state: {}
    columns: Sequence[str] = ()


class Crowd:
    """Says what in a corpus enough documents stand behind."""

    def __init__(self, corpus: Corpus) -> None:
        self.corpus, self.counted = corpus, corpus.has_content

    def sizes(self, rows: np.ndarray, sets: np.ndarray, count: int) -> np.ndarray:
        """The whole documents in each of `count` sets, where row `rows[i]` is in the set `sets[i]`."""
        counted = self.counted[rows]
        pairs = np.sort(self.corpus.wholes[rows[counted]].astype(np.int64) * count + sets[counted])
        # np.unique would hash them, which is many times as slow as sorting.
        return np.bincount(pairs[np.diff(pairs, prepend=-1) > 0] % count, minlength=count)

    def backs(self, rows: np.ndarray, sets: np.ndarray, count: int) -> np.ndarray:
        """Whether each of those sets is large enough to speak of."""
        return self.sizes(rows, sets, count) >= FEWEST

    @cached_property
    def words(self) -> np.ndarray:
        """A mask of the vocabulary."""
        corpus = self.corpus
        words, offsets = corpus.words, corpus.offsets
        if corpus.whole_count < len(corpus):
            words, _ = ragged.take(words, offsets, np.argsort(corpus.wholes, kind="stable"))
            offsets = ragged.offsets_of(np.bincount(corpus.wholes, corpus.lengths).astype(np.int64))
        return ragged.rows_holding(words, offsets, len(corpus.vocabulary)) >= FEWEST

    @cached_property
    def vocabulary(self) -> list[str]:
        """With a number in place of each rare word, so that every table keeps its shape and its figures."""
        pairs = enumerate(zip(self.corpus.vocabulary, self.words, strict=True))
        return [word if is_common else f"{RARE_WORD}{place}>" for place, (word, is_common) in pairs]

    def says(self, text: str) -> bool:
        """Whether enough documents are known to hold each word of a name or a phrase."""
        words = _words_in(text) - self._vocabulary_words
        return all(self._text_words[word] >= FEWEST for word in words)

    def may_mention(self, keyword: str) -> bool:
        """Whether the texts hold the start of each word of a keyword, though preparation dropped it."""
        return all(any(known.startswith(word) for known in self._text_words) for word in _words_in(keyword))

    def has_rare_word(self, text: str) -> bool:
        """Whether a name has a word of the vocabulary that too few documents hold."""
        return not self._rare_words.isdisjoint(_words_in(text))

    @cached_property
    def _rare_words(self) -> set[str]:
        return (
            _words_in(" ".join(itertools.compress(self.corpus.vocabulary, ~self.words)))
            - self._vocabulary_words
        )

    @cached_property
    def _vocabulary_words(self) -> set[str]:
        return _words_in(" ".join(itertools.compress(self.corpus.vocabulary, self.words)))

    @cached_property
    def _text_words(self) -> Counter[str]:
        """The documents that hold each word as it was written. A saved fit has only their first lines."""
        held, size = defaultdict[int, set[str]](set), 0
        for document, text in zip(
            self.corpus.wholes, self.corpus.texts or self.corpus.excerpts or (), strict=False
        ):
            held[document] |= _words_in(text)
            if (size := size + len(text)) > MOST_CHARACTERS:
                break
        return Counter(word for words in held.values() for word in words)

    def values(self, column: str) -> Callable[[object], bool]:
        """A test of whether enough documents have a value of this column, however it is spelt."""
        from topicframe.corpus.covariates import level_key  # it loads pandas, which --help must not

        held = defaultdict[str, set[int]](set)
        cells, wholes = self.corpus.metadata[column], self.corpus.wholes
        for row in np.flatnonzero(self.counted).tolist():
            for value in cell if isinstance(cell := cells[row], list) else [cell]:
                if len(holders := held[level_key(value)]) < FEWEST:
                    holders.add(wholes[row])
        return lambda value: len(held.get(level_key(value), ())) >= FEWEST

    def blurred(self, numbers: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
        """The number of each row, or of these rows, replaced so that no value is one document's.

        Neighbouring values are averaged in runs of five documents or more (microaggregation), so a value
        that five have stays as it is. The four documents at either end join the nearest run without
        entering its mean, where an outlier would show through.
        """
        rows = np.arange(len(numbers)) if rows is None else rows
        distinct, places = np.unique(numbers, return_inverse=True)
        if (common := self.backs(rows, places, len(distinct))).all():
            return numbers
        holders, counted = defaultdict[int, set[int]](set), self.counted[rows]
        for place, document in zip(
            places[counted].tolist(), self.corpus.wholes[rows[counted]].tolist(), strict=True
        ):
            holders[place].add(document)

        def fifth(order: Sequence[int]) -> int:
            seen: set[int] = set()
            return next((at for at in order if len(seen := seen | holders[at]) >= FEWEST), order[-1])

        first, last = fifth(range(len(distinct))), fifth(range(len(distinct))[::-1])
        means, start, seen = np.full(len(distinct), np.nan), first, set[int]()
        for at in range(first, last + 1):
            seen |= holders[at]
            if len(seen) >= FEWEST:
                means[start : at + 1] = distinct[at] if common[at] else _rounded(distinct[start : at + 1])
                start, seen = at + 1, set()
        if start == first:  # too few for a run between the ends
            return np.full(len(numbers), _rounded(distinct))
        return means[np.clip(places, first, start - 1)]

    def blurred_column(self, column: str) -> list[object]:
        """The column with its numbers blurred, and None for any other value that too few documents have."""
        cells, is_common = self.corpus.metadata[column], self.values(column)
        if all(type(cell) in (int, float) for cell in cells) and not all(map(is_common, cells)):
            return list(self.blurred(np.array(cells, float)).tolist())
        return [
            [*filter(is_common, cell)] if isinstance(cell, list) else cell if is_common(cell) else None
            for cell in cells
        ]

    def blurred_corpus(self) -> Corpus:
        """What a component may learn a shareable encoding from: no rare word, value, id, name or text."""
        corpus = self.corpus
        metadata = {name: self.blurred_column(name) for name in corpus.metadata}
        bare = Corpus(corpus.words, corpus.offsets, self.vocabulary, metadata=metadata)
        return replace(bare, rules=corpus.rules, vectors=corpus.vectors, whole_numbers=corpus.wholes)


def _rounded(run: np.ndarray) -> float:
    """The mean, without the digits that are finer than the run's own width."""
    return round(float(run.mean()), -int(np.floor(np.log10((np.ptp(run) or abs(run[0]) or 1) / 2))))


def _words_in(text: str) -> set[str]:
    return set(_WORD.findall(unicodedata.normalize("NFKC", text).casefold()))
