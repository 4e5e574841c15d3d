"""Where independent pieces of work run."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, Generic, Self, TypeVar

from topicframe.disk import Overflow
from topicframe.errors import whole_number
from topicframe.limits import MAX_THREADS

Item = TypeVar("Item")
Result = TypeVar("Result")


def cores() -> int:
    """The number of cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class WorkerLost(Exception):
    """A worker of the cluster is gone, with all that was placed on it."""


class Placed(Generic[Item]):
    """An object that stays where `Workers.place` built it, perhaps on another machine."""

    def __init__(self, held: Item) -> None:
        self.held = held

    def call(self, function: Callable[..., Result], *arguments: Any) -> Result:
        """`function(object, *arguments)`, run where the object is."""
        return function(self.held, *arguments)


def turns(hosts: Sequence[int], guests: int) -> Iterator[list[tuple[int, int]]]:
    """Pairs of host and guest that may meet at once. In turn t, host h has guest h + t."""
    for turn in range(guests):
        # Back and forth, so that a turn starts with what is still in the cache.
        yield [(host, (host + turn) % guests) for host in hosts[:: -1 if turn % 2 else 1]]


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

    def map(
        self,
        function: Callable[[Item], Result],
        items: Iterable[Item],
        done: Callable[[], object] | None = None,
    ) -> list[Result]:
        """`function` of each item, in order, calling `done` after each. An error stops further items."""
        if done is not None:
            return self.map(lambda item: (function(item), done())[0], items)
        work = list(items)
        if self.threads == 1 or len(work) < 2:
            return [function(item) for item in work]
        results: list[Any] = [None] * len(work)
        turns = iter(range(len(work)))
        failed = threading.Event()

        def drain() -> None:
            try:
                for turn in turns:
                    if failed.is_set():
                        return
                    results[turn] = function(work[turn])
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

    def place(self, build: Callable[..., Item], *arguments: Any, seat: float | None = None) -> Placed[Item]:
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
        *common: Any,
    ) -> None:
        """`meet(host, guest, host's number, guest's number, *common)` for all pairs, ordered by `turns`.

        Only the guests travel. There must be at least as many guests as hosts.
        """
        for pairs in turns(range(len(hosts)), len(guests)):
            self.map(lambda pair: meet(hosts[pair[0]].held, guests[pair[1]].held, *pair, *common), pairs)
