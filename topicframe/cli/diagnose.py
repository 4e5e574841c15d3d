import click

import topicframe
from topicframe.cli.shared import json_flag, print_json, run_argument


@click.command("diagnose")
@run_argument
@json_flag
def command(run: str, as_json: bool) -> None:
    """Say whether a longer run or another seed would change the result, and what to do next."""
    diagnosis = topicframe.load(run).diagnose(path=run)
    if as_json:
        print_json(diagnosis.to_dict())
    else:
        click.echo(str(diagnosis))
