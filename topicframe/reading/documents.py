"""Records as documents: their texts, or their counts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path
from typing import Any

from topicframe.base.limits import MAX_DOCUMENTS
from topicframe.base.options import as_list
from topicframe.base.text_files import malformed
from topicframe.compute.ragged import is_missing
from topicframe.corpus import Corpus
from topicframe.corpus.recipe import Recipe
from topicframe.corpus.text.building import blank
from topicframe.corpus.text.stored import StoredTexts
from topicframe.errors import InputError, whole_number
from topicframe.reading import guesses
from topicframe.reading.count_tables import counted, holds_counts
from topicframe.reading.labels import names_column, with_columns
from topicframe.reading.options import ReadOptions
from topicframe.reading.records import (
    MAX_COLUMNS,
    SAMPLE_ROWS,
    Columns,
    Record,
    Records,
    find_column,
    find_columns,
    listed,
    matches,
)

_BATCH_ROWS, _BATCH_CHARACTERS = 512, 1 << 20  # held at once, which changes no result


def collect(
    records: Records, options: ReadOptions, folder: Path | None = None, earlier: Recipe | None = None
) -> Corpus:
    """Every document with its labels, and with its text and no tokens yet, or else its counts as tokens.

    `earlier` is the recipe of a fit for which these are new documents.
    """
    start = list(islice(records.rows, 1))
    if not start:
        raise InputError(f"{records.name} has no documents. Check the file, and header= for a table.")
    start += islice(records.rows, 0 if records.text else SAMPLE_ROWS - 1)
    sample = [record for _, record in start]
    names = records.columns or list(dict.fromkeys(chain.from_iterable(sample)))
    records.rows = chain(iter(start), records.rows)
    if earlier is not None and options.text is None:
        options = replace(options, text=_earlier_text(records, earlier, names))
    may_count = options.text is None and records.text is None and records.columns
    if options.format == "counts" or (may_count and holds_counts(records.name, names, sample)):
        named = [*as_list(options.as_typed), *as_list(options.dates), options.id, options.authors]
        named += earlier.options.get("as_typed", []) if earlier else []
        kept = [column for name in named if isinstance(name, str | int) for column in matches(name, names)]
        corpus, columns = counted(records, names, sample, kept)
    else:
        chosen, taken = _text_columns(records, options, names, sample)
        del start, sample  # long documents make them large
        keep = [name for name in chosen if name in taken]
        corpus, columns = _texts(records, chosen, keep, folder)
        options = replace(options, text=chosen)
    return with_columns(corpus, columns, records, options, earlier)


def _earlier_text(records: Records, earlier: Recipe, names: list[str]) -> list[str] | None:
    """The fit's columns of text. A file with none of them is of another kind, and is judged afresh."""
    wanted = earlier.options.get("text", [])
    absent = [name for name in wanted if not matches(name, names)]
    if absent and len(absent) < len(wanted):
        raise InputError(
            f"The fit's text came from {listed(wanted)}, but {records.name} has no column {absent[0]!r}. "
            "Add it, or give text= to read the file otherwise."
        )
    return None if absent else wanted or None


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
        if names_column(value, names) and ((complete and options.metadata is None) or matches(value, names))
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
    records: Records, chosen: list[str], keep: list[str], folder: Path | None
) -> tuple[Corpus, Columns]:
    """`keep` are those columns of text that are also ids or authors."""
    texts, columns = StoredTexts(folder), Columns()
    for rows in _batches(records, chosen[-1]):
        cells = list(map(itemgetter(1), rows))
        parts = [_column_of_text(records, rows, name) for name in chosen]
        if set().union(*cells).difference(columns, chosen) or keep:
            for name in dict.fromkeys(chain.from_iterable(cells)):
                if name not in columns and (name in keep or name not in chosen):
                    whole_number(f"The number of columns in {records.name}", len(columns) + 1, 0, MAX_COLUMNS)
                    columns[name] = [None] * len(texts)
        for name, column in columns.items():
            column += [record.get(name) for record in cells]
        joined = ("\n\n".join(filter(None, row)) for row in zip(*parts, strict=True))
        texts.extend(parts[0] if len(parts) == 1 else list(joined))
        whole_number(f"The number of documents in {records.name}", len(texts), 0, MAX_DOCUMENTS)
    return blank(texts), columns


def _batches(records: Records, column: str) -> Iterator[list[tuple[int, Record]]]:
    """The rows, about a megabyte of text at a time."""
    rows, size = [], 0
    for row in records.rows:
        rows.append(row)
        size += len(cell) if type(cell := row[1].get(column)) is str else 0
        if size >= _BATCH_CHARACTERS or len(rows) == _BATCH_ROWS:
            yield rows
            rows, size = [], 0
    yield rows


def _column_of_text(records: Records, rows: list[tuple[int, Record]], name: str) -> list[str]:
    cells: list[Any] = [record.get(name) for _, record in rows]
    if set(map(type, cells)) == {str}:
        return cells
    for line, record in rows if records.grid else ():
        if name not in record and not records.columns:
            raise InputError(f"{records.name}: {record.get('file')} has a row with no column {name!r}.")
        if name not in record:
            problem = f"the row ends before the column {name!r}. Check its delimiters and line breaks."
            raise malformed(records.name, line, problem)
    return [_text(records, line, cell) for (line, _), cell in zip(rows, cells, strict=True)]


def _text(records: Records, line: int, cell: object) -> str:
    if isinstance(cell, str):
        return cell
    if hasattr(cell, "tolist"):
        cell = cell.tolist()
    if isinstance(cell, list | tuple) and all(isinstance(part, str) for part in cell):
        return " ".join(cell)
    if isinstance(cell, dict | list | tuple | bytes):
        raise malformed(records.name, line, f"the text must be a string, not {cell!r:.40}. Check text=.")
    return "" if is_missing(cell) else str(cell)
