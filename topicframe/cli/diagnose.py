import click

import topicframe
from topicframe.cli.shared import json_flag, print_json, run_argument


@click.command("diagnose")
@run_argument
@json_flag
def command(run: str, as_json: bool) -> None:
    """Say whether a run has converged, which topics are stable, and what to do next."""
    diagnosis = topicframe.load(run).diagnose()
    if as_json:
        print_json(diagnosis.to_dict())
    else:
        click.echo(str(diagnosis))
