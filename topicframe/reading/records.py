"""Documents as cells under named columns, whichever file they came from."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import TYPE_CHECKING, Any

from topicframe.base.options import as_list
from topicframe.corpus.columns import name_key as name_key
from topicframe.errors import InputError, whole_number

if TYPE_CHECKING:
    import pandas as pd

_FRAME_ROWS = 4096
SAMPLE_ROWS = 500  # that guesses about the header and the text column look at
MAX_COLUMNS = 20_000
Row = tuple[int, Sequence[Any]]  # a line number and the cells
Record = dict[str, Any]  # a document's cells by column name
Columns = dict[str, list[Any]]
Numbered = Iterator[tuple[int, Record]]  # with each one's line


@dataclass
class Records:
    """A file's documents. A reader may set the fields after `rows` until it has given the first row.

    Parameters
    ----------
    rows
        Each document's line, or number, and its cells by column name. It is run through once.
    columns
        The column names, where they are known before the rows.
    text, id, authors
        The columns that hold these, where the format settles it. The user's options overrule them.
    grid
        Whether the cells came by position, so that a row may be cut short and a number spelt out.
    decimal_commas
        Whether the layout suggests a country that writes 1.200 for twelve hundred.
    """

    rows: Numbered
    columns: list[str] = field(default_factory=list)
    text: str | list[str] | None = None
    id: str | None = None
    authors: str | None = None
    grid: bool = False
    decimal_commas: bool = False
    name: str = ""  # for messages; the file's, unless the reader gives another
    notes: list[str] = field(default_factory=list)


def frame_records(frame: "pd.DataFrame") -> Records:
    """A pandas frame. An index other than 0, 1, 2 gives the ids."""
    columns = column_names(frame.columns)
    # A column at a time, which for pandas' own types is several times as quick as `itertuples`.
    blocks = (frame.iloc[first : first + _FRAME_ROWS] for first in range(0, len(frame), _FRAME_ROWS))
    rows: Iterable[tuple[Any, ...]] = chain.from_iterable(
        zip(*(column.tolist() for _, column in block.items()), strict=True) for block in blocks
    )
    plain = frame.index.name is None and frame.index.tolist() == list(range(len(frame)))
    if not plain:
        columns = column_names([*columns, frame.index.name or "index"])
        rows = ((*row, label) for row, label in zip(rows, frame.index, strict=True))
    records = enumerate((dict(zip(columns, row, strict=True)) for row in rows), 1)
    return Records(records, columns, id=None if plain else columns[-1])


def is_filled(cell: object) -> bool:
    return cell is not None and not (isinstance(cell, str) and not cell.strip())


def filled(cells: Sequence[object]) -> list[int]:
    return [at for at, cell in enumerate(cells) if is_filled(cell)]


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


def matches(wanted: object, columns: Sequence[str]) -> list[str]:
    if str(wanted) in columns:
        return [str(wanted)]
    return [column for column in columns if name_key(column) == name_key(wanted)]


def listed(columns: Sequence[str], most: int = 40) -> str:
    return ", ".join(f"{column!r:.60}" for column in columns[:most]) + (
        ", ..." if len(columns) > most else ""
    )


def find_column(records: Records, option: str, wanted: object, columns: Sequence[str]) -> str:
    """The column that an option names, in any case."""
    found = matches(wanted, columns)
    if len(found) != 1:
        raise InputError(
            f"{records.name} has {'more than one' if found else 'no'} column {wanted!r:.60}. "
            f"Give {option}= one of: {listed(columns)}."
        )
    return found[0]


def find_columns(records: Records, option: str, wanted: object, columns: Sequence[str]) -> list[str]:
    """The columns that an option names, in a list or joined by commas."""
    names = as_list(wanted, is_one=lambda text: matches(text, columns))
    return [find_column(records, option, name, columns) for name in names]
