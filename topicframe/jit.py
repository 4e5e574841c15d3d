"""Numba, as every kernel uses it: compiled on first call, cached on disk, free of the GIL."""

import pickle
import warnings
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, event

from topicframe.base.progress import announce_compile


def compiled(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Decorate a kernel, bare or with more of `numba.njit`'s options."""
    if function is None:
        return lambda later: compiled(later, **options)
    options = {"nogil": True, "error_model": "numpy", **options}
    # Numba's cache watches only the kernel's own file, so a change to a helper must change the cache's name.
    function.__qualname__ += f"_{_fingerprint(Path(function.__code__.co_filename).parent):08x}"
    kernel = numba.njit(function, **options)
    with suppress(RuntimeError):  # no cache folder is writable
        kernel._cache = _Cache(function)
    return kernel


class _Cache(caching.FunctionCache):
    """Numba's cache, except that a full disk or a damaged file costs only a compile."""

    FAULTS = (OSError, EOFError, pickle.UnpicklingError)
    has_warned = False

    def load_overload(self, *arguments: Any) -> Any:
        try:
            return super().load_overload(*arguments)
        except self.FAULTS:
            self._forget()
            return None

    def save_overload(self, *arguments: Any) -> None:
        try:
            super().save_overload(*arguments)
        except self.FAULTS:
            self._forget()  # the index is written first, and may now point to an older kernel's code
            if not _Cache.has_warned:
                _Cache.has_warned = True
                advice = "Free some space, or set NUMBA_CACHE_DIR to another folder."
                warnings.warn(f"Compiled kernels cannot be kept in {self.cache_path}. {advice}", stacklevel=1)

    def _forget(self) -> None:
        with suppress(OSError):
            Path(self._cache_file._index_path).unlink()


@cache
def _fingerprint(folder: Path) -> int:
    """A checksum of the helpers that a kernel in this folder may use: its package's, and the core's."""
    core = Path(__file__).parent
    is_plugin = folder != core and (folder / "__init__.py").exists()
    paths = [core / "simd.py", core / "streams.py", *(sorted(folder.glob("*.py")) if is_plugin else ())]
    return zlib.crc32(b"".join(path.read_bytes() for path in paths))


class _Announcer(event.Listener):
    def on_start(self, _: object) -> None:
        announce_compile()

    def on_end(self, _: object) -> None:
        pass


event.register("numba:compile", _Announcer())
