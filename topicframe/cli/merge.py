import click

import topicframe
from topicframe.cli.outputs import Outputs, overwrite_flag
from topicframe.cli.shared import json_flag, run_argument
from topicframe.cli.topics import print_topics
from topicframe.results.record import documents_withheld


@click.command("merge")
@run_argument
@click.option("--topics", type=int, required=True, help="How many topics to leave.")
@click.option("--out", type=click.Path(), required=True, help="The file to save the merged fit in.")
@overwrite_flag
@json_flag
def command(run: str, topics: int, out: str, overwrite: bool, as_json: bool) -> None:
    """Join a saved fit's topics into fewer, broader ones, as `table RUN tree` lists them."""
    fit = topicframe.load(run)
    Outputs(overwrite, [run]).fit(out, documents=not documents_withheld(fit))
    fit = fit.merged(topics)
    fit.save(out)
    click.echo(f"Saved {out}", err=True)
    print_topics(fit, as_json=as_json)
