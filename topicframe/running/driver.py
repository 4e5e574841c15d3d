"""Runs the chains of a fit side by side, with progress, checkpoints and a Ctrl-C that keeps the work done."""

import threading
import time
import warnings
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass

from topicframe.base.files import PathLike, check_output
from topicframe.base.options import Options, option
from topicframe.base.progress import Stopped, interruptible, progress_bar, starting
from topicframe.base.types import Scheduler
from topicframe.running.backend import backend_for
from topicframe.running.chain import Chain, Runner, rewound
from topicframe.running.setup import Setup

# On a cluster, each chain is copied back this often, so a lost worker costs no more work than this.
RECOVERY_SECONDS = 60


@dataclass(frozen=True, kw_only=True)
class Execution(Options):
    """How a run is carried out. None of these options changes its result."""

    threads: int | None = option(None, help="Threads to use; all cores by default.", parse=int)
    progress: bool = option(True, help="Show a progress bar.")
    client: Scheduler = option(None, help="A Dask client, or the address of a scheduler.")
    checkpoint: PathLike | None = option(None, help="A file that keeps the run as it goes.")
    checkpoint_every: float = option(
        300, help="Seconds between checkpoints.", parse=float, least=0, rare=True
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.checkpoint is not None:
            check_output(self.checkpoint)


def run(
    setup: Setup, earlier: Sequence[Chain], execution: Execution, keep: Callable[[Setup, list[Chain]], None]
) -> tuple[Setup, list[Chain]]:
    """The setup at its final length and its chains, going on from `earlier`. `keep` saves a checkpoint."""
    setup.check()
    latest = list(earlier) or [Chain() for _ in range(setup.settings.chains)]
    setup = setup.schedule.grown(latest)
    shown = [rewound(chain, setup.schedule).iteration for chain in latest]
    failed, keeping = threading.Event(), threading.Lock()

    def steps() -> int:
        return setup.schedule.iterations * len(latest)

    with (
        backend_for([setup], execution.threads, execution.client) as backend,
        interruptible() as interrupted,
        progress_bar(steps(), setup.method.name, execution.progress, sum(shown)) as tick,
    ):

        def drive(number: int) -> None:
            with ExitStack() as stack:
                with starting():
                    chain = rewound(latest[number], setup.schedule)
                    runner = stack.enter_context(backend.runner(setup, number, chain))
                runner.call(Runner.hear, learnt)
                saved = copied = time.monotonic()
                while not failed.is_set():
                    iteration, finished = runner.call(Runner.advance, backend.report_seconds, until)
                    tick(iteration - shown[number], steps())
                    shown[number] = iteration
                    stopping = finished or interrupted.is_set()
                    now = time.monotonic()
                    saving = execution.checkpoint is not None and now - saved >= execution.checkpoint_every
                    if stopping or saving or (backend.loses_workers and now - copied >= RECOVERY_SECONDS):
                        latest[number] = runner.call(Runner.snapshot)
                        copied = time.monotonic()
                    if stopping:
                        return
                    if saving:
                        with keeping:
                            keep(setup, list(latest))
                        saved = time.monotonic()

        def run_chain(number: int) -> None:
            try:
                if not (number and interrupted.is_set()):
                    backend.persist(lambda: drive(number), lambda: latest[number].iteration)
            except Stopped:
                pass  # the chain stays as it was
            except BaseException:
                failed.set()
                raise

        until = 0
        while until < setup.schedule.iterations and not (until and interrupted.is_set()):
            until, learnt = setup.schedule.next_stop(latest), setup.schedule.learnt(latest)
            backend.workers.map(run_chain, range(len(latest)))
            setup = setup.schedule.grown(latest)
        if not any(chain.states for chain in latest):
            raise Stopped
        if not setup.schedule.is_finished(latest):
            warnings.warn("Interrupted. The fit holds the work so far; resume finishes it.", stacklevel=4)
    return setup, latest
