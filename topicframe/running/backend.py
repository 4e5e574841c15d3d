"""Where chains and whole fits run: on this machine's threads, or on a cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Self

from topicframe.base.progress import Stopped, starting
from topicframe.base.types import Scheduler
from topicframe.compute.workers import Item, Placed, Result, Workers, single_threaded_libraries
from topicframe.contracts.reference import resolve
from topicframe.errors import InputError
from topicframe.running.chain import Chain, Runner
from topicframe.running.setup import Setup


class Backend:
    """This machine. `workers` has a thread for each chain or fit that can run at once."""

    report_seconds = 0.0  # seconds that a chain runs between reports
    loses_workers = False

    def __init__(self, threads: int | None) -> None:
        self.workers = Workers(threads)

    def __enter__(self) -> Self:
        self._limits = ExitStack()
        self._limits.enter_context(single_threaded_libraries())
        return self

    def __exit__(self, *_: object) -> None:
        self._limits.close()
        self.workers.__exit__()

    @contextmanager
    def runner(self, setup: Setup, number: int, chain: Chain) -> Iterator[Placed[Runner]]:
        with Workers(max(self.workers.threads // setup.settings.chains, 1)) as workers:
            yield Placed(Runner(setup, number, chain, workers))

    def persist(self, attempt: Callable[[], Result], progress: Callable[[], object] = lambda: None) -> Result:
        """The result of `attempt`, which a cluster repeats after a lost worker while `progress` changes."""
        return attempt()

    def map(
        self, function: Callable[[Item, int], Result], items: Sequence[Item], done: Callable[[], object]
    ) -> Sequence[Result | None]:
        """`function(item, threads)` for each item. None stands for one that Ctrl-C cut off."""
        threads = max(self.workers.threads // len(items), 1)
        return self._map(lambda item: function(item, threads), items, done)

    def _map(
        self, function: Callable[[Item], Result], items: Sequence[Item], done: Callable[[], object]
    ) -> list[Result | None]:
        def attempt(item: Item) -> Result | None:
            try:
                return function(item)
            except Stopped:
                return None
            finally:
                done()

        return self.workers.map(attempt, items)


def backend_for(setups: Sequence[Setup], threads: int | None, client: Scheduler) -> Backend:
    """A backend that can carry out these setups."""
    if client is None:
        backend = Backend(threads)
        for setup in setups:
            resolve(setup.method.kernel)  # imported now, so that the thread limit reaches its libraries
        return backend
    try:
        from topicframe.running.cluster import Cluster
    except ModuleNotFoundError as error:
        raise InputError(f'A cluster needs the dask extra ({error}): pip install ".[dask]".') from error
    with starting():
        return Cluster(client, threads, setups)
