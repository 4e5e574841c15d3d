"""From what the user gives as `embeddings` to a corpus that carries a vector for each document."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from topicframe import Corpus, InputError
from topicframe.plugin import directions, disk
from topicframe_embeddings.encoder import Encoder, downloaded_model, open_model

OPTION = "embeddings="
MOST_COLUMNS = 8192
UNIT_TOLERANCE = 0.01  # vectors kept in half precision, or rounded, miss length 1 by less than this
# New vectors are of another scale if their median length is this many times outside the range of a fit's.
OTHER_SCALE = 1.5


class Encodes(Protocol):
    def encode(self, texts: list[str], /) -> ArrayLike: ...


EmbeddingModel = str | os.PathLike[str] | Encodes | Callable[[list[str]], ArrayLike]


class Origin(dict[str, str | None]):
    """What a fit records of the model that made its vectors: its name, revision and checksum.

    The fit in memory also holds the model. That is neither saved nor pickled.
    """

    model: EmbeddingModel | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


def embed(texts: Iterable[str], model: EmbeddingModel, threads: int | None = None) -> np.ndarray:
    """A sentence vector for each text, as a texts x dimensions array of single precision.

    Parameters
    ----------
    texts
        The raw texts. A missing one counts as empty.
    model
        A model's name on the Hugging Face Hub, such as "Xenova/all-MiniLM-L6-v2", or its folder. Any function
        from a list of texts to their vectors will do, as will an object with such a method `encode`.
    threads
        Threads for a named model or a folder; all cores by default.
    """
    listed = _listed(texts)
    source = open_model(model) if isinstance(model, str | os.PathLike) else model
    if not _is_model(source):
        raise InputError(
            f"The model must be a name, a folder, a function or an object with encode, not {model!r:.40}."
        )
    if isinstance(source, Encoder):
        return _table(source.encode(listed, threads))
    vectors = _table(getattr(source, "encode", source)(listed))  # type: ignore[operator]
    if len(vectors) != len(listed):
        raise InputError(f"{_name_of(source)} gave {len(vectors):,} vectors for {len(listed):,} texts.")
    return vectors


def with_embeddings(
    corpus: Corpus, embeddings: ArrayLike | EmbeddingModel, threads: int | None = None
) -> Corpus:
    """The corpus with vectors that follow its documents. Fit it, or a split of it, with `embeddings=True`.

    Parameters
    ----------
    corpus
        The documents.
    embeddings
        An array or a .npy file with a row for each document, or any model that `embed` takes.
    threads
        Threads for a named model or a folder; all cores by default.
    """
    if not isinstance(corpus, Corpus):
        raise InputError(f"with_embeddings needs a Corpus, not a {type(corpus).__name__}.")
    source = opened(embeddings)
    if _is_model(source):
        if corpus.texts is None and len(corpus):
            raise InputError(
                f"The model {_name_of(source)} needs raw text, and these documents are only tokens or counts."
                f" Give their texts, or give {OPTION} an array."
            )
        return replace(corpus, vectors=embed(corpus.texts or (), source, threads))
    vectors = _table(source, corpus)
    return replace(corpus, vectors=vectors if len(vectors) == len(corpus) else vectors[corpus.wholes])


def is_gathered(option: object) -> bool:
    """Whether a model's option is True or an origin, and so neither data nor a path."""
    return option is True or (isinstance(option, Mapping) and "name" in option)


def gathered(
    option: Any, corpus: Corpus, threads: int | None = None
) -> tuple[bool | Mapping[str, Any], Corpus]:
    """What a new fit keeps of its option, and its corpus with the vectors."""
    if is_gathered(option):
        return option, embedded_alike(option, corpus, None, threads)
    source = opened(option)
    corpus = with_embeddings(corpus, source, threads)
    if not _is_model(source):
        return True, corpus
    origin = Origin(name=_name_of(source))
    if isinstance(source, Encoder):
        origin.update(revision=source.revision, checksum=source.checksum)
    origin.model = source
    return origin, corpus


def embedded_alike(origin: Any, corpus: Corpus, given: Any, threads: int | None = None) -> Corpus:
    """The corpus with vectors from the model that made a fit's, unless it has some or is `given` some."""
    origin = origin if isinstance(origin, Mapping) else {}
    if given is None or given is True:
        return corpus if corpus.vectors is not None else with_embeddings(corpus, _model_of(origin), threads)
    if isinstance(given, str) and given == origin.get("name") and origin.get("revision"):
        # The Hub may have moved on since the fit.
        given = _downloaded(origin) or f"{given}@{origin['revision']}"
    source = opened(given, format_2="sha256" in origin)
    if isinstance(source, Encoder) and not _made(source, origin):
        raise InputError(
            f"The model {source.name} is not the one that made the fit's vectors ({origin['name']!r:.100}):"
            " its weights, tokeniser or pooling differ. If it is an equal copy, give the vectors from"
            " topicframe.embed."
        )
    return with_embeddings(corpus, source, threads)


def length_range(vectors: np.ndarray) -> list[float]:
    """The least and the greatest length of those that are not all zeros, which a fit keeps for `to_scale`."""
    lengths = _lengths(vectors)
    return [float(lengths.min()), float(lengths.max())] if len(lengths) else [0.0, 0.0]


def to_scale(vectors: np.ndarray, fitted: Sequence[float]) -> np.ndarray:
    """New vectors at the scale of a fit's. Only if those had length 1 is it known how to rescale them."""
    (least, most), lengths = fitted, _lengths(vectors)
    if max(1 - least, most - 1) < UNIT_TOLERANCE:
        is_unit = np.all(np.abs(lengths - 1) < UNIT_TOLERANCE)
        return vectors if is_unit else directions.unit_length(vectors.astype(np.float64)).astype(np.float32)
    if len(lengths) and not least / OTHER_SCALE <= (usual := np.median(lengths)) <= most * OTHER_SCALE:
        raise InputError(
            f"These vectors are of another scale than the fit's: their length is about {usual:.3g}, and the"
            f" fit's were from {least:.3g} to {most:.3g} long. Make them as those were made."
        )
    return vectors


def _lengths(vectors: np.ndarray) -> np.ndarray:
    lengths = np.sqrt(np.einsum("dp,dp->d", vectors, vectors, dtype=np.float64))
    return lengths[lengths > 0]


def _model_of(origin: Mapping[str, Any]) -> EmbeddingModel:
    """A saved fit downloads nothing and reads no path of its own choosing."""
    if not origin:
        raise InputError(f"These documents have no vectors. Give {OPTION} an array, a file or a model.")
    held = getattr(origin, "model", None)
    model = _downloaded(origin) if held is None else held
    if model is None:
        raise InputError(
            f"The fit's vectors came from the model {origin['name']!r:.100}, and a saved fit fetches no model"
            f" by itself. Give {OPTION} that model, or the texts' vectors."
        )
    return model


def _downloaded(origin: Mapping[str, Any]) -> Encoder | None:
    model = downloaded_model(str(origin["name"]), str(origin["revision"])) if origin.get("revision") else None
    return model if model and _made(model, origin) else None


def _made(model: Encoder, origin: Mapping[str, Any]) -> bool:
    """Whether it is the model of this origin, as far as the origin can tell."""
    if "sha256" in origin:  # format 2, whose checksum was of the graph alone
        return model.graph_checksum == origin["sha256"]
    return "checksum" not in origin or model.checksum == origin["checksum"]


def _is_model(source: object) -> bool:
    return callable(source) or callable(getattr(source, "encode", None))


def _name_of(model: object) -> str:
    return model.name if isinstance(model, Encoder) else getattr(model, "__name__", type(model).__name__)


def _listed(texts: Iterable[str]) -> Any:
    if (
        isinstance(texts, str | bytes | Mapping)
        or not isinstance(texts, Iterable)
        or hasattr(texts, "columns")
    ):
        raise InputError("Give a list of texts, or one column of a table. Wrap one text in a list.")
    from pandas import isna

    listed = ["" if not isinstance(text, str) and isna(text) is True else text for text in texts]
    if (row := next((n for n, text in enumerate(listed) if not isinstance(text, str)), None)) is not None:
        raise InputError(f"Item {row:,} of the texts, counting from 0, is not text: {listed[row]!r:.40}.")
    return listed


def opened(embeddings: Any, format_2: bool = False) -> Any:
    """A file's array or a model's Encoder. Anything else comes back as it is."""
    if not isinstance(embeddings, str | os.PathLike):
        return embeddings
    path = Path(embeddings).expanduser()
    if path.suffix.lower() != ".npy":
        return open_model(embeddings, format_2)
    try:
        with path.open("rb") as file:
            return np.lib.format.read_array(file, allow_pickle=False)
    except OSError as error:
        raise InputError(f"Cannot read {embeddings}: {error.strerror}.") from error
    except (ValueError, EOFError) as error:
        raise InputError(f"{embeddings} is not a whole table of numbers saved by numpy.save.") from error


def _table(given: Any, corpus: Corpus | None = None) -> np.ndarray:
    """Single precision, and not a copy where it was so already."""
    try:
        if np.iscomplexobj(given):
            raise TypeError
        with np.errstate(over="ignore"):
            vectors = np.asarray(given, np.float32)
    except (TypeError, ValueError):
        raise InputError(
            f"{OPTION} must be a dense table of real numbers with rows of one length, a .npy file, or a"
            f" model that gives such a table, not {given!r:.40}."
        ) from None
    if corpus is not None and (vectors.ndim != 2 or len(vectors) not in (len(corpus), corpus.whole_count)):
        parts = f" in {len(corpus):,} parts" * (corpus.whole_count < len(corpus))
        raise InputError(
            f"{OPTION} has shape {vectors.shape}, but needs a row for each of the {corpus.whole_count:,}"
            f" documents{parts}, in their order."
        )
    if vectors.ndim != 2:
        raise InputError(f"The model must give a row for each text, not an array of shape {vectors.shape}.")
    if not 0 < vectors.shape[1] <= MOST_COLUMNS:
        raise InputError(f"{OPTION} must have 1 to {MOST_COLUMNS:,} columns, not {vectors.shape[1]:,}.")
    for run in disk.pieces(*vectors.shape):
        if len(bad := np.flatnonzero(~np.isfinite(vectors[run]).all(axis=1))):
            raise InputError(
                f"Row {run.start + bad[0]:,} of {OPTION}, counting from 0, holds NaN or an infinite value."
                " Embed that document again, or leave it out."
            )
    return vectors
