"""Files as lines of text, whatever their compression and encoding."""

import codecs
import io
import shutil
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO

import chardet
from xopen import xopen

from topicframe.corpus.reading.options import uncompressed
from topicframe.errors import InputError

MAX_LINE = 1 << 28  # characters in a line, and bytes in a file that is one document
_SAMPLE_BYTES = 1 << 22
_START_CHARACTERS = 5000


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


@contextmanager
def unpacked(path: Path) -> Iterator[Path]:
    """For readers that jump about in a file: the file itself, or a temporary copy if it is compressed."""
    if uncompressed(path) == path:
        yield path
        return
    with tempfile.TemporaryDirectory() as scratch:
        with xopen(path, "rb", threads=0) as stream, (copy := Path(scratch, "unpacked")).open("wb") as plain:
            shutil.copyfileobj(stream, plain)
        yield copy


def malformed(name: object, line: int, problem: str) -> InputError:
    return InputError(f"{name}, line {line}: {problem}")


class TextFile:
    """A file on disk, or the bytes of one that came out of an archive."""

    def __init__(self, path: Path, encoding: str | None = None, content: bytes | None = None) -> None:
        self.path, self._content = path, content
        try:
            self.encoding = codecs.lookup(encoding or self._detected()).name
        except LookupError:
            raise InputError(f"There is no encoding {encoding!r}. Try utf-8 or cp1252.") from None
        unicode = encoding or self.encoding.startswith("utf")
        self.notes = [] if unicode else [f"Encoding: {self.encoding}, found from the bytes (encoding=)"]

    def start(self) -> str:
        """The first lines: enough to tell what kind of file this is."""
        lines, size = [], 0
        for line in islice(self.lines(), 400):
            lines.append(line[:_START_CHARACTERS].removesuffix("\n") + "\n")
            if (size := size + len(line)) > 50 * _START_CHARACTERS:
                break
        return "".join(lines)

    def lines(self) -> Iterator[str]:
        """Lines that end in \\n, whichever ending the file has."""
        with reading(self.path), self._text() as stream:
            try:
                for number, line in enumerate(iter(partial(stream.readline, MAX_LINE), ""), 1):
                    if len(line) == MAX_LINE:
                        raise malformed(self.path, number, f"over the limit of {MAX_LINE:,} characters.")
                    yield line.removeprefix("\ufeff")
            except UnicodeError:
                problem = f"this is not {self.encoding} text. Name the right one with encoding= (--encoding)."
                raise malformed(self.path, self._first_bad_line(), problem) from None

    def _binary(self) -> IO[bytes]:
        return xopen(self.path, "rb", threads=0) if self._content is None else io.BytesIO(self._content)

    def _text(self, errors: str = "strict") -> IO[str]:
        return io.TextIOWrapper(self._binary(), self.encoding, errors)

    def _detected(self) -> str:
        with reading(self.path), self._binary() as stream:
            guess = chardet.detect(stream.read(_SAMPLE_BYTES), max_bytes=_SAMPLE_BYTES)
        if (found := guess["encoding"]) is None:
            raise UnreadableFile(
                f"{self.path} is not text. Give its format= (--format) or encoding= (--encoding)."
            )
        if guess["confidence"] < 0.5 and not found.lower().startswith("utf"):
            advice = "If letters look wrong, give encoding= (--encoding), such as cp1252."
            warnings.warn(f"Text that is not UTF-8 was read as {found}. {advice}", stacklevel=1)
        return found.replace("ascii", "utf-8")  # the rest of a long file may hold more than ASCII

    def _first_bad_line(self) -> int:
        with self._text("replace") as stream:
            return next((number for number, line in enumerate(stream, 1) if "\ufffd" in line), 1)
