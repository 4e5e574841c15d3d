from collections.abc import Sequence
from typing import Any

import click

import topicframe
from topicframe.cli.help import Sectioned, section
from topicframe.cli.outputs import Outputs, overwrite_flag, write_plot
from topicframe.cli.shared import (
    given,
    json_flag,
    print_frame,
    quiet_flag,
    run_argument,
    threads_flag,
)
from topicframe.errors import InputError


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
def command(
    run: str, topics: str | None, folders: Sequence[str], out: str | None, plot: str | None, draw: str | None,
    overwrite: bool, quiet: bool, as_json: bool, **flags: Any,
) -> None:  # fmt: skip
    """Refit with other numbers of topics, seeds and preparations, and say whether an effect survives.

    \b
    Example:
      topicframe robustness run.nc --of treatment --topics 10,20,40 --plot robustness.png
    """
    outputs = Outputs(overwrite, [run, *folders])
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
    summary = found.summary()
    print_frame(summary, as_json)


def _numbers(flag: str, text: str | None) -> list[int] | None:
    items = None if text is None else text.replace(",", " ").split()
    if items is not None and not (items and all(map(str.isdecimal, items))):
        raise InputError(f"{flag} takes whole numbers with commas between, not {text!r:.40}.")
    return None if items is None else list(map(int, items))
