import click

import topicframe
from topicframe.cli.outputs import Outputs, overwrite_flag
from topicframe.cli.shared import run_argument


@click.command("share")
@run_argument
@click.option("--out", type=click.Path(), required=True, help="The file to write, such as topics.nc.")
@overwrite_flag
def command(run: str, out: str, overwrite: bool) -> None:
    """Copy a saved fit without its documents. The copy can transform, but holds no text or metadata."""
    Outputs(overwrite).fit(out, documents=False)
    topicframe.load(run).save(out, documents=False)
    click.echo(f"Saved {out}", err=True)
