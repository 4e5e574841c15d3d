"""Each topic's share as a smooth curve over a number or date, with one for each value of another column."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from topicframe.analysis.axes import Axis, crossed
from topicframe.analysis.means import Means
from topicframe.analysis.regression import Contrasts, contrasts
from topicframe.analysis.sample import Sample, clusters_of
from topicframe.analysis.shrinkage import Shares
from topicframe.corpus import Corpus
from topicframe.corpus.formula import parse
from topicframe.errors import InputError

POINTS = 50
FEWEST_VALUES, FEWEST_CLUSTERS = 6, 12
MOST_FREEDOM = 12  # of a spline


@dataclass(frozen=True)
class Curve:
    """`figures` has a row for each of the positions."""

    positions: np.ndarray
    figures: Means


def ordered_first(corpus: Corpus, names: Sequence[str]) -> list[str]:
    """A chart's columns, with any number or date first, to be its horizontal axis."""
    return sorted(names, key=lambda name: Axis.of(corpus, name).positions is None)


def trends(
    corpus: Corpus, shares: Shares, axis: Axis, groups: Axis | None = None, cluster: str | None = None,
    wanted: Collection[int] | None = None,
) -> dict[int, Curve]:  # fmt: skip
    """The curves by the code of their group, or under 0. A group with too few documents for one has none."""
    if axis.positions is None:
        raise InputError(f"A trend needs numbers or dates, and {axis.name!r} holds {axis.values[0]!r:.40}.")
    documents, codes = crossed([axis] if groups is None else [axis, groups])
    clusters, x = clusters_of(corpus, cluster), np.array(axis.positions)[codes[0]]

    def fitted(own: Any, dispersion: np.ndarray | None = None) -> tuple[np.ndarray, Contrasts] | None:
        sample = Sample.of(corpus, documents[own], x[own], clusters)
        return _spline(x[own][sample.first], np.ptp(x), sample, shares, dispersion)

    found = {0: (overall := fitted(slice(None)))}
    if overall and groups is not None:
        order = np.argsort(codes[1], kind="stable")
        # A group that lacks a topic cannot show how unevenly documents hold it, so all share one dispersion.
        found = {
            int(codes[1, own[0]]): fitted(own, overall[1].dispersion)
            for own in np.split(order, np.flatnonzero(np.diff(codes[1, order])) + 1)
            if len(own) >= FEWEST_CLUSTERS and (wanted is None or codes[1, own[0]] in wanted)
        }
    return {
        code: Curve(own[0], Means.of(own[1].estimate, own[1].spread, shares))
        for code, own in found.items()
        if own
    }


def _spline(
    x: np.ndarray, span: float, sample: Sample, shares: Shares, dispersion: np.ndarray | None
) -> tuple[np.ndarray, Contrasts] | None:
    """A natural cubic spline, which bends more often the more documents and the more of the span it has."""
    distinct, clusters = len(np.unique(x)), sample.clusters[-1] + 1
    if distinct < FEWEST_VALUES or clusters < FEWEST_CLUSTERS:
        return None
    freedom = min(
        round(1.5 * clusters ** (1 / 3)), distinct - 1, max(round(MOST_FREEDOM * np.ptp(x) / span), 2)
    )
    ((spline,),) = parse(f"cr(x, df={freedom})")
    knots: dict[str, Any] = {}
    grid = np.linspace(x.min(), x.max(), POINTS)
    columns, wanted = (np.insert(spline.numbers({"x": at}, knots), 0, 1, axis=1) for at in (x, grid))
    found = contrasts(columns, wanted, sample, shares.values, dispersion)
    return None if np.isnan(found.estimate).any() else (grid, found)
