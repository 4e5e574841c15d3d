"""Raw texts that stay out of memory."""

import os
import tempfile
import threading
import weakref
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, chain, pairwise
from pathlib import Path
from typing import TypeVar, overload

import numpy as np

from topicframe.compute import disk
from topicframe.errors import InputError

IN_MEMORY_BYTES = 1 << 22  # so little text is not worth a file
# Texts, and bytes, to hold at once while copying: enough to spread the cost of a call. They change no result.
BUNDLE, _RUN_BYTES = 512, 1 << 20
_OVERHEAD = 16  # bytes that each text counts for beyond its own, or a run of empty ones would have no end
_LONGEST_CHARACTER = 4  # bytes in UTF-8
Item = TypeVar("Item")


def _utf8(texts: Sequence[str]) -> list[bytes]:
    try:
        return list(map(str.encode, texts))
    except UnicodeEncodeError:  # half of a surrogate pair
        return [text.encode("utf-8", "replace") for text in texts]


def utf8_runs(texts: Sequence[str], size: int = _RUN_BYTES) -> Iterator[list[bytes]]:
    """The texts as UTF-8, about `size` bytes at a time."""
    if isinstance(texts, StoredTexts):
        return texts._utf8_runs(size)
    return (_utf8(texts[run]) for run in _runs(np.fromiter(map(len, texts), np.int64, len(texts)), size))


def _runs(lengths: np.ndarray, size: int) -> list[slice]:
    """Runs of texts whose lengths add up to about `size`."""
    which = np.cumsum(lengths + _OVERHEAD) // size
    cuts = np.flatnonzero(np.diff(which, prepend=-1, append=-1)).tolist()
    return [slice(first, end) for first, end in pairwise(cuts)]


def bundles(items: Iterable[Item], length: Callable[[Item], int]) -> Iterator[list[Item]]:
    """Runs of a stream of texts, or of whatever holds them, whose lengths are not known beforehand."""
    bundle, size = [], 0
    for item in items:
        bundle.append(item)
        size += length(item)
        if size >= _RUN_BYTES or len(bundle) == BUNDLE:
            yield bundle
            bundle, size = [], 0
    if bundle:
        yield bundle


class _Spool:
    """Bytes in memory and, past IN_MEMORY_BYTES, in a private temporary file with no name."""

    def __init__(self, folder: Path | None) -> None:
        self._place = folder and disk.scratch_folder(folder)
        place = None if self._place is None else str(self._place)
        self._file = tempfile.SpooledTemporaryFile(IN_MEMORY_BYTES, dir=place)  # noqa: SIM115 - finalize
        self._lock, self.size = threading.Lock(), 0
        weakref.finalize(self, self._file.close)

    def write(self, data: bytes) -> None:
        try:
            self._file.seek(self.size)
            self.size += self._file.write(data)
            self._file.flush()
        except OSError as error:
            folder = self._place or tempfile.gettempdir()
            remedy = "TOPICFRAME_SCRATCH" if self._place else "TMPDIR"
            raise InputError(f"Cannot hold the text in {folder}: {error.strerror}. Set {remedy}.") from None

    def read(self, start: int, size: int) -> bytes:
        if self.size > IN_MEMORY_BYTES and hasattr(os, "pread"):  # forked processes share a file's position
            return os.pread(self._file.fileno(), size, start)
        with self._lock:
            self._file.seek(start)
            return self._file.read(size)


class StoredTexts(Sequence[str]):
    """A sequence of strings, held as UTF-8. With a `folder`, their tokens belong on disk there too."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder
        self._spool = _Spool(folder)
        self._read: Callable[[int, int], bytes] = self._spool.read
        self._starts, self._sizes = array("q"), array("q")
        self._most: int | None = None  # characters of each text

    @classmethod
    def over(cls, data: np.ndarray, offsets: np.ndarray) -> "StoredTexts":
        """Text t is the bytes `data[offsets[t]:offsets[t + 1]]`, which are not copied."""
        offsets = np.asarray(offsets, np.int64)
        if offsets[0] or offsets[-1] != len(data) or np.any(offsets[1:] < offsets[:-1]):
            raise InputError("The texts do not match their offsets.")
        texts = cls(disk.folder_of(data))
        texts._read = lambda start, size: data[start : start + size].tobytes()
        texts._starts.frombytes(offsets[:-1].tobytes())
        texts._sizes.frombytes(np.diff(offsets).tobytes())
        return texts

    @staticmethod
    def encoded(texts: Sequence[str], offsets: list[int]) -> Iterator[bytes]:
        """The data that `over` takes, in pieces. Each text's end is added to `offsets`."""
        for run in utf8_runs(texts):
            offsets[-1:] = accumulate(map(len, run), initial=offsets[-1])
            yield b"".join(run)

    def extend(self, texts: Iterable[str]) -> None:
        encoded = _utf8(list(texts))
        sizes = np.fromiter(map(len, encoded), np.int64, len(encoded))
        self._starts.frombytes((self._spool.size + sizes.cumsum() - sizes).tobytes())
        self._sizes.frombytes(sizes.tobytes())
        self._spool.write(b"".join(encoded))

    def append(self, text: str) -> None:  # pickle needs it
        self.extend([text])

    def subset(self, positions: np.ndarray) -> "StoredTexts":
        """The texts at these positions. Their bytes are shared, not copied."""
        taken = StoredTexts(self.folder)
        taken._spool, taken._read, taken._most = self._spool, self._read, self._most
        taken._starts.frombytes(np.asarray(self._starts)[positions].tobytes())
        taken._sizes.frombytes(np.asarray(self._sizes)[positions].tobytes())
        return taken

    def beginnings(self, characters: int) -> "StoredTexts":
        """The start of each text, read when it is asked for."""
        cut = self.subset(np.arange(len(self)))
        cut._most = characters
        return cut

    def _utf8_runs(self, size: int) -> Iterator[list[bytes]]:
        starts, sizes = np.array(self._starts), np.array(self._sizes)
        for run in _runs(sizes, size):
            first = int(starts[run].min())
            begins = starts[run] - first
            ends = begins + sizes[run]
            if ends.max() > IN_MEMORY_BYTES:  # they are long or lie apart
                yield _utf8([self[position] for position in range(run.start, run.stop)])
                continue
            data = self._read(first, int(ends.max()))
            texts = [data[begin:end] for begin, end in zip(begins.tolist(), ends.tolist(), strict=True)]
            for at in np.flatnonzero(sizes[run] > self._most).tolist() if self._most else ():
                texts[at] = texts[at].decode()[: self._most].encode()
            yield texts

    def __len__(self) -> int:
        return len(self._starts)

    @overload
    def __getitem__(self, position: int) -> str: ...
    @overload
    def __getitem__(self, position: slice) -> "StoredTexts": ...
    def __getitem__(self, position: int | slice) -> "str | StoredTexts":
        if isinstance(position, slice):
            return self.subset(np.arange(len(self))[position])
        start, size = self._starts[position], self._sizes[position]
        if self._most is None:
            return self._read(start, size).decode()
        data = self._read(start, min(size, _LONGEST_CHARACTER * self._most))
        return data.decode(errors="ignore")[: self._most]

    def __iter__(self) -> Iterator[str]:
        return map(bytes.decode, chain.from_iterable(self._utf8_runs(_RUN_BYTES)))

    def __reduce__(self) -> tuple[object, ...]:
        return StoredTexts, (), None, iter(self)
