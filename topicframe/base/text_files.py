"""Files as bytes or lines of text, whatever their compression and encoding."""

import codecs
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import IO

from topicframe.errors import InputError

COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
MAX_LINE = 1 << 28  # characters in a line, and bytes in a file that is one document
_BLOCK_CHARACTERS = 1 << 16  # read at a time, since a call for each line would be slow
_SAMPLE_BYTES = 1 << 22  # from which the encoding is judged, so that a huge file is not read twice
_PIECE_BYTES = 1 << 13  # decoded at a time: whole, the sample would fill up to 16 MB


class UnreadableFile(InputError):
    """A file that is not what its name says, as against an option that is wrong."""


@contextmanager
def reading(name: object) -> Iterator[None]:
    """Turns whatever the system or a format's library raises into an InputError that names the file."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        reason = str(getattr(error, "strerror", None) or error or type(error).__name__).rstrip(".")
        raise UnreadableFile(f"Cannot read {name}: {reason:.200}. Check the file and its format.") from error


def uncompressed(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in COMPRESSED else path


def malformed(name: object, line: int, problem: str) -> InputError:
    return InputError(f"{name}, line {line}: {problem}")


class TextFile:
    """The file at `path`, or one of that name whose bytes are in `content` or in a copy there."""

    def __init__(self, path: Path, encoding: str | None = None, content: bytes | Path | None = None) -> None:
        self.path, self._content = path, path if content is None else content
        self.notes: list[str] = []
        self.likely_encoding: str | None = None  # of text that is not Unicode
        if encoding:
            try:
                self.encoding = codecs.lookup(encoding).name
            except LookupError:
                raise InputError(f"There is no encoding {encoding!r}. Try utf-8 or cp1252.") from None

    def open(self) -> IO[bytes]:
        """The bytes, decompressed."""
        from xopen import xopen  # slow to import, and many commands open no text file

        content = self._content
        return io.BytesIO(content) if isinstance(content, bytes) else xopen(content, "rb", threads=0)

    def lines(self) -> Iterator[str]:
        """Lines that end in \\n, whichever ending the file has."""
        return chain.from_iterable(self._blocks())

    def _blocks(self) -> Iterator[list[str]]:
        done = 0
        with reading(self.path), self._text() as stream:
            try:
                while block := stream.read(_BLOCK_CHARACTERS):
                    lines = io.StringIO(block, "\n").readlines()
                    if not block.endswith("\n"):
                        lines[-1] += stream.readline(MAX_LINE)
                    done += len(lines)
                    if len(lines[-1]) >= MAX_LINE:
                        raise malformed(self.path, done, f"over the limit of {MAX_LINE:,} characters.")
                    yield [line.removeprefix("\ufeff") for line in lines] if "\ufeff" in block else lines
            except UnicodeError:
                problem = f"this is not {self.encoding} text. Name the right one with encoding=."
                raise malformed(self.path, self._first_bad_line(), problem) from None

    @cached_property
    def encoding(self) -> str:
        with reading(self.path), self.open() as stream:
            sample, first_odd = stream.read(_SAMPLE_BYTES), 0
        wide = sample.count(0) > 1 + len(sample) / 500  # UTF-16 or no text, unlike a stray zero in a cell
        try:  # chardet before version 7 is slow on UTF-8, and often takes it for something else
            decoder = codecs.getincrementaldecoder("utf-8")()
            for piece in range(0, len(sample), _PIECE_BYTES):
                decoder.decode(sample[piece : piece + _PIECE_BYTES])
            decoder.decode(b"", len(sample) < _SAMPLE_BYTES)
            if not wide and b"\x1b$" not in sample:
                return "utf-8"
        except UnicodeDecodeError as error:
            first_odd = piece + error.start
        import chardet

        # From a little before the first odd byte, aligned for UTF-32, and no more than chardet reads quickly.
        guess = chardet.detect(sample[max(first_odd - 10_000, 0) & ~3 :][:100_000])
        found = (guess["encoding"] or "").lower()
        if found.startswith("utf"):
            return codecs.lookup(found).name
        if not found or wide:
            raise UnreadableFile(f"{self.path} is not text. Give its format= or encoding=.")
        found = codecs.lookup(self.likely_encoding or found).name
        self.notes.append(f"Encoding: {found}, found from the bytes (encoding=)")
        # Before version 7, chardet knows no Central European encoding, and is sure of another.
        sure = guess["confidence"] >= 0.5 and int(chardet.__version__.partition(".")[0]) >= 7
        if not sure and not self.likely_encoding:
            advice = "If letters look wrong, give encoding=, such as cp1252."
            warnings.warn(f"Text that is not UTF-8 was read as {found}. {advice}", stacklevel=1)
        return found

    def _text(self, errors: str = "strict") -> IO[str]:
        encoding = self.encoding  # which may fail, and must not leave the file open
        return io.TextIOWrapper(self.open(), encoding, errors)

    def _first_bad_line(self) -> int:
        with self._text("replace") as stream:
            return next((number for number, line in enumerate(stream, 1) if "\ufffd" in line), 1)
