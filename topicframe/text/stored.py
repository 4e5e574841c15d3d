"""Raw texts that stay out of memory."""

import os
import tempfile
import threading
import weakref
from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any

from topicframe.errors import InputError

IN_MEMORY_BYTES = 1 << 22


class _Spool:
    """Bytes in memory and, past IN_MEMORY_BYTES, in a private temporary file with no name."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(IN_MEMORY_BYTES)  # noqa: SIM115 - closed with this object
        self._lock, self.size = threading.Lock(), 0
        weakref.finalize(self, self._file.close)

    def write(self, data: bytes) -> None:
        try:
            self._file.seek(self.size)
            self.size += self._file.write(data)
            self._file.flush()
        except OSError as error:
            folder = tempfile.gettempdir()
            raise InputError(f"Cannot hold the text in {folder}: {error.strerror}. Set TMPDIR.") from None

    def read(self, start: int, size: int) -> bytes:
        if self.size > IN_MEMORY_BYTES and hasattr(os, "pread"):  # forked processes share a file's position
            return os.pread(self._file.fileno(), size, start)
        with self._lock:
            self._file.seek(start)
            return self._file.read(size)


class StoredTexts(Sequence[str]):
    """A sequence of strings, held as UTF-8."""

    def __init__(self) -> None:
        self._spool, self._starts, self._sizes = _Spool(), array("q"), array("q")

    def extend(self, texts: Iterable[str]) -> None:
        encoded = [text.encode("utf-8", "replace") for text in texts]
        self._starts.extend(list(accumulate(map(len, encoded), initial=self._spool.size))[:-1])
        self._sizes.extend(map(len, encoded))
        self._spool.write(b"".join(encoded))

    def append(self, text: str) -> None:
        self.extend([text])

    def subset(self, positions: Sequence[int]) -> "StoredTexts":
        """The texts at these positions. Their bytes are shared, not copied."""
        taken = StoredTexts()
        taken._spool = self._spool
        taken._starts.extend(map(self._starts.__getitem__, positions))
        taken._sizes.extend(map(self._sizes.__getitem__, positions))
        return taken

    def __len__(self) -> int:
        return len(self._starts)

    def __getitem__(self, position: Any) -> Any:
        if isinstance(position, slice):
            return self.subset(range(len(self))[position])
        return self._spool.read(self._starts[position], self._sizes[position]).decode()

    def __iter__(self) -> Iterator[str]:
        return map(bytes.decode, map(self._spool.read, self._starts, self._sizes))

    def __reduce__(self) -> tuple[Any, ...]:
        return StoredTexts, (), None, iter(self)
