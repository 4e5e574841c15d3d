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

FEWEST = 5
RARE_WORD = "<rare word "  # how each name starts that a shared fit has in place of a word
MOST_CHARACTERS = 20_000_000  # of text that are searched for a word. Stopping early can only withhold more
_WORD = re.compile(r"[^\W_]+")


class Shared(NamedTuple):
    """What a model or one of its components changes in a fit that is saved without its documents.

    `options` replace the model's, and `encoding` the component's. `tables` gives those that a state gains
    or has in place of its own.
    """

    options: Mapping[str, Any] = {}
    encoding: Any = None
    tables: Callable[[State], Mapping[str, Table]] = lambda state: {}


class Crowd:
    """Says what in a corpus enough documents stand behind."""

    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus
        self.counted = (corpus.lengths > 0) | (corpus.vectors is not None)

    def sizes(self, rows: np.ndarray, sets: np.ndarray, count: int) -> np.ndarray:
        """The whole documents in each of `count` sets, where row `rows[i]` is in the set `sets[i]`."""
        counted = self.counted[rows]
        pairs = np.unique(self.corpus.wholes[rows[counted]].astype(np.int64) * count + sets[counted])
        return np.bincount(pairs % count, minlength=count)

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
        return all(word in self._vocabulary_words or word in self._text_words for word in _words_in(text))

    @cached_property
    def _vocabulary_words(self) -> set[str]:
        return _words_in(" ".join(itertools.compress(self.corpus.vocabulary, self.words)))

    @cached_property
    def _text_words(self) -> set[str]:
        """With those that preparation dropped or changed. A saved fit has only the starts of its texts."""
        held, size = defaultdict[int, set[str]](set), 0
        for whole, text in zip(
            self.corpus.wholes, self.corpus.texts or self.corpus.excerpts or (), strict=False
        ):
            held[whole] |= _words_in(text)
            if (size := size + len(text)) > MOST_CHARACTERS:
                break
        spread = Counter(word for words in held.values() for word in words)
        return {word for word, documents in spread.items() if documents >= FEWEST}

    def values(self, column: str) -> Callable[[Any], bool]:
        """A test of whether enough documents have a value of this column, however it is spelt."""
        from topicframe.corpus.covariates import level_key  # it loads pandas, which --help must not

        held = defaultdict[str, set[int]](set)
        cells, wholes = self.corpus.metadata[column], self.corpus.wholes
        for row in np.flatnonzero(self.counted).tolist():
            for value in cell if isinstance(cell := cells[row], list) else [cell]:
                if len(own := held[level_key(value)]) < FEWEST:
                    own.add(wholes[row])
        return lambda value: len(held.get(level_key(value), ())) >= FEWEST

    def blurred(self, numbers: np.ndarray) -> np.ndarray:
        """Each row's number, replaced so that nothing learnt from them all is one document's.

        Neighbouring values are averaged in runs of five documents or more (microaggregation), so a value
        that five have stays as it is. A short run at either end joins its neighbour without entering the
        mean, where an outlier would show through.
        """
        distinct, places = np.unique(numbers, return_inverse=True)
        rows, wholes = np.flatnonzero(self.counted), self.corpus.wholes
        common = self.backs(rows, places[rows], len(distinct))
        if common.all():
            return numbers
        holders = defaultdict[int, set[int]](set)
        for row in rows.tolist():
            holders[places[row]].add(wholes[row])

        def inner_end(order: Sequence[int]) -> int:
            seen: set[int] = set()
            return next((at for at in order if len(seen := seen | holders[at]) >= FEWEST), order[-1])

        first, last = inner_end(range(len(distinct))), inner_end(range(len(distinct))[::-1])
        means, start, seen = np.where(common, distinct, np.nan), first, set[int]()
        for at in range(first, last + 1):
            seen |= holders[at]
            if common[at] or len(seen) >= FEWEST:
                means[start : at + 1] = distinct[at] if common[at] else _rounded(distinct[start : at + 1])
                start, seen = at + 1, set()
        if not len(known := np.flatnonzero(~np.isnan(means))):
            return np.zeros(len(numbers))
        return means[np.clip(places, known[0], known[-1])]

    def blurred_column(self, column: str) -> list[Any]:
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
    return round(float(run.mean()), -int(np.floor(np.log10(np.ptp(run) / 2))))


def _words_in(text: str) -> set[str]:
    return set(_WORD.findall(unicodedata.normalize("NFKC", text).casefold()))
