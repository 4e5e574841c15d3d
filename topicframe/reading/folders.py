"""Folders and archives: of documents, or of tables and exports that each hold many."""

import os
import shutil
import tempfile
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from topicframe.base.text_files import TextFile, UnreadableFile, reading, uncompressed
from topicframe.contracts.reader import Reader
from topicframe.corpus import Corpus
from topicframe.corpus.patterns import pattern
from topicframe.corpus.spellings import name_key
from topicframe.errors import InputError, printable
from topicframe.reading import formats
from topicframe.reading.options import ReadOptions, as_path, is_file
from topicframe.reading.records import Block, Records, listed
from topicframe.reading.safety_net import Recurrence, find_recurrence
from topicframe.reading.source import Source, all_bytes

_ABOUT = pattern(r"(?i)(read_?me|licen[cs]e|copying|citation|changelog|codebook)(\..*|[ _-].*\..*)?")
_FEW_FILES = 20  # too few to be worth modelling whole, if each holds records


def is_folder(path: Path, options: ReadOptions) -> bool:
    archive = options.format is None and uncompressed(path).suffix.lower() in (".zip", ".tar", ".tgz")
    return archive or options.format == "folder" or path.is_dir()


def _hidden(name: str) -> bool:
    return any(part.startswith((".", "__MACOSX", "~$")) and part != "." for part in name.split("/"))


def _opened(path: Path) -> IO[bytes]:
    return path.open("rb")


def _members(path: Path) -> Iterator[tuple[str, Callable[[], IO[bytes] | None]]]:
    """The name of each file in a folder or archive, and a function that opens it."""
    import tarfile
    import zipfile

    if path.is_dir():

        def fail(error: OSError) -> None:
            raise error

        names = []
        for folder, inner, files in os.walk(path, onerror=fail):
            inner[:] = [name for name in inner if not _hidden(name)]
            names += [Path(folder, name).relative_to(path).as_posix() for name in files]
        yield from (
            (name, partial(_opened, path / name)) for name in sorted(names) if (path / name).is_file()
        )
    elif zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as zipped:
            for name in sorted(entry.filename for entry in zipped.infolist() if not entry.is_dir()):
                yield name, partial(zipped.open, name)
    else:  # in the archive's own order, since going back in a compressed one starts again
        with TextFile(path).open() as stream, tarfile.open(fileobj=stream, mode="r|") as tar:
            for entry in tar:
                if entry.isfile():
                    yield entry.name.removeprefix("./"), partial(tar.extractfile, entry)


class Folder:
    """`records` has the documents of every file, with the columns `file` and `folder`."""

    def __init__(self, path: Path, options: ReadOptions) -> None:
        self.path, self.options = path, options
        self.records = Records(self._blocks(), name=str(path))
        self._notes: Counter[str] = Counter()
        self._spellings: dict[str, str] = {}  # of column names, which the first file settles
        self._empty: list[str] = []
        self._unread: dict[str, UnreadableFile] = {}
        self._recurrences: dict[str, Recurrence | None] = {}  # of the first few documents

    def _blocks(self) -> Iterator[Block]:
        count, files = 0, set[str]()
        with reading(self.path):
            chosen = self._chosen([name for name, _ in _members(self.path) if not _hidden(name)])
            for name, opener in _members(self.path):
                if name not in chosen or (stream := opener()) is None:
                    continue
                place = {"file": name} | ({"folder": name.rpartition("/")[0]} if "/" in name else {})
                read = self._table if chosen[name][0].holds == "records" else self._document
                for block in read(name, stream, chosen[name]):
                    files.add(name)
                    lines = range(count + 1, (count := count + len(block.lines)) + 1)
                    columns = {column: [cell] * len(lines) for column, cell in place.items()} | block.columns
                    yield Block(lines, columns, block.padded)
        if self._unread and not count:
            raise next(iter(self._unread.values()))
        if self.records.text == "text" and self.records.id in (None, "file") and not self.records.grid:
            self.records.id = "file" if count == len(files) else None
        self._report(len(chosen))

    def _chosen(self, names: list[str]) -> dict[str, list[Reader]]:
        """The files to read, with their readers: the documents or the tables, whichever there are more of."""
        if is_file(self.options.metadata):
            table = as_path(self.options.metadata).resolve()
            names = [n for n in names if not n.endswith(table.name) or (self.path / n).resolve() != table]
        top = min((name.count("/") for name in names), default=0)
        about = {name for name in names if name.count("/") == top and _ABOUT.fullmatch(Path(name).name)}
        about = about if len(about) <= len(names) / 2 else set()  # or they are a corpus of licences
        able = [reader for reader in formats.readers() if reader.holds != "counts"]
        plain = [reader for reader in able if reader.holds == "text"]
        given = formats.named_reader(self.options.format)
        known = {}
        for name in names:
            found = formats.readers_by_name(Path(name), able)
            found.sort(key=lambda reader: reader.holds == "records")
            found = found or (plain if not uncompressed(Path(name)).suffix else [])
            if found and name not in about:
                known[name] = [given] if given and found[0].holds == "text" else found
        stems = {PurePosixPath(name).with_suffix("") for name in known if known[name][0].holds == "text"}
        documents = {name: found for name, found in known.items() if found[0].holds != "records"}
        copies = {
            name
            for name, found in documents.items()
            if found[0].holds == "document" and PurePosixPath(name).with_suffix("") in stems
        }
        tables = {name: found for name, found in known.items() if name not in documents}
        documents = {name: found for name, found in documents.items() if name not in copies}
        names_a_column = self.options.text is not None and str(self.options.text).lower() != "text"
        chosen = tables if tables and (names_a_column or len(tables) > len(documents)) else documents
        others = {*names} - {*chosen, *about, *copies, *tables}
        if not chosen:
            has = f" It has {listed(sorted(others), 3)}: save documents as .txt, .docx or .pdf."
            raise InputError(f"{self.path} has no text files, tables or documents.{has * bool(others)}")
        for why, files in {
            "that describe the folder": about,
            "that are also there as text": copies,
            "that are tables, which metadata= would join": tables.keys() - chosen.keys(),
            "of other kinds": others,
        }.items():
            if files:
                self.records.notes.append(f"Skipped {len(files):,} files {why} ({listed(sorted(files), 3)})")
        return chosen

    def _table(self, name: str, stream: IO[bytes], named: list[Reader]) -> Iterator[Block]:
        with tempfile.TemporaryDirectory() as scratch, stream:
            if not self.path.is_dir():  # a table may be too large for memory
                with (place := Path(scratch, Path(name).name)).open("wb") as copy:
                    shutil.copyfileobj(stream, copy)
            else:
                place = self.path / name
            source = Source(self.path / name, self.options, place)
            yield from self._joined(name, formats.call(formats.best_of(source, named), source))

    def _document(self, name: str, stream: IO[bytes], named: list[Reader]) -> Iterator[Block]:
        from xopen import xopen

        path = self.path / name
        with reading(path), stream:
            content = all_bytes(
                path, stream if uncompressed(path) == path else xopen(stream, "rb", threads=0)
            )
        source = Source(path, self.options, content)
        try:
            if (reader := formats.best_of(source, named)).holds == "records":
                yield from self._joined(name, formats.call(reader, source))
                return
            cells, text = formats.text_of(reader, source)
            part = formats.parted_text(reader, source, text)
            cells = cells if part else cells or {"text": source.text()}
        except UnreadableFile as error:  # one locked or binary file must not stop a whole library
            self._unread[name] = error
            return
        if part is None:
            if len(self._recurrences) < _FEW_FILES and self.options.leaves_parting_open:
                self._recurrences[name] = find_recurrence(text.start)
            if reader.holds == "document" and not cells["text"].strip():
                self._empty.append(name)
            part = Records([(1, cells)], text="text", id="file", notes=source.notes)
        yield from self._joined(name, part)

    def _joined(self, name: str, part: Records | Corpus) -> Iterator[Block]:
        if isinstance(part, Corpus):
            raise InputError(f"{self.path} holds counts, such as {name!r}. Give that file itself.")
        records, spellings = self.records, self._spellings
        for block in part.blocks():
            if not spellings:
                records.text, records.authors, records.id = part.text, part.authors, part.id
            elif (records.text == "text" and "text" not in block.columns) or (
                part.text == "text" != (records.text or "text")
            ):
                raise InputError(
                    f"{self.path} mixes exports with other files, such as {name!r}. Read them apart."
                )
            records.grid |= part.grid
            records.decimal_commas |= part.decimal_commas
            columns = {
                spellings.setdefault(name_key(key), key): cells for key, cells in block.columns.items()
            }
            yield Block(block.lines, columns, block.padded)
        self._notes.update(part.notes)

    def _report(self, files: int) -> None:
        notes = self.records.notes
        notes.extend(f"{note}, in {times:,} files" for note, times in self._notes.most_common(5))
        found = {name: marks for name, marks in self._recurrences.items() if marks}
        if len(found) > len(self._recurrences) / 2:
            name, marks = next(iter(found.items()))
            message = (
                f"The files in {self.path} seem to hold many records each. In {name!r}, {marks.advice()}"
            )
            if files < _FEW_FILES:
                raise InputError(message)
            warnings.warn(printable(message), stacklevel=2)
        if self._unread:
            notes.append(
                f"Skipped {len(self._unread):,} files that cannot be read ({listed(self._unread, 3)})"
            )
            warnings.warn(printable(f"{notes[-1]}. {next(iter(self._unread.values()))}"), stacklevel=2)
        if self._empty:
            advice = "If they are scans, they need text recognition (OCR) first"
            message = f"{len(self._empty):,} files hold no text ({listed(self._empty, 3)}). {advice}."
            warnings.warn(printable(message), stacklevel=2)
