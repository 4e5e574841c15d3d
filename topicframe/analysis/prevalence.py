"""How much of each topic there is at each value of one or two metadata columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from topicframe.analysis.axes import Axis, clustered_for, crossed
from topicframe.analysis.intervals import LEVEL
from topicframe.analysis.means import Means, means
from topicframe.analysis.naming import column_names
from topicframe.analysis.population import Given, Population
from topicframe.analysis.question import Level, Levels
from topicframe.analysis.sample import distinct_rows
from topicframe.analysis.shrinkage import Shares
from topicframe.corpus import Corpus
from topicframe.errors import InputError, whole_number

OTHERS = "(others)"
MAX_PREVALENCE_CELLS = 20_000_000  # values x topics
By = str | Sequence[str]


class Cells(NamedTuple):
    """One topic's figures. `codes` is axes x cells, and a code past an axis's values means the others."""

    codes: np.ndarray
    documents: np.ndarray
    share: np.ndarray
    lower: np.ndarray
    upper: np.ndarray


@dataclass(frozen=True)
class Prevalence:
    axes: list[Axis]
    topics: list[Cells]
    population: Population

    def values(self, axis: int) -> list[Level]:
        """What the codes of this axis stand for."""
        return [*self.axes[axis].values, OTHERS]

    def stacked(self, topics: Sequence[int]) -> tuple[np.ndarray, Cells]:
        """Every cell, topic after topic, and which of the `topics` each is of."""
        owners = np.repeat(topics, [len(cells.share) for cells in self.topics])
        return owners, Cells(*(np.hstack(part) for part in zip(*self.topics, strict=True)))

    def shares_at(self, other: "Prevalence") -> np.ndarray:
        """Its shares in the other's cells, topic after topic. NaN where the two kept different values."""
        shares = []
        for ours, theirs in zip(self.topics, other.topics, strict=True):
            same = np.array_equal(ours.codes, theirs.codes)
            shares.append(ours.share if same else np.full(len(theirs.share), np.nan))
        return np.concatenate(shares)


def columns_of(corpus: Corpus, by: By) -> list[str]:
    names = column_names(corpus, by)
    if not 1 <= len(names) <= 2:
        raise InputError(f"Prevalence takes one or two columns, not {len(names)}.")
    return names


def column_to_cut(corpus: Corpus, names: Sequence[str], breaks: Levels) -> str | None:
    """The column that `breaks` are for: the last that holds numbers or dates."""
    if breaks is None:
        return None
    if not (ordered := [name for name in names if Axis.of(corpus, name).positions is not None]):
        raise InputError(f"breaks= cuts a column of numbers or dates, not {' or '.join(names)}.")
    return ordered[-1]


def prevalence(
    corpus: Corpus, shares: Shares, by: By, bins: int | Sequence[int] | None = None,
    cluster: str | None = None, fewest: int = 1, topics: Sequence[int] | None = None,
    *, given: Given = None, weights: str | None = None, level: float = LEVEL, breaks: Levels = None,
) -> Prevalence:  # fmt: skip
    """The expected shares at each value, or pair of values. `bins` may differ by column.

    Past `bins` values, numbers and dates merge into ranges. Of other values each topic keeps its own, and
    merges the rest, with any that have fewer than `fewest` documents.
    """
    names = columns_of(corpus, by)
    each = bins if isinstance(bins, list | tuple) and len(bins) == len(names) else [bins] * len(names)
    if any(isinstance(limit, list | tuple) for limit in each):
        raise InputError("bins is a number of ranges. Give their edges as breaks=.")
    cut = column_to_cut(corpus, names, breaks)
    limits = [
        None if limit is None or name == cut else whole_number("bins", limit, 2)
        for name, limit in zip(names, each, strict=True)
    ]
    population = Population.adjusted(corpus, names, given, cluster, weights)
    axes = [
        Axis.of(corpus, name, limit, breaks if name == cut else None, population.documents)
        for name, limit in zip(names, limits, strict=True)
    ]
    population, (documents, codes) = clustered_for(population, axes), crossed(axes)
    cells = partial(_cells, population, level)
    found, counts, figures = cells(documents, codes, shares)
    kept = {}
    for place, (axis, limit) in enumerate(zip(axes, limits, strict=True)):
        if limit is not None and len(axis.values) > limit:
            alone = cells(axis.documents, axis.codes[None], shares)[1:] if axes[1:] else (counts, figures)
            kept[place] = _kept(*alone, limit, fewest)

    def merged(codes: np.ndarray, topic: int) -> np.ndarray:
        codes = codes.copy()
        for place, mask in kept.items():
            codes[place, ~mask[codes[place], topic]] = len(mask)
        return codes

    def cells_of(topic: int) -> Cells:
        of_topic = Cells(found, counts, *(figure[:, topic] for figure in figures))
        if not kept:
            return of_topic
        fewer = merged(codes, topic)
        once, _ = distinct_rows(documents, *fewer)
        left, sizes, pooled = cells(documents[once], fewer[:, once], shares.of([topic]))
        # A value that is kept has the same figures as it has unmerged.
        moved = merged(found, topic)
        same, places, table = (moved == found).all(axis=0), distinct_rows(*moved)[1], np.hstack(pooled).T
        table[:, places[same]] = np.array(of_topic[2:])[:, same]
        return Cells(left, sizes, *table)

    topics = range(shares.values.shape[1]) if topics is None else topics
    return Prevalence(axes, list(map(cells_of, topics)), population)


def _cells(
    population: Population, level: float, documents: np.ndarray, codes: np.ndarray, shares: Shares
) -> tuple[np.ndarray, np.ndarray, Means]:
    first, cells = distinct_rows(*codes)
    if len(first) * shares.values.shape[1] > MAX_PREVALENCE_CELLS:
        raise InputError(
            f"There are {len(first):,} values, too many for this number of topics. Merge numbers and dates "
            "with bins=, or choose another column."
        )
    return codes[:, first], *means(population, documents, cells, shares, level)


def _kept(documents: np.ndarray, figures: Means, limit: int, fewest: int) -> np.ndarray:
    """Values x topics: those where the topic's share is most surely high, and any that fill the corpus."""
    # The share only breaks ties. Less 2, a value of one document comes after all others.
    merit = np.nan_to_num(figures.lower + 1e-3 * figures.share) - 2 * (documents == 1)[:, None]
    # A value with twice an even part of the documents is always kept, in up to a third of the places.
    commonest = np.argsort(-documents, kind="stable")[: limit // 3]
    merit[commonest[documents[commonest] >= 2 * documents.sum() / limit]] = np.inf
    kept = np.zeros(merit.shape, bool)
    merit[documents < fewest] = -np.inf
    np.put_along_axis(kept, np.argsort(-merit, axis=0, kind="stable")[: limit - 1], True, axis=0)
    return kept & (documents >= fewest)[:, None]
