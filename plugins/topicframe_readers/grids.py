"""Rows of cells, with a title above the column names or blank rows between, as Records."""

from collections.abc import Iterator
from itertools import chain, islice

from topicframe import InputError
from topicframe.errors import whole_number
from topicframe.reading import (
    SAMPLE_ROWS,
    Numbered,
    ReadOptions,
    Record,
    Records,
    Row,
    column_names,
    filled,
    is_filled,
    is_none,
)
from topicframe_readers import headings


def from_grid(name: str, rows: Iterator[Row], options: ReadOptions, notes: list[str]) -> Records:
    start = list(islice((row for row in rows if row[1]), SAMPLE_ROWS))
    sample = [row for row in start if filled(row[1])]
    if not sample:
        raise InputError(f"{name} is empty. Give a table with a column of text.")
    by_number = any(str(value).isdecimal() for value in (options.text, options.id, options.authors))
    mallet = headings.mallet_start(sample) if options.header is None and not by_number else None
    header = None if mallet else _header(name, sample, options)
    extra: list[Row] = []
    if header is None:
        width = room = max(len(cells) for _, cells in sample)
        columns, first_line = column_names([None] * width), 0
        if mallet:
            width, columns, first_line = 3, ["id", "label", "text"], mallet - 1
        notes.append(f"No row of column names: the columns are named {', '.join(columns[:3])} (header=)")
    else:  # a last column may have values but no name
        below = [row for row in sample if row[0] > header[0]]
        if options.header is None:
            extra = below[: headings.extra_headers(header[1], [cells for _, cells in below])]
        room, first_line = len(header[1]), [header, *extra][-1][0]
        width = max(places[-1] + 1 for _, cells in (header, *below) if (places := filled(cells[:room])))
        columns = column_names(header[1][:width])
        if header is not sample[0]:
            notes.append(f"Column names are on line {header[0]}, and the lines above were skipped (header=)")
        if extra:
            notes.append(f"Skipped {len(extra)} more rows of headings, down to line {first_line} (header=)")
    repeats = [cells for _, cells in (header, *extra)] if header and width > 1 else []

    is_total_label = headings.TOTAL.fullmatch

    def records() -> Numbered:
        total: list[tuple[int, Record]] = []  # held back, in case it is the last row
        for line, cells in chain(start, rows):
            # Most rows are whole and open with something other than a total, and need no more thought.
            usual = len(cells) == width and line > first_line and not total and cells not in repeats
            if usual and type(first := cells[0]) is str and first.strip() and not is_total_label(first):
                yield line, dict(zip(columns, cells, strict=False))
                continue
            # In a table of one column, a row with an empty cell is an empty document.
            if line <= first_line or not ((width == 1 and cells) or any(map(is_filled, cells))):
                continue
            if cells in repeats:  # files that were joined
                continue
            yield from total
            total.clear()
            if len(cells) > width and filled(cells[room:]):
                raise InputError(
                    f"{name}, line {line}: {len(cells)} cells under {width} column names. Put quotes around "
                    "cells that hold the delimiter, or give delimiter=, quote=, header= or format='lines'."
                )
            record = dict(zip(columns, cells, strict=False))
            if len(cells) > width:
                record |= {str(at + 1): cells[at] for at in filled(cells) if at >= width}
            if width > 1 and options.header is None and headings.is_total(cells):
                total.append((line, record))
            else:
                yield line, record
        notes.extend(f"Skipped the last row, line {line}, which holds totals (header=)" for line, _ in total)

    if {"PT", "AU", "TI", "AB", "UT"} <= set(columns):  # Web of Science's export as a table
        return Records(
            records(), columns, ["TI", "AB"], "UT", "AF" if "AF" in columns else "AU", grid=True, name=name
        )
    return Records(records(), columns, grid=True, name=name)


def _header(name: str, sample: list[Row], options: ReadOptions) -> Row | None:
    given = options.header
    if given is None or given is True:
        return headings.header_row(name, sample, options.text, exists=given is True)
    if is_none(given) or str(given).lower() in ("no", "false"):
        return None
    wanted = whole_number("header", int(given) if str(given).isdecimal() else given)
    if row := next((row for row in sample if row[0] == wanted), None):
        return row
    raise InputError(f"{name} has no column names on line {wanted}. Change header=.")
