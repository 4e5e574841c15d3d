"""A table of metadata, matched row by row to documents."""

import warnings
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from unicodedata import normalize

from topicframe.base.text_files import uncompressed
from topicframe.corpus.columns import plain_values
from topicframe.errors import InputError, printable
from topicframe.reading import guesses
from topicframe.reading.formats import open_source
from topicframe.reading.options import ReadOptions, as_path, is_file, is_frame, is_none, is_path
from topicframe.reading.records import (
    Columns,
    Records,
    as_integer,
    find_column,
    frame_records,
    is_filled,
    listed,
)
from topicframe.reading.source import Source


def _exact(value: object) -> str:
    return normalize("NFC", str(as_integer(value)).strip())


def _path(value: object) -> Path:
    return Path(_exact(value).replace("\\", "/").casefold())


def _stem(value: object) -> str:
    """A file's name without its folders and suffix. What follows the dot in "smith.2001" is no suffix."""
    path = uncompressed(_path(value))
    return path.stem if path.suffix[1:2].isalpha() and len(path.suffix) <= len(".docx") else path.name


def _folder_and_stem(value: object) -> str:
    return f"{_path(value).parent.name}/{_stem(value)}"


def _number(value: object) -> str:
    """A spreadsheet drops the zeros of 007."""
    return (stem.lstrip("0") or "0") if (stem := _stem(value)).isdecimal() else stem


# From the strictest on. A looser one is used only if it matches more, and keeps the documents apart.
_KEYS: tuple[Callable[[object], str], ...] = (_exact, _folder_and_stem, _stem, _number)


def table_of(table: object) -> tuple[Records, Columns]:
    """A file, a frame or a dictionary of columns."""
    if isinstance(table, Mapping):
        columns = {str(name): plain_values(name, column) for name, column in table.items()}
        if len(set(map(len, columns.values()))) != 1:
            raise InputError("The columns of metadata must all have the same length.")
        return Records(name="metadata"), columns
    if is_path(table):
        if not is_file(table):
            raise InputError(f"There is no file {table!s:.200}. Give metadata= a table.")
        records = open_source(Source(as_path(table), ReadOptions(header=True)))
    elif is_frame(table):
        records = frame_records(table)
        records.name = "metadata"
    else:
        raise InputError(f"metadata must be a file, a pandas frame or a dictionary, not {table!r:.40}.")
    if not isinstance(records, Records) or not any((columns := records.table()).values()):
        raise InputError(f"{table!s:.200} has no rows of metadata.")
    return records, {name: plain_values(name, columns[name]) for name in records.columns or columns}


def matched(
    records: Records,
    table: Columns,
    ids: Sequence[object] | None,
    count: int,
    key: str | None,
    notes: list[str],
) -> tuple[Columns, list[object] | None]:
    """The table's columns in the order of `count` documents, and its ids if they had none."""
    rows = len(next(iter(table.values())))
    named = None if key is None or is_none(key) else find_column(records, "metadata_id", key, table)
    if ids is None and not is_none(key):
        named = named or records.id or guesses.id_column(table)
        for numbers in (range(count), range(1, count + 1)):
            if named and set(map(_exact, table[named])) == set(map(str, numbers)):
                ids = numbers
    if ids is None or is_none(key):
        if rows != count:
            raise InputError(
                f"{records.name} has {rows:,} rows for {count:,} documents, which cannot be joined in order. "
                "Give the documents ids with id=, or give a row for each."
            )
        notes.append(f"Joined {records.name} to the documents in order")
        if ids is None and named:
            return {name: column for name, column in table.items() if name != named}, table[named]
        return table, None
    column, places = _best_match(records, table, ids, [named] if named else list(table))
    notes.append(f"Joined {records.name} by its column {column!r} (metadata_id=)")
    if lost := [str(id_) for id_, place in zip(ids, places, strict=True) if place is None]:
        notes.append(
            f"{len(lost):,} of {count:,} documents have no row in {records.name} ({listed(lost, 3)})"
        )
        warnings.warn(printable(f"{notes[-1]}, so its columns are missing for them."), stacklevel=2)
    return {
        name: [None if place is None else cells[place] for place in places]
        for name, cells in table.items()
        if name != column
    }, None


def _best_match(
    records: Records, table: Columns, ids: Sequence[object], candidates: list[str]
) -> tuple[str, list[int | None]]:
    """The column that names most of the documents, and each document's row."""
    best: dict[str, tuple[int, list[str], list[str]]] = {}
    distinct = len(set(map(_exact, ids)))
    for key in _KEYS:
        wanted = list(map(key, ids))
        if len(known := set(wanted)) < distinct:
            continue
        for name in candidates:
            cells = [key(cell) if is_filled(cell) else "" for cell in table[name]]
            if (found := len(known.intersection(cells))) > best.get(name, (0,))[0]:
                best[name] = found, wanted, cells
        if any(found == distinct for found, *_ in best.values()):
            break
    most = max((found for found, *_ in best.values()), default=0)
    leaders = [name for name in best if best[name][0] == most]
    evident = records.id if records.id in leaders else guesses.id_column({n: table[n] for n in leaders})
    # Among numbers, any column of small ones matches a few documents by chance.
    by_chance = not evident and len(candidates) > 1 and 2 * most < min(distinct, len(table[candidates[0]]))
    if not leaders or by_chance:
        raise InputError(
            f"No column of {records.name} names the documents, whose ids are {listed(map(str, ids[:3]))} "
            f"and so on. Its columns are {listed(table)}. Add such a column, name it with "
            "metadata_id=, or give that 'none' to join the rows in order."
        )
    choices = {}
    for name in [evident] if evident else leaders:
        _, wanted, cells = best[name]
        rows = {cell: row for row, cell in enumerate(cells) if cell}
        choices[name] = [rows.get(id_) for id_ in wanted]
    name, places = next(iter(choices.items()))
    if any(other != places for other in choices.values()):
        raise InputError(f"{listed(leaders)} could each name the documents. Give metadata_id=.")
    _, wanted, cells = best[name]
    times = Counter(cells)
    if twice := next((id_ for id_ in wanted if id_ and times[id_] > 1), None):
        raise InputError(
            f"{records.name} has {times[twice]} rows for {twice!r:.60} under {name!r}. Keep one."
        )
    return name, places
