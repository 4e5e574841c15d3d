from typing import Any

import click

import topicframe
from topicframe.base.options import among
from topicframe.cli.help import Sectioned, section
from topicframe.cli.inputs import input_paths, read_input, source_flags
from topicframe.cli.outputs import Outputs, overwrite_flag
from topicframe.cli.running import carry_out, claim_run, execution_flags
from topicframe.cli.shared import (
    flags_from,
    given,
    json_flag,
    print_frame,
    run_argument,
    run_flags,
)
from topicframe.cli.wording import print_note
from topicframe.results.new_words import WordFilters
from topicframe.results.record import need_documents
from topicframe.results.topic_count import parse_topics


@click.command("update", cls=Sectioned, leading=("out", "topics", "text", "embeddings"))
@run_argument
@source_flags
@click.option("--out", type=click.Path(), required=True, help="The file to save the updated fit in.")
@click.option(
    "--topics", type=parse_topics, metavar="N", help="The topics in all, or auto to add some if needed."
)
@section(
    "The run",
    click.option("--method", help="An inference method; by default the fit's own, with its options."),
)
@click.option("--embeddings", help="The new texts' vectors, as a .npy file, or the fit's model.")
@section("New words", flags_from(WordFilters))
@run_flags()
@execution_flags
@overwrite_flag
@json_flag
def command(
    run: str,
    source: str,
    out: str,
    documents: bool,
    overwrite: bool,
    quiet: bool,
    as_json: bool,
    **flags: Any,
) -> None:
    """Learn from more documents, and print each topic's old and new documents, and any new themes.

    INPUT is read as the fit's own file was. Documents that the fit already holds are skipped.
    """
    from topicframe.results.drift import report_changes
    from topicframe.results.update import update_setup

    options = given(flags)
    claim_run(Outputs(overwrite, input_paths(source, options)), out, documents, from_checkpoint=False)
    earlier = topicframe.load(run)
    need_documents(earlier, "An update")
    filters = {name: options.pop(name) for name in among(options, WordFilters)}
    added = read_input(source, options, earlier, quiet=True)  # its notes come with the update's
    setup = update_setup(earlier, added, **options, **filters)
    for note in () if quiet else setup.corpus.notes[len(earlier.corpus.notes) :]:
        print_note(note)
    fit = carry_out(setup, (), out, documents, quiet, options)
    report_changes(fit, progress=not quiet)
    frame = fit.table("drift")
    print_frame(frame, as_json)
