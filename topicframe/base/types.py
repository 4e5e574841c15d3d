"""What users may give to the public calls. Heavy libraries are named only for type checkers."""

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Protocol, Union

import numpy as np

from topicframe.base.files import PathLike

if TYPE_CHECKING:
    import pandas as pd
    from distributed import Client
    from scipy.sparse import sparray, spmatrix

    from topicframe.corpus import Corpus

Authors = Iterable[Iterable[str] | None] | None  # a list of names for each document
Ids = Iterable[object] | None
Metadata = Union[Mapping[str, Iterable[object]], "pd.DataFrame", None]  # columns, with a cell per document
Words = PathLike | Iterable[str] | None  # a file, text with commas between, or a list
Matrix = Union[np.ndarray, "sparray", "spmatrix", Iterable[Iterable[float]]]
Input = Union[PathLike, "pd.DataFrame", Iterable[str | None], Matrix]
Documents = Union["Corpus", PathLike, "pd.DataFrame", Iterable[str | None], Iterable[Iterable[str]]]
Scheduler = Union["Client", str, None]  # a Dask client, or its scheduler's address


class Encodes(Protocol):
    """A sentence model, such as those of sentence-transformers."""

    def encode(self, texts: list[str], /) -> object: ...


# The vectors themselves, their file, a model's name or folder, a model, or True for those in the corpus.
Vectors = np.ndarray | Iterable[Iterable[float]] | PathLike | Callable[[list[str]], object] | Encodes | bool
