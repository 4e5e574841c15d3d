"""Where a table's column names are, and which of its rows are no documents. `header=` overrules it all.

The limits are choices, not fitted values.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import dropwhile

from topicframe import InputError
from topicframe.reading import (
    NO_NUMBER,
    PROSE_WORDS,
    TEXT_NAMES,
    Row,
    as_list,
    filled,
    is_filled,
    label_key,
    name_key,
    word_count,
)

_TOTAL = re.compile(r"(?i)\s*((grand )?totals?|sum|summe|gesamt)\s*:?\s*")
_TITLE_ROWS = 30  # at most this many rows stand above the column names
_ONE_COLUMN_TITLE_ROWS = 3  # fewer, since there any row might be a document that says "text"
_LEAST_ROWS = 3  # that must agree before they show what a column holds
_ROWS = 50  # below a heading, that show it: few, as there may be thousands of columns
_LONG_NAME, _LONGEST_NAME = 4, 25  # words. From the first a name may be a document, and past the second it is
_ORANGE_TYPE = re.compile(r"[cdst]?|continuous|discrete|string|time|text|basket|\S+( \S+)+")
_ORANGE_FLAG = re.compile(r"((c|class|m|meta|i|ignore|w|weight|\w+=\S+) ?)*")
_MEASURE = re.compile(r"[\d\s.,:/+TZ-]*\d[\d\s.,:/+TZ-]*(?:[AP]M)?")


def is_mallet(rows: Sequence[Sequence[object]]) -> bool:
    """Whether every row is a distinct name with a digit in it, one of a few labels, and then a text."""
    if len(rows) < _LEAST_ROWS or any(len(row) < 2 for row in rows) or max(map(len, rows)) != 3:
        return False
    names, labels = ([label_key(str(row[at])) for row in rows] for at in (0, 1))
    return (
        len(set(names)) == len(rows)
        and all(re.search(r"\d", name) and " " not in name and name[-1] not in "):" for name in names)
        and not str(rows[0][0]).endswith(".")  # a numbered list
        and len(set(labels)) <= len(rows) / 2
        and labels.count(labels[0]) > 1
        and sum(word_count(str(row[2])) for row in rows if len(row) == 3) >= PROSE_WORDS * len(rows)
    )


def mallet_start(sample: list[Row]) -> int | None:
    """The line on which a table in MALLET's layout starts, below any title."""
    rows = [(line, cells[: filled(cells)[-1] + 1]) for line, cells in sample]
    rows = list(dropwhile(lambda row: len(row[1]) == 1, rows))
    return rows[0][0] if is_mallet([cells for _, cells in rows]) else None


def header_row(name: str, sample: list[Row], text: object, exists: bool) -> Row | None:
    """The row of column names, below any title."""
    width = Counter(filled(cells)[-1] + 1 for _, cells in reversed(sample)).most_common(1)[0][0]
    margin = min(filled(cells)[0] for _, cells in sample)
    parts = [*as_list(text), *as_list(text, is_one=bool)]  # a name may itself hold a comma
    asked = {name_key(part) for part in parts if not str(part).isdecimal()}

    def names(row: Row, wanted: set[str]) -> bool:
        return any(name_key(row[1][at]) in wanted for at in filled(row[1]))

    def wide(row: Row) -> bool:
        """Whether it reaches the last column and fills half of them, which a title does not."""
        places = filled(row[1])
        return places[-1] + 1 >= width and len(places) >= max(min(2, width - margin), (width - margin) / 2)

    top = sample[:_TITLE_ROWS]
    if row := next((row for row in top if names(row, asked) and wide(row)), None):
        return row
    if len(top) > 1 and (_is_survey_row(top[1][1]) or _orange_rows([cells for _, cells in top[1:3]])):
        return top[0]
    row = next((row for row in top if wide(row) or names(row, asked | {"text"})), sample[0])
    if width - margin == 1 and not names(row, TEXT_NAMES):  # a title is as wide as such a table
        row = next((other for other in top[: _ONE_COLUMN_TITLE_ROWS + 1] if names(other, {"text"})), row)
    if exists or asked or names(row, TEXT_NAMES):
        return row
    return row if _holds_names(name, row, [cells for line, cells in sample if line > row[0]]) else None


def _holds_names(name: str, row: Row, below: list[Sequence[object]]) -> bool:
    """Whether the first row is column names rather than a document. An error if it may be either."""
    below = below[extra_headers(row[1], below) :]
    cells = {at: str(row[1][at]).strip() for at in filled(row[1])}
    long = [cell for cell in cells.values() if word_count(cell) >= _LONG_NAME]
    prose = [cell for cell in long if "?" not in cell and cell[-1] != ":"]  # a survey's names are questions
    short = [(at, cell) for at, cell in cells.items() if cell not in long]
    recurs = any(at < len(other) and str(other[at]).strip() == cell for at, cell in short for other in below)
    if long and (recurs or any(cell.isdecimal() for _, cell in short)):
        return False
    if recurs or any(len(cells) <= 2 or word_count(cell) > _LONGEST_NAME for cell in prose):
        raise InputError(
            f"{name}, line {row[0]}: this may be the column names or the first document. "
            f"Give header={row[0]} or header='none'."
        )
    return True


def _is_survey_row(cells: Sequence[object]) -> bool:
    return any(re.match(r"""\{["']ImportId["']|Open-Ended Response$""", str(cell).strip()) for cell in cells)


def extra_headers(header: Sequence[object], below: Sequence[Sequence[object]]) -> int:
    """How many rows under the column names describe the columns, as survey tools' rows of questions do."""
    if marked := [number for number, cells in enumerate(below[:2], 1) if _is_survey_row(cells)]:
        return marked[-1]
    if described := _orange_rows(below):
        return described
    if len(below) <= _LEAST_ROWS:
        return 0
    first, rest = below[0], below[1:_ROWS]
    measured = [
        at
        for at in filled(first)
        if len(cells := [str(row[at]) for row in rest if at < len(row) and is_filled(row[at])]) >= _LEAST_ROWS
        and all(map(_MEASURE.fullmatch, cells))
    ]
    words = [
        at
        for at in measured
        if not _MEASURE.fullmatch(text := str(first[at])) and text.lower() not in NO_NUMBER
    ]
    renames = any(
        re.sub(r"\W|_", "", str(first[at])).lower() == re.sub(r"\W|_", "", str(name)).lower()
        for at, name in enumerate(header)
        if at in words
    )
    questions = {str(first[at]) for at in words if word_count(str(first[at])) >= 2}
    # A row of units has no text, and may have a dash under a column that has none.
    units = (
        bool(words)
        and measured == filled(first)
        and all(re.fullmatch(r"\W{1,3}|[\[(].*[\])]|\w{1,3}", str(first[at])) for at in words)
    )
    return int(units or (words == measured and (len(questions) >= 2 or renames)))


def _orange_rows(below: Sequence[Sequence[object]]) -> int:
    """Orange writes a row of types and then a row of roles, which may be blank."""
    types, roles = ([str(cell).strip() for cell in cells] for cells in [*below[:2], ["?"], ["?"]][:2])
    if not ({"s", "string", "text"} & set(types) and all(map(_ORANGE_TYPE.fullmatch, types))):
        return 0
    if all(map(_ORANGE_FLAG.fullmatch, roles)):
        return 2
    return int("string" in types)


def is_total(cells: Sequence[object]) -> bool:
    """Whether a row is labelled as a total, and otherwise holds only numbers."""
    label = next(str(cell) for cell in cells if is_filled(cell))
    return bool(_TOTAL.fullmatch(label)) and all(
        _MEASURE.fullmatch(str(cells[at])) for at in filled(cells)[1:]
    )
