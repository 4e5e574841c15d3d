"""A Dask cluster as a backend. The run loop and the kernels are the local ones."""

import threading
import time
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from importlib import metadata

import cloudpickle
from distributed import Client

from topicframe.base.progress import interruptible, starting, stop_if_interrupted
from topicframe.compute.workers import Item, Placed, Result, WorkerLost, Workers
from topicframe.contracts.reference import resolve
from topicframe.contracts.registry import plugins
from topicframe.errors import InputError, PluginError
from topicframe.running.backend import Backend
from topicframe.running.chain import Chain, Runner
from topicframe.running.cluster.actor import Holder
from topicframe.running.cluster.spread import POLL_SECONDS, Spread, WorkersBusy, answers, living
from topicframe.running.setup import Setup
from topicframe.version import __version__

CONNECT_SECONDS = 5  # a scheduler that is up answers at once, and a wrong address should not hang
WORKER_SECONDS = 15  # to wait when the cluster has no worker, in which one that was killed can restart
MOST_LOSSES = 4  # in a row, with no progress between them: Dask too gives a task up at its fourth
GOING_ON_HERE = "The cluster is gone or has no free worker, so the run goes on here."


class Cluster(Backend):
    report_seconds = 0.25  # a report is a round trip, and a bar need move no more often
    loses_workers = True

    def __init__(self, client: Client | str, threads: int | None, setups: Sequence[Setup]) -> None:
        self._owns_client = isinstance(client, str)
        self.client: Client = connect(client) if isinstance(client, str) else client
        if not isinstance(self.client, Client):
            raise InputError(f"client must be a Dask Client or a scheduler's address, not {client!r:.40}.")
        self._local_threads = threads
        self._busy: Counter[str] = Counter()
        self._choosing = threading.Lock()
        self._left_out: set[str] = set()
        self._has_begun = False
        try:
            if not self._places() and not living(self.client):
                raise InputError("The cluster has no workers. Start some with `dask worker ADDRESS`.")
            self._leave_out(living(self.client).keys() - living(self.client, paused=False).keys(), "paused")
            versions = answers(self.client, places := self._places(), metadata.version, "topicframe")
            self._leave_out(places.keys() - versions.keys(), "not answering")
            require(self.client, versions, setups)
        except BaseException:
            self._disconnect()
            raise
        super().__init__(sum(places[address] for address in versions))

    def __exit__(self, *_: object) -> None:
        super().__exit__()
        self._disconnect()

    def _disconnect(self) -> None:
        if self._owns_client:
            self.client.close()

    def _places(self) -> dict[str, int]:
        """The threads of each worker that can take work. It waits for one, unless all have been left out."""
        deadline = time.monotonic() + WORKER_SECONDS
        while True:
            running = living(self.client, paused=False)
            if running or self.client.status != "running" or time.monotonic() > deadline:
                return {address: running[address] for address in running if address not in self._left_out}
            stop_if_interrupted()
            time.sleep(POLL_SECONDS)

    def _leave_out(self, addresses: Iterable[str], state: str) -> None:
        with self._choosing:
            new = sorted(set(addresses) - self._left_out)
            self._left_out.update(new)
        if self._left_out and not self._has_begun and living(self.client).keys() <= self._left_out:
            raise InputError(f"No worker of the cluster can take work: the last is {state}. Free or add one.")
        for address in new:
            warnings.warn(f"The worker at {address} is {state}, so the run goes on without it.", stacklevel=1)

    @contextmanager
    def _borrow(
        self, places: dict[str, int], sharers: int, abandon: threading.Event | None = None
    ) -> Iterator[Spread]:
        """A holder on the least busy worker, with its share of the threads when `sharers` run at once."""
        with self._choosing:
            address = min(places, key=lambda address: (self._busy[address] + 1) / places[address])
            self._busy[address] += 1
        threads = min(max(sum(places.values()) // sharers, 1), places[address])
        try:
            with Spread(self.client, {address: threads}, abandon) as holder:
                self._has_begun = True
                yield holder
        finally:
            with self._choosing:
                self._busy[address] -= 1

    @contextmanager
    def runner(self, setup: Setup, number: int, chain: Chain) -> Iterator[Placed[Runner]]:
        places, chains = self._places(), setup.settings.chains
        if not places:
            warnings.warn(GOING_ON_HERE, stacklevel=1)
            with Workers(self._local_threads) as local:
                yield Placed(Runner(setup, number, chain, local))
        elif setup.method.spreads and chains < len(places):
            with Spread(self.client, dict(list(places.items())[number::chains])) as workers:
                self._has_begun = True
                yield Placed(Runner(setup, number, chain, workers))
        else:
            light = replace(setup, corpus=replace(setup.corpus, texts=None, saved_excerpts=None))
            with self._borrow(places, chains) as holder:
                yield holder.place(_runner, light, number, chain, holder.threads)

    def persist(self, attempt: Callable[[], Result], progress: Callable[[], object] = lambda: None) -> Result:
        losses: Counter[object] = Counter()
        while True:
            try:
                return attempt()
            except WorkersBusy as error:
                self._leave_out(error.args, "busy with other work")
            except WorkerLost as error:
                losses[progress()] += 1
                if losses[progress()] == MOST_LOSSES:
                    raise InputError(
                        f"Workers were lost {MOST_LOSSES} times at the same point. See their logs: they may "
                        "need more memory, or be unable to reach each other."
                    ) from error
                warnings.warn(
                    "A worker was lost, so its share of the work is being done again.", stacklevel=1
                )

    def map(
        self, function: Callable[[Item, int], Result], items: Sequence[Item], done: Callable[[], object]
    ) -> Sequence[Result | None]:
        def attempt(item: Item) -> Result | None:
            if interrupted.is_set():
                return None
            if not (places := self._places()):
                warnings.warn(GOING_ON_HERE, stacklevel=1)
                return function(item, 1)
            try:
                with self._borrow(places, len(items), interrupted) as holder:
                    return holder.ask({0: (_apply, function, item)})[0]
            except KeyboardInterrupt:
                return None

        with interruptible() as interrupted:
            return self._map(lambda item: self.persist(lambda: attempt(item)), items, done)


def _runner(setup: Setup, number: int, chain: Chain, threads: int) -> Runner:
    with starting():
        return Runner(setup, number, chain, Workers(threads))


def _apply(holder: Holder, function: Callable[[Item, int], Result], item: Item) -> Result:
    return function(item, holder.workers.threads)


def connect(address: str) -> Client:
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address!r}. Give the address that `dask scheduler` printed."
        ) from error


def require(client: Client, versions: dict[str, object], setups: Sequence[Setup]) -> None:
    """Refuse a cluster on which some worker lacks this release of topicframe, or a plugin."""
    for address, found in versions.items():
        if found != __version__:
            has = f"version {found}" if isinstance(found, str) else "none"
            raise PluginError(f"The worker at {address} needs topicframe {__version__}, but has {has}.")
    for setup in {(type(setup.model), setup.method): setup for setup in setups}.values():
        learns = setup.is_sampler and any(prior.learn for prior in setup.priors.values())
        needs = cloudpickle.dumps((type(setup.model), setup.method, learns and setup.settings.estimator))
        for address, lack in client.run(_lack, needs, workers=list(versions)).items():
            if lack:
                what = f"{plugins().model_name(setup.model)!r} by {setup.method.name!r}"
                raise PluginError(
                    f"The worker at {address} lacks a plugin for {what}. Install it there. {lack}"
                )


def _lack(needs: bytes) -> str | None:
    try:
        _, method, estimator = cloudpickle.loads(needs)
        resolve(method.kernel)
        if estimator:
            resolve(plugins().find("estimator", estimator).function)
    except (ImportError, AttributeError, InputError) as error:
        return str(error)
    return None
