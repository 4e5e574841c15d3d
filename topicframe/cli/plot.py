from typing import Any

import click

import topicframe
from topicframe.cli.outputs import Outputs, overwrite_flag, write_plot
from topicframe.cli.shared import given, run_argument
from topicframe.cli.table import view_flags
from topicframe.errors import InputError


@click.command("plot")
@run_argument
@click.argument("name", default="topics")
@click.option("--out", type=click.Path(), help="A .png, .svg or .pdf file; RUN-NAME.png by default.")
@overwrite_flag
@click.option("--topics", help="The numbers of the topics to draw, with commas between.")
@click.option("--words", help="The words of a word_path, with commas between.")
@click.option("-n", "--n", type=int, help="Words for each topic.")
@view_flags
def command(run: str, name: str, out: str | None, overwrite: bool, **flags: Any) -> None:
    """Draw a figure of a saved fit.

    NAME is topics, words, prevalence, effects, map or trace.
    """
    out, options = out or f"{run.removesuffix('.nc')}-{name}.png", given(flags)
    if "topics" in options:
        try:
            options["topics"] = [int(number) for number in options["topics"].split(",")]
        except ValueError:
            raise InputError(f"--topics needs numbers such as 0,3,7, not {options['topics']!r}.") from None
    Outputs(overwrite, [run]).plot(out)
    write_plot(topicframe.load(run).plot(name, **options), out)
    click.echo(f"Wrote {out}", err=True)
