from typing import Any

import click

import topicframe
from topicframe.cli.help import Sectioned, section
from topicframe.cli.inputs import input_paths, read_input, source_flags
from topicframe.cli.outputs import Outputs, overwrite_flag
from topicframe.cli.shared import json_flag, print_frame, run_argument, threads_flag
from topicframe.errors import InputError

SHOWN = 3  # topics printed for each document


@click.command("transform", cls=Sectioned, leading=("out", "text", "embeddings"))
@run_argument
@source_flags
@click.option("--out", type=click.Path(), help="Write every topic's share to this CSV or TSV file.")
@overwrite_flag
@json_flag
@section(
    "The inference",
    click.option(
        "--method", help="How to infer; by default the posterior mean. 'cavi' is the variational answer."
    ),
    click.option("--seed", type=int, default=0, help="Seed of the inference."),
)
@click.option(
    "--embeddings", metavar="VALUE", help="For a fit made with them: a .npy file, or its model again."
)
@section("The inference", threads_flag)
def command(
    run: str, source: str, out: str | None, as_json: bool, method: str | None, seed: int, threads: int | None,
    overwrite: bool, embeddings: str | None, **reading: Any,
) -> None:  # fmt: skip
    """Find the topics of new documents, one row for each, in order.

    INPUT is read and prepared as the fit's was, and words that the fit does not know are left out.
    """
    import numpy as np
    import pandas as pd

    from topicframe.results.transform import align, infer
    from topicframe.tables import with_names

    if out is not None and as_json:
        raise InputError("--out writes CSV. For a JSON file, give --json alone and redirect the output.")
    outputs = Outputs(overwrite, [run, *input_paths(source, reading)])
    outputs.table(out)
    fit = topicframe.load(run)
    corpus = align(fit, read_input(source, reading, fit, quiet=True), embeddings=embeddings, threads=threads)
    shares = infer(fit, corpus, method, seed, threads)

    # Without a known word, the likeliest topic would say nothing about the document.
    likeliest = pd.Series(shares.argmax(axis=1), dtype="Int64").where(
        (corpus.lengths > 0) | (corpus.vectors is not None)
    )
    about = pd.DataFrame({"document": pd.Series(corpus.ids, dtype=object), "tokens": corpus.lengths})
    about["topic"] = likeliest
    if out is None and not as_json:
        leaders = np.argsort(-shares, axis=1, kind="stable")[:, :SHOWN]
        largest = [
            ", ".join(f"{fit.display_names[k]}: {row[k]:.2f}" for k in best)
            for row, best in zip(shares, leaders, strict=True)
        ]
        frame = about.assign(largest=largest)
    else:
        frame = pd.concat([about, pd.DataFrame(shares).add_prefix("topic_")], axis=1)
    frame = with_names(frame, fit)
    if out is None:
        print_frame(frame, as_json)
    else:
        outputs.write_table(frame, out)
    blank = np.count_nonzero(corpus.lengths == 0)
    wrote = f" Wrote {out}" if out else ""
    click.echo(f"{len(corpus):,} documents, {blank:,} with no known word.{wrote}", err=True)
