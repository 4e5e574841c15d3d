"""The command select."""

import textwrap
from collections.abc import Sequence
from itertools import chain
from typing import Any

import click

import topicframe
from topicframe.cli import INTERRUPTED
from topicframe.cli.help import Sectioned, section
from topicframe.cli.inputs import input_flags, keep_models_words, read_input
from topicframe.cli.outputs import Outputs, overwrite_flag, write_plot
from topicframe.cli.shared import (
    fit_flags,
    given,
    json_flag,
    print_json,
    print_rows,
    quiet_flag,
    scheduler_flag,
    threads_flag,
)
from topicframe.contracts.registry import plugins
from topicframe.errors import InputError


@click.command("select", cls=Sectioned, leading=("topics", "model", "text", "plot"))
@input_flags
@click.option("--topics", multiple=True, metavar="LIST", help="Such as 10,20,50 or 2-8 or 10-50:10.")
@click.option("--model", multiple=True, metavar="LIST", help="Such as lda,dmm.  [default: lda]")
@section("The run", click.option("--method", help="An inference method; by default each model's own."))
@section(
    "Scoring the candidates",
    click.option("--folds", type=int, help="Hold everything out once, in this many folds."),
    click.option("--fraction", type=float, help="The share that a single split holds out.  [default: 0.2]"),
    click.option("--by", help="Hold out documents (the default) or tokens."),
    click.option("--level", help="Perplexity at word (the default) or document level."),
    click.option("--unknown", help="Words that training never saw: drop (the default), prior or stand-in."),
)
@fit_flags(skip=("topics",))
@click.option("--plot", type=click.Path(), help="Also draw the scores, in a .png, .svg or .pdf file.")
@overwrite_flag
@section("The run", threads_flag, scheduler_flag, quiet_flag)
@json_flag
def select_command(
    source: str, topics: Sequence[str], model: Sequence[str], plot: str | None, quiet: bool, as_json: bool,
    overwrite: bool, **flags: Any,
) -> None:  # fmt: skip
    """Compare numbers of topics, or models, by held-out perplexity, stability and exclusivity."""
    options = given(flags)
    Outputs(overwrite).plot(plot)
    sizes = chain(*map(_sizes, _items(topics))) if topics else None
    keep_models_words(source, _items(model) or [plugins().default_model(options)], options)
    corpus = read_input(source, options, quiet=quiet)
    selection = topicframe.select(corpus, _items(model) or None, topics=sizes, progress=not quiet, **options)
    if plot is not None:
        write_plot(selection.plot(), plot)
    if as_json:
        recommended = {"model": selection.recommended.name, "topics": selection.topics}
        print_json({"candidates": selection.rows(), "recommended": recommended, "reason": selection.reason})
    else:
        print_rows([row | {"recommended": "*" * row["recommended"]} for row in selection.rows()])
        click.echo(f"\n{textwrap.fill(selection.reason, 100)}")
    if selection.unfinished:
        raise SystemExit(INTERRUPTED)


def _items(lists: Sequence[str]) -> list[str]:
    return [item for text in lists for item in text.replace(",", " ").split()]


def _sizes(item: str) -> range:
    """N, FIRST-LAST or FIRST-LAST:STEP."""
    span, _, step = item.partition(":")
    first, dash, last = span.partition("-")
    try:
        sizes = range(int(first), int(last if dash else first) + 1, int(step or 1))
    except ValueError:
        sizes = range(0)
    if not sizes:
        raise InputError(f"--topics takes numbers such as 10,20,50 or 2-8 or 10-50:10, not {item!r:.40}.")
    return sizes
