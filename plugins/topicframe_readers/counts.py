"""Files of word counts: LDA-C, UCI bag of words and Matrix Market."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from topicframe import Corpus, InputError
from topicframe.errors import printable, whole_number
from topicframe.plugin import disk, limits, ragged
from topicframe.reading import BUNDLE, Source, read_vocabulary, vocabulary_beside

_BATCH_LINES = 1 << 15  # of one cell each: enough to spread NumPy's overheads
_WORKING_WIDTH = 8  # numbers that sorting holds for each cell
_QUALIFIERS = {
    "coordinate",
    "array",
    "integer",
    "unsigned-integer",
    "real",
    "pattern",
    "general",
    "symmetric",
}
_LDAC_LINE = re.compile(r"\s*+[0-9]{1,10}+(?:\s++[0-9]{1,10}+:[0-9]{1,10}+(?:\.0++)?+)*+\s*+")
Lines = Iterator[tuple[int, str]]
Cells = tuple[int, np.ndarray]  # documents so far, and rows of (document, word, count), numbered from 0


def _read(format: str, source: Source) -> Corpus:
    path, options, folder = source.path, source.options, source.scratch
    listed = vocabulary_beside(path) if options.vocabulary is None else options.vocabulary
    if listed is None:
        raise InputError(f"{path} is read as counts. Give vocabulary=, or another format=.")
    vocabulary = read_vocabulary(listed, options.encoding)
    lines = (row for row in enumerate(source.lines(), 1) if not row[1].isspace())
    size = len(vocabulary)
    batches = _ldac(source, lines, size) if format == "ldac" else _coordinates(source, lines, size, format)
    documents, tokens, grown = 0, 0, disk.GrowingArray(folder, np.int32)
    for documents, cells in batches:  # noqa: B007
        tokens = whole_number(
            f"The number of tokens in {path}", tokens + int(cells[:, 2].sum()), 0, limits.MAX_TOKENS
        )
        grown.extend(cells)
    if not documents:
        raise InputError(f"{path} has no documents. Check the file.")
    corpus = Corpus(*_tokens(grown.finish().reshape(-1, 3), documents, size, folder), vocabulary)
    notes = [printable(f"Words are from {listed}")] * (options.vocabulary is None)
    return replace(corpus, notes=tuple(notes))


read_ldac, read_uci, read_matrix_market = (partial(_read, name) for name in ("ldac", "uci", "mm"))


def _tokens(
    cells: np.ndarray, documents: int, size: int, folder: Path | None
) -> tuple[np.ndarray, np.ndarray]:
    """Each document's words in rising order, with their offsets, from cells in any order."""
    entries, lengths = np.zeros((2, documents), np.int64)
    for piece in disk.pieces(len(cells), _WORKING_WIDTH):
        np.add.at(entries, cells[piece, 0], 1)
        np.add.at(lengths, cells[piece, 0], cells[piece, 2].astype(np.int64))
    starts, offsets = ragged.offsets_of(entries), ragged.offsets_of(lengths)
    by_document, next_free = disk.zeros(cells.shape, np.int32, folder), starts.copy()
    for piece in disk.pieces(len(cells), _WORKING_WIDTH):
        part = cells[piece].take(np.argsort(cells[piece, 0], kind="stable"), axis=0)
        rows = part[:, 0].copy()
        by_document[next_free[rows] + np.arange(len(rows)) - np.searchsorted(rows, rows)] = part
        np.add.at(next_free, rows, 1)
    grown = disk.GrowingArray(folder, np.int32)
    for first, last in ragged.runs_of_rows(offsets):
        rows, words, counts = by_document[starts[first] : starts[last]].T
        order = np.argsort(rows.astype(np.int64) * size + words, kind="stable")
        grown.extend(np.repeat(words[order], counts[order]))
    return grown.finish(), offsets


def _ldac(source: Source, lines: Lines, words: int) -> Iterator[Cells]:
    documents = 0
    while batch := list(islice(lines, BUNDLE)):
        parts = []
        for number, line in batch:
            if not _LDAC_LINE.fullmatch(line):
                raise source.malformed(
                    number, "expected a number of words, then word:count pairs, as in 2 0:3 7:1."
                )
            values = np.fromstring(line.replace(":", " "), float if "." in line else np.int64, sep=" ")
            pairs = values[1:].astype(np.int64).reshape(-1, 2)
            if values[0] != len(pairs):
                raise source.malformed(number, f"it announces {values[0]:.0f} words but lists {len(pairs)}.")
            if len(pairs) and pairs[:, 0].max() >= words:
                problem = (
                    f"word {pairs[:, 0].max()} is not among the vocabulary's {words:,}, numbered from 0."
                )
                raise source.malformed(number, problem)
            parts.append(pairs)
        rows = np.repeat(np.arange(documents, documents + len(parts)), list(map(len, parts)))
        documents = whole_number(
            f"The number of documents in {source.path}", documents + len(parts), 0, limits.MAX_DOCUMENTS
        )
        yield documents, np.column_stack([rows, np.concatenate(parts)])


def _sizes(source: Source, lines: Lines, wanted: int) -> tuple[int, list[int]]:
    """The header's last line, and its whole numbers."""
    sizes: list[int] = []
    number = 1
    for number, line in lines:
        if not line.startswith(("%", "#")):
            if not re.fullmatch(r"(?:\s*+[0-9]{1,30}+\b)++\s*", line):
                break
            sizes += map(int, line.split())
            if len(sizes) == wanted:
                return number, sizes
            if len(sizes) > wanted:
                break
    raise source.malformed(number, "expected the header's numbers of documents, words and entries.")


def _banner(source: Source, lines: Lines) -> set[str]:
    number, line = next(lines, (1, ""))
    qualifiers = line.lower().split()
    is_matrix = qualifiers[:2] == ["%%matrixmarket", "matrix"] and len(qualifiers[2:]) == 3
    if not is_matrix or not _QUALIFIERS.issuperset(qualifiers[2:]):
        raise source.malformed(
            number, "expected a line like %%MatrixMarket matrix coordinate integer general."
        )
    if {"array", "symmetric"} <= set(qualifiers):
        raise source.malformed(number, "a symmetric array. Save it as a general or coordinate matrix.")
    return set(qualifiers)


def _coordinates(source: Source, lines: Lines, words: int, format: str) -> Iterator[Cells]:
    """SciPy's reader of Matrix Market allocates whatever a header claims, and cannot work in batches."""
    qualifiers = _banner(source, lines) if format == "mm" else set()
    header_line, sizes = _sizes(source, lines, 2 if "array" in qualifiers else 3)
    rows, columns, entries = (*sizes, sizes[0] * sizes[1])[:3]
    transposed = format == "mm" and columns != words == rows
    documents, claimed = (columns, rows) if transposed else (rows, columns)
    for what, size, most in (
        ("documents", documents, limits.MAX_DOCUMENTS),
        ("words", claimed, limits.MAX_WORDS),
        ("entries", entries, limits.MAX_TOKENS),
    ):
        whole_number(f"{source.path}, line {header_line}: the number of {what}", size, 0, most)
    if claimed != words or ("symmetric" in qualifiers and rows != columns):
        problem = f"the header has {claimed:,} words, but the vocabulary has {words:,}. Check vocabulary=."
        raise source.malformed(header_line, problem)
    seen, last = 0, header_line
    while batch := list(islice(lines, _BATCH_LINES)):
        cells = _numbers(source, batch, 1 if "array" in qualifiers else 2 if "pattern" in qualifiers else 3)
        if seen + len(batch) > entries:
            raise source.malformed(batch[entries - seen][0], f"more than the header's {entries:,} entries.")
        if "array" in qualifiers:
            column, row = np.divmod(np.arange(seen, seen + len(cells)), rows)
            cells = np.column_stack([row + 1, column + 1, cells])
        elif "pattern" in qualifiers:
            cells = np.column_stack([cells, np.ones(len(cells))])
        good = (
            (cells >= [1, 1, 0]) & (cells <= [rows, columns, limits.MAX_TOKENS]) & (cells == np.floor(cells))
        )
        if not good.all():
            number, line = batch[good.all(axis=1).argmin()]
            ranges = (
                f"a row in 1 to {rows:,}, a column in 1 to {columns:,}, a count in 0 to {limits.MAX_TOKENS:,}"
            )
            raise source.malformed(number, f"{line.strip()!r:.40} must be whole numbers: {ranges}.")
        cells = cells.compress(cells[:, 2] > 0, axis=0).astype(np.int64) - [1, 1, 0]
        if "symmetric" in qualifiers:
            cells = np.concatenate([cells, cells[cells[:, 0] != cells[:, 1]][:, [1, 0, 2]]])
        seen, last = seen + len(batch), batch[-1][0]
        yield documents, cells[:, [1, 0, 2]] if transposed else cells
    if seen < entries:
        raise source.malformed(last, f"the file ends after {seen:,} of the header's {entries:,} entries.")


def _numbers(source: Source, batch: list[tuple[int, str]], width: int) -> np.ndarray:
    def parse(lines: list[str]) -> np.ndarray | None:
        try:
            cells = np.loadtxt(lines, ndmin=2, comments=None)
        except ValueError:
            return None
        return cells if cells.shape == (len(lines), width) else None

    cells = parse([line for _, line in batch])
    if cells is None:
        number, line = next((row for row in batch if parse([row[1]]) is None), batch[0])
        raise source.malformed(number, f"expected {width} numbers, not {line.strip()!r:.40}.")
    return cells
