"""Records as documents: their texts, authors, ids and other columns."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from topicframe.base.limits import MAX_DOCUMENTS
from topicframe.compute.ragged import is_missing
from topicframe.corpus import Corpus
from topicframe.corpus.columns import cleaned, plain_values
from topicframe.corpus.corpus import SOURCE
from topicframe.corpus.reading import guesses
from topicframe.corpus.reading.authors import spelt_alike, split_authors
from topicframe.corpus.reading.count_tables import Columns, counted
from topicframe.corpus.reading.options import ReadOptions, as_path, is_file, is_none, is_path
from topicframe.corpus.reading.records import (
    MAX_COLUMNS,
    SAMPLE_ROWS,
    Record,
    Records,
    find_column,
    find_columns,
    is_filled,
    matches,
)
from topicframe.corpus.reading.text_files import TextFile, malformed
from topicframe.corpus.text.building import blank
from topicframe.corpus.text.stored import StoredTexts
from topicframe.corpus.text.tokeniser import BATCH_CHARACTERS
from topicframe.errors import InputError, whole_number

_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,14}")


def collect(records: Records, options: ReadOptions, folder: Path | None = None) -> Corpus:
    """Every document with its labels, and with its text and no tokens yet, or else its counts as tokens."""
    start = list(islice(records.rows, 1))
    if not start:
        raise InputError(
            f"{records.name} has no documents. Check the file, and header= (--header) for a table."
        )
    start += islice(records.rows, 0 if records.text else SAMPLE_ROWS - 1)
    sample = [record for _, record in start]
    names = records.columns or list(dict.fromkeys(chain.from_iterable(sample)))
    records.rows = chain(iter(start), records.rows)
    may_count = options.text is None and records.text is None and records.columns
    if options.format == "counts" or (may_count and guesses.holds_counts(records.name, names, sample)):
        corpus, columns = counted(records, names, sample)
    else:
        chosen, taken = _text_columns(records, options, names, sample)
        del start, sample  # long documents make them large
        corpus, columns = _texts(records, chosen, taken, folder)
    return _with_columns(corpus, columns, records, options)


def _text_columns(
    records: Records, options: ReadOptions, names: list[str], sample: Sequence[Record]
) -> tuple[list[str], list[str]]:
    """The columns of text, and those that are asked for as ids or authors."""
    complete = records.columns or (
        len(sample) < SAMPLE_ROWS and not records.text
    )  # else a key may come later
    taken = [
        find_column(records, name, value, names)
        for name, value in (("id", options.id), ("authors", options.authors))
        if _names_column(value, names) and (complete or matches(value, names))
    ]
    if (wanted := records.text if options.text in (None, [], ()) else options.text) is not None:
        return find_columns(records, "text", wanted, names), taken
    added = () if records.columns else ("file", "folder")
    found = guesses.text_column(
        records.name, [name for name in names if name not in (*taken, *added)], sample
    )
    records.notes.append(f"Text is from the column {found!r} (text=)")
    return [found], taken


def _texts(
    records: Records, chosen: list[str], taken: list[str], folder: Path | None
) -> tuple[Corpus, Columns]:
    texts, columns = StoredTexts(folder), Columns()
    for batch, cells in _batches(records, chosen):
        for name in dict.fromkeys(chain.from_iterable(cells)):
            if name not in columns and (name in taken or name not in chosen):
                whole_number(f"The number of columns in {records.name}", len(columns) + 1, 0, MAX_COLUMNS)
                columns[name] = [None] * len(texts)
        for name, column in columns.items():
            column.extend(record.get(name) for record in cells)
        texts.extend(batch)
        whole_number(f"The number of documents in {records.name}", len(texts), 0, MAX_DOCUMENTS)
    return blank(texts), columns


def _batches(records: Records, chosen: list[str]) -> Iterator[tuple[list[str], list[Record]]]:
    """The texts and their records, about a megabyte of text at a time."""
    texts, cells, size = list[str](), list[Record](), 0
    for line, record in records.rows:
        if records.grid and not all(column in record for column in chosen):
            if not records.columns:
                raise InputError(
                    f"{records.name}: {record.get('file')} has a row with no column {chosen[-1]!r}."
                )
            problem = f"the row ends before the column {chosen[-1]!r}. Check its delimiters and line breaks."
            raise malformed(records.name, line, problem)
        texts.append("\n\n".join(filter(None, (_text(records, line, record.get(name)) for name in chosen))))
        cells.append(record)
        size += len(texts[-1]) + 100
        if size >= BATCH_CHARACTERS:
            yield texts, cells
            texts, cells, size = [], [], 0
    yield texts, cells


def _with_columns(corpus: Corpus, columns: Columns, records: Records, options: ReadOptions) -> Corpus:
    typed = find_columns(records, "as_typed", options.as_typed, list(columns)) if options.as_typed else []
    for name in [name for name in columns if name.isdecimal() and int(name) <= len(records.columns)]:
        if not any(map(is_filled, columns[name])):  # a margin, with neither a name nor values
            del columns[name]
    ids = records.id if options.id is None else options.id
    if ids is None and (ids := guesses.id_column(columns)):
        records.notes.append(f"Ids are from the column {ids!r} (id=)")
    labels = {"id": ids, "authors": records.authors if options.authors is None else options.authors}
    used = {
        option: find_column(records, option, value, list(columns))
        for option, value in labels.items()
        if _names_column(value, columns)
    }
    labels |= {
        option: columns[name] if name in typed else _label_cells(columns[name], records.grid)
        for option, name in used.items()
    }
    plain = {
        name: plain_values(name, column) for name, column in columns.items() if name not in used.values()
    }
    if SOURCE in plain:
        plain[SOURCE] = _label_cells(plain[SOURCE], records.grid)
    free = {name: column for name, column in plain.items() if name not in (*typed, SOURCE, "file", "folder")}
    clean, notes = cleaned(free, options.date_order, options.decimal, from_file=True)
    corpus = replace(corpus, metadata=plain | clean, notes=(*records.notes, *notes))
    return labelled(corpus, replace(options, **labels), merge=used.get("authors") not in typed)


def labelled(corpus: Corpus, options: ReadOptions, merge: bool = True) -> Corpus:
    """The corpus with the ids and authors that the options hold as lists, or name as files."""
    ids, authors = (_entries(name, getattr(options, name), len(corpus)) for name in ("id", "authors"))
    notes = []
    if authors is not None:
        authors = split_authors(authors, options.author_separator)
        if several := next((names for names in authors if len(names) > 1), None):
            notes.append(f"Authors are split as in {several[:3]} (author_separator=)")
        if merge:
            authors = spelt_alike(authors, notes)
    return replace(corpus, notes=(*corpus.notes, *notes)).labelled(authors, ids)


def _names_column(value: Any, columns: Any) -> bool:
    return isinstance(value, str | int) and (value in columns or not (is_none(value) or is_file(value)))


def _entries(name: str, value: Any, documents: int) -> list[Any] | None:
    if value is None or is_none(value):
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


def _text(records: Records, line: int, cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    if hasattr(cell, "tolist"):
        cell = cell.tolist()
    if isinstance(cell, list | tuple) and all(isinstance(part, str) for part in cell):
        return " ".join(cell)
    if isinstance(cell, dict | list | tuple | bytes):
        raise malformed(
            records.name, line, f"the text must be a string, not {cell!r:.40}. Check text= (--text)."
        )
    return "" if is_missing(cell) else str(cell)


def _label_cells(column: list[Any], numbers: bool) -> list[Any]:
    """Empty cells as None and, if asked, a column of spelt-out whole numbers as numbers."""
    cells = [(cell.strip() or None) if isinstance(cell, str) else cell for cell in column]
    if numbers and all(cell is None or _WHOLE.fullmatch(str(cell)) for cell in cells):
        return [None if cell is None else int(cell) for cell in cells]
    return cells
