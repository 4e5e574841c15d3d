"""The expected shares in sets of documents, with intervals."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from topicframe.analysis.intervals import LEVEL, Spread, checked_level, part_of
from topicframe.analysis.population import Population
from topicframe.analysis.regression import Regression
from topicframe.analysis.sample import distinct_rows
from topicframe.analysis.sandwich import Rows
from topicframe.analysis.shrinkage import Shares

# Degrees of freedom that the other sets lend to each set's own variance. With these, a set of three skewed
# shares is covered at the stated level, and a set of 100 is hardly moved.
BORROWED = 4
# The least that the sets must have together to lend any, and the most that they are given, since the
# dispersion is only roughly the same in all.
POOLED_FREEDOM = 10, 30


class Means(NamedTuple):
    """Sets x topics."""

    share: np.ndarray
    lower: np.ndarray
    upper: np.ndarray

    @classmethod
    def of(cls, raw: np.ndarray, spread: Spread, shares: Shares, level: float = LEVEL) -> "Means":
        """A mean below 0 is raised to 0, and the other topics give up what that adds to their sum."""
        share = raw.clip(0, 1)
        below, above = spread.reaches(checked_level(level), shares.variance_of_means(share))
        scale = part_of(raw.sum(axis=1).clip(0), share.sum(axis=1))[:, None]
        figures = scale * share, np.fmax(scale * (share - below), 0), np.fmin(share + above, 1)
        return cls(*(np.where(np.isnan(raw), np.nan, figure) for figure in figures))


def means(
    population: Population, documents: np.ndarray, sets: np.ndarray, shares: Shares, level: float = LEVEL
) -> tuple[np.ndarray, Means]:
    """Each set's whole documents, and its shares were its other covariates like those of all the sets.

    `sets` numbers each document's set from 0, without gaps. A set with few clusters leans on the topic's
    dispersion in all the sets, which is its variance as a part of share · (1 − share).
    """
    sample, covariates = population.sample(documents, sets)
    cells, columns = sets[sample.first], population.columns(covariates, len(sample.first))
    count = cells.max() + 1
    wanted = Rows(
        sparse.eye_array(count, format="csr"), np.tile(sample.weights @ columns / len(cells), (count, 1))
    )
    found = Regression(sample, cells, columns).contrasts(wanted, shares.values)
    known = ~np.isnan(found.estimate[:, :1])
    share, luck = np.nan_to_num(found.estimate.clip(0, 1)), found.concentration[:, None]
    freedom, binomial = np.nan_to_num(found.spread.freedom) * known, share * (1 - share)
    observed = (freedom * found.spread.variance / np.maximum(luck, 1e-300)).sum(axis=0)
    possible, pooled = (freedom * binomial).sum(axis=0), freedom.sum()
    if pooled < POOLED_FREEDOM[0]:  # hardly any set has two clusters, so neighbouring sets are compared too
        usable = share[known[:, 0]]
        middle = (usable[1:] + usable[:-1]) / 2
        observed += (np.diff(usable, axis=0) ** 2).sum(axis=0) / 2
        possible, pooled = possible + (middle * (1 - middle)).sum(axis=0), pooled + len(middle)
    dispersion, pooled = part_of(observed, possible), min(pooled or np.inf, POOLED_FREEDOM[1])
    variance = (freedom * found.spread.variance + BORROWED * dispersion * binomial * luck) / (
        freedom + BORROWED
    )
    freedom = np.minimum(
        (freedom + BORROWED) ** 2 / (freedom + BORROWED**2 / pooled), np.maximum(freedom, pooled)
    )
    bend = dispersion * luck
    spread = Spread(variance, freedom, bend * (1 - 2 * share), bend, part_of(variance, bend * binomial))
    once, _ = distinct_rows(cells, population.corpus.wholes[documents[sample.first]])
    return np.bincount(cells[once]), Means.of(found.estimate, spread, shares, level)
