"""The options that say how a source is laid out."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeGuard

from topicframe.base.files import PathLike
from topicframe.base.options import Options, as_list, option
from topicframe.base.text_files import COMPRESSED, uncompressed
from topicframe.base.types import Metadata
from topicframe.corpus.dates import ORDERS
from topicframe.corpus.numbers import MARKS
from topicframe.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

Names = str | int | Sequence[str | int]


@dataclass(frozen=True)
class ReadOptions(Options):
    text: Names | None = option(None, help="Column of text, or several to join; found if it is evident.")
    authors: PathLike | int | Iterable[object] | None = option(
        None, help="Column of authors, or a file with a line per document."
    )
    id: PathLike | int | Iterable[object] | None = option(
        None, help="Column of document ids, or none; found if it is evident."
    )
    metadata: PathLike | Metadata = option(
        None, help="A table of more columns, joined to the documents by id or file name."
    )
    metadata_id: str | None = option(
        None,
        help="Column of that table that names the documents, or none to join in order; else found.",
        rare=True,
    )
    format: str | None = option(
        None,
        help="A format that `topicframe plugins` lists, or counts; by the file's name if left out.",
        rare=True,
    )
    encoding: str | None = option(None, help="Text encoding, such as cp1250; found if left out.", rare=True)
    delimiter: str | None = option(None, help="Character between cells; found if left out.", rare=True)
    quote: str | None = option(None, help="Character around cells, or none; found if left out.", rare=True)
    header: int | str | None = option(
        None,
        help="Row of the column names, or none, which names the columns 1, 2, 3; found if left out.",
        rare=True,
    )
    sheet: int | str | None = option(
        None, help="Name or number of the sheet in a workbook, or of the object in an R workspace."
    )
    separator: str | None = option(
        None,
        help="The line between documents, or how each opens and then *; or blank, blanks, date or none.",
        rare=True,
    )
    date_order: str | None = option(
        None, help="dmy, mdy or ymd, for dates such as 01/02/24.", choices=ORDERS, rare=True
    )
    dates: Names | None = option(
        None, help="Columns whose numbers are dates: 20240131, Unix times or a spreadsheet's days.", rare=True
    )
    decimal: str | None = option(
        None, help="The decimal mark, for numbers such as 1,234.", choices=MARKS, rare=True
    )
    missing: Names | None = option(None, help="More marks of a missing value, such as NA or -99.", rare=True)
    as_typed: Names | None = option(None, help="Columns to leave exactly as they are.", rare=True)
    author_separator: str | None = option(
        None, help="Text between the names in a cell of authors, or none.", rare=True
    )
    vocabulary: PathLike | Iterable[str] | None = option(
        None, help="For counts: a file with a word per line.", rare=True
    )

    def __post_init__(self) -> None:
        for name in ("format", "encoding", "author_separator", "separator"):
            if not isinstance(getattr(self, name), str | None):
                raise InputError(f"{name} must be a string, not {getattr(self, name)!r:.40}.")
        for name in ("text", "dates", "missing", "as_typed"):
            if not isinstance(value := getattr(self, name), str | int | list | tuple | None):
                raise InputError(f"{name} must be a name or a list of names, not a {type(value).__name__}.")
        super().__post_init__()

    @property
    def names_columns(self) -> bool:
        """Whether the user has said that the source is a table."""
        return (self.text, self.delimiter, self.header) != (None, None, None) or self.format == "counts"

    @property
    def leaves_parting_open(self) -> bool:
        """Whether the user has not said where one document ends and the next begins."""
        return self.format is None and self.separator is None

    @property
    def missing_marks(self) -> list[str]:
        return [str(mark).strip() for mark in as_list(self.missing)]


def is_none(value: object) -> bool:
    return isinstance(value, str) and value.lower() == "none"


def is_frame(value: object) -> "TypeGuard[pd.DataFrame]":
    return hasattr(value, "itertuples")  # which needs no import of pandas


def is_path(value: object) -> TypeGuard[PathLike]:
    return isinstance(value, str | os.PathLike)


def as_path(value: PathLike) -> Path:
    return Path(os.path.expanduser(value))  # noqa: PTH111 - Path.expanduser raises on an unknown "~name"


def is_file(value: object) -> TypeGuard[PathLike]:
    return is_path(value) and os.path.isfile(as_path(value))  # noqa: PTH113 - Path.is_file raises on long text


def vocabulary_beside(path: Path) -> Path | None:
    """The vocabulary file that belongs to a file of counts, by the usual names."""
    plain = uncompressed(path)
    names = [f"{plain.name}.vocab", f"{plain.stem}.vocab", f"{plain.stem}.vocab.txt"]
    names += [f"vocab.{plain.stem.removeprefix('docword.')}.txt", "vocab.txt", "vocabulary.txt"]
    candidates = (path.with_name(name + ending) for name in names for ending in ("", *COMPRESSED))
    return next((candidate for candidate in candidates if is_file(candidate)), None)
