from typing import Any

import click

import topicframe
from topicframe.cli.outputs import Outputs, overwrite_flag
from topicframe.cli.shared import flags_from, given, run_argument
from topicframe.cli.wording import print_note
from topicframe.reading.options import ReadOptions

_SETTLE_COLUMNS = ("date_order", "dates", "decimal", "missing", "as_typed")


@click.command("add-metadata")
@run_argument
@click.argument("table", type=click.Path())
@click.option("--id", "id_", help="The table's column that names the documents, or none to join in order.")
@flags_from(ReadOptions, only=_SETTLE_COLUMNS)
@click.option("--out", type=click.Path(), help="The file to save in; by default, the run's own.")
@overwrite_flag
def command(run: str, table: str, id_: str | None, out: str | None, overwrite: bool, **flags: Any) -> None:
    """Add a table's columns to a saved fit, by the documents' ids or file names."""
    before = topicframe.load(run)
    fit = before.with_metadata(table, id_, **given(flags))
    Outputs(overwrite, revised="run").fit(out := out or run, documents=True)
    fit.save(out)
    for note in [*fit.corpus.notes[len(before.corpus.notes) :], f"Saved {out}"]:
        print_note(note)
