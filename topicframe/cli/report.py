from typing import Any

import click

import topicframe
from topicframe.cli.help import Sectioned, section
from topicframe.cli.outputs import Outputs, overwrite_flag
from topicframe.cli.shared import flags_from, given, run_argument
from topicframe.views.report import ReportOptions, write_report

_CHARTS = ("effects", "given", "cluster", "bins")
_DISCLOSING = ("show", "excerpts", "document_ids", "author_names", "top_documents", "mapped_documents")


@click.command("report", cls=Sectioned, leading=("out", "title", "summary", "by"))
@run_argument
@click.option("--out", type=click.Path(), help="The file to write; RUN's name with .html by default.")
@overwrite_flag
@section("Charts and effects", flags_from(ReportOptions, only=_CHARTS))
@section("What it discloses", flags_from(ReportOptions, only=_DISCLOSING))
@section("The topics", flags_from(ReportOptions, skip=(*_CHARTS, *_DISCLOSING)))
def command(run: str, out: str | None, overwrite: bool, **flags: Any) -> None:
    """Write one HTML file to read and share. It works offline."""
    out = out or run.removesuffix(".nc") + ".html"
    Outputs(overwrite).report(out)
    ReportOptions(**given(flags))
    write_report(topicframe.load(run), out, run, **given(flags))
    click.echo(f"Wrote {out}")
