"""A table of counts, by document and word, as a Corpus."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from topicframe.base.limits import MAX_TOKENS
from topicframe.compute import ragged
from topicframe.corpus import Corpus
from topicframe.corpus.corpus import numbered
from topicframe.corpus.reading import guesses
from topicframe.corpus.reading.records import Record, Records, is_filled
from topicframe.corpus.reading.text_files import malformed

Columns = dict[str, list[Any]]


def counted(records: Records, columns: list[str], sample: Sequence[Record]) -> tuple[Corpus, Columns]:
    """The tokens, and the columns that are not counts. Sets `records.id` if a column names the documents."""
    from scipy import sparse

    long = guesses.long_columns(columns) if len(columns) <= 4 else None
    words = long[2:] if long else guesses.number_columns(columns, sample)
    taken = set(words)
    others: Columns = {name: [] for name in columns if name not in taken}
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
        names, spelt = others[long[0]], [str(word).strip() for word in others[long[1]]]
        matrix = sparse.coo_array((matrix.sum(axis=1), (numbered(names), numbered(spelt))))
        layout, words = "a row for each document and word", list(dict.fromkeys(spelt))
        others = {long[0]: list(dict.fromkeys(names))}
    elif label and guesses.words_in_rows(label, others[label], words):
        layout, matrix = "a row for each word", matrix.T
        words, others = [str(word).strip() for word in others[label]], {"id": list(words)}
    else:
        layout = "a row for each document"
    records.id = next(
        (name for name in list(others)[:1] if len(set(map(str, others[name]))) == matrix.shape[0]), None
    )
    records.notes.append(f"Read as counts of words, with {layout} (format=)")
    return Corpus.from_matrix(matrix, words), others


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
                f"{cell!r:.30} under {word!r:.40} is no count. Give whole counts, not weights or shares."
            )
            raise malformed(name, line, problem)
        return int(number)

    if words[-1] not in record:
        raise malformed(name, line, f"the row ends before the column {words[-1]!r:.40}.")

    return np.array([0 if record.get(word) == "0" else count(word) for word in words], np.int64)
