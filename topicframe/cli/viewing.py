"""The commands that take the name of a view: table and plot."""

from collections.abc import Sequence
from typing import Any

import click

import topicframe
from topicframe.base.options import among, flag
from topicframe.cli.help import section
from topicframe.cli.inputs import read_input
from topicframe.cli.outputs import Outputs, overwrite_flag, write_plot
from topicframe.cli.shared import flags_from, given, json_flag, run_argument
from topicframe.cli.view_flags import Catalogue, ViewCommand, options_of, set_flag, typed
from topicframe.errors import InputError
from topicframe.reading.options import ReadOptions


def _tables() -> Catalogue:
    from topicframe.tables import every_table

    return every_table()


@click.command("table", cls=ViewCommand, catalogue=_tables)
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
def table_command(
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
    options, makers = given(flags), _tables().get(name, ())
    # A flag that both the table and the reader have is the table's.
    taken = {option.name for option in options_of(makers)}
    names = [*among(options, ReadOptions), "tokeniser"]
    reading = {key: options.pop(key) for key in names if key in options and key not in taken}
    source = options.get("documents")
    if reading and source is None:
        raise InputError(f"{flag(next(iter(reading)))} says how to read --documents, which is not given.")
    outputs = Outputs(overwrite)
    outputs.table(out, as_json)
    options = typed(makers, options, settings)
    fit = topicframe.load(run)
    if source is not None:
        options["documents"] = read_input(source, reading, fit, quiet=True)
    outputs.deliver(fit.table(name, **options), out, as_json)


def _plots() -> Catalogue:
    from topicframe.views.plots import every_plot

    return every_plot()


@click.command("plot", cls=ViewCommand, catalogue=_plots)
@run_argument
@click.argument("name", default="topics")
@click.option("--out", type=click.Path(), help="A .png, .svg or .pdf file; RUN-NAME.png by default.")
@overwrite_flag
@set_flag
def plot_command(
    run: str, name: str, out: str | None, overwrite: bool, settings: Sequence[str], **flags: Any
) -> None:
    """Draw a figure of a saved fit.

    `topicframe plot NAME --help` explains the options of one.

    \b
    Example:
      topicframe plot run.nc prevalence --by year --topics 0,3 --out trend.png
    """
    out = out or f"{run.removesuffix('.nc')}-{name}.png"
    options = typed(_plots().get(name, ()), given(flags), settings)
    Outputs(overwrite).plot(out)
    write_plot(topicframe.load(run).plot(name, **options), out)
    click.echo(f"Wrote {out}", err=True)
