"""Each topic's share as a smooth curve over a number or date, with one for each value of another column."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from topicframe.corpus import Corpus
from topicframe.corpus.formula import parse
from topicframe.errors import InputError
from topicframe.views.axes import Axis, crossed
from topicframe.views.means import Means
from topicframe.views.regression import contrasts
from topicframe.views.sample import Sample, clusters_of
from topicframe.views.shrinkage import Shares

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
    owners = np.zeros_like(documents) if groups is None else codes[1]
    clusters, positions, curves = clusters_of(corpus, cluster), np.array(axis.positions), {}
    order = np.argsort(owners, kind="stable")
    for own in np.split(order, np.flatnonzero(np.diff(owners[order])) + 1):
        if len(own) >= FEWEST_CLUSTERS and (wanted is None or owners[own[0]] in wanted):
            sample = Sample.of(corpus, documents[own], codes[0, own], clusters)
            if curve := _curve(positions[codes[0, own][sample.first]], sample, shares):
                curves[int(owners[own[0]])] = curve
    return curves


def _curve(x: np.ndarray, sample: Sample, shares: Shares) -> Curve | None:
    """A natural cubic spline, which may bend more often the more documents there are."""
    distinct, clusters = len(np.unique(x)), sample.clusters[-1] + 1
    if distinct < FEWEST_VALUES or clusters < FEWEST_CLUSTERS:
        return None
    freedom = min(round(1.5 * clusters ** (1 / 3)), distinct - 1, MOST_FREEDOM)
    ((spline,),) = parse(f"cr(x, df={freedom})")
    knots: dict[str, Any] = {}
    grid = np.linspace(x.min(), x.max(), POINTS)
    columns, wanted = (np.insert(spline.numbers({"x": at}, knots), 0, 1, axis=1) for at in (x, grid))
    found = contrasts(columns, wanted, sample, shares.values)
    share = found.estimate.clip(0, 1)
    lower, upper = found.spread.bounds(share, shares.variance_of_means(share))
    if not np.isfinite(share).all():
        return None
    return Curve(grid, Means(share, np.fmax(lower, 0), np.fmin(upper, 1)))
