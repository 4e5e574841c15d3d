"""Runs the chains of a fit side by side, with a progress bar and a Ctrl-C that keeps the work done."""

import threading
import warnings
from collections.abc import Sequence

from threadpoolctl import threadpool_limits

from topicframe.chain import Chain, Runner, rewound
from topicframe.progress import interruptible, progress_bar
from topicframe.setup import Setup
from topicframe.specs import resolve
from topicframe.workers import Workers


def run(setup: Setup, earlier: Sequence[Chain], threads: int | None, progress: bool) -> list[Chain]:
    """Every chain of `setup`, going on from `earlier` where there are some."""
    setup.check()
    chains = [rewound(chain, setup) for chain in earlier] or [Chain() for _ in range(setup.settings.chains)]
    resolve(setup.method.kernel)  # imported now, so that the thread limit reaches the libraries it loads
    failed = threading.Event()
    total, done = setup.iterations * len(chains), sum(chain.iteration for chain in chains)
    with (
        Workers(threads) as workers,
        threadpool_limits(1),
        interruptible() as interrupted,
        progress_bar(total, setup.method.name, progress, done) as advance,
    ):

        def go_on() -> bool:
            advance(1)
            return not (interrupted.is_set() or failed.is_set())

        def run_chain(number: int) -> Chain:
            if number and interrupted.is_set():
                return earlier[number] if earlier else chains[number]
            try:
                with Workers(max(workers.threads // len(chains), 1)) as own:
                    return Runner(setup, number, chains[number], own).run(go_on)
            except BaseException:
                failed.set()
                raise

        finished = workers.map(run_chain, range(len(chains)))
        if interrupted.is_set():
            warnings.warn("Interrupted. The fit holds the work so far; resume finishes it.", stacklevel=3)
    return finished
