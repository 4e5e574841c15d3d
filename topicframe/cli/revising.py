"""The commands that save a changed copy of a fit: name, merge, add-metadata and share."""

import pkgutil
from typing import Any

import click

import topicframe
from topicframe.cli.outputs import Outputs, overwrite_flag
from topicframe.cli.shared import flags_from, given, in_place_flag, json_flag, run_argument
from topicframe.cli.showing import print_topics
from topicframe.cli.wording import print_note
from topicframe.errors import InputError
from topicframe.reading.options import ReadOptions
from topicframe.results.record import documents_withheld

_SETTLE_COLUMNS = ("date_order", "dates", "decimal", "missing", "as_typed")


@click.command("name")
@run_argument
@click.argument("names", type=click.Path(), required=False)
@click.option("--auto", is_flag=True, help="Name the topics that have no name, by phrases from their texts.")
@click.option("--namer", metavar="MODULE:FUNCTION", help="Name them by this function instead.")
@in_place_flag
@overwrite_flag
@json_flag
def name_command(
    run: str,
    names: str | None,
    auto: bool,
    namer: str | None,
    out: str | None,
    overwrite: bool,
    as_json: bool,
) -> None:
    """Name a saved fit's topics from a table with the columns topic and name, or automatically.

    Topics with the same name are a theme. A blank name takes a topic's name away.
    """
    if names is None and not (auto or namer):
        raise InputError("Give a file of names, or --auto.")
    try:
        function = namer and pkgutil.resolve_name(namer)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"Cannot load the namer {namer!r}: {error}. Put its folder on PYTHONPATH.") from None
    fit = topicframe.load(run)
    fit = fit if names is None else fit.named(names)
    fit = fit.auto_named(function or None) if auto or namer else fit
    Outputs(overwrite, revised="run").fit(out := out or run, documents=not documents_withheld(fit))
    fit.save(out)
    click.echo(f"Saved {out}", err=True)
    print_topics(fit, as_json=as_json)


@click.command("merge")
@run_argument
@click.option("--topics", type=int, required=True, help="How many topics to leave.")
@click.option("--out", type=click.Path(), required=True, help="The file to save the merged fit in.")
@overwrite_flag
@json_flag
def merge_command(run: str, topics: int, out: str, overwrite: bool, as_json: bool) -> None:
    """Join a saved fit's topics into fewer, broader ones, as `table RUN tree` lists them."""
    fit = topicframe.load(run)
    Outputs(overwrite).fit(out, documents=not documents_withheld(fit))
    fit = fit.merged(topics)
    fit.save(out)
    click.echo(f"Saved {out}", err=True)
    print_topics(fit, as_json=as_json)


@click.command("add-metadata")
@run_argument
@click.argument("table", type=click.Path())
@click.option("--id", "id_", help="The table's column that names the documents, or none to join in order.")
@flags_from(ReadOptions, only=_SETTLE_COLUMNS)
@in_place_flag
@overwrite_flag
def add_metadata_command(
    run: str, table: str, id_: str | None, out: str | None, overwrite: bool, **flags: Any
) -> None:
    """Add a table's columns to a saved fit, by the documents' ids or file names."""
    before = topicframe.load(run)
    fit = before.with_metadata(table, id_, **given(flags))
    Outputs(overwrite, revised="run").fit(out := out or run, documents=True)
    fit.save(out)
    for note in [*fit.corpus.notes[len(before.corpus.notes) :], f"Saved {out}"]:
        print_note(note)


@click.command("share")
@run_argument
@click.option("--out", type=click.Path(), required=True, help="The file to write, such as topics.nc.")
@overwrite_flag
def share_command(run: str, out: str, overwrite: bool) -> None:
    """Copy a saved fit without its documents. The copy can transform, but holds no text or metadata."""
    Outputs(overwrite).fit(out, documents=False)
    topicframe.load(run).save(out, documents=False)
    click.echo(f"Saved {out}", err=True)
