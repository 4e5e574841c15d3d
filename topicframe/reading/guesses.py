"""Which columns hold the text and the ids. An option overrules each guess, which gives up in doubt."""

from collections.abc import Sequence

from topicframe.corpus.patterns import pattern
from topicframe.corpus.spellings import name_key
from topicframe.corpus.text.words import word_count
from topicframe.errors import InputError
from topicframe.reading.records import Columns, filled, listed, matches

TEXT_NAMES = {
    "text", "texts", "full_text", "fulltext", "content", "body", "abstract", "document", "answer", "response",
    "comment", "comments", "review", "message", "tweet", "speech", "transcript",
}  # fmt: skip
ID_NAMES = (
    "id", "doc_id", "docid", "document_id", "responseid", "response_id", "respondent_id", "eid", "pmid",
)  # fmt: skip
PROSE_WORDS = 3  # in a cell, on average. A label or a person's name has one or two
_FAR_LONGER = 10  # times: a body beside its title, rather than two answers to a survey
_LONGER = 1.5  # times: enough for a column that also has the name of a text
_DATE = pattern(
    r"(?:\w+,? )?(?:\d\d?\.? \w+\.?|\w+\.? \d\d?),? \d{4}(?:,? [\d:]+(?: ?[AP]M)?)?|[\d/.-]+ [\d:]+ [AP]M"
)


def mean_words(sample: Columns) -> dict[str, float]:
    """The mean number of words in each column that has letters. A date is one word."""
    sizes = {}
    for name, column in sample.items():
        cells = [cell for cell in column if isinstance(cell, str) and cell.strip()]
        if any(letter.isalpha() for cell in cells for letter in cell):
            sizes[name] = sum(1 if _DATE.fullmatch(cell) else word_count(cell) for cell in cells) / len(cells)
    return sizes


def text_column(source: str, sample: Columns) -> str:
    plain = matches("text", sample)
    if len(plain) == 1 and not any(name.startswith(f"{plain[0]} (") for name in sample):
        return plain[0]
    sizes = mean_words(sample)
    longest, *others = sorted(sizes, key=sizes.__getitem__, reverse=True) or [""]
    # A column of remarks may be far longer than the text, but is mostly empty.
    stands_out = others and sizes[longest] >= _FAR_LONGER * sizes[others[0]]
    if stands_out and len(filled(sample[longest])) > len(sample[longest]) / 2:
        return longest
    prose = [name for name, size in sizes.items() if size >= PROSE_WORDS]
    named = [name for name in sizes if name_key(name.split(" (")[0]) in TEXT_NAMES]
    if len(named) == 1 and all(sizes[named[0]] >= _LONGER * sizes[other] for other in {*prose} - {*named}):
        return named[0]
    if len(prose or sizes) == 1 and set(named) <= set(prose or sizes):
        return next(iter(prose or sizes))
    raise InputError(
        f"It is not evident which column of {source} holds the text. "
        f"Give text= one or more of: {listed(sample)}."
    )


def id_column(columns: Columns) -> str | None:
    """A column that is named as an id, and has a different value in every row."""
    named = (column for name in ID_NAMES for column in matches(name, columns))
    return next((name for name in named if _are_distinct(columns[name])), None)


def _are_distinct(cells: Sequence[object]) -> bool:
    if set(map(type, cells)) == {int}:  # which need not be spelt out, at 50 bytes each
        return len(set(cells)) == len(cells)
    spelt = {str(cell) for cell in cells if cell is not None}
    return len(spelt) == len(cells) and all(map(str.strip, spelt))
