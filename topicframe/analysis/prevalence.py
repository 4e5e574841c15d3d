"""How much of each topic there is at each value of one or two metadata columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from topicframe.analysis.axes import Axis, crossed
from topicframe.analysis.means import Means, means
from topicframe.analysis.naming import column_names
from topicframe.analysis.sample import Sample, clusters_of, distinct_rows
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

    def values(self, axis: int) -> list[Any]:
        """What the codes of this axis stand for."""
        return [*self.axes[axis].values, OTHERS]

    def shares_at(self, other: "Prevalence") -> np.ndarray:
        """Its shares in the other's cells, topic after topic. NaN where the two kept different values."""
        shares = []
        for own, theirs in zip(self.topics, other.topics, strict=True):
            same = np.array_equal(own.codes, theirs.codes)
            shares.append(own.share if same else np.full(len(theirs.share), np.nan))
        return np.concatenate(shares)


def columns_of(corpus: Corpus, by: By) -> list[str]:
    names = column_names(corpus, by)
    if not 1 <= len(names) <= 2:
        raise InputError(f"Prevalence takes one or two columns, not {len(names)}.")
    return names


def prevalence(
    corpus: Corpus, shares: Shares, by: By, bins: int | Sequence[int] | None = None,
    cluster: str | None = None, fewest: int = 1, topics: Sequence[int] | None = None,
) -> Prevalence:  # fmt: skip
    """The expected shares at each value, or pair of values. `bins` may differ by column.

    Past `bins` values, numbers and dates merge into ranges. Of other values each topic keeps its own, and
    merges the rest, with any that have fewer than `fewest` documents.
    """
    names, clusters = columns_of(corpus, by), clusters_of(corpus, cluster)
    given = bins if isinstance(bins, list | tuple) and len(bins) == len(names) else [bins] * len(names)
    limits = [None if limit is None else whole_number("bins", limit, 2) for limit in given]
    axes = [Axis.of(corpus, name, limit) for name, limit in zip(names, limits, strict=True)]
    documents, codes = crossed(axes)
    found, counts, figures = _cells(corpus, documents, codes, clusters, shares)
    kept = {}
    for place, (axis, limit) in enumerate(zip(axes, limits, strict=True)):
        if limit is not None and len(axis.values) > limit:
            alone = (
                _cells(corpus, axis.documents, axis.codes[None], clusters, shares)[1:]
                if axes[1:]
                else (counts, figures)
            )
            kept[place] = _kept(*alone, limit, fewest)

    def merged(codes: np.ndarray, topic: int) -> np.ndarray:
        codes = codes.copy()
        for place, mask in kept.items():
            codes[place, ~mask[codes[place], topic]] = len(mask)
        return codes

    def cells_of(topic: int) -> Cells:
        own = Cells(found, counts, *(figure[:, topic] for figure in figures))
        if not kept:
            return own
        fewer = merged(codes, topic)
        once, _ = distinct_rows(documents, *fewer)
        left, sizes, pooled = _cells(corpus, documents[once], fewer[:, once], clusters, shares.of([topic]))
        # A value that is kept has the same figures as it has unmerged.
        moved = merged(found, topic)
        same, places, table = (moved == found).all(axis=0), distinct_rows(*moved)[1], np.hstack(pooled).T
        table[:, places[same]] = np.array(own[2:])[:, same]
        return Cells(left, sizes, *table)

    return Prevalence(axes, list(map(cells_of, range(shares.values.shape[1]) if topics is None else topics)))


def _cells(
    corpus: Corpus, documents: np.ndarray, codes: np.ndarray, clusters: np.ndarray, shares: Shares
) -> tuple[np.ndarray, np.ndarray, Means]:
    first, cells = distinct_rows(*codes)
    if len(first) * shares.values.shape[1] > MAX_PREVALENCE_CELLS:
        raise InputError(
            f"There are {len(first):,} values, too many for this number of topics. Merge numbers and dates "
            "with bins= (--bins), or choose another column."
        )
    sample = Sample.of(corpus, documents, cells, clusters)
    sets = cells[sample.first]
    return codes[:, first], np.bincount(sets), means(sample, sets, shares)


def _kept(documents: np.ndarray, figures: Means, limit: int, fewest: int) -> np.ndarray:
    """Values x topics: those where the topic's share is most surely high, and any that fill the corpus."""
    merit = figures.lower + 1e-3 * figures.share - 2 * (documents == 1)[:, None]
    commonest = np.argsort(-documents, kind="stable")[: limit // 3]
    merit[commonest[documents[commonest] >= 2 * documents.sum() / limit]] = np.inf
    kept = np.zeros(merit.shape, bool)
    merit[documents < fewest] = -np.inf
    np.put_along_axis(kept, np.argsort(-merit, axis=0, kind="stable")[: limit - 1], True, axis=0)
    return kept & (documents >= fewest)[:, None]
