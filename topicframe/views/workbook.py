"""A table as an Excel workbook, in which text stays text: no cell becomes a formula, a link or a number."""

from pathlib import Path

import pandas as pd

from topicframe.errors import InputError

MAX_ROWS, MAX_COLUMNS, MAX_LETTERS = 1_048_575, 16_384, 32_767  # Excel's own limits, below the headings
MAX_EXACT = 10**15  # Excel keeps 15 digits of a number, so a longer id is written as text


def write_workbook(frame: pd.DataFrame, path: Path) -> None:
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
    if isinstance(value, list | tuple):
        value = "; ".join(map(str, value))
    if pd.isna(value) is True:
        return None
    if isinstance(value, float | pd.Timestamp) or (isinstance(value, int) and abs(value) < MAX_EXACT):
        return value
    if len(text := str(value).encode("utf-8", "replace").decode()) > MAX_LETTERS:
        raise InputError(f"A cell has {len(text):,} letters, more than Excel holds. End the name in .csv.")
    return text
