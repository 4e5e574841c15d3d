from typing import Any

import click

import topicframe
from topicframe.cli.inputs import input_paths, read_input, source_flags
from topicframe.cli.outputs import Outputs, overwrite_flag
from topicframe.cli.shared import json_flag, print_rows, run_argument, threads_flag
from topicframe.errors import InputError


@click.command("predict")
@run_argument
@source_flags
@click.option("--out", type=click.Path(), help="Write the rows to this CSV or TSV file.")
@click.option("--seed", type=int, default=0, help="Seed of the inference.")
@click.option("--embeddings", metavar="VALUE", help="For a fit made with them: a .npy file, or its model.")
@threads_flag
@overwrite_flag
@json_flag
def command(
    run: str, source: str, out: str | None, seed: int, embeddings: str | None, threads: int | None,
    overwrite: bool, as_json: bool, **reading: Any,
) -> None:  # fmt: skip
    """Predict the outcome of new documents, from a fit made with --outcome.

    For a yes and no, it is the chance of a yes. The documents' own outcome is never read.
    """
    import pandas as pd

    from topicframe.results.prediction import predicted, predicting_part
    from topicframe.results.transform import align

    if out is not None and as_json:
        raise InputError("--out writes CSV. For a JSON file, give --json alone and redirect the output.")
    outputs = Outputs(overwrite, [run, *input_paths(source, reading)])
    outputs.table(out)
    fit = topicframe.load(run)
    predicting_part(fit)
    corpus = align(fit, read_input(source, reading, fit, quiet=True), embeddings=embeddings, threads=threads)
    about = {"document": pd.Series(corpus.ids, dtype=object), "tokens": corpus.lengths}
    frame = pd.DataFrame({**about, "prediction": predicted(fit, corpus, seed, threads)})
    if out is None:
        print_rows(frame.astype(object).to_dict("records"), as_json)
    else:
        outputs.write_table(frame, out)
    click.echo(f"{len(frame):,} documents." + f" Wrote {out}" * bool(out), err=True)
