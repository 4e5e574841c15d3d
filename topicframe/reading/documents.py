"""Records as documents: their texts, or their counts."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

from topicframe.base.limits import MAX_DOCUMENTS
from topicframe.base.options import as_list
from topicframe.base.text_files import malformed
from topicframe.compute.ragged import is_missing
from topicframe.corpus import Corpus
from topicframe.corpus.recipe import Recipe
from topicframe.corpus.stored import StoredTexts
from topicframe.corpus.text.building import blank
from topicframe.errors import InputError, whole_number
from topicframe.reading import guesses
from topicframe.reading.count_tables import counted, holds_counts
from topicframe.reading.labels import names_column, with_columns
from topicframe.reading.options import ReadOptions
from topicframe.reading.records import (
    SAMPLE_ROWS,
    Block,
    Columns,
    Records,
    find_column,
    find_columns,
    listed,
    matches,
    stacked,
)


def collect(records: Records, options: ReadOptions, folder: Path | None, earlier: Recipe | None) -> Corpus:
    """Every document with its labels, and with its text and no tokens yet, or else its counts as tokens.

    `earlier` is the recipe of a fit for which these are new documents.
    """
    sample, is_all = _sample(records)
    if earlier is not None and options.text is None:
        options = replace(options, text=_earlier_text(records, earlier, sample))
    may_count = options.text is None and records.text is None and records.columns
    if options.format == "counts" or (may_count and holds_counts(records.name, sample)):
        named = [*as_list(options.as_typed), *as_list(options.dates), options.id, options.authors]
        named += earlier.options.get("as_typed", []) if earlier else []
        kept = [column for name in named if isinstance(name, str | int) for column in matches(name, sample)]
        corpus, columns = counted(records, sample, kept)
    else:
        chosen, labels = _text_columns(records, options, sample, is_all)
        del sample  # long documents make it large
        texts = StoredTexts(folder)
        columns = stacked(_without_texts(records, chosen, labels, texts))
        corpus, options = blank(texts), replace(options, text=chosen)
    return with_columns(corpus, columns, records, options, earlier)


def _sample(records: Records) -> tuple[Columns, bool]:
    """The first rows, which stay in the records, and whether those have no other columns."""
    blocks, first, count = records.blocks(), [], 0
    for block in blocks:
        first.append(block)
        count += len(block.lines)
        if count >= SAMPLE_ROWS or records.text:
            break
    if not count:
        raise InputError(f"{records.name} has no documents. Check the file, and header= for a table.")
    records.rows = chain(iter(first), blocks)
    columns = stacked(first, records.columns)
    sample = {name: columns[name][:SAMPLE_ROWS] for name in records.columns or columns}
    return sample, bool(records.columns) or (count < SAMPLE_ROWS and not records.text)


def _earlier_text(records: Records, earlier: Recipe, sample: Columns) -> list[str] | None:
    """The fit's columns of text. A file with none of them is of another kind, and is judged afresh."""
    wanted = earlier.options.get("text", [])
    absent = [name for name in wanted if not matches(name, sample)]
    if absent and len(absent) < len(wanted):
        raise InputError(
            f"The fit's text came from {listed(wanted)}, but {records.name} has no column {absent[0]!r}. "
            "Add it, or give text= to read the file otherwise."
        )
    return None if absent else wanted or None


def _text_columns(
    records: Records, options: ReadOptions, sample: Columns, is_all: bool
) -> tuple[list[str], list[str]]:
    """The columns of text, and those that are asked for as ids or authors."""
    must_be_here = is_all and options.metadata is None
    labels = [
        find_column(records, name, value, sample)
        for name, value in (("id", options.id), ("authors", options.authors))
        if names_column(value, sample) and (must_be_here or matches(value, sample))
    ]
    if (wanted := records.text if options.text in (None, [], ()) else options.text) is not None:
        return find_columns(records, "text", wanted, sample), labels
    taken = {*labels, *(() if records.columns else ("file", "folder"))}
    found = guesses.text_column(records.name, {name: sample[name] for name in sample if name not in taken})
    records.notes.append(f"Text is from the column {found!r} (text=)")
    return [found], labels


def _without_texts(
    records: Records, chosen: list[str], labels: list[str], texts: StoredTexts
) -> Iterator[Block]:
    """The blocks, once the chosen columns have moved to `texts`. Those that are also `labels` stay too."""
    for block in records.blocks():
        parts = [_column_of_text(records, block, name) for name in chosen]
        joined = ("\n\n".join(filter(None, row)) for row in zip(*parts, strict=True))
        texts.extend(parts[0] if len(parts) == 1 else joined)
        whole_number(f"The number of documents in {records.name}", len(texts), 0, MAX_DOCUMENTS)
        names = (name for name in block.columns if name in labels or name not in chosen)
        others = {name: _shared(block.columns[name]) for name in names}
        yield Block(block.lines, others)


def _shared(cells: list[object]) -> list[object]:
    """Equal labels as one string, since a copy for each row would take more room than a post's tokens."""
    first: dict[object, object] = {}
    return list(map(first.setdefault, cells, cells)) if set(map(type, cells)) <= {str, type(None)} else cells


def _column_of_text(records: Records, block: Block, name: str) -> list[str]:
    cells = block.column(name)
    if set(map(type, cells)) == {str}:
        return cells
    if records.grid and (name not in block.columns or (block.padded and None in cells)):
        if not records.columns:  # a folder of tables
            raise InputError(f"{records.name}: {block.column('file')[0]} has a row with no column {name!r}.")
        problem = f"the row ends before the column {name!r}. Check its delimiters and line breaks."
        raise malformed(records.name, block.lines[cells.index(None)], problem)
    return [_text(records, line, cell) for line, cell in zip(block.lines, cells, strict=True)]


def _text(records: Records, line: int, cell: object) -> str:
    if isinstance(cell, str):
        return cell
    if hasattr(cell, "tolist"):
        cell = cell.tolist()
    if isinstance(cell, list | tuple) and all(isinstance(part, str) for part in cell):
        return " ".join(cell)
    if isinstance(cell, dict | list | tuple | bytes):
        raise malformed(records.name, line, f"the text must be a string, not {cell!r:.40}. Check text=.")
    return "" if is_missing(cell) else str(cell)
