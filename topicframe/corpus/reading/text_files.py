"""Files as lines of text, whatever their compression and encoding."""

import codecs
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

import chardet
from xopen import xopen

from topicframe.errors import InputError

MAX_LINE = 1 << 28  # characters in a line, and bytes in a file that is one document
_SAMPLE_BYTES = 1 << 22
# With every code page to choose from, a short Western file is often taken for another.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
# Old mail and text from PDFs hold stray control characters, which would pass for binary data.
_CONTROLS = bytes.maketrans(bytes([*range(1, 32), 127]), b" " * 32)


@contextmanager
def reading(name: object) -> Iterator[None]:
    """Turns whatever the system or a format's library raises into an InputError that names the file."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        reason = str(getattr(error, "strerror", None) or error or type(error).__name__).rstrip(".")
        raise InputError(f"Cannot read {name}: {reason:.200}. Check the file and its format.") from error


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
        if not encoding and self.encoding == "cp1252":
            advice = "If letters look wrong, give encoding= (--encoding), such as cp1250, cp1251 or gb18030."
            warnings.warn(f"Text that is not UTF-8 was read as Windows-1252. {advice}", stacklevel=1)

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
            sample = stream.read(_SAMPLE_BYTES).translate(_CONTROLS)
        found: Any = chardet.detect(
            sample, max_bytes=_SAMPLE_BYTES, include_encodings=_ENCODINGS, compat_names=False
        )["encoding"]
        if found is None:
            raise InputError(
                f"{self.path} is not text. Give its format= (--format) or encoding= (--encoding)."
            )
        return found.replace("ascii", "utf-8")  # the rest of a long file may hold more than ASCII

    def _first_bad_line(self) -> int:
        with self._text("replace") as stream:
            return next((number for number, line in enumerate(stream, 1) if "\ufffd" in line), 1)
