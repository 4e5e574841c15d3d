"""A batch of UTF-8 text cut into chunks at its spaces, by array operations with no Python step per chunk.

Most chunks repeat, so the rules for words need run only on the distinct ones. They are fewer and simpler
if the punctuation that can only part words is first made into spaces.
"""

import re
import unicodedata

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
_PADDING = b" " * 16  # so that 16 bytes can be read from the start of any chunk
_FIRST_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)  # masks
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)


def without_punctuation(text: bytes) -> bytes:
    """Spaces for marks and emoji, but in chunks that may hold an address. The text ends in spaces."""
    text = _WEB_ADDRESS.sub(ADDRESS, text.replace("’".encode(), b"'"))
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
        parts_words = np.array([unicodedata.category(mark)[0] in "SP" for mark in characters])
        data[places[parts_words[which]]] = SPACE


def cut(text: bytes) -> tuple[list[str], np.ndarray]:
    """The chunks with most repeats left out, and the position among those of each chunk of the text."""
    if len(text) < ARRAYS_FROM_BYTES:
        chunks = list(filter(None, decoded(text).split(" ")))
        return chunks, np.arange(len(chunks))
    text += _PADDING
    data = np.frombuffer(text, np.uint8)
    is_space = data == SPACE
    edges = np.flatnonzero(is_space[1:] != is_space[:-1]) + 1
    starts, lengths = edges[::2].copy(), edges[1::2] - edges[::2]
    twins = _twins(text, starts, lengths)
    listed = np.flatnonzero(twins == np.arange(len(twins)))
    positions = np.empty(len(twins), np.int64)
    positions[listed] = np.arange(len(listed))
    sizes = lengths.take(listed) + 1  # each with the space after it
    offsets = ragged.offsets_of(sizes)
    spelt = data.take(np.repeat(starts.take(listed) - offsets[:-1], sizes) + np.arange(offsets[-1]))
    return decoded(spelt.tobytes()).split(" ")[:-1], positions.take(twins)


def decoded(text: bytes) -> str:
    return text.decode("utf-8", "surrogateescape")


def _twins(text: bytes, starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """For each chunk, one that is spelt alike and is its own twin.

    Each chunk writes its number in a hash table, and takes the one that is left in its slot. If that is
    another spelling, or the chunk is too long to compare, it stands for itself, which only costs time.
    """
    eight_bytes = np.ndarray(len(text) - 7, "<u8", text, strides=(1,))  # from every place
    heads = eight_bytes[starts] & _FIRST_BYTES.take(lengths, mode="clip")
    tails = lengths.astype(np.uint64) << np.uint64(56)  # the length, and the next seven bytes
    long = np.flatnonzero(lengths > 8)
    tails[long] |= eight_bytes[starts[long] + 8] & _FIRST_BYTES.take(np.minimum(lengths[long] - 8, 7))
    too_long = long[lengths[long] > 15]
    tails[too_long] = too_long  # which equals no other
    bits = len(starts).bit_length()
    slots = ((heads * _SCRAMBLE + tails) * _SCRAMBLE >> np.uint64(64 - bits)).view(np.int64)
    numbers, table = np.arange(len(starts)), np.empty(1 << bits, np.int32)
    table[slots] = numbers
    twins = table.take(slots).astype(np.int64)
    unlike = np.flatnonzero((heads.take(twins) != heads) | (tails.take(twins) != tails))
    twins[unlike] = unlike
    return twins
