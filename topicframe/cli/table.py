import json
from collections.abc import Sequence
from typing import Any

import click

import topicframe
from topicframe.base.options import among, flag
from topicframe.cli.inputs import input_paths, read_input
from topicframe.cli.outputs import Outputs, overwrite_flag
from topicframe.cli.shared import flags_from, given, json_flag, print_rows, run_argument
from topicframe.corpus.reading.options import ReadOptions
from topicframe.errors import InputError


def view_flags(command: Any) -> Any:
    """The flags that tables and plots share."""
    for add in reversed(
        [
            click.option("--relevance", type=float, help="Rank words from 0 (distinctive) to 1 (frequent)."),
            click.option("--by", help="The one or two metadata columns of prevalence, with a comma between."),
            click.option("--bins", type=int, help="Merge a column into at most this many values."),
            click.option("--of", help="The metadata column whose effects to estimate."),
            click.option("--given", help="Other columns to hold equal, as a formula: 'region + bs(year)'."),
            click.option("--baseline", help="The value that the others are compared with."),
            click.option("--cluster", help="A column whose documents are not independent, or 'authors'."),
        ]
    ):
        command = add(command)
    return command


@click.command("table")
@run_argument
@click.argument("name", default="topics")
@click.option("--out", type=click.Path(), help="Write this CSV or TSV file instead of printing.")
@overwrite_flag
@json_flag
@click.option("--words", help="The words of a word_path, with commas between.")
@click.option("-n", "--n", type=int, help="Rows for each topic, author or document.")
@view_flags
@click.option("--themes/--no-themes", default=None, help="Add up the topics of one name (the default).")
@click.option("--show", help="Metadata columns to add, with commas between.")
@click.option("--minimum", type=float, help="Leave out shares below this.")
@click.option("--excerpts/--no-excerpts", default=None, help="Quote the start of typical documents.")
@click.option("--author", help="Whose similar_authors to list, with semicolons between names.")
@click.option("--candidates", help="The possible authors for attribution, with semicolons between names.")
@click.option("--set", "extra", multiple=True, metavar="NAME=VALUE", help="An option of a plugin's table.")
@click.option("--documents", type=click.Path(), help="Texts for attribution. The flags below read them.")
@flags_from(ReadOptions)
@click.option("--tokeniser", help="The module:function that the fit's text was tokenised with.")
def command(
    run: str, name: str, out: str | None, overwrite: bool, as_json: bool, extra: Sequence[str], **flags: Any
) -> None:
    """Print a table of a saved fit, or write it as CSV.

    NAME is topics, words, documents, doc_topic, typical, authors, prevalence, trend, effects, trace,
    parameters, or a table of the model's own, such as groups (dmm) or author_shares, similar_authors and
    attribution (at).
    """
    options = given(flags)
    reading = {key: options.pop(key) for key in [*among(options, ReadOptions), "tokeniser"] if key in options}
    source = options.get("documents")
    if reading and source is None:
        raise InputError(f"{flag(next(iter(reading)))} says how to read --documents, which is not given.")
    if out is not None and as_json:
        raise InputError("--out writes CSV. For a JSON file, give --json alone and redirect the output.")
    outputs = Outputs(overwrite, [run, *input_paths(source, reading)])
    outputs.table(out)
    options |= map(_setting, extra)
    fit = topicframe.load(run)
    if source is not None:
        options["documents"] = read_input(source, reading, fit, quiet=True)
    frame = fit.table(name, **options)
    if out is None:
        print_rows(frame.astype(object).where(frame.notna(), None).to_dict("records"), as_json)
    else:
        outputs.write_table(frame, out)
        click.echo(f"Wrote {out}", err=True)


def _setting(text: str) -> tuple[str, Any]:
    """A name and its value: a number, true, false or a list as in JSON, or else plain text."""
    name, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"--set needs NAME=VALUE, not {text!r}.")
    try:
        return name, json.loads(value)
    except ValueError:
        return name, value
