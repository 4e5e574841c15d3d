"""Intervals for shares and their differences."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv, stdtr, stdtrit

from topicframe.errors import real_number
from topicframe.results.record import Record
from topicframe.state import Dirichlet

LEVEL = 0.95  # by convention
TAIL = 0.025  # on each side of an interval at that level
LEAST_VARIANCE = 0.5  # the part of a difference's variance that allowing for skew must leave


def checked_level(level: float) -> float:
    return real_number("level", level, above=0, below=1)


def beta_quantile(mean: np.ndarray, variance: np.ndarray, level: float) -> np.ndarray:
    """A quantile of the Beta distribution with this mean and variance, or the mean where nothing varies."""
    mean = np.clip(mean, 0, 1)
    widest = mean * (1 - mean)
    varies = (variance > 1e-12 * mean**2) & (widest > 0)
    size = np.maximum(widest[varies] / variance[varies] - 1, 1e-9)
    quantile = mean.copy()
    quantile[varies] = betaincinv(mean[varies] * size, (1 - mean[varies]) * size, level)
    return quantile


@dataclass(frozen=True)
class Spread:
    """If the truth lay d above the estimate, the estimate's variance would be variance + slope·d − bend·d².

    Shares are skewed: a few documents that happen to lack a topic show both a low mean and a low variance.
    Testing each d against its own variance allows for that. For shares of 0 or 1 it is Wilson's interval.
    """

    variance: np.ndarray
    freedom: np.ndarray
    slope: np.ndarray
    bend: np.ndarray
    trust: np.ndarray  # the part of the slope and bend that is believed on the side where they narrow it

    def reaches(self, level: float, extra: np.ndarray | float = 0.0) -> tuple[np.ndarray, np.ndarray]:
        """How far the interval reaches below and above the estimate, with `extra` variance from elsewhere."""
        critical = self.critical(level) ** 2

        def reach(slope: np.ndarray) -> np.ndarray:
            part = np.where(slope < 0, self.trust, 1)
            square, half = 1 / critical + part * self.bend, part * slope / 2
            return (half + np.sqrt(half**2 + square * (self.variance + extra))) / square

        return reach(-self.slope), reach(self.slope)

    def critical(self, level: float) -> np.ndarray:
        return stdtrit(self.freedom, (1 + level) / 2)

    def test(self, estimate: np.ndarray, level: float, extra: np.ndarray | float = 0.0) -> "Test":
        """For a difference. The p-value is under 1 − level exactly when the interval leaves out 0."""
        variance = self.variance + extra
        shortest = self.critical(level) * np.sqrt(LEAST_VARIANCE * variance)
        below, above = (np.maximum(reach, shortest) for reach in self.reaches(level, extra))
        change = np.where(self.slope * estimate > 0, self.trust, 1) * (self.slope + self.bend * estimate)
        under_null = np.maximum(variance - change * estimate, LEAST_VARIANCE * variance)
        # The floor keeps rounding from passing for an effect where nothing varies.
        p = 2 * stdtr(self.freedom, -abs(estimate) / np.sqrt(np.maximum(under_null, 1e-24)))
        return Test(estimate - below, estimate + above, np.where(np.isnan(p), np.nan, np.sqrt(variance)), p)


class Test(NamedTuple):
    lower: np.ndarray
    upper: np.ndarray
    stderr: np.ndarray
    p: np.ndarray


def holm(p: np.ndarray) -> np.ndarray:
    """P-values adjusted so that the chance of any false discovery among them all is at most their level."""
    order = np.argsort(p, axis=None)[: np.count_nonzero(~np.isnan(p))]
    adjusted = np.full(p.size, np.nan)
    adjusted[order] = np.maximum.accumulate(p.ravel()[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted.reshape(p.shape)


def part_of(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """A ratio of at most 1, which is also the answer where there is nothing to go on."""
    return np.divide(top, bottom, out=np.ones(top.shape), where=bottom > top)


def word_intervals(fit: Record, topics: np.ndarray, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """95% posterior intervals of `topic_word[topics, words]`, or NaN for a fit that is one point.

    The variance is that of the kept states' means plus the mean variance within a state.
    """
    tables = [state.tables["topic_word"] for state in fit.states]
    if len(tables) == 1 and not isinstance(tables[0], Dirichlet):
        return np.full(len(words), np.nan), np.full(len(words), np.nan)
    mean, variance = fit.topic_word[topics, words], np.zeros(len(words))
    for table in tables:
        if isinstance(table, Dirichlet):
            total = table.totals()[topics]
            value = (table.counts[topics, words] + table.row_prior.cells(topics, words)) / total
            variance += value * (1 - value) / (total + 1)
        else:
            value = table.values[topics, words]
        variance += (value - mean) ** 2
    variance /= len(tables)
    lower, upper = (beta_quantile(mean, variance, level) for level in (TAIL, 1 - TAIL))
    return np.minimum(lower, mean), np.maximum(upper, mean)
