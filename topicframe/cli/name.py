import click

import topicframe
from topicframe.cli.outputs import Outputs, overwrite_flag
from topicframe.cli.shared import json_flag, run_argument
from topicframe.cli.topics import print_topics


@click.command("name")
@run_argument
@click.argument("names", type=click.Path())
@click.option("--out", type=click.Path(), help="The file to save in; by default, the run's own.")
@overwrite_flag
@json_flag
def command(run: str, names: str, out: str | None, overwrite: bool, as_json: bool) -> None:
    """Name a saved fit's topics from a table with the columns topic and name.

    Topics with the same name are a theme. A blank name takes a topic's name away.
    """
    fit = topicframe.load(run).named(names)
    Outputs(overwrite, revised="run").fit(out := out or run, documents=not fit.documents_withheld)
    fit.save(out)
    click.echo(f"Saved {out}", err=True)
    print_topics(fit, as_json=as_json)
