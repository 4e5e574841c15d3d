"""Spreadsheets and Parquet."""

import warnings
from collections.abc import Iterator
from datetime import datetime, time
from itertools import chain, repeat
from typing import Any

from topicframe import InputError
from topicframe.errors import printable
from topicframe.reading import SAMPLE_ROWS, Record, Records, Source, filled
from topicframe_readers.grids import from_grid


def read_workbook(source: Source) -> Records:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    path, options = source.path, source.options

    def plain(cell: object) -> Any:
        if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
            return int(cell)  # a workbook holds every number as a float
        return cell.date() if isinstance(cell, datetime) and cell.time() == time() else cell

    with source.on_disk() as place, place.open("rb") as stream:
        book = CalamineWorkbook.from_filelike(stream)
        names, wanted = book.sheet_names, options.sheet
        if wanted is None:
            shown = [
                sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible
            ]
            sheets = ((name, book.get_sheet_by_name(name, load_merged_cells=False)) for name in shown)
            cells = {name: sheet.height * sheet.width for name, sheet in sheets}
            found = sorted(filter(cells.get, shown), key=lambda name: -cells[name]) or shown[:1]
        else:
            found = [name for name in names if name.casefold() == str(wanted).casefold()]
            found = found or [name for number, name in enumerate(names, 1) if str(number) == str(wanted)]
        if not found:
            raise InputError(f"{path} has no sheet {wanted!r}. Give sheet= one of: {names}.")
        sheet = book.get_sheet_by_name(found[0], load_merged_cells=".ods" not in path.name.lower())
        grid = sheet.to_python(skip_empty_area=False)
        _fill_merged(grid, sheet.merged_cell_ranges or [])
    rows = ((number, [plain(cell) for cell in cells]) for number, cells in enumerate(grid, 1))
    records = from_grid(f"{path} (sheet {found[0]!r})", rows, options, source.notes)
    if len(found) > 1:
        warnings.warn(
            printable(f"Read only the largest sheet: {records.name}. Give sheet= one of: {found}."),
            stacklevel=4,
        )
    return records


def _fill_merged(grid: list[list[Any]], ranges: Any) -> None:
    """A label that spans rows belongs to each of them. A text that does is still one document."""
    lengths = [sum(len(str(cell)) for cell in column) for column in zip(*grid[:SAMPLE_ROWS], strict=True)]
    for (top, left), (bottom, _) in ranges:
        if left < len(lengths) and lengths[left] < max(lengths):
            for cells in filter(filled, grid[top + 1 : bottom + 1]):
                cells[left] = grid[top][left]


def _periods(counts: list[int | None], dtype: str) -> list[str | None]:
    """pandas stores a month such as 2021-01 as 612, its count from 1970."""
    import pandas as pd

    unit = dtype.removeprefix("period[").removesuffix("]")
    return [None if count is None else str(pd.Period(ordinal=count, freq=unit)) for count in counts]


def read_parquet(source: Source) -> Records:
    from pyarrow.parquet import ParquetFile

    def batches() -> Iterator[Iterator[Record]]:
        with source.on_disk() as place, place.open("rb") as stream:
            table = ParquetFile(stream)
            described = (table.schema_arrow.pandas_metadata or {}).get("columns", ())
            periods = [column for column in described if str(column.get("numpy_type")).startswith("period[")]
            for batch in table.iter_batches(1024, use_threads=False):
                columns = batch.to_pydict()
                for column in periods:
                    name = column["field_name"]
                    columns[name] = _periods(columns[name], column["numpy_type"])
                yield map(dict, map(zip, repeat(list(columns)), zip(*columns.values(), strict=True)))

    return Records(enumerate(chain.from_iterable(batches()), 1))
