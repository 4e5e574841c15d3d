"""A Table as documents: their texts, authors, ids and other columns."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from topicframe.base.limits import MAX_DOCUMENTS
from topicframe.compute.ragged import is_missing
from topicframe.corpus import Corpus
from topicframe.corpus.reading.authors import split_authors
from topicframe.corpus.reading.options import ReadOptions, as_path, is_file, is_path
from topicframe.corpus.reading.table import (
    MAX_COLUMNS,
    SAMPLE_ROWS,
    Table,
    find_column,
    matches,
    text_columns,
)
from topicframe.corpus.reading.text_files import TextFile, malformed
from topicframe.corpus.text.building import blank
from topicframe.corpus.text.stored import StoredTexts
from topicframe.corpus.text.tokeniser import BATCH_CHARACTERS
from topicframe.errors import InputError, whole_number

_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,14}")
_DECIMAL = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]{1,20}(?:[eE][+-][0-9]{2})?)?")
_DECIMAL_COMMA = re.compile(
    r"-?(?:0|[1-9][0-9]{0,14})(?:,(?![0-9]{3}$)[0-9]{1,20})?"
)  # 1,234 may be thousands
_PRICE = re.compile(r"-?[0-9]+\.[0-9]{2}")
_LAST_ZERO = re.compile(r"-?[0-9]+\.[0-9]+0")
_MISSING = {None, "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null"}  # in a column of numbers


@dataclass
class Batch:
    texts: list[str] = field(default_factory=list)
    cells: list[dict[str, Any]] = field(default_factory=list)  # each document's other columns


def batches(table: Table, options: ReadOptions) -> Iterator[Batch]:
    """The table's documents in order, about a megabyte of text at a time."""
    start = list(islice(table.records, 1 if table.text else SAMPLE_ROWS))
    if not start:
        raise InputError(
            f"{table.name} has no documents. Check the file, and header= (--header) for a table."
        )
    sample = [record for _, record in start]
    columns = table.columns or list(dict.fromkeys(chain.from_iterable(sample)))
    complete = table.columns or len(start) < SAMPLE_ROWS  # otherwise a key may first come later
    labels = {name: getattr(options, name) for name in ("id", "authors")}
    taken = [
        find_column(table, name, value, columns)
        for name, value in labels.items()
        if _names_column(value, columns) and (complete or matches(value, columns))
    ]
    wanted = table.text if options.text is None else options.text
    chosen = text_columns(
        table, wanted, columns if wanted else [c for c in columns if c not in taken], sample
    )
    if wanted is None:
        table.notes.append(f"Text is from the column {chosen[0]!r} (text=)")
    batch, size = Batch(), 0
    records = chain(iter(start), table.records)
    del start, sample  # long documents make them large
    for line, record in records:
        if table.grid and not all(column in record for column in chosen):
            problem = f"the row ends before the column {chosen[-1]!r}. Check its delimiters and line breaks."
            raise malformed(table.name, line, problem)
        text = "\n\n".join(filter(None, (_text(table, line, record.get(column)) for column in chosen)))
        batch.texts.append(text)
        batch.cells.append(
            {name: cell for name, cell in record.items() if name in taken or name not in chosen}
        )
        size += len(text) + 100
        if size >= BATCH_CHARACTERS:
            yield batch
            batch, size = Batch(), 0
    yield batch


def collect(table: Table, options: ReadOptions, folder: Path | None = None) -> Corpus:
    """Every document with its text and labels, and no tokens yet."""
    texts, columns = StoredTexts(folder), dict[str, list[Any]]()
    for batch in batches(table, options):
        for name in dict.fromkeys(chain.from_iterable(batch.cells)):
            if name not in columns:
                whole_number(f"The number of columns in {table.name}", len(columns) + 1, 0, MAX_COLUMNS)
                columns[name] = [None] * len(texts)
        for name, column in columns.items():
            column.extend(cells.get(name) for cells in batch.cells)
        texts.extend(batch.texts)
        whole_number(f"The number of documents in {table.name}", len(texts), 0, MAX_DOCUMENTS)
    labels = (options.id, options.authors, table.id)
    exact = {
        name for label in labels if isinstance(label, str | int) for name in matches(label, list(columns))
    }
    columns = {name: _typed(column, table.grid, name in exact) for name, column in columns.items()}
    for name in [name for name in columns if name.isdecimal() and int(name) <= len(table.columns)]:
        if all(cell is None for cell in columns[name]):  # a margin, with neither a name nor values
            del columns[name]
    ids, authors = table.id if options.id is None else options.id, options.authors
    ids, authors = (
        columns[find_column(table, name, value, list(columns))] if _names_column(value, columns) else value
        for name, value in (("id", ids), ("authors", authors))
    )
    metadata = {
        name: column for name, column in columns.items() if column is not ids and column is not authors
    }
    corpus = replace(blank(texts), notes=tuple(table.notes))
    return labelled(corpus, replace(options, id=ids, authors=authors), metadata)


def labelled(corpus: Corpus, options: ReadOptions, metadata: Any = None) -> Corpus:
    """The corpus with the ids and authors that the options hold as lists, or name as files."""
    ids, authors = (_entries(name, getattr(options, name), len(corpus)) for name in ("id", "authors"))
    if authors is not None:
        authors = split_authors(authors, options.author_separator)
        if several := next((names for names in authors if len(names) > 1), None):
            note = f"Authors are split as in {several[:3]} (author_separator=)"
            corpus = replace(corpus, notes=(*corpus.notes, note))
    return corpus.labelled(authors, ids, metadata)


def _names_column(value: Any, columns: Any) -> bool:
    return isinstance(value, str | int) and (value in columns or not is_file(value))


def _entries(name: str, value: Any, documents: int) -> list[Any] | None:
    if value is None:
        return None
    if not is_path(value):
        if not hasattr(value, "__iter__"):
            raise InputError(f"{name} must be a column, a file or a list, not {value!r:.40}.")
        return list(value)
    lines = [line.strip() for line in TextFile(as_path(value)).lines()]
    if len(lines) < documents or any(lines[documents:]):
        raise InputError(
            f"{value} has {len(lines):,} lines, but needs one for each of {documents:,} documents."
        )
    return lines[:documents]


def _text(table: Table, line: int, cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    if hasattr(cell, "tolist"):
        cell = cell.tolist()
    if isinstance(cell, list | tuple) and all(isinstance(part, str) for part in cell):
        return " ".join(cell)
    if isinstance(cell, dict | list | tuple | bytes):
        raise malformed(
            table.name, line, f"the text must be a string, not {cell!r:.40}. Check text= (--text)."
        )
    return "" if is_missing(cell) else str(cell)


def _typed(column: list[Any], numbers: bool, exact: bool) -> list[Any]:
    """Empty cells as None, and a column of spelt-out numbers as numbers unless that would lose something."""
    cells = [(cell.strip() or None) if isinstance(cell, str) else cell for cell in column]
    if not numbers:
        return cells
    distinct = set(cells) - ({None} if exact else _MISSING)
    # The last 0 of 2101.00010 is part of a label. That of a price is not.
    if not all(_PRICE.fullmatch(str(cell)) for cell in distinct):
        exact = exact or any(_LAST_ZERO.fullmatch(str(cell)) for cell in distinct)
    for pattern, kind in ((_WHOLE, int), (_DECIMAL, float), (_DECIMAL_COMMA, float))[: 1 if exact else None]:
        if distinct and all(pattern.fullmatch(str(cell)) for cell in distinct):
            values = {cell: kind(str(cell).replace(",", ".")) for cell in distinct}
            if len(set(values.values())) == len(distinct):
                return list(map(values.get, cells))
    return cells
