"""A table of counts, by document and word, as a Corpus."""

import re
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from topicframe.base.limits import MAX_TOKENS
from topicframe.base.text_files import malformed
from topicframe.compute import ragged
from topicframe.corpus import Corpus
from topicframe.corpus.corpus import numbered
from topicframe.errors import InputError, printable
from topicframe.reading.guesses import ID_NAMES, TEXT_NAMES, mean_words
from topicframe.reading.records import Columns, Record, Records, is_filled, listed, matches, name_key

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_WORD_NAMES = {"word", "words", "term", "terms", "token", "feature", "lemma"}
_COUNT_NAMES = {"n", "count", "freq", "frequency"}
_ROW_NUMBERS = ("1", "doc", "document", "index", "unnamed:_0", *ID_NAMES)
_WIDEST_LONG_TABLE = 30  # a wider one may have "document", "word" and "count" among its words
_NUMBER = re.compile(r"\s*-?\d+([.,]\d+)?([eE][+-]?\d+)?\s*")


def counted(
    records: Records, columns: list[str], sample: Sequence[Record], kept: Sequence[str]
) -> tuple[Corpus, Columns]:
    """The tokens, and the columns that are not counts, of which `kept` are known to be some.

    Sets `records.id` if a column names the documents.
    """
    from scipy import sparse

    numbers = [name for name in _number_columns(columns, sample) if name not in kept]
    long = _long_columns(columns)
    long = long if long and long[1] not in numbers else None
    if not long:
        _refuse_unnamed_documents(records.name, columns, numbers)
    words = long[2:] if long else numbers
    if not words:
        raise InputError(f"{records.name} has no column of counts. Leave out format=.")
    counting = set(words)
    others: Columns = {name: [] for name in columns if name not in counting}
    places, counts = [], []
    for line, record in records.rows:
        row = _counts(records.name, line, record, words)
        places.append(np.flatnonzero(row))
        counts.append(row[places[-1]])
        for name, column in others.items():
            column.append(record.get(name))
    offsets = ragged.offsets_of(np.array(list(map(len, places))))
    matrix = sparse.csr_array(
        (np.concatenate(counts), np.concatenate(places), offsets), (len(places), len(words))
    )
    label = next(iter(others), None)
    if long:
        documents, spelt = numbered(others[long[0]]), [str(word).strip() for word in others.pop(long[1])]
        matrix = sparse.coo_array((matrix.sum(axis=1), (documents, numbered(spelt))))
        layout, words = "a row for each document and word", list(dict.fromkeys(spelt))
        others = _of_documents({long[0]: others[long[0]]} | others, documents, records.notes)
    else:
        aside = _not_counts(matrix)
        turned = label and _words_in_rows(label, others[label], words)
        if aside:
            names = [words[place] for place in aside]
            records.notes.append(f"Not counts, but years or totals: {listed(names)}")
            others |= dict(zip(names, matrix[:, aside].toarray().T.tolist(), strict=True))
            rest = np.setdiff1d(np.arange(len(words)), aside)
            matrix, words = matrix[:, rest], [words[place] for place in rest]
        always = np.flatnonzero(np.bincount(matrix.indices, minlength=len(words)) == matrix.shape[0])
        if not turned and 0 < len(always) <= 5 < matrix.shape[0] and 2 * matrix.nnz < np.prod(matrix.shape):
            doubtful = listed([words[place] for place in always])
            message = (
                f"Taken as words, though they are never 0: {doubtful}. If they are metadata, give as_typed=."
            )
            warnings.warn(printable(message), stacklevel=2)
        layout = f"a row for each {'word' if turned else 'document'}"
        if label and turned:
            matrix, words, others = (
                matrix.T,
                [str(word).strip() for word in others[label]],
                {"id": list(words)},
            )
    naming = [records.id] if records.id in others else list(others)[:1]
    records.id = next((name for name in naming if len(set(map(str, others[name]))) == matrix.shape[0]), None)
    records.notes.append(f"Read as counts of words, with {layout} (format=; as_typed= keeps a column out)")
    return Corpus.from_matrix(matrix, words), others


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


def _not_counts(matrix: "csr_array") -> list[int]:
    """The columns that are years, or that outweigh all smaller ones together in every row, as totals do."""
    if matrix.shape[0] < 3 or matrix.shape[1] < 5:
        return []
    usual = np.flatnonzero(np.bincount(matrix.indices, minlength=matrix.shape[1]) >= 0.8 * matrix.shape[0])
    cells = matrix[:, usual].toarray()
    years = (((cells >= 1400) & (cells <= 2100)) | (cells == 0)).all(axis=0)
    rest = matrix.sum(axis=1) - cells[:, years].sum(axis=1)
    order = [place for place in np.argsort(-cells.sum(axis=0)) if not years[place]]
    outweighing = 0
    for count, place in enumerate(order[: matrix.shape[1] // 4], 1):
        rest = rest - cells[:, place]
        if (cells[:, place] >= rest).all():
            outweighing = count
    return sorted(usual[[*np.flatnonzero(years), *order[:outweighing]]].tolist())


def _counts(name: str, line: int, record: Record, words: list[str]) -> np.ndarray:
    def count(word: str) -> int:
        cell = record.get(word)
        if not is_filled(cell) or ragged.is_missing(cell):
            return 0
        # Three decimals after a mark may be thousands, so only zeros up to two are taken as none.
        text = re.sub(r"[.,]00?$", "", str(cell).strip())
        number = float(text) if re.fullmatch(r"\d+|\d(\.\d+)?[eE]\+?\d\d?", text) else -1.0
        if not (0 <= number <= MAX_TOKENS and number.is_integer()):
            problem = (
                f"{cell!r:.30} under {word!r:.40} is no count. Give whole counts, not weights or shares. "
                "If the column is metadata, name it in as_typed=."
            )
            raise malformed(name, line, problem)
        return int(number)

    if words[-1] not in record:
        raise malformed(name, line, f"the row ends before the column {words[-1]!r:.40}.")

    return np.array([0 if record.get(word) == "0" else count(word) for word in words], np.int64)


def _number_columns(columns: Sequence[str], sample: Sequence[Record]) -> list[str]:
    """Those whose filled cells are mostly numbers, but for a first one that numbers the rows."""

    def is_numbers(name: str) -> bool:
        cells = [
            str(cell)
            for record in sample[:50]
            if is_filled(cell := record.get(name)) and not ragged.is_missing(cell)
        ]
        return 2 * sum(cell.isdecimal() or bool(_NUMBER.fullmatch(cell)) for cell in cells) >= len(cells)

    found = list(filter(is_numbers, columns))
    if found[:1] == columns[:1] and name_key(found[0]) in _ROW_NUMBERS:
        return found[1:]
    return found


def holds_counts(name: str, columns: Sequence[str], sample: Sequence[Record]) -> bool:
    """Whether a table is word counts. An error if it is numbers that may be something else."""
    if (long := _long_columns(columns)) and not TEXT_NAMES & set(map(name_key, {*columns} - {*long})):
        return long[2] in _number_columns(columns, sample)
    numbers = _number_columns(columns, sample)
    numeric = set(numbers)
    others = [column for column in columns if column not in numeric]
    if not numbers or any(size >= 3 for size in mean_words(columns, sample[:50]).values()):
        return False
    named = any(
        name_key(c) in TEXT_NAMES and not all(re.search(r"\d", str(r.get(c))) for r in sample) for c in others
    )
    if not named:
        _refuse_unnamed_documents(name, columns, numbers)
    named = named or any(
        matches("text", [name]) and not any(is_filled(r.get(name)) for r in sample) for name in numbers
    )
    if len(numbers) < max(3, 2 * len(others)) or named:
        return False
    cells = [str(record.get(column) or 0).strip() for record in sample[:50] for column in numbers]
    # A survey's ticks under q1, q2 and so on are as sparse as counts, but their names are no words.
    labels = [record.get(columns[0]) for record in sample]
    of_words = not _like_files(numbers) or (others[:1] == columns[:1] and not _like_files(labels))
    if of_words and sum(cell in ("0", "0.0", "") for cell in cells) >= len(cells) / 5:
        return True
    raise InputError(
        f"{name} holds mostly numbers. If they are counts of words, give format='counts'. "
        f"Otherwise give text= one or more of: {listed(columns)}."
    )


def _long_columns(columns: Sequence[str]) -> list[str] | None:
    """The columns of documents, words and counts, in a table that has a row for each pair."""
    kinds = ({"doc", "document", *ID_NAMES}, _WORD_NAMES, _COUNT_NAMES)
    found = [[column for column in columns if name_key(column) in names] for names in kinds]
    return [names[0] for names in found] if all(found) and len(columns) <= _WIDEST_LONG_TABLE else None


def _refuse_unnamed_documents(name: str, columns: Sequence[str], numbers: Sequence[str]) -> None:
    """A long table such as book, word, n would otherwise have "n" for a word."""
    word = next((c for c in columns[1:] if name_key(c) in _WORD_NAMES and c not in numbers), None)
    if word and len(numbers) <= len(columns) / 2 + 1 and _COUNT_NAMES & set(map(name_key, numbers)):
        raise InputError(
            f"{name} seems to have a row for each {word!r} of a document, but no column is called "
            "'document'. Give that name to the column that tells the documents apart."
        )


def _words_in_rows(label: str, labels: Sequence[object], names: Sequence[str]) -> bool:
    """Whether a table of counts has a row for each word, and so a column for each document."""
    return name_key(label) in _WORD_NAMES or (_like_files(names) and not _like_files(labels))


def _like_files(cells: Sequence[object]) -> bool:
    return sum(bool(re.search(r"\d|\.\w+$", str(cell))) for cell in cells) > len(cells) / 2
