"""Rows of cells, with a title above the column names or blank rows between, as Records."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice, zip_longest

from topicframe import InputError
from topicframe.errors import whole_number
from topicframe.reading import (
    BUNDLE,
    SAMPLE_ROWS,
    Block,
    ReadOptions,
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

    def is_document(line: int, cells: Sequence[object]) -> bool:
        # In a table of one column, a row with an empty cell is an empty document.
        has_cells = cells and (width == 1 or is_filled(cells[0]) or filled(cells))
        return bool(has_cells) and line > first_line and cells not in repeats  # as where files were joined

    def block(kept: list[Row]) -> Block:
        lines, cells = zip(*kept, strict=True) if kept else ((), ())
        upright = list(map(list, zip_longest(*cells)))
        if any(map(filled, upright[room:])):
            line, long = next(row for row in kept if filled(row[1][room:]))
            raise InputError(
                f"{name}, line {line}: {len(long)} cells under {width} column names. Put quotes around "
                "cells that hold the delimiter, or give delimiter=, quote=, header= or format='lines'."
            )
        unnamed = {
            str(at + 1): [cell if is_filled(cell) else None for cell in upright[at]]
            for at in range(width, len(upright))
            if filled(upright[at])
        }
        return Block(lines, dict(zip(columns, upright, strict=False)) | unnamed, padded=True)

    def blocks() -> Iterator[Block]:
        every, last = chain(iter(start), rows), list[Row]()
        while bundle := list(islice(every, BUNDLE)):
            kept = last + [row for row in bundle if is_document(*row)]
            yield block(kept[:-1])
            last = kept[-1:]  # held back, since it may be the table's totals
        if last and width > 1 and options.header is None and headings.is_total(last[0][1]):
            notes.append(f"Skipped the last row, line {last[0][0]}, which holds totals (header=)")
        else:
            yield block(last)

    records = Records(blocks(), columns, grid=True, name=name)
    if {"PT", "AU", "TI", "AB", "UT"} <= set(columns):  # Web of Science's export as a table
        records.text, records.id, records.authors = ["TI", "AB"], "UT", "AF" if "AF" in columns else "AU"
    return records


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
