"""A small table that is no corpus, such as a list of names or keywords."""

import re
from itertools import islice
from typing import Any

from topicframe.base.files import PathLike
from topicframe.corpus.reading.options import ReadOptions, as_path, format_of, is_file
from topicframe.corpus.reading.sources import open_records
from topicframe.errors import InputError

MAX_ROWS = 200_000
# The apostrophe that `write_table` puts before text that a spreadsheet would run.
_GUARD = re.compile(r"(?:^|(?<=;))'(?=[\s\"]*[-=+@＝＋－＠])")


def read_rows(path: PathLike) -> list[tuple[int, list[str]]]:
    """Each filled row's line and its cells as trimmed text, the row of column names among them."""
    if not is_file(path):
        raise InputError(f"There is no file {path!s:.200}.")
    options = ReadOptions(header="none")
    if (format := format_of(as_path(path), options)) not in ("csv", "tsv", "excel"):
        raise InputError(f"{path} must be a CSV, TSV or Excel file.")
    records = open_records(as_path(path), format, options)
    rows = [
        (line, [_text(record.get(column)) for column in records.columns])
        for line, record in islice(records.rows, MAX_ROWS + 1)
    ]
    if len(rows) > MAX_ROWS:
        raise InputError(f"{path} has more than {MAX_ROWS:,} rows. Is it the right file?")
    return [(line, cells) for line, cells in rows if any(cells)]


def _text(cell: Any) -> str:
    cell = int(cell) if isinstance(cell, float) and cell.is_integer() else cell
    return "" if cell is None else _GUARD.sub("", str(cell)).strip()
