from pathlib import Path
from typing import Any

import click

import topicframe
from topicframe.cli.outputs import Outputs, overwrite_flag
from topicframe.cli.shared import given, run_argument
from topicframe.validation import write_page


@click.command("intruders")
@run_argument
@click.option("--out", required=True, type=click.Path(), help="The tasks: a .html page, or a .csv sheet.")
@click.option("--key-out", required=True, type=click.Path(), help="A .csv file for the answers.")
@click.option("--kind", type=click.Choice(["both", "word", "topic"]), help="Which tasks.  [default: both]")
@click.option("--per-topic", type=int, help="Word tasks for each topic.  [default: 1]")
@click.option("--passages", type=int, help="Topic tasks, each on one document.  [default: 20]")
@click.option("--seed", type=int, help="The seed of the choice and order of tasks.  [default: 0]")
@overwrite_flag
def command(run: str, out: str, key_out: str, overwrite: bool, **flags: Any) -> None:
    """Make word and topic intrusion tasks for coders, and a separate key.

    \b
    Example:
      topicframe intruders run.nc --out tasks.html --key-out key.csv
      topicframe table run.nc intruder_scores --answers answers/ --key key.csv
    """
    outputs, is_page = Outputs(overwrite, [run]), Path(out).suffix.lower() in (".html", ".htm")
    # An earlier sheet may have been filled in since, and an earlier key may be all that can score it.
    outputs.new(out)
    outputs.new(key_out)
    fit = topicframe.load(run)
    sheet, key = (fit.table(name, **given(flags)) for name in ("intruders", "intruder_key"))
    topicframe.tables.write_table(key, key_out)
    (write_page if is_page else topicframe.tables.write_table)(sheet, out)
    click.echo(f"Wrote {len(sheet):,} tasks to {out}. Keep {key_out} from the coders.", err=True)
