"""PyMC and PyTensor, imported quietly, and graphs turned into functions without a C compiler."""

import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from numba.core.errors import NumbaWarning

from topicframe.plugin import quiet_import

with quiet_import():
    import pymc as pm
    import pytensor
    import pytensor.tensor as pt
    from pytensor.compile.mode import Mode

__all__ = ["compiling", "function", "pm", "pt", "pytensor"]

_compiler = threading.RLock()
# One for all functions, since two of them can share an inner function and its storage.
_in_use = threading.Lock()

# Fused loops are slow in Python, where each operation on its own is one NumPy call.
INTERPRETED = Mode("py", "fast_run").excluding("fusion", "inplace", "cxx_only", "BlasOpt", "numba")


@contextmanager
def compiling() -> Iterator[None]:
    """One thread at a time, and no C compiler: there may be none, and it is slower than a small fit."""
    with (
        _compiler,
        warnings.catch_warnings(),
        pytensor.config.change_flags(cxx="", mode="FAST_COMPILE"),
    ):
        warnings.filterwarnings("ignore", module="(pytensor|pymc|numba)")
        warnings.filterwarnings("ignore", category=NumbaWarning)  # these name generated code as their module
        yield


def function(inputs: Sequence[Any], outputs: Sequence[Any], native: bool = False) -> Callable[..., list[Any]]:
    """A function that any thread may call. `native` pays Numba's compile time for quicker calls."""
    if all(output in inputs for output in outputs):
        places = [inputs.index(output) for output in outputs]
        return lambda *values: [values[place] for place in places]
    with compiling():
        made = pm.compile(inputs, outputs, mode="NUMBA" if native else INTERPRETED, on_unused_input="ignore")
    made.trust_input = True

    def call(*values: Any) -> list[Any]:
        with _in_use:
            return made(*values)

    return call
