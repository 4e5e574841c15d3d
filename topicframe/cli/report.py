from typing import Any

import click

import topicframe
from topicframe.cli.shared import flags_from, given, run_argument
from topicframe.files import check_output
from topicframe.report import ReportOptions


@click.command("report")
@run_argument
@click.option("--out", type=click.Path(), help="The file to write; RUN's name with .html by default.")
@flags_from(ReportOptions)
def command(run: str, out: str | None, **flags: Any) -> None:
    """Write one HTML file to read and share. It works offline."""
    out = out or run.removesuffix(".nc") + ".html"
    check_output(out, [run])
    ReportOptions(**given(flags))
    topicframe.load(run).report(out, **given(flags))
    click.echo(f"Wrote {out}")
