"""Runs the chains of a fit side by side, with progress, checkpoints and a Ctrl-C that keeps the work done."""

import threading
import time
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Real

from threadpoolctl import threadpool_limits

from topicframe.chain import Chain, Runner, rewound
from topicframe.errors import InputError
from topicframe.files import PathLike, check_output
from topicframe.options import option
from topicframe.progress import interruptible, progress_bar
from topicframe.setup import Setup
from topicframe.specs import resolve
from topicframe.workers import Workers


@dataclass(frozen=True, kw_only=True)
class Execution:
    """How a run is carried out. None of these options changes its result."""

    threads: int | None = option(None, help="Threads to use; all cores by default.", parse=int)
    progress: bool = option(True, help="Show a progress bar.")
    checkpoint: PathLike | None = option(None, help="A file that keeps the run as it goes.")
    checkpoint_every: float = option(300, help="Seconds between checkpoints.", parse=float)

    def __post_init__(self) -> None:
        if not (isinstance(self.checkpoint_every, Real) and self.checkpoint_every >= 0):
            raise InputError(f"checkpoint_every must be seconds, 0 or more, not {self.checkpoint_every!r}.")
        if self.checkpoint is not None:
            check_output(self.checkpoint)


def run(
    setup: Setup, earlier: Sequence[Chain], execution: Execution, keep: Callable[[list[Chain]], None]
) -> list[Chain]:
    """Every chain of `setup`, going on from `earlier` where there are some. `keep` writes a checkpoint."""
    setup.check()
    starts = [rewound(chain, setup) for chain in earlier] or [Chain() for _ in range(setup.settings.chains)]
    latest = list(earlier) or [Chain() for _ in starts]
    resolve(setup.method.kernel)  # imported now, so that the thread limit reaches the libraries it loads
    failed, keeping = threading.Event(), threading.Lock()
    total, done = setup.iterations * len(starts), sum(chain.iteration for chain in starts)
    kept_at = [time.monotonic()] * len(starts)
    with (
        Workers(execution.threads) as workers,
        threadpool_limits(1),
        interruptible() as interrupted,
        progress_bar(total, setup.method.name, execution.progress, done) as advance,
    ):

        def go_on(runner: Runner) -> bool:
            advance(1)
            waited = time.monotonic() - kept_at[runner.number]
            if execution.checkpoint is not None and waited >= execution.checkpoint_every:
                latest[runner.number] = runner.snapshot()
                with keeping:
                    keep(list(latest))
                kept_at[runner.number] = time.monotonic()
            return not (interrupted.is_set() or failed.is_set())

        def run_chain(number: int) -> None:
            if number and interrupted.is_set():
                return
            try:
                with Workers(max(workers.threads // len(starts), 1)) as own:
                    latest[number] = Runner(setup, number, starts[number], own).run(go_on)
            except BaseException:
                failed.set()
                raise

        workers.map(run_chain, range(len(starts)))
        if interrupted.is_set():
            warnings.warn("Interrupted. The fit holds the work so far; resume finishes it.", stacklevel=4)
    return latest
