from typing import Any

import click

import topicframe
from topicframe.cli.outputs import Outputs, overwrite_flag
from topicframe.cli.shared import flags_from, given, run_argument
from topicframe.views.report import ReportOptions, write_report


@click.command("report")
@run_argument
@click.option("--out", type=click.Path(), help="The file to write; RUN's name with .html by default.")
@overwrite_flag
@flags_from(ReportOptions)
def command(run: str, out: str | None, overwrite: bool, **flags: Any) -> None:
    """Write one HTML file to read and share. It works offline."""
    out = out or run.removesuffix(".nc") + ".html"
    Outputs(overwrite).report(out)
    ReportOptions(**given(flags))
    write_report(topicframe.load(run), out, run, **given(flags))
    click.echo(f"Wrote {out}")
