"""A metadata column as the axis of a chart: its values in order, and the documents that have each."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from topicframe.analysis.clusters import Compared
from topicframe.analysis.naming import column_name
from topicframe.analysis.population import Population
from topicframe.analysis.question import Level, Levels, listed
from topicframe.corpus import Corpus
from topicframe.corpus.columns import as_used
from topicframe.corpus.covariates import DECIMAL, ISO_DATE, Covariate, is_missing, level_key
from topicframe.errors import InputError


@dataclass(frozen=True)
class Axis:
    """Document `documents[i]` has the value `values[codes[i]]`. `positions` places numbers and dates."""

    name: str
    values: list[Any]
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
        column = as_used(name, corpus.metadata[name])
        pairs = [
            (document, value)
            for document in (np.flatnonzero(corpus.lengths) if among is None else among).tolist()
            for value in (column[document] if isinstance(column[document], list) else [column[document]])
            if not is_missing(value)
        ]
        if not pairs:
            raise InputError(f"The column {by!r} is empty in every document that has tokens. Choose another.")
        cells = [value for _, value in pairs]
        cells, positions = _levels(cells, bins or len(pairs)) if breaks is None else _cut(name, cells, breaks)
        values = (
            sorted(positions, key=positions.__getitem__) if positions else sorted(set(cells), key=level_key)
        )
        places = {value: place for place, value in enumerate(values)}
        codes = np.array([places[cell] for cell in cells])
        documents, codes = np.divmod(
            np.unique(np.array([d for d, _ in pairs]) * len(values) + codes), len(values)
        )
        return cls(
            name, values, [positions[value] for value in values] if positions else None, documents, codes
        )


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


def _cut(name: str, cells: Sequence[Any], breaks: Levels) -> tuple[list[Any], dict[Any, float]]:
    """Each break starts a range. A range lies at the mean of its documents."""
    (written, edges), numbers = break_points(breaks), Covariate.of(name, cells).numbers()
    inner = (f"{low} to under {high}" for low, high in pairwise(written))
    labels = [f"under {written[0]}", *inner, f"{written[-1]} and over"]
    ranges = np.searchsorted(edges, numbers, side="right")
    middles = {labels[place]: float(numbers[ranges == place].mean()) for place in np.unique(ranges)}
    return [labels[place] for place in ranges], middles


def _levels(cells: Sequence[Any], most: int) -> tuple[list[Any], dict[Any, float]]:
    """Each cell's level, and the levels' places on an axis if they have any."""
    if all(type(cell) in (int, float) and abs(cell) < 1e300 for cell in cells):
        return _number_levels(cells, most)
    texts = [str(cell) for cell in cells]
    tally = Counter(texts)
    # Decimals that were kept as typed are still numbers, unless two differ only in spelling: 1.1 and 1.10.
    if all(map(DECIMAL.fullmatch, tally)) and any("." in text for text in tally):
        places = {text: float(text) for text in tally}
        if len(set(places.values())) == len(places):
            return (
                (texts, places) if len(places) <= most else _number_levels([places[t] for t in texts], most)
            )
    if all(map(ISO_DATE.fullmatch, tally)):
        return _date_levels(texts, most)
    spellings: dict[str, str] = {}
    for text, _ in tally.most_common():
        spellings.setdefault(level_key(text), text.strip())
    names = {text: spellings[level_key(text)] for text in tally}
    return [names[text] for text in texts], {}


def _number_levels(numbers: Sequence[float], most: int) -> tuple[list[Any], dict[Any, float]]:
    distinct = set(numbers)
    if len(distinct) <= most:
        return list(numbers), {number: float(number) for number in distinct}
    low, high = min(distinct), max(distinct)
    scale = 10.0 ** math.floor(math.log10((high - low) / most))

    def slot(number: float, width: float) -> int:
        return math.floor(round(number / width, 9))  # 0.3 / 0.1 falls just short of 3

    widths = (step * scale for step in (1, 2, 5, 10, 20, 50))
    width = next(width for width in widths if slot(high, width) - slot(low, width) < most)
    gap = int(all(number == int(number) for number in distinct))
    starts = {number: slot(number, width) * width for number in distinct}
    names = {start: f"{start:.12g} to {start + width - gap:.12g}" for start in set(starts.values())}
    middles = {name: start + (width - gap) / 2 for start, name in names.items()}
    return [names[starts[number]] for number in numbers], middles


def _date_levels(dates: Sequence[str], most: int) -> tuple[list[Any], dict[Any, float]]:
    """Days, else months, else years or runs of years."""
    for length in (10, 7):
        cut = [date[:length] for date in dates]
        if len(distinct := set(cut)) <= most:
            return cut, {
                d: int(d[:4]) + (int(d[5:7]) - 1) / 12 + (int(d[8:] or 16) - 1) / 372 for d in distinct
            }
    return _number_levels([int(date[:4]) for date in dates], most)
