from typing import Any

import click

from topicframe.cli.help import Sectioned
from topicframe.cli.inputs import input_flags, read_input
from topicframe.cli.shared import quiet_flag


@click.command("prepare", cls=Sectioned, leading=("out", "text", "authors", "split_words"))
@input_flags
@click.option("--out", type=click.Path(), required=True, help="The folder to keep the corpus in.")
@quiet_flag
def command(source: str, out: str, quiet: bool, **flags: Any) -> None:
    """Tokenise once, into a folder that other commands take as INPUT and leave on disk."""
    read_input(source, flags, quiet=quiet, store=out)
    if not quiet:
        click.echo(f"Saved {out}", err=True)
