"""PyMC and PyTensor, imported quietly, and graphs turned into functions without a C compiler."""

import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar
from weakref import WeakKeyDictionary, ref

import numpy as np
from numba.core.errors import NumbaWarning

from topicframe import Corpus, Model
from topicframe.plugin import Tensor, quiet_import

with quiet_import():
    import pymc as pm
    import pytensor
    import pytensor.tensor as pt
    from pytensor.compile.mode import Mode

__all__ = ["compiling", "function", "pm", "pt", "pytensor"]

Function = Callable[..., list[np.ndarray]]
Made = TypeVar("Made")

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


def function(inputs: Sequence[Tensor], outputs: Sequence[Tensor], native: bool = False) -> Function:
    """A function that any thread may call. `native` pays Numba's compile time for quicker calls."""
    if all(output in inputs for output in outputs):
        places = [inputs.index(output) for output in outputs]
        return lambda *values: [values[place] for place in places]
    with compiling():
        made = pm.compile(inputs, outputs, mode="NUMBA" if native else INTERPRETED, on_unused_input="ignore")
    made.trust_input = True

    def call(*values: np.ndarray) -> list[np.ndarray]:
        with _in_use:
            return made(*values)

    return call


_latest: WeakKeyDictionary[Corpus, dict[type, tuple[ref[Model], Any]]] = WeakKeyDictionary()


def compiled_once(model: Model, corpus: Corpus, key: type, make: Callable[[], Made]) -> Made:
    """What `make` gave for this key, as long as the corpus lives and is asked about with the same model."""
    with compiling():
        known = _latest.setdefault(corpus, {})
        if key not in known or known[key][0]() is not model:
            known[key] = ref(model), make()
        return known[key][1]


def depends(tensors: Iterable[Tensor], on: Iterable[Tensor], given: Sequence[Tensor] = ()) -> bool:
    """Whether any of the tensors is computed from any of `on`, other than by way of those `given`."""
    return not set(on).isdisjoint(pytensor.graph.ancestors(list(tensors), blockers=given))


def flat(arrays: Iterable[np.ndarray]) -> np.ndarray:
    return np.concatenate([*map(np.ravel, arrays)] or [np.zeros(0)])
