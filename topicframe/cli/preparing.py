"""The commands that work on text once, for several fits: prepare and embed."""

from pathlib import Path
from typing import Any

import click
import numpy as np

import topicframe
from topicframe.base.files import replacing
from topicframe.cli.help import Sectioned
from topicframe.cli.inputs import input_flags, read_input
from topicframe.cli.outputs import Outputs, overwrite_flag
from topicframe.cli.shared import given, quiet_flag, threads_flag
from topicframe.errors import InputError


@click.command("prepare", cls=Sectioned, leading=("out", "text", "authors", "split_words"))
@input_flags
@click.option("--out", type=click.Path(), required=True, help="The folder to keep the corpus in.")
@quiet_flag
def prepare_command(source: str, out: str, quiet: bool, **flags: Any) -> None:
    """Tokenise once, into a folder that other commands take as INPUT and leave on disk."""
    read_input(source, flags, quiet=quiet, store=out)
    if not quiet:
        click.echo(f"Saved {out}", err=True)


@click.command("embed", cls=Sectioned, leading=("model", "out", "text"))
@input_flags
@click.option(
    "--model", required=True, help="A model's name, such as Xenova/all-MiniLM-L6-v2, or its folder."
)
@click.option("--out", type=click.Path(), required=True, help="The .npy file to save the vectors in.")
@threads_flag
@overwrite_flag
def embed_command(
    source: str, model: str, out: str, threads: int | None, overwrite: bool, **flags: Any
) -> None:
    """Save a sentence vector for each document, so that several fits can use them as --embeddings."""
    options = given(flags)
    if Path(out).suffix.lower() != ".npy":
        raise InputError(f"Vectors are saved by numpy.save, so end the name {out} in .npy.")
    Outputs(overwrite).new(out)
    corpus = read_input(source, options, quiet=True)
    if corpus.texts is None:
        raise InputError(f"A model needs raw text, and {source} has only tokens or counts.")
    vectors = topicframe.embed(corpus.texts, model, threads)
    with replacing(out) as scratch, Path(scratch).open("wb") as file:
        np.save(file, vectors)
    click.echo(f"Saved {len(vectors):,} vectors of {vectors.shape[1]:,} numbers in {out}", err=True)
