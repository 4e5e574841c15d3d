"""A metadata column as the axis of a chart: its values in order, and the documents that have each."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from topicframe.analysis.clusters import Compared
from topicframe.analysis.naming import column_name
from topicframe.analysis.population import Population
from topicframe.analysis.question import Level, Levels, listed
from topicframe.analysis.sample import distinct_rows
from topicframe.corpus import Corpus
from topicframe.corpus.columns import as_used
from topicframe.corpus.covariates import DECIMAL, ISO_DATE, Covariate, is_missing, level_key
from topicframe.errors import InputError

LARGEST = 1e300  # beyond it, the width of a range of numbers could overflow


@dataclass(frozen=True)
class Axis:
    """Document `documents[i]` has the value `values[codes[i]]`. `positions` places numbers and dates."""

    name: str
    values: list[Level]
    positions: list[float] | None
    documents: np.ndarray
    codes: np.ndarray

    @classmethod
    def of(
        cls, corpus: Corpus, by: str, bins: int | None = None, breaks: Levels = None,
        among: np.ndarray | None = None,
    ) -> "Axis":  # fmt: skip
        """Numbers and dates are cut at `breaks`, or else merged into at most `bins` ranges.

        A document with a list of values counts under each. One with no value or no tokens is left out.
        """
        name = column_name(corpus, by)
        documents, cells = _cells(as_used(name, corpus.metadata[name]), corpus, among)
        if not len(documents):
            raise InputError(f"The column {by!r} is empty in every document that has tokens. Choose another.")
        labels, positions = (
            _levels(cells, bins or len(documents)) if breaks is None else _cut(cells, name, breaks)
        )
        values = (
            sorted(positions, key=positions.__getitem__) if positions else sorted(set(labels), key=level_key)
        )
        places = {value: place for place, value in enumerate(values)}
        codes = np.array([places[label] for label in labels])[cells.codes]
        once, _ = distinct_rows(documents, codes)  # a list may give a document one value twice
        along = [positions[value] for value in values] if positions else None
        return cls(name, values, along, documents[once], codes[once])


class _Cells(NamedTuple):
    """Cell i holds `distinct[codes[i]]`. A long column has few distinct values, so only those are parsed."""

    distinct: list[Level]
    codes: np.ndarray


# The value that each distinct cell counts under, and those values' places on an axis if they have any.
_Labelled = tuple[Sequence[Level], Mapping[Level, float]]


def _cells(column: Sequence[object], corpus: Corpus, among: np.ndarray | None) -> tuple[np.ndarray, _Cells]:
    """The values that these documents have, and the document of each."""
    documents = np.flatnonzero(corpus.lengths) if among is None else among
    cells = np.fromiter(column, object, len(column))[documents]
    if list in set(map(type, cells)):
        exploded = pd.Series(cells, documents, object).explode()
        documents, cells = exploded.index.to_numpy(), exploded.to_numpy()
    codes, distinct = pd.factorize(cells)
    is_present = ~np.array([*map(is_missing, distinct), True])[codes]  # None and NaN have the code -1
    used, codes = np.unique(codes[is_present], return_inverse=True)
    return documents[is_present], _Cells(distinct[used].tolist(), codes)


def clustered_for(population: Population, axes: Sequence[Axis]) -> Population:
    """With the clusters that suit a comparison along these axes."""
    documents, codes = crossed(axes)
    compared = [
        Compared(axis_codes, False)
        if axis.positions is None
        else Compared(np.array(axis.positions)[axis_codes], True)
        for axis, axis_codes in zip(axes, codes, strict=True)
    ]
    return population.clustered(documents, compared)


def crossed(axes: Sequence[Axis]) -> tuple[np.ndarray, np.ndarray]:
    """Each combination of a document and one of its values on every axis: the documents, and axes x codes."""
    documents, codes = axes[0].documents, axes[0].codes[None]
    for axis in axes[1:]:
        starts, ends = (np.searchsorted(axis.documents, documents, side) for side in ("left", "right"))
        rows = np.repeat(np.arange(len(documents)), ends - starts)
        places = starts[rows] + np.arange(len(rows)) - np.searchsorted(rows, rows)
        documents, codes = documents[rows], np.vstack([codes[:, rows], axis.codes[places]])
        if not len(documents):
            raise InputError(f"No document has a value for both {axes[0].name!r} and {axis.name!r}.")
    return documents, codes


def break_points(breaks: Levels) -> tuple[list[Level], np.ndarray]:
    """As they were written, and as numbers. A date is its year, with a fraction."""
    written = listed(breaks, ",")
    numbers = Covariate.of("breaks", written).numbers()
    if (np.diff(numbers) <= 0).any():
        raise InputError(f"breaks must rise, and {written!r:.80} do not.")
    return written, numbers


def _cut(cells: _Cells, name: str, breaks: Levels) -> _Labelled:
    """Each break starts a range. A range lies at the mean of its documents."""
    (written, edges), numbers = break_points(breaks), Covariate.of(name, cells.distinct).numbers()
    inner = (f"{low} to under {high}" for low, high in pairwise(written))
    labels: list[Level] = [f"under {written[0]}", *inner, f"{written[-1]} and over"]
    ranges, counts = np.searchsorted(edges, numbers, side="right"), np.bincount(cells.codes)
    sums, sizes = np.bincount(ranges, counts * numbers), np.bincount(ranges, counts)
    return [labels[at] for at in ranges], {
        labels[at]: float(sums[at] / sizes[at]) for at in np.unique(ranges)
    }


def _levels(cells: _Cells, most: int) -> _Labelled:
    numbers = [
        cell for cell in cells.distinct if isinstance(cell, int | float) and not isinstance(cell, bool)
    ]
    if len(numbers) == len(cells.distinct) and max(map(abs, numbers)) < LARGEST:
        return _number_levels(numbers, most)
    texts = list(map(str, cells.distinct))
    # Decimals that were kept as typed are still numbers, unless two differ only in spelling: 1.1 and 1.10.
    if all(map(DECIMAL.fullmatch, texts)) and any("." in text for text in texts):
        places: dict[Level, float] = {text: float(text) for text in texts}
        if len(set(places.values())) == len(places):
            return (texts, places) if len(places) <= most else _number_levels(list(map(float, texts)), most)
    if all(map(ISO_DATE.fullmatch, texts)):
        return _date_levels(texts, most)
    commonest: dict[str, str] = {}
    for place in np.argsort(-np.bincount(cells.codes), kind="stable").tolist():
        commonest.setdefault(level_key(texts[place]), texts[place].strip())
    return [commonest[level_key(text)] for text in texts], {}


def _number_levels(numbers: Sequence[float], most: int) -> _Labelled:
    """Past `most` numbers, ranges of a round width."""
    distinct = set(numbers)
    if len(distinct) <= most:
        return numbers, {number: float(number) for number in distinct}
    low, high = min(distinct), max(distinct)
    scale = 10.0 ** math.floor(math.log10((high - low) / most))

    def slot(number: float, width: float) -> int:
        return math.floor(round(number / width, 9))  # 0.3 / 0.1 falls just short of 3

    widths = (step * scale for step in (1, 2, 5, 10, 20, 50))
    width = next(width for width in widths if slot(high, width) - slot(low, width) < most)
    gap = int(all(number == int(number) for number in distinct))  # "1990 to 1999", but "0.5 to 1"
    starts = {number: slot(number, width) * width for number in distinct}
    names = {start: f"{start:.12g} to {start + width - gap:.12g}" for start in set(starts.values())}
    return [names[starts[number]] for number in numbers], {
        name: start + (width - gap) / 2 for start, name in names.items()
    }


def _date_levels(dates: Sequence[str], most: int) -> _Labelled:
    """Days, else months, else years or runs of years."""

    def year(date: str) -> float:
        """Every month counts as 31 days, and one with no day lies at its middle."""
        return int(date[:4]) + (int(date[5:7]) - 1) / 12 + (int(date[8:] or 16) - 1) / (12 * 31)

    for length in (len("2024-01-31"), len("2024-01")):
        cut = [date[:length] for date in dates]
        if len(distinct := set(cut)) <= most:
            return cut, {date: year(date) for date in distinct}
    return _number_levels([int(date[:4]) for date in dates], most)
