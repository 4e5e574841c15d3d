"""Each format of raw text as a Table."""

import io
import json
import os
import tarfile
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from datetime import datetime, time
from pathlib import Path
from typing import IO, Any

from xopen import xopen

from topicframe.corpus.reading.delimited import delimited_table
from topicframe.corpus.reading.options import ReadOptions, uncompressed
from topicframe.corpus.reading.table import Table, column_names, from_grid
from topicframe.corpus.reading.text_files import MAX_LINE, TextFile, malformed, reading
from topicframe.errors import InputError, printable

TEXT_SUFFIXES = (".txt", ".text", ".md", ".rst", ".tex", ".eml")
_DOCUMENT_SUFFIXES = (".pdf", ".doc", ".docx", ".odt", ".rtf")
Records = Iterator[tuple[int, dict[str, Any]]]


def open_table(path: Path, format: str, options: ReadOptions) -> Table:
    if format in ("csv", "tsv"):
        return delimited_table(path, options, "," if format == "csv" else "\t")
    readers = {
        "excel": _workbook,
        "parquet": _parquet,
        "jsonl": _json,
        "json": _json,
        "lines": _lines,
        "folder": _folder,
    }
    return readers[format](path, options)


def frame_table(frame: Any) -> Table:
    """A pandas frame. An index other than 0, 1, 2 gives the ids."""
    columns = column_names(frame.columns)
    rows = frame.itertuples(index=False, name=None)
    plain = frame.index.name is None and frame.index.tolist() == list(range(len(frame)))
    if not plain:
        columns = column_names([*columns, frame.index.name or "index"])
        rows = ((*row, label) for row, label in zip(rows, frame.index, strict=True))
    records = enumerate((dict(zip(columns, row, strict=True)) for row in rows), 1)
    return Table("the frame", records, columns, id=None if plain else columns[-1])


def _lines(path: Path, options: ReadOptions) -> Table:
    file = TextFile(path, options.encoding)

    def records() -> Records:
        done = 0  # blank lines are empty documents, except at the end of the file
        for number, line in enumerate(file.lines(), 1):
            if line.strip():
                yield from ((blank, {"text": ""}) for blank in range(done + 1, number))
                yield number, {"text": line.removesuffix("\n")}
                done = number

    return Table(str(path), records(), ["text"], text="text")


def _json(path: Path, options: ReadOptions) -> Table:
    """An object per line, or one array of objects. A plain string counts as an object with only a text."""
    file, decoder = TextFile(path, options.encoding), json.JSONDecoder(strict=False)

    def parse(text: str, line: int) -> Any:
        try:
            return decoder.decode(text.rstrip())
        except (ValueError, RecursionError) as error:
            problem = (
                f"not valid JSON ({getattr(error, 'msg', error)}). Give one object per line, or one array."
            )
            raise malformed(path, line + getattr(error, "lineno", 1) - 1, problem) from None

    def values() -> Iterator[tuple[int, Any]]:
        lines, first = file.lines(), True
        for number, line in enumerate(lines, 1):
            if first and line.lstrip().startswith("["):
                yield from ((number, value) for value in parse(line + "".join(lines), number))
            elif not line.isspace() and line:
                first = False
                yield number, parse(line, number)

    def records() -> Records:
        for number, value in values():
            if not isinstance(value, dict | str):
                raise malformed(
                    path, number, f'expected an object such as {{"text": ...}}, not {value!r:.40}.'
                )
            yield number, value if isinstance(value, dict) else {"text": value}

    return Table(str(path), records())


def _seekable(path: Path) -> Any:
    """Workbooks and Parquet are read from their end, so a compressed one is unpacked first."""
    if uncompressed(path) == path:
        return path.open("rb")
    with xopen(path, "rb", threads=0) as stream:
        return io.BytesIO(stream.read())


def _workbook(path: Path, options: ReadOptions) -> Table:
    from python_calamine import CalamineWorkbook

    def plain(cell: Any) -> Any:
        if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
            return int(cell)  # a workbook holds every number as a float
        return cell.date() if isinstance(cell, datetime) and cell.time() == time() else cell

    with reading(path), _seekable(path) as stream:
        book = CalamineWorkbook.from_filelike(stream)
        names, wanted = book.sheet_names, options.sheet
        if wanted is None:
            sheets = ((name, book.get_sheet_by_name(name, load_merged_cells=False)) for name in names)
            cells = {name: sheet.height * sheet.width for name, sheet in sheets}
            found = sorted(filter(cells.get, names), key=lambda name: -cells[name]) or names[:1]
        else:
            found = [name for name in names if name.casefold() == str(wanted).casefold()]
            found = found or [name for number, name in enumerate(names, 1) if str(number) == str(wanted)]
        if not found:
            raise InputError(f"{path} has no sheet {wanted!r}. Give sheet= (--sheet) one of: {names}.")
        grid = book.get_sheet_by_name(found[0], load_merged_cells=False).to_python(skip_empty_area=False)
    rows = ((number, [plain(cell) for cell in cells]) for number, cells in enumerate(grid, 1))
    table = from_grid(f"{path} (sheet {found[0]!r})", rows, options)
    if len(found) > 1:
        warnings.warn(
            printable(f"Read only the largest sheet: {table.name}. Give sheet= (--sheet) one of: {found}."),
            stacklevel=4,
        )
    return table


def _parquet(path: Path, options: ReadOptions) -> Table:
    from pyarrow.parquet import ParquetFile

    def rows() -> Iterator[dict[str, Any]]:
        with reading(path), _seekable(path) as stream:
            for batch in ParquetFile(stream).iter_batches(1024, use_threads=False):
                yield from batch.to_pylist()

    return Table(str(path), enumerate(rows(), 1))


def _hidden(name: str) -> bool:
    return any(part.startswith((".", "__MACOSX")) and part != "." for part in name.split("/"))


def _members(path: Path) -> Iterator[tuple[str, Any]]:
    """The name of each file in a folder or archive, and a function that opens it."""
    if path.is_dir():

        def fail(error: OSError) -> None:
            raise error

        names = []
        for folder, inner, files in os.walk(path, onerror=fail):
            inner[:] = [name for name in inner if not _hidden(name)]
            names += [Path(folder, name).relative_to(path).as_posix() for name in files]
        for name in sorted(names):
            if (path / name).is_file():
                yield name, (path / name).open
    elif zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as zipped:
            for name in sorted(entry.filename for entry in zipped.infolist() if not entry.is_dir()):
                yield name, lambda _, name=name: zipped.open(name)
    else:  # in the archive's own order, since going back in a compressed one starts again
        with xopen(path, "rb", threads=0) as stream, tarfile.open(fileobj=stream, mode="r|") as tar:
            for entry in tar:
                if entry.isfile():
                    yield entry.name.removeprefix("./"), lambda _, entry=entry: tar.extractfile(entry)


def _content(name: Path, stream: IO[bytes]) -> bytes:
    with reading(name), stream:
        unpacked = stream if uncompressed(name) == name else xopen(stream, "rb", threads=0)
        with unpacked:
            pieces = iter(lambda: unpacked.read(1 << 16), b"")
            content = b"".join(piece for piece, _ in zip(pieces, range(MAX_LINE >> 16), strict=False))
    if len(content) >= MAX_LINE:
        raise InputError(f"{name} is over the limit of {MAX_LINE:,} bytes for one document. Cut it up.")
    return content


def _is_text(name: str) -> bool:
    suffix = uncompressed(Path(name)).suffix.lower()
    return suffix in TEXT_SUFFIXES or not suffix or suffix[1:].isdecimal()


def _some(names: Iterable[str]) -> str:
    listed = list(names)
    return ", ".join(listed[:3]) + (", ..." if len(listed) > 3 else "")


def _folder(path: Path, options: ReadOptions) -> Table:
    notes: list[str] = []

    def records() -> Records:
        count, skipped = 0, []
        with reading(path):
            for name, opener in _members(path):
                if _hidden(name):
                    continue
                if not _is_text(name):
                    skipped.append(name)
                    continue
                file = TextFile(path / name, options.encoding, _content(path / name, opener("rb")))
                count, folder = count + 1, name.rpartition("/")[0]
                yield (
                    count,
                    {"file": name, "text": "".join(file.lines())} | ({"folder": folder} if folder else {}),
                )
        if not count:
            others = (
                f" It has {_some(skipped)}: name one table, or save documents as .txt." if skipped else ""
            )
            raise InputError(f"{path} has no text files ({' '.join(TEXT_SUFFIXES)}).{others}")
        if unread := [name for name in skipped if Path(name).suffix.lower() in _DOCUMENT_SUFFIXES]:
            warnings.warn(
                printable(f"Skipped {_some(unread)} in {path}. Save them as .txt first."), stacklevel=2
            )
        if skipped:
            notes.append(f"Skipped {len(skipped):,} files that are not plain text ({_some(skipped)})")

    return Table(str(path), records(), ["file", "text", "folder"], text="text", id="file", notes=notes)
