"""The tokeniser's look-up of chunks, compiled. It pays for loading Numba only on long input."""

import secrets
from array import array
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from topicframe.jit import compiled

CAPACITY = 1 << 19  # distinct chunks; a full table starts afresh
_MOST_BYTES = 1 << 24


class ChunkTable:
    """Gives `b"".join(map(words_of, text.split()))` as numbers, with one call per distinct chunk."""

    def __init__(self, words_of: Callable[[bytes], bytes]) -> None:
        self._words_of = words_of
        # No result depends on the seed. It only keeps any particular text from filling one slot.
        self._seed = np.uint64(secrets.randbits(64))
        self._spellings = np.empty(0, np.uint8)
        self._starts = np.zeros(CAPACITY + 1, np.int64)
        self._clear()

    def _clear(self) -> None:
        self._slots = np.full(2 * CAPACITY, -1, np.int32)
        self._count, self._words, self._offsets = 0, array("i"), array("q", [0])

    def words(self, text: bytes) -> np.ndarray:
        data, at, parts = np.frombuffer(text, np.uint8), 0, [np.zeros(0, np.int32)]
        found = np.empty(len(data) // 2 + 1, np.int32)
        while at < len(data):
            if self._count == CAPACITY or self._starts[self._count] > _MOST_BYTES:
                self._clear()
            known = self._count
            needed = self._starts[known] + len(data)
            if needed > len(self._spellings):
                self._spellings = np.pad(self._spellings, (0, needed))
            at, self._count, size = _number_chunks(
                data, at, self._slots, self._spellings, self._starts, known, self._seed, found
            )
            for start, end in pairwise(self._starts[known : self._count + 1].tolist()):
                self._words.frombytes(self._words_of(self._spellings[start:end].tobytes()))
                self._offsets.append(len(self._words))
            parts.append(_expanded(np.asarray(self._words), np.asarray(self._offsets), found[:size]))
        return np.concatenate(parts)


@compiled
def _expanded(words: np.ndarray, offsets: np.ndarray, chunks: np.ndarray) -> np.ndarray:
    size = 0
    for chunk in chunks:
        size += offsets[chunk + 1] - offsets[chunk]
    expanded, size = np.empty(size, np.int32), 0
    for chunk in chunks:
        for at in range(offsets[chunk], offsets[chunk + 1]):
            expanded[size] = words[at]
            size += 1
    return expanded


@compiled
def _is_space(byte: int) -> bool:
    return byte == 32 or 9 <= byte <= 13


@compiled
def _number_chunks(
    data: np.ndarray,
    at: int,
    slots: np.ndarray,
    spellings: np.ndarray,
    starts: np.ndarray,
    count: int,
    seed: np.uint64,
    found: np.ndarray,
) -> tuple[int, int, int]:
    """Writes each chunk's number to `found`, until the data ends or the table is full.

    Chunk c is `spellings[starts[c]:starts[c + 1]]`; `slots` is an open-addressed table of those c.
    Returns where it stopped, the number of distinct chunks, and the number written.
    """
    mask, size = len(slots) - 1, 0
    while at < len(data) and count < len(starts) - 1:
        start, code = at, seed
        while at < len(data) and not _is_space(data[at]):
            code = (code ^ np.uint64(data[at])) * np.uint64(0x9E3779B97F4A7C15)
            at += 1
        length = at - start
        at += 1
        if length == 0:
            continue
        slot = np.int64(code >> np.uint64(40)) & mask
        while slots[slot] >= 0:
            home, same = starts[slots[slot]], 0
            if starts[slots[slot] + 1] - home == length:
                while same < length and spellings[home + same] == data[start + same]:
                    same += 1
                if same == length:
                    break
            slot = (slot + 1) & mask
        if slots[slot] < 0:
            for place in range(length):
                spellings[starts[count] + place] = data[start + place]
            starts[count + 1] = starts[count] + length
            slots[slot] = count
            count += 1
        found[size] = slots[slot]
        size += 1
    return at, count, size
