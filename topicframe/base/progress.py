"""What the user sees of a run, and how Ctrl-C reaches it."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar

_announcing, _announced = threading.Event(), threading.Event()
_interrupted = threading.Event()
# On a cluster's worker, a run answers to its client rather than to the keyboard.
stop_signal = ContextVar("stop_signal", default=_interrupted)
_starting = ContextVar("starting", default=False)


class Stopped(KeyboardInterrupt):
    """Ctrl-C came during a start, of which nothing can be kept."""


@contextmanager
def announcing_compiles() -> Iterator[None]:
    """Within the block, the process's first compile says why there is a wait."""
    _announcing.set()
    try:
        yield
    finally:
        _announcing.clear()


def announce_compile() -> None:
    if _announcing.is_set() and not _announced.is_set():
        _announced.set()
        print("\rCompiling kernels for this processor; later runs reuse them...", file=sys.stderr, flush=True)


@contextmanager
def progress_bar(total: int, label: str, shown: bool, done: int = 0) -> Iterator[Callable[..., None]]:
    """Yields a function that takes steps and any new total. Only terminals and notebooks show it."""
    if not (shown and (sys.stderr.isatty() or "ipykernel" in sys.modules)):
        with announcing_compiles() if shown else nullcontext():
            yield lambda *_: None
        return
    from tqdm import tqdm

    with announcing_compiles(), tqdm(total=total, initial=done, desc=label) as bar:

        def advance(steps: int, total: int = total) -> None:
            bar.total = total
            bar.update(steps)

        yield advance


def _on_interrupt(*_: object) -> None:
    if _interrupted.is_set():
        raise KeyboardInterrupt
    _interrupted.set()


@contextmanager
def interruptible() -> Iterator[threading.Event]:
    """Turn the first Ctrl-C into an event that loops on any thread can poll. The second raises as usual."""
    on_main = threading.current_thread() is threading.main_thread()
    if not on_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield stop_signal.get()
        return
    signal.signal(signal.SIGINT, _on_interrupt)
    try:
        yield _interrupted
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        _interrupted.clear()


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold back every Ctrl-C until the block has ended."""
    before, held = signal.getsignal(signal.SIGINT), list[int]()
    if threading.current_thread() is not threading.main_thread() or not callable(before):
        yield
        return
    signal.signal(signal.SIGINT, lambda number, _: held.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)
        for number in held:
            before(number, None)


@contextmanager
def starting() -> Iterator[None]:
    """Marks work that Ctrl-C may cut off, because resuming does it again from its beginning."""
    token = _starting.set(True)
    try:
        yield
    finally:
        _starting.reset(token)


def stop_if_interrupted() -> None:
    """Call this often while a kernel is built, so that Ctrl-C need not wait. In a step it does nothing."""
    if _starting.get() and stop_signal.get().is_set():
        raise Stopped
