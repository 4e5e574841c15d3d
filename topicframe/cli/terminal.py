"""Standard streams on which printing can neither fail nor steer the terminal."""

import errno
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import TextIO

from topicframe.errors import printable_lines

READER_GONE = (errno.EPIPE, errno.EINVAL)  # the second is how Windows says it


class _Stream(io.TextIOBase):
    def __init__(self, stream: TextIO | None) -> None:
        self.stream: TextIO = stream or io.StringIO()  # None if it was closed from the start
        self.failure: OSError | None = None

    @property
    def encoding(self) -> str:  # type: ignore[override]
        return self.stream.encoding or "utf-8"

    def isatty(self) -> bool:
        return self.stream.isatty()

    def fileno(self) -> int:
        return self.stream.fileno()

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError("This is a stream of text.")
        restart = "\r" * text.startswith("\r")  # how a progress bar redraws itself
        shown = restart + printable_lines(text.removeprefix("\r"))
        try:
            self.stream.write(shown.encode(self.encoding, "backslashreplace").decode(self.encoding))
            self.stream.flush()
        except OSError as error:
            self.failure = error
            # What is left in its buffer would fail again when Python exits.
            with suppress(OSError), open(os.devnull, "wb") as nowhere:  # noqa: PTH123
                os.dup2(nowhere.fileno(), self.fileno())
        return len(text)


@contextmanager
def safe_streams() -> Iterator[None]:
    """A command runs to its end whatever becomes of its output. Only output that was wanted is missed."""
    out, err = _Stream(sys.stdout), _Stream(sys.stderr)
    try:
        with redirect_stdout(out), redirect_stderr(err):  # type: ignore[type-var]
            yield
    finally:
        if out.failure and out.failure.errno not in READER_GONE:
            err.write(f"Error: Cannot write the output: {out.failure.strerror}.\n")
            raise SystemExit(1)
