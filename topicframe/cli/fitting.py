"""The commands that run a fit: fit, resume and update."""

from pathlib import Path
from typing import Any

import click

import topicframe
from topicframe.analysis.words import leading_words_note
from topicframe.base.options import among, flag
from topicframe.cli.help import Sectioned, section
from topicframe.cli.inputs import input_flags, keep_models_words, read_input, source_flags
from topicframe.cli.outputs import Outputs, overwrite_flag
from topicframe.cli.running import (
    carry_out,
    checkpoint_of,
    claim_run,
    execution_flags,
    load_to_resume,
    stopped_run,
)
from topicframe.cli.shared import (
    fit_flags,
    flags_from,
    given,
    in_place_flag,
    json_flag,
    print_frame,
    run_argument,
    run_flags,
)
from topicframe.cli.showing import print_topics
from topicframe.cli.wording import print_note
from topicframe.contracts.registry import plugins
from topicframe.errors import InputError
from topicframe.results.create import asked_setup
from topicframe.results.new_words import WordFilters
from topicframe.results.record import need_documents
from topicframe.results.topic_count import parse_topics
from topicframe.splits import with_stand_in, with_words_of
from topicframe.views.report import ReportOptions, write_report

_USUAL_IN_REPORT = ("title", "by", "effects", "show", "excerpts")


@click.command(
    "fit", cls=Sectioned, leading=("topics", "text", "model", "authors", "split_words", "out", "report")
)
@input_flags
@click.option("--model", help="A model that `topicframe plugins` lists; lda, or dmm with --embeddings.")
@fit_flags()
@click.option("--topics", type=parse_topics, metavar="N", help="Number of topics.  [default: auto]")
@section(
    "Fine controls",
    click.option("--stand-in", is_flag=True, help="Train one stand-in for all rare words (see evaluate)."),
    click.option("--words-of", type=click.Path(), help="Also list this test file's words (see evaluate)."),
    fine=True,
)
@section(
    "The run",
    click.option("--method", help="An inference method; by default the model's own."),
    execution_flags,
    click.option("--resume", is_flag=True, help="Go on from where this same command was stopped."),
)
@click.option("--out", type=click.Path(), help="The file to save the fit in, such as run.nc.")
@click.option("--report", type=click.Path(), help="Also write an HTML report.")
@section("The report", flags_from(ReportOptions, only=_USUAL_IN_REPORT))
@section("The report", flags_from(ReportOptions, skip=_USUAL_IN_REPORT), fine=True)
@overwrite_flag
@json_flag
def fit_command(
    source: str, out: str | None, resume: bool, report: str | None, quiet: bool, as_json: bool,
    documents: bool, overwrite: bool, **flags: Any,
) -> None:  # fmt: skip
    """Fit a topic model to a file or folder, and print its topics.

    \b
    Examples:
      topicframe fit messages.csv --report topics.html
      topicframe fit papers.csv --text abstract --topics 30 --out run.nc
    """
    options = given(flags)
    stand_in, words_of = options.pop("stand_in", False), options.pop("words_of", None)
    outputs = Outputs(overwrite)
    if out is not None:
        claim_run(outputs, out, documents, from_checkpoint=resume)
    outputs.report(report)
    if resume and out is None:
        raise InputError("--resume needs the --out of the run that was stopped.")
    if not documents and out is None:
        raise InputError("--no-documents says how to save the fit. Add --out topics.nc.")
    asked = {name: options.pop(name) for name in among(options, ReportOptions)}
    if asked and report is None:
        raise InputError(f"{flag(next(iter(asked)))} is an option of the report. Add --report FILE.html.")
    report_options = ReportOptions(**asked)
    keep_models_words(source, [options.get("model") or plugins().default_model(options)], options)
    unfiltered = (
        options
        | {"min_documents": 1, "max_share": 1}
        | dict.fromkeys(["max_words", "authors", "id", "metadata"])
    )
    corpus = read_input(source, options, quiet=quiet)
    corpus = with_stand_in(corpus) if stand_in else corpus
    if words_of is not None:
        corpus = with_words_of(corpus, read_input(words_of, unfiltered, quiet=True))
    if report is not None:
        report_options.check(corpus)
    setup = asked_setup(corpus, **options)
    for note in () if quiet else filter(None, [setup.choice, *setup.model.notes(setup.corpus)]):
        print_note(note)
    if out is None and not quiet:
        click.echo("The fit will not be saved. Add --out run.nc to keep it.", err=True)
    setup, earlier = stopped_run(setup, out) if resume and out else (setup, [])
    fit = carry_out(setup, earlier, out, documents, quiet, options)
    if report is not None:
        write_report(fit, report, out, **asked)
        if not quiet:
            click.echo(f"Wrote {report}", err=True)
    print_topics(fit, as_json=as_json)
    if not quiet and (advice := leading_words_note(fit)):
        print_note(advice)


@click.command("resume")
@run_argument
@click.option("--iterations", type=int, help="How many more; by default, finish a stopped run.")
@in_place_flag
@execution_flags
@overwrite_flag
@json_flag
def resume_command(
    run: str, iterations: int | None, out: str | None, documents: bool, overwrite: bool, quiet: bool,
    as_json: bool, **flags: Any,
) -> None:  # fmt: skip
    """Finish a stopped run, or make a finished one longer."""
    from topicframe.results.update import extended

    if out is None:
        out = run.removesuffix(".checkpoint.nc") + ".nc" if run.endswith(".checkpoint.nc") else run
    from_checkpoint = Path(run).expanduser().resolve() == checkpoint_of(out).resolve()
    outputs = Outputs(overwrite, revised="run" if documents or from_checkpoint else None)
    claim_run(outputs, out, documents, from_checkpoint)
    earlier = load_to_resume(run)
    fit = carry_out(extended(earlier, iterations), earlier.chains, out, documents, quiet, given(flags))
    print_topics(fit, as_json=as_json)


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
def update_command(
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
    claim_run(Outputs(overwrite), out, documents, from_checkpoint=False)
    earlier = topicframe.load(run)
    need_documents(earlier, "An update")
    filters = {name: options.pop(name) for name in among(options, WordFilters)}
    added = read_input(source, options, earlier, quiet=True)  # its notes come with the update's
    setup = update_setup(earlier, added, **options, **filters)
    for note in () if quiet else setup.corpus.notes[len(earlier.corpus.notes) :]:
        print_note(note)
    fit = carry_out(setup, (), out, documents, quiet, options)
    report_changes(fit, progress=not quiet)
    print_frame(fit.table("drift"), as_json)
