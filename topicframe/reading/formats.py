"""Which reader takes a file, and what is done with what it gives."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from topicframe.base.text_files import UnreadableFile, reading, uncompressed
from topicframe.contracts.reader import Reader
from topicframe.contracts.reference import resolve
from topicframe.contracts.registry import plugins
from topicframe.corpus import Corpus
from topicframe.errors import InputError, PluginError, one_of
from topicframe.reading.options import is_none
from topicframe.reading.records import Block, Numbered, Record, Records
from topicframe.reading.safety_net import refuse_records
from topicframe.reading.source import Source, separated


def readers() -> list[Reader]:
    """The latest announced first, so that a user's own is asked before the built-in ones."""
    return plugins().records("reader")[::-1]


def _fits(name: str, pattern: str) -> bool:
    """Most patterns are ruled out by their last letter, and so need not be compiled."""
    return (not pattern[-1:].isalnum() or name.endswith(pattern[-1])) and fnmatchcase(name, pattern)


def readers_by_name(path: Path, among: Sequence[Reader]) -> list[Reader]:
    name = uncompressed(path).name.lower()
    return [reader for reader in among if any(_fits(name, pattern) for pattern in reader.files)]


def named_reader(name: str | None) -> Reader | None:
    """The reader that `format=` names. "counts" and "folder" name none."""
    if name in (None, "counts", "folder"):
        return None
    one_of("format", name, ["counts", "folder", *(reader.name for reader in readers())])
    return plugins().find("reader", str(name))


def claimant(source: Source, among: Sequence[Reader]) -> Reader | None:
    return next((reader for reader in among if reader.claims and resolve(reader.claims)(source)), None)


def best_of(source: Source, named: Sequence[Reader]) -> Reader:
    """Of the readers of a file's name, one that claims its content, or else one that needs no claim."""
    if len(named) == 1:
        return named[0]
    return claimant(source, named) or next((reader for reader in named if not reader.claims), named[-1])


def _chosen(source: Source) -> Reader:
    if reader := named_reader(source.options.format):
        return reader
    if named := readers_by_name(source.path, readers()):
        reader = best_of(source, named)
        # Files of counts share their suffixes with tables.
        return (
            reader.holds == "counts" and source.options.names_columns and claimant(source, readers())
        ) or reader
    try:
        if reader := claimant(source, readers()):
            return reader
    except UnreadableFile:
        pass
    raise InputError(
        f"No reader knows the format of {source.path}. Export a table as CSV or Excel, or documents as .txt, "
        f".docx or .pdf. If only its name is unusual, give format=: "
        f"{', '.join(sorted(reader.name for reader in readers()))}."
    )


def open_source(source: Source) -> Records | Corpus:
    """A file that the user named."""
    reader = _chosen(source)
    if reader.holds in ("records", "counts"):
        separator = source.options.separator
        return call(reader, source) if separator is None else _noted(separated(source, separator), source)
    cells, text = text_of(reader, source)
    if parted := parted_text(reader, source, text):
        return parted
    if source.options.leaves_parting_open:
        refuse_records(source.path, text.start, as_lines=reader.holds == "text")
    if reader.holds == "text":
        return call(reader, source)
    return _noted(Records([(1, {"file": source.path.name} | cells)], text="text", id="file"), source)


def text_of(reader: Reader, source: Source) -> tuple[Record, Source]:
    """A document's cells, and its text as a plain file. Plain text is not read yet, and has no cells."""
    if reader.holds == "text":
        return {}, source
    records = call(reader, source)
    columns = records.table() if isinstance(records, Records) else {}
    if len(texts := columns.get("text", [])) != 1 or not isinstance(texts[0], str):
        raise PluginError(f"The reader {reader.name!r} must give one dictionary with a 'text' for a file.")
    cells = {name: column[0] for name, column in columns.items()}
    text = source.with_text(cells["text"])
    text.alone = source.alone and source.options.separator is not None
    return cells, text


def parted_text(reader: Reader, source: Source, text: Source) -> Records | Corpus | None:
    """The records in a text, where `separator=` parts them or a reader claims them."""
    options = source.options
    if options.separator is not None:
        undivided = is_none(options.separator) and not (source.alone and reader.holds == "text")
        return None if undivided else _noted(separated(text, options.separator), text)
    if named_reader(options.format):
        return None
    able = ("records", "document") if reader.holds == "text" else ("records",)
    if (claiming := claimant(text, [other for other in readers() if other.holds in able])) is None:
        return None
    source.notes.append(f"Read as {claiming.name} (format=)")
    records = call(claiming, text)
    if claiming.holds == "document" and isinstance(records, Records):
        named = {"file": [source.path.name]} if source.alone else {}
        return _noted(Records([Block([1], named | records.table())], text="text", id="file"), source)
    return records


def call(reader: Reader, source: Source) -> Records | Corpus:
    """What a reader gives, in one form. Whatever its library raises becomes an error that names the file."""
    function = resolve(reader.function)
    if reader.name == source.options.format and reader.holds == "records" and source.alone:
        # With format= given, an export may still come inside a document such as a Word file.
        outer = [other for other in readers_by_name(source.path, readers()) if other.holds == "document"]
        if outer and not readers_by_name(source.path, [reader]):
            source = text_of(outer[0], source)[1]
    with reading(source.path):
        found = function(source)
        if isinstance(found, Corpus):
            return found
        records = found if isinstance(found, Records) else Records(_numbered(reader, found))

    def guarded(blocks: Iterator[Block]) -> Iterator[Block]:
        with reading(source.path):
            yield from blocks

    records.rows = guarded(records.blocks())
    return _noted(records, source)


def _numbered(reader: Reader, rows: Iterable[object]) -> Numbered:
    for number, cells in enumerate(rows, 1):
        if not isinstance(cells, Mapping):
            raise PluginError(f"The reader {reader.name!r} must yield dictionaries, not {cells!r:.40}.")
        yield number, dict(cells)


def _noted(records: Records, source: Source) -> Records:
    source.notes += records.notes
    records.name, records.notes = records.name or str(source.path), source.notes
    return records
