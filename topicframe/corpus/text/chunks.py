"""A batch of UTF-8 text cut into chunks at its spaces, by array operations with no Python step per chunk.

Most chunks repeat, so the rules for words need run only on the distinct ones. They are fewer and simpler
if the punctuation that can only part words is first made into spaces.
"""

import re
import unicodedata
from collections.abc import Callable

import numpy as np

from topicframe.compute import ragged

# UTF-8 holds neither byte, so they can stand for the end of a document and for a web address.
END, ADDRESS = b"\xff", b"\xfe"
ARRAYS_FROM_BYTES = 2000  # less text does not repay NumPy's overheads
SPACE = ord(" ")
WHITE_SPACE = "\t\n\v\f\r"
NEVER_IN_ADDRESSES = ',;!*|"()[]{}<>'
_MAYBE_IN_ADDRESSES = b"#$%&+-./:=?@\\^`~"
_IS_MARK = bytes(byte in _MAYBE_IN_ADDRESSES or byte in b"\xe2\xef\xf0" for byte in range(256))
_WEB_ADDRESS = re.compile(rb"http(?<= http)s?://[!-~]++(?= )")
SLOT_BITS = 17  # room for the common words of a language, in 4 MB
_LONGEST = 15  # bytes in a chunk that a slot can hold
_PADDING = b" " * 16  # so that 16 bytes can be read from the start of any chunk
_FIRST_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)  # masks
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)


def without_punctuation(text: bytes) -> bytes:
    """Spaces for marks and emoji, but in chunks that may hold an address. The text ends in spaces."""
    text = _WEB_ADDRESS.sub(ADDRESS, text)
    places = np.flatnonzero(np.frombuffer(text.translate(_IS_MARK), bool))
    if not len(places):
        return text
    data = np.frombuffer(text, np.uint8).copy()
    marks = data.take(places)
    for lead, size in ((0xE2, 3), (0xF0, 4)):
        _blank_symbols(data, places[marks == lead], size)
    after = data.take(places + 1)
    is_inner = (data.take(places - 1) != SPACE) & (after != SPACE) & (after != ord("."))
    in_address = is_inner & ((marks == ord(".")) | (marks == ord("@")) | (marks == ord(":")))
    clues = places[in_address | (marks == 0xEF)]  # 0xEF opens the wide forms of those marks
    places = places[marks < 0x80]
    if len(clues):
        spaces = np.flatnonzero(data == SPACE)
        is_spared = np.zeros(len(spaces), bool)
        is_spared[spaces.searchsorted(clues)] = True
        places = places[~is_spared.take(spaces.searchsorted(places))]
    data[places] = SPACE
    return data.tobytes()


def _blank_symbols(data: np.ndarray, starts: np.ndarray, size: int) -> None:
    """Of the characters of `size` bytes at these places, those that are symbols or punctuation."""
    if len(starts):
        places = starts[:, None] + np.arange(size)
        _, first, which = np.unique(data[places] @ (256 ** np.arange(size)), True, True)
        characters = data[places[first]].tobytes().decode()
        parts_words = np.array([unicodedata.category(mark)[0] in "SP" and mark != "’" for mark in characters])
        data[places[parts_words[which]]] = SPACE


def decoded(text: bytes) -> str:
    return text.decode("utf-8", "surrogateescape")


class ChunkCache:
    """Gives `look_up(text.split(" "))`, without empty chunks, and calls it only for those not seen lately.

    A chunk's spelling, as two 64-bit numbers, picks one slot of a table. If the slot holds that spelling, it
    holds the answer too. If not, the chunk is looked up and takes the slot over.
    """

    def __init__(self, look_up: Callable[[list[str]], list[int]]) -> None:
        self._look_up = look_up
        self._slots: np.ndarray | None = None  # a row for each: two halves of a spelling, and the answer

    def numbers(self, text: bytes) -> np.ndarray:
        """One number for each chunk. The text has a space at each end."""
        if len(text) < ARRAYS_FROM_BYTES:
            return np.array(self._look_up(list(filter(None, decoded(text).split(" ")))), np.int32)
        if self._slots is None:
            self._slots = np.zeros((1 << SLOT_BITS, 4), np.uint64)
        text += _PADDING
        data = np.frombuffer(text, np.uint8)
        is_space = data == SPACE
        edges = np.flatnonzero(is_space[1:] != is_space[:-1])
        starts, lengths = edges[::2] + 1, edges[1::2] - edges[::2]
        heads, tails = _spellings(text, starts, lengths)
        slots = ((heads * _SCRAMBLE + tails) * _SCRAMBLE >> np.uint64(64 - SLOT_BITS)).view(np.int64)
        held = self._slots.take(slots, axis=0)
        numbers = held[:, 2].astype(np.int32)
        missed = np.flatnonzero((held[:, 0] != heads) | (held[:, 1] != tails) | (lengths > _LONGEST))
        sizes = lengths.take(missed) + 1  # each with the space after it
        offsets = ragged.offsets_of(sizes)
        spelt = data.take(np.repeat(starts.take(missed) - offsets[:-1], sizes) + np.arange(offsets[-1]))
        numbers[missed] = np.fromiter(self._look_up(decoded(spelt.tobytes()).split(" ")[:-1]), np.int32)
        rows = np.zeros((len(missed), 4), np.uint64)
        rows[:, 0], rows[:, 1], rows[:, 2] = heads.take(missed), tails.take(missed), numbers.take(missed)
        # Each row as one item, so that of two chunks with the same slot one wins it whole.
        self._slots.view("V32")[slots.take(missed), 0] = rows.view("V32")[:, 0]
        return numbers


def _spellings(text: bytes, starts: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each chunk's first eight bytes, and its next seven with its length."""
    eight_bytes = np.ndarray(len(text) - 7, "<u8", text, strides=(1,))  # from every place
    heads = eight_bytes[starts] & _FIRST_BYTES.take(lengths, mode="clip")
    tails = np.minimum(lengths, _LONGEST + 1).view(np.uint64) << np.uint64(56)
    long = np.flatnonzero(lengths > 8)
    tails[long] |= eight_bytes[starts[long] + 8] & _FIRST_BYTES.take(np.minimum(lengths[long] - 8, 7))
    return heads, tails
