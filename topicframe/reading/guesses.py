"""Which columns hold the text and the ids. An option overrules each guess, which gives up in doubt."""

import re
from collections.abc import Sequence
from types import NoneType

from topicframe.corpus.text.words import word_count
from topicframe.errors import InputError
from topicframe.reading.records import Columns, Record, is_filled, listed, matches, name_key

TEXT_NAMES = {
    "text", "texts", "full_text", "fulltext", "content", "body", "abstract", "document", "answer", "response",
    "comment", "comments", "review", "message", "tweet", "speech", "transcript",
}  # fmt: skip
ID_NAMES = (
    "id", "doc_id", "docid", "document_id", "responseid", "response_id", "respondent_id", "eid", "pmid",
)  # fmt: skip
_DATE = re.compile(
    r"(?:\w+,? )?(?:\d\d?\.? \w+\.?|\w+\.? \d\d?),? \d{4}(?:,? [\d:]+(?: ?[AP]M)?)?|[\d/.-]+ [\d:]+ [AP]M"
)


def mean_words(columns: Sequence[str], sample: Sequence[Record]) -> dict[str, float]:
    """The mean number of words in each column that has letters."""
    sizes = {}
    for column in columns:
        cells = [cell for record in sample if isinstance(cell := record.get(column), str) and cell.strip()]
        if any(letter.isalpha() for cell in cells for letter in cell):
            sizes[column] = sum(1 if _DATE.fullmatch(cell) else word_count(cell) for cell in cells) / len(
                cells
            )
    return sizes


def text_column(name: str, columns: Sequence[str], sample: Sequence[Record]) -> str:
    plain = matches("text", columns)
    if len(plain) == 1 and not any(column.startswith(f"{plain[0]} (") for column in columns):
        return plain[0]
    sizes = mean_words(columns, sample)
    longest, *others = sorted(sizes.values(), reverse=True) or [0]
    # Ten times as long as any other, unless it is a column of remarks that is mostly empty.
    if others and longest >= 10 * others[0]:
        column = max(sizes, key=sizes.__getitem__)
        if 2 * sum(is_filled(record.get(column)) for record in sample) > len(sample):
            return column
    prose = [column for column, size in sizes.items() if size >= 3]
    named = [column for column in sizes if name_key(column.split(" (")[0]) in TEXT_NAMES]
    if len(named) == 1 and all(sizes[named[0]] >= 1.5 * sizes[other] for other in prose if other != named[0]):
        return named[0]
    if len(prose or sizes) == 1 and set(named) <= set(prose or sizes):
        return next(iter(prose or sizes))
    raise InputError(
        f"It is not evident which column of {name} holds the text. "
        f"Give text= one or more of: {listed(columns)}."
    )


def id_column(columns: Columns) -> str | None:
    """A column that is named as an id, and has a different value in every row."""
    named = (column for name in ID_NAMES for column in matches(name, list(columns)))
    return next((name for name in named if _are_distinct(columns[name])), None)


def _are_distinct(cells: Sequence[object]) -> bool:
    spelt = set(map(str, cells))
    return len(spelt) == len(cells) and NoneType not in set(map(type, cells)) and all(map(str.strip, spelt))
