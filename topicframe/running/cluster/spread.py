"""The client's side: Workers whose placed objects live on a Dask cluster."""

import asyncio
import logging
import threading
import time
import uuid
from collections import ChainMap
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import count
from math import inf
from typing import Any, Self

from distributed import Actor, Client, Future

from topicframe.base.progress import stop_if_interrupted
from topicframe.compute.workers import Item, Placed, Result, WorkerLost, Workers
from topicframe.running.cluster.actor import Address, Holder, pack, unpack

POLL_SECONDS = 0.5  # the longest that a wait goes without noticing Ctrl-C or a lost worker
READY_SECONDS = 15  # for a worker to answer, or to find a free thread, before the run goes on without it
log = logging.getLogger("topicframe.running.cluster")


class WorkersBusy(Exception):
    """The workers at these addresses took up no work in time."""


class Remote(Placed[Item]):
    def __init__(self, workers: "Spread", address: Address) -> None:
        self.workers, self.address = workers, address

    def call(self, function: Callable[..., Result], *arguments: object) -> Result:
        return self.workers.call_each([self], function, *([argument] for argument in arguments))[0]


def _addresses(placed: Sequence[Placed]) -> list[Address]:
    return [piece.address for piece in placed if isinstance(piece, Remote)]


class Spread(Workers):
    """A holder on each of some workers, given as their addresses and numbers of threads.

    Once `abandon` is set, a wait for a holder ends in KeyboardInterrupt.
    """

    def __init__(
        self, client: Client, places: Mapping[str, int], abandon: threading.Event | None = None
    ) -> None:
        super().__init__(sum(places.values()))
        self.client, self.places, self.abandon = client, dict(places), abandon or threading.Event()
        self.by_thread = [holder for holder, threads in enumerate(places.values()) for _ in range(threads)]
        self.holders: list[Actor] = []
        self.moved = 0  # bytes between the client and the holders
        self._futures: list[Future] = []
        self._keys = count()

    def __enter__(self) -> Self:
        try:
            for address, threads in self.places.items():
                key = f"topicframe-{uuid.uuid4().hex}"
                self._futures.append(
                    self.client.submit(Holder, threads, key=key, actor=True, workers=[address])
                )
            self.holders = self._wait(self._futures, deadline=time.monotonic() + READY_SECONDS)
            for holder, future in zip(self.holders, self._futures, strict=True):
                # An actor looks for the process's default client, which may be another, or none.
                holder._client, holder._future = self.client, future
            peers = list(zip(self.places, (future.key for future in self._futures), strict=True))
            self._wait([holder.connect(peers) for holder in self.holders])
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        passed, alive = 0, living(self.client)
        for address, holder in zip(self.places, self.holders, strict=False):
            if address in alive:
                with suppress(OSError, RuntimeError):
                    passed += holder.close().result(timeout=READY_SECONDS)
        log.debug("Moved %d bytes between workers and %d to or from the client.", passed, self.moved)
        if alive:
            self.client.cancel(self._futures, force=True)
        self.holders, self._futures = [], []
        super().__exit__()

    def _wait(
        self,
        futures: Sequence[Future],
        check: Callable[[bytes], object] = lambda result: result,
        deadline: float = inf,
    ) -> list[Any]:
        """The futures' checked results. Any one may be waiting on another that failed, so all are watched."""
        results: dict[int, object] = {}
        while len(results) < len(futures):
            waiting = [number for number in range(len(futures)) if number not in results]
            number = next((number for number in waiting if futures[number].done()), waiting[0])
            try:
                result = futures[number].result(timeout=POLL_SECONDS)
            except TimeoutError:
                stop_if_interrupted()
                if self.abandon.is_set():
                    raise KeyboardInterrupt from None
                if not self.places.keys() <= living(self.client).keys():
                    raise WorkerLost from None
                if time.monotonic() > deadline:
                    late = (
                        place for place, future in zip(self.places, futures, strict=True) if not future.done()
                    )
                    raise WorkersBusy(*late) from None
            except Exception as error:  # a plugin's own errors come back inside the result
                raise WorkerLost from error
            else:
                results[number] = check(result)
        return [results[number] for number in range(len(futures))]

    def ask(self, requests: Mapping[int, Sequence[object]]) -> list[Any]:
        """On each of these holders at once, run a function of the holder and further arguments."""

        def opened(message: bytes) -> object:
            self.moved += len(message)
            result, error = unpack(message)
            if error is not None:
                raise error
            return result

        futures = []
        for holder, (function, *arguments) in requests.items():
            message = pack((function, arguments))
            self.moved += len(message)
            try:
                futures.append(self.holders[holder].run(message))
            except RuntimeError as error:
                raise WorkerLost from error
        return self._wait(futures, opened)

    def place(
        self, build: Callable[..., Item], *arguments: object, seat: float | None = None
    ) -> Placed[Item]:
        key = next(self._keys)
        holder = self.by_thread[key % self.threads if seat is None else int(seat * self.threads)]
        self.ask({holder: (Holder.keep, key, build, arguments)})
        return Remote(self, Address(holder, key))

    def call_each(
        self, placed: Sequence[Placed], function: Callable[..., Result], *columns: Iterable[object]
    ) -> list[Result]:
        addresses, calls = _addresses(placed), dict[int, list[tuple[int, list[object]]]]()
        for address, *arguments in zip(addresses, *columns, strict=False):
            calls.setdefault(address.holder, []).append((address.key, arguments))
        replies = self.ask({holder: (Holder.call_each, function, calls[holder]) for holder in calls})
        by_holder = dict(zip(calls, map(iter, replies), strict=True))
        return [next(by_holder[address.holder]) for address in addresses]

    def rotate(
        self,
        hosts: Sequence[Placed],
        guests: Sequence[Placed],
        meet: Callable[..., None],
        *common: object,
        report: Callable[[Any], Any] = lambda _: None,
    ) -> list[Any]:
        where = _addresses(hosts), _addresses(guests)
        # Half of a holder's hosts at a time, so that their guests can travel while the others work.
        length = 1 << (max(len(hosts) // len(self.holders) // 2, *self.places.values()).bit_length() - 1)
        task, holders = (*where, meet, common, report, length), range(len(self.holders))
        reports = ChainMap(*self.ask({holder: (Holder.rotate, holder, *task) for holder in holders}))
        return [reports[guest] for guest in range(len(guests))]


def living(client: Client, paused: bool = True) -> dict[str, int]:
    """The threads of each worker by address: none if the scheduler itself is gone."""
    try:
        if client.status != "running":
            return {}
        threads = client.nthreads() if paused else client.sync(client.scheduler.ncores_running)
        return dict(sorted(threads.items()))
    except (OSError, RuntimeError, AttributeError):
        return {}


def answers(
    client: Client, addresses: Iterable[str], function: Callable[..., object], *arguments: object
) -> dict[str, object]:
    """The result or error of a quick function on each of these workers that answers in time."""
    found: dict[str, object] = {}

    async def ask(address: str) -> None:
        with suppress(TimeoutError):
            asked = client.run(function, *arguments, workers=[address], on_error="return")
            found.update(await asyncio.wait_for(asked, READY_SECONDS))

    async def ask_all() -> None:
        await asyncio.gather(*map(ask, addresses))

    client.sync(ask_all)
    return found
