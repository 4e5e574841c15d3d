"""The commands that seek evidence outside one run: robustness, intruders and crosscheck."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

import topicframe
from topicframe.cli.help import Sectioned, section
from topicframe.cli.inputs import input_flags, read_input
from topicframe.cli.outputs import Outputs, overwrite_flag, write_plot
from topicframe.cli.shared import (
    fit_flags,
    given,
    json_flag,
    print_frame,
    print_json,
    print_rows,
    quiet_flag,
    run_argument,
    threads_flag,
)
from topicframe.contracts.model import DEFAULT_MODEL
from topicframe.errors import InputError
from topicframe.validation import write_page

STATUS = {"pass": 0, "approximate": 0, "fail": 1, "inconclusive": 3}
COMPARED = ("quantity", "cells", "gap", "spread", "z", "limit", "ess", "reference_ess")


@click.command("robustness", cls=Sectioned, leading=("of", "topics", "seeds", "folders"))
@run_argument
@click.option("--of", required=True, help="The column whose effect is wanted, as in the table of effects.")
@click.option("--topics", metavar="LIST", help="Such as 10,20,40; by default the fit's own, half and twice.")
@click.option("--seeds", type=int, help="How many new seeds to try with each.  [default: 3]")
@click.option(
    "--preparation", "folders", multiple=True, type=click.Path(),
    help="A folder from `topicframe prepare`: the same documents, with other text options. Repeatable.",
)  # fmt: skip
@section(
    "The effect",
    click.option("--given", help="Columns to adjust for."),
    click.option("--by", help="A column within whose groups the effect is estimated."),
    click.option("--baseline", help="The value that the others are compared with."),
    click.option("--cluster", help="A column whose groups of documents are not independent."),
    click.option("--weights", help="A column of survey weights."),
    click.option("--level", type=float, help="The coverage of the intervals.  [default: 0.95]"),
)
@section(
    "Saving the results",
    click.option("--out", type=click.Path(), help="Also write every refit's rows to this CSV or TSV file."),
    click.option("--plot", type=click.Path(), help="Also draw the effects, in a .png, .svg or .pdf file."),
    click.option(
        "--draw", metavar="LIST", help="The numbers of the topics to draw; by default the six clearest."
    ),
    overwrite_flag,
)
@threads_flag
@quiet_flag
@json_flag
def robustness_command(
    run: str, topics: str | None, folders: Sequence[str], out: str | None, plot: str | None, draw: str | None,
    overwrite: bool, quiet: bool, as_json: bool, **flags: Any,
) -> None:  # fmt: skip
    """Refit with other numbers of topics, seeds and preparations, and say whether an effect survives.

    \b
    Example:
      topicframe robustness run.nc --of treatment --topics 10,20,40 --plot robustness.png
    """
    outputs = Outputs(overwrite)
    outputs.table(out)
    outputs.plot(plot)
    sizes, drawn, fit = _numbers("--topics", topics), _numbers("--draw", draw), topicframe.load(run)
    if drawn and (plot is None or max(drawn) >= fit.model.topics):
        raise InputError(f"--draw chooses topics from 0 to {fit.model.topics - 1} for --plot FILE.")
    preparations = {folder: folder for folder in folders}
    found = topicframe.robustness(
        fit, topics=sizes, preparations=preparations, progress=not quiet, **given(flags)
    )
    if out is not None:
        outputs.write_table(found.table(), out)
    if plot is not None:
        write_plot(found.plot(drawn), plot)
    print_frame(found.summary(), as_json)


def _numbers(flag: str, text: str | None) -> list[int] | None:
    items = None if text is None else text.replace(",", " ").split()
    if items is not None and not (items and all(map(str.isdecimal, items))):
        raise InputError(f"{flag} takes whole numbers with commas between, not {text!r:.40}.")
    return None if items is None else list(map(int, items))


@click.command("intruders")
@run_argument
@click.option("--out", required=True, type=click.Path(), help="The tasks: a .html page, or a .csv sheet.")
@click.option("--key-out", required=True, type=click.Path(), help="A .csv file for the answers.")
@click.option("--kind", type=click.Choice(["both", "word", "topic"]), help="Which tasks.  [default: both]")
@click.option("--per-topic", type=int, help="Word tasks for each topic.  [default: 1]")
@click.option("--passages", type=int, help="Topic tasks, each on one document.  [default: 20]")
@click.option("--seed", type=int, help="The seed of the choice and order of tasks.  [default: 0]")
@overwrite_flag
def intruders_command(run: str, out: str, key_out: str, overwrite: bool, **flags: Any) -> None:
    """Make word and topic intrusion tasks for coders, and a separate key.

    \b
    Example:
      topicframe intruders run.nc --out tasks.html --key-out key.csv
      topicframe table run.nc intruder_scores --answers answers/ --key key.csv
    """
    outputs, is_page = Outputs(overwrite), Path(out).suffix.lower() in (".html", ".htm")
    # An earlier sheet may have been filled in since, and an earlier key may be all that can score it.
    outputs.new(out)
    outputs.new(key_out)
    fit = topicframe.load(run)
    sheet, key = (fit.table(name, **given(flags)) for name in ("intruders", "intruder_key"))
    topicframe.tables.write_table(key, key_out)
    (write_page if is_page else topicframe.tables.write_table)(sheet, out)
    click.echo(f"Wrote {len(sheet):,} tasks to {out}. Keep {key_out} from the coders.", err=True)


@click.command("crosscheck", cls=Sectioned, leading=("model", "method", "reference", "topics", "sample"))
@input_flags
@click.option(
    "--model", default=DEFAULT_MODEL, show_default=True, help="A model that `topicframe plugins` lists."
)
@click.option("--method", help="The method to test; by default the model's own.")
@click.option("--reference", help="exact, nuts, advi or another method; by default exact, then nuts.")
@click.option("--sample/--no-sample", default=True, help="Sample a corpus too large for the reference.")
@click.option("--topics", type=int, default=3, show_default=True, metavar="N", help="Number of topics.")
@section(
    "The run",
    click.option("--chains", type=int, metavar="N", help="Independent runs; four by default."),
    click.option("--draws", type=int, metavar="N", help="Draws kept per chain; by default enough to judge."),
)
@fit_flags(skip=("topics", "chains", "draws", "estimator"))
@section(
    "Saving the results",
    click.option("--plot", type=click.Path(), help="Draw both posteriors in this .png, .svg or .pdf file."),
    click.option("--out", type=click.Path(), help="Save the method's fit in this file."),
    click.option("--reference-out", type=click.Path(), help="Save the reference's fit in this file."),
    overwrite_flag,
)
@section("The run", threads_flag, quiet_flag)
@json_flag
def crosscheck_command(
    source: str, plot: str | None, out: str | None, reference_out: str | None, quiet: bool, as_json: bool,
    overwrite: bool, **flags: Any,
) -> None:  # fmt: skip
    """Test whether a method finds the same posterior as a reference, on a small sample of a corpus.

    The exit status is 1 if the method fails, and 3 if the answer is inconclusive.
    """
    options = given(flags)
    outputs = Outputs(overwrite)
    outputs.plot(plot)
    outputs.fit(out)
    outputs.fit(reference_out)
    corpus = read_input(source, options, quiet=quiet)
    result = topicframe.crosscheck(corpus, progress=not quiet, **options)
    if out:
        result.fit.save(out)
    if reference_out:
        result.reference.save(reference_out)
    if plot:
        write_plot(result.plot(), plot)
    rows = [asdict(row) for row in result.rows]
    if as_json:
        names = dict(zip(("method", "reference"), result.names, strict=True))
        sample = result.fit.corpus.summary()
        print_json(
            {"verdict": result.verdict, "reason": result.reason, **names, "corpus": sample, "table": rows}
        )
    else:
        print_rows([{name: _rounded(row[name]) for name in COMPARED} for row in rows])
        click.echo(f"\n{result!r}")
    raise SystemExit(STATUS[result.verdict])


def _rounded(value: object) -> object:
    return f"{value:,.{0 if value >= 100 else 2}f}" if isinstance(value, float) else value
