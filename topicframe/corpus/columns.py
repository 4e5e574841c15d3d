"""Columns of metadata in one form: ISO dates, numbers, None for missing, and one spelling for each value.

A cell changes only where its column can be read in one way. A column's name never decides.
"""

import warnings
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import MAXYEAR
from typing import Any

import numpy as np

from topicframe.compute import ragged
from topicframe.corpus import dates, numbers
from topicframe.corpus.patterns import pattern
from topicframe.corpus.recipe import Recipe
from topicframe.corpus.spellings import CERTAINLY_MISSING, label_counts, like_known, merged, name_key
from topicframe.errors import InputError, printable

Columns = Mapping[str, Sequence[object]]
Cells = list[Any]  # as JSON holds them: text, numbers, booleans, lists of those, and None

NO_NUMBER = {mark.casefold() for mark in CERTAINLY_MISSING} | {
    "na", "n.d.", "-", "–", "—",
    ".", "..", "...", "--", "?", "nd", "n.d", "n. d.", "s.d.", "o.j.", "k.a.", "no date", "undated",
    "unknown", "missing", "in press", "forthcoming", "tbd", "#div/0!", "#value!", "#ref!", "#num!",
}  # fmt: skip
_DOTTED_MONTH = pattern(r"(?:0?[1-9]|1[0-2])\.(?:19|20)\d\d|(?:19|20)\d\d\.(?:0[1-9]|1[0-2])")
_ISO_DATE = pattern(r"\d{4}(?:-\d\d(?:-\d\d(?:T.+)?)?)?")
_PLAIN_NUMBER = pattern(r"[+-]?\d+(?:[.,]\d+)?")
_TIME_NAMES = ("date", "day", "time", "timestamp", "created", "created_at", "created_utc")  # only for a hint
LABELS = "labels"  # the reading of a column that is neither numbers nor dates
_WIDE = dict(zip(range(ord("！"), ord("～") + 1), range(ord("!"), ord("~") + 1), strict=True))  # as ASCII
_SHOWN = 8  # columns that a note names, and cells that a hint looks at
_SCALARS = {str, int, float, type(None)}


@dataclass(frozen=True)
class ColumnRules:
    """What settles a column that could be read in two ways. The first four are options of `read`."""

    date_order: str | None = None
    decimal: str | None = None
    dates: Collection[str] = ()
    missing: Collection[str] = ()
    earlier: Mapping[str, str] = field(default_factory=dict)  # how a fit read each of its columns
    decimal_commas: bool = False  # whether the file's layout suggests them

    @classmethod
    def of(cls, recipe: Recipe, names: Iterable[str]) -> "ColumnRules":
        """The rules by which a corpus was read, for new columns with these names."""
        options = recipe.options
        declared = set(map(name_key, options.get("dates", ())))
        dated = [name for name in names if name_key(name) in declared]
        return cls(
            options.get("date_order"),
            options.get("decimal"),
            dated,
            options.get("missing", ()),
            recipe.columns,
        )


def plain_values(name: str, column: object) -> Cells:
    """A column in the types that any file can hold."""
    if isinstance(column, str | bytes) or not isinstance(column, Iterable):
        raise InputError(f"{name} must be a list with one entry per document, not {column!r:.40}.")

    def plain(value: object) -> object:
        if isinstance(value, np.number | np.bool_ | np.str_ | np.ndarray):
            value = value.tolist()
        if isinstance(value, list | tuple):
            return [plain(part) for part in value]
        if ragged.is_missing(value):
            return None
        return value if isinstance(value, str | int | float) else str(value)

    listed = list(column)
    return listed if set(map(type, listed)) <= {str, int, bool, type(None)} else list(map(plain, listed))


def cleaned(
    columns: Columns, rules: ColumnRules | None = None
) -> tuple[dict[str, Cells], dict[str, str], list[str]]:
    """Columns of plain values in their clean form, how each was read, and notes of what changed.

    A column that can be read in two ways stays as typed, and `as_used` refuses it.
    """
    rules = rules or ColumnRules()
    earlier = {name_key(name): reading for name, reading in rules.earlier.items()}
    before = {name: earlier.get(name_key(name)) for name in columns}
    given = {name: _without(column, rules.missing) for name, column in columns.items()}
    cells = {
        name: _measurable(column)
        for name, column in given.items()
        if name in rules.dates or (before[name] != LABELS and str in set(map(type, column)))
    }
    found = {name: numbers.readings(distinct) for name, distinct in cells.items() if distinct}
    marks = {numbers.evident_mark(readings) for readings in found.values()} - {None}
    usual = next(iter(marks)) if len(marks) == 1 else "," if rules.decimal_commas or marks else None
    result, readings, notes, changes = {}, {}, [], []
    for name, column in given.items():
        values = reading = None
        order = rules.date_order or (before[name] if before[name] in dates.ORDERS else None)
        mark = rules.decimal or (before[name] if before[name] in numbers.MARKS else None)
        try:
            if name in rules.dates:
                values, reading = _declared_dates(name, column, cells[name], order)
            elif name in found:
                values, reading = _measures(cells[name], found[name], order, mark, usual)
        except dates.Unclear as doubt:
            notes.append(f"The column {name!r} stays as typed: {doubt}")
            result[name], readings[name] = _without(column, CERTAINLY_MISSING), LABELS
            continue
        if values is None:
            result[name] = merged(column)
            reading = LABELS if any(isinstance(cell, str) for cell in result[name]) else None
        else:
            result[name] = _converted(column, values)
        beyond_years = (type(cell) in (int, float) and cell > MAXYEAR for cell in result[name][:_SHOWN])
        if name_key(name) in _TIME_NAMES and any(beyond_years):
            notes.append(f"The column {name!r} holds numbers. If they stand for dates, name it in dates=")
        if reading:
            readings[name] = reading
        if change := _example(columns[name], result[name]):
            changes.append(f"{name:.40} ({change})")
    if changes:
        more = f" and {len(changes) - _SHOWN:,} more" if len(changes) > _SHOWN else ""
        notes.append(f"Cleaned columns (as_typed=): {', '.join(changes[:_SHOWN])}{more}")
    return result, readings, notes


def as_used(name: str, values: Sequence[object], compact_dates: bool = True) -> Cells:
    """A column's values as a table or formula takes them. This is where a doubt about it is raised.

    With `compact_dates`, numbers such as 202103 are months, since 202112 to 202201 is not a step of 89.
    """
    if not set(map(type, values)) <= _SCALARS:
        return list(values)
    cells, is_text = _measurable(values), str in set(map(type, values))
    plain = [cell.removesuffix(".0") for cell in cells]
    if compact_dates and (days := dates.compact_dates(plain)):
        return [None if value is None else days.get(_spelt(value).removesuffix(".0")) for value in values]
    if is_text and _are_dates(cells) and (years := {cell for cell in cells if len(cell) == 4}):
        message = f"The column {name!r} has dates that are only a year, such as {min(years)}."
        warnings.warn(printable(f"{message} They are placed in the middle of it."), stacklevel=1)
        return [f"{value}-07-02" if value in years else value for value in values]
    if is_text and cells and not _are_dates(cells):
        try:
            # Text that would have been read as numbers was left by `cleaned` for a reason, such as its file.
            _measures(cells, numbers.readings(cells), None, None, "," if "." in "".join(cells) else None)
        except dates.Unclear as doubt:
            message = f"The column {name!r} can be read in two ways: {doubt}, and read the file again."
            raise InputError(message) from None
    # Only a warning, since versions must remain usable as levels.
    dotted = [cell for cell in cells if not _ISO_DATE.fullmatch(cell)] if is_text else []
    if dates.may_be_versions(dotted):
        message = f"The column {name!r} has values such as {dotted[0]}, which are taken as labels."
        advice = "If they are dates, read the file with date_order= dmy, mdy or ymd."
        warnings.warn(printable(f"{message} {advice}"), stacklevel=1)
    if not cells and "NA" in values:
        message = f"The column {name!r} has the value NA, which is taken as a level like any other."
        advice = "If it means missing, read the file with missing='NA'."
        warnings.warn(printable(f"{message} {advice}"), stacklevel=1)
    return list(values)


def are_compact_dates(values: Sequence[object]) -> bool:
    """Whether every value is a date such as 202103 or 20210325."""
    return bool(dates.compact_dates([cell.removesuffix(".0") for cell in _measurable(values)]))


def _are_dates(cells: Collection[str]) -> bool:
    """Whether they are in ISO form, and some are more than a year."""
    return all(map(_ISO_DATE.fullmatch, cells)) and any(len(cell) > 4 for cell in cells)


def spelt_like(columns: Columns, known: Columns, names: Iterable[str] = ()) -> dict[str, Sequence[object]]:
    """New documents' columns, with the known spelling of any name or value that differs by case or spaces.

    `names` are those of known columns whose values are not at hand.
    """
    spelt = {name_key(name): name for name in [*names, *known]}
    result: dict[str, Sequence[object]] = {}
    for name, column in columns.items():
        if name not in known and (usual := spelt.get(name_key(name), name)) not in {*columns, *result}:
            name = usual
        labels = label_counts(known.get(name, ()))
        cells = _measurable(column) if _are_dates(labels) else []
        # Alone, these could not show that they are dates.
        if cells and (str not in set(map(type, column)) or dates.may_be_years_first(cells)):
            moments = _declared_dates(name, column, cells, None)[0]
            column = [str(moments[text]) if (text := _spelt(cell)) in moments else None for cell in column]
        elif labels:
            column = like_known(column, labels)
        result[name] = column
    return result


def _spelt(cell: object) -> str:
    if isinstance(cell, float):  # it must not look like 1.200, whose mark is in doubt
        return str(cell) if cell.is_integer() else f"{cell:.17e}"
    return text if (text := str(cell).strip()).isascii() else text.translate(_WIDE)


def _without(column: Sequence[object], marks: Collection[str]) -> Cells:
    """The column with None for these marks."""
    if not marks:
        return list(column)
    return [None if str(cell).strip().removesuffix(".0") in marks else cell for cell in column]


def _measurable(column: Sequence[object]) -> list[str]:
    """The distinct cells that are not missing, if they could all be numbers or dates."""
    if not set(map(type, column)) <= _SCALARS:
        return []
    distinct = []
    for cell in dict.fromkeys(column):
        if cell is not None and (text := _spelt(cell)).casefold() not in NO_NUMBER:
            if len(text) > dates.LONGEST or not (text[0].isdecimal() or any(map(str.isdecimal, text))):
                return []
            distinct.append(text)
    return distinct


def _measures(
    cells: Collection[str], found: numbers.Readings, order: str | None, mark: str | None, usual: str | None
) -> tuple[Mapping[str, object] | None, str | None]:
    """Each cell's date or number, if the column holds those, and the order or mark that gave them."""
    if len(cells) > 1 and mark is None and all(map(_DOTTED_MONTH.fullmatch, cells)):
        choice = "Give decimal= '.', or name the column in dates="
        raise dates.Unclear(f"{next(iter(cells))!r} may be a number or a month. {choice}")
    if found:
        return numbers.chosen(found, mark, usual)
    if all(map(_PLAIN_NUMBER.fullmatch, cells)):  # codes such as 007
        return None, None
    if years := dates.first_years(cells):
        return years, None
    if dates.may_be_versions(cells):
        moments = dates.versions_as_dates(cells, order)
        return moments, order if moments else None
    return dates.iso_dates(cells, order) or (None, None)


def _declared_dates(
    name: str, column: Sequence[object], cells: Collection[str], order: str | None
) -> tuple[Mapping[str, object], str | None]:
    plain = {cell: cell.removesuffix(".0") for cell in cells}
    if all(len(text) == 4 and text.isdecimal() for text in plain.values()) and (
        cells or all(cell is None or str(cell).strip().casefold() in NO_NUMBER for cell in column)
    ):
        return {cell: int(text) for cell, text in plain.items()}, None
    if found := dates.iso_dates(list(plain.values()), order):
        return {cell: found[0][text] for cell, text in plain.items()}, found[1]
    counts = numbers.readings(cells).get(".", {})
    if moments := dates.counted_dates(set(counts.values())):
        return {cell: moments[count] for cell, count in counts.items()}, None
    raise InputError(f"Not every cell of the column {name!r} is a date. Mend it, or leave it out of dates=.")


def _converted(column: Sequence[object], values: Mapping[str, object]) -> Cells:
    """Each cell's value by its spelling, or None."""
    return [
        values[cell] if type(cell) is str and cell in values else values.get(_spelt(cell)) for cell in column
    ]


def _example(old: Sequence[object], new: Sequence[object]) -> str | None:
    """A cell that now reads differently, beyond its outer spaces and last zeros."""
    for before, after in zip(old, new, strict=True):
        if before is after or isinstance(before, list) or (text := str(before).strip()) in ("", str(after)):
            continue
        if not isinstance(after, float) or text.rstrip("0").rstrip(".") != str(after).rstrip("0").rstrip("."):
            return f"{text!r:.40} as {'missing' if after is None else after!s:.40}"
    return None
