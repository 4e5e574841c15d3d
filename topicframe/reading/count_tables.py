"""A table of counts, by document and word, as a Corpus.

A wide table has a row for each document, or else for each word. A long one has a row for each pair of them.
"""

import re
import warnings
from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from topicframe.base.limits import MAX_TOKENS
from topicframe.base.text_files import malformed
from topicframe.compute.ragged import is_missing
from topicframe.corpus import Corpus
from topicframe.corpus.corpus import numbered
from topicframe.corpus.patterns import pattern
from topicframe.corpus.spellings import name_key
from topicframe.errors import InputError, printable
from topicframe.reading.guesses import ID_NAMES, PROSE_WORDS, TEXT_NAMES, mean_words
from topicframe.reading.records import Block, Columns, Records, filled, is_filled, listed, matches, stacked

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_WORD_NAMES = {"word", "words", "term", "terms", "token", "feature", "lemma"}
_COUNT_NAMES = {"n", "count", "freq", "frequency"}
_ROW_NUMBERS = ("1", "doc", "document", "index", "unnamed:_0", *ID_NAMES)
_NUMBER = pattern(r"\s*-?\d+([.,]\d+)?([eE][+-]?\d+)?\s*")
_WIDEST_LONG_TABLE = 30  # a wider one may have "document", "word" and "count" among its words
_ROWS = 50  # of the sample that show what a column holds; fewer than usual, as there may be thousands
_LEAST_ZEROS = 0.2  # of the cells. Most documents lack most words, while measurements are seldom 0
_YEARS = (1400, 2100)  # from the first printed books
_MOSTLY_FILLED = 0.8  # of the rows: a year or a total is there in all but a few
_FEW = 5  # columns that may be metadata. More that are never 0 are a corpus's common words


def holds_counts(source: str, sample: Columns) -> bool:
    """Whether a table is word counts. An error if it is numbers that may be something else."""
    columns, numbers = list(sample), _number_columns(sample)
    if (long := _long_columns(columns)) and not TEXT_NAMES & set(map(name_key, {*columns} - {*long})):
        return long[2] in numbers
    top = {name: cells[:_ROWS] for name, cells in sample.items()}
    if not numbers or any(size >= PROSE_WORDS for size in mean_words(top).values()):
        return False
    others = set(columns) - set(numbers)
    if any(name_key(name) in TEXT_NAMES and not all(map(_has_digit, sample[name])) for name in others):
        return False
    _refuse_unnamed_documents(source, columns, numbers)
    has_empty_text = any(not filled(sample[name]) for name in numbers if matches("text", [name]))
    if has_empty_text or len(numbers) < max(3, 2 * len(others)):  # one or two numbers are usual metadata
        return False
    cells = [str(0 if is_missing(cell) else cell or 0).strip() for name in numbers for cell in top[name]]
    # A survey's ticks under q1, q2 and so on are as sparse as counts, but their names are no words.
    of_words = not _like_files(numbers) or (columns[0] in others and not _like_files(sample[columns[0]]))
    if of_words and sum(cell in ("0", "0.0", "") for cell in cells) >= _LEAST_ZEROS * len(cells):
        return True
    raise InputError(
        f"{source} holds mostly numbers. If they are counts of words, give format='counts'. "
        f"Otherwise give text= one or more of: {listed(columns)}."
    )


def counted(records: Records, sample: Columns, kept: Collection[str]) -> tuple[Corpus, Columns]:
    """The tokens, and the columns that are not counts, of which `kept` are known to be some.

    Sets `records.id` if a column names the documents.
    """
    from scipy import sparse

    numbers = [name for name in _number_columns(sample) if name not in kept]
    long = _long_columns(list(sample))
    long = long if long and long[1] not in numbers else None
    if not long:
        _refuse_unnamed_documents(records.name, list(sample), numbers)
    if not (words := long[2:] if long else numbers):
        raise InputError(f"{records.name} has no column of counts. Leave out format=.")
    parts, counting = [], set(words)
    names = [name for name in sample if name not in counting]

    def without_counts() -> Iterator[Block]:
        for block in records.blocks():
            parts.append(sparse.csr_array(_counts(records.name, block, words)))
            yield Block(block.lines, {name: block.column(name) for name in names})

    others = stacked(without_counts())
    matrix = sparse.vstack(parts, "csr")
    if long:
        documents, spelt = numbered(others[long[0]]), [str(word).strip() for word in others.pop(long[1])]
        matrix = sparse.coo_array((matrix.sum(axis=1), (documents, numbered(spelt))))
        row, words = "document and word", list(dict.fromkeys(spelt))
        others = _of_documents({long[0]: others[long[0]]} | others, documents, records.notes)
    else:
        is_turned = bool(names) and _words_in_rows(names[0], others[names[0]], words)
        if aside := _not_counts(records.name, matrix, words, is_turned):
            found = {words[place]: matrix[:, [place]].toarray()[:, 0].tolist() for place in aside}
            records.notes.append(f"Not counts, but years or totals: {listed(found)}")
            rest = np.setdiff1d(np.arange(len(words)), aside)
            matrix, words, others = matrix[:, rest], [words[place] for place in rest], others | found
        row = "word" if is_turned else "document"
        if is_turned:
            matrix, words, others = matrix.T, [str(word).strip() for word in others[names[0]]], {"id": words}
    naming = [records.id] if records.id in others else list(others)[:1]
    records.id = next((name for name in naming if len(set(map(str, others[name]))) == matrix.shape[0]), None)
    records.notes.append(
        f"Read as counts of words, with a row for each {row} (format=; as_typed= keeps a column out)"
    )
    return Corpus.from_matrix(matrix, words), others


def _counts(source: str, block: Block, words: list[str]) -> np.ndarray:
    """Rows x words."""
    if block.padded and None in (last := block.column(words[-1])):
        line = block.lines[last.index(None)]
        raise malformed(source, line, f"the row ends before the column {words[-1]!r:.40}.")
    spelt = [list(map(str, block.column(word))) for word in words]
    values = {text: _count(text) for text in set().union(*spelt)}
    counts = np.array([list(map(values.__getitem__, column)) for column in spelt], np.int64).T
    for row, place in np.argwhere(counts < 0).tolist():
        if is_filled(cell := block.column(words[place])[row]) and not is_missing(cell):
            problem = (
                f"{cell!r:.30} under {words[place]!r:.40} is no count. Give whole counts, not weights or "
                "shares. If the column is metadata, name it in as_typed=."
            )
            raise malformed(source, block.lines[row], problem)
    return counts.clip(0)


def _count(text: str) -> int:
    """-1 if it is none. Three decimals after a mark may be thousands, so only up to two zeros are dropped."""
    text = re.sub(r"[.,]00?$", "", text.strip()) if text.strip() else "0"
    number = float(text) if re.fullmatch(r"\d+|\d(\.\d+)?[eE]\+?\d\d?", text) else -1.0
    return int(number) if number <= MAX_TOKENS and number.is_integer() else -1


def _of_documents(columns: Columns, documents: np.ndarray, notes: list[str]) -> Columns:
    """Those columns of a long table that have one value for each document."""
    first = np.unique(documents, return_index=True)[1]
    kept = {}
    for name, column in columns.items():
        values = numbered(map(str, column))
        if np.array_equal(values, values[first][documents]):
            kept[name] = [column[row] for row in first]
    if varying := [name for name in columns if name not in kept]:
        notes.append(f"Left out columns that vary within a document: {listed(varying)}")
    return kept


def _not_counts(source: str, matrix: "csr_array", names: list[str], is_turned: bool) -> list[int]:
    """The columns of a wide table that are metadata. One that is never 0 may be, or may be a common word."""
    rows, width = matrix.shape
    holding = np.bincount(matrix.indices, minlength=width)
    usual = np.flatnonzero(holding >= _MOSTLY_FILLED * rows)
    cells = matrix[:, usual].toarray()
    of_rarer = matrix.sum(axis=1) - cells.sum(axis=1)
    # In a smaller table, or in more of its columns, words could fall into these patterns by chance.
    most = width // 4 if rows >= 3 and width >= _FEW else 0
    if proven := _left_out_of_total(cells, of_rarer, most):
        return usual[proven].tolist()
    is_year = (((cells >= _YEARS[0]) & (cells <= _YEARS[1])) | (cells == 0)).all(axis=0) & (most > 0)
    order = [place for place in np.argsort(-cells.sum(axis=0)) if not is_year[place]]
    rest, large = of_rarer + cells[:, order].sum(axis=1), []
    for count, place in enumerate(order[:most], 1):
        rest = rest - cells[:, place]
        if (cells[:, place] >= rest).all():  # as a total does that was taken before rare words were dropped
            large = order[:count]
    left = order[len(large) :]
    doubtful = [place for place in left if cells[:, place].all()]
    if not is_turned and 0 < len(doubtful) <= _FEW < rows:
        of_words = of_rarer + cells[:, [place for place in left if place not in doubtful]].sum(axis=1)
        totals = [place for place in doubtful[:most] if (cells[:, place] >= of_words).all()]
        # Where most words are in most documents, it is no surprise that some are in all.
        if totals or (holding[holding < rows].sum() < np.count_nonzero(holding < rows) * rows / 2):
            _doubt(
                source, *([names[at] for at in usual[part]] for part in (sorted(doubtful), large + totals))
            )
    return sorted(usual[[*np.flatnonzero(is_year), *large]].tolist())


def _left_out_of_total(cells: np.ndarray, of_rarer: np.ndarray, most: int) -> list[int]:
    """If one of these columns is the exact sum of the words, it and up to `most` that it does not count."""
    everything = of_rarer + cells.sum(axis=1)
    for total in np.argsort(-cells.sum(axis=0))[: min(most, 1) * _FEW].tolist():
        excess = everything - 2 * cells[:, total]
        suspects = np.flatnonzero((cells <= excess[:, None]).all(axis=0))
        suspects = suspects[suspects != total]
        if len(suspects) < len(cells):  # or some sum of them would fit any excess
            uncounted = suspects[np.linalg.lstsq(cells[:, suspects], excess)[0].round() == 1]
            if len(uncounted) <= most and np.array_equal(cells[:, uncounted].sum(axis=1), excess):
                return sorted([total, *uncounted.tolist()])
    return []


def _doubt(source: str, never_zero: list[str], totals: list[str]) -> None:
    """A table with one column that is no word is likely to have more, so it is refused."""
    if totals and (others := [name for name in never_zero if name not in totals] or totals[1:]):
        raise InputError(
            f"In {source}, {totals[0]!r:.60} is too large to be a word, but is no exact total, so it does "
            f"not show whether these columns that are never 0 are words: {listed(others)}. "
            f"Name in as_typed= every column that is no word, such as {totals[0]!r:.60}."
        )
    message = f"Taken as words, though they are never 0: {listed(never_zero)}."
    warnings.warn(printable(f"{message} If they are metadata, give as_typed=."), stacklevel=2)


def _number_columns(sample: Columns) -> list[str]:
    """Those whose filled cells are mostly numbers, but for a first one that numbers the rows."""

    def is_numbers(name: str) -> bool:
        cells = [str(cell) for cell in sample[name][:_ROWS] if is_filled(cell) and not is_missing(cell)]
        return sum(cell.isdecimal() or bool(_NUMBER.fullmatch(cell)) for cell in cells) >= len(cells) / 2

    found = list(filter(is_numbers, sample))
    return (
        found[1:]
        if found and found[0] == next(iter(sample)) and name_key(found[0]) in _ROW_NUMBERS
        else found
    )


def _long_columns(columns: Sequence[str]) -> list[str] | None:
    """The columns of documents, words and counts, if the table is long."""
    roles = ({"doc", "document", *ID_NAMES}, _WORD_NAMES, _COUNT_NAMES)
    found = [[column for column in columns if name_key(column) in names] for names in roles]
    return [names[0] for names in found] if all(found) and len(columns) <= _WIDEST_LONG_TABLE else None


def _refuse_unnamed_documents(source: str, columns: Sequence[str], numbers: Sequence[str]) -> None:
    """A long table such as book, word, n would otherwise have "n" for a word."""
    word = next((c for c in columns[1:] if name_key(c) in _WORD_NAMES and c not in numbers), None)
    if word and len(numbers) <= len(columns) / 2 + 1 and _COUNT_NAMES & set(map(name_key, numbers)):
        raise InputError(
            f"{source} seems to have a row for each {word!r} of a document, but no column is called "
            "'document'. Give that name to the column that tells the documents apart."
        )


def _words_in_rows(label: str, labels: Sequence[object], names: Sequence[str]) -> bool:
    """Whether a wide table has a row for each word, and so a column for each document."""
    return name_key(label) in _WORD_NAMES or (_like_files(names) and not _like_files(labels))


def _has_digit(cell: object) -> bool:
    return any(map(str.isdecimal, str(cell)))


def _like_files(cells: Sequence[object]) -> bool:
    return sum(bool(re.search(r"\d|\.\w+$", str(cell))) for cell in cells) > len(cells) / 2
