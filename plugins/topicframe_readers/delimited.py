"""CSV and TSV."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache, partial
from itertools import chain
from typing import TYPE_CHECKING

from topicframe import InputError
from topicframe.reading import MAX_LINE, TEXT_NAMES, ReadOptions, Records, Row, Source
from topicframe_readers.grids import from_grid

if TYPE_CHECKING:
    from _csv import Reader

_SAMPLE_CHARACTERS, _SAMPLE_LINES = 1 << 18, 20  # both, so that even a table of books shows several rows
Dialect = tuple[str, str | None]  # the delimiter and the quote


def read_csv(source: Source) -> Records:
    return _delimited(source, ",")


def read_tsv(source: Source) -> Records:
    return _delimited(source, "\t")


def _delimited(source: Source, usual: str) -> Records:
    options = source.options
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    lines, sample, size = source.lines(), [], 0
    for line in lines:
        sample.append(line)
        size += len(line)
        if size > _SAMPLE_CHARACTERS and len(sample) > _SAMPLE_LINES:
            break
    dialect = _likeliest(_dialects(options, usual, "".join(sample)), sample)
    rows = _rows(source, chain(sample, lines), dialect, dialect == ("\t", '"') and options.quote is None)
    records = from_grid(str(source.path), rows, options, source.notes)
    records.decimal_commas = dialect[0] == ";"
    return records


def _dialects(options: ReadOptions, usual: str, sample: str) -> list[Dialect]:
    """The candidates, likeliest first."""
    delimiters = list(dict.fromkeys(usual + ",;\t|"))
    if options.delimiter is not None:
        delimiters = [_character("delimiter", options.delimiter)]
    if options.quote is not None:
        quote = None if str(options.quote).lower() in ("none", "") else _character("quote", options.quote)
        return [(delimiter, quote) for delimiter in delimiters if delimiter != quote] or [(usual, None)]
    openings = Counter(re.findall(r"""(?:^|[,;\t|])(["'])""", sample, re.MULTILINE))
    quotes = ['"', None, "'"] if openings["'"] > openings['"'] else ['"', None]
    # Only TSV is commonly written without quoting.
    return [(d, q) for q in quotes for d in delimiters if d != q and (q or d == "\t")]


def _character(name: str, value: object) -> str:
    value = "\t" if value in ("tab", "\\t") else value
    if not isinstance(value, str) or len(value) != 1 or value in "\r\n":
        raise InputError(f"{name} must be one character, not {value!r:.40}.")
    return value


def _reader(lines: Iterable[str], dialect: Dialect) -> "Reader":
    delimiter, quote = dialect
    return csv.reader(
        lines,
        delimiter=delimiter,
        quotechar=quote,
        quoting=csv.QUOTE_MINIMAL if quote else csv.QUOTE_NONE,
        skipinitialspace=delimiter != " ",
        strict=True,
    )


def _likeliest(dialects: list[Dialect], sample: list[str]) -> Dialect:
    """The dialect that gives the most regular rows.

    csv.Sniffer counts characters instead, and the commas and apostrophes of prose mislead it.
    """
    # All delimiters that the sample lacks give the same rows, so one of them stands for the rest.
    text, widths_by = "".join(sample), cache(partial(_widths, sample))
    absent = [delimiter for delimiter, _ in dialects if delimiter not in text]
    widths = {(d, q): widths_by((absent[0] if d in absent else d, q)) for d, q in dialects}
    best = max(dialects, key=lambda dialect: _regularity(widths[dialect]))
    first = next((line.strip(' "\n').casefold() for line in sample if line.strip()), "")
    one_name = not any(delimiter in first for delimiter, _ in dialects)
    if one_name and (first in TEXT_NAMES or not _regularity(widths[best])[0]):
        # One column shows no delimiter, so take one that cuts no cell.
        return next((d for d in dialects if d[1] == best[1] and set(widths[d]) == {1}), best)
    return best


def _widths(sample: list[str], dialect: Dialect) -> list[int]:
    """The number of cells in each row that has any, and 0 for one that cannot be read."""
    widths, reader, ended = [], _reader(sample, dialect), 0
    try:
        for cells in reader:
            ended = reader.line_num
            if any(cells):
                widths.append(len(cells))
    except csv.Error:
        if dialect[1] == "'" and reader.line_num < len(sample):
            widths += [0] * (len(sample) - ended)
        elif reader.line_num < len(sample) or sum(map(len, sample)) <= _SAMPLE_CHARACTERS:
            widths.append(0)  # otherwise the sample just ends inside a cell
    return widths


def _regularity(widths: list[int]) -> tuple[float, int]:
    """The share of rows that have the commonest number of cells, if that is several; then that number."""
    width, rows = max(Counter(widths).items(), key=lambda item: item[::-1], default=(0, 0))
    if width < 2 or (rows == 1 and widths[0] != width):
        return 0, 0
    return rows / len(widths), width


def _are_separate_rows(lines: list[str], width: int) -> bool:
    """Whether lines of TSV that a stray quote would join into one row are each a row."""
    rows = [line.split("\t") for line in lines]
    if width < 2 or any(len(cells) != width for cells in rows):
        return False
    # A few lines of one cell might have the right number of tabs by chance, unless each opens with an id.
    shapes = {re.sub(r"\d+", "0", cells[0]) for cells in rows}
    return len(rows) > 4 or (len(shapes) == 1 and "0" in shapes.pop())


def _rows(source: Source, lines: Iterable[str], dialect: Dialect, stray_quotes: bool) -> Iterator[Row]:
    held: list[str] = []  # the lines of the latest row

    def remembered() -> Iterator[str]:
        for text in lines:
            held.append(text)
            yield text

    reader, line = _reader(remembered() if stray_quotes else lines, dialect), 1
    try:
        for cells in reader:
            if len(held) > 1 and _are_separate_rows(held, len(cells)):
                yield from enumerate((text.removesuffix("\n").split("\t") for text in held), line)
            else:
                yield line, cells
            line = reader.line_num + 1
            held.clear()
    except csv.Error as error:
        problem = f"a quoted cell is not closed properly ({error}). Mend it, or give quote=."
        raise source.malformed(line, problem) from None
