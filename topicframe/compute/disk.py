"""Arrays that live in files, though to NumPy and the kernels they are like any others.

What is worked out from such an array goes to a scratch file beside it. Scratch files have no names, so
they vanish with their arrays, or with a killed process.
"""

import io
import math
import mmap
import os
import pickle
import sys
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, TypeVar

import numpy as np
from numpy.lib.array_utils import byte_bounds
from numpy.typing import DTypeLike

from topicframe.base.limits import CACHE_LINE
from topicframe.errors import InputError

Item = TypeVar("Item")

HELD_BYTES = 1 << 28  # of a run's shards and states, before the rest go to disk
SMALL_BYTES = 1 << 23  # a smaller array is not worth a file of its own
PIECE = 1 << 22  # entries of a long array to work on at a time: tens of megabytes
CACHED_PIECE = 1 << 17  # half a megabyte of float32
_LARGEST_SHARED = 1 << 29  # bytes of a file that arrays share, and so the most disk that is taken in vain
_NO_RESERVE = 0x4000  # Linux's MAP_NORESERVE, which lets a private mapping exceed memory


def pieces(length: int, width: int = 1) -> list[slice]:
    """Runs of rows with about PIECE entries each."""
    step = max(PIECE // max(width, 1), 1)
    return [slice(start, min(start + step, length)) for start in range(0, length, step)]


def cached_pieces(length: int, width: int) -> list[slice]:
    """Runs of rows that are still in the processor's cache when a second step reads them."""
    step = max(CACHED_PIECE // width, 64)
    return [slice(start, start + step) for start in range(0, length, step)]


class _Mapping(mmap.mmap):
    folder: Path


def _map(file: IO[bytes], size: int, folder: Path) -> _Mapping:
    # Writable even if the file is not, since Numba would compile every kernel again for a read-only array.
    if file.writable():
        mapping = _Mapping(file.fileno(), size)
    elif sys.platform == "linux":
        mapping = _Mapping(file.fileno(), size, flags=mmap.MAP_PRIVATE | _NO_RESERVE)
    else:
        mapping = _Mapping(file.fileno(), size, access=mmap.ACCESS_COPY)
    mapping.folder = folder
    return mapping


def mapped(file: IO[bytes], dtype: DTypeLike, folder: Path) -> np.ndarray:
    """An open file as a flat array, whose scratch files go in `folder`."""
    size = file.seek(0, os.SEEK_END)
    count = size // np.dtype(dtype).itemsize
    return np.ndarray(count, dtype, _map(file, size, folder)) if count else np.zeros(0, dtype)


def folder_of(array: object) -> Path | None:
    """Where the scratch files that go with an array belong, or None if it is in memory."""
    while isinstance(array, np.ndarray | memoryview):
        array = array.base if isinstance(array, np.ndarray) else array.obj
    return array.folder if isinstance(array, _Mapping) else None


def scratch_folder(folder: Path) -> Path:
    return Path(os.environ.get("TOPICFRAME_SCRATCH") or folder).expanduser()


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write a scratch file in {scratch_folder(folder)}: {error.strerror}. "
            "Make room, or set TOPICFRAME_SCRATCH to a folder on another disk."
        ) from error


def _scratch_file(folder: Path) -> IO[bytes]:
    return tempfile.TemporaryFile(dir=scratch_folder(folder), buffering=0)


def _write(file: IO[bytes], array: np.ndarray) -> None:
    """Not through a mapping, where a full disk would kill the process rather than raise an error."""
    left = array.ravel("A").view(np.uint8)
    while len(left):
        left = left[file.write(left.data) :]


class GrowingArray:
    """A flat array that grows at its end: in a scratch file, or with no folder in memory."""

    def __init__(self, folder: Path | None, dtype: DTypeLike) -> None:
        self.folder, self.dtype, self.length = folder, np.dtype(dtype), 0
        self._file: Any = io.BytesIO()

    def extend(self, values: np.ndarray) -> None:
        self.length += values.size
        with _writing(self.folder or Path()):
            large = self.length * self.dtype.itemsize > SMALL_BYTES
            if large and self.folder and isinstance(self._file, io.BytesIO):
                held, self._file = self._file, _scratch_file(self.folder)
                weakref.finalize(self, self._file.close)
                _write(self._file, np.frombuffer(held.getbuffer(), np.uint8))
            _write(self._file, np.ascontiguousarray(values, self.dtype))

    def finish(self) -> np.ndarray:
        if self.folder is None or isinstance(self._file, io.BytesIO):
            return np.frombuffer(self._file.getbuffer(), self.dtype)
        with _writing(self.folder), self._file:
            return mapped(self._file, self.dtype, self.folder)


def joined(parts: Iterable[np.ndarray], dtype: DTypeLike, folder: Path | None) -> np.ndarray:
    """The parts' entries in one flat array. Given a generator and a folder, it holds a part at a time."""
    grown = GrowingArray(folder, dtype)
    for part in parts:
        grown.extend(part)
    return grown.finish()


def zeros(shape: int | tuple[int, ...], dtype: DTypeLike, folder: Path | None) -> np.ndarray:
    """Like `np.zeros`, but in a scratch file if there is a folder and the array is large."""
    size = int(math.prod(np.atleast_1d(shape).tolist()))
    if folder is None or size * np.dtype(dtype).itemsize <= SMALL_BYTES:
        return np.zeros(shape, dtype)
    blank = np.zeros(min(size, PIECE), dtype)
    return joined((blank[: piece.stop - piece.start] for piece in pieces(size)), dtype, folder).reshape(shape)


def by_rows(make: Callable[[slice], np.ndarray], shape: tuple[int, ...], folder: Path | None) -> np.ndarray:
    """A table of floats, of which `make` gives any run of rows. With a folder, it is never all in memory."""
    if folder is None:
        return make(slice(0, shape[0]))
    return joined(map(make, pieces(shape[0], math.prod(shape[1:]))), np.float64, folder).reshape(shape)


def moved_to_disk(item: Item, folder: Path | None) -> Item:
    """`item`, or a copy whose arrays are in scratch files of their own."""
    return Overflow(folder, SMALL_BYTES).keep(item)


def _unshared(arrays: dict[int, np.ndarray]) -> set[int]:
    """The keys of those that overlap no other. Views of one buffer must go on seeing each other's changes."""
    alone, reach, furthest = set(arrays), 0, 0
    for (start, end), key in sorted((byte_bounds(array), key) for key, array in arrays.items()):
        if start < reach:
            alone -= {key, furthest}
        reach, furthest = max((reach, furthest), (end, key))
    return alone


class Overflow:
    """Lets long-lived objects stay in memory up to an allowance, and moves later ones' arrays to disk."""

    def __init__(self, folder: Path | None = None, allowance: int = 0) -> None:
        self.folder, self._allowance = folder, allowance
        self._lock = threading.Lock()
        self._file: Any = None
        self._room, self._used = np.zeros(0, np.uint8), 0

    def keep(self, item: Item) -> Item:
        """`item`, or a copy to use in its place."""
        if self.folder is None:
            return item
        # Pickle finds an object's arrays, and rebuilds it around others. Its bytes never leave this call.
        arrays: dict[int, np.ndarray] = {}

        class Finder(pickle.Pickler):
            def persistent_id(self, part: object) -> int | None:
                if type(part) is not np.ndarray or part.dtype.hasobject:
                    return None
                arrays[id(part)] = part
                return id(part)

        class Rebuilder(pickle.Unpickler):
            def persistent_load(self, key: int) -> np.ndarray:
                return arrays[key]

        try:
            Finder(outline := io.BytesIO(), pickle.HIGHEST_PROTOCOL).dump(item)
            return (
                Rebuilder(io.BytesIO(outline.getvalue())).load() if self._moved(arrays, self.folder) else item
            )
        except (pickle.PicklingError, AttributeError, TypeError):  # a plugin's object need not pickle
            return item
        finally:
            arrays.clear()  # the classes above hold it until the collector runs

    def _moved(self, arrays: dict[int, np.ndarray], folder: Path) -> bool:
        """Replace the arrays that can move, unless they are within the allowance."""
        large = (key for key in _unshared(arrays) if arrays[key].nbytes > SMALL_BYTES >> 11)
        movable = [key for key in large if folder_of(arrays[key]) is None]
        size = sum(arrays[key].nbytes for key in movable)
        with self._lock, _writing(folder):
            if size <= self._allowance:
                self._allowance -= size
                return False
            arrays.update({key: self._copy(arrays[key], folder) for key in movable})
        return True

    def _copy(self, array: np.ndarray, folder: Path) -> np.ndarray:
        if self._used + array.nbytes > len(self._room):
            # Arrays share files, since each takes one of the few descriptors that a process may have.
            size = max(min(2 * len(self._room), _LARGEST_SHARED), array.nbytes, SMALL_BYTES)
            self._file = _scratch_file(folder)
            weakref.finalize(self, self._file.close)
            getattr(os, "posix_fallocate", lambda *_: None)(self._file.fileno(), 0, size)
            self._file.truncate(size)
            self._room, self._used = mapped(self._file, np.uint8, folder), 0
        start = self._file.seek(self._used)
        _write(self._file, array)
        self._used += array.nbytes + -array.nbytes % CACHE_LINE
        order: Any = "F" if array.flags.f_contiguous else "C"
        return np.ndarray(array.shape, array.dtype, self._room.base, start, order=order)
