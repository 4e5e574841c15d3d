from pathlib import Path
from typing import Any

import click

from topicframe.cli.outputs import Outputs, overwrite_flag
from topicframe.cli.running import carry_out, checkpoint_of, claim_run, execution_flags, load_to_resume
from topicframe.cli.shared import given, json_flag, run_argument
from topicframe.cli.topics import print_topics
from topicframe.results.resuming import extended


@click.command("resume")
@run_argument
@click.option("--iterations", type=int, help="How many more; by default, finish a stopped run.")
@click.option("--out", type=click.Path(), help="The file to save in; by default, the run's own.")
@execution_flags
@overwrite_flag
@json_flag
def command(
    run: str, iterations: int | None, out: str | None, documents: bool, overwrite: bool, quiet: bool,
    as_json: bool, **flags: Any,
) -> None:  # fmt: skip
    """Finish a stopped run, or make a finished one longer."""
    if out is None:
        out = run.removesuffix(".checkpoint.nc") + ".nc" if run.endswith(".checkpoint.nc") else run
    from_checkpoint = Path(run).expanduser().resolve() == checkpoint_of(out).resolve()
    outputs = Outputs(overwrite, revised="run" if documents or from_checkpoint else None)
    claim_run(outputs, out, documents, from_checkpoint)
    earlier = load_to_resume(run)
    fit = carry_out(extended(earlier, iterations), earlier.chains, out, documents, quiet, given(flags))
    print_topics(fit, as_json=as_json)
