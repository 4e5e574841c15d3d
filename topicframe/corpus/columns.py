"""Columns of metadata in one form: ISO dates, numbers, None for missing, and one spelling for each value."""

import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from topicframe.compute import ragged
from topicframe.corpus import dates, numbers
from topicframe.errors import InputError, printable

Columns = Mapping[str, Sequence[Any]]

MISSING = {
    "",
    "na",
    "n/a",
    "n.a.",
    "#n/a",
    "<na>",
    "nan",
    "nat",
    "null",
    "#null!",
    "n.d.",
    "\\n",
    "-",
    "–",
    "—",
}
# Among words these may be answers, but not among numbers or dates.
_NO_NUMBER = MISSING | {
    ".", "..", "...", "--", "?", "none", "nd", "n.d", "n. d.", "s.d.", "o.j.", "k.a.", "no date", "undated",
    "unknown", "missing", "in press", "forthcoming", "tbd", "#div/0!", "#value!", "#ref!", "#num!",
    "inf", "-inf",
}  # fmt: skip
_NAMES = {"Na", "Nan", "Nat", "Null"}
_CODE_NAME = re.compile(r"(?i:(?:\b|_)(?:id|doi|url|link|file|path|hash|key|isbn|issn|phone))$|[a-z]I[dD]$")
_TIME_NAME = re.compile(
    r"date|timestamp|utc|(?:created|published|posted|updated)(?:_?at)?$|^time$", re.IGNORECASE
)
_WIDE = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_LONGEST_LABEL = 200


def plain_values(name: str, column: Any) -> list[Any]:
    """A column as text, numbers, booleans, lists of those and None, which any file can hold."""
    if isinstance(column, str | bytes) or not isinstance(column, Iterable):
        raise InputError(f"{name} must be a list with one entry per document, not {column!r:.40}.")

    def plain(value: Any) -> Any:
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
    columns: Columns, date_order: str | None = None, decimal: str | None = None, from_file: bool = False
) -> tuple[dict[str, list[Any]], list[str]]:
    """Columns of plain values in their clean form, and notes of what changed.

    A column that can be read in two ways stays text, with a warning. Only `from_file` may numbers be dates.
    """
    result, notes, changes = {}, [], []
    cells = {
        name: _measurable(column) if _may_change(name, column, from_file) else []
        for name, column in columns.items()
    }
    found = {name: numbers.readings(distinct) for name, distinct in cells.items() if distinct}
    marks = {next(iter(readings)) for readings in found.values() if len(readings) == 1}
    mark = decimal or (marks.pop() if len(marks) == 1 else None)
    for name, column in columns.items():
        values = None
        try:
            if cells[name]:
                values = _measures(name, cells[name], found[name], date_order, mark, from_file)
        except dates.Unclear as doubt:
            notes.append(
                f"The column {name!r} stays text: {doubt}{'' if from_file else ' to topicframe.read'}"
            )
            warnings.warn(printable(notes[-1] + "."), stacklevel=3)
        if values is None:
            result[name] = _labels(column, exact=bool(_CODE_NAME.search(name)))
        elif any(isinstance(cell, str) for cell in column) or isinstance(next(iter(values.values())), str):
            result[name] = [None if cell is None else values.get(_spelt(cell)) for cell in column]
        else:
            result[name] = list(column)
        if change := _example(column, result[name]):
            changes.append(f"{name:.40} ({change})")
    if changes:
        more = f" and {len(changes) - 8:,} more" if len(changes) > 8 else ""
        notes.append(f"Cleaned columns (as_typed=): {', '.join(changes[:8])}{more}")
    return result, notes


def spelt_like(columns: Columns, known: Columns) -> dict[str, Sequence[Any]]:
    """New documents' columns, with the known spelling of any value that differs only by case or spaces."""
    result = dict(columns)
    names = {label_key(name): name for name in known}
    for name, column in columns.items():
        labels = _texts(known.get(name) or known.get(names.get(label_key(name), ""), ()))
        if labels and not _CODE_NAME.search(name):
            spellings = {label_key(label): label for label in labels}
            new = {str(cell) for cell in _flat(column) if cell is not None} - labels.keys()
            changes = {cell: spellings[key] for cell in new if (key := label_key(cell)) in spellings}
            changes |= {
                label: label for label in labels
            }  # "12" among labels may have come alone, as a number
            result[name] = _mapped(column, changes)
    return result


def label_key(label: str) -> str:
    return unicodedata.normalize("NFKC", " ".join(label.split())).casefold().removesuffix(".")


def one_spelling(counts: Counter[str], key: Callable[[str], Any] = label_key) -> dict[str, str | None]:
    """For each label, the commonest of those with its key, or None for a mark of a missing value."""
    tidy: Counter[str] = Counter()
    for label, count in counts.items():
        tidy[label.strip()] += count
    missing = {label for label in tidy if label.casefold() in MISSING} - _NAMES
    codes = tidy.keys() - missing
    if codes and all(re.fullmatch("[A-Z]{2}|EMEA|APAC|LATAM", code) for code in codes):
        missing.discard("NA")  # Namibia, or North America
    if "+" in codes:
        missing.discard("-")
    best: dict[Any, str] = {}
    spellings = {
        label: best.setdefault(key(label), label) if len(label) <= _LONGEST_LABEL else label
        for label in sorted(tidy, key=lambda label: (-tidy[label], label.endswith(".")))
        if label not in missing
    }
    return {label: spellings.get(label.strip()) for label in counts}


def _spelt(cell: Any) -> str:
    if isinstance(cell, float):  # it must not look like 1.200, whose mark is in doubt
        return str(cell) if cell.is_integer() else f"{cell:.17e}"
    return text if (text := str(cell).strip()).isascii() else text.translate(_WIDE)


def _may_change(name: str, column: Sequence[Any], from_file: bool) -> bool:
    """Numbers are final, unless a file holds them and they may stand for dates."""
    kinds = set(map(type, column))
    return str in kinds or (from_file and (float not in kinds or bool(_TIME_NAME.search(name))))


def _measurable(column: Sequence[Any]) -> list[str]:
    """The distinct cells that are not missing, if they could all be numbers or dates."""
    if not set(map(type, column)) <= {str, int, float, type(None)}:
        return []
    distinct = []
    for cell in dict.fromkeys(column):
        if cell is not None and (text := _spelt(cell)).casefold() not in _NO_NUMBER:
            if len(text) > 60 or not any(map(str.isdecimal, text)):
                return []
            distinct.append(text)
    return distinct


def _measures(
    name: str,
    cells: Collection[str],
    found: numbers.Readings,
    order: str | None,
    mark: str | None,
    counted: bool,
) -> Mapping[str, Any] | None:
    """Each cell's date or number, if the column holds those."""
    if _CODE_NAME.search(name):
        whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,14}", cell) for cell in cells)
        return {cell: int(cell) for cell in cells} if whole else None
    if years := dates.first_years(cells):
        return years
    # 2019.5 and 2019.0 are numbers, though 2019.05 may be a month.
    if not all(re.fullmatch(r"\d{4}([.,]\d)?", cell) for cell in cells) and (
        days := dates.iso_dates(cells, order)
    ):
        return days
    if not found:
        return None
    values = numbers.chosen(found, mark)
    if counted and _TIME_NAME.search(name):
        moments = dates.counted_dates(set(values.values()), days="date" in name.lower())
        if moments:
            return {cell: moments[value] for cell, value in values.items()}
    return values


def _flat(column: Sequence[Any]) -> Iterable[Any]:
    if list not in set(map(type, column)):
        return column
    return (part for cell in column for part in (cell if isinstance(cell, list) else [cell]))


def _texts(column: Sequence[Any]) -> Counter[str]:
    return Counter(cell for cell in _flat(column) if isinstance(cell, str))


def _mapped(column: Sequence[Any], changes: Mapping[str, Any]) -> list[Any]:
    return [
        [part for part in _mapped(cell, changes) if part is not None]
        if isinstance(cell, list)
        else (None if cell is None else changes.get(str(cell), cell))
        for cell in column
    ]


def _labels(column: Sequence[Any], exact: bool) -> list[Any]:
    counts = _texts(column)
    changes = one_spelling(counts, str if exact else label_key)
    return list(column) if all(old == new for old, new in changes.items()) else _mapped(column, changes)


def _example(old: Sequence[Any], new: Sequence[Any]) -> str | None:
    """A cell that now reads differently, beyond its outer spaces and last zeros."""
    for before, after in zip(old, new, strict=True):
        if before is after or isinstance(before, list) or (text := str(before).strip()) in ("", str(after)):
            continue
        if not isinstance(after, float) or text.rstrip("0").rstrip(".") != str(after).rstrip("0").rstrip("."):
            return f"{text!r:.40} as {'missing' if after is None else after!s:.40}"
    return None
