"""Spreadsheets and Parquet."""

import warnings
from collections.abc import Iterable, Iterator
from datetime import datetime, time
from typing import TYPE_CHECKING

import numpy as np

from topicframe import InputError
from topicframe.errors import printable
from topicframe.reading import BUNDLE, SAMPLE_ROWS, Block, Records, Source, as_integer, filled, spelt_moments
from topicframe_readers.grids import from_grid

if TYPE_CHECKING:
    import pyarrow as pa

Corner = tuple[int, int]  # a row and a column


def read_workbook(source: Source) -> Records:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    path, options = source.path, source.options

    def plain(cell: object) -> object:
        return cell.date() if isinstance(cell, datetime) and cell.time() == time() else as_integer(cell)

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
        grid: list[list[object]] = [[*cells] for cells in sheet.to_python(skip_empty_area=False)]
        _fill_merged(grid, sheet.merged_cell_ranges or [])
    rows = ((number, [plain(cell) for cell in cells]) for number, cells in enumerate(grid, 1))
    records = from_grid(f"{path} (sheet {found[0]!r})", rows, options, source.notes)
    if len(found) > 1:
        warnings.warn(
            printable(f"Read only the largest sheet: {records.name}. Give sheet= one of: {found}."),
            stacklevel=4,
        )
    return records


def _fill_merged(grid: list[list[object]], ranges: Iterable[tuple[Corner, Corner]]) -> None:
    """A label that spans rows belongs to each of them. A text that does is still one document."""
    lengths = [sum(len(str(cell)) for cell in column) for column in zip(*grid[:SAMPLE_ROWS], strict=True)]
    for (top, left), (bottom, _) in ranges:
        if left < len(lengths) and lengths[left] < max(lengths):
            for cells in filter(filled, grid[top + 1 : bottom + 1]):
                cells[left] = grid[top][left]


def read_parquet(source: Source) -> Records:
    from pyarrow.parquet import ParquetFile

    def blocks() -> Iterator[Block]:
        with source.on_disk() as place, place.open("rb") as stream:
            table, done = ParquetFile(stream), 0
            described = (table.schema_arrow.pandas_metadata or {}).get("columns", ())
            types = {column["field_name"]: str(column.get("numpy_type")) for column in described}
            for batch in table.iter_batches(2 * BUNDLE, use_threads=False):
                columns = {name: _cells(batch[name], types.get(name, "")) for name in batch.schema.names}
                yield Block(range(done + 1, (done := done + len(batch)) + 1), columns)

    return Records(blocks())


def _cells(column: "pa.Array", pandas_type: str) -> list[object]:
    if (zone := getattr(column.type, "tz", "")) in (None, "UTC"):  # only timestamps have the attribute
        counts = column.view("int64").to_pylist()  # to_numpy would import pandas
        return spelt_moments(np.array(counts, f"datetime64[{column.type.unit}]"), zone is not None)
    cells = column.to_pylist()
    if pandas_type.startswith("period["):  # pandas stores a month such as 2021-01 as 612, its count from 1970
        import pandas as pd

        unit = pandas_type.removeprefix("period[").removesuffix("]")
        return [None if count is None else str(pd.Period(ordinal=count, freq=unit)) for count in cells]
    return cells
