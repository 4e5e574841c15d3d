from typing import Any

import click

import topicframe
from topicframe.cli.help import Sectioned
from topicframe.cli.inputs import input_paths, read_input, source_flags
from topicframe.cli.outputs import Outputs, overwrite_flag
from topicframe.cli.shared import json_flag, print_frame, run_argument, threads_flag
from topicframe.errors import InputError


@click.command("assign", cls=Sectioned, leading=("out", "text", "embeddings", "outliers"))
@run_argument
@source_flags
@click.option("--out", type=click.Path(), help="Write the rows to this CSV or TSV file.")
@click.option(
    "--outliers", default=0.05, show_default=True, help="The share of familiar texts to mark as outliers."
)
@click.option("--embeddings", metavar="VALUE", help="For a fit made with them: a .npy file, or its model.")
@threads_flag
@overwrite_flag
@json_flag
def command(
    run: str, source: str, out: str | None, outliers: float, embeddings: str | None, threads: int | None,
    overwrite: bool, as_json: bool, **reading: Any,
) -> None:  # fmt: skip
    """Give each new text its topic and probability, and mark those that are unlike the fit's."""
    if out is not None and as_json:
        raise InputError("--out writes CSV. For a JSON file, give --json alone and redirect the output.")
    outputs = Outputs(overwrite, [run, *input_paths(source, reading)])
    outputs.table(out)
    fit = topicframe.load(run)
    documents = read_input(source, reading, fit, quiet=True)
    frame = fit.assign(documents, embeddings, outliers=outliers, threads=threads).reset_index()
    if out is None:
        print_frame(frame, as_json)
    else:
        outputs.write_table(frame, out)
    wrote = f" Wrote {out}" if out else ""
    click.echo(f"{len(frame):,} documents, {frame['outlier'].sum():,} of them outliers.{wrote}", err=True)
