"""Folders and archives: of documents, or of tables and exports that each hold many."""

import io
import os
import shutil
import tarfile
import tempfile
import warnings
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from xopen import xopen

from topicframe.corpus.reading import guesses
from topicframe.corpus.reading.options import DOCUMENT_FORMATS, ReadOptions, format_by_name, uncompressed
from topicframe.corpus.reading.records import Numbered, Record, Records, listed, name_key
from topicframe.corpus.reading.text_files import MAX_LINE, TextFile, UnreadableFile, reading
from topicframe.corpus.text.repair import shown_text
from topicframe.errors import InputError, printable

_TABLES = ("csv", "tsv", "excel", "parquet", "jsonl", "json", "ris", "wos", "pubmed", "mbox")
_START_CHARACTERS = 10_000
_UNREAD = (".doc", ".odt", ".rtf", ".msg", ".pages", ".epub", ".pptx")
Opener = Callable[[], Any]
Reader = Callable[[Path, str, ReadOptions], Records]


def _hidden(name: str) -> bool:
    return any(part.startswith((".", "__MACOSX", "~$")) and part != "." for part in name.split("/"))


def _members(path: Path) -> Iterator[tuple[str, Opener]]:
    """The name of each file in a folder or archive, and a function that opens it."""
    if path.is_dir():

        def fail(error: OSError) -> None:
            raise error

        names = []
        for folder, inner, files in os.walk(path, onerror=fail):
            inner[:] = [name for name in inner if not _hidden(name)]
            names += [Path(folder, name).relative_to(path).as_posix() for name in files]
        yield from (
            (name, partial((path / name).open, "rb")) for name in sorted(names) if (path / name).is_file()
        )
    elif zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as zipped:
            for name in sorted(entry.filename for entry in zipped.infolist() if not entry.is_dir()):
                yield name, partial(zipped.open, name)
    else:  # in the archive's own order, since going back in a compressed one starts again
        with xopen(path, "rb", threads=0) as stream, tarfile.open(fileobj=stream, mode="r|") as tar:
            for entry in tar:
                if entry.isfile():
                    yield entry.name.removeprefix("./"), partial(tar.extractfile, entry)


def _content(name: Path, stream: IO[bytes]) -> bytes:
    with reading(name), stream:
        unpacked = stream if uncompressed(name) == name else xopen(stream, "rb", threads=0)
        with unpacked:
            pieces = iter(lambda: unpacked.read(1 << 16), b"")
            content = b"".join(piece for piece, _ in zip(pieces, range(MAX_LINE >> 16), strict=False))
    if len(content) >= MAX_LINE:
        raise InputError(f"{name} is over the limit of {MAX_LINE:,} bytes for one document. Cut it up.")
    return content


def _format(name: str) -> str | None:
    """The format of a file in a folder. "lines" is plain text, and there means one document."""
    suffix = uncompressed(Path(name)).suffix.lower()
    if suffix in (".rst", ".tex", "") or suffix[1:].isdecimal() or ":2," in name:  # the last is Maildir's
        return "lines"
    return format_by_name(Path(name))


def _chosen(path: Path, names: list[str], options: ReadOptions, notes: list[str]) -> dict[str, str]:
    """The files to read, with their formats: the documents or the tables, whichever there are more of."""
    top = min(name.count("/") for name in names) if names else 0
    about = {name for name in names if name.count("/") == top and guesses.describes_folder(name)}
    about = about if len(about) <= len(names) / 2 else set()
    formats = {name: format for name in names if name not in about and (format := _format(name))}
    texts = {PurePosixPath(name).with_suffix("") for name, format in formats.items() if format == "lines"}
    copies = {
        name
        for name, f in formats.items()
        if f in ("pdf", "word", "html") and PurePosixPath(name).with_suffix("") in texts
    }
    documents = {n: f for n, f in formats.items() if f in ("lines", *DOCUMENT_FORMATS) and n not in copies}
    tables = {name: format for name, format in formats.items() if format in _TABLES}
    names_a_column = options.text is not None and str(options.text).lower() != "text"
    chosen = tables if tables and (names_a_column or len(tables) > len(documents)) else documents
    skipped = [name for name in names if name not in chosen and name not in about and name not in copies]
    if not chosen:
        others = f" It has {listed(skipped, 3)}: save documents as .txt, .docx or .pdf." if skipped else ""
        raise InputError(f"{path} has no text files, tables, e-mail, PDF or Word files.{others}")
    if unread := [name for name in skipped if name.lower().endswith(_UNREAD)]:
        warnings.warn(
            printable(f"Skipped {listed(unread, 3)} in {path}. Save them as .txt first."), stacklevel=2
        )
    kinds = (
        ("that describe the folder", about),
        ("that are also there as text", copies),
        ("of other kinds", skipped),
    )
    notes += [
        f"Skipped {len(files):,} files {why} ({listed(sorted(files), 3)})" for why, files in kinds if files
    ]
    return chosen


def _document(path: Path, content: bytes, format: str, options: ReadOptions, notes: list[str]) -> Record:
    from topicframe.corpus.reading import office

    with reading(path):
        if format in ("pdf", "word"):
            return {"text": office.pdf_text(content) if format == "pdf" else office.word_text(content)}
        if format == "mail":
            from topicframe.corpus.reading.mail import message

            return message(content)
    file = TextFile(path, options.encoding, content)
    notes += file.notes
    text = "".join(file.lines())
    return {"text": shown_text(text) if format == "html" else text}


def one_document(path: Path, format: str, options: ReadOptions) -> Records:
    notes: list[str] = []
    with reading(path):
        record = _document(path, _content(path, path.open("rb")), format, options, notes)
    return Records(str(path), iter([(1, {"file": path.name} | record)]), text="text", id="file", notes=notes)


def folder(path: Path, options: ReadOptions, read_file: Reader) -> Records:
    """`read_file` opens a file that holds many documents."""
    seen: list[str] = []  # the notes of each file
    spellings: dict[str, str] = {}
    blank: list[str] = []
    damaged: list[str] = []

    def inner(name: str, stream: IO[bytes], format: str, plain_name: str) -> Iterator[Record]:
        with tempfile.TemporaryDirectory() as scratch, stream:
            if not (place := path / name).is_file():  # readers of tables need a file
                with (place := Path(scratch, plain_name)).open("wb") as copy:
                    shutil.copyfileobj(stream, copy)
            try:
                part = read_file(place, format, options)
                for _, record in part.rows:
                    if not spellings:
                        records.text, records.authors, records.id = part.text, part.authors, part.id
                    records.grid |= part.grid
                    yield {spellings.setdefault(name_key(key), key): cell for key, cell in record.items()}
            except InputError as error:
                raise InputError(str(error).replace(str(place), str(path / name))) from None
            seen.extend(part.notes)

    def file_records(name: str, opener: Opener, format: str) -> Iterator[Record]:
        if format in _TABLES:
            yield from inner(name, opener(), format, Path(name).name)
            return
        content = _content(path / name, opener())
        try:
            record = _document(path / name, content, format, options, seen)
        except UnreadableFile:  # one locked or binary file must not stop a whole library
            damaged.append(name)
            return
        if format == "lines" and options.format is None:
            found = guesses.record_format(record["text"][:_START_CHARACTERS])
            if found == "mail":
                record = _document(path / name, content, found, options, seen)
            elif found or options.separator is not None:
                yield from inner(name, io.BytesIO(content), found or "lines", uncompressed(Path(name)).name)
                return
        blank.extend([name] * (format == "pdf" and not record["text"].strip()))
        if not spellings:
            records.text, records.id = "text", "file"
        spellings.setdefault("text", "text")
        if records.text == "text":
            yield record
        else:
            raise InputError(
                f"{path} mixes exports with single documents, such as {name!r}. Read them apart."
            )

    def rows() -> Numbered:
        count = 0
        with reading(path):
            chosen = _chosen(
                path, [name for name, _ in _members(path) if not _hidden(name)], options, records.notes
            )
            for name, opener in _members(path):
                place = {"file": name} | ({"folder": name.rpartition("/")[0]} if "/" in name else {})
                for record in file_records(name, opener, chosen[name]) if name in chosen else ():
                    count += 1
                    if records.text == "text" and "text" not in record:
                        raise InputError(
                            f"{path} mixes single documents with exports, such as {name!r}. Read them apart."
                        )
                    yield count, place | record
        records.notes.extend(f"{note}, in {times:,} files" for note, times in Counter(seen).most_common(5))
        if damaged:
            records.notes.append(
                f"Skipped {len(damaged):,} files that are damaged, locked or not text ({listed(damaged, 3)})"
            )
            warnings.warn(
                printable(f"{records.notes[-1]} in {path}. If they are text, give encoding= (--encoding)."),
                stacklevel=2,
            )
        if blank:
            advice = "They may be scans, which need text recognition (OCR) first"
            warnings.warn(
                printable(f"{len(blank):,} PDF files hold no text ({listed(blank, 3)}). {advice}."),
                stacklevel=2,
            )

    records = Records(str(path), rows())
    return records
