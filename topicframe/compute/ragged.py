"""Lists of lists held as two arrays: row r is `values[offsets[r]:offsets[r + 1]]`."""

import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import count, pairwise
from typing import Any

import numpy as np

from topicframe.base.limits import MAX_DOCUMENTS, MAX_TOKENS
from topicframe.compute import disk
from topicframe.errors import InputError, whole_number

_RUN = 1 << 18
MOST_SHARDS = 64  # and so threads or workers for one pass


def is_missing(value: object) -> bool:
    """Whether a cell is None, NaN, or one of pandas' markers for no value."""
    if isinstance(value, float):
        return value != value
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def offsets_of(lengths: Any) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def row_of_each(offsets: np.ndarray) -> np.ndarray:
    """The row that each value lies in."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def even_runs(offsets: np.ndarray, count: int) -> list[slice]:
    """`count` runs of rows with about equal numbers of values. Some may be empty."""
    cuts = np.searchsorted(offsets, np.arange(1, count) * offsets[-1] // count).tolist()
    return [slice(first, end) for first, end in pairwise([0, *cuts, len(offsets) - 1])]


def shard_count(tokens: int, smallest_cell: int) -> int:
    """Into how many runs of documents to cut a pass. It depends on the data alone, never on the machine.

    A power of two, whose square is the number of cells: more shards serve more threads, but each costs a
    hand-over or a copy of the words' rows, so their number and their size grow together.
    """
    return min(1 << (math.isqrt(tokens // smallest_cell) >> 1).bit_length(), MOST_SHARDS)


def validate(what: str, values: Any, offsets: Any, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The arrays in the types that kernels expect. Kernels check no bounds, so this does."""
    values, offsets = np.asanyarray(values), np.asarray(offsets)
    is_integer = offsets.dtype.kind in "iu" and (values.dtype.kind in "iu" or not values.size)
    if not is_integer or values.ndim != 1 or offsets.ndim != 1:
        raise InputError(f"The {what} and their offsets must be flat arrays of whole numbers.")
    if offsets[0] != 0 or offsets[-1] != len(values) or np.any(offsets[1:] < offsets[:-1]):
        raise InputError(f"The offsets of the {what} must rise from 0 to {len(values):,}.")
    if len(values) and not 0 <= values.min() <= values.max() < size:
        raise InputError(f"The {what} must be numbered from 0 to {size - 1:,}.")
    return np.require(values, np.int32, "C"), np.require(offsets, np.int64, "C")


def distinct_names(what: str, names: Iterable[str]) -> list[str]:
    if isinstance(names, str | bytes) or not isinstance(names, Iterable):
        raise InputError(f"The {what} must be a list of strings, not {names!r:.40}.")
    if isinstance(names, dict | set | frozenset):
        raise InputError(f"The {what} must be a list in column order, not a {type(names).__name__}.")
    listed = list(names)
    if set(map(type, listed)) - {str}:
        for name in listed:
            if not isinstance(name, str):
                raise InputError(f"The {what} must be strings, but one is {name!r:.40}.")
        listed = [str(name) for name in listed]
    if len(set(listed)) < len(listed):
        raise InputError(f"The {what} has {Counter(listed).most_common(1)[0][0]!r} twice. List each once.")
    return listed


def encode(what: str, rows: Any, once: bool = False) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Values, offsets and the sorted names that the values index. `once` drops repeats within a row."""
    if isinstance(rows, str | bytes | dict) or not isinstance(rows, Iterable):
        raise InputError(f"The {what} must be one list of strings per document, not {rows!r:.40}.")
    index: dict[str, int] = defaultdict(count().__next__)
    values, offsets = array("i"), array("q", [0])
    for row in rows:
        if not is_missing(row):
            try:
                if isinstance(row, str | bytes):
                    raise TypeError
                values.extend(map(index.__getitem__, dict.fromkeys(row) if once else row))
            except TypeError:
                raise InputError(
                    f"The {what} of document {len(offsets) - 1} must be a list of strings, not {row!r:.40}."
                    + (" Wrap a single name in a list." if once else " For raw text use Corpus.from_texts.")
                ) from None
        offsets.append(len(values))
    names = distinct_names(what, list(index))
    ordered = sorted(names)
    return positions(names, ordered)[np.asarray(values, np.int32)], np.asarray(offsets, np.int64), ordered


def decode(values: np.ndarray, offsets: np.ndarray, names: Sequence[str]) -> list[list[str]]:
    spelt = np.array(names, object)[values]
    return [spelt[start:end].tolist() for start, end in pairwise(offsets.tolist())]


def from_counts(counts: Any, columns: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's column numbers, each as often as its count."""
    from scipy import sparse

    try:
        counts = counts if sparse.issparse(counts) else np.asarray(counts, np.float64)
    except (TypeError, ValueError):
        raise InputError("The counts must be a documents x words table of numbers.") from None
    if counts.ndim != 2 or counts.shape[1] != columns:
        raise InputError(f"The counts have shape {counts.shape}, but need {columns:,} columns, one per word.")
    whole_number("The number of documents", counts.shape[0], 0, MAX_DOCUMENTS)
    # Widened first, since adding up repeated cells could overflow a narrow type.
    matrix = sparse.csr_array(counts.astype(np.float64, copy=sparse.issparse(counts)))
    matrix.sum_duplicates()
    if not np.all(np.isfinite(matrix.data) & (matrix.data >= 0) & (matrix.data == np.floor(matrix.data))):
        raise InputError("Counts must be whole numbers, 0 or more. Give raw counts, not weights like tf-idf.")
    whole_number("The number of tokens", int(matrix.data.sum()), 0, MAX_TOKENS)
    repeats = matrix.data.astype(np.int64)
    return np.repeat(matrix.indices.astype(np.int32), repeats), offsets_of(repeats)[matrix.indptr]


def positions(names: Iterable[str], among: Sequence[str]) -> np.ndarray:
    """Where each name stands in `among`, or -1."""
    index = {name: position for position, name in enumerate(among)}
    return np.array([index.get(name, -1) for name in names], np.int32)


def spans(offsets: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The positions that some rows take up, and the rows' offsets among those."""
    lengths = offsets[rows + 1] - offsets[rows]
    bounds = offsets_of(lengths)
    return np.repeat(offsets[rows] - bounds[:-1], lengths) + np.arange(bounds[-1]), bounds


def take(values: np.ndarray, offsets: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    taken = offsets_of(offsets[rows + 1] - offsets[rows])
    parts = (values[spans(offsets, rows[first:last])[0]] for first, last in runs_of_rows(taken))
    return disk.joined(parts, values.dtype, disk.folder_of(values)), taken


def keep(values: np.ndarray, offsets: np.ndarray, kept: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return values[kept], offsets - np.searchsorted(np.flatnonzero(~kept), offsets)


def rewritten(
    values: np.ndarray, offsets: np.ndarray, change: Callable[[slice], tuple[np.ndarray, np.ndarray]]
) -> tuple[np.ndarray, np.ndarray]:
    """A copy made a run of rows at a time. `change` gives a run's new values, and a mask of those to keep."""
    grown, moved = disk.GrowingArray(disk.folder_of(values), values.dtype), np.zeros_like(offsets)
    for first, last in runs_of_rows(offsets):
        changed, wanted = change(slice(offsets[first], offsets[last]))
        kept, ends = keep(changed, offsets[first : last + 1] - offsets[first], wanted)
        moved[first : last + 1] = ends + grown.length
        grown.extend(kept)
    return grown.finish(), moved


def counted(values: np.ndarray, offsets: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """How often each row holds each of its values, those values in rising order, and the offsets of both."""
    counts, distinct = (disk.GrowingArray(disk.folder_of(values), np.int32) for _ in range(2))
    moved = np.zeros(len(offsets), np.int32)
    for first, last in runs_of_rows(offsets):
        cells, starts = _sorted_cells(values, offsets[first : last + 1], size)
        moved[first : last + 1] = np.searchsorted(starts, offsets[first : last + 1] - offsets[first])
        moved[first : last + 1] += counts.length
        counts.extend(np.diff(starts, append=len(cells)))
        distinct.extend(cells.take(starts) % size)
    return counts.finish(), distinct.finish(), moved


def _sorted_cells(values: np.ndarray, offsets: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """row · size + value for these rows, in order, and where each distinct one first stands."""
    dtype: Any = np.int32 if len(offsets) * size < 2**31 else np.int64  # the narrower sorts faster
    cells: np.ndarray = np.repeat(np.arange(len(offsets) - 1, dtype=dtype) * size, np.diff(offsets))
    cells += values[offsets[0] : offsets[-1]]
    cells.sort()
    return cells, np.flatnonzero(np.diff(cells, prepend=dtype(-1)) != 0)


def tally(values: np.ndarray, size: int) -> np.ndarray:
    """How often each value occurs. In pieces, because bincount makes a 64-bit copy."""
    pieces = (np.bincount(values[run], minlength=size) for run in disk.pieces(len(values), 4))
    return sum(pieces, np.zeros(size, np.int64))


def largest(values: np.ndarray, n: int) -> np.ndarray:
    """Positions of the n largest values, in order. Ties go to the earlier position."""
    n = min(n, len(values))
    if not n:
        return np.zeros(0, np.intp)
    if len(values) <= 8 * n:  # so few are sorted sooner than they are sifted
        return np.argsort(-values.astype(np.float64), kind="stable")[:n]
    # The nth largest of a sample rules out most values, far more cheaply than partitioning them all.
    sample = values[:: max(math.isqrt(len(values) // n) // 2, 1)]
    leaders = np.flatnonzero(values >= np.partition(sample, -n)[-n])
    leaders = leaders[values[leaders] >= np.partition(values[leaders], -n)[-n]]
    return leaders[np.argsort(-values[leaders], kind="stable")[:n]]


def runs_of_rows(offsets: np.ndarray) -> Iterable[tuple[int, int]]:
    """First and past-the-last row of runs that hold about _RUN values each."""
    cuts = np.searchsorted(offsets, np.arange(_RUN, offsets[-1], _RUN))
    return pairwise(sorted({0, *cuts.tolist(), len(offsets) - 1}))


def rows_holding(values: np.ndarray, offsets: np.ndarray, size: int) -> np.ndarray:
    """In how many rows each value occurs."""
    holding = np.zeros(size, np.int64)
    for first, last in runs_of_rows(offsets):
        cells, starts = _sorted_cells(values, offsets[first : last + 1], size)
        np.add.at(holding, cells.take(starts) % size, 1)
    return holding


def renumber(values: np.ndarray, offsets: np.ndarray, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each value v as `numbers[v]`, or dropped where that is -1."""
    return rewritten(values, offsets, lambda run: (mapped := numbers.take(values[run]), mapped >= 0))
