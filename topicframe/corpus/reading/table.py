"""Rows under named columns, whichever file they came from, and the column that holds the text."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

from topicframe.corpus.reading.options import ReadOptions
from topicframe.errors import InputError, whole_number

SAMPLE_ROWS = 500
MAX_COLUMNS = 20_000
_TITLE_ROWS = 30  # at most this many rows stand above the column names
TEXT_NAMES = {
    "text", "texts", "full_text", "fulltext", "content", "body", "abstract", "document", "answer", "response",
    "comment", "comments", "review", "message", "tweet", "speech", "transcript",
}  # fmt: skip
Row = tuple[int, Sequence[Any]]  # a line number and the cells


@dataclass
class Table:
    """`records` runs once, and gives each document's line and its cells by column name."""

    name: str
    records: Iterator[tuple[int, dict[str, Any]]]
    columns: list[str] = field(default_factory=list)  # where they are known before the records
    text: str | None = None  # where the format settles these
    id: str | None = None
    grid: bool = False  # cells by position, whose numbers may be spelt out
    notes: list[str] = field(default_factory=list)


def _key(name: Any) -> str:
    return re.sub(r"[\s_-]+", "_", str(name).strip().casefold())


def _is_filled(cell: Any) -> bool:
    return cell is not None and not (isinstance(cell, str) and not cell.strip())


def _filled(cells: Sequence[Any]) -> list[int]:
    return [at for at, cell in enumerate(cells) if _is_filled(cell)]


def column_names(cells: Iterable[Any]) -> list[str]:
    """Distinct names. A column without one is named by its number from 1."""
    names: dict[str, None] = {}
    for number, cell in enumerate(cells, 1):
        name = ("" if cell is None else str(cell).strip()) or str(number)
        while name in names:
            name += f" ({number})"
        names[name] = None
    whole_number("The number of columns", len(names), 0, MAX_COLUMNS)
    return list(names)


def from_grid(name: str, rows: Iterator[Row], options: ReadOptions) -> Table:
    """A table from rows of cells, which may have a title above the column names and blank rows between."""
    start = list(islice((row for row in rows if row[1]), SAMPLE_ROWS))
    sample = [row for row in start if _filled(row[1])]
    if not sample:
        raise InputError(f"{name} is empty. Give a table with a column of text.")
    header = _header(name, sample, options)
    width = max(len(cells) for _, cells in sample) if header is None else _filled(header[1])[-1] + 1
    if header is not None:  # a last column may have values but no name
        named_or_used = (_filled(cells[: len(header[1])]) for line, cells in sample if line >= header[0])
        width = max(filled[-1] + 1 for filled in named_or_used if filled)
    columns = column_names([None] * width if header is None else header[1][:width])
    notes = []
    if header is None:
        notes.append("No row of column names: the columns are named 1, 2, 3 and so on")
    elif header is not sample[0]:
        notes.append(f"Column names are on line {header[0]}, and the lines above were skipped (header=)")
    first_line, room = (0, width) if header is None else (header[0], len(header[1]))

    def records() -> Iterator[tuple[int, dict[str, Any]]]:
        for line, cells in chain(start, rows):
            # In a table of one column, a row with an empty cell is an empty document.
            if line <= first_line or not ((width == 1 and cells) or any(map(_is_filled, cells))):
                continue
            if header is not None and width > 1 and cells == header[1]:  # files that were joined
                continue
            if len(cells) > width and _filled(cells[room:]):
                raise InputError(
                    f"{name}, line {line}: {len(cells)} cells under {width} column names. Put quotes around "
                    "cells that hold the delimiter, or give delimiter=, quote=, header= or format='lines'."
                )
            record = dict(zip(columns, cells, strict=False))
            if len(cells) > width:
                record |= {str(at + 1): cells[at] for at in _filled(cells) if at >= width}
            yield line, record

    return Table(name, records(), columns, grid=True, notes=notes)


def _header(name: str, sample: list[Row], options: ReadOptions) -> Row | None:
    given = options.header
    if given is not None and str(given).lower() in ("none", "no", "false"):
        return None
    if given is not None and given is not True:
        wanted = whole_number("header", int(given) if str(given).isdecimal() else given)
        if row := next((row for row in sample if row[0] == wanted), None):
            return row
        raise InputError(f"{name} has no column names on line {wanted}. Change header= (--header).")
    width = Counter(_filled(cells)[-1] + 1 for _, cells in reversed(sample)).most_common(1)[0][0]
    margin = min(_filled(cells)[0] for _, cells in sample)
    asked = {_key(part) for part in _asked_for(options.text) if not str(part).isdecimal()}

    def names(row: Row, wanted: set[str]) -> bool:
        return any(_key(row[1][at]) in wanted for at in _filled(row[1]))

    def wide(row: Row) -> bool:
        filled = _filled(row[1])
        return filled[-1] + 1 >= width and len(filled) >= max(min(2, width - margin), (width - margin) / 2)

    top = sample[:_TITLE_ROWS]
    if row := next((row for row in top if names(row, asked) and wide(row)), None):
        return row
    row = next((row for row in top if wide(row) or names(row, asked | {"text"})), sample[0])
    if width - margin == 1 and not names(row, TEXT_NAMES):  # a title is as wide as such a table
        row = next((other for other in top[:4] if names(other, {"text"})), row)
    if given is True or asked or names(row, TEXT_NAMES):
        return row
    return row if _holds_names(name, row, [cells for line, cells in sample if line > row[0]]) else None


def _holds_names(name: str, row: Row, below: list[Sequence[Any]]) -> bool:
    """Whether the first row is column names rather than a document. An error if it may be either."""
    cells = {at: str(row[1][at]).strip() for at in _filled(row[1])}
    prose = [cell for cell in cells.values() if _size(cell) >= 4 and "?" not in cell and cell[-1] != ":"]
    short = [(at, cell) for at, cell in cells.items() if cell not in prose]
    recurs = any(at < len(other) and str(other[at]).strip() == cell for at, cell in short for other in below)
    if prose and (recurs or any(cell.isdecimal() for _, cell in short)):
        return False
    if recurs or any(len(cells) <= 2 or _size(cell) > 25 for cell in prose):
        raise InputError(
            f"{name}, line {row[0]}: this may be the column names or the first document. "
            f"Give header={row[0]} or header='none' (--header)."
        )
    return True


def _size(text: str) -> float:
    """About how many words a text has, with or without spaces."""
    words = len(text.split())
    return words if text.isascii() else max(words, sum(letter >= "\u0e00" for letter in text[:400]) / 3)


def _asked_for(text: Any) -> list[Any]:
    if text is None or isinstance(text, list | tuple):
        return list(text or ())
    return [text, *str(text).split(",")]


def matches(wanted: Any, columns: Sequence[str]) -> list[str]:
    if str(wanted) in columns:
        return [str(wanted)]
    return [column for column in columns if _key(column) == _key(wanted)]


def _listed(columns: Sequence[str]) -> str:
    return ", ".join(f"{column!r:.60}" for column in columns[:40]) + (", ..." if len(columns) > 40 else "")


def find_column(table: Table, option: str, wanted: Any, columns: Sequence[str]) -> str:
    """The column that an option names, in any case."""
    found = matches(wanted, columns)
    if len(found) != 1:
        raise InputError(
            f"{table.name} has {'more than one' if found else 'no'} column {wanted!r:.60}. "
            f"Give {option}= (--{option}) one of: {_listed(columns)}."
        )
    return found[0]


def text_columns(
    table: Table, wanted: Any, columns: Sequence[str], sample: Sequence[dict[str, Any]]
) -> list[str]:
    """The columns asked for, or else the one that evidently holds the text."""
    if wanted is not None and wanted not in ([], ()):
        if not isinstance(wanted, list | tuple):
            wanted = [wanted] if matches(wanted, columns) else str(wanted).split(",")
        return [find_column(table, "text", name, columns) for name in wanted]
    if len(plain := matches("text", columns)) == 1 and not any(
        c.startswith(f"{plain[0]} (") for c in columns
    ):
        return plain
    sizes = {}
    for column in columns:
        cells = [cell for record in sample if isinstance(cell := record.get(column), str) and cell.strip()]
        if any(letter.isalpha() for cell in cells for letter in cell):
            sizes[column] = sum(map(_size, cells)) / len(cells)
    prose = [column for column, size in sizes.items() if size >= 3]
    named = [column for column in sizes if _key(column.split(" (")[0]) in TEXT_NAMES]
    if len(named) == 1 and all(sizes[named[0]] >= 1.5 * sizes[other] for other in prose if other != named[0]):
        return named
    if len(prose or sizes) == 1 and set(named) <= set(prose or sizes):
        return prose or list(sizes)
    raise InputError(
        f"It is not evident which column of {table.name} holds the text. "
        f"Give text= (--text) one or more of: {_listed(columns)}."
    )
