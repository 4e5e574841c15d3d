"""One file, as a reader is given it."""

import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from importlib import import_module
from itertools import islice
from pathlib import Path
from types import ModuleType
from typing import IO

from topicframe.base.text_files import MAX_LINE, TextFile, malformed, reading, uncompressed
from topicframe.errors import InputError
from topicframe.reading.options import ReadOptions, is_none
from topicframe.reading.records import Numbered, Records
from topicframe.reading.safety_net import is_dated

# Enough to show several records of any export, such as a news article of some pages, and quick to search.
_START_LINES, _START_CHARACTERS, _LONGEST_START_LINE = 2000, 250_000, 5000
_PIECE_BYTES = 1 << 16  # read at a time, since one read of up to the limit would reserve all of it


class Source(TextFile):
    """A file that may be compressed, come from an archive, or be the text of a Word file.

    Attributes
    ----------
    path
        Its name, for messages. It need not exist: see `on_disk`.
    options
        The options that `read` was given.
    notes
        Sentences for `corpus.notes`, to which a reader may add.
    alone
        Whether the user named this very file, rather than a folder or a document that holds it.
    scratch
        Where arrays that grow with the number of tokens go, or None for memory.
    """

    def __init__(self, path: Path, options: ReadOptions, content: bytes | Path | None = None) -> None:
        super().__init__(path, options.encoding, content)
        self.options, self.alone = options, content is None
        self.scratch: Path | None = None

    def bytes(self) -> bytes:
        """The whole file, decompressed."""
        if isinstance(self._content, bytes):
            return self._content
        with reading(self.path):
            return all_bytes(self.path, self.open())

    def text(self) -> str:
        """The whole file, decoded."""
        return "".join(self.lines())

    @cached_property
    def start(self) -> str:
        """The first lines: enough to tell what kind of file this is."""
        lines, size = [], 0
        for line in islice(self.lines(), _START_LINES):
            lines.append(line[:_LONGEST_START_LINE].removesuffix("\n") + "\n")
            if (size := size + len(line)) > _START_CHARACTERS:
                break
        return "".join(lines)

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        """For libraries that need a path: the file itself, or a temporary copy that is not compressed."""
        if isinstance(self._content, Path) and uncompressed(self._content) == self._content:
            yield self._content
            return
        with tempfile.TemporaryDirectory() as scratch:
            with (
                self.open() as stream,
                (copy := Path(scratch, uncompressed(self.path).name)).open("wb") as to,
            ):
                shutil.copyfileobj(stream, to)
            yield copy

    def parts(self, is_break: Callable[[str], object], keep: bool = False) -> Iterator[tuple[int, str]]:
        """The text between the lines that are breaks, and where each starts. `keep` leaves those in."""
        first, held = 1, list[str]()
        for number, line in enumerate(self.lines(), 1):
            if not is_break(line):
                held.append(line)
                continue
            if (text := "".join(held)).strip():
                yield first, text
            first, held = (number, [line]) if keep else (number + 1, [])
        if (text := "".join(held)).strip():
            yield first, text

    def malformed(self, line: int, problem: str) -> InputError:
        """The error to raise for a fault on one line."""
        return malformed(self.path, line, problem)

    def library(self, name: str, extra: str) -> ModuleType:
        """A library that only an extra of topicframe installs."""
        try:
            return import_module(name)
        except ImportError:
            raise InputError(
                f'{self.path} needs an extra: pip install ".[{extra}]" in the checkout.'
            ) from None

    def with_text(self, text: str) -> "Source":
        """The text of this document, as a plain file of the same name."""
        plain = Source(self.path, self.options, text.encode("utf-8", "replace"))
        plain.encoding, plain.notes = "utf-8", self.notes
        return plain


def all_bytes(name: Path, stream: IO[bytes]) -> bytes:
    with stream:
        content = b"".join(islice(iter(lambda: stream.read(_PIECE_BYTES), b""), MAX_LINE // _PIECE_BYTES))
    if len(content) >= MAX_LINE:
        raise InputError(f"{name} is over the limit of {MAX_LINE:,} bytes for one document. Cut it up.")
    return content


def separated(source: Source, separator: str) -> Records:
    """Any number in the separator stands for every number, as in "Document 1"."""
    wanted = "" if separator.lower() in ("blank", "blanks") else separator.strip()
    opens = bool(re.fullmatch(r"[^*]+\*|\*{3,} \*", wanted))  # but "***" and "* * *" are ruled lines
    spelt = re.sub(r"\d+", r"\\d+", re.escape(wanted[:-1] if opens else wanted))
    matches: Callable[[str], object]
    matches = re.compile(r"\s*" + spelt + (".*" if opens else r"\s*"), re.DOTALL).fullmatch
    if separator == "date":
        matches, opens = is_dated, True
    in_a_row = 2 if separator.lower() == "blanks" else 1

    def rows() -> Numbered:
        breaks = run = 0

        def is_break(line: str) -> bool:
            nonlocal breaks, run
            run = run + 1 if not is_none(separator) and matches(line) else 0
            breaks += (found := run >= in_a_row)
            return found

        yield from ((number, {"text": text.strip()}) for number, text in source.parts(is_break, opens))
        if not breaks and source.alone and not is_none(separator):
            raise source.malformed(1, f"no line is {separator!r:.40}. Check separator=.")

    return Records(rows(), ["text"], text="text")
