"""Numba, as every kernel uses it: compiled on first call, cached on disk, free of the GIL."""

from collections.abc import Callable
from typing import Any

import numba
from numba.core import event

from topicframe.progress import announce_compile


def compiled(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Decorate a kernel, bare or with more of `numba.njit`'s options."""
    if function is None:
        return lambda later: compiled(later, **options)
    options = {"nogil": True, "error_model": "numpy", **options}
    try:
        return numba.njit(function, cache=True, **options)
    except RuntimeError:  # no cache folder is writable
        return numba.njit(function, **options)


class _Announcer(event.Listener):
    def on_start(self, _: object) -> None:
        announce_compile()

    def on_end(self, _: object) -> None:
        pass


event.register("numba:compile", _Announcer())
