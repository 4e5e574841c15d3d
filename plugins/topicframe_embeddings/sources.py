"""From what the user gives as `embeddings` to a corpus that carries a vector for each document."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from topicframe import Corpus, InputError
from topicframe.plugin import disk
from topicframe_embeddings.encoder import Encoder

OPTION = "embeddings= (--embeddings)"
MOST_COLUMNS = 8192


def with_embeddings(corpus: Corpus, embeddings: Any) -> Corpus:
    """The corpus with vectors that follow its documents, from an array, a .npy file or a model.

    Fit it, or any split of its documents, with `embeddings=True`.
    """
    if not isinstance(corpus, Corpus):
        raise InputError(f"with_embeddings needs a Corpus, not a {type(corpus).__name__}.")
    source = opened(embeddings)
    if isinstance(source, Encoder):
        if corpus.texts is None and len(corpus):
            raise InputError(
                f"The model {source.name} needs raw text, and these documents are only tokens or counts."
                f" Give their texts, or give {OPTION} an array."
            )
        source = source.encode(corpus.texts or ())
    return replace(corpus, vectors=_checked(source, corpus))


def opened(embeddings: Any) -> Any:
    """A file's array or a model's Encoder. Anything else comes back as it is."""
    if not isinstance(embeddings, str | os.PathLike):
        return embeddings
    path = Path(embeddings).expanduser()
    if path.suffix.lower() != ".npy":
        return Encoder(embeddings)
    try:
        with path.open("rb") as file:
            return np.lib.format.read_array(file, allow_pickle=False)
    except OSError as error:
        raise InputError(f"Cannot read {embeddings}: {error.strerror}.") from error
    except (ValueError, EOFError) as error:
        raise InputError(f"{embeddings} is not a whole table of numbers saved by numpy.save.") from error


def _checked(given: Any, corpus: Corpus) -> np.ndarray:
    """Single precision, and not a copy where it was so already."""
    try:
        if np.iscomplexobj(given):
            raise TypeError
        with np.errstate(over="ignore"):
            vectors = np.asarray(given, np.float32)
    except (TypeError, ValueError):
        raise InputError(
            f"{OPTION} must be a dense table of real numbers with rows of one length, a .npy file, or a"
            f" model's name or folder, not {given!r:.40}."
        ) from None
    if vectors.ndim != 2 or len(vectors) not in (len(corpus), corpus.whole_count):
        parts = f" in {len(corpus):,} parts" * (corpus.whole_count < len(corpus))
        raise InputError(
            f"{OPTION} has shape {vectors.shape}, but needs a row for each of the {corpus.whole_count:,}"
            f" documents{parts}, in their order."
        )
    if not 0 < vectors.shape[1] <= MOST_COLUMNS:
        raise InputError(f"{OPTION} must have 1 to {MOST_COLUMNS:,} columns, not {vectors.shape[1]:,}.")
    for run in disk.pieces(*vectors.shape):
        if len(bad := np.flatnonzero(~np.isfinite(vectors[run]).all(axis=1))):
            raise InputError(
                f"Row {run.start + bad[0]:,} of {OPTION}, counting from 0, holds NaN or an infinite value."
                " Embed that document again, or leave it out."
            )
    return vectors if len(vectors) == len(corpus) else vectors[corpus.wholes]
