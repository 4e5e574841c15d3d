"""Texts to word numbers, batch by batch, on a vocabulary that grows."""

import string
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import compress, count, islice
from operator import not_

import numpy as np

from topicframe.base.limits import MAX_WORDS
from topicframe.compute import ragged
from topicframe.corpus.text import chunks
from topicframe.corpus.text.batch import END, Batch
from topicframe.corpus.text.boilerplate import Remover
from topicframe.corpus.text.forms import Forms
from topicframe.corpus.text.rules import BUILT_IN, TextRules
from topicframe.corpus.text.words import ADDRESS, BREAK, MAX_WORD_LENGTH, Fate, find_words
from topicframe.errors import InputError, whole_number

MOST_CHUNKS = 1 << 19  # that are remembered, since in Chinese each sentence is one; then it starts afresh
_END = END.decode("utf-8", "surrogateescape")
_MARKERS = {BREAK: 0, ADDRESS: 1, _END: 2}  # words that stand for something else. Real words follow them


class Tokeniser:
    """Numbers words in the order met. Word 0 is the gap that punctuation and dropped words leave.

    Text is cut into chunks at its spaces, and the rules for words run once for each distinct chunk.
    """

    def __init__(self, rules: TextRules, gaps: bool = False) -> None:
        if rules.tokeniser not in BUILT_IN and rules.function is None:
            raise InputError(
                f"This fit used your own tokeniser, {rules.tokeniser!r:.80}, but a saved fit "
                "has no code. Give tokeniser= again when you read the documents with the fit."
            )
        self.rules, self.gaps, self.remover = rules, gaps, Remover(rules.boilerplate)
        self.addresses = 0  # that were dropped
        self.written, self._fates = (
            list(_MARKERS),
            bytearray([Fate.GAP] * len(_MARKERS)),
        )  # words as in the text
        self._word_numbers = defaultdict(count(len(_MARKERS)).__next__, _MARKERS)
        self._written_counts = self._counts = np.zeros(1, np.int64)
        self._starts = tuple(pattern[:-1] for pattern in rules.protected if pattern.endswith("*"))
        self._forget_chunks()
        self._marks_breaks = gaps or bool(rules.replacements)
        self._drops_punctuation = rules.tokeniser == "words" and not self._marks_breaks
        self._lowercase = rules.lowercase and not rules.lemmas_see_case
        # Folding ASCII first leaves fewer distinct chunks. Turkish has its own lower case of I.
        self._ascii_is_final = rules.language != "tr"
        upper = string.ascii_uppercase * (self._lowercase and self._ascii_is_final)
        marks = chunks.WHITE_SPACE + chunks.NEVER_IN_ADDRESSES * self._drops_punctuation
        self._folding = bytes.maketrans((upper + marks).encode(), (upper.lower() + " " * len(marks)).encode())
        self._forms = Forms(self) if rules.forms or rules.replacements else None

    @cached_property
    def vocabulary(self) -> list[str]:
        """Every word met, kept or not. Ask for it only after the last batch."""
        return self._forms.vocabulary(self._written_counts) if self._forms else self.written

    @property
    def fates(self) -> bytearray:
        """What becomes of each word of the vocabulary."""
        return self._forms.fates if self._forms else self._fates

    @property
    def counts(self) -> np.ndarray:
        """How often each word of the vocabulary has been met."""
        return self._counts[: len(self.fates)]

    def encode(self, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
        """The kept words of a batch, and its offsets. With `gaps`, a 0 parts words that were not adjacent."""
        self.rules.clean(batch, self.remover.remove)
        function = self.rules.function
        words = self._by_chunks(batch) if function is None else self._by_function(batch, function)
        self._list_new_words()
        markers = np.flatnonzero(words < len(_MARKERS))
        ends = markers[words.take(markers) == _MARKERS[_END]]
        self.addresses += int(np.count_nonzero(words.take(markers) == _MARKERS[ADDRESS]))
        words[markers] = 0
        if self._forms:
            self._written_counts = _counted(self._written_counts, words, len(self.written))
            words, ends = self._forms.apply(words, ends)
        offsets = np.concatenate([[0], ends + 1])
        self._counts = _counted(self._counts, words, len(self.fates))
        kept = np.frombuffer(self.fates, np.uint8).take(words) == Fate.KEPT
        if self.gaps:
            return words * kept, offsets
        places = np.flatnonzero(kept)
        return words.take(places), np.searchsorted(places, offsets)

    def words_of(self, text: str) -> list[str]:
        """The words of one of the user's entries, with BREAK for punctuation between them."""
        if self.rules.function is not None:
            return [token for token in self.rules.function(text) if token.strip()]
        spelt = (self.rules.spelt(chunk, self.rules.lowercase) for chunk in text.split())
        found = (word for chunk in spelt for word in self._words_in(chunk))
        words = [BREAK if word == ADDRESS else word for word in found]
        filled = [at for at, word in enumerate(words) if word]
        return words[filled[0] : filled[-1] + 1] if filled else []

    def is_protected(self, word: str) -> bool:
        lower = self.rules.spelt(word)
        return lower in self.rules.protected or lower.startswith(self._starts)

    def fate(self, word: str) -> Fate:
        rules = self.rules
        if word in _MARKERS:
            return Fate.GAP
        if rules.protected and self.is_protected(word):
            return Fate.KEPT
        if rules.spelt(word) in rules.stop_words:
            return Fate.STOP_WORD
        if rules.tokeniser != "words":
            return Fate.KEPT
        if not rules.numbers and not any(map(str.isalpha, word)):
            return Fate.NUMBER
        if len(word) < rules.min_length and word.lower() != word.upper():
            return Fate.SHORT
        return Fate.LONG if len(word) > MAX_WORD_LENGTH else Fate.KEPT

    def close(self) -> None:
        """Free the look-up tables now: they refer back to this object, so would wait for the collector."""
        del self._cache, self._word_numbers, self._chunk_numbers

    def _forget_chunks(self) -> None:
        """A chunk's number is its word's. If it has several, it is ~r for their run r of `_run_words`."""
        self._cache = chunks.ChunkCache(self._look_up)
        self._chunk_numbers: dict[str, int] = _MARKERS | dict.fromkeys(chunks.LINKS, _MARKERS[ADDRESS])
        self._run_words, self._run_offsets = array("i"), array("q", [0])

    def _by_chunks(self, batch: Batch) -> np.ndarray:
        data = batch.joined().translate(self._folding).removeprefix(b" " + END)
        if len(self._chunk_numbers) > MOST_CHUNKS:
            self._forget_chunks()
        numbers = self._cache.numbers(chunks.without_punctuation(data) if self._drops_punctuation else data)
        if not len(runs := np.flatnonzero(numbers < 0)):
            return numbers
        places, offsets = ragged.spans(np.asarray(self._run_offsets), ~numbers.take(runs))
        sizes = np.ones(len(numbers), np.int64)
        sizes[runs] = np.diff(offsets)
        words = numbers.repeat(sizes)
        words[words < 0] = np.asarray(self._run_words).take(places)
        return words

    def _look_up(self, listed: list[str]) -> list[int]:
        """Most chunks are a word as they stand. The rules run on the others, which are spelt all at once."""
        words, known = self._word_numbers, self._chunk_numbers
        are_words = (
            [chunk.isascii() and chunk.isalnum() for chunk in listed]
            if self._ascii_is_final
            else [False] * len(listed)
        )
        new = [chunk for chunk in compress(listed, map(not_, are_words)) if chunk not in known]
        spelt = dict(zip(new, self.rules.spelt("\n".join(new), self._lowercase).split("\n"), strict=False))
        return [
            words[chunk] if is_word else known.get(chunk) or self._new(chunk, spelt[chunk])
            for chunk, is_word in zip(listed, are_words, strict=True)
        ]

    def _new(self, chunk: str, spelt: str) -> int:
        found = self._words_in(spelt)
        words = [self._word_numbers[word] for word in found if word or self._marks_breaks]
        if len(words) == 1 and words[0]:
            number = words[0]
        else:
            number = -len(self._run_offsets)
            self._run_words.fromlist(words)
            self._run_offsets.append(len(self._run_words))
        self._chunk_numbers[chunk] = number
        return number

    def _words_in(self, spelt: str) -> list[str]:
        rules = self.rules
        return (
            spelt.split()
            if rules.tokeniser == "whitespace"
            else find_words(spelt, rules.language, rules.repair)
        )

    def _by_function(self, batch: Batch, function: Callable[[str], Iterable[str]]) -> np.ndarray:
        numbers, dropped = array("i"), () if self._marks_breaks else (BREAK,)
        for text in map(bytes.decode, batch.texts):
            tokens = function(text)
            listed = list(tokens) if isinstance(tokens, Iterable) and not isinstance(tokens, str) else None
            if listed is None or not all(isinstance(token, str) for token in listed):
                raise InputError(f"The tokeniser must return a list of strings, but gave {tokens!r:.60}.")
            words = [str(token) for token in listed if not token.isspace() and token not in dropped]
            numbers.extend(map(self._word_numbers.__getitem__, [*words, _END]))
        return np.array(numbers, np.int32)

    def _list_new_words(self) -> None:
        new = _newest(self._word_numbers, len(self.written))
        self.written += new
        whole_number("The number of distinct words", len(self.written) - len(_MARKERS), 0, MAX_WORDS)
        if self._forms:
            return
        stop_words, lengths = self.rules.stop_words, range(self.rules.min_length, MAX_WORD_LENGTH + 1)
        kept, are_spelt = Fate.KEPT.value, self._lowercase and self.rules.function is None
        # Most words are evidently kept, and to ask for the fate of each would take several times as long.
        self._fates.extend(
            [
                kept
                if ((are_spelt and word.isalpha()) or (word.isascii() and word.islower()))
                and word not in stop_words
                and len(word) in lengths
                else self.fate(word)
                for word in new
            ]
        )


def _newest(numbers: dict[str, int], known: int) -> list[str]:
    """The keys after the first `known`."""
    return list(islice(reversed(numbers), len(numbers) - known))[::-1]


def _counted(counts: np.ndarray, words: np.ndarray, size: int) -> np.ndarray:
    if size > len(counts):
        counts = np.concatenate([counts, np.zeros(size, np.int64)])
    np.add.at(counts, words, 1)
    return counts
