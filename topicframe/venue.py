"""Where chains and whole fits run: on this machine's threads, or on a cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Self

from threadpoolctl import threadpool_limits

from topicframe.chain import Chain, Runner
from topicframe.errors import InputError
from topicframe.setup import Setup
from topicframe.specs import resolve
from topicframe.workers import Item, Placed, Result, Workers


class Venue:
    """This machine. `workers` has a thread for each chain or fit that can run at once."""

    leg = 0.0  # seconds that a chain runs between reports
    loses_workers = False

    def __init__(self, threads: int | None) -> None:
        self.workers = Workers(threads)

    def __enter__(self) -> Self:
        self._limits = threadpool_limits(1)
        return self

    def __exit__(self, *_: object) -> None:
        self._limits.restore_original_limits()
        self.workers.__exit__()

    @contextmanager
    def runner(self, setup: Setup, number: int, chain: Chain) -> Iterator[Placed[Runner]]:
        with Workers(max(self.workers.threads // setup.settings.chains, 1)) as own:
            yield Placed(Runner(setup, number, chain, own))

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
    ) -> list[Result]:
        return self.workers.map(lambda item: (function(item), done())[0], items)


def venue_for(setups: Sequence[Setup], threads: int | None, client: Any) -> Venue:
    """A venue that can carry out these setups. `client` is None, a Dask client or a scheduler's address."""
    if client is None:
        venue = Venue(threads)
        for setup in setups:
            resolve(setup.method.kernel)  # imported now, so that the thread limit reaches its libraries
        return venue
    try:
        from topicframe.cluster import Cluster
    except ModuleNotFoundError as error:
        raise InputError(f'A cluster needs the dask extra ({error}): pip install ".[dask]".') from error
    return Cluster(client, threads, setups)
