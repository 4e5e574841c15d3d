"""A batch of UTF-8 text cut into chunks at its spaces, by array operations with no Python step per chunk.

Most chunks repeat, so the rules for words need run only on the distinct ones. They are fewer and simpler
if the punctuation that can only part words is first made into spaces.
"""

import unicodedata
from collections.abc import Callable

import numpy as np

from topicframe.compute import ragged
from topicframe.corpus.patterns import pattern

SPACE = ord(" ")
WHITE_SPACE = "\t\n\v\f\r"
NEVER_IN_ADDRESSES = ',;!*|"()[]{}<>'
_MAYBE_IN_ADDRESSES = b"#$%&+-./:=?@\\^`~"
# The first bytes in UTF-8 of punctuation and symbols, of wide forms such as ＠, and of emoji.
_SYMBOL, _WIDE, _EMOJI = 0xE2, 0xEF, 0xF0
_IS_MARK = bytes(byte in _MAYBE_IN_ADDRESSES or byte in (_SYMBOL, _WIDE, _EMOJI) for byte in range(256))
# Nearly every link differs, so all but its scheme becomes a byte that UTF-8 never holds.
_LINK = pattern(rb"://(?:(?<= http://)|(?<= https://))[!-~]++(?= )")
LINKS = ("http\udcfe", "https\udcfe")  # the chunks that are left
MOST_SLOTS = 1 << 17  # room for the common words of a language, in 4 MB
_LONGEST = 15  # bytes in a chunk that a slot can hold: two 64-bit numbers, less a byte for the length
_PADDING = b" " * 16  # so that two 64-bit numbers can be read from the start of any chunk
_FIRST_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)  # masks
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio, as in Fibonacci hashing


def without_punctuation(text: bytes) -> bytes:
    """Spaces for marks and emoji, but in chunks that may hold an address. The text ends in spaces."""
    text = _LINK.sub(b"\xfe", text)
    places = np.flatnonzero(np.frombuffer(text.translate(_IS_MARK), bool))
    if not len(places):
        return text
    data = np.frombuffer(text, np.uint8).copy()
    marks = data.take(places)
    for lead, size in ((_SYMBOL, 3), (_EMOJI, 4)):
        _blank_symbols(data, places[marks == lead], size)
    before, after = data.take(places - 1), data.take(places + 1)
    is_inner = (before != SPACE) & (after != SPACE) & (after != ord("."))
    before_digit = (after >= ord("0")) & (after <= ord("9"))
    in_number = before_digit & (before != ord("w")) & (before != ord("W"))  # 3.5 or 12:30, but not www.1
    in_address = (((marks == ord(".")) | (marks == ord(":"))) & ~in_number) | (marks == ord("@"))
    clues = places[(is_inner & in_address) | (marks == _WIDE)]
    places = places[marks < 128]  # ASCII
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


class ChunkCache:
    """Gives `look_up(text.split(" "))`, without empty chunks, and calls it only for those not seen lately.

    It is a direct-mapped cache. A chunk's spelling, as two 64-bit numbers, picks one slot of a table. If the
    slot holds that spelling, it holds the answer too. If not, the chunk is looked up and takes the slot over.
    """

    def __init__(self, look_up: Callable[[list[str]], list[int]]) -> None:
        self._look_up = look_up
        # A row for each slot: two halves of a spelling, the answer, and room for `_answers` to work in.
        self._table = np.zeros((0, 4), np.uint64)

    def numbers(self, text: bytes) -> np.ndarray:
        """One number for each chunk. The text has a space at each end."""
        if len(self._table) < (size := min(1 << len(text).bit_length(), MOST_SLOTS)):
            self._table = np.full((size, 4), 0, np.uint64)  # np.zeros would fault in each page twice
        text += _PADDING
        data = np.frombuffer(text, np.uint8)
        is_space = data == SPACE
        edges = np.flatnonzero(is_space[1:] != is_space[:-1])
        starts, lengths = edges[::2] + 1, edges[1::2] - edges[::2]
        heads, tails = _spellings(text, starts, lengths)
        unused_bits = np.uint64(65 - len(self._table).bit_length())
        slots = ((heads * _SCRAMBLE + tails) * _SCRAMBLE >> unused_bits).view(np.int64)
        held = self._table.take(slots, axis=0)
        numbers = held[:, 2].astype(np.int32)
        missed = np.flatnonzero((held[:, 0] != heads) | (held[:, 1] != tails))
        numbers[missed] = self._answers(
            data, *(part.take(missed) for part in (starts, lengths, heads, tails, slots))
        )
        return numbers

    def _answers(
        self, data: np.ndarray, starts: np.ndarray, lengths: np.ndarray, heads: np.ndarray, tails: np.ndarray,
        slots: np.ndarray,
    ) -> np.ndarray:  # fmt: skip
        """Look up the chunks that were missed, and keep the answers. A repeat copies its first's."""
        each, fits = np.arange(len(slots)), lengths <= _LONGEST
        self._table[slots[::-1], 3] = each[::-1]
        firsts = self._table[slots, 3].view(np.int64)
        firsts = np.where(fits & (heads.take(firsts) == heads) & (tails.take(firsts) == tails), firsts, each)
        asked = np.flatnonzero(firsts == each)
        sizes = lengths.take(asked) + 1  # each with the space after it
        offsets = ragged.offsets_of(sizes)
        spelt = data.take(np.repeat(starts.take(asked) - offsets[:-1], sizes) + np.arange(offsets[-1]))
        chunks = spelt.tobytes().decode("utf-8", "surrogateescape").split(" ")[:-1]
        answers = np.empty(len(slots), np.int32)
        answers[asked] = np.fromiter(self._look_up(chunks), np.int32, len(chunks))
        asked = asked[fits.take(asked)]
        rows = np.zeros((len(asked), 4), np.uint64)
        rows[:, 0], rows[:, 1], rows[:, 2] = heads.take(asked), tails.take(asked), answers.take(asked)
        # Each row as one item, so that of two chunks with the same slot one wins it whole.
        self._table.view("V32")[slots.take(asked), 0] = rows.view("V32")[:, 0]
        return answers.take(firsts)


def _spellings(text: bytes, starts: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each chunk's first eight bytes, and its next seven with its length."""
    eight_bytes = np.ndarray(len(text) - 7, "<u8", text, strides=(1,))  # from every place
    heads = eight_bytes[starts] & _FIRST_BYTES.take(lengths, mode="clip")
    tails = np.minimum(lengths, _LONGEST + 1).view(np.uint64) << np.uint64(56)
    long = np.flatnonzero(lengths > 8)
    tails[long] |= eight_bytes[starts[long] + 8] & _FIRST_BYTES.take(np.minimum(lengths[long] - 8, 7))
    return heads, tails
