"""The commands that show a saved fit: topics, report, search, methods and diagnose."""

from typing import Any

import click

import topicframe
from topicframe.analysis.words import ranked_words
from topicframe.cli.help import Sectioned, section
from topicframe.cli.outputs import Outputs, overwrite_flag
from topicframe.cli.shared import (
    flags_from,
    given,
    json_flag,
    print_frame,
    print_json,
    print_rows,
    run_argument,
)
from topicframe.cli.wording import with_flags
from topicframe.errors import printable_lines
from topicframe.results.fit import Fit
from topicframe.views.report import ReportOptions, write_report

_CHARTS = ("effects", "given", "cluster", "bins")
_DISCLOSING = ("show", "excerpts", "document_ids", "author_names", "top_documents", "mapped_documents")


def print_topics(fit: Fit, words: int = 10, as_json: bool = False, frex: float | None = None) -> None:
    rows, is_named, marks = [], any(fit.names), fit.stability.marks
    for topic, best in enumerate(ranked_words(fit, words, frex=frex)):
        top = [fit.vocabulary[word] for word in best]
        share, unused = float(fit.topic_shares[topic]), bool(fit.unused[topic])
        which = {"topic": topic} | ({"name": fit.names[topic]} if is_named else {})
        if as_json:
            row = {"share": share, "unused": unused, "stability": marks[topic], "words": top}
        else:
            mark = "" if unused else marks[topic]
            row = {"share": f"{share:5.1%}", "stability": mark, "words": "(unused)" if unused else top}
        rows.append(which | row)
    print_rows(rows, as_json)


@click.command("topics")
@run_argument
@click.option("--words", default=10, show_default=True, help="Words per topic.")
@click.option(
    "--frex", type=float, is_flag=False, flag_value=0.5, metavar="[X]",
    help="Rank words by FREX, with this weight on exclusivity; 0.5 if none is given.",
)  # fmt: skip
@json_flag
def topics_command(run: str, words: int, frex: float | None, as_json: bool) -> None:
    """Print each topic's share of the tokens, whether it is stable, and its top words."""
    print_topics(topicframe.load(run), words, as_json, frex)


@click.command("report", cls=Sectioned, leading=("out", "title", "summary", "by"))
@run_argument
@click.option("--out", type=click.Path(), help="The file to write; RUN's name with .html by default.")
@overwrite_flag
@section("Charts and effects", flags_from(ReportOptions, only=_CHARTS))
@section("What it discloses", flags_from(ReportOptions, only=_DISCLOSING))
@section("The topics", flags_from(ReportOptions, skip=(*_CHARTS, *_DISCLOSING)))
def report_command(run: str, out: str | None, overwrite: bool, **flags: Any) -> None:
    """Write one HTML file to read and share. It works offline."""
    out = out or run.removesuffix(".nc") + ".html"
    Outputs(overwrite).report(out)
    ReportOptions(**given(flags))
    write_report(topicframe.load(run), out, run, **given(flags))
    click.echo(f"Wrote {out}")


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
def search_command(run: str, query: str, n: int, among: str, embeddings: str | None, as_json: bool) -> None:
    """Rank a saved fit's documents or topics for a query, by meaning if it has embeddings."""
    frame = topicframe.load(run).search(query, n, among, embeddings)
    if frame.empty and not as_json:
        return click.echo("Nothing matches: the fit knows no word of the query.", err=True)
    print_frame(frame, as_json)


@click.command("methods")
@run_argument
def methods_command(run: str) -> None:
    """Print a paragraph for a paper on how a run was made and checked, with references."""
    click.echo(printable_lines(topicframe.load(run).methods()))


@click.command("diagnose")
@run_argument
@json_flag
def diagnose_command(run: str, as_json: bool) -> None:
    """Say whether a longer run or another seed would change the result, and what to do next."""
    diagnosis = topicframe.load(run).diagnose(path=run)
    diagnosis.next_step = with_flags(diagnosis.next_step)
    diagnosis.findings = list(map(with_flags, diagnosis.findings))
    if as_json:
        print_json(diagnosis.to_dict())
    else:
        click.echo(str(diagnosis))
