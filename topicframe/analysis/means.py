"""The expected shares in sets of documents, with intervals."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from topicframe.analysis.intervals import Spread, part_of
from topicframe.analysis.sample import Sample, distinct_rows, joined
from topicframe.analysis.shrinkage import Shares
from topicframe.compute import disk

BORROWED = 4  # degrees of freedom that the other sets lend to each set's own variance
POOLED_FREEDOM = 10, 30  # the least that the sets must have together, and the most that they are given


class Means(NamedTuple):
    """Sets x topics."""

    share: np.ndarray
    lower: np.ndarray
    upper: np.ndarray

    @classmethod
    def of(cls, raw: np.ndarray, spread: Spread, shares: Shares) -> "Means":
        """A mean below 0 is raised to 0, and the other topics give up what that adds to their sum."""
        share = raw.clip(0, 1)
        lower, upper = spread.bounds(share, shares.variance_of_means(share))
        scale = part_of(raw.sum(axis=1).clip(0), share.sum(axis=1))[:, None]
        return cls(scale * share, np.fmax(scale * lower, 0), np.fmin(upper, 1))


def means(sample: Sample, sets: np.ndarray, shares: Shares) -> Means:
    """`sets` numbers each unit's set from 0, without gaps.

    A set's variance is that between its clusters. One with few of those leans on the topic's dispersion in
    all the sets, which is its variance as a part of share · (1 − share).
    """
    first, blocks = distinct_rows(sets, sample.clusters)  # a block is a cluster's units in one set
    sizes, owners = np.bincount(blocks), sets[first]
    averaging = sparse.csr_array((1 / sizes[blocks], (blocks, np.arange(len(blocks))))) @ sample.joining
    weights = sizes / np.bincount(sets)[owners]
    stretched = np.divide(weights**2, 1 - weights, out=np.zeros(len(weights)), where=weights < 1)

    def total(terms: np.ndarray) -> np.ndarray:
        return np.bincount(owners, terms)[:, None]

    mean = joined(sparse.csr_array((weights, (owners, np.arange(len(owners))))) @ averaging, shares.values)
    variance = np.zeros(mean.shape)
    for run in disk.pieces(len(owners), mean.shape[1]):
        own, rows = owners[run], joined(averaging[run], shares.values)
        summing = sparse.csr_array((stretched[run], (own - own[0], np.arange(len(own)))))
        variance[own[0] : own[-1] + 1] += summing @ (rows - mean[own]) ** 2
    squares = total(stretched) ** 2 + total((stretched / weights) ** 2 * (1 - 2 * weights))
    freedom = np.divide(1, squares, out=np.zeros(squares.shape), where=total(stretched) > 0)
    share, luck = mean.clip(0, 1), total(weights**2)
    binomial = share * (1 - share)
    if freedom.sum() >= POOLED_FREEDOM[0]:
        dispersion = part_of((freedom * variance / luck).sum(axis=0), (freedom * binomial).sum(axis=0))
        pooled = min(freedom.sum(), POOLED_FREEDOM[1])
    else:
        dispersion, pooled = _between_neighbours(joined(averaging, shares.values))
    variance = (freedom * variance + BORROWED * dispersion * binomial * luck) / (freedom + BORROWED)
    freedom = np.minimum(
        (freedom + BORROWED) ** 2 / (freedom + BORROWED**2 / pooled), np.maximum(freedom, pooled)
    )
    bend = dispersion * luck
    spread = Spread(variance, freedom, bend * (1 - 2 * share), bend, part_of(variance, bend * binomial))
    return Means.of(mean, spread, shares)


def _between_neighbours(blocks: np.ndarray) -> tuple[np.ndarray, float]:
    """The dispersion and its degrees of freedom, where hardly any set has two clusters to compare."""
    if len(blocks) < 2:
        return np.ones(blocks.shape[1]), POOLED_FREEDOM[1]
    middle = ((blocks[1:] + blocks[:-1]) / 2).clip(0, 1)
    dispersion = part_of((np.diff(blocks, axis=0) ** 2).sum(axis=0) / 2, (middle * (1 - middle)).sum(axis=0))
    return dispersion, min(len(blocks) - 1, POOLED_FREEDOM[1])
