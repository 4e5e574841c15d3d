"""The commands that apply a fit to new documents: transform, assign and predict."""

from typing import TYPE_CHECKING, Any

import click
import numpy as np

import topicframe
from topicframe.cli.help import Sectioned, section
from topicframe.cli.inputs import read_input, source_flags
from topicframe.cli.outputs import Outputs, overwrite_flag
from topicframe.cli.shared import json_flag, run_argument, threads_flag
from topicframe.corpus import Corpus

if TYPE_CHECKING:
    import pandas as pd

SHOWN = 3  # topics printed for each document
_embeddings_flag = click.option(
    "--embeddings", metavar="VALUE", help="For a fit made with them: a .npy file, or its model."
)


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
@_embeddings_flag
@section("The inference", threads_flag)
def transform_command(
    run: str, source: str, out: str | None, as_json: bool, method: str | None, seed: int, threads: int | None,
    overwrite: bool, embeddings: str | None, **reading: Any,
) -> None:  # fmt: skip
    """Find the topics of new documents, one row for each, in order.

    INPUT is read and prepared as the fit's was, and words that the fit does not know are left out.
    """
    import pandas as pd

    from topicframe.results.transform import align, infer
    from topicframe.tables import with_names

    outputs = Outputs(overwrite)
    outputs.table(out, as_json)
    fit = topicframe.load(run)
    corpus = align(fit, read_input(source, reading, fit, quiet=True), embeddings=embeddings, threads=threads)
    shares = infer(fit, corpus, method, seed, threads)

    # Without a known word, the likeliest topic would say nothing about the document.
    about = _about(corpus).assign(
        topic=pd.Series(shares.argmax(axis=1), dtype="Int64").where(corpus.has_content)
    )
    if out is None and not as_json:
        leaders = np.argsort(-shares, axis=1, kind="stable")[:, :SHOWN]
        largest = [
            ", ".join(f"{fit.display_names[k]}: {row[k]:.2f}" for k in best)
            for row, best in zip(shares, leaders, strict=True)
        ]
        frame = about.assign(largest=largest)
    else:
        frame = pd.concat([about, pd.DataFrame(shares).add_prefix("topic_")], axis=1)
    tally = f"{len(corpus):,} documents, {np.count_nonzero(corpus.lengths == 0):,} with no known word."
    outputs.deliver(with_names(frame, fit), out, as_json, tally)


def _about(corpus: Corpus) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame({"document": pd.Series(corpus.ids, dtype=object), "tokens": corpus.lengths})


@click.command("assign", cls=Sectioned, leading=("out", "text", "embeddings", "outliers"))
@run_argument
@source_flags
@click.option("--out", type=click.Path(), help="Write the rows to this CSV or TSV file.")
@click.option(
    "--outliers", default=0.05, show_default=True, help="The share of familiar texts to mark as outliers."
)
@_embeddings_flag
@threads_flag
@overwrite_flag
@json_flag
def assign_command(
    run: str, source: str, out: str | None, outliers: float, embeddings: str | None, threads: int | None,
    overwrite: bool, as_json: bool, **reading: Any,
) -> None:  # fmt: skip
    """Give each new text its topic and probability, and mark those that are unlike the fit's."""
    outputs = Outputs(overwrite)
    outputs.table(out, as_json)
    fit = topicframe.load(run)
    documents = read_input(source, reading, fit, quiet=True)
    frame = fit.assign(documents, embeddings, outliers=outliers, threads=threads).reset_index()
    outputs.deliver(
        frame, out, as_json, f"{len(frame):,} documents, {frame['outlier'].sum():,} of them outliers."
    )


@click.command("predict")
@run_argument
@source_flags
@click.option("--out", type=click.Path(), help="Write the rows to this CSV or TSV file.")
@click.option("--seed", type=int, default=0, help="Seed of the inference.")
@_embeddings_flag
@threads_flag
@overwrite_flag
@json_flag
def predict_command(
    run: str, source: str, out: str | None, seed: int, embeddings: str | None, threads: int | None,
    overwrite: bool, as_json: bool, **reading: Any,
) -> None:  # fmt: skip
    """Predict the outcome of new documents, from a fit made with --outcome.

    For a yes and no, it is the chance of a yes. The documents' own outcome is never read.
    """
    from topicframe.results.transform import align, predicted, predicting_part

    outputs = Outputs(overwrite)
    outputs.table(out, as_json)
    fit = topicframe.load(run)
    predicting_part(fit)
    corpus = align(fit, read_input(source, reading, fit, quiet=True), embeddings=embeddings, threads=threads)
    frame = _about(corpus).assign(prediction=predicted(fit, corpus, seed, threads))
    outputs.deliver(frame, out, as_json, f"{len(frame):,} documents.")
