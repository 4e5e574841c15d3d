"""Documents as cells under named columns, whichever file they came from."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, groupby
from typing import TYPE_CHECKING, Any

import numpy as np

from topicframe.base.options import as_list
from topicframe.corpus.spellings import name_key
from topicframe.corpus.stored import BUNDLE, bundles
from topicframe.errors import InputError, whole_number

if TYPE_CHECKING:
    import pandas as pd

SAMPLE_ROWS = 500  # that guesses look at: enough to meet a column that is seldom filled
MAX_COLUMNS = 20_000  # more than a spreadsheet can have. Larger tables of counts need a sparse format
_EXACT = 2**53  # up to which a float holds every whole number
Row = tuple[int, Sequence[object]]  # a line number and the cells
Record = dict[str, Any]  # a document's cells by column name, each whatever its file's library gave
Columns = dict[str, list[Any]]
Numbered = Iterator[tuple[int, Record]]  # with each one's line


@dataclass
class Block:
    """Some documents, by column.

    Parameters
    ----------
    lines
        Each one's line, or number.
    columns
        A list of cells for each name.
    padded
        Whether None stands for a cell beyond the end of its row.
    """

    lines: Sequence[int]
    columns: Columns
    padded: bool = False

    @classmethod
    def of(cls, lines: Sequence[int], records: Sequence[Record]) -> "Block":
        names = dict.fromkeys(chain.from_iterable(records))
        whole_number("The number of columns", len(names), 0, MAX_COLUMNS)
        return cls(lines, {name: [record.get(name) for record in records] for name in names})

    def column(self, name: str) -> list[Any]:
        return self.columns.get(name) or [None] * len(self.lines)


@dataclass
class Records:
    """A file's documents. A reader may set the fields after `rows` until it has given the first row.

    Parameters
    ----------
    rows
        Each document's line, or number, with its cells by column name; or, which is quicker, Blocks of
        many documents. It is run through once.
    columns
        The column names, where they are known before the rows.
    text, id, authors
        The columns that hold these, where the format settles it. The user's options overrule them.
    grid
        Whether the cells came by position, so that a row may be cut short and a number spelt out.
    decimal_commas
        Whether the layout suggests a country that writes 1.200 for twelve hundred.
    """

    rows: Iterable[tuple[int, Record] | Block] = ()
    columns: list[str] = field(default_factory=list)
    text: str | list[str] | None = None
    id: str | None = None
    authors: str | None = None
    grid: bool = False
    decimal_commas: bool = False
    name: str = ""  # for messages; the file's, unless the reader gives another
    notes: list[str] = field(default_factory=list)

    def blocks(self) -> Iterator[Block]:
        """The documents that have not yet been taken."""
        return _in_blocks(self.rows)

    def table(self) -> Columns:
        """All the documents at once."""
        return stacked(self.blocks(), self.columns)


def _in_blocks(rows: Iterable[Any]) -> Iterator[Block]:
    def length(row: tuple[int, Record]) -> int:
        return len(text) if isinstance(text := row[1].get("text"), str) else 0

    for form, run in groupby(rows, type):
        if form is Block:
            yield from (block for block in run if block.lines)
        else:
            yield from (Block.of(*zip(*bundle, strict=True)) for bundle in bundles(run, length))


def stacked(blocks: Iterable[Block], names: Iterable[str] = ()) -> Columns:
    """The blocks' columns end to end, after those with these names. A cell that a block lacks is None."""
    columns, count = Columns({name: [] for name in names}), 0
    for block in blocks:
        if new := [name for name in block.columns if name not in columns]:
            whole_number("The number of columns", len(columns) + len(new), 0, MAX_COLUMNS)
            columns |= {name: [None] * count for name in new}
        for name, column in columns.items():
            column += block.column(name)
        count += len(block.lines)
    return columns


def frame_records(frame: "pd.DataFrame") -> Records:
    """A pandas frame. An index other than 0, 1, 2 gives the ids."""
    has_ids = frame.index.name is not None or frame.index.tolist() != list(range(len(frame)))
    names = column_names([*frame.columns, *[frame.index.name or "index"] * has_ids])

    def blocks() -> Iterator[Block]:
        step = 8 * BUNDLE  # since pandas is slow to make a slice
        for first in range(0, len(frame), step):
            part = frame.iloc[first : first + step]
            cells = [_cells(column) for _, column in part.items()] + [part.index.tolist()] * has_ids
            yield Block(range(first + 1, first + 1 + len(part)), dict(zip(names, cells, strict=True)))

    return Records(blocks(), names, id=names[-1] if has_ids else None)


def _cells(column: "pd.Series") -> list[object]:
    zone = getattr(column.dtype, "tz", None)
    if column.dtype.kind == "M" and str(zone) in ("None", "UTC") and isinstance(column.values, np.ndarray):
        return spelt_moments(column.values, zone is not None)
    return column.tolist()


def spelt_moments(moments: np.ndarray, in_utc: bool) -> list[object]:
    """NumPy's dates and times as `str` spells Python's, several times as quickly as by way of those."""
    seconds = moments.astype("datetime64[s]")
    spelt, parted = np.datetime_as_string(seconds).tolist(), np.flatnonzero(moments > seconds)
    for at, text in zip(parted.tolist(), np.datetime_as_string(moments[parted], "us").tolist(), strict=True):
        spelt[at] = text
    zone = "+00:00" * in_utc
    return [None if text == "NaT" else text.replace("T", " ") + zone for text in spelt]


def is_filled(cell: object) -> bool:
    return bool(cell.strip()) if isinstance(cell, str) else cell is not None


def filled(cells: Sequence[object]) -> list[int]:
    return [at for at, cell in enumerate(cells) if is_filled(cell)]


def as_integer(cell: object) -> object:
    """3 for 3.0, since workbooks and statistical programs hold every number as a float."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < _EXACT else cell


def column_names(cells: Iterable[object]) -> list[str]:
    """Distinct names. A column without one is named by its number from 1."""
    names: dict[str, None] = {}
    for number, cell in enumerate(cells, 1):
        name = ("" if cell is None else str(cell).strip()) or str(number)
        while name in names:
            name += f" ({number})"
        names[name] = None
    whole_number("The number of columns", len(names), 0, MAX_COLUMNS)
    return list(names)


def matches(wanted: object, columns: Collection[str]) -> list[str]:
    """The column with this name, or else those that differ from it only by case and spaces."""
    if str(wanted) in columns:
        return [str(wanted)]
    return [column for column in columns if name_key(column) == name_key(wanted)]


def listed(names: Iterable[str], most: int = 40) -> str:
    """For a message. By default it names all the columns of any usual table."""
    shown = [f"{name!r:.60}" for name in names]
    return ", ".join(shown[:most] + ["..."] * (len(shown) > most))


def find_column(records: Records, option: str, wanted: object, columns: Collection[str]) -> str:
    """The column that an option names, in any case."""
    found = matches(wanted, columns)
    if len(found) != 1:
        raise InputError(
            f"{records.name} has {'more than one' if found else 'no'} column {wanted!r:.60}. "
            f"Give {option}= one of: {listed(columns)}."
        )
    return found[0]


def find_columns(records: Records, option: str, wanted: object, columns: Collection[str]) -> list[str]:
    """The columns that an option names, in a list or joined by commas."""
    names = as_list(wanted, is_one=lambda text: matches(text, columns))
    return [find_column(records, option, name, columns) for name in names]
