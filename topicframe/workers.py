"""Where independent pieces of work run."""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, Self, TypeVar

from topicframe.errors import whole_number
from topicframe.limits import MAX_THREADS

Item = TypeVar("Item")
Result = TypeVar("Result")


def cores() -> int:
    """The number of cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Workers:
    """A pool of threads, the caller's among them. Use it in a `with` block."""

    def __init__(self, threads: int | None = None) -> None:
        self.threads = cores() if threads is None else whole_number("threads", threads, most=MAX_THREADS)
        self._pool = ThreadPoolExecutor(max(self.threads - 1, 1), thread_name_prefix="topicframe")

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
