"""Numba, as every kernel uses it: compiled on first call, cached on disk, free of the GIL."""

import pickle
import sys
import warnings
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import numba
import numba.cpython.hashing  # defines symbols that saved code may use
from numba.core import caching, event
from numba.core.runtime import rtsys

from topicframe.base.progress import announce_compile

_KERNEL_MARKS = {"compiled", "inlined", "njit", "register_jitable"}  # in a module that defines some


def compiled(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Decorate a kernel, bare or with more of `numba.njit`'s options."""
    if function is None:
        return lambda later: compiled(later, **options)
    options = {"nogil": True, "error_model": "numpy", **options}
    # Numba's cache watches only the kernel's own file, so a change to a helper must change the cache's name.
    function.__qualname__ += f"_{_fingerprint(function.__module__):08x}"
    kernel = numba.njit(function, **options)
    with suppress(RuntimeError):  # no cache folder is writable
        kernel._cache = _Cache(function)
    return kernel


class _Cache(caching.FunctionCache):
    """Numba's cache, except that a full disk or a damaged file costs only a compile."""

    FAULTS = (OSError, EOFError, pickle.UnpicklingError)
    has_warned = False

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba would first import all that it can compile. Saved code needs only its runtime's symbols.
        rtsys.initialize(context)
        try:
            return self._load_overload(signature, context)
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
def _fingerprint(module: str) -> int:
    """A checksum of the code that a kernel in this module can reach, in the core and in any plugin."""
    reached, waiting = {module}, [module]
    while waiting:
        for value in list(getattr(sys.modules.get(waiting.pop()), "__dict__", {}).values()):
            home = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None)
            if isinstance(home, str) and home not in reached and _has_kernels(home):
                reached.add(home)
                waiting.append(home)
    # A constant does not say where it came from, so a plugin counts whole.
    plugins = {name.partition(".")[0] for name in reached} - {__package__}
    folders = (Path(folder) for name in plugins for folder in getattr(sys.modules.get(name), "__path__", ()))
    files = {path for folder in folders for path in folder.rglob("*.py")}
    files |= {Path(getattr(sys.modules.get(name), "__file__", None) or "") for name in reached}
    return zlib.crc32(
        repr(sorted(zlib.crc32(path.read_bytes()) for path in files if path.is_file())).encode()
    )


def _has_kernels(module: str) -> bool:
    names = getattr(sys.modules.get(module), "__dict__", {})
    return not module.startswith(("numba", "numpy")) and not _KERNEL_MARKS.isdisjoint(names)


class _Announcer(event.Listener):
    def on_start(self, _: object) -> None:
        announce_compile()

    def on_end(self, _: object) -> None:
        pass


event.register("numba:compile", _Announcer())
