from collections.abc import Sequence
from typing import Any

import click

import topicframe
from topicframe.base.options import among, flag
from topicframe.cli.help import section
from topicframe.cli.inputs import input_paths, read_input
from topicframe.cli.outputs import Outputs, overwrite_flag
from topicframe.cli.shared import flags_from, given, json_flag, print_frame, run_argument
from topicframe.cli.view_flags import Catalogue, ViewCommand, options_of, set_flag, typed
from topicframe.errors import InputError
from topicframe.reading.options import ReadOptions


def _catalogue() -> Catalogue:
    from topicframe.tables import every_table

    return every_table()


@click.command("table", cls=ViewCommand, catalogue=_catalogue)
@run_argument
@click.argument("name", default="topics")
@click.option("--out", type=click.Path(), help="Write a .csv, .tsv, .xlsx, .tex or .docx file instead.")
@overwrite_flag
@json_flag
@set_flag
@section(
    "Reading the --documents that some tables take",
    click.option("--documents", type=click.Path(), help="A file or folder of texts."),
    flags_from(ReadOptions),
    click.option("--tokeniser", help="The module:function that the fit's text was tokenised with."),
    fine=True,
)
def command(
    run: str, name: str, out: str | None, overwrite: bool, as_json: bool, settings: Sequence[str],
    **flags: Any,
) -> None:  # fmt: skip
    """Print a table of a saved fit, or write it to a file.

    `topicframe table NAME --help` explains the options of one. Each parameter of a model, such as
    coefficients, is a table too.

    \b
    Example:
      topicframe table run.nc effects --of party --given year --out effects.csv
    """
    options, makers = given(flags), _catalogue().get(name, ())
    # A flag that both the table and the reader have is the table's.
    taken = {option.name for option in options_of(makers)}
    names = [*among(options, ReadOptions), "tokeniser"]
    reading = {key: options.pop(key) for key in names if key in options and key not in taken}
    source = options.get("documents")
    if reading and source is None:
        raise InputError(f"{flag(next(iter(reading)))} says how to read --documents, which is not given.")
    if out is not None and as_json:
        raise InputError("--out writes CSV. For a JSON file, give --json alone and redirect the output.")
    outputs = Outputs(overwrite, [run, *input_paths(source, reading)])
    outputs.table(out)
    options = typed(makers, options, settings)
    fit = topicframe.load(run)
    if source is not None:
        options["documents"] = read_input(source, reading, fit, quiet=True)
    frame = fit.table(name, **options)
    if out is None:
        print_frame(frame, as_json)
    else:
        outputs.write_table(frame, out)
        click.echo(f"Wrote {out}", err=True)
