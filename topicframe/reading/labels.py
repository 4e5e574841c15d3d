"""The columns beside the text as ids, authors and metadata."""

import warnings
from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any

from topicframe.base.options import as_list
from topicframe.base.text_files import TextFile
from topicframe.corpus import Corpus
from topicframe.corpus.columns import ColumnRules, cleaned, plain_values
from topicframe.corpus.corpus import SOURCE
from topicframe.corpus.patterns import pattern
from topicframe.corpus.recipe import LAYOUT, Recipe
from topicframe.errors import InputError, printable
from topicframe.reading import guesses
from topicframe.reading.authors import spelt_alike, split_authors
from topicframe.reading.options import ReadOptions, as_path, is_file, is_none, is_path
from topicframe.reading.records import (
    Columns,
    Records,
    find_column,
    find_columns,
    is_filled,
    listed,
    matches,
)

_INTEGER = pattern(r"0|-?[1-9][0-9]{0,14}")  # a leading 0, or more digits than a float holds, make a code
_SETTINGS = (*LAYOUT, "encoding", "date_order", "decimal", "author_separator")


def with_columns(
    corpus: Corpus, columns: Columns, records: Records, options: ReadOptions, earlier: Recipe | None
) -> Corpus:
    """The corpus with its ids, authors and cleaned metadata, and with the recipe that gave them."""
    for name in [name for name in columns if name.isdecimal() and int(name) <= len(records.columns)]:
        if not any(map(is_filled, columns[name])):  # a margin, with neither a name nor values
            del columns[name]
    before = earlier.options if earlier else {}

    def given(option: str) -> Any:
        """The user's choice, or else those of the fit's columns that are here too."""
        if (value := getattr(options, option)) is not None or option not in before:
            return value
        if isinstance(before[option], list):
            return [name for name in before[option] if matches(name, columns)]
        return before[option] if is_none(before[option]) or matches(before[option], columns) else None

    ids = records.id if given("id") is None else given("id")
    if ids is None and (ids := guesses.id_column(columns)):
        records.notes.append(f"Ids are from the column {ids!r} (id=)")
    kept: dict[str, Any] = {"id": "none"} if is_none(ids) else {}
    if names_column(ids, columns) and (columns or options.metadata is None):
        kept["id"] = find_column(records, "id", ids, columns)
        as_typed = any(matches(name, [kept["id"]]) for name in as_list(given("as_typed")))
        ids = columns[kept["id"]] if as_typed else _label_cells(columns[kept["id"]], records.grid)
    elif names_column(ids, columns):  # a column of the table that is to be joined
        options, ids = replace(options, metadata_id=options.metadata_id or ids), None
    ids = _entries("id", ids, len(corpus))
    if options.metadata is not None:
        ids = _join(columns, records, options, ids, len(corpus))
    authors = records.authors if given("authors") is None else given("authors")
    for option in ("as_typed", "dates"):
        if given(option):
            kept[option] = find_columns(records, option, given(option), columns)
    typed = kept.get("as_typed", [])
    if names_column(authors, columns):
        name = kept["authors"] = find_column(records, "authors", authors, columns)
        authors = columns[name] if name in typed else _label_cells(columns[name], records.grid)
        if marks := options.missing_marks:
            authors = [None if str(cell) in marks else cell for cell in authors]
    used = (kept.get("id"), kept.get("authors"))
    plain = {name: plain_values(name, column) for name, column in columns.items() if name not in used}
    if SOURCE in plain:
        plain[SOURCE] = _label_cells(plain[SOURCE], records.grid)
    free = {name: column for name, column in plain.items() if name not in (*typed, SOURCE, "file", "folder")}
    rules = ColumnRules(
        options.date_order, options.decimal, kept.get("dates", ()), options.missing_marks,
        earlier.columns if earlier else {}, records.decimal_commas,
    )  # fmt: skip
    clean, readings, notes = cleaned(free, rules)
    kept |= {name: getattr(options, name) for name in _SETTINGS if getattr(options, name) is not None}
    kept |= {name: value for name, value in (("text", options.text), ("missing", rules.missing)) if value}
    corpus = replace(
        corpus,
        metadata=plain | clean,
        notes=(*corpus.notes, *records.notes, *notes),
        recipe=Recipe(kept, readings),
    )
    return _labelled(corpus, ids, authors, options.author_separator, merge=kept.get("authors") not in typed)


def _join(
    columns: Columns, records: Records, options: ReadOptions, ids: list[object] | None, count: int
) -> list[object] | None:
    """Add the columns of `metadata=`, and give the ids. A file's row describes all the documents in it."""
    from topicframe.reading import joining

    about, table = joining.table_of(options.metadata)
    in_order = isinstance(options.metadata, dict) and not guesses.id_column(table)
    key = options.metadata_id or ("none" if in_order else None)
    more, named = joining.matched(about, table, ids or columns.get("file"), count, key, records.notes)
    records.decimal_commas |= about.decimal_commas
    if twice := [name for name in more if name in columns]:
        message = f"The documents already have {listed(twice)}, so those of {about.name} end in '_metadata'."
        warnings.warn(printable(message), stacklevel=2)
    columns |= {f"{name}_metadata" if name in twice else name: column for name, column in more.items()}
    return ids or (named and _label_cells(named, about.grid))


def _labelled(
    corpus: Corpus, ids: list[object] | None, authors: object, separator: str | None, merge: bool
) -> Corpus:
    notes, teams = [], None
    if (cells := _entries("authors", authors, len(corpus))) is not None:
        teams = split_authors(cells, separator)
        if several := next((names for names in teams if len(names) > 1), None):
            notes.append(f"Authors are split as in {several[:3]} (author_separator=)")
        if merge:
            teams = spelt_alike(teams, notes)
    return replace(corpus, notes=(*corpus.notes, *notes)).labelled(teams, ids)


def names_column(value: object, columns: Collection[str]) -> bool:
    return isinstance(value, str | int) and (value in columns or not (is_none(value) or is_file(value)))


def _entries(name: str, value: object, documents: int) -> list[object] | None:
    if value is None or is_none(value):
        return None
    if not is_path(value):
        if not isinstance(value, Iterable):
            raise InputError(f"{name} must be a column, a file or a list, not {value!r:.40}.")
        return list(value)
    lines = [line.strip() for line in TextFile(as_path(value)).lines()]
    if len(lines) < documents or any(lines[documents:]):
        raise InputError(
            f"{value} has {len(lines):,} lines, but needs one for each of {documents:,} documents."
        )
    return [*lines[:documents]]


def _label_cells(column: list[object], numbers: bool) -> list[object]:
    """Empty cells as None and, if asked, a column of spelt-out whole numbers as numbers."""
    if set(map(type, column)) == {int} and not numbers:
        return column
    cells = [(cell.strip() or None) if isinstance(cell, str) else cell for cell in column]
    if numbers and all(map(_INTEGER.fullmatch, [str(cell) for cell in cells if cell is not None])):
        return [None if cell is None else int(str(cell)) for cell in cells]
    return cells
