"""Tables as files, which are safe to open in a spreadsheet."""

import codecs
import re
from pathlib import Path
from typing import Any

import pandas as pd

from topicframe.base.files import PathLike, replacing
from topicframe.errors import InputError
from topicframe.views import typeset
from topicframe.views.workbook import write_workbook

# Where a spreadsheet would see a formula start. In much of Europe it also splits cells at semicolons.
FORMULA = re.compile(r"(?:^|(?<=;))(?![-+]?\d+\.?\d*\Z)(?=[\s\"\x00]*[-=+@＝＋－＠])|^(?=[\t\r])")


def write_table(frame: pd.DataFrame, path: PathLike) -> None:
    """Write CSV, or TSV if the name ends in .tsv, in UTF-8 with the mark that Excel needs to see that.

    Text that a spreadsheet would run as a formula gets an apostrophe in front. The index is left out.
    A name that ends in .tex or .docx gives a rounded table for a paper, in LaTeX or Word, and one that ends
    in .xlsx an Excel workbook.
    """
    if Path(path).suffix.lower() == ".xlsx":
        with replacing(path) as scratch:
            return write_workbook(frame, Path(scratch))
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


def _inert(value: object) -> Any:
    if isinstance(value, list | tuple):
        value = "; ".join(map(str, value))
    if pd.isna(value) is True:
        return None
    return FORMULA.sub("'", str(value)).encode("utf-8", "replace").decode()
