"""What `fit` and `resume` share: carrying out a run so that neither a kill nor Ctrl-C loses it."""

import shlex
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import click
import numpy as np

import topicframe
from topicframe.base.files import PathLike
from topicframe.base.options import among
from topicframe.base.progress import interruptible, uninterrupted
from topicframe.cli import INTERRUPTED
from topicframe.cli.help import Command, section
from topicframe.cli.outputs import Outputs
from topicframe.cli.shared import flags_from, quiet_flag, scheduler_flag
from topicframe.errors import InputError
from topicframe.privacy import Crowd
from topicframe.results.fit import Fit, run_setup
from topicframe.results.record import need_documents, setup_of, topic_profiles
from topicframe.running.chain import Chain
from topicframe.running.driver import Execution
from topicframe.running.setup import Setup


def execution_flags(command: Command) -> Command:
    others = flags_from(Execution, skip=("progress", "checkpoint"))
    documents = click.option(
        "--documents/--no-documents", default=True, help="Keep the documents in --out, as resuming needs."
    )
    return section("The run", others, scheduler_flag, quiet_flag, documents)(command)


def checkpoint_of(out: str) -> Path:
    """Where a run bound for `out` is kept until it is done, so that an earlier `out` stays whole."""
    return Path(out.removesuffix(".nc") + ".checkpoint.nc").expanduser()


def claim_run(outputs: Outputs, out: str, documents: bool, from_checkpoint: bool) -> None:
    """Check `out` and its checkpoint, which only the run that goes on from it may replace."""
    outputs.fit(out, documents)
    outputs.fit(checkpoint := checkpoint_of(out))
    if checkpoint.exists() and not (from_checkpoint or outputs.overwrite):
        raise InputError(
            f"{checkpoint} holds a run that was stopped, or is still going. Finish it with `fit --resume` or "
            f"`topicframe resume {shlex.quote(str(checkpoint))}`, or add --overwrite to give it up."
        )


def load_to_resume(path: PathLike) -> Fit:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* was interrupted")
        fit = topicframe.load(path)
    need_documents(fit, "Resuming")
    return _with_later_names(fit, Path(str(path).removesuffix(".checkpoint.nc") + ".nc").expanduser())


def _with_later_names(stopped: Fit, out: Path) -> Fit:
    """While a longer run lay stopped, the topics may have been named in the fit that it is to replace."""
    if (earlier := stopped.chains[stopped.best_chain].earlier_topics) is not None and out.is_file():
        with suppress(InputError):
            saved = topicframe.load(out)
            if np.array_equal(topic_profiles(saved).probabilities, earlier.probabilities):
                return Fit(_with_names_of(saved, setup_of(stopped)), stopped.chains)
    return stopped


def _with_names_of(fit: Fit, setup: Setup) -> Setup:
    return replace(setup, names=setup_of(fit).names, automatic_names=setup_of(fit).automatic_names)


def stopped_run(setup: Setup, out: str) -> tuple[Setup, list[Chain]]:
    """The work that an earlier run of this setup left behind, and the setup with that run's names."""
    for path in (checkpoint_of(out), Path(out).expanduser()):
        if path.exists():
            earlier = load_to_resume(path)
            if difference := setup.difference(setup_of(earlier)):
                raise InputError(f"Cannot resume {path}: its {difference} differs from this command's.")
            setup = replace(setup, versions=setup_of(earlier).versions)
            return _with_names_of(earlier, setup), earlier.chains
    click.echo(f"There is no checkpoint of {out} yet, so the run starts afresh.", err=True)
    return setup, []


def carry_out(
    setup: Setup,
    earlier: Sequence[Chain],
    out: str | None,
    documents: bool,
    quiet: bool,
    options: Mapping[str, object],
) -> Fit:
    """Run and save. Exits if the run is interrupted."""
    if not documents:
        from topicframe.results.sharing import need_shareable_words  # it loads SciPy, which --help must not

        need_shareable_words(Crowd(setup.corpus))
    checkpoint = None if out is None else checkpoint_of(out)
    execution = Execution(progress=not quiet, checkpoint=checkpoint, **among(options, Execution))
    with interruptible() as interrupted:
        fit = run_setup(setup, execution, earlier, keep_last=False)
        if out is not None:
            with uninterrupted():
                _save(fit, out, documents, quiet and not interrupted.is_set())
        if interrupted.is_set():
            raise SystemExit(INTERRUPTED)
    if fit.converged is False and setup.schedule.tolerance:
        click.echo(f"Warning: not converged after {fit.iterations} iterations. Allow more.", err=True)
    return fit


def _save(fit: Fit, out: str, documents: bool, quiet: bool) -> None:
    checkpoint = checkpoint_of(out)
    is_reserved = not documents or Path(out).expanduser().exists()
    target = str(checkpoint) if fit.interrupted and is_reserved else out
    try:
        fit.save(target, documents=documents or fit.interrupted)
    except InputError as error:
        if documents or fit.interrupted:
            raise
        fit.save(checkpoint)  # a refusal to share it must not cost the run
        raise InputError(f"{error} The finished run is kept, with its documents, in {checkpoint}.") from error
    if target == out:
        checkpoint.unlink(missing_ok=True)
    if fit.interrupted:
        finish = f"topicframe resume {shlex.quote(target)}" + " --no-documents" * (not documents)
        click.echo(f"Saved {fit.iterations} iterations. Finish with: {finish}", err=True)
    elif not quiet:
        click.echo(f"Saved {out}", err=True)
