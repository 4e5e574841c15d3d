"""Raw texts that stay out of memory."""

import os
import tempfile
import threading
import weakref
from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain
from pathlib import Path
from typing import Any

import numpy as np

from topicframe.compute import disk
from topicframe.errors import InputError

IN_MEMORY_BYTES = 1 << 22
_RUN = 512  # texts


def utf8(texts: Sequence[str]) -> list[bytes]:
    try:
        return list(map(str.encode, texts))
    except UnicodeEncodeError:  # half of a surrogate pair
        return [text.encode("utf-8", "replace") for text in texts]


class _Spool:
    """Bytes in memory and, past IN_MEMORY_BYTES, in a private temporary file with no name."""

    def __init__(self, folder: Path | None) -> None:
        self._place = folder and disk.scratch_folder(folder)
        place = None if self._place is None else str(self._place)
        self._file = tempfile.SpooledTemporaryFile(IN_MEMORY_BYTES, dir=place)  # noqa: SIM115 - see below
        self._lock, self.size = threading.Lock(), 0
        weakref.finalize(self, self._file.close)

    def write(self, data: bytes) -> None:
        try:
            self._file.seek(self.size)
            self.size += self._file.write(data)
            self._file.flush()
        except OSError as error:
            folder, remedy = (
                self._place or tempfile.gettempdir(),
                "TOPICFRAME_SCRATCH" if self._place else "TMPDIR",
            )
            raise InputError(f"Cannot hold the text in {folder}: {error.strerror}. Set {remedy}.") from None

    def read(self, start: int, size: int) -> bytes:
        if self.size > IN_MEMORY_BYTES and hasattr(os, "pread"):  # forked processes share a file's position
            return os.pread(self._file.fileno(), size, start)
        with self._lock:
            self._file.seek(start)
            return self._file.read(size)


class _Bytes:
    """An array that reads like a spool."""

    def __init__(self, data: np.ndarray) -> None:
        self._data = data

    def read(self, start: int, size: int) -> bytes:
        return self._data[start : start + size].tobytes()


class StoredTexts(Sequence[str]):
    """A sequence of strings, held as UTF-8. With a `folder`, their tokens belong on disk there too."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder
        self._spool: Any = _Spool(folder)
        self._starts, self._sizes = array("q"), array("q")
        self._most: int | None = None  # characters of each text

    @classmethod
    def over(cls, data: np.ndarray, offsets: np.ndarray) -> "StoredTexts":
        """Text t is the bytes `data[offsets[t]:offsets[t + 1]]`, which are not copied."""
        offsets = np.asarray(offsets, np.int64)
        if offsets[0] or offsets[-1] != len(data) or np.any(offsets[1:] < offsets[:-1]):
            raise InputError("The texts do not match their offsets.")
        texts = cls(disk.folder_of(data))
        texts._spool = _Bytes(data)
        texts._starts.frombytes(offsets[:-1].tobytes())
        texts._sizes.frombytes(np.diff(offsets).tobytes())
        return texts

    @staticmethod
    def encoded(texts: Iterable[str], offsets: list[int]) -> Iterator[bytes]:
        """The data that `over` takes, in pieces. Each text's end is added to `offsets`."""
        piece = bytearray()
        for text in texts:
            piece += (data := text.encode("utf-8", "replace"))
            offsets.append(offsets[-1] + len(data))
            if len(piece) > IN_MEMORY_BYTES:
                yield bytes(piece)
                piece.clear()
        yield bytes(piece)

    def extend(self, texts: Iterable[str]) -> None:
        encoded = utf8(list(texts))
        sizes = list(map(len, encoded))
        self._starts.fromlist(list(accumulate(sizes, initial=self._spool.size))[:-1])
        self._sizes.fromlist(sizes)
        self._spool.write(b"".join(encoded))

    def append(self, text: str) -> None:
        self.extend([text])

    def subset(self, positions: Sequence[int]) -> "StoredTexts":
        """The texts at these positions. Their bytes are shared, not copied."""
        taken = StoredTexts(self.folder)
        taken._spool, taken._most = self._spool, self._most
        taken._starts.extend(map(self._starts.__getitem__, positions))
        taken._sizes.extend(map(self._sizes.__getitem__, positions))
        return taken

    def beginnings(self, characters: int) -> "StoredTexts":
        """The start of each text, read when it is asked for."""
        cut = self.subset(range(len(self)))
        cut._most = characters
        return cut

    def _text(self, start: int, size: int) -> str:
        if self._most is None:
            return self._spool.read(start, size).decode()
        return self._spool.read(start, min(size, 4 * self._most)).decode(errors="ignore")[: self._most]

    def __len__(self) -> int:
        return len(self._starts)

    def __getitem__(self, position: Any) -> Any:
        if isinstance(position, slice):
            return self.subset(range(len(self))[position])
        return self._text(self._starts[position], self._sizes[position])

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(map(self._run, range(0, len(self), _RUN)))

    def _run(self, first: int) -> Iterable[str]:
        """Some texts in a row, by a single read if they are short and lie together."""
        starts, sizes = self._starts[first : first + _RUN], self._sizes[first : first + _RUN]
        lowest = np.asarray(starts).min()
        begins = np.asarray(starts) - lowest
        ends = begins + sizes
        if self._most is not None or ends.max() > IN_MEMORY_BYTES // 4:
            return map(self._text, starts, sizes)
        data = self._spool.read(int(lowest), int(ends.max()))
        return [data[begin:end].decode() for begin, end in zip(begins.tolist(), ends.tolist(), strict=True)]

    def __reduce__(self) -> tuple[Any, ...]:
        return StoredTexts, (), None, iter(self)
