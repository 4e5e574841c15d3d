"""The options that say how a source is laid out, and which files it takes."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from topicframe.base.options import option
from topicframe.corpus.dates import ORDERS
from topicframe.corpus.numbers import MARKS
from topicframe.errors import InputError, one_of

COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
COUNT_FORMATS = ("ldac", "uci", "mm")
DOCUMENT_FORMATS = ("mail", "pdf", "word", "html")  # of which a file is one document
_SUFFIXES = {
    "csv": ".csv", "tsv": ".tsv .tab", "excel": ".xlsx .xlsm .xlsb .xls .ods", "parquet": ".parquet .pq",
    "jsonl": ".jsonl .ndjson", "json": ".json", "lines": ".txt .text .md", "folder": ".zip .tar .tgz",
    "ldac": ".ldac .lda-c .dat", "uci": ".uci", "mm": ".mtx .mm", "counts": "", "mallet": "",
    "ris": ".ris", "wos": ".ciw .isi", "pubmed": ".nbib", "nexis": "", "mail": ".eml", "mbox": ".mbox",
    "pdf": ".pdf", "word": ".docx", "html": ".html .htm .xhtml",
}  # fmt: skip


@dataclass(frozen=True)
class ReadOptions:
    text: Any = option(None, help="Column of text, or several joined by commas; found if it is evident.")
    authors: Any = option(None, help="Column of authors, or a file with a line per document.")
    id: Any = option(None, help="Column of document ids, or none; found if it is evident.")
    format: str | None = option(None, help=f"One of {', '.join(_SUFFIXES)}; by the file's name if left out.")
    encoding: str | None = option(None, help="Text encoding, such as cp1250; found if left out.")
    delimiter: str | None = option(None, help="Character between cells; found if left out.")
    quote: str | None = option(None, help="Character around cells, or none; found if left out.")
    header: Any = option(
        None, help="Row of the column names, or none, which names the columns 1, 2, 3; found if left out."
    )
    sheet: Any = option(None, help="Name or number of the sheet in a workbook.")
    separator: str | None = option(
        None, help="In a text file, the line between documents, or blank, or none."
    )
    date_order: str | None = option(None, help="dmy or mdy, for dates such as 01/02/2024.")
    decimal: str | None = option(None, help="The decimal mark, for numbers such as 1,234.")
    as_typed: Any = option(None, help="Columns to leave exactly as they are, joined by commas.")
    author_separator: str | None = option(None, help="Text between the names in a cell of authors, or none.")
    vocabulary: Any = option(None, help="For counts: a file with a word per line.")

    def __post_init__(self) -> None:
        for name in ("encoding", "author_separator", "separator"):
            if not isinstance(getattr(self, name), str | None):
                raise InputError(f"{name} must be a string, not {getattr(self, name)!r:.40}.")
        if not isinstance(self.text, str | int | list | tuple | None):
            raise InputError(f"text must name one or more columns, not be a {type(self.text).__name__}.")
        for name, known in (("format", _SUFFIXES), ("date_order", ORDERS), ("decimal", MARKS)):
            if getattr(self, name) is not None:
                one_of(name, getattr(self, name), known)

    @property
    def names_columns(self) -> bool:
        return (self.text, self.delimiter, self.header) != (None, None, None)


def is_none(value: Any) -> bool:
    return isinstance(value, str) and value.lower() == "none"


def is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


def as_path(value: Any) -> Path:
    return Path(os.path.expanduser(value))  # noqa: PTH111 - Path.expanduser raises on an unknown "~name"


def is_file(value: Any) -> bool:
    return is_path(value) and os.path.isfile(as_path(value))  # noqa: PTH113 - Path.is_file raises on long text


def uncompressed(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in COMPRESSED else path


def format_by_name(path: Path) -> str | None:
    if path.name.lower().startswith("docword."):
        return "uci"
    suffix = uncompressed(path).suffix.lower()
    return next((name for name, suffixes in _SUFFIXES.items() if suffix in suffixes.split()), None)


def format_of(path: Path, options: ReadOptions) -> str:
    if options.format == "counts":  # a table of any kind
        return {None: "csv", "lines": "csv", "ldac": "csv"}.get(found := format_by_name(path)) or str(found)
    if options.format or path.is_dir():
        return options.format or "folder"
    if format := format_by_name(path):
        return "csv" if format == "ldac" and options.names_columns else format
    raise InputError(
        f"Cannot tell the format of {path} from its name. Give format= (--format): {', '.join(_SUFFIXES)}."
    )


def vocabulary_beside(path: Path) -> Path | None:
    """The vocabulary file that belongs to a file of counts, by the usual names."""
    plain = uncompressed(path)
    names = [f"{plain.name}.vocab", f"{plain.stem}.vocab", f"{plain.stem}.vocab.txt"]
    names += [f"vocab.{plain.stem.removeprefix('docword.')}.txt", "vocab.txt", "vocabulary.txt"]
    candidates = (path.with_name(name + ending) for name in names for ending in ("", *COMPRESSED))
    return next((candidate for candidate in candidates if is_file(candidate)), None)
