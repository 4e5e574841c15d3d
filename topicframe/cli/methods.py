import click

import topicframe
from topicframe.cli.shared import run_argument
from topicframe.errors import printable_lines


@click.command("methods")
@run_argument
def command(run: str) -> None:
    """Print a paragraph for a paper on how a run was made and checked, with references."""
    click.echo(printable_lines(topicframe.load(run).methods()))
