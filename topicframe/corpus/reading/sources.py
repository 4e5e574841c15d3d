"""Each format of raw text as Records."""

import json
import warnings
from collections.abc import Iterator
from datetime import datetime, time
from itertools import chain
from pathlib import Path
from typing import Any

from topicframe.corpus.reading import folders, guesses, plain_text
from topicframe.corpus.reading.delimited import delimited_records
from topicframe.corpus.reading.grids import from_grid
from topicframe.corpus.reading.options import DOCUMENT_FORMATS, ReadOptions
from topicframe.corpus.reading.records import SAMPLE_ROWS, Numbered, Records, column_names, filled
from topicframe.corpus.reading.text_files import TextFile, malformed, reading, unpacked
from topicframe.errors import InputError, printable


def open_records(path: Path, format: str, options: ReadOptions) -> Records:
    if format == "folder" or path.is_dir():
        return folders.folder(path, options, open_records)
    if format in DOCUMENT_FORMATS:
        return folders.one_document(path, format, options)
    if format in ("excel", "parquet"):
        return _workbook(path, options) if format == "excel" else _parquet(path)
    if format == "mbox":
        from topicframe.corpus.reading.mail import mbox

        return mbox(path)
    file = TextFile(path, options.encoding)
    if options.separator is not None:
        return plain_text.separated(file, options.separator)
    if format == "lines" and options.format is None:
        start = file.start()
        if options.names_columns:
            format = guesses.record_format(start) or "csv"
        else:
            format = guesses.text_format(str(path), start)
        file.notes.append(
            "Each line is a document (format=)" if format == "lines" else f"Read as {format} (format=)"
        )
    if format in ("csv", "tsv"):
        return delimited_records(file, options, "," if format == "csv" else "\t")
    if format in ("wos", "ris", "pubmed"):
        from topicframe.corpus.reading.bibliographies import bibliography

        return bibliography(file, format)
    readers = {
        "json": _json,
        "jsonl": _json,
        "lines": plain_text.lines,
        "mallet": plain_text.mallet,
        "nexis": plain_text.nexis,
    }
    return readers[format](file) if format in readers else open_records(path, format, options)


def frame_records(frame: Any) -> Records:
    """A pandas frame. An index other than 0, 1, 2 gives the ids."""
    columns = column_names(frame.columns)
    rows = frame.itertuples(index=False, name=None)
    plain = frame.index.name is None and frame.index.tolist() == list(range(len(frame)))
    if not plain:
        columns = column_names([*columns, frame.index.name or "index"])
        rows = ((*row, label) for row, label in zip(rows, frame.index, strict=True))
    records = enumerate((dict(zip(columns, row, strict=True)) for row in rows), 1)
    return Records("the frame", records, columns, id=None if plain else columns[-1])


def _json(file: TextFile) -> Records:
    """An object per line, or one array of objects. A plain string counts as an object with only a text."""
    path, decoder = file.path, json.JSONDecoder(strict=False)

    def parse(text: str, line: int) -> Any:
        try:
            return decoder.decode(text.rstrip())
        except (ValueError, RecursionError) as error:
            problem = (
                f"not valid JSON ({getattr(error, 'msg', error)}). Give one object per line, or one array."
            )
            raise malformed(path, line + getattr(error, "lineno", 1) - 1, problem) from None

    def values() -> Iterator[tuple[int, Any]]:
        lines = file.lines()
        numbered = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
        number, line = next(numbered, (1, "[]"))
        if line.lstrip().startswith("[") or line.rstrip().endswith(("{", "[", ",")):
            yield from ((number, value) for value in _listed(parse(line + "".join(lines), number)))
        elif (second := next(numbered, None)) is None:
            yield from ((number, value) for value in _listed(parse(line, number)))
        else:
            for at, text in chain([(number, line), second], numbered):
                yield from ((at, value) for value in _unwrapped(parse(text, at)))

    def rows() -> Numbered:
        for number, value in values():
            if not isinstance(value, dict | str):
                raise malformed(
                    path, number, f'expected an object such as {{"text": ...}}, not {value!r:.40}.'
                )
            yield number, value if isinstance(value, dict) else {"text": value}

    return Records(str(path), rows(), notes=file.notes)


def _listed(value: Any) -> list[Any]:
    """The documents of a file that is one JSON value, in any of the layouts that pandas writes."""
    if not isinstance(value, dict) or not value:
        return value if isinstance(value, list) else [value]
    parts = list(value.values())
    if {"columns", "data"} <= value.keys() <= {"columns", "index", "data"}:
        return [dict(zip(map(str, value["columns"]), row, strict=False)) for row in value["data"]]
    if all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts) and _unwrapped(value) == [
        value
    ]:
        return [dict(zip(value, row, strict=True)) for row in zip(*parts, strict=True)]
    if all(isinstance(part, dict) for part in parts):
        if not guesses.are_column_names(list(value), list(parts[0])):
            return [{"id": key} | part for key, part in value.items()]
        keys = dict.fromkeys(key for part in parts for key in part)
        return [{name: part.get(key) for name, part in value.items()} for key in keys]
    if all(isinstance(part, str) for part in parts) and not guesses.are_column_names(list(value), []):
        return [{"id": key, "text": text} for key, text in value.items()]
    return _unwrapped(value)


def _unwrapped(value: Any) -> list[Any]:
    """The documents in a reply such as {"data": [...], "next": ...}, or else the one that the value is."""
    if isinstance(value, dict) and guesses.TEXT_NAMES.isdisjoint(
        key for key in value if isinstance(value[key], str)
    ):
        for name in guesses.WRAPPERS:
            if isinstance(inner := value.get(name), list) and all(isinstance(part, dict) for part in inner):
                return inner
    return [value]


def _workbook(path: Path, options: ReadOptions) -> Records:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    def plain(cell: Any) -> Any:
        if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
            return int(cell)  # a workbook holds every number as a float
        return cell.date() if isinstance(cell, datetime) and cell.time() == time() else cell

    with reading(path), unpacked(path) as place, place.open("rb") as stream:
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
            raise InputError(f"{path} has no sheet {wanted!r}. Give sheet= (--sheet) one of: {names}.")
        sheet = book.get_sheet_by_name(found[0], load_merged_cells=".ods" not in path.name.lower())
        grid = sheet.to_python(skip_empty_area=False)
        _fill_merged(grid, sheet.merged_cell_ranges or [])
    rows = ((number, [plain(cell) for cell in cells]) for number, cells in enumerate(grid, 1))
    records = from_grid(f"{path} (sheet {found[0]!r})", rows, options, [])
    if len(found) > 1:
        warnings.warn(
            printable(f"Read only the largest sheet: {records.name}. Give sheet= (--sheet) one of: {found}."),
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


def _parquet(path: Path) -> Records:
    from pyarrow.parquet import ParquetFile

    def rows() -> Iterator[dict[str, Any]]:
        with reading(path), unpacked(path) as place, place.open("rb") as stream:
            for batch in ParquetFile(stream).iter_batches(1024, use_threads=False):
                yield from batch.to_pylist()

    return Records(str(path), enumerate(rows(), 1))
