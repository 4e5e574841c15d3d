import click

import topicframe
from topicframe.cli.shared import json_flag, print_frame, run_argument


@click.command("search")
@run_argument
@click.argument("query")
@click.option("--n", "-n", default=10, show_default=True, help="How many results to give.")
@click.option(
    "--among",
    type=click.Choice(["documents", "topics"]),
    default="documents",
    show_default=True,
    help="What to rank.",
)
@click.option("--embeddings", metavar="VALUE", help="The fit's model, or the query's vector as a .npy file.")
@json_flag
def command(run: str, query: str, n: int, among: str, embeddings: str | None, as_json: bool) -> None:
    """Rank a saved fit's documents or topics for a query, by meaning if it has embeddings."""
    frame = topicframe.load(run).search(query, n, among, embeddings)
    if frame.empty and not as_json:
        return click.echo("Nothing matches: the fit knows no word of the query.", err=True)
    print_frame(frame, as_json)
