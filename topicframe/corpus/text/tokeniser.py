"""Texts to word numbers, batch by batch, on a vocabulary that grows."""

import string
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, cast

import numpy as np

from topicframe.base.limits import MAX_WORDS
from topicframe.corpus.text.boilerplate import Remover
from topicframe.corpus.text.forms import Forms
from topicframe.corpus.text.repair import without_common_markup
from topicframe.corpus.text.rules import BUILT_IN, TextRules
from topicframe.corpus.text.words import (
    BREAK,
    GAP,
    KEPT,
    LONG,
    NUMBER,
    SHORT,
    STOP_WORD,
    find_words,
    normalise,
)
from topicframe.errors import InputError, whole_number

MAX_WORD_LENGTH = 100
BATCH_CHARACTERS = 1 << 20
COMPILED_FROM_BYTES = 1 << 22
_END = b"\xff" * 4  # word -1 ends a document
_PUNCTUATION = ',;!*|"()[]{}<>'  # those marks that neither a word nor an ordinary address holds


class _Memo(dict[Any, bytes]):
    """A function's results. Unlike functools.cache, a hit costs one dictionary look-up."""

    def __init__(self, function: Callable[[Any], bytes]) -> None:
        self.function = function

    def __missing__(self, key: Any) -> bytes:
        value = self[key] = self.function(key)
        return value


class Tokeniser:
    """Numbers words in the order met. Word 0 is the gap that punctuation and dropped words leave.

    Text is cut at spaces, and the word rules run once per distinct chunk. Their result is kept as packed
    word numbers, so that a document is one `join` of look-ups with no Python step per token.
    """

    def __init__(self, rules: TextRules, gaps: bool = False) -> None:
        if rules.tokeniser not in BUILT_IN and rules.function is None:
            raise InputError(
                f"This fit used your own tokeniser, {rules.tokeniser!r:.80}, but a saved fit "
                "has no code. Give it again: topicframe.read(source, fit=fit, tokeniser=...) or --tokeniser."
            )
        self.rules, self.gaps = rules, gaps
        self.written, self._fates = [BREAK], bytearray([GAP])  # words as they stand in the text
        self.remover = Remover(rules.boilerplate)
        self._written_counts = self._counts = np.zeros(1, np.int64)
        self._bytes = 0
        self._table: Any = None
        self._stems = tuple(pattern[:-1] for pattern in rules.protected if pattern.endswith("*"))
        self._words, self._chunks = _Memo(self._number), _Memo(self._chunk)
        self._forms = Forms(self) if rules.forms or rules.replacements else None
        gaps = gaps or bool(rules.replacements)
        self._words[BREAK] = bytes(4) if gaps else b""
        # Folding ASCII first leaves fewer distinct chunks. Turkish has its own lower case of I.
        upper = string.ascii_uppercase if rules.lowercase and rules.language != "tr" else ""
        marks = _PUNCTUATION if rules.tokeniser == "words" and not gaps else ""
        self._folding = bytes.maketrans((upper + marks).encode(), (upper.lower() + " " * len(marks)).encode())

    @cached_property
    def vocabulary(self) -> list[str]:
        """Every word met, kept or not. Ask for it only after the last batch."""
        return self._forms.vocabulary(self._written_counts) if self._forms else self.written

    @property
    def fates(self) -> bytearray:
        return self._forms.fates if self._forms else self._fates

    @property
    def counts(self) -> np.ndarray:
        """How often each word of the vocabulary has been met."""
        return self._counts[: len(self.fates)]

    def encode(self, texts: Iterable[str]) -> tuple[np.ndarray, np.ndarray]:
        """The kept words of a batch, and its offsets. With `gaps`, a 0 parts words that were not adjacent."""
        texts = map(self.rules.repaired, texts)
        texts = map(self.remover, texts) if self.rules.boilerplate else texts
        words = self._by_chunks(texts) if self.rules.function is None else self._by_function(texts)
        whole_number("The number of distinct words", len(self.written) - 1, 0, MAX_WORDS)
        if self.rules.forms == "stem":
            self._written_counts = _counted(self._written_counts, np.maximum(words, 0), len(self.written))
        if self._forms:
            words = self._forms.apply(words)
        ends = np.flatnonzero(words < 0)
        words[ends] = 0
        offsets = np.concatenate([[0], ends + 1])
        self._counts = _counted(self._counts, words, len(self.fates))
        kept = np.frombuffer(self.fates, np.uint8).take(words) == KEPT
        if self.gaps:
            return words * kept, offsets
        places = np.flatnonzero(kept)
        return words.take(places), np.searchsorted(places, offsets)

    def words_of(self, text: str) -> list[str]:
        """The words of one of the user's entries, with BREAK for punctuation between them."""
        if self.rules.function is not None:
            return [token for token in self.rules.function(text) if token.strip()]
        words = [word for chunk in text.split() for word in self._words_in(chunk)]
        filled = [at for at, word in enumerate(words) if word]
        return words[filled[0] : filled[-1] + 1] if filled else []

    def is_protected(self, word: str) -> bool:
        lower = normalise(word, True, self.rules.language)
        return lower in self.rules.protected or lower.startswith(self._stems)

    def close(self) -> None:
        """Free the look-up tables now: they refer back to this object, so would wait for the collector."""
        del self._words, self._chunks, self._table

    def _by_chunks(self, texts: Iterable[str]) -> np.ndarray:
        texts = map(without_common_markup, texts) if self.rules.tokeniser == "words" else texts
        encoded = [text.encode("utf-8", "replace") for text in texts]
        data = b" \xff ".join([*encoded, b""]).translate(self._folding)
        self._bytes += len(data)
        if self._bytes < COMPILED_FROM_BYTES:
            return np.frombuffer(bytearray().join(map(self._chunks.__getitem__, data.split())), np.int32)
        if self._table is None:
            from topicframe.corpus.text.chunks import ChunkTable

            self._table = ChunkTable(self._chunk)
            self._chunks.clear()
        return self._table.words(data)

    def _by_function(self, texts: Iterable[str]) -> np.ndarray:
        packed, function = bytearray(), cast(Any, self.rules.function)
        for text in texts:
            tokens = function(text)
            listed: list[Any] = (
                list(tokens) if isinstance(tokens, Iterable) and not isinstance(tokens, str) else [None]
            )
            if not all(isinstance(token, str) for token in listed):
                raise InputError(f"The tokeniser must return a list of strings, but gave {tokens!r:.60}.")
            packed += b"".join(self._words[token] for token in listed if not token.isspace()) + _END
        return np.frombuffer(packed, np.int32)

    def _chunk(self, chunk: bytes) -> bytes:
        if chunk == b"\xff":  # which no UTF-8 holds, so it can stand between documents
            return _END
        if chunk.isalnum() and self.rules.language != "tr":  # ASCII, and so already folded
            return self._words[chunk.decode()]
        return b"".join(map(self._words.__getitem__, self._words_in(chunk.decode())))

    def _words_in(self, chunk: str) -> Iterable[str]:
        rules = self.rules
        text = normalise(chunk, rules.lowercase, rules.language)
        return (
            text.split()
            if rules.tokeniser == "whitespace"
            else find_words(text, rules.language, rules.repair)
        )

    def _number(self, word: str) -> bytes:
        packed = len(self.written).to_bytes(4, sys.byteorder)
        self.written.append(str(word))
        if not self._forms:
            self._fates.append(self.fate(word))
        return packed

    def fate(self, word: str) -> int:
        rules = self.rules
        if rules.protected and self.is_protected(word):
            return KEPT
        if normalise(word, True, rules.language) in rules.stop_words:
            return STOP_WORD
        if rules.tokeniser != "words":
            return KEPT
        if not rules.numbers and not any(map(str.isalpha, word)):
            return NUMBER
        if len(word) < rules.min_length and word.lower() != word.upper():
            return SHORT
        return LONG if len(word) > MAX_WORD_LENGTH else KEPT


def _counted(counts: np.ndarray, words: np.ndarray, size: int) -> np.ndarray:
    counts = counts if size <= len(counts) else np.pad(counts, (0, size))
    np.add.at(counts, words, 1)
    return counts


def batches(texts: Iterable[str]) -> Iterator[Sequence[str]]:
    """Runs of texts that are long enough to spread NumPy's overheads and short enough to stay in cache."""
    batch, size = [], 0
    for text in texts:
        batch.append(text)
        size += len(text) + 16
        if size >= BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
