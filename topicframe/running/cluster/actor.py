"""The worker's side: a Dask actor that holds placed objects and passes moving ones to its neighbours."""

import asyncio
import pickle
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import chain
from typing import Any, NamedTuple

import cloudpickle
import numpy as np
from distributed import Actor, BaseActorFuture, get_worker

from topicframe.base.limits import CACHE_LINE
from topicframe.base.progress import Stopped, stop_signal
from topicframe.compute.workers import Result, WorkerLost, Workers, single_threaded_libraries, turns

Pairs = list[tuple[int, int]]  # of a fixed piece and a moving one
CONFIRM_SECONDS = 1  # how often a holder that waits for a piece looks whether its own deliveries failed


class Address(NamedTuple):
    """Where a placed object lives."""

    holder: int
    key: int


def pack(item: object) -> bytes:
    """One message, since Dask's cost is per piece. Arrays lie beside the pickle, to be aligned on arrival."""
    buffers: list[pickle.PickleBuffer] = []
    head = cloudpickle.dumps(item, protocol=5, buffer_callback=buffers.append)
    parts = [memoryview(head), *(buffer.raw() for buffer in buffers)]
    return b"".join([np.array([len(parts), *map(len, parts)], "<i8").tobytes(), *parts])


def unpack(message: bytes) -> Any:
    """The packed item, its arrays writable and on whole cache lines, as kernels like them."""
    raw = np.frombuffer(message, np.uint8)
    count = int(np.frombuffer(message, "<i8", 1)[0])
    start, parts = 8 * (count + 1), []
    for size in np.frombuffer(message, "<i8", count, 8).tolist():
        room = np.empty(size + CACHE_LINE, np.uint8)
        parts.append(room[-room.ctypes.data % CACHE_LINE :][:size])
        parts[-1][:] = raw[start : start + size]
        start += size
    return pickle.loads(parts[0].data, buffers=parts[1:])


class Holder:
    """One chain's share of one worker."""

    def __init__(self, threads: int) -> None:
        self.objects: dict[int, object] = {}
        self.workers = Workers(threads)
        self.peers: Sequence[Actor] = ()
        self.sent = 0  # bytes, to other holders
        self._worker = get_worker()
        self._calls = ThreadPoolExecutor(threads, thread_name_prefix="topicframe")
        self._arrivals = threading.Condition()
        self._closed = threading.Event()
        self._limits = ExitStack()
        self._limits.enter_context(single_threaded_libraries())

    async def run(self, message: bytes) -> bytes:
        """`function(holder, *arguments)`, off the event loop, which must stay free to take deliveries."""
        return await asyncio.get_running_loop().run_in_executor(self._calls, self._run, message)

    def _run(self, message: bytes) -> bytes:
        stop_signal.set(self._closed)
        try:
            function, arguments = unpack(message)
            return pack((function(self, *arguments), None))
        except (Exception, Stopped) as error:
            return pack((None, error))

    async def connect(self, peers: Sequence[tuple[str, str]]) -> None:
        """Learn each holder's address and key. A handle that was merely unpickled would lack its worker."""
        self.peers = [Actor(Holder, address, key, self._worker) for address, key in peers]

    async def deliver(self, message: bytes) -> None:
        pieces = unpack(message)
        with self._arrivals:
            self.objects.update(pieces)
            self._arrivals.notify_all()

    async def close(self) -> int:
        """Stop all work, and return the bytes that were sent."""
        with self._arrivals:
            self._closed.set()
            self._arrivals.notify_all()
        self._calls.shutdown(wait=False, cancel_futures=True)
        self._limits.close()
        self.objects, self.peers = {}, ()
        return self.sent

    def keep(self, key: int, build: Callable[..., object], arguments: Sequence[object]) -> None:
        self.objects[key] = build(*arguments)

    def call_each(
        self, function: Callable[..., Result], calls: Sequence[tuple[int, Sequence[object]]]
    ) -> list[Result]:
        """`function(object, *arguments)` for each pair of an object's key and its arguments."""
        return self.workers.map(lambda call: function(self.objects[call[0]], *call[1]), calls)

    def rotate(
        self,
        here: int,
        fixed: Sequence[Address],
        moving: Sequence[Address],
        function: Callable[..., None],
        common: Sequence[object],
        report: Callable[[object], Result],
        length: int,
    ) -> dict[int, Result]:
        """This holder's part of `Workers.rotate`."""
        owners, keys = zip(*moving, strict=True)
        schedule, deliveries = list(turns(len(fixed), len(moving))), list[BaseActorFuture]()
        # A moving piece goes from its own holder (None) to that of each fixed piece in turn, and back.
        next_holder, holders = dict[tuple[int | None, int], int](), list(owners)
        for f, m in chain.from_iterable(reversed(schedule)):
            next_holder[f, m], holders[m] = holders[m], fixed[f].holder
        next_holder |= {(None, m): holder for m, holder in enumerate(holders)}

        def receive(m: int) -> object:
            with self._arrivals:
                while not self._arrivals.wait_for(
                    lambda: keys[m] in self.objects or self._closed.is_set(), CONFIRM_SECONDS
                ):
                    _confirm([sent for sent in deliveries if sent.done()])
                if self._closed.is_set():
                    raise WorkerLost
                return self.objects[keys[m]]

        def send_on(pairs: Sequence[tuple[int | None, int]]) -> None:
            outgoing: dict[int, dict[int, object]] = defaultdict(dict)
            for f, m in pairs:
                if (holder := next_holder[f, m]) != here:
                    outgoing[holder][keys[m]] = self.objects.pop(keys[m])
            for holder, pieces in outgoing.items():
                self.sent += len(message := pack(pieces))
                deliveries.append(self.peers[holder].deliver(message))

        def run_pair(pair: tuple[int, int]) -> None:
            function(self.objects[fixed[pair[0]].key], receive(pair[1]), *pair, *common)

        held_here = [m for m, holder in enumerate(owners) if holder == here]
        send_on([(None, m) for m in held_here])
        for pairs in _steps(schedule, [holder for holder, _ in fixed], here, length):
            self.workers.map(run_pair, pairs)
            send_on(pairs)
        reports = {m: report(receive(m)) for m in held_here}
        _confirm(deliveries)
        return reports


def _steps(schedule: Sequence[Pairs], holders: Sequence[int], here: int, length: int) -> Iterator[Pairs]:
    """This holder's pairs. Each run of `length` fixed pieces does as many turns before the next run starts.

    With one length, a power of two, all holders follow one order, so that none waits for another in a ring.
    """
    runs = sorted({f // length for f, holder in enumerate(holders) if holder == here})
    for stage, first in enumerate(range(0, len(schedule), length)):
        # Start with the run whose moving pieces were sent first, to wait least.
        for run in runs[:: -1 if stage % 4 == 2 else 1]:
            for pairs in schedule[first : first + length]:
                yield [pair for pair in pairs if holders[pair[0]] == here and pair[0] // length == run]


def _confirm(deliveries: Sequence[BaseActorFuture]) -> None:
    for delivery in deliveries:
        try:
            delivery.result()
        except (OSError, RuntimeError) as error:
            raise WorkerLost from error
