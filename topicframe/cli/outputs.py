"""The files that commands write.

Without --overwrite, each replaces only an earlier one of its kind. With it or without, none replaces a file
that the same command reads.
"""

import codecs
import mmap
import os
import re
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from topicframe.base.files import PathLike, check_output, is_same_file, replacing
from topicframe.cli.shared import print_frame
from topicframe.errors import InputError
from topicframe.reading.options import as_path, is_file, vocabulary_beside

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure
SIGNATURE = "Made with topicframe"
# How each kind of plot starts, and how it holds the signature.
PLOTS = {
    ".png": (b"\x89PNG", "Creator\0{}"),
    ".svg": (b"<?xml", "<dc:title>{}<"),
    ".pdf": (b"%PDF", "/Creator ({})"),
}
LONGEST_HEADER = 1 << 24  # bytes that are read of a first line, in case the file has no line ends
TABLE, CSV_START = "this table", codecs.BOM_UTF8 + b'"'
# Every other argument or flag that names a file or folder is an input, a plugin's flags among them.
OUTPUT_FLAGS = ("out", "report", "plot", "reference_out", "key_out")
CORPUS_FLAGS = ("source", "words_of", "documents")  # a file of counts has its vocabulary in another
overwrite_flag = click.option(
    "--overwrite", is_flag=True, help="Replace an output file whatever it holds, unless it is an input."
)


class Outputs:
    """Checks each of a command's outputs before any work is done. A path of None is not wanted.

    `revised` is the parameter with a fit that the command may save in place, because it keeps all that the
    fit holds.
    """

    def __init__(self, overwrite: bool, revised: str | None = None) -> None:
        self.overwrite, self.in_use = overwrite, _named_inputs(revised)

    def fit(self, path: PathLike | None, documents: bool = True) -> None:
        """One without its documents cannot stand in for a full fit, so it is a kind of its own."""
        kind = "a saved fit" if documents else "a fit saved without its documents"
        self._claim(path, kind, lambda file: _is_fit(file, documents))

    def report(self, path: PathLike | None) -> None:
        self._claim(path, "a report", lambda file: _holds(file, b"<!doctype html>", f"<footer>{SIGNATURE}"))

    def new(self, path: PathLike) -> None:
        """A file that no later run could make again, so that only --overwrite replaces it."""
        self._claim(path, "empty", lambda file: False)

    def plot(self, path: PathLike | None) -> None:
        if path is not None:
            check_output(path, self.in_use)
            if (suffix := Path(path).suffix.lower()) not in PLOTS:
                raise InputError(f"A plot's name must end in one of {', '.join(PLOTS)}.")
            start, mark = PLOTS[suffix]
            self._claim(
                path, "a plot by topicframe", lambda file: _holds(file, start, mark.format(SIGNATURE))
            )

    def table(self, path: PathLike | None, as_json: bool = False) -> None:
        """Which table it is shows only once the columns are known, in `write_table`."""
        if path is None:
            return
        if as_json:
            raise InputError("--out writes CSV. For a JSON file, give --json alone and redirect the output.")
        from topicframe.views.table_files import table_separator
        from topicframe.views.typeset import is_sealed

        self._claim(path, TABLE, lambda file: _header(file).startswith(CSV_START) or is_sealed(file))
        table_separator(path)

    def deliver(self, frame: "pd.DataFrame", path: PathLike | None, as_json: bool, tally: str = "") -> None:
        """Write a table to `path`, or print it if there is none. `tally` says what it holds."""
        if path is None:
            print_frame(frame, as_json)
        else:
            self.write_table(frame, path)
        if said := f"{tally}{f' Wrote {path}' * (path is not None)}".strip():
            click.echo(said, err=True)

    def write_table(self, frame: "pd.DataFrame", path: PathLike) -> None:
        from topicframe.views.table_files import write_table
        from topicframe.views.typeset import is_sealed, is_untouched

        def has_these_columns(file: Path) -> bool:
            if is_sealed(file):
                return is_untouched(file, frame)
            with tempfile.TemporaryDirectory() as folder:
                write_table(frame.head(0), empty := Path(folder, Path(path).name))
                return _header(file) == _header(empty)

        self._spare(path, TABLE, has_these_columns)
        write_table(frame, path)

    def _claim(self, path: PathLike | None, kind: str, is_kind: Callable[[Path], bool]) -> None:
        if path is not None:
            self.in_use.append(check_output(path, self.in_use))
            self._spare(path, kind, is_kind)

    def _spare(self, path: PathLike, kind: str, is_kind: Callable[[Path], bool]) -> None:
        file, is_earlier_output = Path(path).expanduser(), False
        if not file.exists():
            return
        with suppress(OSError):
            is_earlier_output = bool(file.stat().st_size) and is_kind(file)
        # In a folder of documents, a table could be read as one of them.
        if (kind == TABLE or not is_earlier_output) and self._is_in_input_folder(file):
            raise InputError(f"{path} is a file in an input folder. Choose another output path.")
        if not (self.overwrite or is_earlier_output) and file.stat().st_size:
            raise InputError(f"{path} exists and is not {kind}. Choose another name, or add --overwrite.")

    def _is_in_input_folder(self, file: Path) -> bool:
        """Each entry is compared, since one may be a link to a file elsewhere."""
        walks = (os.walk(os.path.expanduser(source)) for source in self.in_use)  # noqa: PTH111
        entries = (Path(folder, name) for walk in walks for folder, _, names in walk for name in names)
        return any(is_same_file(file, entry) for entry in entries)


def _named_inputs(revised: str | None) -> list[Path]:
    """The files and folders that the running command's arguments and flags name, or that go with those."""
    context = click.get_current_context()
    given = {**context.params, "further arguments": context.args}
    values = (value for name, value in given.items() if name not in (*OUTPUT_FLAGS, revised))
    texts = [text for value in values for text in (value if isinstance(value, list | tuple) else [value])]
    paths = [as_path(text) for text in texts if text and isinstance(text, str | os.PathLike)]
    beside = (vocabulary_beside(as_path(given[name])) for name in CORPUS_FLAGS if is_file(given.get(name)))
    return [*filter(os.path.lexists, paths), *filter(None, beside)]


def write_plot(figure: "Figure", path: PathLike) -> None:
    with replacing(path) as scratch:
        figure.savefig(scratch, format=Path(path).suffix[1:].lower(), metadata={"Creator": SIGNATURE})


def _is_fit(path: Path, may_hold_documents: bool) -> bool:
    import h5py

    with path.open("rb") as stream, h5py.File(stream, "r") as file:
        return "topicframe_format" in file.attrs and (may_hold_documents or not len(file.get("document", ())))


def _holds(path: Path, start: bytes, mark: str) -> bool:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return content[: len(start)] == start and content.find(mark.encode()) >= 0


def _header(path: Path) -> bytes:
    """A table's first line, with the columns of however many topics as one."""
    with path.open("rb") as file:
        return re.sub(rb'([,\t]"topic_\d+")+', b"topics", file.readline(LONGEST_HEADER))
