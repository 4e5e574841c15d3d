"""Raw texts that stay out of memory."""

import tempfile
import threading
import weakref
from array import array
from collections.abc import Iterable, Sequence
from typing import Any

from topicframe.errors import InputError

IN_MEMORY_BYTES = 1 << 24


class _Spool:
    """Bytes in memory and, past IN_MEMORY_BYTES, in a nameless temporary file that only this user can read."""

    def __init__(self) -> None:
        self.file = tempfile.SpooledTemporaryFile(IN_MEMORY_BYTES)  # noqa: SIM115 - closed with this object
        self.lock, self.size = threading.Lock(), 0
        weakref.finalize(self, self.file.close)


class StoredTexts(Sequence[str]):
    """A sequence of strings, held as UTF-8."""

    def __init__(self, texts: Iterable[str] = ()) -> None:
        self._spool, self._starts, self._sizes = _Spool(), array("q"), array("q")
        for text in texts:
            self.append(text)

    def append(self, text: str) -> None:
        encoded, spool = text.encode("utf-8", "replace"), self._spool
        try:
            spool.file.seek(spool.size)
            spool.file.write(encoded)
        except OSError as error:
            raise InputError(
                f"Cannot hold the text in {tempfile.gettempdir()}: {error.strerror}. Set TMPDIR to another folder."
            ) from None
        self._starts.append(spool.size)
        self._sizes.append(len(encoded))
        spool.size += len(encoded)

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
        with self._spool.lock:
            self._spool.file.seek(self._starts[position])
            return self._spool.file.read(self._sizes[position]).decode()

    def __reduce__(self) -> tuple[Any, ...]:
        return StoredTexts, (), None, iter(self)

    def extend(self, texts: Iterable[str]) -> None:
        for text in texts:
            self.append(text)
