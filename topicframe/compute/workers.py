"""Where independent pieces of work run."""

import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import copy_context
from functools import lru_cache, partial
from itertools import chain
from operator import call
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

from topicframe.base.limits import MAX_THREADS
from topicframe.compute.disk import Overflow
from topicframe.errors import whole_number

if TYPE_CHECKING:
    from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")


def cores() -> int:
    """The number of cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


_limiting = threading.RLock()
_limiters: set[object] = set()
_blas_threads: dict[str, tuple[Any, int]] = {}  # each library, and what it had before the first limiter


@lru_cache(1)
def _libraries(modules: int) -> "ThreadpoolController":
    """Finding them takes milliseconds, so it is done again only once the count of `modules` has changed."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def single_threaded_libraries() -> Iterator[None]:
    """BLAS has one count for the whole process, so of blocks that overlap, the last to end restores it."""
    libraries, mine = _libraries(len(sys.modules)), object()
    with libraries.select(user_api="openmp").limit(limits=1):  # its count is each thread's own
        try:
            with _limiting:
                _limiters.add(mine)
                for library in libraries.select(user_api="blas").lib_controllers:
                    _blas_threads.setdefault(library.filepath, (library, library.num_threads))
                    library.set_num_threads(1)
            yield
        finally:
            with _limiting:
                _limiters.discard(mine)
                while _blas_threads and not _limiters:
                    library, threads = _blas_threads.popitem()[1]
                    library.set_num_threads(threads)


class WorkerLost(Exception):
    """A worker of the cluster is gone, with all that was placed on it."""


class Placed(Generic[Item]):
    """An object that stays where `Workers.place` built it, perhaps on another machine."""

    def __init__(self, held: Item) -> None:
        self.held = held

    def call(self, function: Callable[..., Result], *arguments: object) -> Result:
        """`function(object, *arguments)`, run where the object is."""
        return function(self.held, *arguments)


def turns(fixed: int, moving: int) -> Iterator[list[tuple[int, int]]]:
    """The pairs that may run at once. In turn t, fixed piece f is paired with moving piece f XOR t.

    Early turns change only low bits, so a piece stays among neighbours and seldom crosses to another machine.
    """
    for turn in range(1 << (moving - 1).bit_length()):
        yield [(piece, piece ^ turn) for piece in range(fixed) if piece ^ turn < moving]


class Workers:
    """A pool of threads, the caller's among them. Use it in a `with` block.

    `map` always runs in this process. A kernel that keeps its pieces behind `place`, and hands them only
    functions and arguments that can be pickled, also runs spread over a cluster.
    """

    def __init__(self, threads: int | None = None) -> None:
        self.threads = cores() if threads is None else whole_number("threads", threads, most=MAX_THREADS)
        self._pool = ThreadPoolExecutor(max(self.threads - 1, 1), thread_name_prefix="topicframe")
        self.overflow = Overflow()  # for a corpus on disk, the run loop sets one that has a folder

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown()

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """`function` of each item, in order. An error stops further items."""
        work = list(items)
        if self.threads == 1 or len(work) < 2:
            return [function(item) for item in work]
        results: list[Any] = [None] * len(work)
        numbers = iter(range(len(work)))
        failed = threading.Event()

        def drain() -> None:
            try:
                while not failed.is_set() and (number := next(numbers, None)) is not None:
                    results[number] = function(work[number])
            except BaseException:
                failed.set()
                raise

        others = [self._pool.submit(drain) for _ in range(min(self.threads, len(work)) - 1)]
        try:
            drain()
        finally:
            started = [other for other in others if not other.cancel()]
            wait(started)
        for other in started:
            other.result()
        return results

    def in_waves(self, function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        """Like `map`, but it holds only one result for each thread, and the caller's context reaches them."""
        for first in range(0, len(items), self.threads):
            tasks = [partial(copy_context().run, function, item) for item in items[first:][: self.threads]]
            yield from self.map(call, tasks)

    def place(
        self, build: Callable[..., Item], *arguments: object, seat: float | None = None
    ) -> Placed[Item]:
        """Keep `build(*arguments)` until the block ends. Near seats, in [0, 1), share a worker."""
        return Placed(self.overflow.keep(build(*arguments)))

    def call_each(
        self, placed: Sequence[Placed[Any]], function: Callable[..., Result], *columns: Iterable[Any]
    ) -> list[Result]:
        """`function(object, *row)` for each object, with its row of the columns."""
        return self.map(lambda row: row[0].call(function, *row[1:]), zip(placed, *columns, strict=False))

    def rotate(
        self,
        hosts: Sequence[Placed[Any]],
        guests: Sequence[Placed[Any]],
        meet: Callable[..., None],
        *common: object,
        report: Callable[[Any], Any] = lambda _: None,
    ) -> list[Any]:
        """`meet(host, guest, host's number, guest's number, *common)` for all pairs; the guests' reports.

        Only the guests travel. There must be at least as many guests as hosts.
        """
        # A pair waits only for its own two pieces, not for the whole turn, so a slow core holds up no other.
        pairs = []
        latest_of_host: list[object] = [None] * len(hosts)
        latest_of_guest: list[object] = [None] * len(guests)
        for host, guest in chain.from_iterable(turns(len(hosts), len(guests))):
            (pending := threading.Lock()).acquire()
            pairs.append((host, guest, pending, latest_of_host[host], latest_of_guest[guest]))
            latest_of_host[host] = latest_of_guest[guest] = pending

        def run_pair(pair: tuple[Any, ...]) -> None:
            host, guest, pending, *before = pair
            try:
                for earlier in filter(None, before):
                    with earlier:
                        pass
                meet(hosts[host].held, guests[guest].held, host, guest, *common)
            finally:
                pending.release()

        self.map(run_pair, pairs)
        return [report(guest.held) for guest in guests]
