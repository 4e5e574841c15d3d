"""Tables as files, which are safe to open in a spreadsheet."""

import codecs
import re
from pathlib import Path

import pandas as pd

from topicframe.base.files import PathLike, replacing
from topicframe.errors import InputError
from topicframe.views import typeset

# Where a spreadsheet would see a formula start. In much of Europe it also splits cells at semicolons.
FORMULA = re.compile(r"(?:^|(?<=;))(?![-+]?\d+\.?\d*\Z)(?=[\s\"\x00]*[-=+@＝＋－＠])|^(?=[\t\r])")
MAX_ROWS, MAX_COLUMNS, MAX_LETTERS = 1_048_575, 16_384, 32_767  # Excel's own limits, below the headings
MAX_EXACT = 10**15  # Excel keeps 15 digits of a number, so a longer id is written as text


def write_table(frame: pd.DataFrame, path: PathLike) -> None:
    """Write CSV, or TSV if the name ends in .tsv, in UTF-8 with the mark that Excel needs to see that.

    Text that a spreadsheet would run as a formula gets an apostrophe in front. The index is left out.
    A name that ends in .tex or .docx gives a rounded table for a paper, in LaTeX or Word, and one that ends
    in .xlsx an Excel workbook.
    """
    if Path(path).suffix.lower() == ".xlsx":
        with replacing(path) as scratch:
            return _write_workbook(frame, Path(scratch))
    if (suffix := Path(path).suffix.lower()) in typeset.SUFFIXES:
        with replacing(path) as scratch:
            return typeset.typeset(frame, Path(scratch), suffix)
    import pyarrow
    from pyarrow import csv  # it formats numbers many times as fast as pandas does

    layout = csv.WriteOptions(delimiter=table_separator(path))
    columns = [
        pyarrow.array(column)
        if pd.api.types.is_numeric_dtype(column)
        else pyarrow.array(map(_inert, column.astype(object)), pyarrow.large_string())
        for _, column in frame.items()
    ]
    with replacing(path) as scratch, Path(scratch).open("wb") as file:
        file.write(codecs.BOM_UTF8)
        csv.write_csv(pyarrow.table(columns, [_inert(str(name)) for name in frame.columns]), file, layout)


def table_separator(path: PathLike) -> str:
    """The separator that a file of this name should have. Refuses a name that promises another format."""
    suffixes = [suffix.lower() for suffix in Path(path).suffixes]
    if suffixes and suffixes[-1] in (".xls", ".ods", ".parquet", ".json", ".jsonl", ".nc", ".html"):
        raise InputError(
            f"{path} would not open, since it would be CSV. End it in .csv, .tsv, .xlsx, .tex or .docx."
        )
    return "\t" if ".tsv" in suffixes[-2:] else ","


def _plain(value: object) -> object:
    """A list as text, and None for whatever is missing."""
    if isinstance(value, list | tuple):
        return "; ".join(map(str, value))
    return None if pd.isna(value) is True else value


def _inert(value: object) -> str | None:
    if (value := _plain(value)) is None:
        return None
    return FORMULA.sub("'", str(value)).encode("utf-8", "replace").decode()


def _write_workbook(frame: pd.DataFrame, path: Path) -> None:
    """Text stays text: no cell becomes a formula, a link or a number."""
    import xlsxwriter

    if len(frame) > MAX_ROWS or frame.shape[1] > MAX_COLUMNS:
        raise InputError(
            f"The table has {len(frame):,} rows and {frame.shape[1]:,} columns, more than a sheet holds."
            " End the name in .csv."
        )
    options = {
        "strings_to_formulas": False, "strings_to_urls": False, "nan_inf_to_errors": True,
        "constant_memory": True, "default_date_format": "yyyy-mm-dd hh:mm", "remove_timezone": True,
    }  # fmt: skip
    with xlsxwriter.Workbook(path, options) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        rows = frame.astype(object).itertuples(index=False, name=None)
        for row, cells in enumerate([map(str, frame.columns), *rows]):
            for column, value in enumerate(map(_cell, cells)):
                # `write` would still take {=...} for a formula.
                (sheet.write_string if isinstance(value, str) else sheet.write)(row, column, value)


def _cell(value: object) -> object:
    if (value := _plain(value)) is None:
        return None
    if isinstance(value, float | pd.Timestamp) or (isinstance(value, int) and abs(value) < MAX_EXACT):
        return value
    if len(text := str(value).encode("utf-8", "replace").decode()) > MAX_LETTERS:
        raise InputError(f"A cell has {len(text):,} letters, more than Excel holds. End the name in .csv.")
    return text
