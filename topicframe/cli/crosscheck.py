from dataclasses import asdict
from typing import Any

import click

import topicframe
from topicframe.cli.help import Sectioned, section
from topicframe.cli.inputs import input_flags, input_paths, read_input
from topicframe.cli.outputs import Outputs, overwrite_flag, write_plot
from topicframe.cli.shared import (
    fit_flags,
    given,
    json_flag,
    print_json,
    print_rows,
    quiet_flag,
    threads_flag,
)

STATUS = {"pass": 0, "approximate": 0, "fail": 1, "inconclusive": 3}
SHOWN = ("quantity", "cells", "gap", "spread", "z", "limit", "ess", "reference_ess")


@click.command("crosscheck", cls=Sectioned, leading=("model", "method", "reference", "topics", "sample"))
@input_flags
@click.option("--model", default="lda", show_default=True, help="A model that `topicframe plugins` lists.")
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
def command(
    source: str, plot: str | None, out: str | None, reference_out: str | None, quiet: bool, as_json: bool,
    overwrite: bool, **flags: Any,
) -> None:  # fmt: skip
    """Test whether a method finds the same posterior as a reference, on a small sample of a corpus.

    The exit status is 1 if the method fails, and 3 if the answer is inconclusive.
    """
    options = given(flags)
    outputs = Outputs(overwrite, input_paths(source, options))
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
        print_rows([{name: _rounded(row[name]) for name in SHOWN} for row in rows])
        click.echo(f"\n{result!r}")
    raise SystemExit(STATUS[result.verdict])


def _rounded(value: Any) -> Any:
    return f"{value:,.{0 if value >= 100 else 2}f}" if isinstance(value, float) else value
