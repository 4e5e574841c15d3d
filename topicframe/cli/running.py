"""What `fit` and `resume` share: carrying out a run so that neither a kill nor Ctrl-C loses it."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from topicframe.chain import Chain
from topicframe.cli.shared import Decorator, flags_from, quiet_flag, scheduler_flag
from topicframe.options import among
from topicframe.run import Execution
from topicframe.setup import Setup

if TYPE_CHECKING:
    from topicframe import Fit

INTERRUPTED = 130  # the shell's status for Ctrl-C


def execution_flags() -> Decorator:
    others = flags_from(Execution, skip=("progress", "checkpoint"))
    return lambda command: others(scheduler_flag(quiet_flag(command)))


def checkpoint_of(out: str) -> Path:
    """Where a run bound for `out` is kept until it is done, so that an earlier `out` stays whole."""
    return Path(out.removesuffix(".nc") + ".checkpoint.nc")


def carry_out(setup: Setup, earlier: Sequence[Chain], out: str | None, quiet: bool, options: Any) -> "Fit":
    """Run and save. Exits if the run is interrupted."""
    from topicframe import Fit

    checkpoint = None if out is None else checkpoint_of(out)
    execution = Execution(progress=not quiet, checkpoint=checkpoint, **among(options, Execution))
    fit = Fit.run(setup, execution, earlier, keep_last=False)
    if out is not None and checkpoint is not None:
        target = checkpoint if fit.interrupted and Path(out).exists() else out
        fit.save(target)
        if target == out:
            checkpoint.unlink(missing_ok=True)
        if fit.interrupted:
            click.echo(
                f"Saved {fit.iterations} iterations. Finish with: topicframe resume {target}", err=True
            )
        elif not quiet:
            click.echo(f"Saved {out}", err=True)
    if fit.interrupted:
        raise SystemExit(INTERRUPTED)
    if fit.converged is False and setup.tolerance:
        click.echo(f"Warning: not converged after {fit.iterations} iterations. Allow more.", err=True)
    return fit
