"""A small table that is no corpus, such as a list of names or keywords."""

from topicframe.base.files import PathLike
from topicframe.corpus.patterns import pattern
from topicframe.errors import InputError
from topicframe.reading.formats import open_source
from topicframe.reading.options import ReadOptions, as_path, is_file
from topicframe.reading.records import Records, as_integer
from topicframe.reading.source import Source

MAX_ROWS = 200_000  # far more than any list of names: a longer file is a corpus, given by mistake
# The apostrophe that `write_table` puts before text that a spreadsheet would run.
_GUARD = pattern(r"(?:^|(?<=;))'(?=[\s\"]*[-=+@＝＋－＠])")


def read_rows(path: PathLike) -> list[tuple[int, list[str]]]:
    """Each filled row's line and its cells as trimmed text, the row of column names among them."""
    if not is_file(path):
        raise InputError(f"There is no file {path!s:.200}.")
    records = open_source(Source(as_path(path), ReadOptions(header="none")))
    if not (isinstance(records, Records) and records.grid):
        raise InputError(f"{path} must be a CSV, TSV or Excel file.")
    rows: list[tuple[int, list[str]]] = []
    for block in records.blocks():
        cells = zip(*(map(_text, block.column(name)) for name in records.columns), strict=True)
        rows += zip(block.lines, map(list, cells), strict=True)
        if len(rows) > MAX_ROWS:
            raise InputError(f"{path} has more than {MAX_ROWS:,} rows. Is it the right file?")
    return [(line, cells) for line, cells in rows if any(cells)]


def _text(cell: object) -> str:
    return "" if cell is None else _GUARD.sub("", str(as_integer(cell))).strip()
