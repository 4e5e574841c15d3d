from typing import Any

import click

import topicframe
from topicframe.cli.running import carry_out, checkpoint_of, execution_flags
from topicframe.cli.shared import given, json_flag, run_argument
from topicframe.cli.topics import print_topics
from topicframe.files import check_output


@click.command("resume")
@run_argument
@click.option("--iterations", type=int, help="How many more; by default, finish a stopped run.")
@click.option("--out", type=click.Path(), help="The file to save in; by default, the run's own.")
@execution_flags()
@json_flag
def command(
    run: str, iterations: int | None, out: str | None, quiet: bool, as_json: bool, **flags: Any
) -> None:
    """Finish a stopped run, or make a finished one longer."""
    if out is None:
        out = run.removesuffix(".checkpoint.nc") + ".nc" if run.endswith(".checkpoint.nc") else run
    check_output(out)
    check_output(checkpoint_of(out))
    earlier = topicframe.load(run)
    fit = carry_out(earlier.extended(iterations), earlier.chains, out, quiet, given(flags))
    print_topics(fit, as_json=as_json)
